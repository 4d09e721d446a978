//! Reading an `exercise` block, and checking that its answers pass and its wrong answers fail.

use ptxplore_core::{Diagnostic, Document, check::check};
use ptxplore_web::exercise::{Exercise, Trial, Verdict};

use super::{
    edit,
    error::LessonError,
    fence::Fence,
    field::{ExerciseField, fields},
    snippet::{Snippet, formatted, read_launch},
};

const CONDITION_KEYS: [&str; 2] = ["require", "forbid"];
const TRIAL_KEYS: [&str; 2] = ["also", "bound"];

/// An exercise with all that the page shows around it. Its prose is Markdown.
pub struct LessonExercise {
    pub id: String,
    pub ask: String,
    pub hints: Vec<String>,
    /// What a student reads after solving it.
    pub why: Option<String>,
    /// How an attempt is judged.
    pub criteria: Exercise,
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

impl LessonExercise {
    pub fn parse(id: &str, fence: &Fence, snippet: Snippet<'_>) -> Result<Self, LessonError> {
        let fields = fields(fence)?;
        let all = |key| fields.iter().filter(move |field| field.key == key);
        let needed =
            |key| all(key).next().ok_or_else(|| LessonError::at(fence.line, format!("`{key}:` is missing")));
        let ask = needed("ask")?.value.clone();
        let (first_answer, _) = (needed("answer")?, needed("wrong")?);

        let ptx = &snippet.ptx.text;
        let start = all("start").next().map_or(Ok(ptx.clone()), |field| field.applied_to(ptx))?;
        let is_find = all("find").next().is_some();
        let attempt = |field: &ExerciseField| {
            if is_find { Attempt::selecting(field, &start) } else { Attempt::editing(field, &start) }
        };
        let exercise = exercise(&fields, snippet.launch_text(), &attempt(first_answer)?, fence.line)?;
        check_errors(&start, all("error").next(), fence.line)?;
        if (Attempt { ptx: start.clone(), selected: None }).verdict(&exercise).passed {
            return Err(LessonError::at(
                fence.line,
                "the exercise passes before the student has done anything",
            ));
        }

        let accepted = |field| {
            let attempt = attempt(field)?;
            match attempt.verdict(&exercise) {
                Verdict { passed: true, .. } => Ok(attempt),
                Verdict { message, .. } => Err(field.error(format!("this answer fails: {message}"))),
            }
        };
        let answers = all("answer").map(accepted).collect::<Result<_, _>>()?;
        for (field, words) in all("wrong").map(ExerciseField::split_expected_message) {
            let Verdict { passed, message } = attempt(&field)?.verdict(&exercise);
            if passed {
                return Err(field.error("this wrong answer passes"));
            } else if !message.contains(&words) {
                return Err(field.error(format!("this wrong answer fails for another reason: {message}")));
            }
        }
        Ok(Self {
            id: id.into(),
            ask,
            hints: all("hint").map(|field| field.value.clone()).collect(),
            why: all("why").next().map(|field| field.value.clone()),
            criteria: exercise,
            start: formatted(&start),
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
    fn editing(field: &ExerciseField, start: &str) -> Result<Self, LessonError> {
        Ok(Self { ptx: formatted(&field.applied_to(start)?), selected: None })
    }

    fn selecting(field: &ExerciseField, start: &str) -> Result<Self, LessonError> {
        let quote = edit::locate(start, &field.value).map_err(|message| field.error(message))?;
        let index = Document::parse(start)
            .instructions()
            .position(|instruction| instruction.node().span().range().contains(&quote.start))
            .ok_or_else(|| field.error("this text is not in an instruction"))?;
        Ok(Self { ptx: formatted(start), selected: Some(index) })
    }

    pub fn verdict(&self, exercise: &Exercise) -> Verdict {
        let document = Document::parse(&*self.ptx);
        let selected = self.selected.and_then(|index| document.instructions().nth(index));
        exercise.judge(&document, selected.map(|instruction| instruction.node().id()))
    }
}

/// `answer` is the first right answer, which a trial compares with.
fn exercise(
    fields: &[ExerciseField],
    launch: Option<&str>,
    answer: &Attempt,
    line: usize,
) -> Result<Exercise, LessonError> {
    let first_of = |keys: &[&str]| fields.iter().find(|field| keys.contains(&field.key));
    if let Some(find) = first_of(&["find"]) {
        if let Some(stray) = first_of(&CONDITION_KEYS).or(first_of(&TRIAL_KEYS)) {
            return Err(find.error(format!("`find:` does not go with `{}:`", stray.key)));
        }
        return find.value.parse().map(Exercise::Find).map_err(|message: String| find.error(message));
    }
    let conditions = fields.iter().filter(|field| CONDITION_KEYS.contains(&field.key));
    let conditions = conditions.map(ExerciseField::condition).collect::<Result<_, _>>()?;
    let trial = match (launch, first_of(&TRIAL_KEYS)) {
        (Some(launch), _) => Some(Box::new(trial(fields, launch, answer, line)?)),
        (None, Some(stray)) => return Err(stray.error("this needs a `launch` block after the snippet")),
        (None, None) if first_of(&["require"]).is_some() => None,
        (None, None) => {
            return Err(LessonError::at(
                line,
                "an exercise needs `find:`, `require:` or a snippet with a launch",
            ));
        }
    };
    Ok(Exercise::Edit { trial, conditions })
}

fn trial(
    fields: &[ExerciseField],
    launch: &str,
    answer: &Attempt,
    line: usize,
) -> Result<Trial, LessonError> {
    let all = |key| fields.iter().filter(move |field| field.key == key);
    Ok(Trial {
        answer: answer.ptx.clone(),
        launch: read_launch(launch).map_err(|message| LessonError::at(line, message))?,
        variants: all("also").map(|field| field.variant(launch)).collect::<Result<_, _>>()?,
        bounds: all("bound").map(ExerciseField::bound).collect::<Result<_, _>>()?,
    })
}

/// The start must have the error that the exercise intends, and no other.
fn check_errors(start: &str, intended: Option<&ExerciseField>, line: usize) -> Result<(), LessonError> {
    let errors: Vec<_> = check(&Document::parse(start)).into_iter().filter(Diagnostic::is_error).collect();
    let stray = errors.iter().find(|error| intended.is_none_or(|field| field.value != error.code.name()));
    match (stray, intended) {
        (Some(Diagnostic { code, message, .. }), _) => Err(LessonError::at(
            line,
            format!("the start has an error; if you mean it, write `error: {code}`: {message}"),
        )),
        (None, Some(field)) if errors.is_empty() => Err(field.error("the start has no error")),
        _ => Ok(()),
    }
}
