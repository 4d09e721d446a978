//! Division by a constant, as compilers write it: a product with a reciprocal, and a shift.
//!
//! A pattern counts only if it is proved to be a division for every value that the dividend can have.

use super::Arena;
use crate::values::{
    Expr, ExprId,
    Operator::{Div, MulHigh, Shr},
    Sign::{self, Signed, Unsigned},
    Term, low_bits,
};

/// The `d` for which `x·multiplier >> shift` is `x / d` up to `max`, and by how much `d·multiplier` exceeds `1 << shift`.
fn divisor_of(multiplier: u128, shift: u32, max: u64) -> Option<(u64, u128)> {
    let one = 1u128.checked_shl(shift).filter(|_| multiplier > 0)?;
    let divisor = one.div_ceil(multiplier);
    let excess = divisor.checked_mul(multiplier)? - one;
    // A dividend that never reaches the divisor would fit any.
    (excess.checked_mul(max.into())? < one && (2..=max.into()).contains(&divisor))
        .then_some((divisor as u64, excess))
}

impl Arena {
    pub(super) fn high_product(&mut self, sign: Sign, a: ExprId, b: ExprId) -> Option<ExprId> {
        let multiplier = self.as_constant(b)?;
        match sign {
            Unsigned => self.divide_by_reciprocal(a, multiplier.into(), self.bits(a)),
            // Only the multiplier is negative.
            Signed => self.is_non_negative(a).then(|| {
                let product = self.binary(MulHigh(Unsigned), a, b);
                self.subtract(product, a)
            }),
        }
    }

    fn divide_by_reciprocal(&mut self, x: ExprId, multiplier: u128, shift: u32) -> Option<ExprId> {
        let (divisor, _) = divisor_of(multiplier, shift, self.bounds(x).max)?;
        Some(self.binary_with(Div(Unsigned), x, divisor))
    }

    /// An unsigned quotient, given the last shift of its pattern.
    pub(super) fn magic_quotient(&mut self, a: ExprId, divisor: u64) -> Option<ExprId> {
        let (bits, shift) = (self.bits(a), divisor.is_power_of_two().then(|| divisor.ilog2())?);
        if let Some((x, multiplier)) = self.as_binary_with_constant(a, MulHigh(Unsigned)) {
            return self.divide_by_reciprocal(x, multiplier.into(), bits + shift);
        }
        match self.expr(a) {
            Expr::Sum { terms: &[Term { expr, factor }], constant: 0 } if !factor.is_power_of_two() => {
                self.exact_max(&self.linear(a))?;
                self.divide_by_reciprocal(expr, factor.into(), shift)
            }
            // A reciprocal with one bit more than a register: `(x - high) / 2 + high`.
            Expr::Sum {
                terms: &[Term { expr: high, factor: 1 }, Term { expr: half, factor: 1 }],
                constant: 0,
            } => {
                let (x, multiplier) = self.as_binary_with_constant(high, MulHigh(Unsigned))?;
                let (difference, 2) = self.as_binary_with_constant(half, Div(Unsigned))? else { return None };
                (difference == self.subtract(x, high)).then_some(())?;
                self.divide_by_reciprocal(x, u128::from(multiplier) | 1 << bits, bits + shift + 1)
            }
            _ => None,
        }
    }

    /// A signed quotient, given the two operands of its last addition: the shifted product, and its sign bit.
    pub(super) fn signed_magic_quotient(&mut self, a: ExprId, b: ExprId) -> Option<ExprId> {
        let bits = self.bits(a);
        let (shifted, high) = [(a, b), (b, a)]
            .into_iter()
            .find_map(|(shifted, sign)| Some((shifted, self.as_sign_bit(sign)?)))?;
        let shift = match self.as_binary_with_constant(shifted, Shr(Signed)) {
            Some((same, shift)) if same == high => shift as u32,
            _ => (shifted == high).then_some(0)?,
        };
        let product =
            |term: &Term| Some((term.expr, self.as_binary_with_constant(term.expr, MulHigh(Signed))?));
        let (product, (x, multiplier)) = self.linear(high).terms.iter().find_map(product)?;
        // A multiplier that reads as negative takes away one `x`, which is added back.
        let was_negative = multiplier > low_bits(bits - 1);
        (high == self.add_multiple(product, was_negative.into(), x)).then_some(())?;
        let (divisor, excess) = divisor_of(multiplier.into(), bits + shift, low_bits(bits - 1))?;
        (1..=2 << shift).contains(&excess).then(|| self.binary_with(Div(Signed), x, divisor))
    }

    fn as_sign_bit(&self, id: ExprId) -> Option<ExprId> {
        let (x, divisor) = self.as_binary_with_constant(id, Div(Unsigned))?;
        (divisor == 1 << (self.bits(id) - 1)).then_some(x)
    }

    /// `x / (1 << shift)` with a sign, if `a` is `x` with the bias that makes a shift round towards zero.
    pub(super) fn biased_quotient(&mut self, a: ExprId, shift: u32) -> Option<ExprId> {
        let bits = self.bits(a);
        let (Expr::Sum { terms, .. }, true) = (self.expr(a), (1..bits - 1).contains(&shift)) else {
            return None;
        };
        let (bias, x) = terms.iter().filter(|term| term.factor == 1).find_map(|term| {
            let (signs, divisor) = self.as_binary_with_constant(term.expr, Div(Unsigned))?;
            let spread =
                self.as_binary_with_constant(signs, Shr(Signed)).filter(|it| it.1 >= u64::from(shift - 1));
            let x = spread.map(|(x, _)| x).or((shift == 1).then_some(signs))?;
            // The bias has the top `shift` bits, which must all be copies of the sign.
            (divisor == 1 << (bits - shift)).then_some((term.expr, x))
        })?;
        (self.subtract(a, bias) == x).then(|| self.binary_with(Div(Signed), x, 1 << shift))
    }

    /// The upper half of `multiplier·x` at twice the width, shifted further, as an expression of the narrow width.
    pub(super) fn upper_half(&mut self, shifted: ExprId, bits: u32) -> Option<ExprId> {
        let by_division =
            self.as_binary_with_constant(shifted, Div(Unsigned)).filter(|it| it.1.is_power_of_two());
        let (sign, (product, shift)) = match by_division {
            Some((product, divisor)) => (Unsigned, (product, divisor.ilog2().into())),
            None => (Signed, self.as_binary_with_constant(shifted, Shr(Signed))?),
        };
        let (multiplier, wide) = self.as_multiple(product);
        let Expr::Extend(extension, x) = self.expr(wide) else { return None };
        let narrow = multiplier & low_bits(bits);
        let extension = if self.is_non_negative(x) && narrow != multiplier { Signed } else { extension };
        let fits = extension.read(narrow, bits) as u64 & low_bits(2 * bits) == multiplier;
        (self.bits(shifted) == 2 * bits
            && self.bits(x) == bits
            && fits
            && !narrow.is_power_of_two()
            && shift >= bits.into())
        .then(|| {
            let high = self.binary_with(MulHigh(extension), x, narrow);
            self.binary_with(Shr(sign), high, shift - u64::from(bits))
        })
    }
}
