//! Natural loops.

use alloc::vec::Vec;

use super::{dominators::DepthFirstOrder, graph::ControlFlowGraph};
use crate::{paced::Paced, task::Pace};

/// A header, and the blocks that can get back to it without leaving what it dominates.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Loop {
    /// The block through which it is entered.
    pub header: usize,
    /// The loop directly around it.
    pub parent: Option<usize>,
    /// 1 for a loop inside no other.
    pub depth: usize,
    /// The number of its instructions, those of inner loops included.
    pub instructions: usize,
}

/// Finds the loops, and marks each block with its innermost.
pub(super) async fn find(
    graph: &mut ControlFlowGraph,
    dominance: &DepthFirstOrder,
    pace: &Pace,
) -> Vec<Loop> {
    let (mut loops, mut outer_first) = (Vec::new(), Vec::new());
    for edge in &graph.edges {
        if edge.is_back {
            graph.blocks[edge.to].innermost_loop = Some(0);
        }
        pace.spend(1).await;
    }
    // So far just the headers are marked. They get their indices in text order.
    for (header, block) in graph.blocks.iter_mut().enumerate() {
        if let Some(index) = &mut block.innermost_loop {
            *index = loops.len();
            loops.push(Loop { header, parent: None, depth: 1, instructions: block.instructions.len() });
        }
        pace.spend(1).await;
    }
    let note = |&block: &usize| outer_first.extend(graph.blocks[block].innermost_loop);
    dominance.order.iter().for_each_paced(pace, note).await;

    // Each block points towards the header of the outermost loop found around it so far.
    let (mut collapsed, mut pending) = ((0..graph.blocks.len()).collect_paced(pace).await, Vec::new());
    for &index in outer_first.iter().rev() {
        let header = loops[index].header;
        pending.push(header);
        while let Some(inside) = pending.pop() {
            for &predecessor in &graph.predecessors[inside] {
                pace.spend(1).await;
                if !dominance.encloses(header, predecessor) {
                    continue;
                }
                let block = representative(&mut collapsed, predecessor);
                if block == header {
                    continue;
                }
                collapsed[block] = header;
                pending.push(block);
                loops[index].instructions += match graph.blocks[block].innermost_loop {
                    Some(inner) => {
                        loops[inner].parent = Some(index);
                        loops[inner].instructions
                    }
                    None => graph.blocks[block].instructions.len(),
                };
                graph.blocks[block].innermost_loop.get_or_insert(index);
            }
        }
    }
    for index in outer_first {
        loops[index].depth += loops[index].parent.map_or(0, |parent| loops[parent].depth);
        pace.spend(1).await;
    }
    loops
}

fn representative(collapsed: &mut [usize], mut block: usize) -> usize {
    while collapsed[block] != block {
        collapsed[block] = collapsed[collapsed[block]];
        block = collapsed[block];
    }
    block
}
