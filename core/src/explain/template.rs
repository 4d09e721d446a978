//! The compiled prose, and filling it in for one instruction.

use alloc::{format, string::String, vec::Vec};

use crate::{
    isa::{
        Form, Resolved, SpecialRegister,
        condition::{Condition, Facts, Number, Traits},
    },
    syntax::{
        Constant, Node,
        ast::{Address, Operand},
    },
    words::with_article,
};

use self::tables::{CHOICES, NUMBERS};
pub(super) use self::tables::{ENTRY_PROSE, FORM_PROSE, OPCODE_PROSE};

#[allow(dead_code, unused_imports, reason = "generated")]
mod tables {
    use core::cmp::Ordering;

    use super::{FormProse, ModifierProse, Text};
    use crate::isa::condition::{Condition, Number, Traits};

    include!(concat!(env!("OUT_DIR"), "/prose.rs"));
}

/// Mangled names and long vectors would drown a sentence.
const LONGEST_NAME: usize = 48;
const MOST_ELEMENTS: usize = 4;

/// Words with placeholders, each a letter and an index in braces.
pub(super) type Text = &'static str;

pub(crate) enum Part {
    Words(&'static str),
    Operand(u8),
    /// An operand with no words around it, as a formula has it.
    BareOperand(u8),
    Modifier(u8, Grammar),
    Number(&'static Number),
    If(&'static Condition, Text, Text),
}

pub(super) fn parts(text: Text) -> impl Iterator<Item = Part> {
    text.split('{').enumerate().flat_map(|(index, piece)| {
        let (placeholder, words) = piece.split_once('}').filter(|_| index > 0).unwrap_or(("", piece));
        Part::of(placeholder).into_iter().chain([Part::Words(words)])
    })
}

impl Part {
    fn of(placeholder: &str) -> Option<Self> {
        let (kind, digits) = placeholder.split_at_checked(1)?;
        let index: usize = digits.parse().ok()?;
        Some(match kind {
            "o" => Self::Operand(index as u8),
            "b" => Self::BareOperand(index as u8),
            "m" => Self::Modifier(index as u8, Grammar::Bare),
            "a" => Self::Modifier(index as u8, Grammar::WithArticle),
            "p" => Self::Modifier(index as u8, Grammar::Plural),
            "n" => Self::Number(&NUMBERS[index]),
            _ => Self::If(CHOICES[index].0, CHOICES[index].1, CHOICES[index].2),
        })
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Grammar {
    Bare,
    WithArticle,
    Plural,
}

pub(crate) struct FormProse {
    pub says: Text,
    pub formula: Text,
    pub operands: &'static [Text],
    /// In the order of the form's slots, and of each slot's values.
    pub slots: &'static [&'static [ModifierProse]],
}

pub(crate) struct ModifierProse {
    /// What stands for the modifier inside a sentence or formula.
    pub phrase: Option<&'static str>,
    pub meaning: Text,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    Sentence,
    Formula,
}

/// What a text is filled in for: a whole instruction, or only some modifiers in a form.
pub(super) struct Subject<'r, 'a> {
    pub form: &'static Form,
    pub facts: &'r Facts,
    pub resolved: Option<&'r Resolved<'a>>,
}

impl Subject<'_, '_> {
    pub fn prose(&self) -> &'static FormProse {
        &FORM_PROSE[usize::from(self.form.index)]
    }

    pub fn modifier_prose(&self, slot: u8) -> Option<&'static ModifierProse> {
        let slot = usize::from(slot);
        let value = self.form.slots[slot].values.iter().position(|&id| id == self.facts.modifiers[slot])?;
        Some(&self.prose().slots[slot][value])
    }

    pub fn render(&self, text: Text, style: Style) -> String {
        let part = |part| match part {
            Part::Words(words) => words.into(),
            Part::Number(number) => format!("{}", number.value(self.facts)),
            Part::If(condition, then, otherwise) => {
                self.render(if condition.holds(self.facts) { then } else { otherwise }, style)
            }
            Part::Modifier(slot, grammar) => self.modifier_words(slot, grammar, style),
            Part::Operand(index) => self.operand(index, style),
            Part::BareOperand(index) => code(self.operand(index, Style::Formula), style),
        };
        parts(text).map(part).collect()
    }

    fn operand(&self, index: u8, style: Style) -> String {
        let written = self
            .resolved
            .into_iter()
            .flat_map(Resolved::operands)
            .find(|operand| operand.slot_index == index);
        let is = |wanted: Traits| self.facts.operands[usize::from(index)].0 & wanted.0 != 0;
        match written.map(|written| written.operand) {
            None => code(self.form.operands[usize::from(index)].name.into(), style),
            Some(Operand::Address(address)) => address_words(address, is(Traits::NAME), style),
            Some(operand @ Operand::Reference(name)) if is(Traits::SPECIAL) && style == Style::Sentence => {
                let in_cuda = SpecialRegister::from_name(name.name()).and_then(|register| register.in_cuda);
                let aside =
                    in_cuda.map(|cuda| format!(" (CUDA's `{cuda}{}`)", name.selector().unwrap_or_default()));
                operand_words(operand, style) + &aside.unwrap_or_default()
            }
            Some(operand) => operand_words(operand, style),
        }
    }

    fn modifier_words(&self, slot: u8, grammar: Grammar, style: Style) -> String {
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

fn code(text: String, style: Style) -> String {
    if style == Style::Sentence { format!("`{text}`") } else { text }
}

/// An operand as a sentence or formula names it.
pub(super) fn operand_words(operand: Operand<'_>, style: Style) -> String {
    match operand {
        Operand::Constant(constant) => match constant.value() {
            Some(value @ (Constant::Single(_) | Constant::Double(_))) => format!("{value}"),
            _ => short(operand.node()),
        },
        Operand::Vector(vector) => {
            let mut elements: Vec<_> =
                vector.elements().map(|element| operand_words(element, Style::Formula)).collect();
            if elements.len() > MOST_ELEMENTS {
                elements.splice(1..elements.len() - 1, ["…".into()]);
            }
            code(
                if elements.len() == 1 { elements.remove(0) } else { format!("{{{}}}", elements.join(", ")) },
                style,
            )
        }
        _ => code(short(operand.node()), style),
    }
}

fn address_words(address: Address<'_>, is_variable: bool, style: Style) -> String {
    let offset = address.offset().unwrap_or(0);
    let Some(base) = address.base() else {
        return if style == Style::Sentence { format!("address {offset}") } else { format!("{offset}") };
    };
    let (name, distance) = (short(base.node()), offset.unsigned_abs());
    let place = if !is_variable { format!("the address in `{name}`") } else { format!("`{name}`") };
    match (style, offset.signum()) {
        (Style::Sentence, 0) => place,
        (Style::Sentence, sign) => format!("{place} {} {distance}", if sign > 0 { "plus" } else { "minus" }),
        (Style::Formula, 0) => name,
        (Style::Formula, sign) => format!("{name} {} {distance}", if sign > 0 { "+" } else { "−" }),
    }
}

/// A node's text. A long name keeps its end, where a parameter has its number.
fn short(node: Node<'_>) -> String {
    let text = node.preview(usize::MAX).replace('`', "'").replace("( ", "(").replace(" )", ")");
    let characters: Vec<_> = text.chars().collect();
    match characters.len().checked_sub(LONGEST_NAME) {
        Some(1..) => characters[..LONGEST_NAME / 2]
            .iter()
            .chain(&['…'])
            .chain(&characters[characters.len() - LONGEST_NAME / 2..])
            .collect(),
        _ => text,
    }
}
