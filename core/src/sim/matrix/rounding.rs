//! How each generation of tensor cores sums products, after Khattak and Mikaitis, "Accurate Models of NVIDIA
//! Tensor Cores". `docs/tensor-cores.md` says which cases were measured.

use crate::{isa::Architecture, sim::alu::Format};

/// The family of instructions that asks for a product.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::sim) enum Unit {
    /// `mma` and `wmma.mma`
    Warp,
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
    /// Code with no target is taken to be for Hopper.
    pub fn of(target: Option<Architecture>, unit: Unit, factor: Format, result: Format) -> Self {
        let number = target.map_or(90, |target| target.number);
        let (batch, fraction_bits) = match (unit, number) {
            (Unit::Warp, ..75) => (4, 23),
            (Unit::Warp, ..90) => (8, 24),
            _ => (16, 25),
        };
        let least_exponent = if result == Format::F16 { 4 } else { -108 } - fraction_bits;
        let halves = Self { batch, fraction_bits, least_exponent, is_widened: false };
        match (factor.stride(), unit, number) {
            (32, ..) => Self { batch: batch / 2, ..halves },
            (16, ..) => halves,
            (_, Unit::Warp, ..90) | (_, Unit::Wgmma, _) => {
                Self { batch: 2 * batch, fraction_bits: 13, ..halves }
            }
            (_, Unit::Warp, ..120) => Self { is_widened: true, ..halves },
            // No instruction has more products than this.
            _ => Self { batch: 128, ..halves },
        }
    }
}
