//! Which writes reach a read, found on demand by searching backwards from it.
//!
//! Most values are written once, or nearby. For the others the search goes from landmark to landmark, so its cost does
//! not depend on how many blocks a value lives through.

use alloc::{
    collections::{BTreeMap, BTreeSet},
    vec,
    vec::Vec,
};

use super::{Access, Flow, frontiers::Landmarks};
use crate::{
    Task,
    paced::{Paced, filled, sort},
    syntax::NodeId,
    task::Pace,
};

/// A backward search. Asking it about many reads passes nothing twice.
///
/// Its sets are trees, because a hash table stalls whenever it grows.
struct Search<'a> {
    flow: &'a Flow,
    pace: &'a Pace,
    /// Each name and block whose start has been passed.
    passed: BTreeSet<(usize, usize)>,
    /// The writes found, as indices of accesses.
    found: BTreeSet<usize>,
    ways: BTreeMap<usize, Way>,
}

/// How the search for one name gets from a block to earlier ones.
enum Way {
    /// Along so many more edges, which is about what finding the landmarks would cost.
    Edges(usize),
    Landmarks(Landmarks),
}

/// The edges that a name's search may follow for each of its writes.
const EDGES_PER_WRITE: usize = 2;

impl<'a> Search<'a> {
    fn new(flow: &'a Flow, pace: &'a Pace) -> Self {
        Self { flow, pace, passed: BTreeSet::new(), found: BTreeSet::new(), ways: BTreeMap::new() }
    }

    /// Gives `visit` the writes that reach `read` and that no earlier call gave.
    async fn writes_before(&mut self, read: &Access, mut visit: impl FnMut(&Access)) {
        let flow = self.flow;
        let (accesses, writes) = (&flow.code.accesses, &flow.code.writes[read.name]);
        match *writes {
            [] => return,
            [only] if flow.dominates(accesses[only].instruction, read.instruction) => {
                if self.found.insert(only) {
                    visit(&accesses[only]);
                }
                return;
            }
            _ => {}
        }
        let mut pending = vec![(flow.block_of(read.instruction), read.instruction)];
        'blocks: while let Some((block, end)) = pending.pop() {
            self.pace.spend(2).await;
            let start = flow.blocks()[block].instructions.start;
            let earlier = &writes[..writes.partition_point(|&write| accesses[write].instruction < end)];
            for &write in earlier.iter().rev().take_while(|&&write| accesses[write].instruction >= start) {
                // Past a write that is already known, everything is known.
                if !self.found.insert(write) {
                    continue 'blocks;
                }
                visit(&accesses[write]);
                if accesses[write].overwrites {
                    continue 'blocks;
                }
                self.pace.spend(1).await;
            }
            if self.passed.insert((read.name, block)) {
                let go_to = |earlier: usize| pending.push((earlier, flow.blocks()[earlier].instructions.end));
                self.for_each_source(read.name, block, go_to).await;
            }
        }
    }

    /// Gives `visit` the blocks from whose ends a name's value comes to the start of `block`.
    async fn for_each_source(&mut self, name: usize, block: usize, visit: impl FnMut(usize)) {
        let Self { flow, pace, .. } = *self;
        let (writes, predecessors) = (&flow.code.writes[name], &flow.graph.predecessors[block]);
        let way = self.ways.entry(name).or_insert(Way::Edges(EDGES_PER_WRITE * writes.len()));
        if let Way::Edges(spare) = way {
            if let Some(left) = spare.checked_sub(predecessors.len()) {
                *spare = left;
                return predecessors.iter().copied().for_each_paced(pace, visit).await;
            }
            let written = writes.iter().map(|&write| flow.block_of(flow.code.accesses[write].instruction));
            *way = Way::Landmarks(flow.frontiers.landmarks(written, pace).await);
        }
        if let Way::Landmarks(landmarks) = way {
            flow.frontiers.for_each_source(landmarks, block, pace, visit).await;
        }
    }
}

impl Flow {
    /// Whether every way to the instruction `later` has been through `earlier`.
    fn dominates(&self, earlier: usize, later: usize) -> bool {
        match (self.block_of(earlier), self.block_of(later)) {
            (above, below) if above == below => earlier < later,
            (above, below) => self.frontiers.tree.encloses(above, below),
        }
    }

    /// The writes whose value the name at `node` may hold just before its instruction, in text order.
    ///
    /// A write under a guard, or to one component, lets earlier ones through.
    pub fn reaching_definitions(&self, node: NodeId) -> Vec<&Access> {
        self.finding_definitions(node).finish()
    }

    /// [`reaching_definitions`](Self::reaching_definitions) in slices.
    pub fn finding_definitions(&self, node: NodeId) -> Task<'_, Vec<&Access>> {
        Task::new(async move |pace| {
            let mut search = Search::new(self, &pace);
            if let Some(read) = self.code.access_at(node) {
                search.writes_before(read, |_| {}).await;
            }
            search.found.into_iter().map(|write| &self.code.accesses[write]).collect_paced(&pace).await
        })
    }

    /// The instructions that the value of some names is computed from, in text order.
    ///
    /// A name that is written stands for all that its instruction reads. The trace follows registers,
    /// guards and the arguments of calls. It does not follow values through memory, or the choice of branch.
    pub fn trace(&self, names: impl IntoIterator<Item = NodeId>) -> Vec<usize> {
        self.tracing(names.into_iter().collect()).finish()
    }

    /// [`trace`](Self::trace) in slices. Its progress is the share of the function that has been found.
    pub fn tracing(&self, names: Vec<NodeId>) -> Task<'_, Vec<usize>> {
        Task::new(async move |pace| {
            let (mut search, mut pending) = (Search::new(self, &pace), Vec::new());
            for name in names {
                match self.code.access_at(name) {
                    Some(write) if write.writes() => pending.push(write.instruction),
                    Some(read) => search.writes_before(read, |write| pending.push(write.instruction)).await,
                    None => {}
                }
                pace.spend(1).await;
            }
            let mut is_traced = filled(false, self.instructions().len(), &pace).await;
            let mut slice = Vec::new();
            while let Some(instruction) = pending.pop() {
                pace.spend(1).await;
                if core::mem::replace(&mut is_traced[instruction], true) {
                    continue;
                }
                slice.push(instruction);
                pace.report(slice.len(), is_traced.len());
                for read in self.code.accesses_in(instruction).iter().filter(|access| access.reads()) {
                    search.writes_before(read, |write| pending.push(write.instruction)).await;
                    pace.spend(1).await;
                }
            }
            // Freeing these takes several slices too.
            search.found.into_iter().for_each_paced(&pace, drop).await;
            search.passed.into_iter().for_each_paced(&pace, drop).await;
            search.ways.into_iter().for_each_paced(&pace, drop).await;
            sort(&mut slice, &pace).await;
            slice
        })
    }
}
