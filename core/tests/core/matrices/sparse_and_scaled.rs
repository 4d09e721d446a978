//! `mma.sp` and `.block_scale`, held against the dense product of the matrices that they stand for.

use fastrand::Rng;
use ptxplore_core::sim::FaultKind;

use super::{
    Kind, PACKED_E2M1, each_register,
    mma::{PLACE_IN_C, fragments, place_in_a, place_in_b},
    result_on, run,
};

/// Each lane's metadata and scales follow its share of C, at this offset in that buffer.
const SIDE: usize = 1024;

#[derive(Clone, Copy)]
struct Case {
    /// The modifiers after the shape and the layouts, without the types.
    kind: &'static str,
    types: [&'static str; 3],
    depth: usize,
    /// The variant of `mma.sp` and its selector.
    sparse: Option<(&'static str, usize)>,
    /// The type of the scales, how many a line has, and the byte and thread selectors of A and of B.
    scaled: Option<(&'static str, usize, [usize; 4])>,
}

impl Case {
    const fn new(kind: &'static str, types: [&'static str; 3], depth: usize) -> Self {
        Self { kind, types, depth, sparse: None, scaled: None }
    }

    fn stored(self) -> usize {
        if self.sparse.is_some() { self.depth / 2 } else { self.depth }
    }

    fn body(self) -> String {
        let [a, b, sum] = self.types.map(Kind);
        let operands =
            [("d", sum, 128), ("a", a, 16 * self.stored()), ("b", b, 8 * self.depth), ("c", sum, 128)]
                .map(|(name, kind, elements)| (name, kind, elements * kind.bits() / 1024));
        let [store, loads @ ..] = operands.map(|(name, kind, count)| {
            each_register(if name == "d" { "st" } else { "ld" }, name, kind, count)
        });
        let (variant, metadata) =
            self.sparse.map_or(("", String::new()), |(it, selector)| (it, format!(", %e, {selector}")));
        let (scale_type, scales) = self.scaled.map_or(("", String::new()), |(it, _, [a, b, c, d])| {
            (it, format!(", %sa, {{{a}, {b}}}, %sb, {{{c}, {d}}}"))
        });
        format!(
            "{}mad.wide.u32 %at, %lane, 16, %c; ld.v4.b32 {{%e, %sa, %sb, _}}, [%at+{SIDE}];
            mma{variant}.sync.aligned.m16n8k{}.row.col{}.{}{scale_type} {}{metadata}{scales};\n{store}",
            loads.concat(),
            self.depth,
            self.kind,
            [sum, a, b, sum].map(Kind::name).join("."),
            operands.map(|(name, kind, count)| kind.registers(name, count)).join(", ")
        )
    }

    /// Spreads the stored elements out at random, and puts the metadata where the manual's figures have it.
    fn spread(self, stored: &[i64], side: &mut [[u32; 4]; 32], rng: &mut Rng) -> Vec<i64> {
        let Some((variant, selector)) = self.sparse else { return stored.to_vec() };
        let bits = Kind(self.types[0]).bits();
        let chunk = match bits {
            32 => 2,
            4 => 8,
            _ => 4,
        };
        let (chunks, mut dense) = (self.depth / chunk, vec![0; 16 * self.depth]);
        for (index, kept) in stored.chunks(chunk / 2).enumerate() {
            let mut quarters = [0, 1, 2, 3];
            rng.shuffle(&mut quarters);
            let [first, second] = match quarters {
                [first, ..] if bits == 32 => [first & 2, first & 2 | 1],
                [first, second, ..] if variant == ".sp" => [first, second],
                [first, second, ..] => [first.min(second), first.max(second)],
            };
            for (within, &value) in kept.iter().enumerate() {
                let quarter = if within < chunk / 4 || bits == 32 { first } else { second };
                dense[index * chunk + quarter * chunk / 4 + within % (chunk / 4).max(1)] = value;
            }
            let (row, along) = (index / chunks, index % chunks);
            let (thread, nibble) = match (bits >= 16, chunks) {
                (true, 4) => (selector, along + row / 8 * 4),
                (true, _) => (2 * selector + along / 4, along % 4 + row / 8 * 4),
                (false, 8) => (2 * selector + row / 8, along),
                (false, _) => (row / 8 + along / 8 * 2, along % 8),
            };
            let word = &mut side[row % 8 * 4 + thread][0];
            *word = *word & !(15 << (4 * nibble)) | ((first | second << 2) as u32) << (4 * nibble);
        }
        dense
    }

    /// Chooses a scale for each part of each line of A (0) or B (1), and puts it where the selectors point.
    fn scales(self, which: usize, side: &mut [[u32; 4]; 32], rng: &mut Rng) -> Vec<Vec<i64>> {
        let Some((name, count, selectors)) = self.scaled else { return vec![vec![1]; 16] };
        let (byte, thread) = (selectors[2 * which], selectors[2 * which + 1]);
        let line = |line: usize| {
            let lane = if which == 0 { line % 8 * 4 + 2 * thread + line / 8 } else { 4 * line + thread };
            let scale = |part: usize| {
                let value = if name == ".ue8m0" { 1 << rng.u32(..4) } else { rng.i64(0..8) };
                let bits =
                    if name == ".ue8m0" { 127 + value.ilog2() } else { Kind("e4m3").encode(value) as u32 };
                let (word, shift) = (&mut side[lane][1 + which], 8 * (byte + part));
                *word = *word & !(255 << shift) | bits << shift;
                value
            };
            (0..count).map(scale).collect()
        };
        (0..16 >> which).map(line).collect()
    }

    fn check(self, target: &str) {
        let (rng, [a, b, sum], k) = (&mut Rng::with_seed(11), self.types.map(Kind), self.depth);
        let mut side = [[0; 4]; 32].map(|words: [u32; 4]| words.map(|_| rng.u32(..)));
        let (stored, right, c) =
            (a.random(rng, 16 * self.stored()), b.random(rng, 8 * k), sum.random(rng, 128));
        let left = self.spread(&stored, &mut side, rng);
        let [of_a, of_b] = [0, 1].map(|which| self.scales(which, &mut side, rng));
        let term = |row: usize, column: usize, i: usize| {
            let part = i * of_a[0].len() / k;
            left[row * k + i] * of_a[row][part] * right[i * 8 + column] * of_b[column][part]
        };
        let d: Vec<_> =
            (0..128).map(|at| c[at] + (0..k).map(|i| term(at / 8, at % 8, i)).sum::<i64>()).collect();
        let a = fragments(&stored, self.stored(), a, place_in_a([16, 8, self.stored()], a.bits()));
        let b = fragments(&right, 8, b, place_in_b(b.bits()));
        let [mut c, d] = [c, d].map(|matrix| fragments(&matrix, 8, sum, PLACE_IN_C));
        c.splice(SIDE..SIDE + 512, side.as_flattened().iter().flat_map(|word| word.to_le_bytes()));
        assert!(result_on(target, &self.body(), [&a, &b, &c, &[]]) == d, "{}", self.body());
    }
}

const ORDERED: &str = ".sp::ordered_metadata";

#[test]
fn every_sparse_shape_type_and_selector_multiplies() {
    for (types, depths) in [
        (["f16", "f16", "f32"], &[(16, 4), (32, 2)][..]),
        (["f16", "f16", "f16"], &[(16, 4), (32, 2)]),
        (["bf16", "bf16", "f32"], &[(16, 4), (32, 2)]),
        (["tf32", "tf32", "f32"], &[(8, 4), (16, 2)]),
        (["s8", "u8", "s32"], &[(32, 2), (64, 1)]),
        (["u4", "s4", "s32"], &[(64, 2), (128, 1)]),
        (["e4m3", "e5m2", "f32"], &[(64, 1)]),
    ] {
        for &(depth, selectors) in depths {
            for selector in 0..selectors {
                Case { sparse: Some((".sp", selector)), ..Case::new("", types, depth) }.check("89");
                Case { sparse: Some((ORDERED, selector)), ..Case::new("", types, depth) }.check("90");
            }
        }
    }
    for types in [["e2m1", "e3m2", "f32"], ["e2m3", "e2m1", "f16"]] {
        Case { sparse: Some((ORDERED, 0)), ..Case::new(".kind::f8f6f4", types, 64) }.check("120a");
    }
}

#[test]
fn every_kind_of_block_scale_multiplies() {
    let nibbles = [PACKED_E2M1, PACKED_E2M1, "f32"];
    for (kind, types, depth, name, count) in [
        (".kind::mxf8f6f4.block_scale", ["e4m3", "e2m1", "f32"], 32, ".ue8m0", 1),
        (".kind::mxf8f6f4.block_scale.scale_vec::1X", ["e3m2", "e5m2", "f32"], 32, ".ue8m0", 1),
        (".kind::mxf4.block_scale", nibbles, 64, ".ue8m0", 2),
        (".kind::mxf4nvf4.block_scale.scale_vec::2X", nibbles, 64, ".ue8m0", 2),
        (".kind::mxf4nvf4.block_scale.scale_vec::4X", nibbles, 64, ".ue8m0", 4),
        (".kind::mxf4nvf4.block_scale.scale_vec::4X", nibbles, 64, ".ue4m3", 4),
    ] {
        for choice in 0..4 {
            let scaled =
                Some((name, count, [choice * count % 4, choice % 2, (choice + 1) * count % 4, choice]));
            Case { scaled, ..Case::new(kind, types, depth) }.check("120a");
            Case { scaled, sparse: Some((ORDERED, 0)), ..Case::new(kind, types, 2 * depth) }.check("120a");
        }
    }
}

#[test]
fn meaningless_metadata_and_selectors_fault() {
    let sparse = |variant, name, depth, selector| Case {
        sparse: Some((variant, selector)),
        ..Case::new("", [name, name, "f32"], depth)
    };
    let scaled = |selectors| Case {
        scaled: Some((".ue8m0", 2, selectors)),
        ..Case::new(".kind::mxf4.block_scale", [PACKED_E2M1, PACKED_E2M1, "f32"], 64)
    };
    for (case, byte, cause) in [
        (sparse(".sp", "f16", 16, 0), 0x54, "0b0101 for row 0, columns 4 to 7"),
        (sparse(ORDERED, "f16", 16, 0), 0x41, "low index must be the smaller"),
        (sparse(".sp", "tf32", 8, 0), 0x48, "`.tf32` takes only"),
        (scaled([1, 0, 0, 0]), 0, "byte selector 1, but this form takes only 0 or 2"),
        (scaled([0, 2, 0, 0]), 0, "thread selector 2"),
    ] {
        let machine = run(&case.body(), [&[], &[], &[byte; 2048], &[]]);
        let fault = machine.fault().unwrap();
        assert!(fault.kind == FaultKind::Undefined && fault.message.contains(cause), "{fault:?}");
    }
}
