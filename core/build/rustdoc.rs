//! The records' prose as documentation, which speaks of no particular instruction.

use crate::{
    expression::Condition,
    form::{Form, Slot},
    source::{Line, Result},
};

impl Form<'_> {
    /// What an operand is for.
    pub fn operand_doc(&self, name: &str) -> Result<Option<String>> {
        self.meaning_doc(&[name])
    }

    /// What a modifier means in a slot.
    pub fn modifier_doc(&self, slot: &Slot, value: &str) -> Result<Option<String>> {
        self.meaning_doc(&[&slot.name, value, &format!("{}={value}", slot.name)])
    }

    /// The innermost meaning of one of `names`, of which later ones are more exact.
    fn meaning_doc(&self, names: &[&str]) -> Result<Option<String>> {
        let mut best: Option<((usize, usize), &Line, &str)> = None;
        for stated in &self.scope {
            for (exactness, name) in names.iter().enumerate() {
                if let Some(text) = stated.meaning_of(name)
                    && best.is_none_or(|(rank, ..)| rank <= (stated.depth, exactness))
                    && self.guard(stated)? == Condition::Known(true)
                {
                    best = Some(((stated.depth, exactness), stated.line, text));
                }
            }
        }
        best.map(|(_, line, text)| self.without_placeholders(line, text)).transpose()
    }

    /// A choice that the form leaves open takes its `else`. Other placeholders are set as code.
    fn without_placeholders(&self, line: &Line, mut text: &str) -> Result<String> {
        let (mut plain, mut took_choice) = (String::new(), false);
        while let Some(opening) = text.find('{') {
            let mut depth = 0;
            let closing = text[opening..].bytes().position(|byte| {
                depth += i32::from(byte == b'{') - i32::from(byte == b'}');
                depth == 0
            });
            let closing = opening + closing.ok_or_else(|| line.error("a `{` is never closed"))?;
            plain += &text[..opening];
            let inside = &text[opening + 1..closing];
            text = &text[closing + 1..];
            let named = self.scope.iter().rev().find_map(|it| Some((it.line, it.named("text", inside)?)));
            if let Some((condition, then)) = inside.strip_prefix("if ").and_then(|it| it.split_once(": ")) {
                let holds = self.whole_condition(line, condition)? == Condition::Known(true);
                plain += &self.without_placeholders(line, if holds { then } else { "" })?;
                took_choice = holds;
            } else if let Some(otherwise) = inside.strip_prefix("else: ") {
                plain += &self.without_placeholders(line, if took_choice { "" } else { otherwise })?;
            } else if let Some((line, text)) = named {
                plain += &self.without_placeholders(line, text)?;
            } else {
                plain += &match inside.split_once(' ') {
                    _ if inside == "_" => " ".to_owned(),
                    Some(("a", slot)) => format!("a `{slot}`"),
                    Some((_, name)) if !inside.contains('(') && !name.contains(' ') => format!("`{name}`"),
                    _ => format!("`{inside}`"),
                };
            }
        }
        Ok(plain + text)
    }
}
