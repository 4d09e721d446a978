//! Uniformity: which values can differ between the threads that run an instruction together.
//!
//! The solver passes differences from values to their users (data dependence). A branch whose condition differs adds
//! more (sync dependence). Threads that part there may meet again at any block that both sides lead to, and they have
//! met at the latest at the branch's immediate post-dominator. The blocks before that are the branch's region, and only
//! a name that the region writes can come to differ:
//!
//! - Its phis differ in blocks that several sides lead to.
//! - Its values differ for users beyond the side that defines them. That covers the phis of the post-dominator, and
//!   values that threads take out of a loop in different rounds. Inside such a loop, the counter stays uniform.

use alloc::vec::Vec;

use super::{Direction, Flow, Solver, Ssa, ValueId, Vertex, adjacency::AdjacencyLists, dominators};
use crate::{
    isa::{RegisterVariation, SpecialRegister, Variation},
    model::{Origin, SymbolTable},
    paced::{Paced, filled, sort},
    syntax::Node,
    task::Pace,
};

/// How many steps all regions may take together: so many for each block and access, and so many at most. Regions
/// overlap, so their sum can be the square of the function's length.
const STEPS_EACH: usize = 256;
const MOST_STEPS: usize = 1 << 26;

/// What differs between threads.
pub(crate) struct Uniformity<'a> {
    /// `None` if the function is too large for SSA form.
    differs: Option<Solver<'a, bool>>,
    /// If not, the steps or the targets of indexed branches ran out, and more may differ.
    is_complete: bool,
    /// By block: the first branch in the text that sends only some threads there.
    pub split_by: Vec<Option<usize>>,
}

impl Uniformity<'_> {
    /// Whether it is known that all threads get the same from an instruction, or branch there in the same way.
    pub fn is_uniform(&self, instruction: usize) -> bool {
        self.is_same(Vertex::Instruction(instruction))
    }

    /// Whether it is known that all threads that define a value together give it the same.
    pub fn is_uniform_value(&self, value: ValueId) -> bool {
        self.is_same(Vertex::Value(value))
    }

    fn is_same(&self, vertex: Vertex) -> bool {
        self.is_complete && self.differs.as_ref().is_some_and(|differs| !differs.fact(vertex))
    }
}

/// Which successors of a branch lead to a block before its post-dominator.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Outside,
    One(usize),
    Several,
}

/// The blocks between one branch and its immediate post-dominator. The space is used again for the next branch.
struct BranchRegion<'a> {
    ssa: Ssa<'a>,
    /// The block that ends with the branch.
    branch: usize,
    blocks: Vec<usize>,
    /// By block: the latest branch whose region had it, and its side there.
    sides: Vec<(usize, Side)>,
    /// By name: the latest branch whose region writes it.
    written: Vec<usize>,
    /// The blocks that an edge from outside enters, by their numbers in the dominator forest, ascending.
    entrances: Vec<usize>,
    /// The work on all regions so far.
    steps: usize,
}

impl Flow {
    /// How an instruction's results differ between threads, whatever its operands are.
    pub(crate) fn variation(&self, instruction: usize) -> Variation {
        self.code.variations[instruction]
    }

    /// Follows every difference between the threads of a block. `item` is the function of this flow.
    pub(crate) async fn thread_uniformity(&self, item: Node<'_>, pace: &Pace) -> Uniformity<'_> {
        let (symbols, mut sources) = (SymbolTable::read(item, pace).await, Vec::new());
        let differs = |node: Node<'_>| match symbols.symbol(node) {
            // Each thread passes a device function its own arguments.
            Some(symbol) => {
                symbol.meaning.storage().is_some_and(|storage| storage.origin == Origin::Parameter)
            }
            None => SpecialRegister::from_name(node.text())
                .is_some_and(|it| it.variation() != RegisterVariation::Uniform),
        };
        for name in 0..self.name_count() {
            let mentions = self.code.mentions[name].iter().map(|&index| &self.code.accesses[index]);
            if mentions.clone().next().and_then(|first| item.document().node(first.node)).is_some_and(differs)
            {
                sources.extend(mentions.map(|access| access.instruction));
            }
            pace.spend(1).await;
        }
        let is_source =
            |index| sources.extend((self.variation(index) == Variation::PerThread).then_some(index));
        (0..self.instructions().len()).for_each_paced(pace, is_source).await;
        let uniformity = self.uniformity(&sources, &|_, _| false, pace).await;
        // What an unknown instruction writes is unknown too.
        Uniformity { is_complete: uniformity.is_complete && self.unresolved().is_empty(), ..uniformity }
    }

    /// Follows the differences between threads that start at some instructions.
    ///
    /// [`Uniformity::split_by`] names only the branches whose blocks `is_listed` accepts, given their successors.
    pub(crate) async fn uniformity(
        &self,
        sources: &[usize],
        is_listed: &dyn Fn(usize, &[usize]) -> bool,
        pace: &Pace,
    ) -> Uniformity<'_> {
        let mut split_by = filled(None, self.blocks().len(), pace).await;
        let Some(ssa) = self.ssa_paced(&pace.stage(0.0..0.0)).await else {
            return Uniformity { differs: None, is_complete: false, split_by };
        };
        let post_dominators = self.post_dominators(pace).await;
        let mut region = BranchRegion {
            ssa,
            branch: 0,
            blocks: Vec::new(),
            sides: filled((usize::MAX, Side::Outside), self.blocks().len(), pace).await,
            written: filled(usize::MAX, self.code.names.len() + 1, pace).await,
            entrances: Vec::new(),
            steps: 0,
        };
        // An instruction with a uniform result still writes it only for the threads that pass its guard.
        let passes_on = |from: Vertex, to: Vertex| match to {
            Vertex::Instruction(index) if self.variation(index) == Variation::Uniform => {
                ssa.guard(index).map(Vertex::Value) == Some(from)
            }
            _ => true,
        };
        let mut differs = Solver::new(ssa, Direction::Forward);
        for &index in sources {
            differs.raise(Vertex::Instruction(index), &(self.variation(index) != Variation::Uniform));
            pace.spend(1).await;
        }
        let allowed =
            STEPS_EACH.saturating_mul(self.blocks().len() + self.code.accesses.len()).min(MOST_STEPS);
        let (mut done, mut is_complete) = (0, !self.code.lacks_targets);
        loop {
            differs.solve_paced(&|_, from, to| passes_on(from, to), &pace.stage(0.0..0.3)).await;
            let Some(vertex) = differs.nth_reached(done) else { break };
            done += 1;
            pace.spend(1).await;
            let Some((instruction, block)) = self.reachable_jump(vertex) else { continue };
            if region.steps > allowed {
                is_complete = false;
                break;
            }
            region.find(block, post_dominators[block], pace).await;
            region.add_differences(&mut differs, &passes_on, pace).await;
            if is_listed(block, &self.graph.successors[block]) {
                for &block in &region.blocks {
                    if region.side(block) != Side::Several {
                        split_by[block] = Some(instruction.min(split_by[block].unwrap_or(usize::MAX)));
                    }
                    pace.spend(1).await;
                }
            }
            pace.report(region.steps, allowed);
        }
        Uniformity { differs: Some(differs), is_complete, split_by }
    }

    /// The instruction and block of a vertex, if it is a branch, return or exit that threads can reach.
    fn reachable_jump(&self, vertex: Vertex) -> Option<(usize, usize)> {
        let Vertex::Instruction(instruction) = vertex else { return None };
        self.code.jumps.binary_search_by_key(&instruction, |jump| jump.instruction).ok()?;
        let block = self.block_of(instruction);
        self.blocks()[block].is_reachable.then_some((instruction, block))
    }

    /// For each block, the first that all paths from it to an exit go through, if there is one.
    async fn post_dominators(&self, pace: &Pace) -> Vec<Option<usize>> {
        // The reversed graph starts at an added block 0, which follows every exit.
        let (blocks, edges) = (self.blocks(), self.edges());
        let edge = |index: usize| match index.checked_sub(blocks.len()) {
            None => blocks[index].exits.then_some((0, index + 1)),
            Some(index) => Some((edges[index].to + 1, edges[index].from + 1)),
        };
        let (successors, predecessors) =
            AdjacencyLists::both_ways(blocks.len() + 1, blocks.len() + edges.len(), &edge, pace).await;
        let forest = dominators::forest(&successors, &predecessors, pace).await;
        (1..=blocks.len()).map(|node| forest.reachable_parent(node)?.checked_sub(1)).collect_paced(pace).await
    }
}

impl BranchRegion<'_> {
    fn side(&self, block: usize) -> Side {
        let (branch, side) = self.sides[block];
        if branch == self.branch { side } else { Side::Outside }
    }

    /// Makes this the region of another branch.
    async fn find(&mut self, branch: usize, post_dominator: Option<usize>, pace: &Pace) {
        let (ssa, flow) = (self.ssa, self.ssa.flow);
        self.branch = branch;
        self.blocks.clear();
        self.entrances.clear();
        // Each has blocks still to enter, and their side. The branch's own successors each start one.
        let mut pending = alloc::vec![(flow.graph.successors[branch].iter(), None)];
        while let Some((rest, side)) = pending.last_mut() {
            pace.spend(1).await;
            let Some(&block) = rest.next() else {
                pending.pop();
                continue;
            };
            let side = side.unwrap_or(Side::One(block));
            let side = match self.side(block) {
                _ if Some(block) == post_dominator => continue,
                known if known == side || known == Side::Several => continue,
                Side::Outside => {
                    self.blocks.push(block);
                    side
                }
                _ => Side::Several,
            };
            self.sides[block] = (branch, side);
            pending.push((flow.graph.successors[block].iter(), Some(side)));
        }
        for &block in &self.blocks {
            let predecessors = &flow.graph.predecessors[block];
            self.steps += flow.graph.successors[block].len() + predecessors.len();
            if predecessors.iter().any(|&from| self.is_entered_from(from)) {
                self.entrances.push(flow.dominators.number[block]);
            }
            pace.spend(1 + predecessors.len() / 4).await;
            for value in ssa.defined_in(block) {
                if ssa.write_of(value).is_some() {
                    self.written[ssa.name_of(value)] = branch;
                }
                pace.spend(1).await;
            }
        }
        sort(&mut self.entrances, pace).await;
    }

    /// Whether threads that take an edge from this block come from outside.
    fn is_entered_from(&self, block: usize) -> bool {
        self.side(block) == Side::Outside && self.ssa.flow.blocks()[block].is_reachable
    }

    /// Whether threads can leave the region and come back with the values of a block, without passing it again.
    fn dominates_an_entrance(&self, block: usize) -> bool {
        let tree = &self.ssa.flow.dominators;
        let number = tree.number[block];
        let next = self.entrances.partition_point(|&entrance| entrance <= number);
        self.entrances.get(next).is_some_and(|&entrance| entrance < tree.end[number])
    }

    fn defines(&self, value: ValueId) -> bool {
        self.ssa.block_of(value).is_some_and(|block| self.side(block) != Side::Outside)
    }

    /// Raises what differs because threads part at the branch.
    async fn add_differences(
        &mut self,
        differs: &mut Solver<'_, bool>,
        passes_on: &dyn Fn(Vertex, Vertex) -> bool,
        pace: &Pace,
    ) {
        let ssa = self.ssa;
        for &block in &self.blocks {
            let (side, is_bypassed) = (self.side(block), self.dominates_an_entrance(block));
            for value in ssa.defined_in(block) {
                self.steps += 1;
                pace.spend(1).await;
                let vertex = Vertex::Value(value);
                if self.written[ssa.name_of(value)] != self.branch || *differs.fact(vertex) {
                    continue;
                }
                for operand in ssa.operands(value) {
                    // A value of the region that comes back from outside has passed the post-dominator.
                    let comes_back = self.defines(operand.value)
                        && operand.from.is_some_and(|from| self.is_entered_from(from));
                    differs.raise(vertex, &(side == Side::Several || comes_back));
                    self.steps += 1;
                    pace.spend(1).await;
                }
                for user in ssa.users(vertex) {
                    let at = match user {
                        Vertex::Instruction(index) => ssa.flow.block_of(index),
                        Vertex::Value(other) => ssa.block_of(other).unwrap_or(block),
                    };
                    let is_beyond = self.side(at) != side || is_bypassed && at != block;
                    differs.raise(user, &(is_beyond && passes_on(vertex, user)));
                    self.steps += 1;
                    pace.spend(1).await;
                }
            }
            pace.spend(1).await;
        }
    }
}
