//! The change in instruction mix and in declared memory.

use alloc::{collections::BTreeMap, vec::Vec};

use super::Count;
use crate::{
    isa::Class,
    scope::{Origin, Storage},
    syntax::{
        Field, Node,
        ast::{Declarator, Instruction, Variable},
    },
    task::Pace,
};

type Figures<'a> = BTreeMap<&'a str, u64>;

/// The figures of one side.
#[derive(Default)]
pub(super) struct Totals<'a> {
    pub classes: Figures<'a>,
    pub opcodes: Figures<'a>,
    pub bytes: Figures<'a>,
}

impl<'a> Totals<'a> {
    pub fn add(&mut self, statement: Node<'a>, class: Option<Class>) {
        if let Some(instruction) = Instruction::cast(statement) {
            *self.classes.entry(class.map_or("unknown", |class| class.name())).or_default() += 1;
            *self.opcodes.entry(instruction.opcode()).or_default() += 1;
        } else if let Some((space, bytes)) = Variable::cast(statement).and_then(bytes) {
            let total = self.bytes.entry(space).or_default();
            *total = total.saturating_add(bytes);
        }
    }
}

/// The figures that differ, in the order of their names.
pub(super) async fn changes<'a>(old: Figures<'a>, new: Figures<'a>, pace: &Pace) -> Vec<Count> {
    let (mut old, mut new) = (old.into_iter().peekable(), new.into_iter().peekable());
    let mut counts = Vec::new();
    while let Some(&(name, _)) = old.peek().into_iter().chain(new.peek()).min() {
        let [old, new] =
            [&mut old, &mut new].map(|side| side.next_if(|it| it.0 == name).map_or(0, |it| it.1));
        counts.extend((old != new).then(|| Count { name: name.into(), old, new }));
        pace.spend(1).await;
    }
    counts
}

fn bytes(variable: Variable<'_>) -> Option<(&'static str, u64)> {
    let storage = Storage::of(variable, variable.declarators().next()?, Origin::Statement)?;
    let elements = || variable.declarators().map(elements).fold(0, u64::saturating_add);
    (storage.space != ".reg").then(|| (storage.space, elements().saturating_mul(storage.element_bytes())))
}

/// An array with `[]` is as long as its initialiser.
fn elements(declarator: Declarator<'_>) -> u64 {
    let listed =
        || declarator.node().child(Field::Initializer).map_or(0, |list| list.children().count() as u64);
    let bounds = declarator.dimensions().map(|bound| bound.unwrap_or_else(listed));
    bounds.fold(declarator.count().unwrap_or(1), u64::saturating_mul)
}
