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
    /// Whether that declaration is a label further down, which a name of the module outranks.
    pub is_above_label: bool,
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
        let mut is_branch = false;
        for node in item.descendants() {
            if let Some(instruction) = Instruction::cast(node) {
                let form = resolver.bindings(instruction).first().map(|binding| binding.form);
                let has = |effect| form.is_some_and(|form| form.has_effect(effect));
                is_branch = has(Effect::Branch);
                call = has(Effect::Call)
                    .then(|| callee(instruction, resolver))
                    .flatten()
                    .map(|it| (it, node.id()));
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
                let is_above_label =
                    !is_branch && local.is_some_and(|local| local.name.start > node.span().start);
                let local = local.map(|local| local.declaration);
                if call.is_some() || (is_memory || is_above_label) && seen.insert((user, local, node.text()))
                {
                    found.mentions.push(ItemReference { user, name: node.id(), local, is_above_label, call });
                }
            }
            pace.spend(usize::from(node.index() % 4 == 0)).await;
        }
        found
    }
}

/// The name of the function that a call calls.
fn callee<'a>(instruction: Instruction<'a>, resolver: &mut Resolver) -> Option<Node<'a>> {
    resolver.resolve(instruction)?.operand_as(OperandName::Callee).map(Reference::name_node)
}
