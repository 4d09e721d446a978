//! The bit fields of a form's packed operands.

use alloc::{format, string::String, vec::Vec};

use super::wording::{condition, list};
use crate::isa::{
    Form,
    condition::Condition,
    layout::{BitField, Encoding, fill, with_unit},
};

/// The layout that some operands of a form have.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LayoutDoc {
    /// What such an operand is, as "Instruction descriptor".
    pub title: &'static str,
    /// The names of the operands, each with the condition under which it has this layout, if there is one.
    pub operands: Vec<(&'static str, Option<String>)>,
    /// The fields, reserved ones included, in the order of their bits.
    pub fields: Vec<BitFieldDoc>,
}

/// One field of a [`LayoutDoc`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BitFieldDoc {
    /// Its name.
    pub name: &'static str,
    /// Its bits, as `17–22`. Of several runs the least significant is first.
    pub bits: String,
    /// What it is for.
    pub meaning: &'static str,
    /// What its bits stand for, as pairs of a condition and a description. The first has no condition, and a
    /// later one overrides it when its condition holds.
    pub values: Vec<(Option<String>, String)>,
}

pub(super) fn all(form: &'static Form) -> Vec<LayoutDoc> {
    let mut layouts: Vec<LayoutDoc> = Vec::new();
    for uses in form.layout_uses().chunk_by(|first, second| first.operand == second.operand) {
        for used in uses.iter().rev() {
            let when = (!matches!(used.when, Condition::All([]))).then(|| condition(form, used.when));
            let operand = (form.operands[usize::from(used.operand)].name, when);
            let (title, fields) = (used.layout.title, used.layout.fields.iter());
            let fields: Vec<_> = fields.map(|own| field(form, own)).collect();
            match layouts.iter_mut().find(|known| known.title == title && known.fields == fields) {
                Some(known) => known.operands.push(operand),
                None => layouts.push(LayoutDoc { title, operands: [operand].into(), fields }),
            }
        }
    }
    layouts
}

fn field(form: &Form, field: &BitField) -> BitFieldDoc {
    let cases = field.encoding.cases.iter().rev().map(|&(when, own)| (Some(condition(form, when)), own));
    let cases = [(None, field.encoding.otherwise)].into_iter().chain(cases);
    BitFieldDoc {
        name: field.name,
        bits: field.place(),
        meaning: field.about,
        values: cases.map(|(when, encoding)| (when, values(encoding))).collect(),
    }
}

fn values(encoding: Encoding) -> String {
    match encoding {
        Encoding::Number { times, plus, unit, within: (least, most) } => {
            let mut text = match (times, plus) {
                (1, 0) => "the number itself".into(),
                (1, _) => format!("the number less {plus}"),
                (_, 0) => format!("in units of {}", with_unit(format!("{times}"), unit)),
                _ => format!("the number less {plus}, in units of {}", with_unit(format!("{times}"), unit)),
            };
            if most < u16::MAX {
                let value = |bits: u16| u32::from(bits) * u32::from(times) + u32::from(plus);
                text += &format!(", for {} to {}", value(least), value(most));
            }
            text
        }
        Encoding::Address { low, high } => format!("bits {low} to {high} of the address"),
        Encoding::Named { names, otherwise } => {
            let named = |(bits, name): &(u16, &str)| {
                format!("`{bits}` for {}", fill(name, &mut |own| format!("`{own}`")))
            };
            let others = otherwise.map(|_| "any other".into());
            list(names.iter().map(named).chain(others).collect(), "or")
        }
        Encoding::TruthTable => "the function, applied to `0xF0`, `0xCC` and `0xAA`".into(),
        Encoding::Reserved(bits) => format!("always `{bits}`"),
    }
}
