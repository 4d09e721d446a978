//! An order of the blocks in which each comes after those that lead to it, loops aside.

use alloc::vec::Vec;

use crate::{
    flow::Flow,
    paced::{Paced, filled},
    task::Pace,
};

/// The reachable blocks in reverse post-order, and then the others in text order.
pub(super) struct BlockOrder {
    pub blocks: Vec<usize>,
    /// By block: its place in `blocks`.
    pub ranks: Vec<u32>,
}

impl BlockOrder {
    pub async fn of(flow: &Flow, pace: &Pace) -> Self {
        let count = flow.blocks().len();
        let (mut is_seen, mut blocks) = (filled(false, count, pace).await, Vec::with_capacity(count));
        let mut path = alloc::vec![(0, flow.successors(0).iter())];
        is_seen[0] = true;
        while let Some((block, rest)) = path.last_mut() {
            match rest.next() {
                Some(&next) if !core::mem::replace(&mut is_seen[next], true) => {
                    path.push((next, flow.successors(next).iter()));
                }
                Some(_) => {}
                None => {
                    blocks.push(*block);
                    path.pop();
                }
            }
            pace.spend(1).await;
        }
        blocks.reverse();
        blocks.extend((0..count).filter(|&block| !is_seen[block]));
        let mut ranks = filled(0, count, pace).await;
        (0..).zip(&blocks).for_each_paced(pace, |(rank, &block)| ranks[block] = rank).await;
        Self { blocks, ranks }
    }
}
