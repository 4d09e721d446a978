//! `tcgen05.mma`.

use super::*;

/// The columns at which the other operands start, after D.
const A: usize = 160;
const METADATA: usize = 176;
const SCALES: [usize; 2] = [192, 224];

#[derive(Clone, Copy, Debug)]
struct Scaling {
    modifier: &'static str,
    /// For each line.
    count: usize,
    is_ue4m3: bool,
    first_bytes: [usize; 2],
}

#[derive(Clone, Copy, Debug)]
struct Case {
    kind: &'static str,
    /// Of A, B and D.
    types: [&'static str; 3],
    m: usize,
    n: usize,
    has_k96: bool,
    blocks: usize,
    is_stationary: bool,
    /// `None` for tensor memory.
    a: Option<Arrangement>,
    b: Arrangement,
    selector: Option<usize>,
    scaling: Option<Scaling>,
    first_lane: usize,
    negates_a: bool,
    accumulates: bool,
    addend_shift: Option<i32>,
    disabled: Option<u32>,
    /// The descriptor, the mask that it gives for each part, and its shift.
    zeros: Option<(u64, &'static [u64], usize)>,
    shifts_a: bool,
}

const HALVES: Case = Case {
    kind: "f16",
    types: ["f16", "f16", "f32"],
    m: 128,
    n: 32,
    has_k96: false,
    blocks: 1,
    is_stationary: false,
    a: Some(PLAIN),
    b: PLAIN,
    selector: None,
    scaling: None,
    first_lane: 0,
    negates_a: false,
    accumulates: true,
    addend_shift: None,
    disabled: None,
    zeros: None,
    shifts_a: false,
};

impl Case {
    fn room(self) -> usize {
        match self.kind {
            "tf32" => 32,
            "f16" => 16,
            "mxf4" | "mxf4nvf4" => 4,
            _ => 8,
        }
    }

    /// Into how many parts the columns of D are cut.
    fn parts(self) -> usize {
        if self.is_stationary || self.blocks == 2 && self.selector.is_none() {
            128 * self.blocks / self.m
        } else {
            1
        }
    }

    /// The lane of a row in one part, counted through both blocks.
    fn lane(self, row: usize, part: usize) -> usize {
        let rows = self.m / self.blocks;
        let within = if rows * self.parts() == 64 {
            row % 16 + row % rows / 16 * 32
        } else {
            row % rows + part * rows
        };
        row / rows * 128 + within + self.first_lane
    }

    fn run(self) {
        let (rng, [of_a, of_b, of_d]) = (&mut Rng::with_seed(self.n as u64), self.types.map(Kind));
        let (Self { m, n, blocks, .. }, room, width) = (self, self.room(), self.n / self.parts());
        let stored = if self.has_k96 { 96 } else { 256 / room };
        let (k, shift) =
            (stored << usize::from(self.selector.is_some()), self.zeros.map_or(0, |zeros| zeros.2));
        let (mut a, mut b) = (of_a.matrix(m, stored, rng), of_b.matrix(n + shift, k, rng));
        let (mut image, mut words, mut descriptors) =
            (random_bytes(blocks * TILE_BYTES, rng), random_words(blocks, rng), [0; 2]);
        for (block, image) in image.chunks_mut(TILE_BYTES).enumerate() {
            let mut write = |it: Arrangement, start, kind, lines: &[Vec<f64>]| {
                it.write(image, start, kind, room, lines.chunks(lines.len() / blocks).nth(block).unwrap())
                    | it.tcgen05_bits(room)
            };
            descriptors = [self.a.map_or(0, |it| write(it, 0, of_a, &a)), write(self.b, B_START, of_b, &b)];
        }
        b.drain(..shift);
        for (row, values) in a.iter_mut().enumerate() {
            let (dense, metadata) = spread(&values[..256 / room], room, rng);
            for lane in (0..self.parts()).map(|part| self.lane(row, part)) {
                for (bit, &value) in (0..).step_by(room).zip(&*values) {
                    let bits = of_a.encode(value) << if (of_a.0, room) == ("e2m1", 8) { 2 } else { 0 };
                    set_bits(&mut words[lane * WORDS + A + bit / 32], bit % 32, room, bits);
                }
                for half in 0..2 {
                    let (lane, column, shift, bits) = match room {
                        16 | 32 => (
                            lane / 16 * 16 + 8 * half + lane % 8,
                            self.selector.unwrap_or(0),
                            lane / 8 % 2 * 16,
                            16,
                        ),
                        _ => (lane, half, 0, 32),
                    };
                    set_bits(
                        &mut words[lane * WORDS + METADATA + column],
                        shift,
                        bits,
                        (metadata >> (bits * half)) as u32,
                    );
                }
            }
            if self.selector.is_some() {
                *values = dense;
            }
        }
        if let Some(scaling) = self.scaling {
            self.scale(scaling, [&mut a, &mut b], &mut words, rng);
        }
        let mut changes = Vec::new();
        for (row, column) in (0..m).flat_map(|row| (0..n).map(move |column| (row, column))) {
            let (lane, old) = (self.lane(row, column / width), of_d.random(rng));
            let is_zeroed =
                self.zeros.is_some_and(|(_, masks, _)| masks[column / width] >> (column % width) & 1 != 0);
            let product: f64 =
                a[row].iter().zip(&b[column]).map(|(a, b)| if is_zeroed { 0.0 } else { a * b }).sum();
            let addend =
                if self.accumulates { old * 0.5f64.powi(self.addend_shift.unwrap_or(0)) } else { 0.0 };
            words[lane * WORDS + column % width] = of_d.encode(old);
            if self.disabled.is_none_or(|mask| mask.rotate_left(lane as u32 / 32) >> (lane % 32) & 1 == 0) {
                changes.push((
                    lane * WORDS + column % width,
                    of_d.encode(addend + if self.negates_a { -product } else { product }),
                ));
            }
        }
        let mut wanted = words.clone();
        changes.into_iter().for_each(|(index, word)| wanted[index] = word);
        for lane in (0..128 * blocks).filter(|lane| self.shifts_a && lane % 32 != 31) {
            wanted[lane * WORDS + A..][..8].copy_from_slice(&words[(lane + 1) * WORDS + A..][..8]);
        }
        let body = with_tensor_memory(blocks as u32, "", &self.instruction(descriptors));
        let mut machine =
            start(if self.has_k96 { "sm_103a" } else { "sm_100a" }, blocks as u32, &body, &image, &words);
        assert_same_words(&finish(&mut machine, &format!("{self:?}")), &wanted, &format!("{self:?}"));
    }

    /// Scales the factors, and writes the scales as CuTe lays them out.
    fn scale(self, scaling: Scaling, factors: [&mut Vec<Vec<f64>>; 2], words: &mut [u32], rng: &mut Rng) {
        let (rows, width) = (self.m / self.blocks, self.n / self.parts());
        for (which, lines) in factors.into_iter().enumerate() {
            let next_word = if which == 1 && self.n > 128 { 8 } else { 4 };
            for (line, values) in lines.iter_mut().enumerate() {
                let length = values.len() / scaling.count;
                for (byte, values) in (scaling.first_bytes[which]..).zip(values.chunks_mut(length)) {
                    let (power, fraction) =
                        (rng.i32(-2..=2), if scaling.is_ue4m3 && rng.bool() { 1.5 } else { 1.0 });
                    let scale = fraction * 2f64.powi(power);
                    values.iter_mut().for_each(|value| *value *= scale);
                    let bits =
                        if scaling.is_ue4m3 { Kind("e4m3").encode(scale) } else { (127 + power) as u32 };
                    let has_it = |quarter: &usize| {
                        if which == 0 {
                            quarter / 4 == line / rows
                        } else {
                            quarter % 4 * self.parts() / 4 == line / width
                        }
                    };
                    let within = line % [rows, width][which];
                    for quarter in (0..4 * self.blocks).filter(has_it) {
                        let column = SCALES[which] + within / 32 + byte / 4 * next_word;
                        set_bits(
                            &mut words[(32 * quarter + within % 32) * WORDS + column],
                            byte % 4 * 8,
                            8,
                            bits,
                        );
                    }
                }
            }
        }
    }

    fn descriptor(self) -> usize {
        let code = |name| match name {
            "bf16" | "e5m2" | "s8" | "f32" => 1,
            "e2m1" if self.room() == 4 => 1,
            "tf32" | "s32" => 2,
            "e2m3" => 3,
            "e3m2" => 4,
            "e2m1" => 5,
            _ => 0,
        };
        let [a, b, d]: [usize; 3] = self.types.map(code);
        let flags = [
            (self.selector.is_some(), 2),
            (self.negates_a, 13),
            (self.a.is_some_and(|a| a.is_transposed), 15),
            (self.b.is_transposed, 16),
            (self.has_k96, 31),
        ];
        let rest = match self.scaling {
            Some(Scaling { is_ue4m3, first_bytes: [a, b], .. }) => {
                b << 4 | usize::from(!is_ue4m3) << 23 | a << 29
            }
            None => self.selector.unwrap_or(0) | d << 4,
        };
        flags.iter().fold(
            rest | a << 7 | b << 10 | (self.n / 8) << 17 | (self.m / 16) << 24,
            |bits, &(is_set, bit)| bits | usize::from(is_set) << bit,
        )
    }

    fn instruction(self, [of_a, of_b]: [u64; 2]) -> String {
        let mut operands =
            vec!["[%r4]".into(), self.a.map_or(format!("[%r4+{A}]"), |_| "%da".into()), "%db".into()];
        operands.extend(self.selector.map(|_| format!("[%r4+{METADATA}]")));
        operands.push("%r5".into());
        operands.extend(self.scaling.map(|_| format!("[%r4+{}], [%r4+{}]", SCALES[0], SCALES[1])));
        operands.extend(self.disabled.map(|_| registers(8, 4 * self.blocks)));
        operands.push(u8::from(self.accumulates).to_string());
        operands.extend(self.addend_shift.map(|shift| shift.to_string()));
        operands.extend(self.zeros.map(|_| "%at".into()));
        let masks: String = (0..8)
            .map(|it| format!("mov.b32 %r{}, {};", 8 + it, self.disabled.unwrap_or(0).rotate_left(it)))
            .collect();
        format!(
            "add.u64 %da, %tile, {of_a}; add.u64 %db, %tile, {of_b}; add.u32 %r4, %base, {}; mov.b32 %r5, {}; mov.b64 %at, {}; {masks}
            tcgen05.mma{}{}.cta_group::{}.kind::{}{}{} {};",
            self.first_lane << 16,
            self.descriptor(),
            self.zeros.map_or(0, |zeros| zeros.0),
            if self.is_stationary { ".ws" } else { "" },
            self.selector.map_or("", |_| ".sp"),
            self.blocks,
            self.kind,
            self.scaling.map_or(String::new(), |it| format!(".block_scale.{}", it.modifier)),
            if self.shifts_a { ".ashift" } else { "" },
            operands.join(", ")
        )
    }
}

#[test]
fn every_kind_multiplies_dense_and_sparse_from_either_memory() {
    let kinds = [
        ("f16", ["f16", "f16", "f16"]),
        ("f16", ["bf16", "bf16", "f32"]),
        ("tf32", ["tf32", "tf32", "f32"]),
        ("f8f6f4", ["e4m3", "e2m1", "f32"]),
        ("f8f6f4", ["e2m1", "e3m2", "f16"]),
        ("f8f6f4", ["e2m3", "e5m2", "f32"]),
        ("i8", ["s8", "u8", "s32"]),
    ];
    for (kind, types) in kinds {
        let case = Case { kind, types, ..HALVES };
        let selector = Some(usize::from(types[0] == "f16" || kind == "tf32"));
        [case, Case { a: None, ..case }, Case { selector, ..case }].into_iter().for_each(Case::run);
    }
}

#[test]
fn every_data_path_places_its_rows() {
    let paths =
        [(32, 1, true), (64, 1, true), (128, 1, true), (64, 1, false), (128, 2, false), (256, 2, false)];
    for (m, blocks, is_stationary) in paths {
        let case = Case { m, blocks, is_stationary, n: 64, ..HALVES };
        let first_lane = if m / blocks == 64 && !is_stationary { 16 } else { 0 };
        [case, Case { a: None, ..case }, Case { a: None, selector: Some(0), first_lane, ..case }]
            .into_iter()
            .for_each(Case::run);
    }
}

#[test]
fn every_width_of_element_can_be_transposed() {
    let cases = [
        ("tf32", "tf32", 128),
        ("f16", "f16", 64),
        ("f8f6f4", "e4m3", 32),
        ("f8f6f4", "e2m1", 128),
        ("f8f6f4", "e5m2", 16),
    ];
    for (kind, name, span) in cases {
        let b = Arrangement { span, is_transposed: true, base_offset: 0 };
        Case { kind, types: [name, name, "f32"], a: Some(b), b, n: 48, ..HALVES }.run();
    }
}

#[test]
fn blocks_are_scaled() {
    let scaled = |kind, name, modifier, count, first_bytes| {
        let scaling = Some(Scaling { modifier, count, is_ue4m3: modifier == "block16", first_bytes });
        Case { kind, types: [name, "e2m1", "f32"], scaling, n: 80, ..HALVES }
    };
    for case in [
        scaled("mxf8f6f4", "e3m2", "scale_vec::1X", 1, [3, 1]),
        scaled("mxf4", "e2m1", "block32", 2, [2, 0]),
        scaled("mxf4nvf4", "e2m1", "scale_vec::4X", 4, [0, 0]),
        scaled("mxf4nvf4", "e2m1", "block16", 4, [0, 0]),
    ] {
        case.run();
        Case { selector: Some(0), m: 256, blocks: 2, ..case }.run();
        Case { a: None, blocks: 2, n: 128, ..case }.run();
    }
    let long = Case { has_k96: true, m: 256, blocks: 2, ..scaled("mxf4", "e2m1", "block32", 3, [3, 2]) };
    long.run();
    Case { n: 144, kind: "mxf4nvf4", scaling: scaled("", "", "block16", 6, [2, 0]).scaling, ..long }.run();
}

#[test]
fn the_accumulator_can_be_ignored_scaled_or_spared() {
    Case { accumulates: false, negates_a: true, ..HALVES }.run();
    Case { addend_shift: Some(3), disabled: Some(0x8000_f031), ..HALVES }.run();
    Case { disabled: Some(0x1234_5678), m: 256, blocks: 2, ..HALVES }.run();
    Case { disabled: Some(0x1234_5678), m: 64, first_lane: 16, ..HALVES }.run();
    Case { a: None, shifts_a: true, ..HALVES }.run();
}

/// The masks are those of the manual's examples.
#[test]
fn stationary_weights_can_have_columns_zeroed_and_shifted() {
    let (spans, case) = (1 << 39 | 2 << 40 | 3 << 48, Case { is_stationary: true, n: 64, ..HALVES });
    Case { zeros: Some((2 << 40 | 3 << 48, &[0], 0)), ..case }.run();
    Case { m: 64, zeros: Some((spans | 1 << 32, &[0x70e1_c387, 0x0e1c_3870], 0)), ..case }.run();
    let zeros = Some((spans | 3 << 32 | 0x0102_0100 | 2 << 56, &[0xc387, 0xe1c3, 0x0e1c, 0x1c38][..], 2));
    Case { m: 32, zeros, ..case }.run();
    Case { m: 32, zeros, b: Arrangement { span: 128, is_transposed: true, base_offset: 0 }, ..case }.run();
}
