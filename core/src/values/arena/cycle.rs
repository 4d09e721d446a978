//! Numbers that go round with a loop.

use alloc::vec::Vec;

use super::{Arena, Birth};
use crate::{
    isa::WARP_SIZE,
    values::{Bounds, Cycle, Dependence, Evaluator, Expr, ExprId, Input, Lanes},
};

impl Arena {
    pub(in crate::values) fn cycle(&mut self, cycle: Cycle, bits: u32, birth: Birth) -> ExprId {
        self.input(Input::Cycle(cycle), bits, Bounds::range(0, u64::from(cycle.period) - 1), birth)
    }

    /// What is computed from one cycle alone, such as the stage after it, may be another.
    pub(super) fn as_other_cycle(&mut self, id: ExprId) -> Option<ExprId> {
        (self.dependence(id) == Dependence::COUNTER && self.bits(id) >= 8).then_some(())?;
        let mut only = None;
        let mut is_only = |input| matches!(self.expr(input), Expr::Input(Input::Cycle(cycle)) if *only.get_or_insert(cycle) == cycle);
        self.all_inputs(id, Dependence::ANY, &mut is_only).then_some(())?;
        let Cycle { of_loop, divisor, period, .. } = only?;
        let rounds = Some(usize::from(divisor * period)).filter(|&rounds| rounds <= WARP_SIZE)?;
        let outcomes =
            *Evaluator::in_arena(self).evaluate(id, &mut |_| Lanes::from_fn(|round| Some(round as u64)));
        let values: Option<Vec<_>> =
            (0..rounds).map(|round| outcomes.get(round).filter(|&it| it < rounds as u64)).collect();
        Some(self.cycle(fit_cycle(&values?, of_loop)?, self.bits(id), self.birth(id)))
    }
}

/// The cycle that has these values, over and over.
pub(in crate::values) fn fit_cycle(values: &[u64], of_loop: u32) -> Option<Cycle> {
    let (period, length) = (*values.iter().max()? as u8 + 1, values.len() as u8);
    let divisors =
        (1..=length / period).filter(|divisor| period > 1 && length.is_multiple_of(divisor * period));
    let mut cycles = divisors.flat_map(|divisor| {
        (0..divisor * period).map(move |offset| Cycle { of_loop, offset, divisor, period })
    });
    cycles.find(|cycle| (0..).zip(values).all(|(round, &value)| cycle.at(round) == value))
}
