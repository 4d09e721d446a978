//! Rounding, clamping and flushing the result of a float instruction.

use rustc_apfloat::Round;

use super::format::Format;
use crate::isa::{Modifier, Resolved, typed::Rounding};

/// The modifiers that round, clamp and flush a float result.
#[derive(Clone, Copy, Debug)]
pub(in crate::sim) struct FloatModifiers {
    pub rounding: Round,
    /// `.ftz`
    pub flushes: bool,
    /// `.sat`
    pub saturates: bool,
    /// `.relu`
    pub rectifies: bool,
    /// `.satfinite`
    pub stays_finite: bool,
    /// `.pzo`
    pub has_one_zero: bool,
}

impl FloatModifiers {
    pub fn of(resolved: &Resolved<'_>) -> Self {
        let rounding = match resolved.first() {
            Some(Rounding::Rz | Rounding::Rzi) => Round::TowardZero,
            Some(Rounding::Rm | Rounding::Rmi) => Round::TowardNegative,
            Some(Rounding::Rp | Rounding::Rpi) => Round::TowardPositive,
            Some(Rounding::Rna) => Round::NearestTiesToAway,
            Some(Rounding::Rn | Rounding::Rni) | None => Round::NearestTiesToEven,
        };
        Self {
            rounding,
            flushes: resolved.has(Modifier::Ftz),
            saturates: resolved.has(Modifier::Sat),
            rectifies: resolved.has(Modifier::Relu),
            stays_finite: resolved.has(Modifier::Satfinite),
            has_one_zero: resolved.has(Modifier::Pzo),
        }
    }

    /// Whether it does what Rust's operators do.
    pub fn is_native(self) -> bool {
        self.rounding == Round::NearestTiesToEven
            && !(self.flushes || self.saturates || self.rectifies || self.stays_finite || self.has_one_zero)
    }

    pub fn encode(self, format: Format, mut value: f64) -> u64 {
        if self.saturates {
            value = if value > 0.0 { value.min(1.0) } else { 0.0 };
        }
        if self.rectifies && value <= 0.0 {
            value = 0.0;
        }
        if self.stays_finite {
            let largest = format.decode(format.largest());
            value = value.clamp(-largest, largest);
        }
        let mut bits = format.encode(value, self.rounding);
        // Tininess is judged after rounding to full precision. Twice the value is normal, so it rounds that way.
        let is_tiny = |bits: u64| bits & !format.sign() < 2 * format.least_normal();
        if self.flushes && is_tiny(bits) && is_tiny(format.encode(2.0 * value, self.rounding)) {
            bits &= format.sign();
        }
        if self.has_one_zero && bits == format.sign() { 0 } else { bits }
    }
}
