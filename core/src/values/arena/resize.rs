//! Changes of width.

use super::{Arena, sum::Linear};
use crate::values::{Expr, ExprId, Input, Operator, Sign, low_bits};

impl Arena {
    /// Extends or truncates.
    pub fn resize(&mut self, a: ExprId, sign: Sign, bits: u32) -> ExprId {
        let from = self.bits(a);
        match self.expr(a) {
            _ if bits == from => a,
            Expr::Constant(value) => self.constant(bits, sign.read(value, from) as u64),
            Expr::Input(cycle @ Input::Cycle(_)) if bits >= 8 => {
                self.input(cycle, bits, self.bounds(a), self.birth(a))
            }
            _ if bits < from => self.truncate(a, bits),
            _ => self.extend(a, if self.is_non_negative(a) { Sign::Unsigned } else { sign }, bits),
        }
    }

    fn extend(&mut self, a: ExprId, sign: Sign, bits: u32) -> ExprId {
        let from = self.bits(a);
        match self.expr(a) {
            Expr::Extend(first, x) if first == sign || first == Sign::Unsigned => self.resize(x, first, bits),
            Expr::Truncate(x) if sign == Sign::Unsigned => {
                let low = self.binary_with(Operator::And, x, low_bits(from));
                if self.bits(x) == bits { low } else { self.intern(Expr::Extend(sign, a), bits) }
            }
            _ => self.intern(Expr::Extend(sign, a), bits),
        }
    }

    fn truncate(&mut self, a: ExprId, bits: u32) -> ExprId {
        let low = |arena: &mut Self, id| arena.resize(id, Sign::Unsigned, bits);
        match self.expr(a) {
            Expr::Extend(sign, x) => self.resize(x, sign, bits),
            Expr::Truncate(x) => low(self, x),
            Expr::Input(input @ (Input::Variable(_) | Input::Counter(_))) if bits >= 32 => {
                let bounds = self.bounds(a).resized(Sign::Unsigned, self.bits(a), bits);
                self.input(input, bits, bounds, self.birth(a))
            }
            Expr::Sum { .. } => {
                let (wide, mut sum) = (self.linear(a), Linear::zero(bits));
                sum.add_constant(wide.constant);
                for term in wide.terms {
                    let narrow = low(self, term.expr);
                    sum.add(self, narrow, term.factor);
                }
                self.sum(sum)
            }
            Expr::Binary(operator @ (Operator::Mul | Operator::And | Operator::Or | Operator::Xor), x, y) => {
                let (x, y) = (low(self, x), low(self, y));
                self.binary(operator, x, y)
            }
            Expr::Select(condition, x, y) => {
                let (x, y) = (low(self, x), low(self, y));
                self.select(condition, x, y)
            }
            _ => self.upper_half(a, bits).unwrap_or_else(|| self.intern(Expr::Truncate(a), bits)),
        }
    }
}
