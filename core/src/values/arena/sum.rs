//! Sums and products.

use alloc::vec::Vec;

use super::Arena;
use crate::values::{Bounds, Expr, ExprId, Operator, Sign, Term, low_bits};

/// Only a sum of at most so many terms is searched for pairs that make one.
const MOST_TERMS_TO_PAIR: usize = 16;

/// Few sums have more.
const USUAL_TERMS: usize = 8;

/// A sum while it is put together, or any expression seen as one.
#[derive(Clone, Debug)]
pub(crate) struct Linear {
    /// In the order of their ids, with no factor of zero.
    pub terms: Vec<Term>,
    pub constant: u64,
    pub bits: u32,
}

impl Linear {
    pub fn zero(bits: u32) -> Self {
        Self { terms: Vec::new(), constant: 0, bits }
    }

    pub fn factor_of(&self, expr: ExprId) -> u64 {
        self.terms.iter().find(|term| term.expr == expr).map_or(0, |term| term.factor)
    }

    /// Adds a multiple of what is neither a sum nor a constant.
    pub fn add_term(&mut self, expr: ExprId, factor: u64) {
        self.terms.reserve(if self.terms.is_empty() { USUAL_TERMS } else { 0 });
        let at = self.terms.partition_point(|term| term.expr < expr);
        if self.terms.get(at).is_none_or(|term| term.expr != expr) {
            self.terms.insert(at, Term { expr, factor: 0 });
        }
        self.terms[at].factor = self.terms[at].factor.wrapping_add(factor) & low_bits(self.bits);
        if self.terms[at].factor == 0 {
            self.terms.remove(at);
        }
    }

    pub fn add_constant(&mut self, value: u64) {
        self.constant = self.constant.wrapping_add(value) & low_bits(self.bits);
    }

    /// Adds a multiple of any expression.
    pub fn add(&mut self, arena: &Arena, expr: ExprId, factor: u64) {
        match arena.expr(expr) {
            Expr::Constant(value) => self.add_constant(value.wrapping_mul(factor)),
            Expr::Sum { terms, constant } => {
                terms.iter().for_each(|term| self.add_term(term.expr, term.factor.wrapping_mul(factor)));
                self.add_constant(constant.wrapping_mul(factor));
            }
            _ => self.add_term(expr, factor),
        }
    }

    /// The exponent of the greatest power of two that divides every factor and the constant.
    pub fn common_shift(&self) -> u32 {
        self.terms.iter().fold(self.constant, |any, term| any | term.factor).trailing_zeros().min(self.bits)
    }

    /// Divides every factor and the constant, each read with a sign, by one of their divisors.
    pub fn divided(mut self, divisor: u64, sign: Sign) -> Self {
        let bits = self.bits;
        let divide =
            |word: &mut u64| *word = (sign.read(*word, bits) / i128::from(divisor)) as u64 & low_bits(bits);
        self.terms.iter_mut().for_each(|term| divide(&mut term.factor));
        divide(&mut self.constant);
        self
    }

    /// The sum with each factor and the constant changed.
    pub fn mapped(&self, change: impl Fn(u64) -> u64) -> Self {
        let terms = self.terms.iter().map(|&term| Term { factor: change(term.factor), ..term });
        Self {
            terms: terms.filter(|term| term.factor != 0).collect(),
            constant: change(self.constant),
            bits: self.bits,
        }
    }

    /// Whether every factor and the constant, each read as signed, is a multiple of a number.
    pub fn is_multiple_of(&self, divisor: u64) -> bool {
        let words = self.terms.iter().map(|term| term.factor).chain([self.constant]);
        words
            .map(|word| Sign::Signed.read(word, self.bits) as i64)
            .all(|it| it.unsigned_abs().is_multiple_of(divisor))
    }

    /// Moves the terms that pass a test to a sum of their own.
    pub fn take(&mut self, mut is_taken: impl FnMut(Term) -> bool) -> Self {
        Self { terms: self.terms.extract_if(.., |term| is_taken(*term)).collect(), ..Self::zero(self.bits) }
    }
}

impl Arena {
    pub fn linear(&self, expr: ExprId) -> Linear {
        let mut linear = Linear::zero(self.bits(expr));
        linear.add(self, expr, 1);
        linear
    }

    pub fn sum(&mut self, mut sum: Linear) -> ExprId {
        for _ in 0..MOST_TERMS_TO_PAIR {
            if !(2..=MOST_TERMS_TO_PAIR).contains(&sum.terms.len()) || !self.pair_terms(&mut sum) {
                break;
            }
        }
        match sum.terms[..] {
            [] => self.constant(sum.bits, sum.constant),
            [Term { expr, factor: 1 }] if sum.constant == 0 => expr,
            _ => self.intern(Expr::Sum { terms: &sum.terms, constant: sum.constant }, sum.bits),
        }
    }

    /// `a + factor·b`
    pub fn add_multiple(&mut self, a: ExprId, factor: u64, b: ExprId) -> ExprId {
        let mut sum = self.linear(a);
        sum.add(self, b, factor);
        self.sum(sum)
    }

    pub fn add(&mut self, a: ExprId, b: ExprId) -> ExprId {
        self.signed_magic_quotient(a, b).unwrap_or_else(|| {
            let mut sum = Linear::zero(self.bits(a));
            for operand in [a, b] {
                // Compilers write `a - b - 1` as `a + ~b`.
                let inverse = if let Expr::Not(inverse) = self.expr(operand) { Some(inverse) } else { None };
                sum.add(self, inverse.unwrap_or(operand), if inverse.is_some() { u64::MAX } else { 1 });
                sum.add_constant(inverse.map_or(0, |_| u64::MAX));
            }
            self.sum(sum)
        })
    }

    pub fn subtract(&mut self, a: ExprId, b: ExprId) -> ExprId {
        self.add_multiple(a, u64::MAX, b)
    }

    pub fn add_constant(&mut self, a: ExprId, value: u64) -> ExprId {
        if value == 0 {
            return a;
        }
        let mut sum = self.linear(a);
        sum.add_constant(value);
        self.sum(sum)
    }

    pub fn scale(&mut self, a: ExprId, factor: u64) -> ExprId {
        let mut sum = Linear::zero(self.bits(a));
        sum.add(self, a, factor);
        self.sum(sum)
    }

    /// The factor and the rest, if it is a multiple of one thing, and otherwise 1 and itself.
    pub fn as_multiple(&self, id: ExprId) -> (u64, ExprId) {
        match self.expr(id) {
            Expr::Sum { terms: &[term], constant: 0 } => (term.factor, term.expr),
            _ => (1, id),
        }
    }

    pub(super) fn product(&mut self, a: ExprId, b: ExprId) -> Option<ExprId> {
        if let Some(factor) = self.as_constant(b) {
            return Some(self.scale(a, factor));
        }
        let ((first, x), (second, y)) = (self.as_multiple(a), self.as_multiple(b));
        ((x, y) != (a, b)).then(|| {
            let product = self.binary(Operator::Mul, x, y);
            self.scale(product, first.wrapping_mul(second))
        })
    }

    /// The greatest value of a sum, if it adds up without wrapping when all its parts are read as unsigned.
    pub fn exact_max(&self, sum: &Linear) -> Option<u64> {
        let add =
            |total: u64, term: &Term| total.checked_add(term.factor.checked_mul(self.bounds(term.expr).max)?);
        sum.terms.iter().try_fold(sum.constant, add).filter(|&max| max <= low_bits(sum.bits))
    }

    pub(super) fn bounds_of_term(&self, term: Term, bits: u32) -> Bounds {
        let bounds = self.bounds(term.expr);
        if term.factor == 1 { bounds } else { bounds.scaled(term.factor, bits) }
    }

    pub(super) fn bounds_of_sum(&self, terms: &[Term], constant: u64, bits: u32) -> Bounds {
        let add = |total: Bounds, &term| total.plus(self.bounds_of_term(term, bits), bits);
        let bounds = terms.iter().fold(Bounds::exactly(constant), add);
        // A term that is subtracted wraps on its own, though the sum may not.
        let (mut min, mut max) = (i128::from(constant), i128::from(constant));
        for term in terms {
            let (own, factor) = (self.bounds(term.expr), Sign::Signed.read(term.factor, bits));
            let (a, b) = (i128::from(own.min) * factor, i128::from(own.max) * factor);
            (min, max) = (min.saturating_add(a.min(b)), max.saturating_add(a.max(b)));
            if min < -1 << 65 || max > 1 << 65 {
                return bounds;
            }
        }
        bounds.and_also(Bounds::of_interval(min, max, bits))
    }
}
