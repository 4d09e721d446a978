//! Dot products of one row with several columns at once, which is where the time of a matrix product goes.
//!
//! An `f64` holds every product exactly, whatever its scale, and carries infinities and NaNs along. The loops have
//! no branches or conversions, so that they compile to vector instructions.

use core::array::from_fn;

use rustc_apfloat::Round;

use super::rounding::RoundingModel;
use crate::sim::{
    alu::{Format, power_of_two},
    lanes::low_bits,
};

/// The columns that are worked on together.
pub(super) const WIDTH: usize = 8;
pub(super) type Sums = [f64; WIDTH];

/// So low that a product with zero is never the largest.
const EXPONENT_OF_ZERO: i16 = -4096;
/// Above that of any finite product, and low enough for [`ROUNDER`].
const MOST_EXPONENT: i16 = 900;
/// The last bit of any number near this is worth 1, so adding to it rounds to a whole number.
const ROUNDER: f64 = (3u64 << 51) as f64;
/// No term has over 24 digits. Moved this far towards zero, its nearest whole number is its whole part.
const NEARLY_HALF: f64 = 0.5 - 1.0 / (1 << 25) as f64;

/// An element of A, and which element of each column of B it multiplies.
#[derive(Clone, Copy)]
pub(super) struct Term {
    pub value: f64,
    pub exponent: i16,
    pub position: u16,
}

/// The elements of [`WIDTH`] columns of B at one depth.
#[derive(Clone, Copy, Default)]
pub(super) struct Strip {
    pub values: [f64; WIDTH],
    pub exponents: [i16; WIDTH],
}

/// The exponent as a format stores it, which for a subnormal is `least`.
#[inline]
pub(super) fn exponent_of(value: f64, least: i16) -> i16 {
    let stored = (value.to_bits() >> 52 & 0x7ff) as i16;
    if stored == 0 { EXPONENT_OF_ZERO } else { (stored - 1023).max(least) }
}

/// For whole numbers, whose sums are exact.
pub(super) fn exact(terms: &[Term], strips: &[Strip]) -> Sums {
    let mut sums = [0.0; WIDTH];
    for term in terms {
        let values = &strips[usize::from(term.position)].values;
        for column in 0..WIDTH {
            sums[column] += term.value * values[column];
        }
    }
    sums
}

/// Adds the products to `sums`, which are and stay values of `format`.
pub(super) fn rounded(
    model: RoundingModel,
    format: Format,
    terms: &[Term],
    strips: &[Strip],
    mut sums: Sums,
) -> Sums {
    for batch in terms.chunks(model.batch) {
        let largest = largest_exponents(model, batch, strips, &sums);
        let units =
            largest.map(|exponent| power_of_two((exponent.min(MOST_EXPONENT) - model.fraction_bits).into()));
        add_whole_units(&units, batch, strips, &mut sums);
        if format == Format::F16 {
            sums = sums.map(nearest_half);
        } else {
            cut_to_single(model.fraction_bits.min(23) as u32, &mut sums);
        }
    }
    sums
}

/// A product is not normalised: its exponent is the sum of its factors'.
#[inline(never)]
fn largest_exponents(model: RoundingModel, batch: &[Term], strips: &[Strip], addends: &Sums) -> [i16; WIDTH] {
    let least_addend = Format::F32.least_normal_exponent();
    let mut largest = from_fn(|column| exponent_of(addends[column], least_addend).max(model.least_exponent));
    for term in batch {
        let exponents = &strips[usize::from(term.position)].exponents;
        for column in 0..WIDTH {
            largest[column] = largest[column].max(term.exponent + exponents[column]);
        }
    }
    largest
}

/// Cuts the addend and each product towards zero, to a multiple of the column's unit, and adds them.
#[inline(never)]
fn add_whole_units(units: &Sums, batch: &[Term], strips: &[Strip], sums: &mut Sums) {
    let nudges: Sums = from_fn(|column| NEARLY_HALF * units[column]);
    let nudged = |term: f64, column: usize| term - nudges[column].copysign(term);
    let mut totals: Sums = from_fn(|column| ROUNDER * units[column] + nudged(sums[column], column));
    for term in batch {
        let values = &strips[usize::from(term.position)].values;
        for column in 0..WIDTH {
            totals[column] += nudged(term.value * values[column], column);
        }
    }
    *sums = from_fn(|column| totals[column] - ROUNDER * units[column]);
}

/// Rounds towards zero, except that what is too large becomes infinite.
fn cut_to_single(fraction_bits: u32, sums: &mut Sums) {
    for sum in sums {
        let cut = f64::from_bits(sum.to_bits() & !low_bits(52 - fraction_bits));
        *sum = if cut != 0.0 && cut.abs() < f32::MIN_POSITIVE.into() {
            Format::F32.decode(Format::F32.encode(cut, Round::TowardZero))
        } else {
            (cut as f32).into()
        };
    }
}

fn nearest_half(sum: f64) -> f64 {
    let exponent = exponent_of(sum, i16::MIN).clamp(Format::F16.least_normal_exponent(), MOST_EXPONENT);
    let rounder = ROUNDER * power_of_two(i32::from(exponent) - 10);
    let nearest = sum + rounder - rounder;
    if nearest.abs() > 65504.0 { f64::INFINITY } else { nearest }.copysign(sum)
}
