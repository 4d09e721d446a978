//! The variables that one item declares, and the functions and variables that it names.

use alloc::vec::Vec;

use hashbrown::HashSet;

use super::allocation::Allocation;
use crate::{
    isa::{Effect, OperandName, Resolver},
    model::{Meaning, SymbolTable, is_use},
    syntax::{
        Kind, Node, NodeId,
        ast::{Instruction, Reference, Variable},
    },
    task::Pace,
};

/// It depends on no other item, so it outlives edits elsewhere.
#[derive(Clone, Debug, Default)]
pub(crate) struct References {
    /// By declarator, but for a function's registers and parameters.
    pub(super) variables: Vec<(NodeId, Option<Allocation>)>,
    pub(super) mentions: Vec<ItemReference>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct ItemReference {
    /// The function, or the declarator whose initialiser has the name.
    pub user: NodeId,
    pub name: NodeId,
    /// The declaration, if the item has it.
    pub local: Option<NodeId>,
    /// The `call` whose target it is.
    pub call: Option<NodeId>,
}

impl References {
    pub(super) async fn of(item: Node<'_>, resolver: &mut Resolver, pace: &Pace) -> Self {
        let (mut found, mut seen) = (Self::default(), HashSet::new());
        if !matches!(item.kind(), Kind::Function | Kind::Variable) {
            return found;
        }
        let locals = SymbolTable::read(item, pace).await;
        let (mut declarator, mut call, mut skipped_end) = (None::<Node<'_>>, None, 0);
        for node in item.descendants() {
            if let Some(instruction) = Instruction::cast(node) {
                call = callee(instruction, resolver).map(|callee| (callee, node.id()));
            } else if let Some(variable) = Variable::cast(node) {
                if node == item || !matches!(variable.space(), Some(".reg" | ".param")) {
                    let all = variable.declarators();
                    found.variables.extend(all.map(|one| (one.node().id(), Allocation::of(variable, one))));
                }
            } else if node.kind() == Kind::Declarator {
                declarator = Some(node);
            } else if matches!(node.kind(), Kind::Loc | Kind::CallTargets | Kind::BranchTargets) {
                skipped_end = node.span().end;
            } else if is_use(node) && node.span().start >= skipped_end {
                let local = locals.symbol(node).filter(|local| !matches!(local.meaning, Meaning::Function));
                let user = declarator.filter(|it| it.span().covers(node.span())).unwrap_or(item).id();
                let call = call.filter(|&(callee, _)| callee == node).map(|(_, site)| site);
                let is_memory = local.is_none_or(|local| matches!(local.meaning, Meaning::Variable(_)));
                let local = local.map(|local| local.declaration);
                if call.is_some() || is_memory && seen.insert((user, local, node.text())) {
                    found.mentions.push(ItemReference { user, name: node.id(), local, call });
                }
            }
            pace.spend(usize::from(node.index() % 4 == 0)).await;
        }
        found
    }
}

/// The name of the target, if the instruction is a call.
fn callee<'a>(instruction: Instruction<'a>, resolver: &mut Resolver) -> Option<Node<'a>> {
    resolver.bindings(instruction).first().filter(|binding| binding.form.has_effect(Effect::Call))?;
    resolver.resolve(instruction)?.operand_as(OperandName::Callee).map(Reference::name_node)
}
