//! What each function and variable declares and names, for the rules about a whole module.

use alloc::vec::Vec;

use super::context::Context;
use crate::{
    Span,
    isa::{Opcode, SlotName, bind::Binding},
    model::{Meaning, NameMap, Symbol},
    syntax::{
        Field, Kind, Node,
        ast::{Function, Instruction},
    },
    task::Pace,
};

/// A variable in shared or constant memory.
#[derive(Clone, Copy, Debug)]
pub(super) struct Allocation {
    pub name: Span,
    pub bytes: u64,
    pub alignment: u64,
    pub is_shared: bool,
    pub is_used: bool,
}

/// What a [`Usage`] is of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum User {
    #[default]
    Function,
    /// With whether its directives fix its number of registers.
    Kernel(bool),
    Variable,
    /// A variable that other modules can see.
    LinkedVariable,
}

/// What one function, or one variable of the module, needs.
#[derive(Clone, Debug, Default)]
pub(super) struct Usage {
    pub user: User,
    pub allocations: Vec<Allocation>,
    /// The first use of each name of the module.
    pub names: Vec<Span>,
    /// The first `.cta_group::1` and the first `.cta_group::2`.
    pub cta_groups: [Option<Span>; 2],
    /// The first `setmaxnreg`.
    pub register_change: Option<Span>,
}

impl Usage {
    /// A copy with every span moved.
    pub fn shifted(&self, by: u32) -> Self {
        let mut moved = self.clone();
        let marks = moved.cta_groups.iter_mut().chain([&mut moved.register_change]).flatten();
        let allocations = moved.allocations.iter_mut().map(|allocation| &mut allocation.name);
        allocations.chain(&mut moved.names).chain(marks).for_each(|span| *span = span.shifted(by));
        moved
    }

    /// Notes an instruction that concerns its whole kernel, and tells whether it is one.
    pub fn note(&mut self, instruction: Instruction<'_>, binding: &Binding) -> bool {
        let form = binding.form;
        if form.opcode == Opcode::Setmaxnreg {
            self.register_change.get_or_insert(instruction.node().span());
            return true;
        }
        // Where it is optional, as on a tensor copy, it says only where the mbarrier is.
        let slot =
            form.slots.iter().position(|slot| slot.id == Some(SlotName::CtaGroup) && !slot.is_optional);
        let position = slot.and_then(|slot| binding.slot_of.iter().position(|&it| usize::from(it) == slot));
        let Some(group) = position.and_then(|position| instruction.modifiers().nth(position)) else {
            return false;
        };
        self.cta_groups[usize::from(group.text().ends_with('2'))].get_or_insert(group.span());
        true
    }
}

/// The usages of a module, in the order in which their names are first declared.
#[derive(Debug, Default)]
pub(super) struct Usages {
    pub all: Vec<Usage>,
    pub indices: NameMap<u32>,
    /// That of the body at hand.
    pub current: Usage,
}

impl<'a> Context<'a, '_> {
    /// The usage of what a function or declarator declares.
    pub fn usage_of(&mut self, declaration: Node<'a>) -> Option<&mut Usage> {
        let (name, Usages { all, indices, .. }) = (declaration.child(Field::Name)?, &mut self.state.usages);
        let index = *indices.get_or_insert(self.text, name.span(), all.len() as u32) as usize;
        if index == all.len() {
            all.push(Usage::default());
        }
        all.get_mut(index)
    }

    /// Keeps the usage of each variable that a statement of the module declares.
    pub async fn note_variables(&mut self, statement: Node<'a>, pace: &Pace) {
        let user =
            if statement.child(Field::Linkage).is_some() { User::LinkedVariable } else { User::Variable };
        for declarator in statement.children_in(Field::Declarator) {
            let usage = self.finish_usage(declarator, pace).await;
            if let Some(kept) = self.usage_of(declarator) {
                *kept = Usage { user, ..usage };
            }
        }
    }

    /// Completes the usage of a declarator, or of a function whose instructions have been checked.
    pub async fn finish_usage(&mut self, owner: Node<'a>, pace: &Pace) -> Usage {
        let mut usage = core::mem::take(&mut self.state.usages.current);
        if let Some(kernel) = Function::cast(owner).filter(|function| function.is_entry()) {
            let has = |name| kernel.signature().directives().any(|directive| directive.name() == name);
            usage.user =
                User::Kernel(has(".maxnreg") || has(".minnctapersm") && (has(".maxntid") || has(".reqntid")));
        }
        for declarator in owner.descendants_of_kind(Kind::Declarator) {
            let symbol = declarator.child(Field::Name).and_then(|name| self.names.symbol(name));
            usage.allocations.extend(symbol.and_then(|it| self.allocation(it, owner == declarator)));
            pace.spend(1).await;
        }
        let mut seen = NameMap::default();
        for name in owner.descendants_of_kind(Kind::Symbol) {
            match self.names.locals.symbol(name) {
                // `ptxas` follows no list of call targets.
                _ if name.field() == Field::Target => {}
                None | Some(Symbol { meaning: Meaning::Function, .. }) => {
                    let start = name.span().start;
                    if *seen.get_or_insert(self.text, name.span(), start) == start {
                        usage.names.push(name.span());
                    }
                }
                Some(local) => {
                    if let Ok(index) = usage.allocations.binary_search_by_key(&local.name, |it| it.name) {
                        usage.allocations[index].is_used = true;
                    }
                }
            }
            pace.spend(1).await;
        }
        usage
    }

    /// `ptxas` gives memory to a member of a range only if it is used, so those are left out.
    fn allocation(&self, symbol: Symbol, is_used: bool) -> Option<Allocation> {
        let storage = symbol.meaning.storage().filter(|storage| {
            matches!(storage.space, ".shared" | ".const") && !storage.is_extern && symbol.count.is_none()
        })?;
        Some(Allocation {
            name: symbol.name,
            bytes: storage.bytes(self.declared(symbol)?.declarator)?,
            alignment: storage.alignment(),
            is_shared: storage.space == ".shared",
            is_used,
        })
    }
}
