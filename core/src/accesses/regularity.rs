//! Whether a few warps stand for all.

use crate::values::{Dependence, Expr, ExprId, Operator, Sign, Values};

/// Whether the warp and the round only move an index as a whole, or flip bits of it, as a swizzle does.
///
/// Otherwise a late warp or round can differ from all before it.
pub(super) fn is_regular(values: &Values, id: ExprId) -> bool {
    let has = |id, kind| values.dependence(id).has(kind);
    let changes = |id| has(id, Dependence::THREAD.with(Dependence::COUNTER));
    let is_power_of_two = |id| values.bounds(id).constant().is_some_and(u64::is_power_of_two);
    let expr = values.expr(id);
    let is_plain = match expr {
        _ if !changes(id) => return true,
        Expr::Binary(Operator::Mul, a, b) => !changes(a) || !changes(b),
        Expr::Binary(Operator::Div(Sign::Unsigned) | Operator::Rem(Sign::Unsigned), a, b) => {
            is_power_of_two(b) && !has(a, Dependence::COUNTER)
        }
        Expr::Binary(Operator::Xor, ..) => !has(id, Dependence::COUNTER),
        Expr::Input(_) | Expr::Sum { .. } | Expr::Extend(..) | Expr::Truncate(_) | Expr::AtLane(..) => true,
        _ => false,
    };
    is_plain && expr.parts().all(|part| is_regular(values, part))
}
