//! Which values can differ between threads, through data and control dependence.

use alloc::vec::Vec;

use super::{Flow, dominators, lists::Lists};
use crate::{
    paced::{Paced, filled},
    task::Pace,
};

/// Steps for each block and mention, and in all, over all branches. Regions overlap, so their sum can be quadratic.
const STEPS_EACH: usize = 256;
const MOST_STEPS: usize = 1 << 26;

/// Whether an instruction's result differs between threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Varies {
    Always,
    WithInputs,
    Never,
}

/// How far a difference between threads spreads.
pub(crate) struct Spread {
    /// By instruction: whether what it computes, or the way that it branches, differs.
    pub differs: Vec<bool>,
    /// By block: a branch instruction that sends only some threads there.
    pub split_by: Vec<Option<usize>>,
    /// If not, the steps or the targets ran out, and more may differ.
    pub is_complete: bool,
}

/// The blocks between one branch and its meeting point. The space is used again for the next branch.
struct Region {
    branch: usize,
    blocks: Vec<usize>,
    /// By block: the latest branch whose region had it, and the one successor that leads there, if just one does.
    sides: Vec<(usize, Option<usize>)>,
    /// By name: the latest branch in whose region it was seen written.
    seen: Vec<usize>,
}

impl Region {
    /// `None` for a block outside.
    fn side(&self, block: usize) -> Option<Option<usize>> {
        let (branch, side) = self.sides[block];
        (branch == self.branch).then_some(side)
    }
}

impl Flow {
    /// Follows the differences that start at some instructions.
    ///
    /// [`Spread::split_by`] names only the branches whose blocks `is_listed` accepts, given their successors.
    pub(crate) async fn spread(
        &self,
        sources: &[Varies],
        is_listed: &dyn Fn(usize, &[usize]) -> bool,
        pace: &Pace,
    ) -> Spread {
        let (count, dependents) = (sources.len(), self.dependents(pace).await);
        let meetings = self.post_dominators(pace).await;
        let mut differs = filled(false, dependents.count(), pace).await;
        let mut split_by = filled(None, self.blocks().len(), pace).await;
        let mut region = Region {
            branch: 0,
            blocks: Vec::new(),
            sides: filled((usize::MAX, None), self.blocks().len(), pace).await,
            seen: filled(usize::MAX, self.code.names.len(), pace).await,
        };
        let allowed =
            STEPS_EACH.saturating_mul(self.blocks().len() + self.code.accesses.len()).min(MOST_STEPS);
        let (mut steps, mut pending) = (Some(allowed), Vec::new());
        let start = |index: usize| pending.extend((sources[index] == Varies::Always).then_some(index));
        (0..count).for_each_paced(pace, start).await;
        while let Some(node) = pending.pop() {
            pace.spend(1).await;
            if sources.get(node) == Some(&Varies::Never) || core::mem::replace(&mut differs[node], true) {
                continue;
            }
            dependents[node].iter().for_each_paced(pace, |&dependent| pending.push(dependent)).await;
            let is_jump =
                |_: &usize| self.code.jumps.binary_search_by_key(&node, |jump| jump.instruction).is_ok();
            let Some(spare) = steps.filter(is_jump) else { continue };
            let block = self.block_of(node);
            self.find_region(&mut region, block, meetings[block], pace).await;
            let work = self.names_that_merge(&mut region, pace, |name| pending.push(count + name)).await;
            if is_listed(block, &self.graph.successors[block]) {
                for &block in &region.blocks {
                    split_by[block] = split_by[block].or(region.side(block).flatten().and(Some(node)));
                    pace.spend(1).await;
                }
            }
            steps = spare.checked_sub(work);
            pace.report(allowed - spare, allowed);
        }
        differs.truncate(count);
        Spread { differs, split_by, is_complete: steps.is_some() && !self.code.lacks_targets }
    }

    /// What each instruction feeds, and then each name. Between blocks, a name stands for all its values.
    async fn dependents(&self, pace: &Pace) -> Lists {
        let (count, mut rest) = (self.instructions().len(), &self.code.accesses[..]);
        let mut feeds = Vec::with_capacity(rest.len() + self.code.writes.items.len());
        // By name: its latest writer in the block at hand.
        let mut writers = filled(None, self.code.names.len(), pace).await;
        for block in self.blocks() {
            let own;
            (own, rest) =
                rest.split_at(rest.partition_point(|access| access.instruction < block.instructions.end));
            for accesses in own.chunk_by(|first, next| first.instruction == next.instruction) {
                for access in accesses.iter().filter(|access| access.reads() || !access.overwrites) {
                    feeds.push((writers[access.name].unwrap_or(count + access.name), access.instruction));
                }
                for write in accesses.iter().filter(|access| access.writes()) {
                    writers[write.name] = Some(write.instruction);
                }
                pace.spend(1).await;
            }
            for access in own {
                feeds.extend(writers[access.name].take().map(|writer| (writer, count + access.name)));
                pace.spend(1).await;
            }
            pace.spend(1).await;
        }
        Lists::of(count + self.code.names.len(), feeds.len(), &|index| Some(feeds[index]), pace).await
    }

    /// For each block, the first that all ways on from it go through. They may only meet by ending.
    async fn post_dominators(&self, pace: &Pace) -> Vec<Option<usize>> {
        // The reversed graph starts at an added block 0, which follows every exit.
        let (blocks, edges) = (self.blocks(), self.edges());
        let edge = |index: usize| match index.checked_sub(blocks.len()) {
            None => blocks[index].exits.then_some((0, index + 1)),
            Some(index) => Some((edges[index].to + 1, edges[index].from + 1)),
        };
        let (successors, predecessors) =
            Lists::both_ways(blocks.len() + 1, blocks.len() + edges.len(), &edge, pace).await;
        let forest = dominators::forest(&successors, &predecessors, pace).await;
        (1..=blocks.len()).map(|node| forest.reachable_parent(node)?.checked_sub(1)).collect_paced(pace).await
    }

    async fn find_region(&self, region: &mut Region, branch: usize, meeting: Option<usize>, pace: &Pace) {
        region.branch = branch;
        region.blocks.clear();
        let successors = &self.graph.successors;
        let mut pending =
            successors[branch].iter().map(|&first| (first, Some(first))).collect_paced(pace).await;
        while let Some((block, side)) = pending.pop() {
            pace.spend(1).await;
            let side = match region.side(block) {
                _ if Some(block) == meeting => continue,
                Some(known) if known == side || known.is_none() => continue,
                Some(_) => None,
                None => {
                    region.blocks.push(block);
                    side
                }
            };
            region.sides[block] = (branch, side);
            successors[block].iter().for_each_paced(pace, |&next| pending.push((next, side))).await;
        }
    }

    /// Gives `visit` the names whose value depends on the side taken, and returns the steps that finding them took.
    async fn names_that_merge(
        &self,
        region: &mut Region,
        pace: &Pace,
        mut visit: impl FnMut(usize),
    ) -> usize {
        let (code, mut work) = (&self.code, region.blocks.len());
        for &block in &region.blocks {
            let (range, side) = (&self.blocks()[block].instructions, region.sides[block].1);
            work += self.graph.successors[block].len();
            for access in
                code.accesses_from(range.start).iter().take_while(|access| access.instruction < range.end)
            {
                work += 1;
                pace.spend(1).await;
                let name = access.name;
                if !access.writes()
                    || core::mem::replace(&mut region.seen[name], region.branch) == region.branch
                {
                    continue;
                }
                work += code.mentions[name].len();
                // Where the sides mingle, threads may be in different rounds of a loop.
                let mut merges = side.is_none() && code.writes[name].len() > 1;
                let mut mentions = code.mentions[name].iter();
                while !merges && let Some(&other) = mentions.next() {
                    merges = region.side(self.block_of(code.accesses[other].instruction)) != Some(side);
                    pace.spend(1).await;
                }
                if merges {
                    visit(name);
                }
            }
            pace.spend(1).await;
        }
        work
    }
}
