//! Dominance frontiers, and from them the few blocks at which one name's value can change.
//!
//! The frontiers together can have the square of the graph's size, so none is stored. Instead the edges are listed by
//! their source's number in the dominator forest. Those that leave one subtree are then a range, and a tree of minima
//! picks from it one edge for each block of the frontier. Blocks are named by those numbers here.

use alloc::{
    collections::{BTreeMap, BinaryHeap},
    vec,
    vec::Vec,
};

use super::{dominators::Numbering, graph::Graph, lists::Lists};
use crate::{
    paced::{Paced, filled},
    task::Pace,
};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Frontiers {
    pub tree: Numbering,
    targets: Lists,
    /// Each list ascends.
    sources: Lists,
    /// A binary tree with its root at 1, whose leaves follow `targets.items`. A leaf has the highest block whose
    /// frontier its edge adds to: one below the target's dominator, and above no earlier source of that target.
    highest: Vec<usize>,
}

/// The blocks that write one name, and those where its values join. All others only pass on their dominator's value.
pub(super) struct Landmarks {
    /// Whether each is a join.
    blocks: BTreeMap<usize, bool>,
    /// From each of these numbers up to the next, the nearest landmark that is or dominates the block.
    nearest: Vec<(usize, Option<usize>)>,
}

impl Frontiers {
    pub async fn of(graph: &Graph, tree: Numbering, pace: &Pace) -> Self {
        let (count, leaves) = (tree.order.len(), graph.edges.len().next_power_of_two());
        let below_dominator = |(block, &parent)| if parent == block { 0 } else { parent + 1 };
        let mut next_highest = tree.parent.iter().enumerate().map(below_dominator).collect_paced(pace).await;
        let mut highest = filled(usize::MAX, 2 * leaves, pace).await;
        let mut edges = Vec::with_capacity(graph.edges.len());
        for (from, &block) in tree.order.iter().enumerate() {
            for to in graph.successors[block].iter().map(|&next| tree.number[next]) {
                highest[leaves + edges.len()] = core::mem::replace(&mut next_highest[to], from + 1);
                edges.push((from, to));
                pace.spend(1).await;
            }
            pace.spend(1).await;
        }
        let combine = |node: usize| highest[node] = highest[2 * node].min(highest[2 * node + 1]);
        (1..leaves).rev().for_each_paced(pace, combine).await;
        let (targets, sources) =
            Lists::both_ways(count, edges.len(), &|index| Some(edges[index]), pace).await;
        Self { tree, targets, sources, highest }
    }

    /// The landmarks of a name that these blocks write. The joins are their iterated dominance frontier.
    pub async fn landmarks(&self, written: impl Iterator<Item = usize>, pace: &Pace) -> Landmarks {
        let (tree, starts) = (&self.tree, &self.targets.starts);
        // Inner subtrees go first, and are then skipped, so that no edge is found twice.
        let (mut blocks, mut pending, mut done) = (BTreeMap::new(), BinaryHeap::new(), BTreeMap::new());
        for block in written.map(|block| tree.number[block]) {
            if blocks.insert(block, false).is_none() {
                pending.push((tree.parent[block], block));
            }
            pace.spend(1).await;
        }
        while let Some((_, top)) = pending.pop() {
            let (mut from, end) = (top, tree.end[top]);
            while from < end {
                let inner = done.range(from..end).next().map(|(&start, &end)| (start, end));
                let (stop, resume) =
                    inner.and_then(|(start, _)| done.remove_entry(&start)).unwrap_or((end, end));
                let mut edge = starts[from];
                while let Some(found) = self.next_edge(edge, top).filter(|&found| found < starts[stop]) {
                    let join = self.targets.items[found];
                    if blocks.insert(join, true).is_none() {
                        pending.push((tree.parent[join], join));
                    }
                    edge = found + 1;
                    pace.spend(1).await;
                }
                from = resume;
                pace.spend(1).await;
            }
            done.insert(top, end);
        }
        let (mut nearest, mut around) = (vec![(0, None)], Vec::new());
        for block in blocks.keys().copied().chain([tree.order.len()]) {
            while let Some(left) = around.pop_if(|&mut outer| tree.end[outer] <= block) {
                nearest.push((tree.end[left], around.last().copied()));
                pace.spend(1).await;
            }
            nearest.push((block, Some(block)));
            around.push(block);
            pace.spend(1).await;
        }
        Landmarks { blocks, nearest }
    }

    /// The first edge from `edge` on that adds to the frontier of `top`, if `top` dominates its source.
    fn next_edge(&self, edge: usize, top: usize) -> Option<usize> {
        let leaves = self.highest.len() / 2;
        let mut node = (edge < leaves).then_some(leaves + edge)?;
        while self.highest[node] > top {
            node += 1;
            if node.is_power_of_two() {
                return None;
            }
            node >>= node.trailing_zeros();
        }
        while node < leaves {
            node = 2 * node + usize::from(self.highest[2 * node] > top);
        }
        Some(node - leaves)
    }

    /// Gives `visit` the landmarks from whose ends the name's value comes to the start of `block`.
    pub async fn for_each_source(
        &self,
        landmarks: &Landmarks,
        block: usize,
        pace: &Pace,
        mut visit: impl FnMut(usize),
    ) {
        let block = self.tree.number[block];
        let mut earlier = match &self.tree.parent[block] {
            _ if landmarks.blocks.get(&block) == Some(&true) => &self.sources[block],
            dominator if *dominator != block => core::slice::from_ref(dominator),
            _ => &[],
        };
        while let Some(&first) = earlier.first() {
            let next = landmarks.nearest.partition_point(|&(start, _)| start <= first);
            if let Some(landmark) = landmarks.nearest[next - 1].1 {
                visit(self.tree.order[landmark]);
            }
            // Thousands of branches to one label mostly bring the same value.
            earlier = &earlier[earlier.partition_point(|&other| other < landmarks.nearest[next].0)..];
            pace.spend(1).await;
        }
    }
}
