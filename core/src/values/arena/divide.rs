//! Quotients and remainders, which is also what shifts and masks by constants become.

use super::{Arena, sum::Linear};
use crate::values::{
    Expr, ExprId,
    Operator::{self, Div, Rem},
    Sign::{self, Unsigned},
    Term, low_bits,
};

/// `whole / divisor % modulus`, all unsigned.
#[derive(Clone, Copy)]
pub(crate) struct Digits {
    pub whole: ExprId,
    pub divisor: u64,
    pub modulus: Option<u64>,
}

impl Arena {
    /// Some bits of a value, moved down to bit 0. The result has the value's width.
    pub fn field(&mut self, a: ExprId, low_bit: u32, length: u32) -> ExprId {
        let shifted = self.binary_with(Operator::Shr(Unsigned), a, low_bit.into());
        if length >= self.bits(a) { shifted } else { self.binary_with(Rem(Unsigned), shifted, 1 << length) }
    }

    pub fn as_digits(&self, id: ExprId) -> Digits {
        let remainder = self.as_binary_with_constant(id, Rem(Unsigned));
        let (rest, modulus) = remainder.map_or((id, None), |(rest, modulus)| (rest, Some(modulus)));
        let (whole, divisor) = self.as_binary_with_constant(rest, Div(Unsigned)).unwrap_or((rest, 1));
        Digits { whole, divisor, modulus }
    }

    pub(super) fn quotient(&mut self, a: ExprId, divisor: u64) -> Option<ExprId> {
        let bits = self.bits(a);
        if divisor == 0 || self.bounds(a).max < divisor {
            return None;
        }
        if let Some(quotient) = self.magic_quotient(a, divisor) {
            return Some(quotient);
        }
        match self.expr(a) {
            Expr::Binary(Div(Unsigned), x, first) => {
                let both =
                    self.as_constant(first)?.checked_mul(divisor).filter(|&it| it <= low_bits(bits))?;
                Some(self.binary_with(Div(Unsigned), x, both))
            }
            Expr::Binary(Rem(Unsigned), x, modulus) => {
                let modulus = self.as_constant(modulus).filter(|it| *it > 0 && it.is_multiple_of(divisor))?;
                let quotient = self.binary_with(Div(Unsigned), x, divisor);
                Some(self.binary_with(Rem(Unsigned), quotient, modulus / divisor))
            }
            Expr::Binary(shift @ Operator::Shr(Unsigned), x, amount) if divisor.is_power_of_two() => {
                let has_room = self.bounds(amount).is_non_negative(self.bits(amount));
                let further = has_room.then(|| self.add_constant(amount, divisor.ilog2().into()))?;
                Some(self.binary(shift, x, further))
            }
            Expr::Extend(Unsigned, x) => {
                let quotient = self.binary_with(Div(Unsigned), x, divisor);
                Some(self.resize(quotient, Unsigned, bits))
            }
            Expr::Sum { .. } => self.quotient_of_sum(self.linear(a), divisor),
            _ => None,
        }
    }

    fn quotient_of_sum(&mut self, mut sum: Linear, divisor: u64) -> Option<ExprId> {
        let (bits, is_exact) = (sum.bits, self.exact_max(&sum).is_some());
        // What has been rounded down to a multiple has the same quotient as before.
        let rounded = sum.terms.iter().filter(|term| term.factor == low_bits(bits)).find_map(|term| {
            let (whole, _) =
                self.as_binary_with_constant(term.expr, Rem(Unsigned)).filter(|it| it.1 == divisor)?;
            Some((term.expr, whole))
        });
        if let Some((remainder, whole)) = rounded {
            let mut restored = sum.clone();
            restored.add_term(remainder, 1);
            if self.sum(restored) == whole {
                return Some(self.binary_with(Div(Unsigned), whole, divisor));
            }
        }
        let shift = sum.common_shift().min(divisor.trailing_zeros());
        if shift > 0 {
            let mut smaller = self.sum(sum.divided(1 << shift, Unsigned));
            if !is_exact {
                // The bits that the factor pushed out are gone.
                smaller = self.binary_with(Rem(Unsigned), smaller, 1 << (bits - shift));
            }
            return Some(self.binary_with(Div(Unsigned), smaller, divisor >> shift));
        }
        if is_exact && self.exact_max(&sum.mapped(|word| word % divisor))? < divisor {
            return Some(self.sum(sum.mapped(|word| word / divisor)));
        }
        let mut whole = sum.take(|term| term.factor.is_multiple_of(divisor));
        (whole.constant, sum.constant) = (sum.constant - sum.constant % divisor, sum.constant % divisor);
        if !is_exact || whole.terms.is_empty() && self.exact_max(&sum)? >= divisor {
            return None;
        }
        let (whole, rest) = (self.sum(whole.divided(divisor, Unsigned)), self.sum(sum));
        let rest = self.binary_with(Div(Unsigned), rest, divisor);
        Some(self.add_multiple(whole, 1, rest))
    }

    pub(super) fn remainder(&mut self, a: ExprId, modulus: u64) -> Option<ExprId> {
        if self.bounds(a).max < modulus {
            return Some(a);
        }
        match self.expr(a) {
            _ if modulus < 2 => None,
            Expr::Binary(Rem(Unsigned), x, first) => {
                self.as_constant(first).filter(|it| *it > 0 && it.is_multiple_of(modulus))?;
                Some(self.binary_with(Rem(Unsigned), x, modulus))
            }
            Expr::Extend(sign, x) if sign == Unsigned || modulus.is_power_of_two() => {
                let remainder = (modulus <= low_bits(self.bits(x)))
                    .then(|| self.binary_with(Rem(Unsigned), x, modulus))?;
                Some(self.resize(remainder, Unsigned, self.bits(a)))
            }
            Expr::Sum { .. } => self.remainder_of_sum(self.linear(a), modulus),
            _ => None,
        }
    }

    fn remainder_of_sum(&mut self, sum: Linear, modulus: u64) -> Option<ExprId> {
        // Wrapping takes away a multiple of any power of two.
        if !modulus.is_power_of_two() {
            self.exact_max(&sum)?;
        }
        let is_reducible = |word: u64| word.is_multiple_of(modulus) || Sign::Signed.read(word, sum.bits) > 0;
        let reduced = sum.mapped(|word| if is_reducible(word) { word % modulus } else { word });
        let is_shorter = (&reduced.terms, reduced.constant) != (&sum.terms, sum.constant);
        let sum = reduced;
        let shift = sum.common_shift().min(modulus.trailing_zeros());
        (is_shorter || shift > 0).then(|| {
            let smaller = self.sum(sum.divided(1 << shift, Unsigned));
            let remainder = self.binary_with(Rem(Unsigned), smaller, modulus >> shift);
            self.scale(remainder, 1 << shift)
        })
    }

    /// A quotient with nothing left over, where the dividend is not negative and does not wrap.
    pub(super) fn exact_quotient(&mut self, a: ExprId, b: ExprId) -> Option<ExprId> {
        let (sum, divisor) = (self.linear(a), self.as_constant(b).filter(|&divisor| divisor > 0)?);
        let is_plain = self.exact_max(&sum).is_some() && self.is_non_negative(a) && self.is_non_negative(b);
        (is_plain && sum.is_multiple_of(divisor)).then(|| self.binary(Div(Unsigned), a, b))
    }

    /// Replaces some terms that together are something shorter, and tells whether there were any.
    pub(super) fn pair_terms(&mut self, sum: &mut Linear) -> bool {
        (0..sum.terms.len()).any(|index| {
            let term = sum.terms[index];
            matches!(
                self.expr(term.expr),
                Expr::Binary(Div(_) | Rem(_) | Operator::Mul, ..) | Expr::Truncate(_)
            ) && (self.join_digits(sum, term).is_some() || self.find_remainder(sum, term).is_some())
        })
    }

    /// `x % 8 + 8·(x / 8 % 4)` is `x % 32`.
    fn join_digits(&mut self, sum: &mut Linear, low: Term) -> Option<()> {
        let Digits { whole, divisor, modulus } = self.as_digits(low.expr);
        let (modulus, mask) = (modulus.filter(|&modulus| modulus > 1)?, low_bits(sum.bits));
        let high = *sum.terms.iter().find(|high| {
            let above = self.as_digits(high.expr);
            high.factor == low.factor.wrapping_mul(modulus) & mask
                && (above.whole, Some(above.divisor)) == (whole, divisor.checked_mul(modulus))
        })?;
        let mut joined = self.binary_with(Div(Unsigned), whole, divisor);
        if let Some(above) = self.as_digits(high.expr).modulus {
            let both = above.checked_mul(modulus).filter(|both| (1..=mask).contains(both))?;
            joined = self.binary_with(Rem(Unsigned), joined, both);
        }
        sum.take(|term| term == low || term == high);
        sum.add(self, joined, low.factor);
        Some(())
    }

    /// `x - y·(x / y)` is `x % y`.
    fn find_remainder(&mut self, sum: &mut Linear, term: Term) -> Option<()> {
        let as_quotient = |id| match self.expr(id) {
            Expr::Binary(Div(sign), x, y) => Some((sign, x, y)),
            _ => None,
        };
        let ((sign, x, y), count) = match self.as_binary(term.expr, Operator::Mul) {
            Some((a, b)) => {
                let divides = |id, y| as_quotient(id).filter(|it| it.2 == y);
                (divides(a, b).or(divides(b, a))?, term.factor.wrapping_neg())
            }
            None => {
                // The low bits of a remainder follow from those of the dividend and the quotient.
                let whole = if let Expr::Truncate(wide) = self.expr(term.expr) { wide } else { term.expr };
                let quotient = as_quotient(whole)?;
                let signed = |word| Sign::Signed.read(word, sum.bits) as i64;
                let (factor, divisor) = (signed(term.factor), signed(self.as_constant(quotient.2)?));
                (factor.checked_rem(divisor)? == 0)
                    .then_some((quotient, (factor / divisor).wrapping_neg() as u64))?
            }
        };
        let dividend = self.resize(x, Unsigned, sum.bits);
        let is_there =
            |part: &Term| sum.factor_of(part.expr) == part.factor.wrapping_mul(count) & low_bits(sum.bits);
        self.linear(dividend).terms.iter().all(is_there).then(|| {
            let remainder = self.binary(Rem(sign), x, y);
            let remainder = self.resize(remainder, Unsigned, sum.bits);
            sum.take(|other| other == term);
            sum.add(self, dividend, count.wrapping_neg());
            sum.add(self, remainder, count);
        })
    }
}
