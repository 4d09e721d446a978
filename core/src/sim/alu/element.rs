//! The elements of packed types, some of which are not floats of the usual kind.

use rustc_apfloat::Round;

use super::{
    float_modifiers::FloatModifiers,
    format::{Float, Format, power_of_two},
    real,
};
use crate::{
    isa::Modifier,
    sim::{lanes::low_bits, support::Refusal},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::sim) enum PackedElement {
    Float(Format),
    /// `.e2m1p4`: a 4-bit float in the low half of a byte.
    Padded,
    /// `.ue8m0`: a power of two, with no sign and no zero.
    Scale,
    /// `.s2f6`: a signed count of 64ths.
    Fixed,
}

impl PackedElement {
    pub fn of_type(name: Modifier) -> Result<Self, Refusal> {
        match name {
            Modifier::E2m1p4x4 => Ok(Self::Padded),
            Modifier::Ue8m0x2 | Modifier::Ue8m0x4 => Ok(Self::Scale),
            Modifier::S2f6x2 => Ok(Self::Fixed),
            _ => Ok(Self::Float(Float::of(name).ok_or("`.ue5m3x2`, whose range is not documented")?.format)),
        }
    }

    /// The bits that it takes up, with any padding.
    pub fn stride(self) -> u32 {
        if let Self::Float(format) = self { format.stride() } else { 8 }
    }

    /// The value of an element, counted from the low end of the word.
    pub fn read(self, word: u64, index: u32, flushes: bool) -> f64 {
        let bits = word >> (index * self.stride());
        match self {
            Self::Float(format) => format.decode(format.flush_if(flushes, bits)),
            Self::Padded => Format::E2M1.decode(bits),
            Self::Scale if bits as u8 == 0xff => f64::NAN,
            Self::Scale => power_of_two(i32::from(bits as u8) - 127),
            Self::Fixed => f64::from(bits as i8) / 64.0,
        }
    }

    pub fn encode(self, value: f64, modifiers: FloatModifiers) -> u64 {
        match self {
            Self::Float(format) => modifiers.encode(format, value),
            Self::Padded => modifiers.encode(Format::E2M1, value),
            Self::Scale if value.is_nan() => 0xff,
            Self::Scale => {
                let magnitude = value.abs().max(power_of_two(-127)).to_bits();
                let goes_up = modifiers.rounding == Round::TowardPositive && magnitude & low_bits(52) != 0;
                let exponent = (magnitude >> 52) + u64::from(goes_up) - (1023 - 127);
                exponent.min(if modifiers.stays_finite { 0xfe } else { 0xff })
            }
            Self::Fixed if value.is_nan() => 0x7f,
            Self::Fixed if modifiers.rectifies && value < 0.0 => 0,
            Self::Fixed => (real::to_whole(value * 64.0, modifiers.rounding) as i8 as u8).into(),
        }
    }
}
