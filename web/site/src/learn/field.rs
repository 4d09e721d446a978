//! The `key: value` lines of an `exercise` block.

use ptxplore_web::exercise::{Bound, Condition, Variant};

use super::{edit, fence::Fence, mistake::Mistake, snippet::read_launch};

const KEYS: [&str; 12] =
    ["ask", "start", "error", "find", "also", "bound", "require", "forbid", "hint", "answer", "wrong", "why"];
const ONCE_ONLY: [&str; 5] = ["ask", "start", "error", "find", "why"];

pub struct Field {
    pub key: &'static str,
    pub value: String,
    line: usize,
}

impl Field {
    pub fn mistake(&self, message: impl Into<String>) -> Mistake {
        Mistake::at(self.line, message)
    }

    pub fn applied_to(&self, ptx: &str) -> Result<String, Mistake> {
        edit::apply(ptx, &self.value).map_err(|message| self.mistake(message))
    }

    /// A wrong answer without its ` -- `, and the words after that, which its refusal must have.
    pub fn split_refusal(&self) -> (Self, String) {
        let (value, words) = self.value.rsplit_once("-- ").unwrap_or((&self.value, ""));
        (Self { value: value.trim().into(), ..*self }, words.replace('\n', " "))
    }

    pub fn condition(&self) -> Result<Condition, Mistake> {
        let words = self.value.split_whitespace().collect::<Vec<_>>().join(" ");
        let (steps, message) = words.split_once(" -- ").ok_or_else(|| {
            self.mistake("end the condition with ` -- ` and what to tell a student who fails it")
        })?;
        let steps = steps.split(" then ").map(str::parse).collect::<Result<_, String>>();
        let steps = steps.map_err(|message| self.mistake(message))?;
        Ok(Condition { steps, is_forbidden: self.key == "forbid", message: message.into() })
    }

    /// `EDITS -- label`, applied to the text of a launch.
    pub fn variant(&self, launch: &str) -> Result<Variant, Mistake> {
        let (edits, label) = self.value.rsplit_once("-- ").ok_or_else(|| {
            self.mistake("end the edits with ` -- ` and how the launch differs, as in `With n = 0`")
        })?;
        let launch = edit::apply(launch, edits.trim()).and_then(|json| read_launch(&json));
        Ok(Variant { launch: launch.map_err(|message| self.mistake(message))?, label: label.into() })
    }

    pub fn bound(&self) -> Result<Bound, Mistake> {
        self.value.parse().map_err(|message: String| self.mistake(message))
    }
}

/// Each is `key: value`, and goes on over any indented lines.
pub fn fields(fence: &Fence) -> Result<Vec<Field>, Mistake> {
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
