//! Which functions and variables of a module name which others.

use alloc::{vec, vec::Vec};

use hashbrown::{HashMap, HashSet};

use super::allocation::Allocation;
use crate::{
    Span,
    isa::{Effect, Resolver},
    paced::{Paced, filled, sort},
    scope::{Origin, Scopes, Symbol},
    syntax::{
        Kind, Module, Node, NodeId,
        ast::{Alias, Function, Instruction, Reference, Variable, Visit},
    },
    task::Pace,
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
    pub async fn of(module: Module<'_>, resolver: &mut Resolver, pace: &Pace) -> Self {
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
        reader.declare_items(module, pace).await;
        for item in module.nodes() {
            if let Some(variable) = Variable::cast(item) {
                reader.initializers(variable, pace).await;
            } else if let Some(function) = Function::cast(item) {
                reader.function(function, module.span(), pace).await;
            }
            pace.spend(1).await;
        }
        reader.links.prune(pace).await;
        reader.links
    }

    pub fn index_of(&self, node: NodeId) -> Option<usize> {
        self.by_node.get(&node).copied()
    }

    pub async fn callers(&self, function: usize, pace: &Pace) -> Vec<Call> {
        self.grouped(&self.entities[function].callers, pace).await
    }

    pub async fn callees(&self, function: usize, pace: &Pace) -> Vec<Call> {
        self.grouped(&self.entities[function].callees, pace).await
    }

    async fn grouped(&self, calls: &[(usize, NodeId)], pace: &Pace) -> Vec<Call> {
        let (mut calls, mut groups) = (calls.iter().copied().collect_paced(pace).await, Vec::<Call>::new());
        sort(&mut calls, pace).await;
        for (other, instruction) in calls {
            let Some(function) = self.entities[other].node else { continue };
            match groups.last_mut().filter(|group| group.function == function) {
                Some(group) => group.instructions.push(instruction),
                None => groups.push(Call { function, instructions: vec![instruction] }),
            }
            pace.spend(1).await;
        }
        groups
    }

    /// Everything that `start` leads to.
    pub async fn reached_from(&self, start: usize, pace: &Pace) -> Vec<usize> {
        let (mut seen, mut reached, mut next) = (HashSet::<usize>::new(), vec![start], 0);
        while let Some(&entity) = reached.get(next) {
            let reach = |&used: &usize| reached.extend(seen.insert(used).then_some(used));
            self.entities[entity].uses.iter().for_each_paced(pace, reach).await;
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
    async fn prune(&mut self, pace: &Pace) {
        let mut users = filled(Vec::new(), self.entities.len(), pace).await;
        let (mut is_kept, mut pending) = (Vec::with_capacity(users.len()), Vec::new());
        for (index, entity) in self.entities.iter_mut().enumerate() {
            for used in core::mem::take(&mut entity.uses) {
                if users[used].last() != Some(&index) {
                    users[used].push(index);
                }
                pace.spend(1).await;
            }
            let space = entity.allocation.map(|allocation| allocation.space);
            is_kept.push(space == Some(".local"));
            pending.extend(matches!(space, Some(".shared" | ".const")).then_some(index));
            pace.spend(1).await;
        }
        while let Some(index) = pending.pop() {
            if !core::mem::replace(&mut is_kept[index], true) {
                users[index].iter().for_each_paced(pace, |&user| pending.push(user)).await;
            }
            pace.spend(1).await;
        }
        for (used, users) in users.into_iter().enumerate() {
            if is_kept[used] {
                users.into_iter().for_each_paced(pace, |user| self.entities[user].uses.push(used)).await;
            }
            pace.spend(1).await;
        }
    }
}

impl<'a> Reader<'a, '_> {
    async fn declare_items(&mut self, module: Module<'a>, pace: &Pace) {
        for item in module.nodes() {
            if let Some(function) = Function::cast(item) {
                let entity = Entity { is_kernel: function.is_entry(), ..Entity::default() };
                let index = self.links.add(item.id(), entity);
                self.name(function.name(), index, function.body().is_some());
            }
            pace.spend(1).await;
        }
        for item in module.nodes() {
            if let Some(variable) = Variable::cast(item) {
                for declarator in variable.declarators() {
                    let entity =
                        Entity { allocation: Allocation::of(variable, declarator), ..Entity::default() };
                    let index = self.links.add(declarator.node().id(), entity);
                    self.name(declarator.name(), index, variable.linkage() != Some(".extern"));
                    pace.spend(2).await;
                }
            }
            pace.spend(1).await;
        }
        for item in module.nodes() {
            if let Some(alias) = Alias::cast(item) {
                let aliasee = alias.aliasee().and_then(|name| self.outer.get(name).copied());
                self.outer.extend(alias.name().zip(aliasee));
            }
            pace.spend(1).await;
        }
    }

    fn name(&mut self, name: &'a str, index: usize, is_definition: bool) {
        if is_definition || !self.outer.contains_key(name) {
            self.outer.insert(name, index);
        }
    }

    async fn initializers(&mut self, variable: Variable<'a>, pace: &Pace) {
        for declarator in variable.declarators() {
            if let Some((user, value)) =
                self.links.index_of(declarator.node().id()).zip(declarator.initializer())
            {
                value.node().descendants().for_each_paced(pace, |node| self.mention(user, node, None)).await;
            }
        }
    }

    async fn function(&mut self, function: Function<'a>, module: Span, pace: &Pace) {
        let Some((user, body)) = self.links.index_of(function.node().id()).zip(function.body()) else {
            return;
        };
        self.scopes.enter();
        let signature = function.signature();
        signature.returns().chain(signature.parameters()).for_each(|parameter| self.declare(user, parameter));
        for visit in body.walk() {
            match visit {
                Visit::Enter(block) => self.scopes.enter_block(block, pace).await,
                Visit::Statement(statement) => {
                    if let Some(variable) = Variable::cast(statement) {
                        self.declare(user, variable);
                        self.initializers(variable, pace).await;
                    } else if let Some(instruction) = Instruction::cast(statement) {
                        let callee = self.call(user, instruction);
                        statement.descendants().for_each(|node| self.mention(user, node, callee));
                    }
                    pace.report((statement.span().end - module.start) as usize, module.len() as usize);
                }
                Visit::Leave => self.scopes.leave_gradually(pace).await,
            }
            pace.spend(1).await;
        }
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

    /// Records the node if it names a function or variable.
    #[inline]
    fn mention(&mut self, user: usize, node: Node<'a>, callee: Option<NodeId>) {
        // A kernel that is named gets launched, with memory of its own.
        if matches!(node.kind(), Kind::Register | Kind::Symbol)
            && let Some(used) = self.lookup(node.text()).filter(|&used| !self.links.entities[used].is_kernel)
        {
            let is_function_pointer =
                self.links.entities[used].allocation.is_none() && callee != Some(node.id());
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
