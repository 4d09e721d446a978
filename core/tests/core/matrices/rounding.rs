//! How each generation of tensor cores rounds a dot product.

use fastrand::Rng;

use super::{
    Kind,
    mma::{PLACE_IN_C, body, place_in_a, place_in_b},
    result_on,
};

/// The bits of each element of D, row by row. The inputs are bits too: A and C by rows, and B by columns.
fn product(target: &str, [factor, sum]: [&'static str; 2], a: &[u32], b: &[u32], c: &[u32]) -> Vec<u32> {
    let (kinds, k) = ([factor, factor, sum, sum].map(Kind), a.len() / 16);
    let (size, sum_size) = (kinds[0].bits() / 8, kinds[2].bits() / 8);
    let indices = |count: usize, index: &dyn Fn(usize, usize, usize) -> usize| -> Vec<usize> {
        (0..count).map(|at| index(at / (count / 32) / 4, at / (count / 32) % 4, at % (count / 32))).collect()
    };
    let flat = |(row, column): (usize, usize), rows: usize, columns: usize| row * rows + column * columns;
    let of_a = indices(16 * k, &|g, t, i| flat(place_in_a([16, 8, k], 8 * size)(g, t, i), k, 1));
    let of_b = indices(8 * k, &|g, t, i| flat(place_in_b(8 * size)(g, t, i), 1, k));
    let of_c = indices(128, &|g, t, i| flat(PLACE_IN_C(g, t, i), 8, 1));
    let bytes = |matrix: &[u32], indices: &[usize], size: usize| -> Vec<u8> {
        indices.iter().flat_map(|&at| matrix[at].to_le_bytes().into_iter().take(size)).collect()
    };
    let buffers = [bytes(a, &of_a, size), bytes(b, &of_b, size), bytes(c, &of_c, sum_size)];
    let held = result_on(target, &body([16, 8, k], kinds, ""), [&buffers[0], &buffers[1], &buffers[2], &[]]);
    let mut d = vec![0; 128];
    for (&at, bytes) in of_c.iter().zip(held.chunks(sum_size)) {
        d[at] = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u32::from(byte));
    }
    d
}

/// One dot product of the depth that fills 32 bytes. The pairs that are left out are zeros.
fn dot(target: &str, types: [&'static str; 2], pairs: &[(u32, u32)], addend: u32) -> u32 {
    let k = 256 / Kind(types[0]).bits();
    let (mut a, mut b) = (vec![0; 16 * k], vec![0; 8 * k]);
    for (index, &pair) in pairs.iter().enumerate() {
        (a[index], b[index]) = pair;
    }
    product(target, types, &a, &b, &[addend; 128])[0]
}

const ONE: u32 = 0x3f80_0000;

#[test]
fn the_generations_keep_different_bits() {
    let halves = |target, pairs: &[_], addend| dot(target, ["f16", "f32"], pairs, addend);
    // Eight products of 2^-24, of 2^-25 or of 2^-26, added to 1.
    let small = |power: u32| [(0x0c00, 0x0c00 - 0x400 * (power - 24)); 8];
    assert_eq!([24, 25, 26].map(|power| halves("80", &small(power), ONE) - ONE), [4, 0, 0]);
    assert_eq!([24, 25, 26].map(|power| halves("90", &small(power), ONE) - ONE), [4, 2, 0]);
    // A product of 2^-24 in each half of the depth is lost if each half is cut by itself.
    let mut apart = [(0, 0); 9];
    (apart[0], apart[8]) = (small(24)[0], small(24)[0]);
    assert_eq!(["80", "90"].map(|target| halves(target, &apart, ONE) - ONE), [0, 1]);
    // 1 + 2^-14 in 8-bit floats.
    let bytes = [(0x38, 0x38), (0x04, 0x04)];
    assert_eq!(
        ["89", "90", "120"].map(|target| dot(target, ["e4m3", "f32"], &bytes, 0) - ONE),
        [0, 512, 512]
    );
    // 1 + 1.5 × 2^-24 rounds up only where an ordinary addition brings in the addend.
    assert_eq!(["100", "120"].map(|target| dot(target, ["e5m2", "f32"], &[(0x0c, 0x0e)], ONE) - ONE), [1, 0]);
}

#[test]
fn special_values_and_the_ends_of_the_range() {
    let (infinity, nan, minus) = (0x7f80, 0x7fff_ffff, 0x8000);
    for (pairs, addend, expected) in [
        (&[(infinity, 0x3f80 | minus)][..], ONE, 0xff80_0000),
        (&[(infinity, 0)], ONE, nan),
        (&[(infinity, 0x3f80)], 0xff80_0000, nan),
        (&[(0x7fc1, 0)], ONE, nan),
        (&[], 0xffc0_0001, nan),
        (&[(0x7f00, 0x4000)], 0, 0x7f80_0000),
        // Products that are too large for an `.f32` can still cancel.
        (&[(0x7f00, 0x7f00), (0x7f00, 0x7f00 | minus)], ONE, 0),
        (&[(0x0001, 0x3f00)], 1, 0x8001),
        (&[(minus, 0x3f80)], 0x8000_0000, 0),
    ] {
        assert_eq!(dot("90", ["bf16", "f32"], pairs, addend), expected, "{pairs:x?}");
    }
    for (pairs, addend, expected) in [
        // 65504 + 16 is a tie, and 65504 + 15 is not.
        ([(0x4c00, 0x3c00)], 0x7bff, 0x7c00),
        ([(0x4b80, 0x3c00)], 0x7bff, 0x7bff),
        ([(0x0003, 0x3800)], 0, 2),
    ] {
        assert_eq!(dot("80", ["f16", "f16"], &pairs, addend), expected, "{pairs:x?}");
    }
}

/// A finite float as a signed whole significand, the power of two that is its last place, and its exponent.
fn parts(bits: u32, [exponent_bits, fraction_bits]: [i32; 2]) -> (i128, i32, i32) {
    let (stored, fraction) =
        ((bits >> fraction_bits) as i32 % (1 << exponent_bits), bits % (1 << fraction_bits));
    let magnitude = i128::from(fraction) + (i128::from(stored > 0) << fraction_bits);
    let exponent = stored.max(1) + 1 - (1 << (exponent_bits - 1));
    (
        if bits >> (exponent_bits + fraction_bits) & 1 == 1 { -magnitude } else { magnitude },
        exponent - fraction_bits,
        exponent,
    )
}

/// One batch with an `.f32` sum, in whole numbers.
fn batch(pairs: impl Iterator<Item = (u32, u32)>, format: [i32; 2], addend: u32, kept: i32) -> u32 {
    let products = pairs
        .map(|(a, b)| (parts(a, format), parts(b, format)))
        .map(|(a, b)| (a.0 * b.0, a.1 + b.1, a.2 + b.2));
    let terms: Vec<_> = products.chain([parts(addend, [8, 23])]).filter(|term| term.0 != 0).collect();
    let unit = terms.iter().map(|term| term.2).max().unwrap_or(0) - kept;
    let cut =
        |whole: i128, place: i32| (whole << (place - unit).max(0)) / (1 << (unit - place).clamp(0, 100));
    let sum: i128 = terms.iter().map(|term| cut(term.0, term.1)).sum();
    let spare = (sum.unsigned_abs().checked_ilog2().unwrap_or(0) as i32 - kept.min(23)).max(0);
    (((sum / (1 << spare)) as f64 * 2f64.powi(unit + spare)) as f32).to_bits()
}

#[test]
fn random_products_agree_with_the_model_in_whole_numbers() {
    let rng = &mut Rng::with_seed(2);
    for (target, name, format, size, kept) in [
        ("80", "f16", [5, 10], 8, 24),
        ("90", "f16", [5, 10], 16, 25),
        ("86", "bf16", [8, 7], 8, 24),
        ("80", "tf32", [8, 10], 4, 24),
        ("100", "tf32", [8, 10], 8, 25),
        ("89", "e4m3", [4, 3], 16, 13),
        ("120", "e5m2", [5, 2], 32, 25),
    ] {
        let (k, ignored) = (256 / Kind(name).bits(), if name == "tf32" { 13 } else { 0 });
        // Exponents within 15 of the bias, so the narrow types have subnormals and nothing overflows.
        let mut random = |count: usize, [exponent_bits, fraction_bits]: [i32; 2]| -> Vec<u32> {
            let bias = (1u32 << (exponent_bits - 1)) - 1;
            let mut float = || {
                (rng.u32(..2) << exponent_bits | rng.u32(bias - bias.min(15)..=bias + bias.min(15)))
                    << fraction_bits
                    | rng.u32(..1 << fraction_bits)
            };
            (0..count).map(|_| float()).collect()
        };
        let (a, b, c) = (random(16 * k, format), random(8 * k, format), random(128, [8, 23]));
        let expected = (0..128).map(|at| {
            let batches = a[at / 8 * k..][..k].chunks(size).zip(b[at % 8 * k..].chunks(size));
            batches
                .fold(c[at], |sum, (a, b)| batch(a.iter().copied().zip(b.iter().copied()), format, sum, kept))
        });
        let [high_a, high_b] =
            [&a, &b].map(|matrix| matrix.iter().map(|bits| bits << ignored).collect::<Vec<_>>());
        assert_eq!(
            product(target, [name, "f32"], &high_a, &high_b, &c),
            expected.collect::<Vec<_>>(),
            "sm_{target} {name}"
        );
    }
}
