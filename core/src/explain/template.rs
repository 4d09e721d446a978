//! The compiled prose, and filling it in for one instruction.

use alloc::{format, string::String};

use super::operand::Wording;
use crate::{
    isa::{
        Form, Resolved,
        condition::{Condition, Number, SlotValues},
    },
    words::with_article,
};

use self::tables::{CONDITIONS, NUMBERS};
pub(super) use self::tables::{ENTRY_PROSE, FORM_PROSE, OPCODE_PROSE};

#[allow(dead_code, unused_imports, reason = "generated")]
mod tables {
    use core::cmp::Ordering;

    use super::{FormProse, ModifierProse, Text};
    use crate::isa::condition::{Condition, Number, OperandFlags};

    include!(concat!(env!("OUT_DIR"), "/prose.rs"));
}

/// Words with placeholders, each a letter and an index in braces. A choice is `{?INDEX}{THEN}{OTHERWISE}`.
pub(super) type Text = &'static str;

pub(crate) enum TextPart {
    Words(&'static str),
    Operand(u8, Wording),
    Modifier(u8, Grammar),
    Number(&'static Number),
    If(&'static Condition, Text, Text),
}

pub(super) fn parts(mut text: Text) -> impl Iterator<Item = TextPart> {
    core::iter::from_fn(move || TextPart::take(&mut text))
}

impl TextPart {
    /// Takes the first part off `text`.
    fn take(text: &mut Text) -> Option<Self> {
        if let length @ 1.. = text.find('{').unwrap_or(text.len()) {
            let words;
            (words, *text) = text.split_at(length);
            return Some(Self::Words(words));
        }
        let (kind, digits) = take_braced(text)?.split_at_checked(1)?;
        let index: usize = digits.parse().ok()?;
        Some(match kind {
            "o" => Self::Operand(index as u8, Wording::Plain),
            "b" => Self::Operand(index as u8, Wording::Bare),
            "t" => Self::Operand(index as u8, Wording::Typed),
            "w" => Self::Operand(index as u8, Wording::Whole),
            "s" => Self::Operand(index as u8, Wording::Parts),
            "k" => Self::Operand(index as u8, Wording::Picked),
            "d" => Self::Operand(index as u8, Wording::Decoded),
            "m" => Self::Modifier(index as u8, Grammar::Bare),
            "a" => Self::Modifier(index as u8, Grammar::WithArticle),
            "p" => Self::Modifier(index as u8, Grammar::Plural),
            "n" => Self::Number(&NUMBERS[index]),
            _ => Self::If(CONDITIONS[index], take_braced(text)?, take_braced(text)?),
        })
    }
}

/// Takes the braces at the start of `text` off it, and gives what is inside them.
fn take_braced(text: &mut Text) -> Option<Text> {
    let mut depth = 0;
    let closing = text.bytes().position(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth == 0
    })?;
    let inside = text.get(1..closing)?;
    *text = &text[closing + 1..];
    Some(inside)
}

#[derive(Clone, Copy)]
pub(crate) enum Grammar {
    Bare,
    WithArticle,
    Plural,
}

#[derive(Clone, Copy)]
pub(crate) struct FormProse {
    pub says: Text,
    pub formula: Text,
    pub operands: &'static [Text],
    /// In the order of the form's slots, and of each slot's values.
    pub slots: &'static [&'static [ModifierProse]],
}

impl FormProse {
    /// Whether any of its texts has [`Wording::Decoded`].
    pub(super) const fn decodes(&self) -> bool {
        let (mut found, mut operands) = (decodes(self.says) || decodes(self.formula), self.operands);
        while let [text, rest @ ..] = operands {
            (found, operands) = (found || decodes(text), rest);
        }
        found
    }
}

const fn decodes(text: Text) -> bool {
    let mut bytes = text.as_bytes();
    while let [_, rest @ ..] = bytes {
        if let [b'{', b'd', b'0'..=b'9', ..] = bytes {
            return true;
        }
        bytes = rest;
    }
    false
}

impl Form {
    pub(super) fn prose(&self) -> &'static FormProse {
        &FORM_PROSE[usize::from(self.index)]
    }
}

pub(crate) struct ModifierProse {
    /// What stands for the modifier inside a sentence or formula.
    pub phrase: Option<&'static str>,
    pub meaning: Text,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TextStyle {
    Sentence,
    Formula,
}

/// Sums up the fields of an operand. It is passed in, so that an excerpt links no bit fields.
pub(super) type Decode = fn(&Subject<'_, '_>, u8, TextStyle) -> Option<String>;

/// What a text is filled in for: a whole instruction, or only some modifiers in a form.
pub(super) struct Subject<'r, 'a> {
    pub form: &'static Form,
    pub prose: &'static FormProse,
    pub facts: &'r SlotValues,
    pub resolved: Option<&'r Resolved<'a>>,
    /// The bits of each operand that is a constant.
    pub constants: &'r [u64],
    pub decode: Option<Decode>,
}

impl<'r> Subject<'r, '_> {
    /// With the operands called by their names.
    pub fn of_form(form: &'static Form, facts: &'r SlotValues) -> Self {
        Self { form, prose: form.prose(), facts, resolved: None, constants: &[], decode: None }
    }

    pub fn prose(&self) -> &'static FormProse {
        self.prose
    }

    pub fn modifier_prose(&self, slot: u8) -> Option<&'static ModifierProse> {
        let slot = usize::from(slot);
        let value = self.form.slots[slot].values.iter().position(|&id| id == self.facts.modifiers[slot])?;
        Some(&self.prose().slots[slot][value])
    }

    pub fn render(&self, text: Text, style: TextStyle) -> String {
        let part = |part| match part {
            TextPart::Words(words) => words.into(),
            TextPart::Number(number) => format!("{}", number.value_with(self.facts, self.constants)),
            TextPart::If(condition, then, otherwise) => self.render(
                if condition.holds_with(self.facts, self.constants) { then } else { otherwise },
                style,
            ),
            TextPart::Modifier(slot, grammar) => self.modifier_words(slot, grammar, style),
            TextPart::Operand(index, wording) => self.operand(index, wording, style),
        };
        parts(text).map(part).collect()
    }

    fn modifier_words(&self, slot: u8, grammar: Grammar, style: TextStyle) -> String {
        let modifier = self.facts.modifier(slot);
        let Some(phrase) = self.modifier_prose(slot).and_then(|prose| prose.phrase) else {
            return if modifier.name.is_empty() { String::new() } else { code(modifier.name.into(), style) };
        };
        match (grammar, modifier.as_type().filter(|of| of.noun == phrase)) {
            (Grammar::Bare, _) => phrase.into(),
            (Grammar::WithArticle, _) => with_article(phrase),
            (Grammar::Plural, Some(of)) => of.plural.into(),
            (Grammar::Plural, None) => format!("{phrase}s"),
        }
    }
}

pub(super) fn code(text: String, style: TextStyle) -> String {
    if style == TextStyle::Sentence { format!("`{text}`") } else { text }
}
