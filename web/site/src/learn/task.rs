//! One `exercise` block: its fields, and the proof that its answers pass and its wrong answers fail.

use ptxplore_core::{Diagnostic, Document, check::check};
use ptxplore_web::exercise::{Condition, Exercise, Verdict};

use super::{
    Mistake, edit,
    lesson::{Fence, laid_out},
};

const KEYS: [&str; 10] =
    ["ask", "start", "error", "find", "require", "forbid", "hint", "answer", "wrong", "why"];
const ONCE_ONLY: [&str; 5] = ["ask", "start", "error", "find", "why"];

/// An exercise with all that the page shows around it. Its prose is Markdown.
pub struct Task {
    pub id: String,
    pub ask: String,
    pub hints: Vec<String>,
    /// What a student reads after solving it.
    pub why: Option<String>,
    pub exercise: Exercise,
    pub start: String,
    pub starts_with_error: bool,
    /// Never empty. The page shows the first.
    pub answers: Vec<Attempt>,
}

/// What a student might hand in.
pub struct Attempt {
    pub ptx: String,
    /// The index of the selected instruction.
    pub selected: Option<usize>,
}

struct Field {
    key: &'static str,
    value: String,
    line: usize,
}

impl Task {
    /// `snippet` is the PTX that it is about, as written.
    pub fn parse(id: &str, fence: &Fence, snippet: &str) -> Result<Self, Mistake> {
        let fields = fields(fence)?;
        let all = |key| fields.iter().filter(move |field| field.key == key);
        let needed =
            |key| all(key).next().ok_or_else(|| Mistake::at(fence.line, format!("`{key}:` is missing")));
        let ask = needed("ask")?.value.clone();
        needed("answer").and(needed("wrong"))?;

        let exercise = exercise(&fields, fence.line)?;
        let start = all("start").next().map_or(Ok(snippet.into()), |field| field.applied_to(snippet))?;
        check_errors(&start, all("error").next(), fence.line)?;
        if (Attempt { ptx: start.clone(), selected: None }).verdict(&exercise).passed {
            return Err(Mistake::at(fence.line, "the exercise passes before the student has done anything"));
        }

        let judged = |field: &Field, should_pass: bool| {
            let attempt = Attempt::of(field, &exercise, &start)?;
            match attempt.verdict(&exercise) {
                Verdict { passed, .. } if passed == should_pass => Ok(attempt),
                Verdict { passed: true, .. } => Err(field.mistake("this wrong answer passes")),
                Verdict { message, .. } => Err(field.mistake(format!("this answer fails: {message}"))),
            }
        };
        let answers = all("answer").map(|field| judged(field, true)).collect::<Result<_, _>>()?;
        all("wrong").try_for_each(|field| judged(field, false).map(drop))?;
        Ok(Self {
            id: id.into(),
            ask,
            hints: all("hint").map(|field| field.value.clone()).collect(),
            why: all("why").next().map(|field| field.value.clone()),
            exercise,
            start: laid_out(&start),
            starts_with_error: all("error").next().is_some(),
            answers,
        })
    }

    /// The texts that `ptxas` should take.
    pub fn valid_modules(&self) -> impl Iterator<Item = &String> {
        let edited = self.answers.iter().filter(|answer| answer.selected.is_none()).map(|answer| &answer.ptx);
        edited.chain((!self.starts_with_error).then_some(&self.start))
    }
}

impl Attempt {
    fn of(field: &Field, exercise: &Exercise, start: &str) -> Result<Self, Mistake> {
        match exercise {
            Exercise::Edit(_) => Ok(Self { ptx: laid_out(&field.applied_to(start)?), selected: None }),
            Exercise::Find(_) => {
                let quote = edit::locate(start, &field.value).map_err(|message| field.mistake(message))?;
                let index = Document::parse(start)
                    .instructions()
                    .position(|instruction| instruction.node().span().range().contains(&quote.start))
                    .ok_or_else(|| field.mistake("this text is not in an instruction"))?;
                Ok(Self { ptx: laid_out(start), selected: Some(index) })
            }
        }
    }

    pub fn verdict(&self, exercise: &Exercise) -> Verdict {
        let document = Document::parse(&*self.ptx);
        let selected = self.selected.and_then(|index| document.instructions().nth(index));
        exercise.judge(&document, selected.map(|instruction| instruction.node().id()))
    }
}

impl Field {
    fn mistake(&self, message: impl Into<String>) -> Mistake {
        Mistake::at(self.line, message)
    }

    fn applied_to(&self, ptx: &str) -> Result<String, Mistake> {
        edit::apply(ptx, &self.value).map_err(|message| self.mistake(message))
    }

    fn condition(&self) -> Result<Condition, Mistake> {
        let words = self.value.split_whitespace().collect::<Vec<_>>().join(" ");
        let (steps, message) = words.split_once(" -- ").ok_or_else(|| {
            self.mistake("end the condition with ` -- ` and what to tell a student who fails it")
        })?;
        let steps = steps.split(" then ").map(str::parse).collect::<Result<_, String>>();
        let steps = steps.map_err(|message| self.mistake(message))?;
        Ok(Condition { steps, is_forbidden: self.key == "forbid", message: message.into() })
    }
}

/// Each is `key: value`, and goes on over any indented lines.
fn fields(fence: &Fence) -> Result<Vec<Field>, Mistake> {
    let mut fields: Vec<Field> = Vec::new();
    for (text, line) in fence.text.lines().zip(fence.line + 1..).filter(|(text, _)| !text.trim().is_empty()) {
        if let Some(field) = fields.last_mut().filter(|_| text.starts_with([' ', '\t'])) {
            field.value = format!("{}\n{}", field.value, text.trim()).trim_start().into();
            continue;
        }
        let (key, value) = KEYS
            .into_iter()
            .find_map(|key| Some((key, text.strip_prefix(key)?.strip_prefix(':')?)))
            .ok_or_else(|| {
                Mistake::at(
                    line,
                    format!("indent this line, or start it with one of `{}:`", KEYS.join(":`, `")),
                )
            })?;
        if ONCE_ONLY.contains(&key) && fields.iter().any(|field| field.key == key) {
            return Err(Mistake::at(line, format!("an exercise has only one `{key}:`")));
        }
        fields.push(Field { key, value: value.trim().into(), line });
    }
    Ok(fields)
}

fn exercise(fields: &[Field], line: usize) -> Result<Exercise, Mistake> {
    let conditions = fields.iter().filter(|field| matches!(field.key, "require" | "forbid"));
    let conditions: Vec<_> = conditions.map(Field::condition).collect::<Result<_, _>>()?;
    match fields.iter().find(|field| field.key == "find") {
        Some(find) if conditions.is_empty() => {
            find.value.parse().map(Exercise::Find).map_err(|message: String| find.mistake(message))
        }
        Some(find) => Err(find.mistake("`find:` does not go with `require:` or `forbid:`")),
        None if conditions.iter().any(|condition| !condition.is_forbidden) => Ok(Exercise::Edit(conditions)),
        None => {
            Err(Mistake::at(line, "an exercise needs `find:`, or a `require:` so that an empty kernel fails"))
        }
    }
}

/// The start must have the error that the exercise intends, and no other.
fn check_errors(start: &str, intended: Option<&Field>, line: usize) -> Result<(), Mistake> {
    let errors: Vec<_> = check(&Document::parse(start)).into_iter().filter(Diagnostic::is_error).collect();
    let stray = errors.iter().find(|error| intended.is_none_or(|field| field.value != error.code.name()));
    match (stray, intended) {
        (Some(Diagnostic { code, message, .. }), _) => Err(Mistake::at(
            line,
            format!("the start has an error; if you mean it, write `error: {code}`: {message}"),
        )),
        (None, Some(field)) if errors.is_empty() => Err(field.mistake("the start has no error")),
        _ => Ok(()),
    }
}
