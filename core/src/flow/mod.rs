//! Control flow and data flow within one function.
//!
//! A [`Flow`] has a function's basic blocks, dominators and loops. [`Flow::ssa`] adds its values in SSA form, on which a
//! [`Solver`] finds fixpoints. Reaching definitions, traces, liveness and uniformity are built from those two.
//!
//! ```
//! use ptxplore_core::{Document, flow::Flow, isa::Resolver};
//!
//! let document = Document::parse(".entry k() { mov.u32 %r1, 0; L: add.u32 %r1, %r1, 1; @%p1 bra L; ret; }");
//! let function = document.modules().next().unwrap().functions().next().unwrap();
//! let flow = Flow::of(function.node(), &mut Resolver::default()).unwrap();
//! assert_eq!((flow.blocks().len(), flow.loops().len()), (3, 1));
//! assert_eq!([0, 1, 2, 3].map(|instruction| flow.loop_depth(instruction)), [0, 1, 1, 0]);
//! ```

mod adjacency;
mod code;
mod def_use;
mod dominators;
mod graph;
mod layout;
mod liveness;
mod loops;
mod mentions;
mod solver;
mod source;
mod ssa;
mod uniformity;

use alloc::vec::Vec;

pub(crate) use self::uniformity::Uniformity;
pub use self::{
    code::Access,
    graph::{BasicBlock, Edge, EdgeKind},
    layout::{Frame, GraphLayout, Points, Rectangle, Route},
    loops::Loop,
    mentions::{declaration, finding_uses, uses},
    solver::{Direction, Lattice, Solver, Transfer},
    source::{SourceLine, SourceMap},
    ssa::{Definition, PhiOperand, Ssa, ValueId, Vertex},
};
use self::{code::FunctionCode, dominators::DepthFirstOrder, graph::ControlFlowGraph, ssa::LazySsa};
use crate::{
    Task,
    isa::Resolver,
    syntax::{Node, NodeId, ast::Block},
    task::Pace,
};

/// The analysis of one function. It borrows nothing, and an edit to the document makes it meaningless.
///
/// Instructions, blocks and loops are named by their indices, each counted from 0 in text order.
#[derive(Clone, Debug, PartialEq)]
pub struct Flow {
    code: FunctionCode,
    graph: ControlFlowGraph,
    loops: Vec<Loop>,
    /// The dominator forest.
    dominators: DepthFirstOrder,
    ssa: LazySsa,
}

impl Flow {
    /// Analyses a function with a body, or the bare statements of a snippet. Any other item gives `None`.
    pub fn of(item: Node<'_>, resolver: &mut Resolver) -> Option<Self> {
        Task::new(async |pace| Self::of_paced(item, resolver, &pace).await).finish()
    }

    pub(crate) async fn of_paced(item: Node<'_>, resolver: &mut Resolver, pace: &Pace) -> Option<Self> {
        let code = FunctionCode::of(item, Block::of_item(item)?, resolver, &pace.stage(0.0..0.85)).await;
        pace.report(17, 20);
        let mut graph = ControlFlowGraph::of(&code, pace).await;
        pace.report(18, 20);
        let dominators = dominators::find(&mut graph, pace).await;
        pace.report(19, 20);
        let loops = loops::find(&mut graph, &dominators, pace).await;
        Some(Self { code, graph, loops, dominators, ssa: LazySsa::default() })
    }

    /// Every instruction.
    pub fn instructions(&self) -> &[NodeId] {
        &self.code.instructions
    }

    /// The index of an instruction's node.
    pub fn index_of(&self, instruction: NodeId) -> Option<usize> {
        self.code.instructions.binary_search(&instruction).ok()
    }

    /// The basic blocks. The first is where the function starts.
    pub fn blocks(&self) -> &[BasicBlock] {
        &self.graph.blocks
    }

    /// The edges, ordered by the block that they leave.
    pub fn edges(&self) -> &[Edge] {
        &self.graph.edges
    }

    /// The natural loops, ordered by their headers.
    pub fn loops(&self) -> &[Loop] {
        &self.loops
    }

    /// The label and the index of the loop whose header starts with an instruction.
    pub fn loop_starting_at(&self, instruction: usize) -> Option<(NodeId, usize)> {
        let index = self.block_of(instruction);
        let block = &self.blocks()[index];
        let of_loop = block.innermost_loop.filter(|&of_loop| self.loops()[of_loop].header == index)?;
        Some((block.label.filter(|_| block.instructions.start == instruction)?, of_loop))
    }

    /// The block that holds an instruction.
    pub fn block_of(&self, instruction: usize) -> usize {
        self.graph.blocks.partition_point(|block| block.instructions.start <= instruction).saturating_sub(1)
    }

    /// How many loops an instruction is inside.
    pub fn loop_depth(&self, instruction: usize) -> usize {
        self.graph.blocks[self.block_of(instruction)]
            .innermost_loop
            .map_or(0, |index| self.loops[index].depth)
    }

    /// Whether every path to the block `below` goes through `above`. A block dominates itself.
    pub fn dominates(&self, above: usize, below: usize) -> bool {
        self.dominators.encloses(above, below)
    }

    /// The blocks to which control can go from one.
    pub fn successors(&self, block: usize) -> &[usize] {
        &self.graph.successors[block]
    }

    /// The blocks from which control can come to one.
    pub fn predecessors(&self, block: usize) -> &[usize] {
        &self.graph.predecessors[block]
    }

    /// The block from which control first comes to one, if there is just one. An edge back to a loop's header does
    /// not count.
    pub fn only_entrance(&self, block: usize) -> Option<usize> {
        let parent = self.graph.blocks[block].dominator?;
        let is_entrance = |from: usize| self.graph.blocks[from].is_reachable && !self.dominates(block, from);
        self.predecessors(block).iter().all(|&from| from == parent || !is_entrance(from)).then_some(parent)
    }

    /// The guarded `bra`, `ret` or `exit` whose guard alone decides whether control takes an edge, and whether the
    /// guard then holds.
    pub fn guarded_edge(&self, from: usize, to: usize) -> Option<(usize, bool)> {
        let last = self.graph.blocks[from].instructions.clone().next_back()?;
        let jump =
            &self.code.jumps[self.code.jumps.binary_search_by_key(&last, |jump| jump.instruction).ok()?];
        let has_two_ways = !matches!(self.successors(from), [a, b] if a == b);
        (jump.is_guarded && !jump.is_indexed && has_two_ways).then_some((last, to != from + 1))
    }

    /// Where the `brx.idx` that ends a block goes for an index.
    pub fn indexed_target(&self, from: usize, index: u64) -> Option<usize> {
        let last = self.graph.blocks[from].instructions.clone().next_back()?;
        let jump =
            &self.code.jumps[self.code.jumps.binary_search_by_key(&last, |jump| jump.instruction).ok()?];
        let label = self.code.targets[jump.targets.clone()]
            .get(usize::try_from(index).ok()?)
            .filter(|_| jump.is_indexed)?;
        Some(self.block_of(self.code.after(*label)))
    }

    /// The loop whose header a block is.
    pub(crate) fn loop_headed_by(&self, block: usize) -> Option<usize> {
        self.graph.blocks[block].innermost_loop.filter(|&index| self.loops[index].header == block)
    }

    /// The [guarded edges](Self::guarded_edge) by which control must have entered a block and its nearest dominators,
    /// `count` blocks in all.
    pub(crate) fn branches_before(&self, block: usize, count: usize) -> impl Iterator<Item = (usize, bool)> {
        let above = core::iter::successors(Some(block), |&block| self.graph.blocks[block].dominator);
        above.take(count).filter_map(|to| self.guarded_edge(self.only_entrance(to)?, to))
    }

    /// The loops around a block, innermost first.
    pub fn loops_around(&self, block: usize) -> impl Iterator<Item = usize> {
        core::iter::successors(self.graph.blocks[block].innermost_loop, |&index| self.loops[index].parent)
    }
}
