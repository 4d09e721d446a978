//! A function's instructions, with each name resolved through its scopes.

use alloc::vec::Vec;

use hashbrown::HashMap;

use super::Flow;
use crate::{
    isa::{Effect, Resolved, Resolver, Role, SpecialRegister},
    scope::{Meaning, Origin, Scopes, split_number},
    syntax::{
        Field, Kind, Node, NodeId,
        ast::{BranchTargets, Function, Instruction, Reference, Variable},
    },
};

/// How many targets the tables and indexed branches of a function may have together, for each of its bytes and in
/// all. Their number can be the square of its length.
const TARGETS_PER_BYTE: usize = 4;
const MOST_TARGETS: usize = 1 << 22;

/// One mention of a name in an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Access {
    /// The name, without any selector.
    pub node: NodeId,
    /// The index of the instruction.
    pub instruction: usize,
    /// What the instruction does with it. Labels, functions and addresses are read.
    pub role: Role,
    /// Whether a write leaves nothing of the old value, as one with a guard or a selector may.
    pub(super) overwrites: bool,
    /// An index into [`Code::names`].
    pub(super) name: usize,
}

impl Access {
    pub(super) fn reads(&self) -> bool {
        self.role != Role::Write
    }

    pub(super) fn writes(&self) -> bool {
        self.role != Role::Read
    }
}

/// One register, variable, label or function that the code mentions.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Name {
    pub is_register: bool,
    /// Its declarator or labelled statement, if the function has that.
    pub declaration: Option<NodeId>,
    /// Indices into [`Code::accesses`], ascending.
    pub accesses: Vec<usize>,
    pub writes: Vec<usize>,
}

/// An instruction after which control need not go on to the next.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Jump {
    pub instruction: usize,
    pub is_guarded: bool,
    pub is_indexed: bool,
    /// Whether it returns, exits or goes to a label that is not there.
    pub leaves: bool,
    pub labels: Vec<NodeId>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Code {
    pub instructions: Vec<NodeId>,
    /// In text order.
    pub accesses: Vec<Access>,
    pub names: Vec<Name>,
    pub jumps: Vec<Jump>,
    /// The index of the instruction after each label.
    pub labels: HashMap<NodeId, usize>,
    /// Whether some indexed branches lack their targets, because there are too many.
    pub lacks_targets: bool,
}

#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    /// With the number in a range such as `%r<4>`.
    Local(NodeId, u64),
    /// Declared outside the function, or nowhere.
    Outer(&'a str),
}

struct Reader<'a, 'r> {
    text: &'a str,
    resolver: &'r mut Resolver,
    scopes: Scopes,
    keys: HashMap<Key<'a>, usize>,
    /// The labels of each `.branchtargets`, as its own scope sees them.
    tables: HashMap<NodeId, Vec<NodeId>>,
    spare_targets: usize,
    code: Code,
}

impl Code {
    pub fn of<'a>(item: Node<'a>, body: Node<'a>, resolver: &mut Resolver) -> Self {
        let (text, scopes) = (item.document().text(), Scopes::default());
        let mut reader = Reader {
            text,
            resolver,
            scopes,
            keys: HashMap::new(),
            tables: HashMap::new(),
            spare_targets: MOST_TARGETS.min(TARGETS_PER_BYTE * body.text().len()),
            code: Self::default(),
        };
        if let Some(signature) = Function::cast(item).map(Function::signature) {
            signature.returns().for_each(|result| reader.scopes.declare_variable(result, Origin::Result));
            signature
                .parameters()
                .for_each(|parameter| reader.scopes.declare_variable(parameter, Origin::Parameter));
        }
        reader.block(body);
        reader.code
    }

    /// The accesses of one instruction, with the index of the first.
    pub fn accesses_in(&self, instruction: usize) -> core::ops::Range<usize> {
        let start = self.accesses.partition_point(|access| access.instruction < instruction);
        start
            ..start
                + self.accesses[start..].iter().take_while(|access| access.instruction == instruction).count()
    }

    pub fn access_at(&self, node: NodeId) -> Option<&Access> {
        self.accesses
            .binary_search_by_key(&node, |access| access.node)
            .ok()
            .map(|index| &self.accesses[index])
    }
}

impl<'a> Reader<'a, '_> {
    fn block(&mut self, block: Node<'a>) {
        self.scopes.enter();
        self.scopes.declare_labels(block);
        for table in block.children().filter_map(BranchTargets::cast) {
            let labels = self.table(table);
            self.tables.insert(table.node().id(), labels);
        }
        for statement in block.children() {
            match statement.kind() {
                Kind::Block => self.block(statement),
                Kind::Label => drop(self.code.labels.insert(statement.id(), self.code.instructions.len())),
                _ => {
                    Variable::cast(statement)
                        .into_iter()
                        .for_each(|variable| self.scopes.declare_variable(variable, Origin::Statement));
                    Instruction::cast(statement)
                        .into_iter()
                        .for_each(|instruction| self.instruction(instruction));
                }
            }
        }
        self.scopes.leave();
    }

    fn label(&self, name: &str) -> Option<NodeId> {
        self.scopes
            .lookup(self.text, name)
            .filter(|symbol| matches!(symbol.meaning, Meaning::Label))
            .map(|symbol| symbol.declaration)
    }

    fn table(&mut self, table: BranchTargets<'a>) -> Vec<NodeId> {
        let mut labels = Vec::new();
        for (target, count) in table.targets() {
            let known = labels.len();
            match count {
                // The first missing label ends a range, so that its count costs nothing.
                Some(count) => labels.extend(
                    (0..count)
                        .take(self.spare_targets + 1)
                        .map_while(|number| self.label(&alloc::format!("{}{number}", target.name()))),
                ),
                None => labels.extend(self.label(target.name())),
            }
            if !self.spend_targets(labels.len() - known) {
                return Vec::new();
            }
        }
        labels
    }

    /// Whether there is room for so many more targets.
    fn spend_targets(&mut self, count: usize) -> bool {
        self.code.lacks_targets |= count > self.spare_targets;
        self.spare_targets = self.spare_targets.saturating_sub(count);
        !self.code.lacks_targets
    }

    fn instruction(&mut self, instruction: Instruction<'a>) {
        let resolved = self.resolver.resolve(instruction);
        let is_guarded = instruction.guard().is_some();
        let mut written = resolved
            .iter()
            .flat_map(Resolved::operands)
            .filter(|operand| operand.role != Role::Read)
            .peekable();
        let is_store = resolved.as_ref().is_some_and(|resolved| resolved.form().has_effect(Effect::Store));
        for node in instruction
            .node()
            .descendants()
            .filter(|node| matches!(node.kind(), Kind::Register | Kind::Symbol))
        {
            while written.next_if(|operand| operand.operand.node().span().end <= node.span().start).is_some()
            {
            }
            let holder = written.peek().filter(|operand| operand.operand.node().span().covers(node.span()));
            let role = holder.map_or(Role::Read, |operand| operand.role);
            self.access(node, role, !is_guarded && node.field() != Field::Base, is_store);
        }
        drop(written);
        if let Some(resolved) = resolved {
            self.jump(&resolved, is_guarded);
        }
        self.code.instructions.push(instruction.node().id());
    }

    fn access(&mut self, node: Node<'a>, mut role: Role, overwrites: bool, is_store: bool) {
        let (text, symbol) = (node.text(), self.scopes.lookup(self.text, node.text()).copied());
        let key = match symbol {
            Some(symbol) => Key::Local(
                symbol.declaration,
                symbol.count.and(split_number(text)).map_or(0, |(_, number)| number),
            ),
            None => Key::Outer(text),
        };
        // Arguments reach a call through `.param` variables, so a store to one defines it.
        let storage = symbol.and_then(|symbol| symbol.meaning.storage());
        if is_store && node.field() == Field::Base && storage.is_some_and(|storage| storage.space == ".param")
        {
            role = Role::Write;
        }
        let Code { names, accesses, instructions, .. } = &mut self.code;
        let index = *self.keys.entry(key).or_insert_with(|| {
            let is_register = match symbol {
                Some(symbol) => matches!(symbol.meaning, Meaning::Register(_)),
                None => text.starts_with('%') && SpecialRegister::from_name(text).is_none(),
            };
            names.push(Name {
                is_register,
                declaration: symbol.map(|symbol| symbol.declaration),
                ..Name::default()
            });
            names.len() - 1
        });
        let access =
            Access { node: node.id(), instruction: instructions.len(), role, overwrites, name: index };
        names[index].accesses.push(accesses.len());
        names[index].writes.extend(access.writes().then_some(accesses.len()));
        accesses.push(access);
    }

    fn jump(&mut self, resolved: &Resolved<'a>, is_guarded: bool) {
        let form = resolved.form();
        if !form.has_effect(Effect::Branch) && !form.has_effect(Effect::Exit) {
            return;
        }
        let target = resolved.operands().last().and_then(|operand| Reference::cast(operand.operand.node()));
        let symbol = target.and_then(|target| self.scopes.lookup(self.text, target.name()));
        let table = symbol.map(|symbol| symbol.declaration).filter(|table| self.tables.contains_key(table));
        let labels = match table {
            Some(table) if self.spend_targets(self.tables[&table].len()) => self.tables[&table].clone(),
            _ => Vec::from_iter(target.and_then(|target| self.label(target.name()))),
        };
        let instruction = self.code.instructions.len();
        self.code.jumps.push(Jump {
            instruction,
            is_guarded,
            is_indexed: table.is_some(),
            leaves: labels.is_empty(),
            labels,
        });
    }
}

impl Flow {
    /// Every mention in this function of what the name at `node` means, in text order.
    ///
    /// The node is a name in an instruction. A name in another scope is another thing, however it is spelt.
    pub fn accesses(&self, node: NodeId) -> impl Iterator<Item = &Access> {
        let name = self.code.access_at(node).map(|access| &self.code.names[access.name]);
        name.into_iter().flat_map(|name| &name.accesses).map(|&index| &self.code.accesses[index])
    }
}
