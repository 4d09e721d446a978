//! Comparisons, and choices between two values.

use super::Arena;
use crate::values::{Expr, ExprId, Operator, Sign, low_bits};

impl Arena {
    pub fn select(&mut self, condition: ExprId, a: ExprId, b: ExprId) -> ExprId {
        if let Some(truth) = self.as_constant(condition).or((a == b).then_some(1)) {
            return if truth != 0 { a } else { b };
        }
        if let Expr::Not(inverse) = self.expr(condition) {
            return self.select(inverse, b, a);
        }
        if self.bits(a) == 1 {
            return self.select_truth(condition, a, b);
        }
        // What both have in common stays outside, so that an address keeps its base.
        let (mut x, mut y) = (self.linear(a), self.linear(b));
        let mut common = x.take(|term| y.terms.contains(&term));
        if common.terms.is_empty() {
            return self.intern(Expr::Select(condition, a, b), x.bits);
        }
        y.take(|term| common.terms.contains(&term));
        let (x, y) = (self.sum(x), self.sum(y));
        let choice = self.select(condition, x, y);
        common.add(self, choice, 1);
        self.sum(common)
    }

    fn select_truth(&mut self, condition: ExprId, a: ExprId, b: ExprId) -> ExprId {
        let (when, fixed, other) = match (self.as_constant(a), self.as_constant(b)) {
            (Some(fixed), _) => (condition, fixed, b),
            (_, Some(fixed)) => (self.not(condition), fixed, a),
            _ => return self.intern(Expr::Select(condition, a, b), 1),
        };
        let (operator, first) =
            if fixed != 0 { (Operator::Or, when) } else { (Operator::And, self.not(when)) };
        self.binary(operator, first, other)
    }

    pub(super) fn equality(&mut self, a: ExprId, b: ExprId) -> Option<ExprId> {
        let Some(wanted) = self.as_constant(b) else { return (a == b).then(|| self.constant(1, 1)) };
        match self.expr(a) {
            _ if self.bits(a) == 1 => Some(if wanted == 0 { self.not(a) } else { a }),
            Expr::Select(condition, x, y) => {
                let [x, y] = [self.as_constant(x)?, self.as_constant(y)?]
                    .map(|it| self.constant(1, (it == wanted).into()));
                Some(self.select(condition, x, y))
            }
            Expr::Extend(Sign::Unsigned, x) if wanted <= low_bits(self.bits(x)) => {
                Some(self.binary_with(Operator::Eq, x, wanted))
            }
            Expr::Sum { terms: &[term], constant: 0 } if wanted.is_multiple_of(term.factor) => {
                self.exact_max(&self.linear(a))?;
                Some(self.binary_with(Operator::Eq, term.expr, wanted / term.factor))
            }
            Expr::Sum { terms: &[_], constant } if constant != 0 => {
                let rest = self.add_constant(a, constant.wrapping_neg());
                Some(self.binary_with(Operator::Eq, rest, wanted.wrapping_sub(constant)))
            }
            _ => None,
        }
    }

    /// The least or the greatest, if the bounds decide.
    pub(super) fn extreme(&mut self, operator: Operator, sign: Sign, a: ExprId, b: ExprId) -> Option<ExprId> {
        let [x, y] = [a, b].map(|id| self.bounds(id).interval(sign, self.bits(a)));
        let (least, greatest) = if a == b || x.1 <= y.0 { (a, b) } else { (y.1 <= x.0).then_some((b, a))? };
        Some(if operator == Operator::Min(sign) { least } else { greatest })
    }
}
