//! Which lanes of a warp reach an access.

use alloc::vec::Vec;

use super::pattern::PatternFinder;
use crate::{
    lanes::{first_lane, lanes_where},
    values::{Dependence, Expr, ExprId, Input, Operator, Values},
};

/// How many dominators of a block are searched for the conditions that lead to it.
const NEAREST_BRANCHES: usize = 32;

/// The conditions on the way to a block that may differ between lanes, each with the truth that it must have.
pub(super) fn conditions_before(values: &Values, block: usize) -> Vec<(ExprId, bool)> {
    let branches = values.flow().branches_before(block, NEAREST_BRANCHES);
    let conditions = branches.filter_map(|(branch, is_taken)| Some((values.condition(branch)?, is_taken)));
    conditions
        .filter(|&(id, _)| values.dependence(id).has(Dependence::THREAD.with(Dependence::UNKNOWN)))
        .collect()
}

impl PatternFinder<'_, '_> {
    /// The lanes in which a condition may have a truth. One that is not known may have either.
    ///
    /// For `any_moment`, what this warp would find plays no part.
    pub fn lanes_that_may(&mut self, (condition, truth): (ExprId, bool), any_moment: bool) -> u32 {
        let one_lane = 1 << first_lane(self.lanes);
        match self.values.expr(condition) {
            Expr::Not(inverse) => self.lanes_that_may((inverse, !truth), any_moment),
            Expr::Binary(operator @ (Operator::And | Operator::Or), a, b) => {
                let [a, b] = [a, b].map(|part| self.lanes_that_may((part, truth), any_moment));
                if (operator == Operator::And) == truth { a & b } else { a | b }
            }
            // Whichever lane it is, it is just one.
            Expr::Input(Input::Unknown(value)) if truth && self.values.is_election(value) => one_lane,
            Expr::Binary(Operator::Eq, a, b)
                if truth
                    && (any_moment || self.known(condition).is_none())
                    && self.differ_in_each_lane(a, b) =>
            {
                one_lane
            }
            _ if any_moment => u32::MAX,
            _ => {
                let outcomes = self.sample.evaluate(condition);
                lanes_where(|lane| outcomes.get(lane) != Some((!truth).into()))
            }
        }
    }
}
