//! Natural loops.

use alloc::{vec, vec::Vec};

use super::{dominators::Numbering, graph::Graph};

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
pub(super) fn find(graph: &mut Graph, dominance: &Numbering) -> Vec<Loop> {
    let mut headers: Vec<_> = graph.edges.iter().filter(|edge| edge.is_back).map(|edge| edge.to).collect();
    headers.sort_unstable();
    headers.dedup();
    let mut loops: Vec<_> =
        headers.iter().map(|&header| Loop { header, parent: None, depth: 1, instructions: 0 }).collect();
    let outer_first: Vec<_> =
        dominance.order.iter().filter_map(|block| headers.binary_search(block).ok()).collect();

    // Each block points towards the header of the outermost loop found around it so far.
    let mut collapsed: Vec<_> = (0..graph.blocks.len()).collect();
    for &index in outer_first.iter().rev() {
        let header = headers[index];
        graph.blocks[header].innermost_loop = Some(index);
        loops[index].instructions = graph.blocks[header].instructions.len();
        let mut pending = vec![header];
        while let Some(inside) = pending.pop() {
            for &predecessor in
                graph.predecessors[inside].iter().filter(|&&block| dominance.encloses(header, block))
            {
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
