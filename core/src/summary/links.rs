//! Which functions and variables of a module name which others.

use alloc::{vec, vec::Vec};

use hashbrown::{HashMap, HashSet};

use super::allocation::Allocation;
use crate::{
    isa::{Effect, Resolver},
    scope::{Origin, Scopes, Symbol},
    syntax::{
        Kind, Module, Node, NodeId,
        ast::{Alias, Function, Instruction, Reference, Variable},
    },
};

/// The entity that stands for the target of a call through a pointer.
const ANY_FUNCTION: usize = 0;

/// The calls between the summarised function and one other.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Call {
    /// The other function: its definition, or else its prototype.
    pub function: NodeId,
    /// The `call` instructions.
    pub instructions: Vec<NodeId>,
}

/// A function, or a variable in memory.
#[derive(Debug, Default)]
pub(super) struct Entity {
    node: Option<NodeId>,
    is_kernel: bool,
    pub allocation: Option<Allocation>,
    /// The entities that it names, if they are memory of interest or lead to some.
    pub uses: Vec<usize>,
    /// The other function and the instruction of each call.
    callers: Vec<(usize, NodeId)>,
    callees: Vec<(usize, NodeId)>,
    pub indirect_calls: Vec<NodeId>,
}

#[derive(Debug)]
pub(super) struct Links {
    pub entities: Vec<Entity>,
    /// The largest alignment among the module's dynamic shared arrays.
    pub dynamic_alignment: Option<u64>,
    by_node: HashMap<NodeId, usize>,
}

struct Reader<'a, 'r> {
    text: &'a str,
    resolver: &'r mut Resolver,
    links: Links,
    outer: HashMap<&'a str, usize>,
    scopes: Scopes,
}

impl Links {
    pub fn of(module: Module<'_>, resolver: &mut Resolver) -> Self {
        let mut reader = Reader {
            text: module.document().text(),
            resolver,
            links: Self {
                entities: vec![Entity::default()],
                dynamic_alignment: None,
                by_node: HashMap::new(),
            },
            outer: HashMap::new(),
            scopes: Scopes::default(),
        };
        reader.declare_items(module);
        module.variables().for_each(|variable| reader.initializers(variable));
        module.functions().for_each(|function| reader.function(function));
        reader.links.prune();
        reader.links
    }

    pub fn index_of(&self, node: NodeId) -> Option<usize> {
        self.by_node.get(&node).copied()
    }

    pub fn callers(&self, function: usize) -> Vec<Call> {
        self.grouped(self.entities[function].callers.clone())
    }

    pub fn callees(&self, function: usize) -> Vec<Call> {
        self.grouped(self.entities[function].callees.clone())
    }

    fn grouped(&self, mut calls: Vec<(usize, NodeId)>) -> Vec<Call> {
        calls.sort_unstable();
        let call = |group: &[(usize, NodeId)]| {
            let instructions = group.iter().map(|&(_, instruction)| instruction).collect();
            Some(Call { function: self.entities[group[0].0].node?, instructions })
        };
        calls.chunk_by(|first, second| first.0 == second.0).filter_map(call).collect()
    }

    /// Everything that `start` leads to.
    pub fn reached_from(&self, start: usize) -> Vec<usize> {
        let (mut seen, mut reached, mut next) = (HashSet::<usize>::new(), vec![start], 0);
        while let Some(&entity) = reached.get(next) {
            reached.extend(self.entities[entity].uses.iter().filter(|&&used| seen.insert(used)));
            next += 1;
        }
        reached
    }

    fn add(&mut self, node: NodeId, entity: Entity) -> usize {
        self.dynamic_alignment =
            self.dynamic_alignment.max(entity.allocation.and_then(Allocation::dynamic_alignment));
        self.by_node.insert(node, self.entities.len());
        self.entities.push(Entity { node: Some(node), ..entity });
        self.entities.len() - 1
    }

    /// Drops what leads to no shared or constant memory, so that no kernel walks the whole call graph.
    fn prune(&mut self) {
        let mut users = vec![Vec::new(); self.entities.len()];
        for (index, entity) in self.entities.iter_mut().enumerate() {
            entity.uses.sort_unstable();
            entity.uses.dedup();
            entity.uses.iter().for_each(|&used| users[used].push(index));
        }
        let is_in = |entity: &Entity, spaces: &[&str]| {
            entity.allocation.is_some_and(|allocation| spaces.contains(&allocation.space))
        };
        let mut is_kept: Vec<_> = self.entities.iter().map(|entity| is_in(entity, &[".local"])).collect();
        let mut pending: Vec<_> =
            (0..users.len()).filter(|&index| is_in(&self.entities[index], &[".shared", ".const"])).collect();
        while let Some(index) = pending.pop() {
            is_kept[index] = true;
            pending.append(&mut users[index]);
        }
        self.entities.iter_mut().for_each(|entity| entity.uses.retain(|&used| is_kept[used]));
    }
}

impl<'a> Reader<'a, '_> {
    fn declare_items(&mut self, module: Module<'a>) {
        for function in module.functions() {
            let entity = Entity { is_kernel: function.is_entry(), ..Entity::default() };
            let index = self.links.add(function.node().id(), entity);
            self.name(function.name(), index, function.body().is_some());
        }
        for variable in module.variables() {
            for declarator in variable.declarators() {
                let entity = Entity { allocation: Allocation::of(variable, declarator), ..Entity::default() };
                let index = self.links.add(declarator.node().id(), entity);
                self.name(declarator.name(), index, variable.linkage() != Some(".extern"));
            }
        }
        for alias in module.nodes().filter_map(Alias::cast) {
            let aliasee = alias.aliasee().and_then(|name| self.outer.get(name).copied());
            self.outer.extend(alias.name().zip(aliasee));
        }
    }

    fn name(&mut self, name: &'a str, index: usize, is_definition: bool) {
        if is_definition || !self.outer.contains_key(name) {
            self.outer.insert(name, index);
        }
    }

    fn initializers(&mut self, variable: Variable<'a>) {
        for declarator in variable.declarators() {
            if let Some((user, value)) =
                self.links.index_of(declarator.node().id()).zip(declarator.initializer())
            {
                self.mentions(user, value.node(), None);
            }
        }
    }

    fn function(&mut self, function: Function<'a>) {
        let Some((user, body)) = self.links.index_of(function.node().id()).zip(function.body()) else {
            return;
        };
        self.scopes.enter();
        let signature = function.signature();
        signature.returns().chain(signature.parameters()).for_each(|parameter| self.declare(user, parameter));
        self.block(user, body.node());
        self.scopes.leave();
    }

    fn declare(&mut self, user: usize, variable: Variable<'a>) {
        for declarator in variable.declarators() {
            if let Some(symbol) = Symbol::of_variable(variable, declarator, Origin::Statement) {
                self.scopes.declare(self.text, symbol);
            }
            if !matches!(variable.space(), Some(".reg" | ".param")) {
                let entity = Entity { allocation: Allocation::of(variable, declarator), ..Entity::default() };
                let index = self.links.add(declarator.node().id(), entity);
                // `ptxas` keeps a function's own shared variables even if nothing names them.
                self.links.entities[user].uses.extend((variable.space() == Some(".shared")).then_some(index));
            }
        }
    }

    fn block(&mut self, user: usize, block: Node<'a>) {
        self.scopes.enter();
        self.scopes.declare_labels(block);
        for statement in block.children() {
            if statement.kind() == Kind::Block {
                self.block(user, statement);
            } else if let Some(variable) = Variable::cast(statement) {
                self.declare(user, variable);
                self.initializers(variable);
            } else if let Some(instruction) = Instruction::cast(statement) {
                let callee = self.call(user, instruction);
                self.mentions(user, statement, callee);
            }
        }
        self.scopes.leave();
    }

    /// Records the instruction if it is a call, and gives the name of its target.
    fn call(&mut self, user: usize, instruction: Instruction<'a>) -> Option<NodeId> {
        self.resolver
            .bindings(instruction)
            .first()
            .filter(|binding| binding.form.has_effect(Effect::Call))?;
        let callee = Reference::cast(self.resolver.resolve(instruction)?.operand("callee")?.node())?;
        let (site, target) = (instruction.node().id(), self.lookup(callee.name()));
        let entities = &mut self.links.entities;
        match target.filter(|&target| entities[target].allocation.is_none()) {
            Some(target) => {
                entities[user].callees.push((target, site));
                entities[target].callers.push((user, site));
            }
            None => {
                entities[user].indirect_calls.push(site);
                entities[user].uses.push(ANY_FUNCTION);
            }
        }
        Some(callee.node().id())
    }

    fn mentions(&mut self, user: usize, within: Node<'a>, callee: Option<NodeId>) {
        for name in within.descendants().filter(|node| matches!(node.kind(), Kind::Register | Kind::Symbol)) {
            // A kernel that is named gets launched, with memory of its own.
            let Some(used) = self.lookup(name.text()).filter(|&used| !self.links.entities[used].is_kernel)
            else {
                continue;
            };
            let is_function_pointer =
                self.links.entities[used].allocation.is_none() && callee != Some(name.id());
            self.links.entities[if is_function_pointer { ANY_FUNCTION } else { user }].uses.push(used);
        }
    }

    fn lookup(&self, name: &str) -> Option<usize> {
        match self.scopes.lookup(self.text, name) {
            Some(symbol) => self.links.index_of(symbol.declaration),
            None => self.outer.get(name).copied(),
        }
    }
}
