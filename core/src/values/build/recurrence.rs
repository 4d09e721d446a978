//! Closed forms for the phis of a loop's header: each as an expression over the loop's counter.

use alloc::vec::Vec;

use hashbrown::{HashMap, HashSet};

use super::{Builder, merge::MOST_OPERANDS};
use crate::{
    flow::ValueId,
    task::Pace,
    values::{
        Bounds, Cycle, Dependence, Evaluator, Expr, ExprId, Input, Lanes, Operator, Sign,
        arena::{Birth, Substitution, fit_cycle},
    },
};

/// What changes from round to round.
const VARYING: Dependence = Dependence::UNKNOWN.with(Dependence::COUNTER);

/// A cycle is looked for in so many rounds, among so many phis that feed one another.
const LONGEST_CYCLE: usize = 64;
const MOST_PHIS_IN_A_CYCLE: usize = 4;

/// A register that loop after loop advances becomes an unknown again, once it sums the counters of so many.
const MOST_COUNTERS: usize = 6;

/// No loop goes round so often.
const MOST_ROUNDS: u64 = 1 << 62;

#[derive(Clone, Copy)]
struct Recurrence {
    /// The unknown that has stood for it so far.
    phi: ExprId,
    start: ExprId,
    /// What the next round gets.
    next: ExprId,
}

impl Builder<'_> {
    pub(super) fn counter(&mut self, of_loop: usize, bits: u32) -> ExprId {
        let (bounds, birth) = (Bounds::range(0, MOST_ROUNDS), self.loop_birth(of_loop));
        let counter = self.arena.input(Input::Counter(of_loop as u32), 64, bounds, birth);
        self.arena.resize(counter, Sign::Unsigned, bits)
    }

    /// What is born before this does not change in the loop.
    pub(super) fn loop_birth(&self, of_loop: usize) -> Birth {
        self.birth_in(self.flow.loops()[of_loop].header)
    }

    /// Adds the closed forms of a loop's phis to those of the loops before and around it.
    pub(super) async fn solve_loop(&mut self, of_loop: usize, closed: &mut Substitution, pace: &Pace) {
        let (header, birth) = (self.flow.loops()[of_loop].header, self.loop_birth(of_loop));
        let (mut open, mut solved) = (Vec::new(), HashSet::new());
        let operands = self.flow.predecessors(header).len();
        for phi in self.ssa.phis(header).take_while(|_| operands <= MOST_OPERANDS) {
            open.extend(self.recurrence(phi, header, closed));
            pace.spend(2 + operands).await;
        }
        let by_phi: HashMap<_, _> = open.iter().map(|it| (it.phi, *it)).collect();
        for recurrence in &open {
            let form = self.linear(recurrence, of_loop, closed);
            let form = form.or_else(|| self.geometric(recurrence, of_loop));
            let (form, effort) =
                form.map_or_else(|| self.periodic(recurrence, of_loop, &by_phi, closed), |it| (Some(it), 0));
            if let Some(form) = form {
                closed.replace(recurrence.phi, form);
                solved.insert(recurrence.phi);
            }
            pace.spend(8 + effort).await;
        }
        // What is left may only keep something from the round before.
        for recurrence in open.iter().filter(|it| !solved.contains(&it.phi)) {
            let is_solved = &mut |input| self.arena.birth(input) < birth || solved.contains(&input);
            if self.arena.all_inputs(recurrence.next, VARYING, is_solved)
                && let Some(next) = closed.apply(&mut self.arena, recurrence.next)
                && let Some(form) = self.delayed(recurrence.start, next, of_loop)
            {
                closed.replace(recurrence.phi, form);
            }
            pace.spend(8).await;
        }
    }

    fn recurrence(&mut self, value: ValueId, header: usize, closed: &mut Substitution) -> Option<Recurrence> {
        let phi =
            self.exprs[value.index()].filter(|&it| self.arena.dependence(it).has(Dependence::CARRIED))?;
        let (bits, mut ends) = (self.arena.bits(phi), [None; 2]);
        for operand in self.ssa.operands(value) {
            if operand.from.is_none_or(|from| self.flow.blocks()[from].is_reachable) {
                let is_back = operand.from.is_some_and(|from| self.flow.dominates(header, from));
                let expr = self.value(operand.value, bits);
                (*ends[usize::from(is_back)].get_or_insert(expr) == expr && self.arena.bits(expr) == bits)
                    .then_some(())?;
            }
        }
        let start = ends[0].filter(|&start| self.arena.birth(start) < self.birth_in(header))?;
        Some(Recurrence { phi, start: closed.apply(&mut self.arena, start)?, next: ends[1]? })
    }

    fn linear(
        &mut self,
        &Recurrence { phi, start, next }: &Recurrence,
        of_loop: usize,
        closed: &mut Substitution,
    ) -> Option<ExprId> {
        if next == phi {
            return Some(start);
        }
        let bits = self.arena.bits(phi);
        (bits > 1 && self.arena.linear(next).factor_of(phi) == 1).then_some(())?;
        let step = Some(self.arena.subtract(next, phi))
            .filter(|&it| self.arena.birth(it) < self.loop_birth(of_loop))?;
        let (step, counter) = (closed.apply(&mut self.arena, step)?, self.counter(of_loop, bits));
        let is_counted = |part: &ExprId| self.arena.dependence(*part).has(Dependence::COUNTER);
        (self.arena.expr(start).parts().filter(is_counted).count() < MOST_COUNTERS).then_some(())?;
        let moved = self.arena.binary(Operator::Mul, step, counter);
        Some(self.arena.add_multiple(start, 1, moved)).filter(|&it| self.arena.is_within_limit(it))
    }

    /// A value that each round shifts by one bit.
    fn geometric(&mut self, &Recurrence { phi, start, next }: &Recurrence, of_loop: usize) -> Option<ExprId> {
        let applied = match self.arena.expr(next) {
            Expr::Binary(operator, a, b) if a == phi => Some((operator, self.arena.as_constant(b))),
            _ => None,
        };
        let is = |operator, amount| applied == Some((operator, Some(amount)));
        let operator = match self.arena.as_multiple(next) {
            (2, doubled) if doubled == phi => Operator::Shl,
            _ if is(Operator::Div(Sign::Unsigned), 2) => Operator::Shr(Sign::Unsigned),
            _ if is(Operator::Shr(Sign::Signed), 1) => Operator::Shr(Sign::Signed),
            _ if is(Operator::Div(Sign::Signed), 2)
                && self.is_known_non_negative(start, self.flow.loops()[of_loop].header) =>
            {
                Operator::Shr(Sign::Unsigned)
            }
            _ => return None,
        };
        let counter = self.counter(of_loop, 64);
        Some(self.arena.binary(operator, start, counter))
    }

    /// A value that goes through a few constants again and again, with the effort of finding out.
    fn periodic(
        &mut self,
        recurrence: &Recurrence,
        of_loop: usize,
        by_phi: &HashMap<ExprId, Recurrence>,
        closed: &mut Substitution,
    ) -> (Option<ExprId>, usize) {
        let Some(system) = self.closed_system(recurrence, by_phi) else { return (None, 0) };
        let form = self.one_period(&system).and_then(|period| fit_cycle(&period, of_loop as u32)).and_then(
            |cycle| {
                let next = self.cycle(cycle, self.arena.bits(recurrence.phi));
                closed.replace(recurrence.next, next);
                self.delayed(recurrence.start, next, of_loop)
            },
        );
        (form, 4 * LONGEST_CYCLE)
    }

    /// A phi and those that feed it, if they all start as constants and depend on nothing else.
    fn closed_system(
        &self,
        first: &Recurrence,
        by_phi: &HashMap<ExprId, Recurrence>,
    ) -> Option<Vec<Recurrence>> {
        let (mut system, mut done) = (alloc::vec![*first], 0);
        while let Some(&Recurrence { start, next, .. }) = system.get(done) {
            let mut add = |input| {
                let is_new = system.iter().all(|it| it.phi != input);
                !is_new
                    || system.len() < MOST_PHIS_IN_A_CYCLE
                        && by_phi.get(&input).inspect(|&&it| system.push(it)).is_some()
            };
            let is_plain = self.arena.as_constant(start).is_some() && self.arena.bits(start) >= 8;
            (is_plain && self.arena.all_inputs(next, Dependence::ANY, &mut add)).then_some(())?;
            done += 1;
        }
        // A constant is no cycle, and no expression of its own that could be replaced.
        self.arena.dependence(first.next).has(Dependence::CARRIED).then_some(system)
    }

    /// What the first of a system hands on in each round, until all repeats.
    fn one_period(&self, system: &[Recurrence]) -> Option<Vec<u64>> {
        let mut evaluator = Evaluator::in_arena(&self.arena);
        let mut advance = |state: &[u64]| {
            let mut inputs = |input| {
                let own = system.iter().position(|it| self.arena.expr(it.phi) == Expr::Input(input));
                own.map_or(Lanes::UNKNOWN, |own| Lanes::uniform(state[own]))
            };
            evaluator.clear();
            system
                .iter()
                .map(|it| evaluator.evaluate(it.next, &mut inputs).get(0))
                .collect::<Option<Vec<_>>>()
        };
        let first = advance(&system.iter().map(|it| self.arena.bounds(it.start).min).collect::<Vec<_>>())?;
        let (mut state, mut period) = (first.clone(), Vec::new());
        while period.len() < LONGEST_CYCLE && state[0] < LONGEST_CYCLE as u64 {
            period.push(state[0]);
            state = advance(&state)?;
            if state == first {
                return Some(period);
            }
        }
        None
    }

    fn cycle(&mut self, cycle: Cycle, bits: u32) -> ExprId {
        // Whoever explains the cycle needs the counter.
        self.counter(cycle.of_loop as usize, 64);
        self.arena.cycle(cycle, bits, self.loop_birth(cycle.of_loop as usize))
    }

    /// `start` in the first round, and afterwards what `next` was in the round before.
    fn delayed(&mut self, start: ExprId, next: ExprId, of_loop: usize) -> Option<ExprId> {
        let (mut inputs, birth) = (Vec::new(), self.loop_birth(of_loop));
        self.arena.all_inputs(next, Dependence::COUNTER, &mut |input| {
            inputs.extend((self.arena.birth(input) == birth).then_some(input));
            true
        });
        let (mut earlier, mut at_first) =
            (Substitution::new(Dependence::COUNTER), Substitution::new(Dependence::COUNTER));
        for input in inputs {
            let bits = self.arena.bits(input);
            let (before, before_first) = match self.arena.expr(input) {
                Expr::Input(Input::Cycle(cycle)) => {
                    let rounds = cycle.divisor * cycle.period;
                    let before = Cycle { offset: (cycle.offset + rounds - 1) % rounds, ..cycle };
                    (self.cycle(before, bits), before.at(0))
                }
                _ => (self.arena.add_constant(input, u64::MAX), u64::MAX),
            };
            earlier.replace(input, before);
            at_first.replace(input, self.arena.constant(bits, before_first));
        }
        let before = earlier.apply(&mut self.arena, next)?;
        if at_first.apply(&mut self.arena, next) == Some(start) {
            return Some(before);
        }
        let counter = self.counter(of_loop, 64);
        let is_first = self.arena.binary_with(Operator::Eq, counter, 0);
        Some(self.arena.select(is_first, start, before)).filter(|&it| self.arena.is_within_limit(it))
    }
}
