//! `mma`, with each fragment laid out by the manual's formulas.

use super::{Kind, each_register, matrices, result, result_on, run};

/// The row and column of element `i`, from the manual's `groupID` and `threadID_in_group`.
pub type Place = fn(usize, usize, usize) -> (usize, usize);

pub fn place_in_a([m, _, k]: [usize; 3], bits: usize) -> Place {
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

pub fn place_in_b(bits: usize) -> Place {
    match bits {
        32 | 64 => |group, thread, i| (thread + 4 * i, group),
        16 => |group, thread, i| (thread * 2 + (i & 1) + 4 * (i & 6), group),
        8 => |group, thread, i| (thread * 4 + (i & 3) + 4 * (i & 12), group),
        4 => |group, thread, i| (thread * 8 + (i & 7) + 4 * (i & 24), group),
        _ => |group, thread, i| (thread * 32 + (i & 31) + 4 * (i & 32), group),
    }
}

pub const PLACE_IN_C: Place = |group, thread, i| (group + 4 * (i & 2), thread * 2 + (i & 1));

/// Each lane's elements, one lane after another.
pub fn fragments(matrix: &[i64], columns: usize, kind: Kind, place: Place) -> Vec<u8> {
    let each = matrix.len() / 32;
    kind.memory((0..matrix.len()).map(|index| {
        let (lane, i) = (index / each, index % each);
        let (row, column) = place(lane >> 2, lane % 4, i);
        (index, matrix[row * columns + column])
    }))
}

pub fn body([m, n, k]: [usize; 3], kinds: [Kind; 4], more: &str) -> String {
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

/// Lanes 4p to 4p + 3, and the four that are 16 higher, make product p.
#[test]
fn volta_makes_four_products_at_once() {
    let half = Kind("f16");
    let rng = &mut fastrand::Rng::with_seed(3);
    // As [product][row of A, or column of B][k], and [product][row][column].
    let [a, b, c] = [128, 128, 256].map(|count| half.random(rng, count));
    let d = (0..256)
        .map(|at| c[at] + (0..4).map(|k| a[at / 8 * 4 + k] * b[at / 64 * 32 + at % 8 * 4 + k]).sum::<i64>());
    let d: Vec<_> = d.collect();
    let spread = |matrix: &[i64], kind: Kind, place: fn(usize, usize) -> (usize, usize)| {
        let each = matrix.len() / 32;
        kind.memory((0..matrix.len()).map(|index| {
            let (lane, (line, along)) = (index / each, place(index / each % 4, index % each));
            (index, matrix[(lane / 4 % 4 * 8 + lane / 16 * 4 + line) * each + along])
        }))
    };
    let factor = |matrix, runs_along_k| {
        spread(matrix, half, if runs_along_k { |lane, i| (lane, i) } else { |lane, i| (i, lane) })
    };
    let sums = |matrix, kind: Kind| match kind.0 {
        "f16" => spread(matrix, kind, |lane, i| (lane, i)),
        _ => spread(matrix, kind, |lane, i| ((lane & 1) + (i & 2), (i & 4) + (lane & 2) + (i & 1))),
    };
    for target in ["70", "80"] {
        for orders in ["row.col", "row.row", "col.col", "col.row"] {
            for [of_d, of_c] in [["f16", "f16"], ["f32", "f16"], ["f32", "f32"]].map(|names| names.map(Kind))
            {
                let operands = [
                    ("d", of_d, of_d.bits() / 4),
                    ("a", half, 2),
                    ("b", half, 2),
                    ("c", of_c, of_c.bits() / 4),
                ];
                let [store, loads @ ..] = operands.map(|(name, kind, count)| {
                    each_register(if name == "d" { "st" } else { "ld" }, name, kind, count)
                });
                let registers = operands.map(|(name, kind, count)| kind.registers(name, count)).join(", ");
                let body = format!(
                    "{}mma.sync.aligned.m8n8k4.{orders}.{}.f16.f16.{} {registers};\n{store}",
                    loads.concat(),
                    of_d.0,
                    of_c.0
                );
                let (a, b) = (factor(&a, orders.starts_with("row")), factor(&b, orders.ends_with("col")));
                assert!(result_on(target, &body, [&a, &b, &sums(&c, of_c), &[]]) == sums(&d, of_d), "{body}");
            }
        }
    }
}
