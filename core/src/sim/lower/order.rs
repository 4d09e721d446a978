//! The order in which a warp's paths run, which makes them reconverge.
//!
//! Blocks are ranked so that every edge but a loop's back edge goes up, and a loop comes whole before
//! what follows it. Running the lowest path first then holds the others at the place where they join.

use alloc::{vec, vec::Vec};

use crate::{flow::Flow, sim::program::Op};

/// What is left to rank.
enum RankStep {
    Block(usize),
    Loop(usize),
    EndOfLoop(usize),
}

/// Ranks the instructions of a function.
pub(super) fn rank(flow: &Flow, ops: &mut [Op]) {
    let (blocks, loops) = (flow.blocks(), flow.loops());
    // The parts of each loop, and then of the function, last part first.
    let mut parts: Vec<Vec<RankStep>> =
        (0..loops.len()).map(|index| vec![RankStep::EndOfLoop(index)]).collect();
    parts.push(Vec::new());
    for block in post_order(flow) {
        let around = blocks[block].innermost_loop;
        parts[around.unwrap_or(loops.len())].push(RankStep::Block(block));
        if let Some(index) = around.filter(|&index| loops[index].header == block) {
            parts[loops[index].parent.unwrap_or(loops.len())].push(RankStep::Loop(index));
        }
    }
    let (mut pending, mut rank) = (parts.pop().unwrap_or_default(), 0);
    while let Some(part) = pending.pop() {
        match part {
            RankStep::Block(block) => {
                for op in &mut ops[blocks[block].instructions.clone()] {
                    rank += 1;
                    (op.rank, op.back_edge_rank) = (rank, rank);
                }
            }
            RankStep::Loop(index) => pending.append(&mut parts[index]),
            RankStep::EndOfLoop(index) => {
                rank += 1;
                ops[blocks[loops[index].header].instructions.start].back_edge_rank = rank;
            }
        }
    }
}

/// Later successors are visited first, so that the reverse follows the text where it can.
fn post_order(flow: &Flow) -> Vec<usize> {
    let mut successors = vec![Vec::new(); flow.blocks().len()];
    flow.edges().iter().for_each(|edge| successors[edge.from].push(edge.to));
    successors.iter_mut().for_each(|list| list.sort_unstable());
    let mut is_seen = vec![false; successors.len()];
    is_seen[0] = true;
    let (mut path, mut order) = (vec![0], Vec::new());
    while let Some(&block) = path.last() {
        match successors[block].pop() {
            Some(next) if !core::mem::replace(&mut is_seen[next], true) => path.push(next),
            Some(_) => {}
            None => order.extend(path.pop()),
        }
    }
    order
}
