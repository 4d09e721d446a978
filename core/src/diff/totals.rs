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
    pub async fn add(&mut self, statement: Node<'a>, class: Option<Class>, pace: &Pace) {
        if let Some(instruction) = Instruction::cast(statement) {
            *self.classes.entry(class.map_or("unknown", |class| class.name())).or_default() += 1;
            *self.opcodes.entry(instruction.opcode()).or_default() += 1;
        } else if let Some(variable) = Variable::cast(statement)
            && let Some(first) = variable.declarators().next()
            && let Some(storage) = Storage::of(variable, first, Origin::Statement)
            && storage.space != ".reg"
        {
            let total = self.bytes.entry(storage.space).or_default();
            for declarator in variable.declarators() {
                let bytes = elements(declarator, pace).await.saturating_mul(storage.element_bytes());
                *total = total.saturating_add(bytes);
            }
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
    // A module can have very many parts.
    counts.shrink_to_fit();
    counts
}

/// An array with `[]` is as long as its initialiser.
async fn elements(declarator: Declarator<'_>, pace: &Pace) -> u64 {
    let mut listed = 0;
    for _ in declarator.node().child(Field::Initializer).into_iter().flat_map(Node::children) {
        listed += 1;
        pace.spend(usize::from(listed % 16 == 0)).await;
    }
    pace.spend(1).await;
    let bounds = declarator.dimensions().map(|bound| bound.unwrap_or(listed));
    bounds.fold(declarator.count().unwrap_or(1), u64::saturating_mul)
}
