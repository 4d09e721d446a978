//! Iterated dominance frontiers: the blocks that may need a phi for a name.
//!
//! All frontiers together can have the square of the graph's size, so none is stored. Instead the edges are listed by
//! their source's number in the dominator forest. The edges that leave one subtree are then a range, and a tree of
//! minima picks from that range one edge for each block of the frontier. Blocks are named by those numbers here.

use alloc::vec::Vec;

use crate::{
    flow::{Flow, adjacency::AdjacencyLists},
    paced::{Paced, filled},
    task::Pace,
};

pub(super) struct Frontiers {
    /// The source and target of each edge, ordered by source.
    edges: Vec<(u32, u32)>,
    /// For each block, and for the end, the first edge whose source is not before it.
    first_edge: Vec<u32>,
    /// A binary tree of minima with its root at 1 and a leaf for each edge. A leaf has the lowest number of a block
    /// whose frontier the edge adds to: it is past the target's dominator, and past each earlier source of that target.
    lowest: Vec<u32>,
    /// The leaves that [`take`](Self::take) has emptied, with what they held.
    taken: Vec<(usize, u32)>,
}

impl Frontiers {
    pub async fn of(flow: &Flow, pace: &Pace) -> Self {
        let (tree, leaves) = (&flow.dominators, flow.edges().len().next_power_of_two());
        let mut latest_source = filled(u32::MAX, tree.order.len(), pace).await;
        let mut lowest = filled(u32::MAX, 2 * leaves, pace).await;
        let mut edges = Vec::with_capacity(flow.edges().len());
        let mut first_edge = Vec::with_capacity(tree.order.len() + 1);
        for (from, &block) in tree.order.iter().enumerate() {
            first_edge.push(edges.len() as u32);
            for to in flow.graph.successors[block].iter().map(|&next| tree.number[next]) {
                lowest[leaves + edges.len()] = match core::mem::replace(&mut latest_source[to], from as u32) {
                    u32::MAX if tree.parent[to] == to => 0,
                    u32::MAX => tree.parent[to] as u32 + 1,
                    earlier => earlier + 1,
                };
                edges.push((from as u32, to as u32));
                pace.spend(1).await;
            }
            pace.spend(1).await;
        }
        first_edge.push(edges.len() as u32);
        let combine = |node: usize| lowest[node] = lowest[2 * node].min(lowest[2 * node + 1]);
        (1..leaves).rev().for_each_paced(pace, combine).await;
        Self { edges, first_edge, lowest, taken: Vec::new() }
    }

    /// The predecessors of each block, ascending.
    pub async fn predecessors(&self, pace: &Pace) -> AdjacencyLists<u32> {
        let entry = |index: usize| Some((self.edges[index].1 as usize, self.edges[index].0));
        AdjacencyLists::of(self.first_edge.len() - 1, self.edges.len(), &entry, pace).await
    }

    /// A block in the frontier of `top`, whose subtree ends before `end`.
    ///
    /// The edge that leads there is taken out, so that one name finds no edge twice. Calling this until it gives `None`
    /// gives all of the frontier that no earlier call gave.
    pub fn take(&mut self, top: usize, end: usize) -> Option<usize> {
        let (leaves, top) = (self.lowest.len() / 2, top as u32);
        let edges = self.first_edge[top as usize] as usize..self.first_edge[end] as usize;
        if edges.is_empty() {
            return None;
        }
        // Go right and up to the first subtree that has such an edge, then down to its first.
        let mut node = leaves + edges.start;
        while self.lowest[node] > top {
            if (node + 1).is_power_of_two() {
                return None;
            }
            node = (node + 1) >> (node + 1).trailing_zeros();
        }
        while node < leaves {
            node = 2 * node + usize::from(self.lowest[2 * node] > top);
        }
        if node - leaves >= edges.end {
            return None;
        }
        self.taken.push((node, self.lowest[node]));
        self.set(node, u32::MAX);
        Some(self.edges[node - leaves].1 as usize)
    }

    /// Puts one taken edge back, and tells whether there was one.
    pub fn put_back(&mut self) -> bool {
        self.taken.pop().map(|(leaf, lowest)| self.set(leaf, lowest)).is_some()
    }

    fn set(&mut self, mut node: usize, mut lowest: u32) {
        while node > 0 && core::mem::replace(&mut self.lowest[node], lowest) != lowest {
            lowest = lowest.min(self.lowest[node ^ 1]);
            node /= 2;
        }
    }
}
