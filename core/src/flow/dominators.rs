//! Dominators, by the Semi-NCA algorithm. Nothing here recurses, as a function may have a million blocks.
//!
//! So that unreachable code has dominators too, they form a forest. The first tree holds the nodes that node 0 leads to.
//! Each further tree is rooted at the first node that is in none yet, and its edges into earlier trees are ignored.

use alloc::vec::Vec;

use super::{adjacency::AdjacencyLists, graph::ControlFlowGraph};
use crate::{
    paced::{Paced, filled},
    task::Pace,
};

const UNREACHED: usize = usize::MAX;

/// A depth-first numbering of a forest or graph, which tells ancestors in constant time.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct DepthFirstOrder {
    /// The nodes in the order first met.
    pub order: Vec<usize>,
    /// Each node's place in `order`.
    pub number: Vec<usize>,
    /// By number: the number just past its last descendant's.
    pub end: Vec<usize>,
    /// By number: the parent's number, or a root's own.
    pub parent: Vec<usize>,
}

impl DepthFirstOrder {
    async fn of(children: &AdjacencyLists, pace: &Pace) -> Self {
        let count = children.count();
        let mut walk = Self {
            order: Vec::with_capacity(count),
            number: filled(UNREACHED, count, pace).await,
            end: filled(0, count, pace).await,
            parent: Vec::with_capacity(count),
        };
        let (mut roots, mut path) = (0..count, Vec::<(usize, core::slice::Iter<'_, usize>)>::new());
        loop {
            let (parent, next) = match path.last_mut() {
                Some((parent, rest)) => (*parent, rest.next().copied()),
                None if walk.order.len() == count => return walk,
                None => (walk.order.len(), roots.next()),
            };
            match next {
                Some(node) if walk.number[node] == UNREACHED => {
                    walk.number[node] = walk.order.len();
                    path.push((walk.order.len(), children[node].iter()));
                    walk.order.push(node);
                    walk.parent.push(parent);
                }
                Some(_) => {}
                None => {
                    walk.end[parent] = walk.order.len();
                    path.pop();
                }
            }
            pace.spend(1).await;
        }
    }

    /// Whether `below` is `above` or one of its descendants.
    pub fn encloses(&self, above: usize, below: usize) -> bool {
        let above = self.number[above];
        (above..self.end[above]).contains(&self.number[below])
    }

    /// The parent of a node in the tree of node 0.
    pub fn reachable_parent(&self, node: usize) -> Option<usize> {
        (node != 0 && self.encloses(0, node)).then(|| self.order[self.parent[self.number[node]]])
    }
}

/// Fills in reachability, dominators and the kinds of backward edge, and numbers the forest of dominators.
pub(super) async fn find(graph: &mut ControlFlowGraph, pace: &Pace) -> DepthFirstOrder {
    let search = DepthFirstOrder::of(&graph.successors, pace).await;
    let dominance = forest_of(&search, &graph.predecessors, pace).await;
    for (index, block) in graph.blocks.iter_mut().enumerate() {
        block.is_reachable = dominance.encloses(0, index);
        block.dominator = dominance.reachable_parent(index);
        pace.spend(1).await;
    }
    for edge in &mut graph.edges {
        if graph.blocks[edge.from].is_reachable {
            edge.is_back = dominance.encloses(edge.to, edge.from);
            edge.is_irreducible = !edge.is_back && search.encloses(edge.to, edge.from);
        }
        pace.spend(1).await;
    }
    dominance
}

/// The dominators of any graph.
pub(super) async fn forest(
    successors: &AdjacencyLists,
    predecessors: &AdjacencyLists,
    pace: &Pace,
) -> DepthFirstOrder {
    forest_of(&DepthFirstOrder::of(successors, pace).await, predecessors, pace).await
}

async fn forest_of(search: &DepthFirstOrder, predecessors: &AdjacencyLists, pace: &Pace) -> DepthFirstOrder {
    let (dominators, order) = (immediate_dominators(predecessors, search, pace).await, &search.order);
    let dominated =
        |number: usize| (dominators[number] != number).then(|| (order[dominators[number]], order[number]));
    DepthFirstOrder::of(&AdjacencyLists::of(order.len(), order.len(), &dominated, pace).await, pace).await
}

/// By number in `search`, the number of each block's immediate dominator, or a root's own.
async fn immediate_dominators(
    predecessors: &AdjacencyLists,
    search: &DepthFirstOrder,
    pace: &Pace,
) -> Vec<usize> {
    let count = search.order.len();
    let mut semi = (0..count).collect_paced(pace).await;
    // A forest over the blocks done so far, with the least semidominator on the way to each root.
    let mut ancestor = search.parent.iter().copied().collect_paced(pace).await;
    let mut least = (0..count).collect_paced(pace).await;
    let (mut path, mut end_of_tree) = (Vec::new(), count);
    for current in (0..count).rev() {
        pace.spend(1).await;
        if search.parent[current] == current {
            end_of_tree = current;
            continue;
        }
        for from in predecessors[search.order[current]].iter().map(|&block| search.number[block]) {
            pace.spend(1).await;
            if from >= end_of_tree {
                continue;
            }
            let mut node = from;
            while node > current && ancestor[node] > current {
                path.push(node);
                node = ancestor[node];
                pace.spend(1).await;
            }
            while let Some(node) = path.pop() {
                least[node] = least[node].min(least[ancestor[node]]);
                ancestor[node] = ancestor[ancestor[node]];
                pace.spend(1).await;
            }
            semi[current] = semi[current].min(if from > current { least[from] } else { from });
        }
        least[current] = semi[current];
    }
    let mut dominators = search.parent.iter().copied().collect_paced(pace).await;
    for current in 0..count {
        while dominators[current] > semi[current] {
            dominators[current] = dominators[dominators[current]];
            pace.spend(1).await;
        }
        pace.spend(1).await;
    }
    dominators
}
