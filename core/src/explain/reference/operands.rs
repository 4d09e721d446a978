//! What each operand of a form takes, and what it is for.

use alloc::{format, string::String, vec::Vec};

use super::{
    search::ModifierSearch,
    wording::{self, condition, list, number, only_choice, render, slot_name},
};
use crate::{
    explain::template::{FORM_PROSE, Text, TextPart, TextStyle, parts},
    isa::{
        Form, OperandSlot, Role, TYPES,
        condition::{Condition, SlotValues},
        operand::{Flags, Scalar, Shape, Spaces, TypeOf, ValueRange},
    },
};

/// The documentation of one operand of a form.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OperandDoc {
    /// The operand.
    pub slot: &'static OperandSlot,
    /// Whether a typical instruction reads or writes it.
    pub role: Role,
    /// What it accepts, as pairs of a condition and a description. The first has no condition, and a later one
    /// overrides it when its condition holds.
    pub takes: Vec<(Option<String>, String)>,
    /// What it means, as pairs of a condition and a description. The condition lists modifiers, and is `None`
    /// for the default meaning.
    pub meanings: Vec<(Option<String>, String)>,
}

pub(super) fn all(form: &'static Form, typical: &SlotValues) -> Vec<OperandDoc> {
    let operand = |(slot, &meaning): (&'static OperandSlot, &Text)| {
        let takes = slot.variants.iter().rev().map(|variant| {
            let when = (!matches!(variant.when, Condition::All([]))).then(|| condition(form, variant.when));
            (when, shapes(form, variant.shapes))
        });
        let mut takes: Vec<_> = takes.collect();
        takes.dedup_by(|(_, later), (when, earlier)| when.is_none() && later == earlier);
        OperandDoc {
            slot,
            role: slot.variant(typical).role,
            takes,
            meanings: meanings(form, meaning, typical),
        }
    };
    form.operands.iter().zip(FORM_PROSE[usize::from(form.index)].operands).map(operand).collect()
}

/// The text for each modifier of the first slot that changes it.
fn meanings(form: &'static Form, text: Text, typical: &SlotValues) -> Vec<(Option<String>, String)> {
    let by_slot = |index: u8| {
        let slot = &form.slots[usize::from(index)];
        let mut groups: Vec<(Vec<u16>, String)> = Vec::new();
        for value in slot.values.chunks(1) {
            let facts = ModifierSearch::new(form, &[&Condition::Holds(index, value)]).typical();
            let Some(words) = facts.map(|facts| render(form, &facts, text, TextStyle::Sentence)) else {
                continue;
            };
            match groups.iter_mut().find(|(_, known)| *known == words) {
                Some((ids, _)) => ids.extend(value),
                None => groups.push((value.into(), words)),
            }
        }
        let mut all: Vec<_> = groups
            .into_iter()
            .map(|(ids, words)| (Some(list(wording::modifiers(form, index, &ids), "or")), words))
            .collect();
        if typical.modifiers[usize::from(index)] == 0 {
            let plain = render(form, typical, text, TextStyle::Sentence);
            all.retain(|(_, words)| *words != plain);
            all.insert(0, (None, plain));
        }
        Some(all).filter(|all| all.len() > 1)
    };
    (0..form.slots.len() as u8)
        .filter(|slot| chosen_by(text) & 1 << slot != 0)
        .find_map(by_slot)
        .unwrap_or_else(|| [(None, render(form, typical, text, TextStyle::Sentence))].into())
}

/// The slots that choose between wordings, as bits.
fn chosen_by(text: Text) -> u16 {
    parts(text).fold(0, |slots, part| match part {
        TextPart::If(test, then, otherwise) => slots | test.slots() | chosen_by(then) | chosen_by(otherwise),
        _ => slots,
    })
}

fn shapes(form: &Form, alternatives: &[Shape]) -> String {
    let are_all_odd = alternatives.iter().all(Shape::is_odd);
    let listed = alternatives.iter().filter(|alternative| are_all_odd || !alternative.is_odd());
    let mut words: Vec<_> = listed.map(|alternative| shape(form, alternative)).collect();
    words.dedup();
    words.join(", or ")
}

fn shape(form: &Form, taken: &Shape) -> String {
    match *taken {
        Shape::Scalar(details) => scalar(form, details),
        Shape::Vector { length, elements, may_be_bare } => {
            match (number(form, length), shapes(form, elements)) {
                (length, element) if length == "1" && may_be_bare => element,
                (length, element) if may_be_bare && length.starts_with("count") && !length.contains(' ') => {
                    format!("{element}, or `{length}` of them in braces")
                }
                (length, element) => format!("vector of `{length}`, each a {element}"),
            }
        }
        Shape::Address(spaces, _) => format!("address{}", places(form, spaces)),
        Shape::Variable(spaces, _) => format!("variable{}", places(form, spaces)),
        Shape::Opaque(index) => format!("`{}` variable", TYPES[usize::from(index)].name()),
        Shape::Sink => "`_`".into(),
        Shape::Label => "label".into(),
        Shape::BranchTargets => "label of a `.branchtargets`".into(),
        Shape::Function => "function".into(),
        Shape::Prototype => "label of a `.callprototype` or `.calltargets`".into(),
        Shape::List => "list in parentheses".into(),
    }
}

fn places(form: &Form, spaces: &Spaces) -> String {
    let named = |space: &&str| format!("`{space}`");
    match (spaces.slot, spaces.otherwise) {
        (Some(slot), _) => match only_choice(form, 1 << slot) {
            Some(facts) => format!(" in {}", named(&facts.modifier(slot).name)),
            None if form.slots[usize::from(slot)].is_optional => {
                format!(" in {}, or a generic one", slot_name(form, slot))
            }
            None => format!(" in {}", slot_name(form, slot)),
        },
        (None, [_] | [_, _]) => format!(" in {}", list(spaces.otherwise.iter().map(named).collect(), "or")),
        (None, _) => String::new(),
    }
}

fn scalar(form: &Form, details: &Scalar) -> String {
    let kinds =
        [(Flags::REGISTER, "register"), (Flags::SPECIAL, "special register"), (Flags::CONSTANT, "constant")];
    let kinds =
        kinds.iter().filter(|(flag, _)| details.flags.has(*flag)).map(|(_, kind)| String::from(*kind));
    let kinds = list(kinds.collect(), "or");
    let mut words = match &details.type_of {
        TypeOf::Any => kinds,
        of => format!("`{}` {kinds}", type_name(form, of)),
    };
    let mut remarks = Vec::new();
    if !details.ranges.is_empty() {
        remarks.push(list(details.ranges.iter().map(|values| range(form, values)).collect(), "or"));
    }
    remarks.extend(details.flags.has(Flags::WIDER).then(|| "may be wider".into()));
    remarks.extend(details.flags.has(Flags::MINUS).then(|| "may have a `-`".into()));
    if !details.selectors.is_empty() {
        let verb = if details.flags.has(Flags::SELECTED) { "ends" } else { "may end" };
        let selectors = details.selectors.iter().map(|selector| format!("`{selector}`"));
        remarks.push(format!("{verb} in {}", list(selectors.collect(), "or")));
    }
    if !remarks.is_empty() {
        words += &format!(" ({})", remarks.join("; "));
    }
    words
}

fn range(form: &Form, values: &ValueRange) -> String {
    match (number(form, &values.low), number(form, &values.high), values.step) {
        (low, high, _) if low == high => low,
        (low, high, 1) => format!("{low} to {high}"),
        (low, high, step) => format!("{low} to {high} in steps of {step}"),
    }
}

fn type_name(form: &Form, of: &TypeOf) -> String {
    match *of {
        TypeOf::Any => "any".into(),
        TypeOf::Fixed(index) => TYPES[usize::from(index)].name().into(),
        TypeOf::Slot(slot) => only_choice(form, 1 << slot).map_or_else(
            || format!(".{}", form.slots[usize::from(slot)].name),
            |facts| facts.modifier(slot).name.into(),
        ),
        TypeOf::Wide(narrow) => format!("twice({})", type_name(form, narrow)),
        TypeOf::Bits(bits) if only_choice(form, bits.slots()).is_some() => {
            format!(".b{}", number(form, bits))
        }
        TypeOf::Bits(bits) => format!(".b({})", number(form, bits)),
    }
}
