//! Operations on `f64` in each rounding mode.
//!
//! They serve the narrower formats too, since rounding a second time does no harm: never in one
//! direction, and not to the nearest when the first result has over twice the digits of the
//! operands. The exception is `fma`, which has [`fma_for_narrowing`].

use rustc_apfloat::{Float as _, Round, StatusAnd, ieee::Double};

use super::format::power_of_two;

const NEAREST: Round = Round::NearestTiesToEven;

fn soft(value: f64) -> Double {
    Double::from_bits(value.to_bits().into())
}

fn native(result: StatusAnd<Double>) -> f64 {
    f64::from_bits(result.value.to_bits() as u64)
}

pub(super) fn add(a: f64, b: f64, rounding: Round) -> f64 {
    if rounding == NEAREST { a + b } else { native(soft(a).add_r(soft(b), rounding)) }
}

pub(super) fn mul(a: f64, b: f64, rounding: Round) -> f64 {
    if rounding == NEAREST { a * b } else { native(soft(a).mul_r(soft(b), rounding)) }
}

pub(super) fn div(a: f64, b: f64, rounding: Round) -> f64 {
    if rounding == NEAREST { a / b } else { native(soft(a).div_r(soft(b), rounding)) }
}

pub(in crate::sim) fn fma(a: f64, b: f64, c: f64, rounding: Round) -> f64 {
    if rounding == NEAREST {
        libm::fma(a, b, c)
    } else {
        native(soft(a).mul_add_r(soft(b), soft(c), rounding))
    }
}

/// For operands that fit an `f32`, and a result that will be rounded to the nearest of a narrower format.
///
/// The product is exact. The sum is rounded to the neighbour whose last bit is odd, so an inexact one
/// never looks like a tie.
#[inline]
pub(super) fn fma_for_narrowing(a: f64, b: f64, c: f64) -> f64 {
    let product = a * b;
    let sum = product + c;
    // Knuth's two-sum. The error is NaN if the sum is not finite.
    let addend = sum - product;
    let error = (product - (sum - addend)) + (c - addend);
    let is_inexact = u64::from(error.abs() > 0.0);
    let is_too_large = (error.to_bits() ^ sum.to_bits()) >> 63 & is_inexact;
    f64::from_bits(sum.to_bits().wrapping_sub(is_too_large) | is_inexact)
}

pub(super) fn sqrt(a: f64, rounding: Round) -> f64 {
    let root = libm::sqrt(a);
    if rounding == NEAREST {
        return root;
    }
    // Scaled, or the difference could underflow.
    let scale = power_of_two(if a < 1.0 { 256 } else { 0 });
    let excess = libm::fma(root * scale, root * scale, -a * scale * scale);
    match rounding {
        Round::TowardPositive if excess < 0.0 => root.next_up(),
        Round::TowardZero | Round::TowardNegative if excess > 0.0 => root.next_down(),
        _ => root,
    }
}

pub(super) fn to_whole(a: f64, rounding: Round) -> f64 {
    match rounding {
        Round::TowardZero => libm::trunc(a),
        Round::TowardNegative => libm::floor(a),
        Round::TowardPositive => libm::ceil(a),
        Round::NearestTiesToEven => libm::roundeven(a),
        Round::NearestTiesToAway => libm::round(a),
    }
}
