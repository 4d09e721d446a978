//! What is known of an expression's value, whatever its inputs are: some bits, and a range.

use super::{Operator, Sign, low_bits};

/// Limits on the bits of a value, read as an unsigned number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bounds {
    /// The bits that are always 0, those above its width included.
    pub zeros: u64,
    /// The bits that are always 1.
    pub ones: u64,
    /// It is never less.
    pub min: u64,
    /// It is never more.
    pub max: u64,
}

impl Bounds {
    pub(super) fn exactly(value: u64) -> Self {
        Self { zeros: !value, ones: value, min: value, max: value }
    }

    pub(super) fn any(bits: u32) -> Self {
        Self::range(0, low_bits(bits))
    }

    pub(super) fn range(min: u64, max: u64) -> Self {
        let shared = !low_bits(64 - (min ^ max).leading_zeros());
        Self { zeros: !min & shared, ones: min & shared, min, max }
    }

    pub(super) fn of_bits(zeros: u64, ones: u64, bits: u32) -> Self {
        let (zeros, ones) = (zeros | !low_bits(bits), ones & low_bits(bits));
        Self { zeros, ones, min: ones, max: !zeros }
    }

    /// What follows from both.
    pub(super) fn and_also(self, other: Self) -> Self {
        let (zeros, ones) = (self.zeros | other.zeros, self.ones | other.ones);
        Self { zeros, ones, min: self.min.max(other.min).max(ones), max: self.max.min(other.max).min(!zeros) }
    }

    /// What holds of a value that has one or the other.
    pub(super) fn or_else(self, other: Self) -> Self {
        Self {
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }

    /// The value, if there is just one.
    pub fn constant(self) -> Option<u64> {
        (self.min == self.max).then_some(self.min)
    }

    /// Whether it reads the same as a signed number of this width.
    pub fn is_non_negative(self, bits: u32) -> bool {
        self.max <= low_bits(bits - 1)
    }

    /// How many of the lowest bits are always 0.
    pub fn trailing_zeros(self) -> u32 {
        self.zeros.trailing_ones()
    }

    /// The least and the greatest number that it may stand for.
    pub(super) fn interval(self, sign: Sign, bits: u32) -> (i128, i128) {
        let (min, max) = (sign.read(self.min, bits), sign.read(self.max, bits));
        if min <= max { (min, max) } else { (-1 << (bits - 1), (1 << (bits - 1)) - 1) }
    }

    /// The bounds of the low bits of any number in an interval.
    pub(super) fn of_interval(min: i128, max: i128, bits: u32) -> Self {
        if min >> bits == max >> bits {
            Self::range(min as u64 & low_bits(bits), max as u64 & low_bits(bits))
        } else {
            Self::any(bits)
        }
    }

    pub(super) fn scaled(self, factor: u64, bits: u32) -> Self {
        let shift = factor.trailing_zeros().min(63);
        let known = if factor.is_power_of_two() {
            Self::of_bits(!(!self.zeros << shift), self.ones << shift, bits)
        } else {
            Self::of_bits(low_bits(self.trailing_zeros() + shift), 0, bits)
        };
        let [a, b] = [self.min, self.max].map(|end| i128::from(end) * Sign::Signed.read(factor, bits));
        known.and_also(Self::of_interval(a.min(b), a.max(b), bits))
    }

    pub(super) fn plus(self, other: Self, bits: u32) -> Self {
        // A carry is known where the least and the greatest operands agree on it.
        let (most, least) = ((!self.zeros).wrapping_add(!other.zeros), self.ones.wrapping_add(other.ones));
        let carries = !(most ^ self.zeros ^ other.zeros) | least ^ self.ones ^ other.ones;
        let known = carries & (self.zeros | self.ones) & (other.zeros | other.ones);
        let sum = |a: u64, b: u64| i128::from(a) + i128::from(b);
        let range = Self::of_interval(sum(self.min, other.min), sum(self.max, other.max), bits);
        Self::of_bits(!most & known, least & known, bits).and_also(range)
    }

    pub(super) fn inverted(self, bits: u32) -> Self {
        let range = Self::range(low_bits(bits) - self.max, low_bits(bits) - self.min);
        Self::of_bits(self.ones, self.zeros, bits).and_also(range)
    }

    pub(super) fn resized(self, sign: Sign, from: u32, to: u32) -> Self {
        let kept = low_bits(from);
        let (min, max) = self.interval(sign, from);
        Self::of_bits(self.zeros & kept, self.ones, to).and_also(Self::of_interval(min, max, to))
    }

    /// The bounds of a result, for operands of a width.
    pub(super) fn of_binary(operator: Operator, a: Self, b: Self, bits: u32) -> Self {
        use Sign::{Signed, Unsigned};
        let product = |a: u64, b: u64| u128::from(a) * u128::from(b);
        match operator {
            Operator::Mul => {
                let known = Self::of_bits(low_bits(a.trailing_zeros() + b.trailing_zeros()), 0, bits);
                let fits = product(a.max, b.max) <= low_bits(bits).into();
                if fits { known.and_also(Self::range(a.min * b.min, a.max * b.max)) } else { known }
            }
            Operator::MulHigh(Unsigned) => Self::range(0, (product(a.max, b.max) >> bits) as u64),
            Operator::Div(Unsigned) if b.min > 0 => {
                let range = Self::range(a.min / b.max, a.max / b.min);
                let shift = b.constant().filter(|b| b.is_power_of_two()).map(u64::trailing_zeros);
                shift.map_or(range, |by| range.and_also(Self::of_bits(!(!a.zeros >> by), a.ones >> by, bits)))
            }
            Operator::Rem(Unsigned) if b.min > 0 => {
                let shared = low_bits(b.trailing_zeros());
                let known = Self::of_bits(a.zeros & shared, a.ones & shared, bits);
                known.and_also(Self::range(0, a.max.min(b.max - 1)))
            }
            Operator::Min(sign) | Operator::Max(sign) => {
                let pick = if operator == Operator::Min(sign) { i128::min } else { i128::max };
                let (x, y) = (a.interval(sign, bits), b.interval(sign, bits));
                a.or_else(b).and_also(Self::of_interval(pick(x.0, y.0), pick(x.1, y.1), bits))
            }
            Operator::Shl => Self::of_bits(low_bits(a.trailing_zeros()), 0, bits),
            Operator::Shr(Unsigned) => Self::range(0, a.max),
            Operator::And => Self::of_bits(a.zeros | b.zeros, a.ones & b.ones, bits)
                .and_also(Self::range(0, a.max.min(b.max))),
            Operator::Or => Self::of_bits(a.zeros & b.zeros, a.ones | b.ones, bits),
            Operator::Xor => {
                Self::of_bits(a.zeros & b.zeros | a.ones & b.ones, a.zeros & b.ones | a.ones & b.zeros, bits)
            }
            Operator::Eq if a.ones & b.zeros | a.zeros & b.ones != 0 || a.max < b.min || b.max < a.min => {
                Self::exactly(0)
            }
            Operator::Eq => Self::any(1),
            Operator::Less(sign) => {
                let (x, y) = (a.interval(sign, bits), b.interval(sign, bits));
                Self::range((x.1 < y.0).into(), (x.0 < y.1).into())
            }
            Operator::MulHigh(Signed)
            | Operator::Div(_)
            | Operator::DivCeil
            | Operator::Rem(_)
            | Operator::Shr(Signed) => Self::any(bits),
        }
    }
}
