//! Phis, and the conditions under which control takes an edge.

use alloc::vec::Vec;

use super::Builder;
use crate::{
    flow::ValueId,
    values::{Expr, ExprId, Operator, Sign},
};

/// How many dominators of a block are searched for the tests that guard it.
const NEAREST_GUARDS: usize = 8;

/// A phi with more operands stays unknown. All phis of a block together could have the square of the function's length.
pub(super) const MOST_OPERANDS: usize = 64;

impl Builder<'_> {
    /// Gives a phi its expression, and returns the effort.
    pub(super) fn merge(&mut self, phi: ValueId, block: usize) -> usize {
        if let Some(merged) = self.merged(phi, block) {
            self.define(phi, merged);
        } else {
            let first = self
                .ssa
                .operands(phi)
                .take(MOST_OPERANDS)
                .find_map(|operand| self.exprs[operand.value.index()]);
            let is_new = self.exprs[phi.index()].is_none();
            let unknown = self.value(phi, first.map_or(32, |it| self.arena.bits(it)));
            if is_new
                && self.flow.loop_headed_by(block).is_some()
                && !self.is_clobbered[self.ssa.name_of(phi)]
            {
                self.arena.mark_carried(unknown);
            }
        }
        2 + self.flow.predecessors(block).len().min(MOST_OPERANDS)
    }

    /// The one expression of all operands, or a choice between two by the branch that dominates the block.
    fn merged(&mut self, phi: ValueId, block: usize) -> Option<ExprId> {
        let (flow, fork) = (self.flow, self.flow.blocks()[block].dominator?);
        (flow.predecessors(block).len() <= MOST_OPERANDS).then_some(())?;
        let (mut by_side, mut common, mut is_gated) = ([None; 2], None, true);
        for operand in self.ssa.operands(phi) {
            let from = operand.from?;
            if !flow.blocks()[from].is_reachable {
                continue;
            }
            (self.order.ranks[from] < self.order.ranks[block]).then_some(())?;
            let expr = self.value(operand.value, 32);
            // What only one side defines may be missing or stale here.
            let born_in = self.arena.birth(expr).checked_sub(1).map(|rank| self.order.blocks[rank as usize]);
            born_in.is_none_or(|born_in| flow.dominates(born_in, fork)).then_some(())?;
            common = Some(common.unwrap_or(Some(expr)).filter(|&other| other == expr));
            let leads_here = |&side: &usize| {
                if from == fork {
                    side == block
                } else {
                    flow.predecessors(side) == [fork] && flow.dominates(side, from)
                }
            };
            match flow.successors(fork).iter().take(2).position(leads_here) {
                Some(side) => is_gated &= *by_side[side].get_or_insert(expr) == expr,
                None => is_gated = false,
            }
        }
        if let Some(Some(common)) = common {
            return Some(common);
        }
        let (a, b) = by_side[0]
            .zip(by_side[1])
            .filter(|&(a, b)| is_gated && self.arena.bits(a) == self.arena.bits(b))?;
        let condition = self.edge_condition(fork, flow.successors(fork)[0])?;
        Some(self.arena.select(condition, a, b))
    }

    /// What the nearest branches before a block have found to be true.
    pub(super) fn guards_of(&mut self, block: usize) -> Vec<ExprId> {
        self.flow.branches_before(block, NEAREST_GUARDS).filter_map(|branch| self.outcome(branch)).collect()
    }

    /// Whether a value, read as signed, cannot be negative in a block.
    pub(super) fn is_known_non_negative(&mut self, value: ExprId, block: usize) -> bool {
        let guards = self.guards_of(block);
        let (arena, less) = (&self.arena, Operator::Less(Sign::Signed));
        let is_non_negative = |id| arena.bounds(id).is_non_negative(arena.bits(id));
        let is_at_most_value = |(low, high)| high == value && is_non_negative(low);
        is_non_negative(value)
            || guards.into_iter().any(|guard| match arena.expr(guard) {
                Expr::Not(inverse) => {
                    arena.as_binary(inverse, less).is_some_and(|(high, low)| is_at_most_value((low, high)))
                }
                _ => arena.as_binary(guard, less).is_some_and(is_at_most_value),
            })
    }

    /// What is true when control goes from a block that ends in a guarded `bra`, `ret` or `exit` to a successor.
    pub(super) fn edge_condition(&mut self, from: usize, to: usize) -> Option<ExprId> {
        self.outcome(self.flow.guarded_edge(from, to)?)
    }

    /// What is true when a guarded branch is taken, or is not.
    fn outcome(&mut self, (branch, is_taken): (usize, bool)) -> Option<ExprId> {
        let condition = self.conditions[branch]?;
        Some(if is_taken { condition } else { self.arena.not(condition) })
    }
}
