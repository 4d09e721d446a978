//! Rounding, clamping and flushing the result of a float instruction.

use rustc_apfloat::Round;

use super::format::Format;
use crate::isa::Resolved;

/// The modifiers that say how a value becomes a result.
#[derive(Clone, Copy, Debug)]
pub(in crate::sim) struct Finish {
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

impl Finish {
    pub fn of(resolved: &Resolved<'_>) -> Self {
        let rounding = resolved.instruction().modifiers().find_map(|modifier| match modifier.text() {
            ".rz" | ".rzi" => Some(Round::TowardZero),
            ".rm" | ".rmi" => Some(Round::TowardNegative),
            ".rp" | ".rpi" => Some(Round::TowardPositive),
            ".rna" => Some(Round::NearestTiesToAway),
            _ => None,
        });
        Self {
            rounding: rounding.unwrap_or(Round::NearestTiesToEven),
            flushes: resolved.has(".ftz"),
            saturates: resolved.has(".sat"),
            rectifies: resolved.has(".relu"),
            stays_finite: resolved.has(".satfinite"),
            has_one_zero: resolved.has(".pzo"),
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
        // A result is tiny if it would be so when rounded to full precision, which doubling it brings about.
        let is_tiny = |bits: u64| bits & !format.sign() < 2 * format.least_normal();
        if self.flushes && is_tiny(bits) && is_tiny(format.encode(2.0 * value, self.rounding)) {
            bits &= format.sign();
        }
        if self.has_one_zero && bits == format.sign() { 0 } else { bits }
    }
}
