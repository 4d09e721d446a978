//! `mma`, with each fragment laid out by the manual's formulas.

use ptxplore_core::sim::FaultKind;

use super::{Kind, each_register, matrices, result, run};

/// The row and column of element `i`, from the manual's `groupID` and `threadID_in_group`.
type Place = fn(usize, usize, usize) -> (usize, usize);

fn place_in_a([m, _, k]: [usize; 3], bits: usize) -> Place {
    match (m, k, bits) {
        (8, 4, 64) => |group, thread, _| (group, thread),
        (8, 16, 8) => |group, thread, i| (group, thread * 4 + i),
        (8, 32, 4) => |group, thread, i| (group, thread * 8 + i),
        (8, 128, 1) => |group, thread, i| (group, thread * 32 + i),
        (16, _, 32 | 64) => |group, thread, i| (group + 8 * (i & 1), thread + 4 * (i >> 1)),
        (16, _, 16) => |group, thread, i| (group + 4 * (i & 2), thread * 2 + (i & 1) + 2 * (i & 4)),
        (16, _, 8) => |group, thread, i| (group + 2 * (i & 4), thread * 4 + (i & 3) + 2 * (i & 8)),
        (16, _, 4) => |group, thread, i| (group + (i & 8), thread * 8 + (i & 7) + 2 * (i & 16)),
        _ => |group, thread, i| (group + (i & 32) / 4, thread * 32 + (i & 31) + 2 * (i & 64)),
    }
}

fn place_in_b(bits: usize) -> Place {
    match bits {
        32 | 64 => |group, thread, i| (thread + 4 * i, group),
        16 => |group, thread, i| (thread * 2 + (i & 1) + 4 * (i & 2), group),
        8 => |group, thread, i| (thread * 4 + (i & 3) + 4 * (i & 4), group),
        4 => |group, thread, i| (thread * 8 + (i & 7) + 4 * (i & 8), group),
        _ => |group, thread, i| (thread * 32 + (i & 31) + 4 * (i & 32), group),
    }
}

const PLACE_IN_C: Place = |group, thread, i| (group + 4 * (i & 2), thread * 2 + (i & 1));

/// Each lane's elements, one lane after another.
fn fragments(matrix: &[i64], columns: usize, kind: Kind, place: Place) -> Vec<u8> {
    let each = matrix.len() / 32;
    kind.memory((0..matrix.len()).map(|index| {
        let (lane, i) = (index / each, index % each);
        let (row, column) = place(lane >> 2, lane % 4, i);
        (index, matrix[row * columns + column])
    }))
}

fn body([m, n, k]: [usize; 3], kinds: [Kind; 4], more: &str) -> String {
    let counts = [m * k, k * n, m * n, m * n];
    let count = |index: usize| counts[index] * kinds[index].bits() / kinds[index].register_bits() / 32;
    let names = ["a", "b", "c", "d"];
    let loads = [0, 1, 2].map(|index| each_register("ld", names[index], kinds[index], count(index))).concat();
    let types = [3, 0, 1, 2].map(|index| kinds[index].0).join(".");
    let operands = [3, 0, 1, 2].map(|index| kinds[index].registers(names[index], count(index))).join(", ");
    let stores = each_register("st", "d", kinds[3], count(3));
    format!("{loads}mma.sync.aligned.m{m}n{n}k{k}.row.col.{types}{more} {operands};\n{stores}")
}

#[test]
fn every_dense_shape_and_type_multiplies() {
    for (m, depths, [a, b, sum], more) in [
        (16, &[8, 16][..], ["f16", "f16", "f32"], ""),
        (16, &[8, 16], ["f16", "f16", "f16"], ""),
        (16, &[8, 16], ["bf16", "bf16", "f32"], ""),
        (16, &[4, 8], ["tf32", "tf32", "f32"], ""),
        (16, &[16, 32], ["e4m3", "e5m2", "f32"], ""),
        (16, &[16, 32], ["e5m2", "e4m3", "f16"], ""),
        (16, &[32], ["e3m2", "e2m1", "f32"], ".kind::f8f6f4"),
        (16, &[32], ["e2m1", "e2m3", "f16"], ".kind::f8f6f4"),
        (16, &[4, 8, 16], ["f64", "f64", "f64"], ""),
        (16, &[16, 32], ["s8", "u8", "s32"], ""),
        (16, &[32, 64], ["u4", "s4", "s32"], ".satfinite"),
        (16, &[128, 256], ["b1", "b1", "s32"], ".xor.popc"),
        (16, &[128, 256], ["b1", "b1", "s32"], ".and.popc"),
        (8, &[4], ["f64", "f64", "f64"], ".rz"),
        (8, &[16], ["u8", "s8", "s32"], ""),
        (8, &[32], ["s4", "s4", "s32"], ""),
        (8, &[128], ["b1", "b1", "s32"], ".xor.popc"),
    ] {
        for &k in depths {
            let (shape, kinds) = ([m, 8, k], [a, b, sum, sum].map(Kind));
            let (body, [a, b, c, d]) = (body(shape, kinds, more), matrices(more, shape, kinds));
            let a = fragments(&a, k, kinds[0], place_in_a(shape, kinds[0].bits()));
            let b = fragments(&b, 8, kinds[1], place_in_b(kinds[1].bits()));
            let [c, d] = [c, d].map(|matrix| fragments(&matrix, 8, kinds[2], PLACE_IN_C));
            assert!(result(&body, [&a, &b, &c, &[]]) == d, "{body}");
        }
    }
}

#[test]
fn an_integer_sum_wraps_unless_it_saturates() {
    let (ones, largest) = ([1; 256], i32::MAX.to_le_bytes());
    for (more, sum) in [("", i32::MIN + 15), (".satfinite", i32::MAX)] {
        let body = body([16, 8, 16], ["s8", "s8", "s32", "s32"].map(Kind), more);
        assert_eq!(result(&body, [&ones, &ones, &largest, &[]])[..4], sum.to_le_bytes());
    }
}

#[test]
fn doubles_are_rounded_as_asked() {
    let [tiny, one] = [1e-30, 1.0].map(f64::to_le_bytes);
    for (more, sum) in [("", 1.0), (".rp", 1.0 + f64::EPSILON)] {
        let body = body([8, 8, 4], [Kind("f64"); 4], more);
        assert_eq!(result(&body, [&tiny, &tiny, &one, &[]])[..8], sum.to_le_bytes());
    }
}

#[test]
fn a_product_needs_the_whole_warp() {
    let product = body([16, 8, 8], ["f16", "f16", "f32", "f32"].map(Kind), "");
    let machine = run(&format!("setp.eq.u32 %p, %lane, 5; @%p ret;\n{product}"), [&[]; 4]);
    assert!(machine.fault().unwrap().message.contains("32"), "{:?}", machine.fault());
}

#[test]
fn the_four_products_of_volta_are_refused() {
    let (a, c) = ("{%ra0, %ra1}", "{%rc0, %rc1, %rc2, %rc3}");
    let machine =
        run(&format!("mma.sync.aligned.m8n8k4.row.col.f16.f16.f16.f16 {c}, {a}, {a}, {c};"), [&[]; 4]);
    assert_eq!(machine.fault().unwrap().kind, FaultKind::Unsupported);
}
