//! Basic blocks and the edges between them.

use alloc::vec::Vec;
use core::ops::Range;

use super::{adjacency::AdjacencyLists, code::FunctionCode};
use crate::{
    paced::{Paced, filled, sort},
    syntax::NodeId,
    task::Pace,
};

/// Instructions that always run together, from the first to the last.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BasicBlock {
    /// Their indices. Only the last block can be empty.
    pub instructions: Range<usize>,
    /// The label by which branches reach it.
    pub label: Option<NodeId>,
    /// Whether the function can end here.
    pub exits: bool,
    /// Whether any path from the start leads here.
    pub is_reachable: bool,
    /// The nearest block that every path to this one goes through.
    pub dominator: Option<usize>,
    /// The innermost loop that it is part of.
    pub innermost_loop: Option<usize>,
}

named_enum! {
    /// How control follows an [`Edge`].
    pub enum EdgeKind {
        /// To the next block, when no branch is taken.
        FallThrough = "fall-through",
        /// By a `bra`.
        Taken = "taken",
        /// By a `brx.idx`.
        Indexed = "indexed",
    }
}

/// A way from the end of one block to the start of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Edge {
    /// The block that it leaves.
    pub from: usize,
    /// The block that it enters.
    pub to: usize,
    /// How it is followed.
    pub kind: EdgeKind,
    /// Whether it starts a loop's next round: every path to `from` has been through `to`.
    pub is_back: bool,
    /// Whether it closes a cycle that can be entered at several blocks, and so is no natural loop.
    pub is_irreducible: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct ControlFlowGraph {
    pub blocks: Vec<BasicBlock>,
    pub edges: Vec<Edge>,
    pub successors: AdjacencyLists,
    pub predecessors: AdjacencyLists,
}

impl ControlFlowGraph {
    pub async fn of(code: &FunctionCode, pace: &Pace) -> Self {
        let mut blocks = split(code, pace).await;
        let mut edges = Vec::with_capacity(blocks.len() + code.jumps.len());
        let (mut jumps, mut targets) = (code.jumps.iter().peekable(), Vec::new());
        for from in 0..blocks.len() {
            let mut connect =
                |to, kind| edges.push(Edge { from, to, kind, is_back: false, is_irreducible: false });
            let jump = jumps.next_if(|jump| blocks[from].instructions.contains(&jump.instruction));
            if let Some(jump) = jump {
                for &label in &code.targets[jump.targets.clone()] {
                    let start = code.after(label);
                    targets.push((blocks.partition_point(|block| block.instructions.start < start), label));
                    pace.spend(1).await;
                }
                sort(&mut targets, pace).await;
                let mut last = None;
                for (to, label) in targets.drain(..) {
                    if last.replace(to) != Some(to) {
                        blocks[to].label.get_or_insert(label);
                        connect(to, if jump.is_indexed { EdgeKind::Indexed } else { EdgeKind::Taken });
                    }
                    pace.spend(1).await;
                }
            }
            let (goes_on, is_last) = (jump.is_none_or(|jump| jump.is_guarded), from + 1 == blocks.len());
            if goes_on && !is_last {
                connect(from + 1, EdgeKind::FallThrough);
            }
            blocks[from].exits = jump.is_some_and(|jump| jump.targets.is_empty()) || goes_on && is_last;
            pace.spend(1).await;
        }
        let ends = |index: usize| Some((edges[index].from, edges[index].to));
        let (successors, predecessors) =
            AdjacencyLists::both_ways(blocks.len(), edges.len(), &ends, pace).await;
        Self { blocks, edges, successors, predecessors }
    }
}

/// A block starts after each jump and at each label that one names. Labels for the debugger start none.
async fn split(code: &FunctionCode, pace: &Pace) -> Vec<BasicBlock> {
    let count = code.instructions.len();
    let mut is_start = filled(false, count + 1, pace).await;
    is_start[0] = true;
    for jump in &code.jumps {
        is_start[jump.instruction + 1] |= jump.instruction + 1 < count;
        let labels = code.targets[jump.targets.clone()].iter();
        labels.for_each_paced(pace, |&label| is_start[code.after(label)] = true).await;
        pace.spend(1).await;
    }
    let mut blocks = Vec::<BasicBlock>::with_capacity(2 * code.jumps.len() + 1);
    for (start, is_start) in is_start.into_iter().enumerate() {
        if is_start {
            if let Some(before) = blocks.last_mut() {
                before.instructions.end = start;
            }
            blocks.push(BasicBlock {
                instructions: start..count,
                label: None,
                exits: false,
                is_reachable: false,
                dominator: None,
                innermost_loop: None,
            });
        }
        pace.spend(1).await;
    }
    blocks
}
