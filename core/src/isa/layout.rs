//! The bit fields of packed operands, from `layouts.isa`, and what their bits mean.
//!
//! No form refers to these tables, so a program that decodes nothing does not link them.

use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};

#[cfg(feature = "sim")]
pub(crate) use self::tables::field;
use self::tables::{LAYOUT_USES, TRUTH_TABLES};
use super::{
    Form,
    condition::{Condition, SlotValues},
    implicit::Conditional,
};
use crate::words::list;

#[allow(dead_code, unused_imports, reason = "generated")]
mod tables {
    use core::cmp::Ordering;

    use super::{BitField, Conditional, Encoding, Layout, LayoutUse};
    use crate::isa::condition::{Condition, Number, OperandFlags};

    include!(concat!(env!("OUT_DIR"), "/layouts.rs"));
}

/// What is said of a field, or of a whole operand, whose bits are not known.
pub(crate) const NOT_KNOWN: &str = "not known";

/// A summary counts the fields that are not known, if there are more than so many.
const MOST_NAMED: usize = 3;

/// A `decode` line, for one operand of one form.
#[derive(Debug)]
pub(crate) struct LayoutUse {
    form: u16,
    pub operand: u8,
    /// Of an operand's uses, the first whose condition holds applies.
    pub when: &'static Condition,
    /// What the operand is about, as `A`. It may be empty.
    pub label: &'static str,
    pub layout: &'static Layout,
}

#[derive(Debug)]
pub(crate) struct Layout {
    pub title: &'static str,
    summary: Conditional<&'static str>,
    /// Whether it is an address that programs add to a base which they are given.
    pub is_relative: bool,
    /// In the order of their bits.
    pub fields: &'static [BitField],
}

#[derive(Debug)]
pub(crate) struct BitField {
    pub name: &'static str,
    pub about: &'static str,
    /// The lowest and highest bit of each run of its bits, the least significant run first.
    pub pieces: &'static [(u8, u8)],
    pub encoding: Conditional<Encoding>,
    /// The bits that a summary leaves out.
    usual: Conditional<Option<u16>>,
}

/// How the bits of a field become its value.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Encoding {
    /// `bits × times + plus`, for bits from the first to the second of `within`.
    Number {
        times: u16,
        plus: u16,
        unit: &'static str,
        within: (u16, u16),
    },
    /// These bits of an address.
    Address {
        low: u8,
        high: u8,
    },
    /// Bits that have no name are invalid, unless there are words to put before their number.
    Named {
        names: &'static [(u16, &'static str)],
        otherwise: Option<&'static str>,
    },
    TruthTable,
    /// The bits must be these.
    Reserved(u16),
}

/// What one field of one operand comes to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Reading {
    /// A value that a summary leaves out.
    Usual(String),
    Notable(String),
    Invalid(u16),
    Unknown,
}

impl Form {
    /// Its `decode` lines, in the order of its operands.
    pub(crate) fn layout_uses(&self) -> &'static [LayoutUse] {
        let from = &LAYOUT_USES[LAYOUT_USES.partition_point(|used| used.form < self.index)..];
        &from[..from.partition_point(|used| used.form == self.index)]
    }

    pub(crate) fn layout_of(&self, operand: u8, facts: &SlotValues) -> Option<&'static LayoutUse> {
        self.layout_uses().iter().find(|used| used.operand == operand && used.when.holds(facts))
    }
}

/// The layout of one operand of one instruction, for reading values of it.
#[cfg(feature = "sim")]
#[derive(Clone, Copy, Debug)]
pub(crate) struct Decoder {
    layout: &'static Layout,
    facts: SlotValues,
}

#[cfg(feature = "sim")]
impl Decoder {
    /// `None` if the operand is left out or has no fields.
    pub fn of(resolved: &super::Resolved<'_>, name: super::OperandName) -> Option<Self> {
        let operand = resolved.operands().find(|operand| operand.slot.id == name)?;
        let used = resolved.form().layout_of(operand.slot_index, resolved.facts())?;
        Some(Self { layout: used.layout, facts: *resolved.facts() })
    }

    /// The first field that is invalid, as in `invalid M (5)`.
    pub fn mistake(&self, operand: u64) -> Option<String> {
        self.layout.fields.iter().find_map(|field| {
            let bits = field.cut(operand);
            let is_valid = match field.encoding.get(&self.facts) {
                Encoding::Number { within: (least, most), .. } => (least..=most).contains(&bits),
                Encoding::Named { names, otherwise: None } => names.iter().any(|(own, _)| *own == bits),
                Encoding::Reserved(fixed) => bits == fixed,
                _ => true,
            };
            (!is_valid).then(|| field.complaint(bits))
        })
    }

    fn find(&self, name: &str, operand: u64) -> Option<(Encoding, u16)> {
        let field = self.layout.fields.iter().find(|field| field.name == name)?;
        Some((field.encoding.get(&self.facts), field.cut(operand)))
    }

    /// The value of a [field]: the number that it stands for, or else its bits. It is 0 if the layout lacks it.
    pub fn number(&self, name: &str, operand: u64) -> u32 {
        let Some((encoding, bits)) = self.find(name, operand) else { return 0 };
        let plain = u32::from(bits);
        match encoding {
            Encoding::Number { times, plus, .. } => plain * u32::from(times) + u32::from(plus),
            Encoding::Address { low, high } => plain << low & u32::MAX >> (31 - high),
            _ => self.word(name, operand).and_then(|word| word.parse().ok()).unwrap_or(plain),
        }
    }

    /// The name that the layout gives to the value of a [field].
    pub fn word(&self, name: &str, operand: u64) -> Option<&'static str> {
        let (Encoding::Named { names, .. }, bits) = self.find(name, operand)? else { return None };
        names.iter().find(|(own, _)| *own == bits).map(|&(_, word)| word)
    }
}

impl BitField {
    /// All but the pieces of a `reserved` line.
    const fn reserved(bits: u16) -> Self {
        Self {
            name: "reserved",
            about: "the manual fixes these bits",
            pieces: &[],
            encoding: Conditional { cases: &[], otherwise: Encoding::Reserved(bits) },
            usual: Conditional { cases: &[], otherwise: Some(bits) },
        }
    }

    pub fn is_reserved(&self) -> bool {
        matches!(self.encoding.otherwise, Encoding::Reserved(_))
    }

    /// Its bits of a whole operand.
    pub fn cut(&self, operand: u64) -> u16 {
        let append = |bits: u64, &(low, high): &(u8, u8)| {
            bits << (high - low + 1) | (operand & u64::MAX >> (63 - high)) >> low
        };
        self.pieces.iter().rev().fold(0, append) as u16
    }

    /// Where it is: `17–22`, or `31, 3` with the least significant run first.
    pub fn place(&self) -> String {
        let run =
            |&(low, high): &(u8, u8)| if low == high { low.to_string() } else { format!("{low}–{high}") };
        self.pieces.iter().map(run).collect::<Vec<_>>().join(", ")
    }

    /// What is said of invalid bits.
    fn complaint(&self, bits: u16) -> String {
        match (self.encoding.otherwise, self.pieces) {
            (Encoding::Reserved(0), [(low, high)]) if low == high => format!("reserved bit {low} is set"),
            (Encoding::Reserved(fixed), _) => format!("reserved bits {} are not {fixed}", self.place()),
            _ => format!("invalid {} ({bits})", self.name),
        }
    }

    /// What these bits of it mean. `operand` gives the words for an operand that a value names.
    pub fn read(&self, bits: u16, facts: &SlotValues, operand: &dyn Fn(&str) -> String) -> Reading {
        let text = match self.encoding.get(facts) {
            Encoding::Number { times, plus, unit, within: (least, most) } => (least..=most)
                .contains(&bits)
                .then(|| with_unit((u32::from(bits) * u32::from(times) + u32::from(plus)).to_string(), unit)),
            Encoding::Address { low, .. } => Some(format!("address {}", u32::from(bits) << low)),
            Encoding::Named { names, otherwise } => match names.iter().find(|(own, _)| *own == bits) {
                Some((_, name)) => Some(fill(name, &mut |name| operand(name))),
                None => otherwise.map(|words| format!("{words} {bits}")),
            },
            Encoding::TruthTable => {
                TRUTH_TABLES.lines().nth(bits.into()).map(|formula| fill(formula, &mut |name| operand(name)))
            }
            Encoding::Reserved(fixed) => (bits == fixed).then(|| bits.to_string()),
        };
        match text {
            Some(text) if self.usual.get(facts) == Some(bits) => Reading::Usual(text),
            Some(text) => Reading::Notable(text),
            None => Reading::Invalid(bits),
        }
    }
}

impl Layout {
    /// One line for these readings of its fields. It ends with those that are invalid or not known.
    pub fn summary(&self, readings: &[Reading], facts: &SlotValues) -> String {
        let fields = || self.fields.iter().zip(readings);
        let mut parts = Vec::new();
        for part in self.summary.get(facts).split("; ") {
            let mut is_notable = false;
            let text = fill(part, &mut |name| {
                let reading = fields().find(|(field, _)| field.name == name).map(|(_, reading)| reading);
                is_notable |= matches!(reading, Some(Reading::Notable(_)));
                match reading {
                    Some(Reading::Usual(text) | Reading::Notable(text)) => text.clone(),
                    _ => "?".into(),
                }
            });
            parts.extend(is_notable.then_some(text));
        }
        for (field, reading) in fields() {
            let Reading::Invalid(bits) = reading else { continue };
            parts.push(field.complaint(*bits));
        }
        let unknown =
            fields().filter(|(field, reading)| **reading == Reading::Unknown && !field.is_reserved());
        let unknown: Vec<_> = unknown.map(|(field, _)| field.name.into()).collect();
        if parts.is_empty() && !unknown.is_empty() {
            return NOT_KNOWN.into();
        }
        if unknown.len() > MOST_NAMED {
            parts.push(format!("{} fields {NOT_KNOWN}", unknown.len()));
        } else if !unknown.is_empty() {
            parts.push(format!("{} {NOT_KNOWN}", list(unknown, "and")));
        }
        parts.join(", ")
    }
}

pub(crate) fn with_unit(number: String, unit: &str) -> String {
    if unit.is_empty() { number } else { format!("{number} {unit}") }
}

/// Replaces each `{name}` of a text.
pub(crate) fn fill(text: &str, words: &mut dyn FnMut(&str) -> String) -> String {
    let pieces = text.split(['{', '}']).enumerate();
    pieces.map(|(index, piece)| if index % 2 == 0 { piece.into() } else { words(piece) }).collect()
}
