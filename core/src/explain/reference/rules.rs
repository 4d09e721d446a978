//! A form's rules as sentences and tables.

use alloc::{format, string::String, vec::Vec};

use super::{
    search::ModifierSearch,
    slots::SlotDoc,
    wording::{condition, modifiers, slot_name},
};
use crate::isa::{
    Consequence, Form, MODIFIERS, Needs, Rule,
    condition::{Condition, SlotValues},
};

/// A table of the allowed combinations of modifiers in some slots.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CombinationTable {
    /// The condition under which it applies, or `None` for always.
    pub when: Option<String>,
    /// The names of the slots, one for each column.
    pub headings: Vec<String>,
    /// Each allowed combination: the modifiers for each column, and the lowest version and target that have it.
    pub rows: Vec<(Vec<String>, Needs)>,
}

/// A combination of modifiers or operands that needs a higher version or target than the form.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Combination {
    /// Its modifiers or operands, as a phrase.
    pub when: String,
    /// The lowest version and target that have it.
    pub needs: Needs,
}

/// The requirements, each with when it applies and why.
fn requirements(
    form: &'static Form,
) -> impl Iterator<Item = (&'static Condition, &'static Condition, Option<&'static str>)> {
    form.rules.iter().filter_map(|rule| match rule.then {
        Consequence::Require(needed, reason) => Some((rule.when, needed, reason)),
        _ => None,
    })
}

fn phrase(form: &Form, when: &Condition) -> Option<String> {
    (!matches!(when, Condition::All([]))).then(|| condition(form, when))
}

fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.fold(Vec::new(), |mut kept, item| {
        if !kept.contains(&item) {
            kept.push(item);
        }
        kept
    })
}

pub(super) fn restrictions(form: &'static Form) -> Vec<String> {
    let sentence = |(when, needed, reason): (_, &Condition, Option<&str>)| {
        let constraint = match needed {
            Condition::Any([]) => "is not allowed".into(),
            Condition::Not(inner) => format!("cannot have {}", condition(form, inner)),
            _ => format!("needs {}", condition(form, needed)),
        };
        let subject = phrase(form, when).map_or("It".into(), |when| format!("With {when}, it"));
        format!("{subject} {constraint}{}.", reason.map(|reason| format!(": {reason}")).unwrap_or_default())
    };
    distinct(requirements(form).filter(|(_, needed, _)| table_rows(needed).is_none()).map(sentence))
}

pub(super) fn warnings(form: &'static Form) -> Vec<String> {
    let sentence = |rule: &Rule| match rule.then {
        Consequence::Warn(text) => Some(format!(
            "{}: {text}.",
            phrase(form, rule.when).map_or("Always".into(), |when| format!("With {when}"))
        )),
        _ => None,
    };
    distinct(form.rules.iter().filter_map(sentence))
}

/// A row's cells, each of which is about one slot.
fn cells(row: &'static Condition) -> &'static [Condition] {
    if let Condition::All(cells) = row { cells } else { core::slice::from_ref(row) }
}

fn table_rows(needed: &'static Condition) -> Option<&'static [Condition]> {
    let Condition::Any(rows) = *needed else { return None };
    let is_cell = |cell: &Condition| cell.slots().count_ones() == 1 && cell.first_operand().is_none();
    let is_row =
        |row| cells(row).iter().all(is_cell) && cells(row).len() == row.slots().count_ones() as usize;
    (rows.iter().all(is_row) && rows.iter().any(|row| cells(row).len() > 1)).then_some(rows)
}

pub(super) fn tables(form: &'static Form) -> Vec<CombinationTable> {
    let table = |(when, needed, _): (&'static Condition, &'static Condition, _)| {
        let slots: Vec<u8> =
            (0..form.slots.len() as u8).filter(|slot| needed.slots() & 1 << slot != 0).collect();
        let row = |row: &'static Condition| {
            let text =
                |&slot: &u8| cell(form, slot, cells(row).iter().find(|cell| cell.slots() == 1 << slot));
            Some((slots.iter().map(text).collect(), ModifierSearch::new(form, &[when, row]).needs(None)?))
        };
        Some(CombinationTable {
            rows: table_rows(needed)?.iter().filter_map(row).collect(),
            when: phrase(form, when),
            headings: slots.iter().map(|&slot| slot_name(form, slot)).collect(),
        })
    };
    requirements(form).filter_map(table).filter(|table| !table.rows.is_empty()).collect()
}

fn cell(form: &Form, slot: u8, test: Option<&Condition>) -> String {
    let known = &form.slots[usize::from(slot)];
    let allows = |id: &u16| {
        let mut facts = SlotValues::default();
        facts.modifiers[usize::from(slot)] = *id;
        test.is_none_or(|test| test.holds(&facts))
    };
    let allowed: Vec<_> = known.values.iter().copied().filter(allows).collect();
    let mut words = match allowed.len() {
        2.. if allowed.len() == known.values.len() => ["any".into()].into(),
        _ => modifiers(form, slot, &allowed),
    };
    words.extend((known.is_optional && allows(&0)).then(|| "none".into()));
    words.join(", ")
}

pub(super) fn combinations(form: &'static Form, least: &Needs, slots: &[SlotDoc]) -> Vec<Combination> {
    let combination = |rule: &'static Rule| {
        let (when, gate) = (phrase(form, rule.when)?, rule.gate()?);
        let needs = ModifierSearch::new(form, &[rule.when]).needs(Some(gate))?;
        (needs != *least && !follows_from_modifiers(rule.when, &needs, slots))
            .then_some(Combination { when, needs })
    };
    distinct(form.rules.iter().filter_map(combination))
}

/// Whether the needs of the individual modifiers already imply these.
fn follows_from_modifiers(when: &Condition, needs: &Needs, slots: &[SlotDoc]) -> bool {
    let has_same_needs = |part: &Condition| match *part {
        Condition::Holds(slot, values) => slots[usize::from(slot)]
            .modifiers
            .iter()
            .filter(|modifier| values.iter().any(|&id| MODIFIERS[usize::from(id)].name == modifier.text))
            .all(|modifier| modifier.needs == *needs),
        _ => false,
    };
    match *when {
        Condition::Holds(..) => needs.removed.is_none() || has_same_needs(when),
        Condition::Any(parts) => parts.iter().all(|part| follows_from_modifiers(part, needs, slots)),
        Condition::All(parts) => parts.iter().any(has_same_needs),
        _ => false,
    }
}
