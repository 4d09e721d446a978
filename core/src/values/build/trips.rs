//! How often loops go round.

use alloc::vec::Vec;

use super::Builder;
use crate::{
    isa::WARP_SIZE,
    paced::filled,
    task::Pace,
    values::{
        CountedLoop, Dependence, Evaluator, Expr, ExprId, Input, Lanes, Operator, Sign, TripCount,
        arena::Substitution,
    },
};

/// An edge that leaves more loops than this at once is taken to leave all around it.
const DEEPEST_EXIT: usize = 32;

/// How many of the ways out of one loop are looked at for its count.
const MOST_TESTS: usize = 16;

/// The ways out of a loop.
#[derive(Clone, Default)]
struct Exits {
    count: usize,
    /// The blocks that have one and are in no inner loop, each with the successor that stays.
    tests: Vec<(usize, usize)>,
}

impl Builder<'_> {
    pub(super) async fn count_trips(&mut self, loops: &mut [CountedLoop], pace: &Pace) {
        let (flow, mut exits) = (self.flow, filled(Exits::default(), loops.len(), pace).await);
        let mut has_deep_exit = false;
        for (from, block) in flow.blocks().iter().enumerate() {
            let Some(own) = block.innermost_loop else { continue };
            // An edge enters at most one loop, so it ends at most one level deeper than any that it stays in.
            let is_in =
                |block, of_loop| flow.loops_around(block).take(DEEPEST_EXIT + 2).any(|it| it == of_loop);
            let ends = flow.successors(from).iter().map(|&to| Some(to)).chain(block.exits.then_some(None));
            for to in ends {
                let left = flow.loops_around(from).take_while(|&it| to.is_none_or(|to| !is_in(to, it)));
                for (index, of_loop) in left.take(DEEPEST_EXIT + 1).enumerate() {
                    exits[of_loop].count += 1;
                    has_deep_exit |= index == DEEPEST_EXIT;
                }
                if let Some(to) = to.filter(|&to| is_in(to, own)) {
                    let leaves =
                        block.exits || flow.successors(from).iter().take(2).any(|&other| !is_in(other, own));
                    exits[own].tests.extend(leaves.then_some((from, to)));
                }
                pace.spend(4).await;
            }
        }
        for (of_loop, exits) in exits.into_iter().enumerate() {
            let may_leave_early = exits.count > 1 || has_deep_exit;
            for (from, to) in exits.tests.into_iter().take(MOST_TESTS) {
                let own = &mut loops[of_loop];
                if let Some(stays) =
                    self.test_of_every_round(of_loop, from, to).filter(|_| own.trips.is_none())
                {
                    (own.condition, own.trips) =
                        (Some(stays), self.trips(of_loop, (from, to), stays, may_leave_early));
                }
                pace.spend(32 + flow.predecessors(flow.loops()[of_loop].header).len()).await;
            }
        }
    }

    /// The condition of an edge that stays in a loop, if every round comes to its test.
    fn test_of_every_round(&mut self, of_loop: usize, from: usize, to: usize) -> Option<ExprId> {
        let (flow, header) = (self.flow, self.flow.loops()[of_loop].header);
        let mut latches = flow.predecessors(header).iter().filter(|&&latch| flow.dominates(header, latch));
        latches.all(|&latch| flow.dominates(from, latch)).then(|| self.edge_condition(from, to))?
    }

    /// The count that follows from such an edge.
    fn trips(
        &mut self,
        of_loop: usize,
        (from, to): (usize, usize),
        stays: ExprId,
        may_leave_early: bool,
    ) -> Option<TripCount> {
        let (flow, header) = (self.flow, self.flow.loops()[of_loop].header);
        let only_jumps_back = flow.blocks()[to].instructions.len() == 1 && flow.successors(to) == [header];
        let tests_first = to != header && !only_jumps_back;
        let count = self
            .by_formula(stays, of_loop, tests_first)
            .or_else(|| self.by_trial(stays, of_loop, tests_first))?;
        let test = flow.guarded_edge(from, to)?.0;
        self.arena.is_within_limit(count).then_some(TripCount { count, test, tests_first, may_leave_early })
    }

    fn by_formula(&mut self, stays: ExprId, of_loop: usize, tests_first: bool) -> Option<ExprId> {
        let (gap, must_hit_zero) = self.gap(stays)?;
        let (bits, counter) = (self.arena.bits(gap), self.counter(of_loop, self.arena.bits(gap)));
        let [mut first, second] = [0, 1].map(|round| {
            let mut at_round = Substitution::new(Dependence::COUNTER);
            at_round.replace(counter, self.arena.constant(bits, round));
            at_round.apply(&mut self.arena, gap).filter(|&it| self.arena.birth(it) < self.loop_birth(of_loop))
        });
        let mut step = self.arena.subtract(first?, second?);
        let moved = self.arena.binary(Operator::Mul, step, counter);
        (self.arena.subtract(first?, moved) == gap).then_some(())?;
        let sum = self.arena.linear(step);
        if Sign::Signed.read(sum.terms.first().map_or(sum.constant, |term| term.factor), bits) <= 0 {
            (must_hit_zero && self.arena.as_constant(step) != Some(0)).then_some(())?;
            (first, step) = (Some(self.arena.scale(first?, u64::MAX)), self.arena.scale(step, u64::MAX));
        }
        let distance = if tests_first { first? } else { self.arena.add_multiple(first?, 1, step) };
        if must_hit_zero {
            return Some(self.arena.binary(Operator::Div(Sign::Signed), distance, step));
        }
        let rounds = self.arena.binary(Operator::DivCeil, distance, step);
        let is_guarded = self.is_known_positive(distance, self.flow.loops()[of_loop].header);
        Some(if is_guarded {
            rounds
        } else {
            self.arena.binary_with(Operator::Max(Sign::Signed), rounds, (!tests_first).into())
        })
    }

    /// What is positive while a comparison holds or, if the flag is set, what is not zero.
    fn gap(&mut self, condition: ExprId) -> Option<(ExprId, bool)> {
        let (comparison, holds) = match self.arena.expr(condition) {
            Expr::Not(inverse) => (inverse, false),
            _ => (condition, true),
        };
        Some(match (self.arena.expr(comparison), holds) {
            (Expr::Binary(Operator::Less(_), a, b), true) => (self.arena.subtract(b, a), false),
            (Expr::Binary(Operator::Less(_), a, b), false) => {
                let difference = self.arena.subtract(a, b);
                (self.arena.add_constant(difference, 1), false)
            }
            (Expr::Binary(Operator::Eq, a, b), false) if self.arena.bits(a) > 1 => {
                (self.arena.subtract(b, a), true)
            }
            _ => return None,
        })
    }

    /// Whether a branch before a block lets control come there only if a distance is positive.
    fn is_known_positive(&mut self, distance: ExprId, block: usize) -> bool {
        self.guards_of(block).into_iter().any(|guard| self.gap(guard) == Some((distance, false)))
    }

    /// Tries the first rounds, if the test depends on nothing but the counter.
    fn by_trial(&mut self, stays: ExprId, of_loop: usize, tests_first: bool) -> Option<ExprId> {
        let rounds = Lanes::from_fn(|lane| Some(lane as u64));
        let mut inputs =
            |input| if input == Input::Counter(of_loop as u32) { rounds } else { Lanes::UNKNOWN };
        let outcomes = *Evaluator::in_arena(&self.arena).evaluate(stays, &mut inputs);
        let last = (0..WARP_SIZE).find(|&round| outcomes.get(round) != Some(1))?;
        outcomes.get(last).map(|_| self.arena.constant(32, last as u64 + u64::from(!tests_first)))
    }
}
