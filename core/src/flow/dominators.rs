//! Dominators, by the Semi-NCA algorithm. Nothing here recurses, as a function may have a million blocks.

use alloc::{vec, vec::Vec};

use super::graph::Graph;

const UNREACHED: usize = usize::MAX;

/// A depth-first numbering of a tree or graph, which tells ancestors in constant time.
pub(super) struct Numbering {
    /// The nodes in the order first met.
    pub order: Vec<usize>,
    /// Each node's place in `order`.
    number: Vec<usize>,
    /// By node: the number just past its last descendant's.
    end: Vec<usize>,
    /// By number: the parent's number.
    parent: Vec<usize>,
}

impl Numbering {
    fn from_root(children: &[Vec<usize>]) -> Self {
        let mut walk = Self {
            order: vec![0],
            number: vec![UNREACHED; children.len()],
            end: vec![0; children.len()],
            parent: vec![0],
        };
        walk.number[0] = 0;
        let mut path = vec![(0, children[0].iter())];
        while let Some((node, rest)) = path.last_mut() {
            let node = *node;
            if let Some(&child) = rest.find(|&&child| walk.number[child] == UNREACHED) {
                walk.number[child] = walk.order.len();
                walk.order.push(child);
                walk.parent.push(walk.number[node]);
                path.push((child, children[child].iter()));
            } else {
                walk.end[node] = walk.order.len();
                path.pop();
            }
        }
        walk
    }

    /// Whether `below` is `above` or one of its descendants.
    pub fn encloses(&self, above: usize, below: usize) -> bool {
        (self.number[above]..self.end[above]).contains(&self.number[below])
    }
}

/// Fills in reachability, dominators and the kinds of backward edge, and numbers the dominator tree.
pub(super) fn find(graph: &mut Graph) -> Numbering {
    let search = Numbering::from_root(&graph.successors);
    let mut dominated = vec![Vec::new(); graph.blocks.len()];
    for (number, dominator) in immediate_dominators(graph, &search).into_iter().enumerate() {
        let (block, dominator) = (search.order[number], search.order[dominator]);
        graph.blocks[block].is_reachable = true;
        if number > 0 {
            graph.blocks[block].dominator = Some(dominator);
            dominated[dominator].push(block);
        }
    }
    let dominance = Numbering::from_root(&dominated);
    for edge in &mut graph.edges {
        edge.is_back = dominance.encloses(edge.to, edge.from);
        edge.is_irreducible = !edge.is_back && search.encloses(edge.to, edge.from);
    }
    dominance
}

/// By number in `search`, the number of each block's immediate dominator.
fn immediate_dominators(graph: &Graph, search: &Numbering) -> Vec<usize> {
    let count = search.order.len();
    let mut semi: Vec<_> = (0..count).collect();
    // A forest over the blocks done so far, with the least semidominator on the way to each root.
    let (mut ancestor, mut least) = (search.parent.clone(), semi.clone());
    let mut path = Vec::new();
    for current in (1..count).rev() {
        for from in graph.predecessors[search.order[current]]
            .iter()
            .map(|&block| search.number[block])
            .filter(|&from| from != UNREACHED)
        {
            let mut node = from;
            while node > current && ancestor[node] > current {
                path.push(node);
                node = ancestor[node];
            }
            while let Some(node) = path.pop() {
                least[node] = least[node].min(least[ancestor[node]]);
                ancestor[node] = ancestor[ancestor[node]];
            }
            semi[current] = semi[current].min(if from > current { least[from] } else { from });
        }
        least[current] = semi[current];
    }
    let mut dominators = search.parent.clone();
    for current in 1..count {
        while dominators[current] > semi[current] {
            dominators[current] = dominators[dominators[current]];
        }
    }
    dominators
}
