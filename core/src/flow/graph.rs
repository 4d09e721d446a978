//! Basic blocks and the edges between them.

use alloc::vec::Vec;
use core::ops::Range;

use super::code::{Code, Jump};
use crate::syntax::NodeId;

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
pub(super) struct Graph {
    pub blocks: Vec<BasicBlock>,
    pub edges: Vec<Edge>,
    pub successors: Vec<Vec<usize>>,
    pub predecessors: Vec<Vec<usize>>,
}

impl Graph {
    pub fn of(code: &Code) -> Self {
        let blocks = split(code);
        let lists = alloc::vec![Vec::new(); blocks.len()];
        let mut graph = Self { blocks, edges: Vec::new(), successors: lists.clone(), predecessors: lists };
        let mut jumps = code.jumps.iter().peekable();
        for from in 0..graph.blocks.len() {
            let jump = jumps.next_if(|jump| graph.blocks[from].instructions.contains(&jump.instruction));
            graph.leave(from, jump, code);
        }
        graph
    }

    fn leave(&mut self, from: usize, jump: Option<&Jump>, code: &Code) {
        let block_at =
            |label| self.blocks.partition_point(|block| block.instructions.start < code.labels[label]);
        let mut targets: Vec<_> =
            jump.iter().flat_map(|jump| &jump.labels).map(|label| (block_at(label), *label)).collect();
        targets.sort_unstable();
        targets.dedup_by_key(|&mut (to, _)| to);
        for (to, label) in targets {
            self.blocks[to].label.get_or_insert(label);
            self.connect(
                from,
                to,
                if jump.is_some_and(|jump| jump.is_indexed) { EdgeKind::Indexed } else { EdgeKind::Taken },
            );
        }
        let (goes_on, is_last) = (jump.is_none_or(|jump| jump.is_guarded), from + 1 == self.blocks.len());
        if goes_on && !is_last {
            self.connect(from, from + 1, EdgeKind::FallThrough);
        }
        self.blocks[from].exits = jump.is_some_and(|jump| jump.leaves) || goes_on && is_last;
    }

    fn connect(&mut self, from: usize, to: usize, kind: EdgeKind) {
        self.edges.push(Edge { from, to, kind, is_back: false, is_irreducible: false });
        self.successors[from].push(to);
        self.predecessors[to].push(from);
    }
}

/// A block starts after each jump and at each label that one names. Labels for the debugger start none.
fn split(code: &Code) -> Vec<BasicBlock> {
    let count = code.instructions.len();
    let after_jumps = code.jumps.iter().map(|jump| jump.instruction + 1).filter(|&start| start < count);
    let targets = code.jumps.iter().flat_map(|jump| &jump.labels).map(|label| code.labels[label]);
    let mut starts: Vec<_> = after_jumps.chain(targets).chain([0]).collect();
    starts.sort_unstable();
    starts.dedup();
    let ends = starts.iter().skip(1).chain([&count]);
    let block = |(&start, &end)| BasicBlock {
        instructions: start..end,
        label: None,
        exits: false,
        is_reachable: false,
        dominator: None,
        innermost_loop: None,
    };
    starts.iter().zip(ends).map(block).collect()
}
