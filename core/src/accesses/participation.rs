//! Which lanes of a warp reach an access.

use alloc::vec::Vec;

use super::sample::Sample;
use crate::{
    Document,
    flow::Definition,
    isa::{self, Opcode},
    lanes::lanes_where,
    syntax::ast::Instruction,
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
    document: &Document,
    (condition, truth): (ExprId, bool),
) -> u32 {
    match values.expr(condition) {
        Expr::Not(inverse) => lanes_that_may(sample, values, document, (inverse, !truth)),
        Expr::Binary(operator @ (Operator::And | Operator::Or), a, b) => {
            let [a, b] = [a, b].map(|part| lanes_that_may(sample, values, document, (part, truth)));
            if (operator == Operator::And) == truth { a & b } else { a | b }
        }
        // Whichever lane is elected, it is just one.
        Expr::Input(Input::Unknown(value)) if truth => {
            let Definition::Result { instruction, .. } = values.ssa().definition(value) else {
                return u32::MAX;
            };
            let node = document.node(values.flow().instructions()[instruction]).and_then(Instruction::cast);
            let is_election = node.filter(|it| it.opcode() == "elect").and_then(isa::resolve);
            if is_election.is_some_and(|it| it.opcode() == Opcode::ElectSync) { 1 } else { u32::MAX }
        }
        _ => {
            let outcomes = sample.evaluate(condition);
            lanes_where(|lane| outcomes.get(lane) != Some((!truth).into()))
        }
    }
}
