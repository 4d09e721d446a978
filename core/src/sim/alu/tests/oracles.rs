//! Random inputs against other ways to get the same answers: Rust's integers of each width, and
//! `rustc_apfloat` working directly in each format.

use alloc::{format, vec::Vec};
use core::array;

use rustc_apfloat::{
    Float, FloatConvert, Round,
    ieee::{BFloat, Double, Float8E4M3FN, Float8E5M2, Half, Quad, Single},
};

use super::{LaneValues, apply, awkward_word, low_bits, lower, only_instruction, parse};

const ROUNDINGS: [(&str, Round); 4] = [
    ("rn", Round::NearestTiesToEven),
    ("rz", Round::TowardZero),
    ("rm", Round::TowardNegative),
    ("rp", Round::TowardPositive),
];

/// Hands `is_right` the inputs and the result of each of 4,096 lanes.
fn check<const N: usize>(
    mnemonic: &str,
    word: fn(&mut fastrand::Rng) -> u64,
    is_right: impl Fn([u64; N], u64) -> bool,
) {
    let (document, mut random) = (parse(mnemonic, N), fastrand::Rng::with_seed(2));
    let computation = lower(&only_instruction(&document)).unwrap().unwrap();
    for _ in 0..128 {
        let inputs: Vec<LaneValues> = (0..N).map(|_| array::from_fn(|_| word(&mut random))).collect();
        for (lane, result) in apply(&computation, &inputs)[0].into_iter().enumerate() {
            let words = array::from_fn(|index| inputs[index][lane]);
            assert!(is_right(words, result), "{mnemonic} of {words:#x?} gave {result:#x}");
        }
    }
}

#[test]
fn integers_agree_with_rust() {
    macro_rules! check_type {
        ($name:literal, $int:ty, $wide:ty) => {
            let agrees = |name: &str, right: fn($int, $int) -> $int| {
                check(&format!("{name}.{}", $name), awkward_word, |[a, b], d| {
                    d == right(a as $int, b as $int) as u64
                });
            };
            agrees("add", <$int>::wrapping_add);
            agrees("sub", <$int>::wrapping_sub);
            agrees("mul.lo", <$int>::wrapping_mul);
            agrees("mul.hi", |a, b| ((a as $wide * b as $wide) >> <$int>::BITS) as $int);
            agrees("div", |a, b| if b == 0 { !0 } else { a.wrapping_div(b) });
            agrees("rem", |a, b| if b == 0 { !0 } else { a.wrapping_rem(b) });
            agrees("min", <$int>::min);
            agrees("max", <$int>::max);
            agrees("setp.lt", |a, b| (a < b).into());
            agrees("setp.ge", |a, b| (a >= b).into());
            check(concat!("shr.", $name), awkward_word, |[a, b], d| {
                d == (a as $int).unbounded_shr(b as u32) as u64
            });
            check(concat!("sad.", $name), awkward_word, |[a, b, c], d| {
                d == ((a as $int).abs_diff(b as $int) as $int).wrapping_add(c as $int) as u64
            });
            check(concat!("cvt.rz.f64.", $name), awkward_word, |[a], d| {
                u128::from(d) == Double::from_i128_r((a as $int).into(), Round::TowardZero).value.to_bits()
            });
            check(concat!("cvt.rn.f32.", $name), awkward_word, |[a], d| {
                d == (a as $int as f32).to_bits().into()
            });
            check(concat!("cvt.rzi.", $name, ".f32"), awkward_float::<Single>, |[a], d| {
                f32::from_bits(a as u32).is_nan() || d == f32::from_bits(a as u32) as $int as u64
            });
        };
    }
    check_type!("u16", u16, u32);
    check_type!("s16", i16, i32);
    check_type!("u32", u32, u64);
    check_type!("s32", i32, i64);
    check_type!("u64", u64, u128);
    check_type!("s64", i64, i128);
}

/// Often with a short fraction and an exponent at an end or the middle, so as to meet ties and limits.
fn awkward_float<F: Float>(random: &mut fastrand::Rng) -> u64 {
    let (fraction_bits, bias) = (F::PRECISION as u32 - 1, F::MAX_EXP as u64);
    let exponent = match random.u8(..6) {
        0 => random.u64(..2),
        1 => 2 * bias + random.u64(..2),
        2 => random.u64(..=2 * bias),
        _ => bias + random.u64(..28) - 14,
    };
    let fraction = awkward_word(random) << random.u32(..=fraction_bits) & low_bits(fraction_bits)
        | u64::from(random.u8(..4) == 0);
    random.u64(..2) << (F::BITS - 1) | exponent << fraction_bits | fraction
}

fn float<F: Float>(bits: u64) -> F {
    F::from_bits((bits & low_bits(F::BITS as u32)).into())
}

fn is_same<F: Float>(right: F, bits: u64) -> bool {
    if right.is_nan() { float::<F>(bits).is_nan() } else { right.to_bits() == bits.into() }
}

fn convert<From: FloatConvert<To>, To: Float>(value: From, rounding: Round) -> To {
    value.convert_r(rounding, &mut false).value
}

fn check_arithmetic<F: Float>(name: &str, roundings: &[(&str, Round)]) {
    let (word, float) = (awkward_float::<F>, float::<F>);
    for &(mode, rounding) in roundings {
        let mnemonic = |opcode| format!("{opcode}.{mode}.{name}");
        check(&mnemonic("add"), word, |[a, b], d| is_same(float(a).add_r(float(b), rounding).value, d));
        check(&mnemonic("sub"), word, |[a, b], d| is_same(float(a).sub_r(float(b), rounding).value, d));
        check(&mnemonic("mul"), word, |[a, b], d| is_same(float(a).mul_r(float(b), rounding).value, d));
        check(&mnemonic("fma"), word, |[a, b, c], d| {
            is_same(float(a).mul_add_r(float(b), float(c), rounding).value, d)
        });
        check(&format!("cvt.{mode}i.{name}.{name}"), word, |[a], d| {
            is_same(float(a).round_to_integral(rounding).value, d)
        });
        check(&format!("cvt.{mode}.{name}.s64"), awkward_word, |[a], d| {
            is_same(F::from_i128_r((a as i64).into(), rounding).value, d)
        });
        if F::BITS > 16 {
            check(&mnemonic("div"), word, |[a, b], d| is_same(float(a).div_r(float(b), rounding).value, d));
        }
    }
}

#[test]
fn float_arithmetic_agrees_with_apfloat() {
    check_arithmetic::<Half>("f16", &ROUNDINGS[..1]);
    check_arithmetic::<BFloat>("bf16", &ROUNDINGS[..1]);
    check_arithmetic::<Single>("f32", &ROUNDINGS);
    check_arithmetic::<Double>("f64", &ROUNDINGS);
}

fn check_conversion<From: FloatConvert<To>, To: Float>(types: &str) {
    for (mode, rounding) in ROUNDINGS {
        let is_right = |[a]: [u64; 1], d| is_same::<To>(convert(float::<From>(a), rounding), d);
        check(&format!("cvt.{mode}.{types}"), awkward_float::<From>, is_right);
    }
}

fn check_eight_bits<To: Float + FloatConvert<Half>>(name: &str)
where
    Single: FloatConvert<To>,
{
    check(&format!("cvt.rn.satfinite.{name}.f32"), awkward_float::<Single>, |[_, b], d| {
        let rounded: To = convert(float::<Single>(b), Round::NearestTiesToEven);
        let overflows = !rounded.is_finite() && !float::<Single>(b).is_nan();
        let largest = if float::<Single>(b).is_negative() { -To::largest() } else { To::largest() };
        is_same(if overflows { largest } else { rounded }, d & 0xff)
    });
    check(
        &format!("cvt.rn.f16x2.{name}"),
        |random| random.u64(..),
        |[a], d| is_same::<Half>(convert(float::<To>(a >> 8), Round::NearestTiesToEven), d >> 16),
    );
}

#[test]
fn conversions_agree_with_apfloat() {
    check_conversion::<Double, Single>("f32.f64");
    check_conversion::<Double, Half>("f16.f64");
    check_conversion::<Double, BFloat>("bf16.f64");
    check_conversion::<Single, Half>("f16.f32");
    check_conversion::<Single, BFloat>("bf16.f32");
    check_conversion::<Half, BFloat>("bf16.f16");
    check_conversion::<BFloat, Half>("f16.bf16");
    check_eight_bits::<Float8E4M3FN>("e4m3x2");
    check_eight_bits::<Float8E5M2>("e5m2x2");
}

fn check_roots<F: FloatConvert<Quad>>(name: &str) {
    let exact = |bits| convert::<F, Quad>(float(bits), Round::TowardZero);
    let square = |bits| (exact(bits) * exact(bits)).value;
    let is_exempt = |a| exact(a).is_negative() || !exact(a).is_finite_non_zero();
    for mode in ["rz", "rm"] {
        let is_right = |[a]: [u64; 1], d| is_exempt(a) || square(d) <= exact(a) && exact(a) < square(d + 1);
        check(&format!("sqrt.{mode}.{name}"), awkward_float::<F>, is_right);
    }
    let is_right = |[a]: [u64; 1], d| is_exempt(a) || square(d - 1) < exact(a) && exact(a) <= square(d);
    check(&format!("sqrt.rp.{name}"), awkward_float::<F>, is_right);
}

#[test]
fn directed_roots_are_the_nearest_on_their_side() {
    check_roots::<Single>("f32");
    check_roots::<Double>("f64");
}
