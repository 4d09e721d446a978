//! A function's instructions, and what each does with the names in it.

use alloc::vec::Vec;
use core::{hash::BuildHasher, ops::Range};

use hashbrown::{DefaultHashBuilder, HashMap, HashTable};

use super::{Flow, adjacency::AdjacencyLists};
use crate::{
    isa::{Effect, Resolved, Resolver, Role, SpecialRegister, Variation},
    model::{Meaning, Symbol, SymbolKey, SymbolTable, is_use},
    syntax::{
        Field, Kind, Node, NodeId,
        ast::{Block, BranchTargets, Instruction, Visit},
    },
    task::Pace,
};

/// How many targets the tables and indexed branches of a function may have together, for each of its bytes and in
/// all. Their number can be the square of its length.
const TARGETS_PER_BYTE: usize = 4;
const MOST_TARGETS: usize = 1 << 22;

/// The accesses to reserve for each instruction. Few functions average more.
const USUAL_ACCESSES: usize = 3;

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
    /// Whether a write replaces all of the old value. One with a guard or a selector does not.
    pub(super) overwrites: bool,
    /// An index into [`FunctionCode::names`].
    pub(crate) name: usize,
}

impl Access {
    pub(super) fn reads(&self) -> bool {
        self.role != Role::Write
    }

    pub(crate) fn writes(&self) -> bool {
        self.role != Role::Read
    }
}

/// One register, variable, label or function that the code mentions.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct NameInfo {
    pub is_register: bool,
}

/// An instruction after which control need not go on to the next.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Jump {
    pub instruction: usize,
    pub is_guarded: bool,
    pub is_indexed: bool,
    /// Its part of [`FunctionCode::targets`]. That is empty if it returns, exits or goes to a label that is not there.
    pub targets: Range<usize>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct FunctionCode {
    pub instructions: Vec<NodeId>,
    /// In text order.
    pub accesses: Vec<Access>,
    pub names: Vec<NameInfo>,
    /// For each name, the indices of its accesses, ascending.
    pub mentions: AdjacencyLists,
    /// Those of them that write it.
    pub writes: AdjacencyLists,
    /// In text order, an access to the carry flag for each instruction that has one. Its node is the instruction.
    pub carry: Vec<Access>,
    /// By instruction.
    pub is_guarded: Vec<bool>,
    /// By instruction. An unknown one follows its operands.
    pub variations: Vec<Variation>,
    /// The instructions that fit no form. What they write is not known, so all their names count as read.
    pub unresolved: Vec<usize>,
    pub jumps: Vec<Jump>,
    /// The labels of all jumps and tables.
    pub targets: Vec<NodeId>,
    /// In text order, each label with the index of the instruction after it.
    labels: Vec<(NodeId, usize)>,
    /// Whether some indexed branches lack their targets, because there are too many.
    pub lacks_targets: bool,
}

#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    Local(SymbolKey),
    /// Declared outside the function, or nowhere.
    Outer(&'a str),
}

struct CodeBuilder<'a, 'r> {
    body: Block<'a>,
    resolver: &'r mut Resolver,
    symbols: &'r SymbolTable,
    /// One for each name.
    keys: Vec<Key<'a>>,
    /// Indices into `keys`. Its entries are so small that it can start large, and need not stall to grow.
    by_key: HashTable<u32>,
    hasher: DefaultHashBuilder,
    /// The targets of each `.branchtargets`.
    tables: HashMap<NodeId, Range<usize>>,
    spare_targets: usize,
    code: FunctionCode,
}

impl FunctionCode {
    pub async fn of<'a>(item: Node<'a>, body: Block<'a>, resolver: &mut Resolver, pace: &Pace) -> Self {
        let count = item.document().items[item.item_index()].instructions as usize;
        let symbols = SymbolTable::read(item.item(), pace).await;
        // Most labels have one jump. Copying long lists as they grow would stall a slice.
        let labels = item.descendants_of_kind(Kind::Label).count();
        let mut builder = CodeBuilder {
            body,
            resolver,
            symbols: &symbols,
            keys: Vec::with_capacity(count),
            by_key: HashTable::with_capacity(count),
            hasher: DefaultHashBuilder::default(),
            tables: HashMap::new(),
            spare_targets: MOST_TARGETS.min(TARGETS_PER_BYTE * body.node().text().len()),
            code: Self {
                instructions: Vec::with_capacity(count),
                is_guarded: Vec::with_capacity(count),
                variations: Vec::with_capacity(count),
                accesses: Vec::with_capacity(USUAL_ACCESSES * count),
                names: Vec::with_capacity(count),
                labels: Vec::with_capacity(labels),
                jumps: Vec::with_capacity(labels),
                targets: Vec::with_capacity(labels),
                ..Self::default()
            },
        };
        for table in item.descendants_of_kind(Kind::BranchTargets).filter_map(BranchTargets::cast) {
            let start = builder.code.targets.len();
            if !builder.table(table, pace).await {
                builder.code.targets.truncate(start);
            }
            builder.tables.insert(table.node().id(), start..builder.code.targets.len());
        }
        for visit in body.walk() {
            if let Visit::Statement(statement) = visit {
                builder.statement(statement);
            }
            pace.report(builder.code.instructions.len(), count);
            pace.spend(2).await;
        }
        let mut code = builder.code;
        let (names, accesses) = (code.names.len(), &code.accesses);
        let mention = |index: usize| Some((accesses[index].name, index));
        let write = |index: usize| mention(index).filter(|_| accesses[index].writes());
        code.mentions = AdjacencyLists::of(names, accesses.len(), &mention, pace).await;
        code.writes = AdjacencyLists::of(names, accesses.len(), &write, pace).await;
        code
    }

    /// The accesses of one instruction.
    pub fn accesses_in(&self, instruction: usize) -> &[Access] {
        let rest = &self.accesses[self.accesses.partition_point(|access| access.instruction < instruction)..];
        &rest[..rest.iter().take_while(|access| access.instruction == instruction).count()]
    }

    /// The index of the instruction after a label.
    pub fn after(&self, label: NodeId) -> usize {
        self.labels[self.labels.partition_point(|&(other, _)| other < label)].1
    }

    pub fn access_at(&self, node: NodeId) -> Option<&Access> {
        self.access_index(node).map(|index| &self.accesses[index])
    }

    pub fn access_index(&self, node: NodeId) -> Option<usize> {
        self.accesses.binary_search_by_key(&node, |access| access.node).ok()
    }

    /// An access by its index. Those to the carry flag are numbered after those to names.
    pub fn access(&self, index: usize) -> &Access {
        self.accesses.get(index).unwrap_or_else(|| &self.carry[index - self.accesses.len()])
    }

    /// The index of an instruction's access to the carry flag.
    pub fn carry_index(&self, instruction: usize) -> Option<usize> {
        let index = self.carry.binary_search_by_key(&instruction, |access| access.instruction).ok()?;
        Some(self.accesses.len() + index)
    }

    /// Notes what the next instruction does with the carry flag.
    fn add_carry(&mut self, resolved: &Resolved<'_>, is_guarded: bool) {
        let role = match (resolved.reads_carry(), resolved.writes_carry()) {
            (false, false) => return,
            (true, false) => Role::Read,
            (false, true) => Role::Write,
            (true, true) => Role::Update,
        };
        self.carry.push(Access {
            node: resolved.instruction().node().id(),
            instruction: self.instructions.len(),
            role,
            overwrites: !is_guarded,
            name: usize::MAX,
        });
    }
}

impl<'a> CodeBuilder<'a, '_> {
    fn statement(&mut self, statement: Node<'a>) {
        if let Some(instruction) = Instruction::cast(statement) {
            self.instruction(instruction);
        } else if statement.kind() == Kind::Label {
            self.code.labels.push((statement.id(), self.code.instructions.len()));
        }
    }

    /// The statement of a label in the body.
    fn label(&self, symbol: Option<Symbol>) -> Option<NodeId> {
        let is_label = |symbol: &Symbol| matches!(symbol.meaning, Meaning::Label);
        Some(symbol.filter(is_label).filter(|label| self.body.node().span().covers(label.name))?.declaration)
    }

    /// Adds a table's labels to the targets, and tells whether there was room.
    async fn table(&mut self, table: BranchTargets<'a>, pace: &Pace) -> bool {
        for target in table.node().children_in(Field::Target) {
            let Some(symbols) = self.symbols.branch_targets(target) else {
                return self.spend_targets(usize::MAX);
            };
            for symbol in symbols {
                let Some(label) = self.label(Some(symbol)) else { break };
                if !self.spend_targets(1) {
                    return false;
                }
                self.code.targets.push(label);
                pace.spend(1).await;
            }
            pace.spend(1).await;
        }
        true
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
        for node in instruction.node().descendants().filter(|&node| is_use(node)) {
            while written.next_if(|operand| operand.operand.node().span().end <= node.span().start).is_some()
            {
            }
            let holder = written.peek().filter(|operand| operand.operand.node().span().covers(node.span()));
            let role = holder.map_or(Role::Read, |operand| operand.role);
            self.access(node, role, !is_guarded && node.field() != Field::Base, is_store);
        }
        drop(written);
        self.code.variations.push(resolved.as_ref().map_or(Variation::FollowsOperands, Resolved::variation));
        if !resolved.as_ref().is_some_and(Resolved::operands_fit) {
            self.code.unresolved.push(self.code.instructions.len());
        }
        if let Some(resolved) = resolved {
            self.jump(&resolved, is_guarded);
            self.code.add_carry(&resolved, is_guarded);
        }
        self.code.is_guarded.push(is_guarded);
        self.code.instructions.push(instruction.node().id());
    }

    fn access(&mut self, node: Node<'a>, mut role: Role, overwrites: bool, is_store: bool) {
        let (text, symbol) = (node.text(), self.symbols.symbol(node));
        let key = symbol.map_or(Key::Outer(text), |symbol| Key::Local(symbol.key(text)));
        // Arguments reach a call through `.param` variables, so a store to one defines it.
        let storage = symbol.and_then(|symbol| symbol.meaning.storage());
        if is_store && node.field() == Field::Base && storage.is_some_and(|storage| storage.space == ".param")
        {
            role = Role::Write;
        }
        let FunctionCode { names, accesses, instructions, .. } = &mut self.code;
        let (keys, hash) = (&mut self.keys, |key: &Key<'_>| self.hasher.hash_one(key));
        let known = self.by_key.find(hash(&key), |&index| keys[index as usize] == key).copied();
        let index = known.map(|index| index as usize).unwrap_or_else(|| {
            self.by_key.insert_unique(hash(&key), keys.len() as u32, |&index| hash(&keys[index as usize]));
            keys.push(key);
            let is_register = match symbol {
                Some(symbol) => matches!(symbol.meaning, Meaning::Register(_)),
                None => text.starts_with('%') && SpecialRegister::from_name(text).is_none(),
            };
            names.push(NameInfo { is_register });
            names.len() - 1
        });
        accesses.push(Access {
            node: node.id(),
            instruction: instructions.len(),
            role,
            overwrites,
            name: index,
        });
    }

    fn jump(&mut self, resolved: &Resolved<'a>, is_guarded: bool) {
        let form = resolved.form();
        if !form.has_effect(Effect::Branch) && !form.has_effect(Effect::Exit) {
            return;
        }
        let target = resolved.branch_target();
        let symbol = target.and_then(|target| self.symbols.symbol(target.name_node()));
        let table = symbol.map(|symbol| symbol.declaration).filter(|table| self.tables.contains_key(table));
        let targets = match table {
            Some(table) if self.spend_targets(self.tables[&table].len()) => self.tables[&table].clone(),
            _ => {
                let start = self.code.targets.len();
                self.code.targets.extend(self.label(symbol));
                start..self.code.targets.len()
            }
        };
        let instruction = self.code.instructions.len();
        self.code.jumps.push(Jump { instruction, is_guarded, is_indexed: table.is_some(), targets });
    }
}

impl Flow {
    /// Every mention in this function of what the name at `node` means, in text order.
    ///
    /// The node is a name in an instruction. A name in another scope is another thing, however it is spelt.
    pub fn accesses(&self, node: NodeId) -> impl Iterator<Item = &Access> {
        let mentions = self.name_at(node).map_or(&[][..], |name| &self.code.mentions[name]);
        mentions.iter().map(|&index| &self.code.accesses[index])
    }

    /// How many things the instructions name. [`Access::name`] is below this.
    pub(crate) fn name_count(&self) -> usize {
        self.code.names.len()
    }

    /// The index of what the name at `node` means.
    pub(crate) fn name_at(&self, node: NodeId) -> Option<usize> {
        self.code.access_at(node).map(|access| access.name)
    }

    /// The first node that has a name.
    pub(crate) fn first_mention(&self, name: usize) -> Option<NodeId> {
        self.code.mentions[name].first().map(|&index| self.code.accesses[index].node)
    }

    /// The names in one instruction.
    pub(crate) fn accesses_in(&self, instruction: usize) -> &[Access] {
        self.code.accesses_in(instruction)
    }

    /// The instructions that fit no form.
    pub(crate) fn unresolved(&self) -> &[usize] {
        &self.code.unresolved
    }

    /// The instruction that writes a name, if it is written just once.
    pub(crate) fn only_writer(&self, name: usize) -> Option<usize> {
        if let [only] = self.code.writes[name] { Some(self.code.accesses[only].instruction) } else { None }
    }

    /// How many writes of a name stand before an instruction in the text.
    pub(crate) fn writes_above(&self, name: usize, instruction: usize) -> usize {
        self.code.writes[name].partition_point(|&write| self.code.accesses[write].instruction < instruction)
    }
}
