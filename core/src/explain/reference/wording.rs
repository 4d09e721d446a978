//! Conditions and numbers in words.

use alloc::{format, string::String, vec::Vec};
use core::cmp::Ordering;

use crate::explain::template::{Subject, Text, TextStyle};
use crate::isa::{
    Form, MODIFIERS,
    condition::{Condition, Number, OperandFlags, SlotValues},
};

/// A longer run of modifiers is given by its ends.
const MAX_LISTED_RUN: usize = 12;

/// `a`, `a or b`, `a, b or c`. Unlike the lists in diagnostics, it is never shortened.
pub(super) fn list(mut items: Vec<String>, conjunction: &str) -> String {
    match items.pop() {
        Some(last) if !items.is_empty() => format!("{} {conjunction} {last}", items.join(", ")),
        last => last.unwrap_or_default(),
    }
}

/// A condition as a noun phrase: "`.hi` and `.s32`".
pub(super) fn condition(form: &Form, test: &Condition) -> String {
    let joined = |parts: &[Condition], conjunction| {
        let part = |part: &Condition| match part {
            Condition::All(_) | Condition::Any(_) => format!("({})", condition(form, part)),
            Condition::Holds(slot, values)
                if conjunction == "and" && values.len() > 1 && !is_whole(form, *slot, values) =>
            {
                format!("({})", condition(form, part))
            }
            _ => condition(form, part),
        };
        parts.iter().map(part).collect::<Vec<_>>().join(&format!(" {conjunction} "))
    };
    match *test {
        Condition::Holds(slot, values) if is_whole(form, slot, values) => {
            format!("any {}", slot_name(form, slot))
        }
        Condition::Holds(slot, values) if is_ambiguous(form, slot, values) => {
            format!("{} as {}", list(modifiers(form, slot, values), "or"), slot_name(form, slot))
        }
        Condition::Holds(slot, values) => list(modifiers(form, slot, values), "or"),
        Condition::Same(first, second) => {
            format!("{} equal to {}", slot_name(form, first), slot_name(form, second))
        }
        Condition::Operand(index, traits) => operand(form, index, traits),
        Condition::Compare(left, ordering, right) => comparison(form, left, ordering, right, true),
        Condition::Not(inner) => negation(form, inner),
        Condition::All(parts) => joined(parts, "and"),
        Condition::Any(parts) if parts.iter().all(|part| matches!(part, Condition::Holds(_, [_]))) => {
            list(parts.iter().map(|part| condition(form, part)).collect(), "or")
        }
        Condition::Any(parts) => joined(parts, "or"),
    }
}

fn negation(form: &Form, test: &Condition) -> String {
    match *test {
        Condition::Holds(slot, values) if values.len() == form.slots[usize::from(slot)].values.len() => {
            format!("no {}", slot_name(form, slot))
        }
        Condition::Holds(slot, values) if !form.slots[usize::from(slot)].is_optional => {
            format!("any {} but {}", slot_name(form, slot), list(modifiers(form, slot, values), "or"))
        }
        Condition::Holds(_, [_]) | Condition::Operand(_, OperandFlags::PRESENT) => {
            format!("no {}", condition(form, test))
        }
        Condition::Same(first, second) => {
            format!("{} unlike {}", slot_name(form, first), slot_name(form, second))
        }
        Condition::Compare(left, ordering, right) => comparison(form, left, ordering, right, false),
        Condition::Operand(..) => format!("anything but {}", condition(form, test)),
        Condition::Not(inner) => condition(form, inner),
        _ => format!("not ({})", condition(form, test)),
    }
}

fn comparison(form: &Form, left: &Number, ordering: Ordering, right: &Number, holds: bool) -> String {
    let signs = match ordering {
        Ordering::Less => ["≥", "<"],
        Ordering::Equal => ["≠", "="],
        Ordering::Greater => ["≤", ">"],
    };
    format!("`{} {} {}`", number(form, left), signs[usize::from(holds)], number(form, right))
}

fn operand(form: &Form, index: u8, traits: OperandFlags) -> String {
    let name = form.operands[usize::from(index)].name;
    let what = match traits {
        OperandFlags::CONST => "a constant as",
        OperandFlags::SINK => "`_` as",
        OperandFlags::MINUS => "a `-` on",
        OperandFlags::SELECTED => "a suffix on",
        OperandFlags::VECTOR => "a vector as",
        OperandFlags::ADDRESS => "an address as",
        OperandFlags::SPECIAL => "a special register as",
        OperandFlags::NAME => "a variable as",
        _ => "operand",
    };
    format!("{what} `{name}`")
}

pub(super) fn slot_name(form: &Form, slot: u8) -> String {
    format!("`.{}`", form.slots[usize::from(slot)].name)
}

fn is_whole(form: &Form, slot: u8, values: &[u16]) -> bool {
    values.len() > 1 && values.len() == form.slots[usize::from(slot)].values.len()
}

fn is_ambiguous(form: &Form, slot: u8, values: &[u16]) -> bool {
    let others = form.slots.iter().enumerate().filter(|&(index, _)| index != usize::from(slot));
    others.flat_map(|(_, other)| other.values).any(|id| values.contains(id))
}

pub(super) fn modifiers(form: &Form, slot: u8, values: &[u16]) -> Vec<String> {
    let name = |id: &u16| format!("`{}`", MODIFIERS[usize::from(*id)].name);
    let is_run = form.slots[usize::from(slot)].values.windows(values.len().max(1)).any(|run| run == values);
    match values {
        [first, .., last]
            if is_run
                && values.len() > MAX_LISTED_RUN
                && MODIFIERS[usize::from(*first)].as_type().is_none() =>
        {
            [format!("{} to {}", name(first), name(last))].into()
        }
        _ => values.iter().map(name).collect(),
    }
}

/// A number in the notation of `docs/isa.md`, or its value if the form leaves it no choice.
pub(super) fn number(form: &Form, value: &Number) -> String {
    if let Some(facts) = only_choice(form, value.slots()) {
        return format!("{}", value.value(&facts));
    }
    let slot = |index: u8| form.slots[usize::from(index)].name;
    let bracketed = |inner: &Number, needs_them: bool| match number(form, inner) {
        text if needs_them && text.contains(' ') => format!("({text})"),
        text => text,
    };
    let factor = |inner: &Number| bracketed(inner, matches!(inner, Number::Sum(..) | Number::Difference(..)));
    match *value {
        Number::Fixed(value) => format!("{value}"),
        Number::Count(index) => format!("count(.{})", slot(index)),
        Number::Size(index) => format!("bits(.{})", slot(index)),
        Number::Dimension(index, letter) => format!("{}(.{})", char::from(letter), slot(index)),
        Number::Sum(left, right) => format!("{} + {}", number(form, left), number(form, right)),
        Number::Difference(left, right) => format!("{} − {}", number(form, left), factor(right)),
        Number::Product(left, right) => format!("{} × {}", factor(left), factor(right)),
        Number::Quotient(left, right) => format!("{} / {}", factor(left), bracketed(right, true)),
        Number::Larger(left, right) => format!("max({}, {})", number(form, left), number(form, right)),
        Number::Masked(left, right) => format!("({} & {})", factor(left), factor(right)),
        Number::Field(operand, low, high) => {
            format!("field({}, {low}, {high})", form.operands[usize::from(operand)].name)
        }
    }
}

/// The modifiers of these slots, if each slot is required and has only one.
pub(super) fn only_choice(form: &Form, slots: u16) -> Option<SlotValues> {
    let mut facts = SlotValues::default();
    for (index, slot) in form.slots.iter().enumerate().filter(|(index, _)| slots & 1 << index != 0) {
        let (&[only], false) = (slot.values, slot.is_optional) else { return None };
        facts.modifiers[index] = only;
    }
    Some(facts)
}

/// Compiled prose, filled in for these modifiers and with the operands called by their names.
pub(super) fn render(form: &'static Form, facts: &SlotValues, text: Text, style: TextStyle) -> String {
    Subject::of_form(form, facts).render(text, style)
}
