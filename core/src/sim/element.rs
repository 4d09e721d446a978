//! The types of arguments and of buffers' elements, and their values as text.

use alloc::{
    format,
    string::{String, ToString},
};
use core::ops::RangeInclusive;

use rustc_apfloat::{
    Float, Round,
    ieee::{BFloat, Half},
};

use super::{
    alu::Format,
    lanes::{from_bytes, low_bits},
};

/// Five digits tell any two 16-bit floats apart.
const MAX_HALF_DIGITS: usize = 5;

named_enum! {
    /// The type of a scalar argument, or of each element of a buffer.
    pub enum ElementType {
        /// An unsigned byte.
        U8 = "u8",
        /// A 16-bit unsigned integer.
        U16 = "u16",
        /// A 32-bit unsigned integer.
        U32 = "u32",
        /// A 64-bit unsigned integer.
        U64 = "u64",
        /// A signed byte.
        S8 = "s8",
        /// A 16-bit signed integer.
        S16 = "s16",
        /// A 32-bit signed integer.
        S32 = "s32",
        /// A 64-bit signed integer.
        S64 = "s64",
        /// An IEEE half-precision float.
        F16 = "f16",
        /// The upper half of an `f32`.
        Bf16 = "bf16",
        /// An IEEE single-precision float.
        F32 = "f32",
        /// An IEEE double-precision float.
        F64 = "f64",
    }
}

/// A value with its type. It serialises as a number, or as `"nan"`, `"inf"` or `"-inf"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Element {
    /// Its type.
    pub element_type: ElementType,
    /// Its encoding, in the low bits.
    pub bits: u64,
}

impl Element {
    /// Its value, which is rounded only for an integer of more than 53 bits.
    pub fn to_f64(self) -> f64 {
        match self.element_type {
            ElementType::F32 => f32::from_bits(self.bits as u32).into(),
            float if float.is_float() => float.to_f64(self.bits),
            integer => integer.to_integer(self.bits) as f64,
        }
    }
}

impl core::fmt::Display for Element {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        formatter.pad(&self.element_type.show(self.bits))
    }
}

impl ElementType {
    /// The bytes of one element.
    pub fn size(self) -> usize {
        match self {
            Self::U8 | Self::S8 => 1,
            Self::U16 | Self::S16 | Self::F16 | Self::Bf16 => 2,
            Self::U32 | Self::S32 | Self::F32 => 4,
            Self::U64 | Self::S64 | Self::F64 => 8,
        }
    }

    /// Whether it is one of the four floating-point types.
    pub fn is_float(self) -> bool {
        self.format().is_some()
    }

    /// The whole elements in some little-endian memory.
    pub fn elements(self, bytes: &[u8]) -> impl ExactSizeIterator<Item = Element> + Clone {
        bytes
            .chunks_exact(self.size())
            .map(move |element| Element { element_type: self, bits: from_bytes(element) })
    }

    /// The shortest decimal text that parses back to these bits. Every NaN is `nan`.
    pub fn show(self, bits: u64) -> String {
        let bits = bits & self.mask();
        if !self.is_float() {
            return self.to_integer(bits).to_string();
        }
        match self.to_short_f64(bits) {
            value if value.is_nan() => "nan".into(),
            value if value == 0.0 || (1e-5..9e15).contains(&value.abs()) => format!("{value}"),
            value => format!("{value:e}"),
        }
    }

    /// The unsigned integer of this many bytes.
    pub(super) fn unsigned(size: usize) -> Option<Self> {
        [Self::U8, Self::U16, Self::U32, Self::U64].into_iter().find(|it| it.size() == size)
    }

    /// The signed integer of its size, if it is an unsigned one.
    pub(super) fn signed(self) -> Self {
        let of_size =
            [Self::S8, Self::S16, Self::S32, Self::S64].into_iter().find(|it| it.size() == self.size());
        of_size.filter(|_| !self.is_float()).unwrap_or(self)
    }

    /// The bits of the nearest float, or of a whole number that the type holds.
    pub(super) fn encode(self, value: f64) -> u64 {
        match self.format() {
            Some(format) => format.encode(value, Round::NearestTiesToEven),
            None => value as i64 as u64 & self.mask(),
        }
    }

    /// How many consecutive integers from 0 the type holds exactly. The result is capped at 2³¹, which exceeds
    /// any buffer's length.
    pub(super) fn exact_integer_count(self) -> u64 {
        match self {
            Self::F16 => 1 << 11,
            Self::Bf16 => 1 << 8,
            Self::F32 => 1 << 24,
            _ => 1 << (8 * self.size() - usize::from(self.is_signed())).min(31),
        }
    }

    pub(super) fn to_integer(self, bits: u64) -> i128 {
        let spare = 64 - 8 * self.size();
        if self.is_signed() { ((bits << spare) as i64 >> spare).into() } else { (bits & self.mask()).into() }
    }

    /// The number with the fewest digits that rounds to this float.
    pub(super) fn to_short_f64(self, bits: u64) -> f64 {
        let exact = self.to_f64(bits);
        let digits = match self {
            Self::F32 => Some(format!("{:e}", exact as f32)),
            // A whole number reads better in full: 65504, not 65500.
            Self::F16 | Self::Bf16 if exact != f64::from(exact as i32) || exact.abs() >= 1e5 => (0
                ..MAX_HALF_DIGITS)
                .map(|decimals| format!("{exact:.decimals$e}"))
                .find(|digits| self.parse_float(digits) == Some(bits)),
            _ => None,
        };
        digits.and_then(|digits| digits.parse().ok()).unwrap_or(exact)
    }

    pub(super) fn to_f64(self, bits: u64) -> f64 {
        self.format().unwrap_or(Format::F64).decode(bits & self.mask())
    }

    fn format(self) -> Option<Format> {
        match self {
            Self::F16 => Some(Format::F16),
            Self::Bf16 => Some(Format::BF16),
            Self::F32 => Some(Format::F32),
            Self::F64 => Some(Format::F64),
            _ => None,
        }
    }

    pub(super) fn parse_float(self, text: &str) -> Option<u64> {
        let wide = text.parse::<f64>().ok()?;
        match self {
            // Rust does not say which NaN it parses or casts to.
            Self::F16 if wide.is_nan() => Some(0x7e00),
            Self::Bf16 if wide.is_nan() => Some(0x7fc0),
            Self::F32 if wide.is_nan() => Some(0x7fc0_0000),
            _ if wide.is_nan() => Some(0x7ff8 << 48),
            Self::F16 if wide.is_normal() => Some(text.parse::<Half>().ok()?.to_bits() as u64),
            Self::Bf16 if wide.is_normal() => Some(text.parse::<BFloat>().ok()?.to_bits() as u64),
            Self::F32 => Some(text.parse::<f32>().ok()?.to_bits().into()),
            _ => Some(self.encode(wide)),
        }
    }

    fn is_signed(self) -> bool {
        matches!(self, Self::S8 | Self::S16 | Self::S32 | Self::S64)
    }

    pub(super) fn mask(self) -> u64 {
        low_bits(8 * self.size() as u32)
    }

    pub(super) fn range(self) -> RangeInclusive<i128> {
        let most = i128::from(self.mask());
        if self.is_signed() { -(most / 2) - 1..=most / 2 } else { 0..=most }
    }
}
