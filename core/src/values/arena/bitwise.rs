//! Shifts and logic.

use super::{Arena, sum::Linear};
use crate::values::{Expr, ExprId, Operator, Sign, low_bits};

impl Arena {
    pub fn not(&mut self, a: ExprId) -> ExprId {
        match self.expr(a) {
            Expr::Not(inverse) => inverse,
            _ => self.intern(Expr::Not(a), self.bits(a)),
        }
    }

    pub(super) fn shift(&mut self, operator: Operator, a: ExprId, amount: ExprId) -> Option<ExprId> {
        let (bits, amount) = (self.bits(a), self.as_constant(amount)?);
        Some(match operator {
            _ if amount == 0 => a,
            Operator::Shr(Sign::Signed) if amount >= bits.into() => {
                self.binary_with(operator, a, (bits - 1).into())
            }
            // Up and down again extends the sign of the low bytes.
            Operator::Shr(Sign::Signed)
                if [8, 16].contains(&(u64::from(bits) - amount))
                    && u64::from(self.linear(a).common_shift()) >= amount =>
            {
                let low = self.sum(self.linear(a).divided(1 << amount, Sign::Signed));
                let low = self.resize(low, Sign::Unsigned, bits - amount as u32);
                self.resize(low, Sign::Signed, bits)
            }
            Operator::Shr(Sign::Signed) => self.biased_quotient(a, amount as u32)?,
            _ if amount >= bits.into() => self.constant(bits, 0),
            Operator::Shl => self.scale(a, 1 << amount),
            _ => self.binary_with(Operator::Div(Sign::Unsigned), a, 1 << amount),
        })
    }

    pub(super) fn conjunction(&mut self, a: ExprId, b: ExprId) -> Option<ExprId> {
        let Some(mask) = self.as_constant(b) else { return (a == b).then_some(a) };
        let zeros = self.bounds(a).zeros;
        let kept = mask & !zeros;
        if kept == 0 || mask | zeros == u64::MAX {
            return Some(if kept == 0 { self.constant(self.bits(a), 0) } else { a });
        }
        if let Some((x, first)) = self.as_binary_with_constant(a, Operator::And) {
            return Some(self.binary_with(Operator::And, x, first & mask));
        }
        let (low, end) = (kept.trailing_zeros(), kept.ilog2() + 1);
        if low_bits(end) & !low_bits(low) & !(mask | zeros) != 0 {
            return self.mask_fields(a, mask);
        }
        let rounded = (end == self.bits(a)).then(|| self.biased_quotient(a, low)).flatten();
        let field = rounded.unwrap_or_else(|| self.field(a, low, end - low));
        Some(self.scale(field, 1 << low))
    }

    /// A mask that keeps or drops each field of a sum whole.
    fn mask_fields(&mut self, a: ExprId, mask: u64) -> Option<ExprId> {
        let (mut sum, bits) = (self.fields(a)?, self.bits(a));
        sum.take(|term| !self.bounds_of_term(term, bits).zeros & mask == 0);
        sum.constant &= mask;
        let is_whole = sum.terms.iter().all(|&term| self.bounds_of_term(term, bits).zeros | mask == u64::MAX);
        is_whole.then(|| self.sum(sum))
    }

    /// The expression as a sum, if no two of its parts can have a bit in common.
    fn fields(&self, a: ExprId) -> Option<Linear> {
        let sum = self.linear(a);
        let add = |taken: u64, &term| {
            let own = !self.bounds_of_term(term, sum.bits).zeros;
            (taken & own == 0).then_some(taken | own)
        };
        sum.terms.iter().try_fold(sum.constant, add).is_some().then_some(sum)
    }

    /// `or` and `xor`, which are alike where only one operand has bits.
    pub(super) fn union(&mut self, operator: Operator, a: ExprId, b: ExprId) -> Option<ExprId> {
        let (bits, constant, is_xor) = (self.bits(a), self.as_constant(b), operator == Operator::Xor);
        if a == b || constant == Some(0) {
            return Some(if a == b && is_xor { self.constant(bits, 0) } else { a });
        }
        if is_xor && constant == Some(low_bits(bits)) {
            return Some(self.not(a));
        }
        if let Some(((x, first), second)) = self.as_binary_with_constant(a, operator).zip(constant) {
            return Some(self.binary_with(operator, x, operator.apply(first, second, bits)?));
        }
        if bits == 1 {
            return None;
        }
        let (in_a, in_b) = (!self.bounds(a).zeros, !self.bounds(b).zeros);
        if in_a & in_b == 0 {
            return Some(self.add_multiple(a, 1, b));
        }
        // A swizzle mixes only some fields. The others are simply added.
        let mut apart = Linear::zero(bits);
        let [x, y] = [(a, in_b), (b, in_a)].map(|(own, other)| {
            let Some(mut sum) = self.fields(own) else { return self.linear(own) };
            for term in sum.take(|term| !self.bounds_of_term(term, bits).zeros & other == 0).terms {
                apart.add_term(term.expr, term.factor);
            }
            if sum.constant & other == 0 {
                apart.add_constant(core::mem::take(&mut sum.constant));
            }
            sum
        });
        let shift = x.common_shift().min(y.common_shift()).min(bits - 1);
        (shift > 0 || !apart.terms.is_empty() || apart.constant != 0).then(|| {
            let [x, y] = [x, y].map(|sum| {
                let sign = if self.exact_max(&sum).is_some() { Sign::Unsigned } else { Sign::Signed };
                self.sum(sum.divided(1 << shift, sign))
            });
            let mixed = self.binary(operator, x, y);
            apart.add(self, mixed, 1 << shift);
            self.sum(apart)
        })
    }
}
