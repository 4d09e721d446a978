//! Which functions and variables of a module name which others.

use alloc::{borrow::Cow, boxed::Box, vec, vec::Vec};

use hashbrown::{HashMap, HashSet};
use once_cell::race::OnceBox;

use super::{
    allocation::Allocation,
    references::{ItemReference, References},
};
use crate::{
    Document,
    isa::Resolver,
    model::ModuleScope,
    paced::{Paced, filled, sort},
    syntax::{Module, Node, NodeId, ast::Function},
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

/// Gives the place in which to keep an item's references, if they are to be kept.
pub(crate) type KeptReferences<'a> = &'a dyn Fn(Node<'_>) -> Option<&'a OnceBox<References>>;

impl Links {
    pub async fn of(
        module: Module<'_>,
        kept: KeptReferences<'_>,
        resolver: &mut Resolver,
        pace: &Pace,
    ) -> Self {
        let mut links =
            Self { entities: vec![Entity::default()], dynamic_alignment: None, by_node: HashMap::new() };
        for item in module.nodes() {
            if let Some(function) = Function::cast(item) {
                links.add(item.id(), Entity { is_kernel: function.is_entry(), ..Entity::default() });
            }
            pace.spend(1).await;
        }
        let mut all = Vec::new();
        for item in module.nodes() {
            let references = match kept(item).map(|slot| (slot, slot.get())) {
                Some((_, Some(known))) => Cow::Borrowed(known),
                slot => match (slot, References::of(item, resolver, pace).await) {
                    (Some((slot, _)), found) => Cow::Borrowed(slot.get_or_init(|| Box::new(found))),
                    (None, found) => Cow::Owned(found),
                },
            };
            references
                .variables
                .iter()
                .for_each_paced(pace, |&variable| links.add_variable(item, variable))
                .await;
            all.extend((!references.mentions.is_empty()).then_some(references));
            pace.report((item.span().end - module.span().start) as usize, module.span().len() as usize);
            pace.spend(1).await;
        }
        let scope = ModuleScope::keep(module, pace).await;
        for references in all {
            let add = |mention| links.add_mention(mention, module.document(), scope);
            references.mentions.iter().for_each_paced(pace, add).await;
        }
        links.prune(pace).await;
        links
    }

    fn add_variable(&mut self, item: Node<'_>, (declarator, allocation): (NodeId, Option<Allocation>)) {
        let index = self.add(declarator, Entity { allocation, ..Entity::default() });
        // `ptxas` keeps a function's own shared variables even if nothing names them.
        if let Some(function) =
            self.index_of(item.id()).filter(|_| allocation.is_some_and(|it| it.space == ".shared"))
        {
            self.entities[function].uses.push(index);
        }
    }

    fn add_mention(&mut self, mention: &ItemReference, document: &Document, scope: &ModuleScope) {
        let Some(user) = self.index_of(mention.user) else { return };
        let (text, Some(name)) = (document.text(), document.node(mention.name)) else { return };
        let is_outranked =
            || mention.is_above_label && scope.above_label(text, name.text(), name.span().start).is_some();
        let outer = || Some(scope.target(text, name.text())?.declaration);
        let used = mention.local.filter(|_| !is_outranked()).or_else(outer).and_then(|id| self.index_of(id));
        let entities = &mut self.entities;
        let function = used.filter(|&used| entities[used].allocation.is_none());
        match (mention.call, function) {
            (Some(site), Some(callee)) => {
                entities[user].callees.push((callee, site));
                entities[callee].callers.push((user, site));
            }
            (Some(site), None) => {
                entities[user].indirect_calls.push(site);
                entities[user].uses.push(ANY_FUNCTION);
            }
            (None, _) => {}
        }
        // A kernel that is named gets launched, with memory of its own.
        if let Some(used) = used.filter(|&used| !entities[used].is_kernel) {
            let is_function_pointer = function.is_some() && mention.call.is_none();
            entities[if is_function_pointer { ANY_FUNCTION } else { user }].uses.push(used);
        }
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
