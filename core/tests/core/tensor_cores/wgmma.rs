//! `wgmma.mma_async`.

use ptxplore_core::sim::{MatrixPlace, OperationDetail, Swizzle};

use super::*;

/// A thread's words are the four of A, the metadata, and from here on D.
const FIRST_OF_D: usize = 8;

#[derive(Clone, Copy, Debug)]
struct Case {
    /// Of A, B and D.
    types: [&'static str; 3],
    n: usize,
    /// `None` for registers.
    a: Option<Arrangement>,
    b: Arrangement,
    selector: Option<usize>,
    signs: [i32; 2],
    accumulates: bool,
    saturates: bool,
}

const HALVES: Case = Case {
    types: ["f16", "f16", "f32"],
    n: 24,
    a: Some(PLAIN),
    b: PLAIN,
    selector: None,
    signs: [1, 1],
    accumulates: true,
    saturates: false,
};

const TYPES: [[&str; 3]; 9] = [
    ["f16", "f16", "f32"],
    ["f16", "f16", "f16"],
    ["bf16", "bf16", "f32"],
    ["tf32", "tf32", "f32"],
    ["e4m3", "e5m2", "f32"],
    ["e5m2", "e4m3", "f16"],
    ["s8", "u8", "s32"],
    ["u8", "s8", "s32"],
    ["b1", "b1", "s32"],
];

impl Case {
    fn run(self) -> Machine {
        let (rng, [of_a, of_b, of_d]) = (&mut Rng::with_seed(self.n as u64), self.types.map(Kind));
        let (room, n) = (of_a.bits(), self.n);
        let k = (256 / room) << usize::from(self.selector.is_some());
        let (mut a, b) = (of_a.matrix(64, 256 / room, rng), of_b.matrix(n, k, rng));
        let (mut image, mut words) = (random_bytes(TILE_BYTES, rng), random_words(1, rng));
        let mut describe = |arrangement: Arrangement, start, kind, lines: &[Vec<f64>]| {
            let mode = [16, 128, 64, 32].iter().position(|&span| span == arrangement.span).unwrap();
            arrangement.write(&mut image, start, kind, room, lines) | (mode as u64) << 62
        };
        let descriptors =
            [self.a.map_or(0, |it| describe(it, 0, of_a, &a)), describe(self.b, B_START, of_b, &b)];
        // The first of the four threads that hold a row.
        let quad = |row: usize| row / 16 * 32 + row % 8 * 4;
        for (row, values) in a.iter_mut().enumerate() {
            let (lower, per_word) = (row / 8 % 2, 32 / room);
            for (index, &value) in values.iter().enumerate() {
                let word =
                    &mut words[(quad(row) + index / per_word % 4) * WORDS + lower + index / per_word / 4 * 2];
                set_bits(word, index % per_word * room, room, of_a.encode(value));
            }
            let Some(selector) = self.selector else { continue };
            let (dense, metadata) = spread(values, room, rng);
            *values = dense;
            for half in 0..2 {
                let (member, shift, bits) =
                    if room == 8 { (lower + 2 * half, 0, 32) } else { (2 * selector + half, 16 * lower, 16) };
                set_bits(
                    &mut words[(quad(row) + member) * WORDS + 4],
                    shift,
                    bits,
                    (metadata >> (bits * half)) as u32,
                );
            }
        }
        let mut wanted = words.clone();
        for (row, column) in (0..64).flat_map(|row| (0..n).map(move |column| (row, column))) {
            let old = if self.saturates { f64::from(i32::MAX - rng.i32(0..999)) } else { of_d.random(rng) };
            let product: f64 = a[row].iter().zip(&b[column]).map(|(a, b)| a * b).sum();
            let sum =
                product * f64::from(self.signs[0] * self.signs[1]) + if self.accumulates { old } else { 0.0 };
            let bit = (column / 8 * 4 + row / 8 % 2 * 2 + column % 2) * of_d.bits();
            let index = (quad(row) + column % 8 / 2) * WORDS + FIRST_OF_D + bit / 32;
            set_bits(&mut words[index], bit % 32, of_d.bits(), of_d.encode(old));
            set_bits(&mut wanted[index], bit % 32, of_d.bits(), of_d.encode(sum.min(i32::MAX.into())));
        }
        let mut machine = start("sm_90a", 1, &self.body(k, descriptors), &image, &words);
        assert_same_words(&finish(&mut machine, &format!("{self:?}")), &wanted, &format!("{self:?}"));
        machine
    }

    fn body(self, k: usize, [of_a, of_b]: [u64; 2]) -> String {
        let Self { types: [a, b, d], n, .. } = self;
        let count = n * Kind(d).bits() / 64;
        let each = |text: &dyn Fn(usize) -> String| (0..FIRST_OF_D + count).map(text).collect::<String>();
        let loads = each(&|index| format!("ld.global.b32 %r{index}, [%words+{}];\n", 4 * index));
        let stores = each(&|index| format!("st.global.b32 [%words+{}], %r{index};\n", 4 * index));
        let mut operands = vec![
            registers(FIRST_OF_D, count),
            self.a.map_or(registers(0, 4), |_| "%da".into()),
            "%db".into(),
        ];
        operands.extend(self.selector.map(|selector| format!("%r4, {selector}")));
        operands.push("%p".into());
        operands.extend(self.signs.iter().filter(|_| d != "s32").map(i32::to_string));
        let orders = self.a.into_iter().chain([self.b]).filter(|_| Kind(a).bits() == 16);
        operands.extend(orders.map(|it| u8::from(it.is_transposed).to_string()));
        format!(
            "{loads} add.u64 %da, %tile, {of_a}; add.u64 %db, %tile, {of_b}; setp.lt.u32 %p, %t, {}; wgmma.fence.sync.aligned;
            wgmma.mma_async{}.sync.aligned.m64n{n}k{k}{}.{d}.{a}.{b}{} {};
            wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; {stores}",
            if self.accumulates { 128 } else { 0 },
            self.selector.map_or("", |_| ".sp"),
            if self.saturates { ".satfinite" } else { "" },
            if a == "b1" { ".and.popc" } else { "" },
            operands.join(", ")
        )
    }
}

#[test]
fn every_type_multiplies_from_shared_memory_and_from_registers() {
    for (types, a) in TYPES.into_iter().flat_map(|types| [(types, Some(PLAIN)), (types, None)]) {
        Case { types, a, ..HALVES }.run();
    }
}

#[test]
fn every_type_but_bits_has_a_sparse_form() {
    for (index, &types) in TYPES[..8].iter().enumerate() {
        for (a, span) in [(Some(PLAIN), 16), (None, 64)] {
            let selector = if Kind(types[0]).bits() == 8 { 0 } else { (index + span / 64) % 2 };
            Case { types, a, b: Arrangement { span, ..PLAIN }, selector: Some(selector), ..HALVES }.run();
        }
    }
}

#[test]
fn every_swizzle_works_in_both_orders_and_at_a_base_offset() {
    for (span, is_transposed) in [16, 32, 64, 128].into_iter().flat_map(|span| [(span, false), (span, true)])
    {
        let b = Arrangement { span, is_transposed, base_offset: 0 };
        Case { a: Some(Arrangement { base_offset: if span > 16 { 5 } else { 0 }, ..b }), b, n: 72, ..HALVES }
            .run();
    }
}

#[test]
fn a_product_can_be_narrow_wide_negated_fresh_or_saturated() {
    Case { n: 8, signs: [-1, 1], ..HALVES }.run();
    Case { n: 256, signs: [-1, -1], a: None, ..HALVES }.run();
    Case { accumulates: false, ..HALVES }.run();
    Case { types: ["s8", "s8", "s32"], saturates: true, ..HALVES }.run();
}

#[test]
fn a_product_shows_what_its_warp_reads_and_writes() {
    let case = Case { n: 8, a: None, b: Arrangement { span: 128, ..PLAIN }, ..HALVES };
    let mut machine = start("sm_90a", 1, &case.body(16, [0, 1 << 62 | 64 << 32]), &[], &[]);
    while machine.operations(0).is_empty() {
        machine.run(Until::Step(machine.steps() + 1), u64::MAX);
    }
    let operation = machine.operations(0).remove(0);
    let OperationDetail::Product(view) = operation.detail else { panic!("{operation:?}") };
    let first_row = 16 * operation.warp.warp;
    assert_eq!((view.shape, view.types, view.rows), ([64, 8, 16], case.types, first_row..first_row + 16));
    assert_eq!(
        view.parts[2].place,
        MatrixPlace::Registers(["%r8", "%r9", "%r10", "%r11"].map(String::from).into())
    );
    let MatrixPlace::Shared { tile, is_transposed: false } = &view.parts[1].place else {
        panic!("{:?}", view.parts)
    };
    let offsets: Vec<_> = tile.pieces[..6].iter().map(|address| address - tile.pieces[0]).collect();
    assert_eq!(
        (tile.swizzle, tile.rows().len(), offsets),
        (Swizzle::Bytes128, 8, vec![0, 16, 144, 128, 288, 304])
    );
}
