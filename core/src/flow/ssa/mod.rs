//! Static single assignment form: each write of a register makes a new value, and each read sees exactly one.

mod build;
mod frontiers;

use alloc::{boxed::Box, vec::Vec};
use core::fmt;

use once_cell::race::OnceBox;

use super::{Access, Flow, adjacency::AdjacencyLists};
use crate::{Task, syntax::NodeId, task::Pace};

/// No value, or no block.
const NONE: u32 = u32::MAX;

/// A function in static single assignment (SSA) form.
///
/// It covers registers, the carry flag, and the `.param` variables that the function stores to, which is how arguments
/// reach a call. Special registers, labels and other memory have no values. A phi exists only if a read or a partial
/// write may see it. Unreachable code has values too, and they can be operands of a phi in reachable code.
///
/// ```
/// use ptxplore_core::{Document, flow::{Definition, Flow}, isa::Resolver};
///
/// let document = Document::parse(".entry k() { mov.u32 %r1, 0; L: add.u32 %r1, %r1, 1; @%p1 bra L; }");
/// let function = document.modules().next().unwrap().functions().next().unwrap();
/// let flow = Flow::of(function.node(), &mut Resolver::default()).unwrap();
/// let ssa = flow.ssa().unwrap();
///
/// // The counter that `add` reads is either the result of `mov`, or that of `add` in the round before.
/// let read = function.instructions().nth(1).unwrap().operands().nth(1).unwrap();
/// let counter = ssa.read_at(read.node().id()).unwrap();
/// assert_eq!(ssa.definition(counter), Definition::Phi { block: 1 });
/// let operands: Vec<_> = ssa.operands(counter).map(|operand| ssa.definition(operand.value)).collect();
/// assert_eq!(operands, [0, 1].map(|instruction| Definition::Result { instruction, previous: None }));
/// ```
#[derive(Clone, Copy)]
pub struct Ssa<'a> {
    pub(super) flow: &'a Flow,
    tables: &'a SsaTables,
}

/// One value of an [`Ssa`]. It means nothing in that of another function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ValueId(u32);

impl ValueId {
    /// Its place among [`Ssa::values`], for a table of your own.
    pub fn index(self) -> usize {
        self.0 as usize
    }

    fn new(index: u32) -> Option<Self> {
        (index != NONE).then_some(Self(index))
    }
}

/// Where a value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    /// What the name holds when the function starts: an argument if it is a parameter, and otherwise undefined.
    Entry,
    /// What the name holds after an instruction has written it.
    Result {
        /// The index of the instruction.
        instruction: usize,
        /// The value that may remain, if the write has a guard or covers only a part, such as one component.
        previous: Option<ValueId>,
    },
    /// One of several [operands](Ssa::operands), chosen by the edge through which a block is entered.
    Phi {
        /// The index of the block.
        block: usize,
    },
}

/// The value that a phi has when its block is entered through one edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PhiOperand {
    /// The block that the edge leaves. `None` is the start of the function, when a branch leads back to the first block.
    pub from: Option<usize>,
    /// The value.
    pub value: ValueId,
}

/// A vertex of the SSA graph, whose edges lead from [inputs](Ssa::inputs) to their [users](Ssa::users).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Vertex {
    /// An instruction, by its index. Its inputs are the values that it reads, and its users are its results.
    Instruction(usize),
    /// A value. The inputs of a result are its instruction and any previous value. Those of a phi are its operands.
    Value(ValueId),
}

#[derive(Clone, Copy, Debug)]
enum ValueKind {
    Entry,
    Result {
        access: u32,
        previous: u32,
    },
    /// With its part of [`SsaTables::operands`].
    Phi {
        first: u32,
        end: u32,
    },
}

#[derive(Clone, Copy, Debug)]
struct ValueRecord {
    /// The carry flag comes after the function's names.
    name: u32,
    block: u32,
    kind: ValueKind,
}

impl ValueRecord {
    fn block(&self) -> Option<usize> {
        (self.block != NONE).then_some(self.block as usize)
    }
}

/// A part of a block's [`SsaTables::predecessors`] that all bring one value. An empty part is the function's start.
#[derive(Clone, Copy, Debug)]
struct OperandRun {
    start: u32,
    end: u32,
    value: u32,
}

#[derive(Clone, Debug, Default)]
pub(super) struct SsaTables {
    /// Those of one name stand together.
    values: Vec<ValueRecord>,
    /// By access: the value that it reads, and the one that it writes.
    read: Vec<u32>,
    written: Vec<u32>,
    operands: Vec<OperandRun>,
    /// In numbers of the dominator forest.
    predecessors: AdjacencyLists<u32>,
    /// By block: its phis and results.
    defined_in: AdjacencyLists<u32>,
    /// By vertex, where the values are numbered after the instructions.
    inputs: AdjacencyLists<u32>,
    users: AdjacencyLists<u32>,
}

/// The SSA form of a [`Flow`], from when it is first needed.
#[derive(Clone, Debug, Default)]
pub(super) struct LazySsa(OnceBox<Option<SsaTables>>);

/// The form follows from the rest of the flow, so it makes no difference whether it has been built.
impl PartialEq for LazySsa {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Flow {
    /// The function in SSA form, which is built on the first call and then kept.
    ///
    /// It is `None` if the form would be too large, as when thousands of registers change inside thousands of nested loops.
    pub fn ssa(&self) -> Option<Ssa<'_>> {
        self.building_ssa().finish()
    }

    /// [`ssa`](Self::ssa) in slices.
    pub fn building_ssa(&self) -> Task<'_, Option<Ssa<'_>>> {
        Task::new(async move |pace| self.ssa_paced(&pace).await)
    }

    pub(crate) async fn ssa_paced(&self, pace: &Pace) -> Option<Ssa<'_>> {
        if self.ssa.0.get().is_none() {
            // If another task has finished meanwhile, it has stored the same.
            let _ = self.ssa.0.set(Box::new(SsaTables::build(self, None, pace).await));
        }
        self.built_ssa()
    }

    pub(crate) fn built_ssa(&self) -> Option<Ssa<'_>> {
        Some(self.ssa.0.get()?.as_ref()?.view(self))
    }
}

impl SsaTables {
    /// The form of just the name that one access mentions, in which that access has a value to read even if it only writes.
    pub(super) async fn of_one_name(flow: &Flow, access: usize, pace: &Pace) -> Option<Self> {
        Self::build(flow, Some(access), pace).await
    }

    pub(super) fn view<'a>(&'a self, flow: &'a Flow) -> Ssa<'a> {
        Ssa { flow, tables: self }
    }
}

impl<'a> Ssa<'a> {
    /// Every value. Those of one name stand together.
    pub fn values(self) -> impl ExactSizeIterator<Item = ValueId> {
        (0..self.tables.values.len() as u32).map(ValueId)
    }

    /// Where a value comes from.
    pub fn definition(self, value: ValueId) -> Definition {
        let record = self.tables.values[value.index()];
        match record.kind {
            ValueKind::Entry => Definition::Entry,
            ValueKind::Result { access, previous } => Definition::Result {
                instruction: self.flow.code.access(access as usize).instruction,
                previous: ValueId::new(previous),
            },
            ValueKind::Phi { .. } => Definition::Phi { block: record.block as usize },
        }
    }

    /// The block that defines a value. That of an [entry value](Definition::Entry) is `None`.
    pub fn block_of(self, value: ValueId) -> Option<usize> {
        self.tables.values[value.index()].block()
    }

    /// A mention of the name that holds a value: the write for a result, and otherwise the first in the function.
    ///
    /// The carry flag has no name, and gives `None`.
    pub fn mention(self, value: ValueId) -> Option<&'a Access> {
        let (code, name) = (&self.flow.code, self.name_of(value));
        let first = || (name < code.names.len()).then(|| code.mentions[name][0]);
        code.accesses.get(self.write_of(value).or_else(first)?)
    }

    /// The value that the name at `node` reads. An instruction reads before it writes.
    pub fn read_at(self, node: NodeId) -> Option<ValueId> {
        self.read_by(self.flow.code.access_index(node)?)
    }

    /// The value that the name at `node` is given.
    pub fn written_at(self, node: NodeId) -> Option<ValueId> {
        ValueId::new(self.tables.written[self.flow.code.access_index(node)?])
    }

    /// The value of the carry flag that an instruction such as `addc` reads.
    pub fn carry_read(self, instruction: usize) -> Option<ValueId> {
        self.read_by(self.flow.code.carry_index(instruction)?)
    }

    /// The value that an instruction with `.cc` gives the carry flag.
    pub fn carry_written(self, instruction: usize) -> Option<ValueId> {
        ValueId::new(self.tables.written[self.flow.code.carry_index(instruction)?])
    }

    /// The value of an instruction's guard.
    pub fn guard(self, instruction: usize) -> Option<ValueId> {
        let code = &self.flow.code;
        let guard = code.accesses_in(instruction).first().filter(|_| code.is_guarded[instruction])?;
        self.read_at(guard.node)
    }

    /// The values that an instruction writes, but for the carry flag.
    pub fn results(self, instruction: usize) -> impl Iterator<Item = ValueId> {
        let results = self.users(Vertex::Instruction(instruction));
        results.filter_map(move |result| match result {
            Vertex::Value(value) if self.name_of(value) < self.flow.name_count() => Some(value),
            _ => None,
        })
    }

    /// The phis at the start of a block.
    pub fn phis(self, block: usize) -> impl Iterator<Item = ValueId> {
        self.defined_in(block).filter(move |&value| self.write_of(value).is_none())
    }

    /// The operands of a phi, one for each edge into its block. Any other value has none.
    pub fn operands(self, phi: ValueId) -> impl Iterator<Item = PhiOperand> {
        let (record, tree) = (self.tables.values[phi.index()], &self.flow.dominators);
        let runs = match record.kind {
            ValueKind::Phi { first, end } => &self.tables.operands[first as usize..end as usize],
            _ => &[],
        };
        runs.iter().flat_map(move |run| {
            let all = &self.tables.predecessors[tree.number[record.block as usize]];
            let own = &all[run.start as usize..run.end as usize];
            (0..own.len().max(1)).map(move |index| PhiOperand {
                from: own.get(index).map(|&number| tree.order[number as usize]),
                value: ValueId(run.value),
            })
        })
    }

    /// What a vertex is computed from, in no particular order, and perhaps with repeats.
    pub fn inputs(self, vertex: Vertex) -> impl ExactSizeIterator<Item = Vertex> {
        self.tables.inputs[self.number(vertex)].iter().map(move |&number| self.vertex(number))
    }

    /// The vertices that have this one as an input, in no particular order, and perhaps with repeats.
    ///
    /// The users of a value are the instructions that read it, the results that may keep it, and the phis that choose it.
    pub fn users(self, vertex: Vertex) -> impl ExactSizeIterator<Item = Vertex> {
        self.tables.users[self.number(vertex)].iter().map(move |&number| self.vertex(number))
    }

    /// The phis and results of a block.
    pub(crate) fn defined_in(self, block: usize) -> impl ExactSizeIterator<Item = ValueId> {
        self.tables.defined_in[block].iter().map(|&value| ValueId(value))
    }

    /// The index of the name that holds a value. The carry flag's is the number of names.
    pub(crate) fn name_of(self, value: ValueId) -> usize {
        self.tables.values[value.index()].name as usize
    }

    /// The index of the access that writes a result.
    pub(super) fn write_of(self, value: ValueId) -> Option<usize> {
        match self.tables.values[value.index()].kind {
            ValueKind::Result { access, .. } => Some(access as usize),
            _ => None,
        }
    }

    pub(super) fn read_by(self, access: usize) -> Option<ValueId> {
        ValueId::new(self.tables.read[access])
    }

    pub(super) fn vertex_count(self) -> usize {
        self.tables.users.count()
    }

    /// The numbers of a vertex's users, or else of its inputs.
    pub(super) fn neighbours(self, number: u32, are_users: bool) -> &'a [u32] {
        &(if are_users { &self.tables.users } else { &self.tables.inputs })[number as usize]
    }

    pub(super) fn number(self, vertex: Vertex) -> usize {
        match vertex {
            Vertex::Instruction(index) => index,
            Vertex::Value(value) => self.flow.instructions().len() + value.index(),
        }
    }

    pub(super) fn vertex(self, number: u32) -> Vertex {
        match number.checked_sub(self.flow.instructions().len() as u32) {
            None => Vertex::Instruction(number as usize),
            Some(value) => Vertex::Value(ValueId(value)),
        }
    }
}

impl fmt::Debug for Ssa<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Ssa").field("values", &self.tables.values.len()).finish_non_exhaustive()
    }
}
