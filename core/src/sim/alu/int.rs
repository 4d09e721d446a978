//! Integer types, of one element or several.

use crate::{isa::Modifier, sim::lanes::low_bits};

/// An integer, untyped or predicate type. The methods deal in one element unless they say otherwise.
#[derive(Clone, Copy, Debug)]
pub(in crate::sim) struct Int {
    /// The width of one element.
    pub bits: u32,
    pub count: u32,
    mask: u64,
    /// The sign bit, or 0 if there is none.
    sign: u64,
}

impl Int {
    pub const U32: Self = Self::new(32, false);
    pub const S32: Self = Self::new(32, true);

    pub const fn new(bits: u32, is_signed: bool) -> Self {
        Self { bits, count: 1, mask: low_bits(bits), sign: (is_signed as u64) << (bits - 1) }
    }

    /// The type that a modifier names, such as `.s32`, `.u8x4`, `.b64` or `.pred`.
    pub fn of(modifier: Modifier) -> Option<Self> {
        if modifier == Modifier::Pred {
            return Some(Self::new(1, false));
        }
        let (kind, size) =
            modifier.name().split_at_checked(2).filter(|(kind, _)| matches!(*kind, ".u" | ".s" | ".b"))?;
        let (bits, count) = size.split_once('x').unwrap_or((size, "1"));
        let bits = bits.parse().ok().filter(|bits| (1..=64).contains(bits))?;
        Some(Self { count: count.parse().ok()?, ..Self::new(bits, kind == ".s") })
    }

    pub fn is_signed(self) -> bool {
        self.sign != 0
    }

    /// The same signedness at another width.
    pub fn resized(self, bits: u32) -> Self {
        Self::new(bits, self.is_signed())
    }

    /// The low bits, sign- or zero-extended.
    #[inline]
    pub fn extend(self, word: u64) -> u64 {
        self.rank(word).wrapping_sub(self.sign)
    }

    /// An unsigned number that is ordered as the value is.
    #[inline]
    pub fn rank(self, word: u64) -> u64 {
        word & self.mask ^ self.sign
    }

    #[inline]
    pub fn value(self, word: u64) -> i128 {
        i128::from(self.rank(word)) - i128::from(self.sign)
    }

    /// The value of an element, counted from the low end of the word.
    pub fn element(self, word: u64, index: u32) -> i128 {
        self.value(word >> (index * self.bits))
    }

    pub fn wrap(self, value: i128) -> u64 {
        self.extend(value as u64)
    }

    pub fn clamp(self, value: i128) -> i128 {
        value.max(-i128::from(self.sign)).min((self.mask ^ self.sign).into())
    }

    pub fn clamp_if(self, saturates: bool, value: i128) -> i128 {
        if saturates { self.clamp(value) } else { value }
    }

    /// The whole word, from the value of each element.
    pub fn pack(self, element: impl Fn(u32) -> i128) -> u64 {
        if self.count == 1 {
            return self.wrap(element(0));
        }
        (0..self.count)
            .fold(0, |word, index| word | (element(index) as u64 & self.mask) << (index * self.bits))
    }

    /// The high or low half of the double-width product, as a value of this type.
    pub fn half_product(self, a: u64, b: u64, is_high: bool) -> i128 {
        let product = self.value(a).wrapping_mul(self.value(b));
        self.value((if is_high { product >> self.bits } else { product }) as u64)
    }
}
