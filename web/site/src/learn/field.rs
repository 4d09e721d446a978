//! The `key: value` lines of an `exercise` block.

use ptxplore_web::exercise::{Bound, Condition, Variant};

use super::{edit, error::LessonError, fence::Fence, snippet::read_launch};

const KEYS: [&str; 12] =
    ["ask", "start", "error", "find", "also", "bound", "require", "forbid", "hint", "answer", "wrong", "why"];
const ONCE_ONLY: [&str; 5] = ["ask", "start", "error", "find", "why"];

pub struct ExerciseField {
    pub key: &'static str,
    pub value: String,
    line: usize,
}

impl ExerciseField {
    pub fn error(&self, message: impl Into<String>) -> LessonError {
        LessonError::at(self.line, message)
    }

    pub fn applied_to(&self, ptx: &str) -> Result<String, LessonError> {
        edit::apply(ptx, &self.value).map_err(|message| self.error(message))
    }

    /// Splits a wrong answer at its ` -- ` into the edits and the words that its failure message must contain.
    pub fn split_expected_message(&self) -> (Self, String) {
        let (value, words) = self.value.rsplit_once("-- ").unwrap_or((&self.value, ""));
        (Self { value: value.trim().into(), ..*self }, words.replace('\n', " "))
    }

    pub fn condition(&self) -> Result<Condition, LessonError> {
        let words = self.value.split_whitespace().collect::<Vec<_>>().join(" ");
        let (steps, message) = words.split_once(" -- ").ok_or_else(|| {
            self.error("end the condition with ` -- ` and what to tell a student who fails it")
        })?;
        let steps = steps.split(" then ").map(str::parse).collect::<Result<_, String>>();
        let steps = steps.map_err(|message| self.error(message))?;
        Ok(Condition { steps, is_forbidden: self.key == "forbid", message: message.into() })
    }

    /// `EDITS -- label`, applied to the text of a launch.
    pub fn variant(&self, launch: &str) -> Result<Variant, LessonError> {
        let (edits, label) = self.value.rsplit_once("-- ").ok_or_else(|| {
            self.error("end the edits with ` -- ` and how the launch differs, as in `With n = 0`")
        })?;
        let launch = edit::apply(launch, edits.trim()).and_then(|json| read_launch(&json));
        Ok(Variant { launch: launch.map_err(|message| self.error(message))?, label: label.into() })
    }

    pub fn bound(&self) -> Result<Bound, LessonError> {
        self.value.parse().map_err(|message: String| self.error(message))
    }
}

/// Each is `key: value`, and goes on over any indented lines.
pub fn fields(fence: &Fence) -> Result<Vec<ExerciseField>, LessonError> {
    let mut fields: Vec<ExerciseField> = Vec::new();
    for (text, line) in fence.text.lines().zip(fence.line + 1..).filter(|(text, _)| !text.trim().is_empty()) {
        if let Some(field) = fields.last_mut().filter(|_| text.starts_with([' ', '\t'])) {
            field.value = format!("{}\n{}", field.value, text.trim()).trim_start().into();
            continue;
        }
        let (key, value) = KEYS
            .into_iter()
            .find_map(|key| Some((key, text.strip_prefix(key)?.strip_prefix(':')?)))
            .ok_or_else(|| {
                LessonError::at(
                    line,
                    format!("indent this line, or start it with one of `{}:`", KEYS.join(":`, `")),
                )
            })?;
        if ONCE_ONLY.contains(&key) && fields.iter().any(|field| field.key == key) {
            return Err(LessonError::at(line, format!("an exercise has only one `{key}:`")));
        }
        fields.push(ExerciseField { key, value: value.trim().into(), line });
    }
    Ok(fields)
}
