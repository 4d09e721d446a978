//! The change in instruction mix and in declared memory.

use alloc::{collections::BTreeMap, vec::Vec};

use super::{
    Count,
    listing::{Line, Listing},
};
use crate::{
    scope::{Origin, Storage},
    syntax::{
        Field, Kind,
        ast::{Declarator, Instruction, Variable},
    },
};

/// What a line adds, and to which figure.
type Share<'a> = Option<(&'a str, u64)>;

pub(super) fn changes<'a>(
    old: &Listing<'a>,
    new: &Listing<'a>,
    share: fn(&Line<'a>) -> Share<'a>,
) -> Vec<Count> {
    let mut totals = BTreeMap::<_, [u64; 2]>::new();
    for (side, listing) in [old, new].into_iter().enumerate() {
        for (name, amount) in listing.lines.iter().filter_map(share) {
            let total = &mut totals.entry(name).or_default()[side];
            *total = total.saturating_add(amount);
        }
    }
    let changed = totals.into_iter().filter(|(_, [old, new])| old != new);
    changed.map(|(name, [old, new])| Count { name: name.into(), old, new }).collect()
}

pub(super) fn class<'a>(line: &Line<'a>) -> Share<'a> {
    (line.node.kind() == Kind::Instruction).then(|| (line.class.map_or("unknown", |class| class.name()), 1))
}

pub(super) fn opcode<'a>(line: &Line<'a>) -> Share<'a> {
    Some((Instruction::cast(line.node)?.opcode(), 1))
}

pub(super) fn bytes<'a>(line: &Line<'a>) -> Share<'a> {
    let variable = Variable::cast(line.node)?;
    let storage = Storage::of(variable, variable.declarators().next()?, Origin::Statement)?;
    let elements = variable.declarators().map(elements).fold(0, u64::saturating_add);
    (storage.space != ".reg").then(|| (storage.space, elements.saturating_mul(storage.element_bytes())))
}

/// An array with `[]` is as long as its initialiser.
fn elements(declarator: Declarator<'_>) -> u64 {
    let listed = declarator.node().child(Field::Initializer).map_or(0, |list| list.children().count() as u64);
    let bounds = declarator.dimensions().map(|bound| bound.unwrap_or(listed));
    bounds.fold(declarator.count().unwrap_or(1), u64::saturating_mul)
}
