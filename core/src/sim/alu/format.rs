//! Float formats. An `f64` holds every value of each exactly, so it is what they are read into and
//! rounded from.

use rustc_apfloat::Round;

use crate::{isa::Modifier, sim::lanes::low_bits};

/// The layout of one float.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::sim) struct Format {
    exponent_bits: u32,
    fraction_bits: u32,
    specials: Specials,
}

/// What the largest encodings mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Specials {
    /// The largest exponent is for infinity and NaN.
    Ieee,
    /// The very largest is NaN.
    OneNan,
    None,
}

/// A float type, of one element or several.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::sim) struct Float {
    pub format: Format,
    pub count: u32,
}

impl Float {
    /// The type that a modifier such as `.f32` or `.e4m3x2` names.
    pub fn of(modifier: Modifier) -> Option<Self> {
        use Modifier::*;
        let format = match modifier {
            F64 => Format::F64,
            F32 | F32x2 => Format::F32,
            Tf32 => Format::TF32,
            F16 | F16x2 => Format::F16,
            Bf16 | Bf16x2 => Format::BF16,
            E5m2 | E5m2x2 | E5m2x4 => Format::new(5, 2, Specials::Ieee),
            E4m3 | E4m3x2 | E4m3x4 => Format::E4M3,
            E3m2 | E3m2x2 | E3m2x4 => Format::new(3, 2, Specials::None),
            E2m3 | E2m3x2 | E2m3x4 => Format::new(2, 3, Specials::None),
            E2m1 | E2m1x2 | E2m1x4 => Format::E2M1,
            _ => return None,
        };
        let count = modifier.name().split_once('x').map_or(Some(1), |(_, count)| count.parse().ok())?;
        Some(Self { format, count })
    }

    /// The bits of an element, counted from the low end of the word.
    pub fn element(self, word: u64, index: u32) -> u64 {
        word >> (index * self.format.stride()) & low_bits(self.format.bits())
    }

    /// The whole word, from the bits of each element.
    pub fn pack(self, element: impl Fn(u32) -> u64) -> u64 {
        (0..self.count).fold(0, |word, index| word | element(index) << (index * self.format.stride()))
    }
}

impl Format {
    pub const F64: Self = Self::new(11, 52, Specials::Ieee);
    pub const F32: Self = Self::new(8, 23, Specials::Ieee);
    pub const TF32: Self = Self::new(8, 10, Specials::Ieee);
    pub const F16: Self = Self::new(5, 10, Specials::Ieee);
    pub const BF16: Self = Self::new(8, 7, Specials::Ieee);
    pub const E4M3: Self = Self::new(4, 3, Specials::OneNan);
    pub const E2M1: Self = Self::new(2, 1, Specials::None);

    const fn new(exponent_bits: u32, fraction_bits: u32, specials: Specials) -> Self {
        Self { exponent_bits, fraction_bits, specials }
    }

    pub fn bits(self) -> u32 {
        1 + self.exponent_bits + self.fraction_bits
    }

    /// The bits that an element takes up, with its padding.
    pub fn stride(self) -> u32 {
        self.bits().next_power_of_two()
    }

    pub fn sign(self) -> u64 {
        1 << (self.bits() - 1)
    }

    fn signed(self, is_negative: bool, magnitude: u64) -> u64 {
        if is_negative { self.sign() | magnitude } else { magnitude }
    }

    /// The canonical NaN. In a format that has none it is the largest number, which is what `cvt` gives.
    pub fn nan(self) -> u64 {
        if self == Self::F64 { 0xfff8 << 48 } else { self.sign() - 1 }
    }

    /// A quiet NaN with the sign of one in another format, and as much of its payload as fits.
    pub fn nan_from(self, source: Self, bits: u64) -> u64 {
        let payload = bits << (64 - source.fraction_bits) | 1 << 63;
        self.signed(bits & source.sign() != 0, self.infinity() | payload >> (64 - self.fraction_bits))
    }

    fn infinity(self) -> u64 {
        low_bits(self.exponent_bits) << self.fraction_bits
    }

    pub fn largest(self) -> u64 {
        match self.specials {
            Specials::Ieee => self.infinity() - 1,
            Specials::OneNan => self.sign() - 2,
            Specials::None => self.sign() - 1,
        }
    }

    /// The power of two that is the smallest subnormal.
    fn least_exponent(self) -> i32 {
        i32::from(self.least_normal_exponent()) - self.fraction_bits as i32
    }

    pub fn least_normal_exponent(self) -> i16 {
        2 - (1 << (self.exponent_bits - 1))
    }

    pub fn least_normal(self) -> u64 {
        1 << self.fraction_bits
    }

    pub fn is_subnormal(self, bits: u64) -> bool {
        (1..self.least_normal()).contains(&(bits & (self.sign() - 1)))
    }

    pub fn flush_if(self, flushes: bool, bits: u64) -> u64 {
        if flushes && self.is_subnormal(bits) { bits & self.sign() } else { bits }
    }

    /// The magnitude of a finite value, as a whole number times a power of two.
    fn split(self, bits: u64) -> (u64, i32) {
        let magnitude = bits & (self.sign() - 1);
        let binade = (magnitude >> self.fraction_bits).saturating_sub(1);
        (magnitude - (binade << self.fraction_bits), self.least_exponent() + binade as i32)
    }

    /// What the last bit of a finite value is worth.
    pub fn last_place(self, bits: u64) -> f64 {
        power_of_two(self.split(bits).1)
    }

    /// A NaN's payload is not to be relied on: native code and WebAssembly treat it differently.
    #[inline]
    pub fn decode(self, bits: u64) -> f64 {
        let magnitude = match bits & (self.sign() - 1) {
            _ if self == Self::F64 => return f64::from_bits(bits),
            _ if self == Self::F32 => return f32::from_bits(bits as u32).into(),
            finite if finite <= self.largest() => {
                let (significand, exponent) = self.split(finite);
                significand as i64 as f64 * power_of_two(exponent)
            }
            special if special == self.infinity() => f64::INFINITY,
            _ => f64::NAN,
        };
        // With no branch, since signs in a matrix are as good as random.
        f64::from_bits(magnitude.to_bits() | bits >> (self.bits() - 1) << 63)
    }

    /// In a format with no infinity, what is too large becomes NaN.
    pub fn encode(self, value: f64, rounding: Round) -> u64 {
        if value.is_nan() {
            self.nan()
        } else if self == Self::F64 {
            value.to_bits()
        } else if self == Self::F32 && rounding == Round::NearestTiesToEven {
            (value as f32).to_bits().into()
        } else if value.is_infinite() {
            self.signed(value < 0.0, self.overflow())
        } else {
            let (significand, exponent) = Self::F64.split(value.to_bits());
            self.round(value.is_sign_negative(), significand, exponent, rounding)
        }
    }

    fn overflow(self) -> u64 {
        (self.largest() + 1).min(self.sign() - 1)
    }

    /// Encodes `significand` × 2^`exponent`.
    pub fn round(self, is_negative: bool, significand: u64, exponent: i32, rounding: Round) -> u64 {
        let Some(top) = significand.checked_ilog2() else { return self.signed(is_negative, 0) };
        let unit = self.least_exponent().max(exponent + top as i32 - self.fraction_bits as i32);
        // In units of the last place, with 64 bits after the point. Far below one unit, any small value will do.
        let fixed = match u32::try_from(64 + exponent - unit) {
            Ok(shift) => u128::from(significand) << shift,
            Err(_) => 1,
        };
        let (whole, rest, half) = ((fixed >> 64) as u64, fixed as u64, 1 << 63);
        let (goes_up, may_overflow) = match (rounding, is_negative) {
            (Round::NearestTiesToEven, _) => (rest > half || rest == half && whole % 2 == 1, true),
            (Round::NearestTiesToAway, _) => (rest >= half, true),
            (Round::TowardPositive, false) | (Round::TowardNegative, true) => (rest > 0, true),
            _ => (false, false),
        };
        // The leading bit, and any carry out of the fraction, add to the exponent.
        let magnitude =
            (((unit - self.least_exponent()) as u64) << self.fraction_bits) + whole + u64::from(goes_up);
        self.signed(is_negative, magnitude.min(if may_overflow { self.overflow() } else { self.largest() }))
    }
}

/// The exponent must be that of a normal `f64`.
#[inline]
pub(in crate::sim) fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}
