//! What the function's [`Values`](crate::values::Values) add to an operation: its bounds, and a simpler way to say it.

use super::Lowering;
use crate::{
    flow::ValueId,
    lift::{
        ir::{Id, Op},
        ty::Kind,
    },
    values::{Expr, ExprId, Operator, Sign},
};

impl Lowering<'_, '_> {
    /// The best operation for a value that has just been defined.
    pub fn refined(&mut self, value: ValueId, id: Id) -> Id {
        let (bits, is_new) = (self.body[id].bits, self.body[id].instruction == self.instruction);
        let Some(values) =
            self.values.filter(|values| values.bits(values.of_value(value)) == u32::from(bits))
        else {
            return id;
        };
        let expr = values.of_value(value);
        let is_address = self.ranks[id] > 1 || self.body[id].is_pointer;
        let id = match values.expr(expr) {
            _ if is_address || self.body[id].op == Op::Phi || self.body.is_pinned(id) => id,
            Expr::Constant(constant) => self.constant(bits, constant),
            Expr::Binary(operator, a, b) => self.quotient(operator, a, b, id).unwrap_or(id),
            _ => id,
        };
        if (is_new || self.body[id].instruction == self.instruction) && self.body.constant(id).is_none() {
            self.body[id].max = self.body[id].max.min(values.bounds(expr).max);
        }
        self.expressions.insert(expr, id);
        id
    }

    /// A division by a constant, which compilers make of products and shifts.
    fn quotient(&mut self, operator: Operator, a: ExprId, b: ExprId, written: Id) -> Option<Id> {
        let bits = self.body[written].bits;
        let (Operator::Div(sign) | Operator::Rem(sign), Expr::Constant(divisor)) =
            (operator, self.values?.expr(b))
        else {
            return None;
        };
        let kind = if sign == Sign::Signed { Kind::Signed } else { Kind::Unsigned };
        // An expression speaks of the latest round of each loop, so only a value of this very block is sure to be current.
        let is_current = |id: Id| {
            self.body[id].block == self.block || self.body.blocks[self.body[id].block].in_loop.is_none()
        };
        let dividend =
            self.expressions.get(&a).copied().filter(|&it| self.is_available(it) && is_current(it))?;
        let op = if let Operator::Div(_) = operator { Op::Divide(kind) } else { Op::Remainder(kind) };
        let is_shift =
            kind == Kind::Unsigned && divisor.is_power_of_two() && self.body[written].op != Op::Subtract;
        (!is_shift && divisor > 0 && self.body[dividend].bits == bits)
            .then(|| self.binary_with(op, dividend, divisor))
    }
}
