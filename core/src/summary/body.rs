//! A function's instructions, as every figure of its summary reads them.

use alloc::vec::Vec;
use core::cell::RefCell;

use hashbrown::HashSet;

use crate::{
    flow::Flow,
    isa::{self, Class, Form, Needs, Resolved, Resolver, Rule, SpecialRegister, gate::Gate},
    syntax::{
        NodeId,
        ast::{Function, Instruction, Reference},
    },
    task::Pace,
};

/// Instructions are indexed as in the flow. Only their forms are kept, which takes far less memory, and each
/// figure resolves again the few that it is about.
pub(super) struct Body<'a> {
    pub function: Function<'a>,
    pub flow: &'a Flow,
    pub pace: &'a Pace,
    pub forms: Vec<Option<&'static Form>>,
    pub needs: Needs,
    resolver: RefCell<&'a mut Resolver>,
}

impl<'a> Body<'a> {
    pub async fn of(
        function: Function<'a>,
        flow: &'a Flow,
        resolver: &'a mut Resolver,
        pace: &'a Pace,
    ) -> Self {
        // Each gate is tried on every architecture, so it should be there only once.
        let (mut seen, mut gates) = (HashSet::new(), Vec::new());
        let mut need =
            |gate: &'static Gate| gates.extend(seen.insert(core::ptr::from_ref(gate)).then_some(gate));
        let (mut forms, reading) = (Vec::with_capacity(flow.instructions().len()), pace.stage(0.0..0.5));
        for &id in flow.instructions() {
            let resolved = instruction(function, id).and_then(|instruction| resolver.resolve(instruction));
            forms.push(resolved.as_ref().map(Resolved::form));
            if let Some(resolved) = resolved {
                let rules = resolved.form().rules.iter();
                let own = rules.filter(|rule| rule.gate().is_some() && rule.when.holds(resolved.facts()));
                let registers = special_registers(resolved.instruction());
                own.filter_map(Rule::gate)
                    .chain(registers.flat_map(|register| register.entry.gates))
                    .for_each(&mut need);
            }
            reading.report(forms.len(), flow.instructions().len());
            pace.spend(2).await;
        }
        let directives = function.signature().directives();
        directives
            .filter_map(|directive| isa::directives().iter().find(|entry| entry.name == directive.name()))
            .flat_map(|entry| entry.gates)
            .for_each(need);
        let needs = Needs::of(gates.iter().copied());
        Self { function, flow, pace, forms, needs, resolver: RefCell::new(resolver) }
    }

    pub fn id(&self, index: usize) -> NodeId {
        self.flow.instructions()[index]
    }

    pub fn instruction(&self, index: usize) -> Option<Instruction<'a>> {
        instruction(self.function, self.id(index))
    }

    pub fn resolve(&self, index: usize) -> Option<Resolved<'a>> {
        self.resolver.borrow_mut().resolve(self.instruction(index)?)
    }

    /// Gives `visit` each instruction whose form `is_wanted` takes, with its index.
    pub async fn for_each(&self, is_wanted: fn(&Form) -> bool, visit: &mut dyn FnMut(usize, &Resolved<'a>)) {
        for (index, form) in self.forms.iter().enumerate() {
            if let Some(resolved) = form.filter(|form| is_wanted(form)).and_then(|_| self.resolve(index)) {
                visit(index, &resolved);
                self.pace.spend(2).await;
            }
            self.pace.spend(1).await;
        }
    }

    pub fn class(&self, index: usize) -> Option<Class> {
        self.forms[index].map(Form::class)
    }

    pub fn innermost_loop(&self, index: usize) -> Option<usize> {
        self.flow.blocks()[self.flow.block_of(index)].innermost_loop
    }

    /// The flow's index of a name in an instruction.
    pub fn name(&self, name: Reference<'_>) -> Option<usize> {
        self.flow.name_at(name.name_node().id())
    }
}

fn instruction(function: Function<'_>, id: NodeId) -> Option<Instruction<'_>> {
    Instruction::cast(function.node().document().node(id)?)
}

/// Every name in an instruction.
pub(super) fn names<'a>(instruction: Instruction<'a>) -> impl Iterator<Item = &'a str> {
    let leaves = instruction.node().descendants().filter(|node| !node.has_children());
    leaves.filter_map(Reference::cast).map(Reference::name)
}

/// The special registers in an instruction.
pub(super) fn special_registers(
    instruction: Instruction<'_>,
) -> impl Iterator<Item = &'static SpecialRegister> {
    names(instruction).filter_map(SpecialRegister::from_name)
}
