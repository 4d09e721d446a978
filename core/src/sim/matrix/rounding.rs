//! How each generation of tensor cores sums products, after Khattak and Mikaitis, "Accurate Models of NVIDIA
//! Tensor Cores". `docs/tensor-cores.md` says which cases were measured.

use crate::{isa::Architecture, sim::alu::Format};

/// The family of instructions that asks for a product.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::sim) enum Unit {
    Mma,
    Wmma,
    Wgmma,
    Tcgen05,
}

/// A batch of exact products and the addend are lined up on the largest exponent among them, cut short, and added.
/// The rounded sum is the addend of the next batch.
#[derive(Clone, Copy, Debug)]
pub(super) struct RoundingModel {
    /// The products in a batch.
    pub batch: usize,
    /// The bits that each term keeps below the largest exponent.
    pub fraction_bits: i16,
    /// The terms are never lined up on a lower exponent than this.
    pub least_exponent: i16,
    /// There is no 8-bit multiplier. The factors are widened to `.f16`, every other pair of them makes a batch,
    /// and an ordinary addition brings in the addend last.
    pub is_widened: bool,
}

impl RoundingModel {
    pub fn of(target: Option<Architecture>, unit: Unit, factor: Format, sum: Format) -> Self {
        use Unit::*;
        let target = target_number(target);
        let (batch, fraction_bits) = match (unit, target) {
            (Mma | Wmma, ..75) => (4, 23),
            (Mma | Wmma, ..90) => (8, 24),
            _ => (16, 25),
        };
        let least_exponent = if sum == Format::F16 { 4 } else { -108 } - fraction_bits;
        let halves = Self { batch, fraction_bits, least_exponent, is_widened: false };
        match (factor.stride(), unit, target) {
            // `ptxas` makes it of instructions of this depth.
            (32, Wmma, _) => Self { batch: 4, ..halves },
            (32, ..) => Self { batch: batch / 2, ..halves },
            (16, ..) => halves,
            (_, Mma, ..90) | (_, Wgmma, _) => Self { batch: 2 * batch, fraction_bits: 13, ..halves },
            (_, Mma, ..120) => Self { is_widened: true, ..halves },
            _ => Self { batch: usize::MAX, ..halves },
        }
    }
}

/// 80 for `sm_80`. Code with no target is taken to be for Hopper.
pub(super) fn target_number(target: Option<Architecture>) -> u16 {
    target.map_or(90, |target| target.number)
}
