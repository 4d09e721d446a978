//! Which lanes of a warp reach an access.

use alloc::vec::Vec;

use super::sample::Sample;
use crate::{
    lanes::lanes_where,
    values::{Dependence, Expr, ExprId, Input, Operator, Values},
};

/// How many dominators of a block are searched for the conditions that lead to it.
const NEAREST_BRANCHES: usize = 32;

/// The conditions on the way to a block that may differ between lanes, each with the truth that it must have.
pub(super) fn conditions_before(values: &Values, block: usize) -> Vec<(ExprId, bool)> {
    let flow = values.flow();
    let above = core::iter::successors(Some(block), |&block| flow.blocks()[block].dominator);
    let conditions = above.take(NEAREST_BRANCHES).filter_map(|to| {
        let (branch, is_taken) = flow.guarded_edge(flow.only_entrance(to)?, to)?;
        Some((values.condition(branch)?, is_taken))
    });
    conditions
        .filter(|&(id, _)| values.dependence(id).has(Dependence::THREAD.with(Dependence::UNKNOWN)))
        .collect()
}

/// The lanes in which a condition may have a truth. One that is not known may have either.
pub(super) fn lanes_that_may(
    sample: &mut Sample<'_>,
    values: &Values,
    (condition, truth): (ExprId, bool),
) -> u32 {
    match values.expr(condition) {
        Expr::Not(inverse) => lanes_that_may(sample, values, (inverse, !truth)),
        Expr::Binary(operator @ (Operator::And | Operator::Or), a, b) => {
            let [a, b] = [a, b].map(|part| lanes_that_may(sample, values, (part, truth)));
            if (operator == Operator::And) == truth { a & b } else { a | b }
        }
        // Whichever lane is elected, it is just one.
        Expr::Input(Input::Unknown(value)) if truth && values.is_election(value) => 1,
        _ => {
            let outcomes = sample.evaluate(condition);
            lanes_where(|lane| outcomes.get(lane) != Some((!truth).into()))
        }
    }
}
