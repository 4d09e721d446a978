//! Which writes reach a read, found on demand by searching backwards from it.

use alloc::{vec, vec::Vec};

use hashbrown::HashSet;

use super::{Access, Flow};
use crate::syntax::NodeId;

/// A backward search. Asking it about many reads costs each name each block once.
struct Search<'a> {
    flow: &'a Flow,
    /// Each name and block whose start has been passed.
    passed: HashSet<(usize, usize)>,
    /// The writes found, as indices of accesses.
    found: HashSet<usize>,
}

impl<'a> Search<'a> {
    fn new(flow: &'a Flow) -> Self {
        Self { flow, passed: HashSet::new(), found: HashSet::new() }
    }

    /// The writes that reach `read` and that no earlier call gave.
    fn writes_before(&mut self, read: &Access) -> Vec<&'a Access> {
        let (code, graph) = (&self.flow.code, &self.flow.graph);
        let writes = &code.names[read.name].writes;
        let mut fresh = Vec::new();
        let mut pending = if writes.is_empty() {
            vec![]
        } else {
            vec![(self.flow.block_of(read.instruction), read.instruction)]
        };
        while let Some((block, end)) = pending.pop() {
            let earlier = writes[..writes.partition_point(|&write| code.accesses[write].instruction < end)]
                .iter()
                .rev();
            let mut in_block = earlier.take_while(|&&write| {
                code.accesses[write].instruction >= graph.blocks[block].instructions.start
            });
            // Past a write that is already known, everything is known.
            let ends_here = in_block.any(|&write| {
                let is_new = self.found.insert(write);
                fresh.extend(is_new.then_some(&code.accesses[write]));
                !is_new || code.accesses[write].overwrites
            });
            if !ends_here && self.passed.insert((read.name, block)) {
                pending.extend(
                    graph.predecessors[block]
                        .iter()
                        .map(|&before| (before, graph.blocks[before].instructions.end)),
                );
            }
        }
        fresh
    }
}

impl Flow {
    /// The writes whose value the name at `node` may hold just before its instruction, in text order.
    ///
    /// A write under a guard, or to one component, lets earlier ones through.
    pub fn reaching_definitions(&self, node: NodeId) -> Vec<&Access> {
        let mut writes =
            self.code.access_at(node).map(|read| Search::new(self).writes_before(read)).unwrap_or_default();
        writes.sort_unstable_by_key(|write| write.node);
        writes
    }

    /// The instructions that the value of some names is computed from, in text order.
    ///
    /// A name that is written stands for all that its instruction reads. The trace follows registers,
    /// guards and the arguments of calls. It does not follow values through memory, or the choice of branch.
    pub fn trace(&self, names: impl IntoIterator<Item = NodeId>) -> Vec<usize> {
        let (mut search, mut slice) = (Search::new(self), HashSet::new());
        let mut pending: Vec<_> = names
            .into_iter()
            .filter_map(|node| self.code.access_at(node))
            .map(|access| (access, access.writes()))
            .collect();
        while let Some((access, is_result)) = pending.pop() {
            if !is_result {
                pending.extend(search.writes_before(access).into_iter().map(|write| (write, true)));
            } else if slice.insert(access.instruction) {
                let reads = self.code.accesses[self.code.accesses_in(access.instruction)]
                    .iter()
                    .filter(|other| other.reads());
                pending.extend(reads.map(|read| (read, false)));
            }
        }
        let mut slice: Vec<_> = slice.into_iter().collect();
        slice.sort_unstable();
        slice
    }
}
