//! Allocating tensor memory, and moving data to, from and within it.

use ptxplore_core::sim::{MatrixPlace, OperationDetail};

use super::*;

/// Runs `each` and `first` on random memory. Returns the words before and after.
fn run(target: &str, blocks: u32, each: &str, first: &str, image: &[u8]) -> [Vec<u32>; 2] {
    let words = random_words(blocks as usize, &mut Rng::with_seed(1));
    let after = finish(
        &mut start(target, blocks, &with_tensor_memory(blocks, each, first), image, &words),
        &format!("{each}{first}"),
    );
    [words, after]
}

/// The thread and register for a word of a lane, in a shape of 16 lanes that is repeated twice.
fn holder(shape: &str, lane: usize, word: usize) -> (usize, usize) {
    match shape {
        "16x64b" => (lane % 8 * 4 + word % 2 * 2 + lane / 8, word / 2),
        "16x128b" => (lane % 8 * 4 + word % 4, word / 4 * 2 + lane / 8),
        "16x256b" => (lane % 8 * 4 + word % 8 / 2, word / 8 * 4 + lane / 8 * 2 + word % 2),
        _ => (lane + word / 2 * 16, word % 2),
    }
}

#[test]
fn every_shape_loads_and_stores_whole_and_packed() {
    for (shape, count) in [("16x64b", 2), ("16x128b", 4), ("16x256b", 8), ("16x32bx2", 2)] {
        for (pack, unpack, width) in [("", "", 1), (".pack::16b", ".unpack::16b", 2)] {
            let (all, split) = (registers(8, count), if shape == "16x32bx2" { ", 10" } else { "" });
            // The upper 16 lanes go through the registers to the lower 16. Columns from 128 show the registers.
            let each = format!(
                "add.u32 %r4, %own, 0x100003; tcgen05.ld.sync.aligned.{shape}.x2{pack}.b32 {all}, [%r4]{split}; tcgen05.wait::ld.sync.aligned;
                tcgen05.st.sync.aligned.{shape}.x2{unpack}.b32 [%own+64]{split}, {all};
                tcgen05.st.sync.aligned.32x32b.x{count}.b32 [%own+128], {all}; tcgen05.wait::st.sync.aligned;"
            );
            let [before, after] = run("sm_100a", 1, &each, "", &[]);
            let mut wanted = before.clone();
            for (warp, lane, word) in
                (0..64).flat_map(|row| (0..2 * count).map(move |word| (row / 16, row % 16, word)))
            {
                let (thread, register) = holder(shape, lane, word);
                let column = if split.is_empty() { word * width } else { word / 2 * 10 + word % 2 * width };
                for half in 0..width {
                    let bits = before[(32 * warp + 16 + lane) * WORDS + 3 + column + half]
                        & u32::MAX >> (32 - 32 / width);
                    wanted[(32 * warp + lane) * WORDS + 64 + column + half] = bits;
                    set_bits(
                        &mut wanted[(32 * warp + thread) * WORDS + 128 + register],
                        16 * half,
                        32 / width,
                        bits,
                    );
                }
            }
            assert_same_words(&after, &wanted, &each);
        }
    }
}

#[test]
fn a_load_can_reduce() {
    type Reduce = fn(u32, u32) -> u32;
    let reductions: [(&str, Reduce); 3] = [
        ("min.u32", u32::min),
        ("max.s32", |a, b| (a as i32).max(b as i32) as u32),
        ("max.abs.NaN.f32", |a, b| {
            Some((a << 1).max(b << 1) >> 1).filter(|&it| it <= 0x7f80_0000).unwrap_or(0x7fff_ffff)
        }),
    ];
    for (modifiers, reduce) in reductions {
        let each = format!(
            "tcgen05.ld.red.sync.aligned.32x32b.x8.{modifiers} {}, %r4, [%own]; tcgen05.wait::ld.sync.aligned;
            tcgen05.st.sync.aligned.32x32b.x2.b32 [%own+8], {{%r4, %r15}}; tcgen05.wait::st.sync.aligned;",
            registers(8, 8)
        );
        for lane in run("sm_103a", 1, &each, "", &[])[1].chunks(WORDS) {
            assert_eq!(
                lane[8..10],
                [lane[..8].iter().copied().reduce(reduce).unwrap(), lane[7]],
                "{modifiers}"
            );
        }
    }
}

#[test]
fn every_shape_of_copy_reaches_its_lanes_in_both_blocks() {
    type Row = fn(usize) -> Option<usize>;
    let copies: [(&str, &str, usize, Row); 8] = [
        ("128x256b", "u8", 32, Some),
        ("128x128b", "u8", 16, Some),
        ("128x256b.b8x16.b6x16_p32", "e3m2", 32, Some),
        ("128x128b.b8x16.b4x16_p64", "e2m1", 16, Some),
        ("4x256b", "u8", 32, |lane| (lane % 32 == 31).then_some(lane / 32)),
        ("64x128b.warpx2::02_13", "u8", 16, |lane| Some(lane % 64)),
        ("64x128b.warpx2::01_23", "u8", 16, |lane| Some(lane % 32 + lane / 64 * 32)),
        ("32x128b.warpx4", "u8", 16, |lane| Some(lane % 32)),
    ];
    for (index, (modifiers, name, bytes, row_in)) in copies.into_iter().enumerate() {
        let (rng, kind, arrangement) =
            (&mut Rng::with_seed(2), Kind(name), Arrangement { span: 16 << (index % 4), ..PLAIN });
        let (mut image, rows, mut descriptor) =
            (random_bytes(2 * TILE_BYTES, rng), kind.matrix(256, bytes, rng), 0);
        for (image, rows) in image.chunks_mut(TILE_BYTES).zip(rows.chunks(128)) {
            descriptor = arrangement.write(image, 0, kind, 8, rows) | arrangement.tcgen05_bits(8);
        }
        let to = if row_in(0).is_some() { 8 } else { 31 << 16 | 8 };
        let first = format!(
            "add.u64 %da, %tile, {descriptor}; add.u32 %r4, %base, {to}; tcgen05.cp.cta_group::2.{modifiers} [%r4], %da;"
        );
        let [mut wanted, after] = run("sm_100a", 2, "", &first, &image);
        for (lane, words) in wanted.chunks_mut(WORDS).enumerate() {
            for (byte, &value) in
                row_in(lane % 128).iter().flat_map(|row| &rows[lane / 128 * 128 + row]).enumerate()
            {
                set_bits(
                    &mut words[8 + byte / 4],
                    byte % 4 * 8,
                    8,
                    kind.encode(value) << if name == "e2m1" { 2 } else { 0 },
                );
            }
        }
        assert_same_words(&after, &wanted, modifiers);
    }
}

#[test]
fn a_shift_moves_32_bytes_of_one_quarter() {
    let [before, after] =
        run("sm_100a", 1, "", "add.u32 %r4, %base, 0x400010; tcgen05.shift.cta_group::1.down [%r4];", &[]);
    let moves = |index: usize| (64..95).contains(&(index / WORDS)) && (16..24).contains(&(index % WORDS));
    let wanted: Vec<_> =
        (0..before.len()).map(|index| before[index + if moves(index) { WORDS } else { 0 }]).collect();
    assert_same_words(&after, &wanted, "shift");
}

#[test]
fn an_allocation_waits_for_columns_that_another_warp_frees() {
    let body = "setp.lt.u32 %p, %t, 32; @%p tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [slot], 512; bar.sync 0;
        ld.shared.u32 %base, [slot]; bar.sync 0; shr.u32 %i, %t, 5;
        setp.eq.u32 %p, %i, 3; @%p nanosleep.u32 1; @%p st.global.u32 [%words], 7; @%p tcgen05.dealloc.cta_group::1.sync.aligned.b32 %base, 512;
        setp.ne.u32 %p, %i, 1; @%p exit;
        tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [slot], 64; ld.shared.u32 %r1, [slot]; bar.warp.sync -1;
        tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [slot], 32; ld.shared.u32 %r2, [slot];
        ld.global.u32 %r0, [%words+65536]; st.global.v4.u32 [%words], {%r0, %r1, %r2, 0};
        tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r1, 64; tcgen05.dealloc.cta_group::1.sync.aligned.b32 %r2, 32;";
    assert_eq!(finish(&mut start("sm_100a", 1, body, &[], &[]), body)[32 * WORDS..][..3], [7, 0, 64]);
}

#[test]
fn a_copy_is_seen_in_flight_takes_effect_later_and_is_undone_by_stepping_back() {
    let first = "add.u64 %da, %tile, 0x400800000000; tcgen05.cp.cta_group::1.32x128b.warpx4 [%base+4], %da;";
    let mut machine = start("sm_100a", 1, &with_tensor_memory(1, "", first), &[9; TILE_BYTES], &[]);
    assert!(machine.tensor_memory(0).is_none());
    let in_flight =
        |machine: &Machine| machine.operations(0).into_iter().find(|operation| operation.group.is_none());
    while in_flight(&machine).is_none() {
        machine.run(Until::Step(machine.steps() + 1), u64::MAX);
    }
    let Some(OperationDetail::TensorMove(parts)) = in_flight(&machine).map(|it| it.detail) else {
        panic!("a copy")
    };
    let MatrixPlace::Tensor(cells) = &parts[1].place else { panic!("{parts:?}") };
    assert_eq!((cells.lanes, cells.columns.clone()), (u128::MAX, 4..8));
    let seen = |machine: &Machine| {
        let memory = machine.tensor_memory(0).unwrap();
        (
            memory.allocations().map(|columns| columns.end).collect::<Vec<_>>(),
            memory.cell(127, 7),
            memory.cell(0, 256),
        )
    };
    let issued = machine.steps();
    finish(&mut machine, first);
    assert_eq!(seen(&machine), (vec![], Some(0x0909_0909), None));
    machine.rewind(issued);
    machine.run(Until::Step(issued), u64::MAX);
    assert_eq!(seen(&machine), (vec![256], Some(0), None));
}
