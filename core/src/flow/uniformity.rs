//! Which values can differ between threads, through data and control dependence.

use alloc::{vec, vec::Vec};

use hashbrown::{HashMap, HashSet};

use super::{BasicBlock, Flow, dominators, graph::Graph};

/// Steps for each block and mention, over all branches. Regions overlap, so their sum can be quadratic.
const STEPS_EACH: usize = 256;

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

impl Flow {
    /// Follows the differences that start at some instructions.
    ///
    /// [`Spread::split_by`] names only the branches whose blocks `is_listed` accepts, given their successors.
    pub(crate) fn spread(&self, sources: &[Varies], is_listed: impl Fn(usize, &[usize]) -> bool) -> Spread {
        let (count, dependents, meetings) = (sources.len(), self.dependents(), self.post_dominators());
        let mut differs = vec![false; dependents.len()];
        let mut split_by = vec![None; self.blocks().len()];
        let mut steps = Some(STEPS_EACH.saturating_mul(self.blocks().len() + self.code.accesses.len()));
        let mut pending: Vec<_> = (0..count).filter(|&index| sources[index] == Varies::Always).collect();
        while let Some(node) = pending.pop() {
            if sources.get(node) == Some(&Varies::Never) || core::mem::replace(&mut differs[node], true) {
                continue;
            }
            pending.extend(&dependents[node]);
            if steps.is_none()
                || self.code.jumps.binary_search_by_key(&node, |jump| jump.instruction).is_err()
            {
                continue;
            }
            let block = self.block_of(node);
            let sides = self.sides(block, meetings[block]);
            let (names, work) = self.names_that_merge(&sides);
            pending.extend(names.into_iter().map(|name| count + name));
            if is_listed(block, &self.graph.successors[block]) {
                for (&block, _) in sides.iter().filter(|(_, side)| side.is_some()) {
                    split_by[block].get_or_insert(node);
                }
            }
            steps = steps.and_then(|steps| steps.checked_sub(work));
        }
        differs.truncate(count);
        Spread { differs, split_by, is_complete: steps.is_some() && !self.code.lacks_targets }
    }

    /// What each instruction feeds, and then each name. Between blocks, a name stands for all its values.
    fn dependents(&self) -> Vec<Vec<usize>> {
        let count = self.instructions().len();
        let mut dependents = vec![Vec::new(); count + self.code.names.len()];
        for block in self.blocks() {
            let mut writers: HashMap<usize, usize> = HashMap::new();
            for instruction in block.instructions.clone() {
                let accesses = &self.code.accesses[self.code.accesses_in(instruction)];
                for access in accesses.iter().filter(|access| access.reads() || !access.overwrites) {
                    dependents[writers.get(&access.name).copied().unwrap_or(count + access.name)]
                        .push(instruction);
                }
                writers.extend(
                    accesses.iter().filter(|access| access.writes()).map(|write| (write.name, instruction)),
                );
            }
            writers.into_iter().for_each(|(name, writer)| dependents[writer].push(count + name));
        }
        dependents
    }

    /// For each block, the first that all ways on from it go through. They may only meet by ending.
    fn post_dominators(&self) -> Vec<Option<usize>> {
        // The reversed graph starts at an added block 0, which follows every exit.
        let blank = BasicBlock { dominator: None, ..self.blocks()[0].clone() };
        let lists = vec![Vec::new(); self.blocks().len() + 1];
        let mut reversed = Graph {
            blocks: vec![blank; lists.len()],
            edges: Vec::new(),
            successors: lists.clone(),
            predecessors: lists,
        };
        let exits =
            (0..self.blocks().len()).filter(|&block| self.blocks()[block].exits).map(|block| (0, block + 1));
        for (from, to) in exits.chain(self.edges().iter().map(|edge| (edge.to + 1, edge.from + 1))) {
            reversed.successors[from].push(to);
            reversed.predecessors[to].push(from);
        }
        dominators::find(&mut reversed);
        reversed.blocks[1..].iter().map(|block| block.dominator?.checked_sub(1)).collect()
    }

    /// The blocks between a branch and its meeting point, each with the one successor that leads there, if just one does.
    fn sides(&self, branch: usize, meeting: Option<usize>) -> HashMap<usize, Option<usize>> {
        let mut sides: HashMap<usize, Option<usize>> = HashMap::new();
        let mut pending: Vec<_> =
            self.graph.successors[branch].iter().map(|&first| (first, Some(first))).collect();
        while let Some((block, side)) = pending.pop() {
            let side = match sides.get(&block) {
                _ if Some(block) == meeting => continue,
                Some(&known) if known == side || known.is_none() => continue,
                Some(_) => None,
                None => side,
            };
            sides.insert(block, side);
            pending.extend(self.graph.successors[block].iter().map(|&next| (next, side)));
        }
        sides
    }

    /// The names whose value depends on the side taken, and the steps that finding them took.
    fn names_that_merge(&self, sides: &HashMap<usize, Option<usize>>) -> (Vec<usize>, usize) {
        let (accesses, mut work) = (&self.code.accesses, sides.len());
        let (mut seen, mut merged) = (HashSet::new(), Vec::new());
        for (&block, side) in sides {
            let range = &self.blocks()[block].instructions;
            let [start, end] =
                [range.start, range.end].map(|at| accesses.partition_point(|access| access.instruction < at));
            work += end - start + self.graph.successors[block].len();
            for write in
                accesses[start..end].iter().filter(|access| access.writes() && seen.insert(access.name))
            {
                let name = &self.code.names[write.name];
                work += name.accesses.len();
                let is_elsewhere =
                    |&access: &usize| sides.get(&self.block_of(accesses[access].instruction)) != Some(side);
                // Where the sides mingle, threads may be in different rounds of a loop.
                if side.is_none() && name.writes.len() > 1 || name.accesses.iter().any(is_elsewhere) {
                    merged.push(write.name);
                }
            }
        }
        (merged, work)
    }
}
