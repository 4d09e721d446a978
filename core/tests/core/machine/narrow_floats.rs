//! `cvt` to and from every float of 8 bits or fewer, against a list of each format's values.

use super::{Kernel, each, kernel};

const HEADER: &str = ".version 9.4 .target sm_120a";

/// The name, the bits of exponent and of fraction, and the code of the largest number.
const FORMATS: [(&str, u32, u32, u32); 5] =
    [("e4m3", 4, 3, 0x7e), ("e5m2", 5, 2, 0x7b), ("e3m2", 3, 2, 31), ("e2m3", 2, 3, 31), ("e2m1", 2, 1, 7)];

fn value(code: u32, exponent_bits: u32, fraction_bits: u32) -> f32 {
    let (exponent, fraction) =
        (code >> fraction_bits, (code % (1 << fraction_bits)) as f32 / (1 << fraction_bits) as f32);
    (fraction + f32::from(exponent > 0)) * 2f32.powi(exponent.max(1) as i32 + 1 - (1 << (exponent_bits - 1)))
}

/// Thread i runs `body` with input i in `%r1`. `%n` is a register for two narrow elements.
fn convert(name: &str, inputs: &[u32], body: &str) -> Vec<u32> {
    let before = format!(".global .b32 inputs[] = {{{}}};", format!("{inputs:?}").trim_matches(['[', ']']));
    let body = format!(
        ".reg .b{} %n; .reg .b16 %h<2>; mov.u64 %rd1, inputs; mad.wide.u32 %rd1, %t, 4, %rd1; ld.global.b32 %r1, [%rd1]; {body}",
        if name == "e2m1" { 8 } else { 16 }
    );
    Kernel { header: HEADER, ..kernel(inputs.len() as u32, &body).after(&before) }.results()
}

#[test]
fn widening_is_exact() {
    for (name, exponent_bits, fraction_bits, largest) in FORMATS {
        let (sign, shift) = (1 << (exponent_bits + fraction_bits), if name == "e2m1" { 4 } else { 8 });
        let inputs = each(largest + 1, |code| (code | sign) << shift | (largest - code));
        let narrow = if name == "e2m1" { "u8" } else { "u16" };
        for wide in ["f16", "bf16"] {
            let half = |index: usize| {
                let body = format!(
                    "cvt.{narrow}.u32 %n, %r1; cvt.rn.{wide}x2.{name}x2 %r2, %n; mov.b32 {{%h0, %h1}}, %r2; cvt.f32.{wide} %r0, %h{index};"
                );
                convert(name, &inputs, &body)
            };
            let value = |code| value(code, exponent_bits, fraction_bits);
            assert_eq!(
                half(0),
                each(largest + 1, |code| value(largest - code).to_bits()),
                "{name} to {wide}"
            );
            assert_eq!(half(1), each(largest + 1, |code| (-value(code)).to_bits()), "{name} to {wide}");
        }
    }
}

#[test]
fn narrowing_goes_to_the_nearest_and_ties_to_even() {
    for (name, exponent_bits, fraction_bits, largest) in FORMATS {
        let (sign, shift) = (1 << (exponent_bits + fraction_bits), if name == "e2m1" { 4 } else { 8 });
        // Each number, and those a quarter, a half and three quarters of the way to the next.
        let inputs = each(4 * largest + 4, |at| {
            let [low, high] = [at / 4, at / 4 + 1].map(|code| value(code, exponent_bits, fraction_bits));
            (low + (high - low) * (at % 4) as f32 / 4.0).to_bits()
        });
        let nearest = |at: u32| ((at + 1 + at / 4 % 2) / 4).min(largest);
        let narrow = if name == "e2m1" { "u8" } else { "u16" };
        for source in ["f32 %n, %r2, %r1", "f16x2 %n, %r3", "bf16x2 %n, %r4"] {
            for (relu, negative) in [("", u32::MAX), (".relu", 0)] {
                let body = format!(
                    "neg.f32 %r2, %r1; cvt.rn.f16x2.f32 %r3, %r2, %r1; cvt.rn.bf16x2.f32 %r4, %r2, %r1;
                    cvt.rn.satfinite{relu}.{name}x2.{source}; cvt.u32.{narrow} %r0, %n;"
                );
                let expected =
                    each(4 * largest + 4, |at| ((nearest(at) | sign) & negative) << shift | nearest(at));
                assert_eq!(convert(name, &inputs, &body), expected, "{body}");
            }
        }
    }
}

#[test]
fn a_scale_is_a_power_of_two() {
    let powers = each(255, |code| (2f64.powi(code as i32 - 127) as f32).to_bits());
    let widen = "cvt.u16.u32 %n, %t; cvt.rn.bf16x2.ue8m0x2 %r2, %n; shl.b32 %r0, %r2, 16;";
    assert_eq!(convert("ue8m0", &powers, widen), powers);
    for (rounding, up) in [("rz", 0), ("rp", 1)] {
        for source in ["f32 %n, %r2, %r1", "bf16x2 %n, %r3"] {
            let body = format!(
                "mul.f32 %r2, %r1, 1.5; cvt.rn.bf16x2.f32 %r3, %r2, %r1; cvt.{rounding}.satfinite.ue8m0x2.{source}; cvt.u32.u16 %r0, %n;"
            );
            assert_eq!(
                convert("ue8m0", &powers, &body),
                each(255, |code| (code + up).min(254) << 8 | code),
                "{body}"
            );
        }
    }
}
