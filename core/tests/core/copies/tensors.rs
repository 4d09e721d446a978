//! Where the elements of a tensor copy go, in each mode.

use fastrand::Rng;
use ptxplore_core::sim::{OperationDetail, Swizzle, Until};
use serde_json::json;

use super::{
    LOAD, await_bytes, initial, kernel,
    reference::{Case, SWIZZLES, product},
    save_tile,
};

const TYPES: [(&str, usize); 7] =
    [("u8", 8), ("f16", 16), ("bf16", 16), ("s32", 32), ("f32", 32), ("f64", 64), ("b4x16", 4)];

/// A tensor, with the columns of a box that may overhang it.
fn random_tensor(rng: &mut Rng, rank: usize, is_store: bool) -> (Case, Vec<i64>) {
    let ((element_type, bits), swizzle) = (rng.choice(TYPES).unwrap(), rng.usize(..SWIZZLES.len()));
    let unit = 128 / bits as i64;
    let width = unit * if swizzle == 0 { rng.i64(1..=5) } else { SWIZZLES[swizzle].1 as i64 / 16 };
    let mut dims = vec![rng.i64(1..=6 * unit) * if bits == 4 { 2 } else { 1 }];
    dims.extend((1..rank).map(|_| rng.i64(2..=if rank > 3 { 3 } else { 9 })));
    let start = unit * rng.i64(if is_store { 0 } else { -1 }..=dims[0] / unit);
    let case = Case {
        swizzle,
        fills_with_nan: element_type.contains('f') && rng.bool(),
        offset: 128 * rng.usize(..8),
        coordinates: vec![start],
        ..Case::new(element_type, bits, &dims)
    };
    (case, (start..start + width).collect())
}

fn random_tile(rng: &mut Rng, rank: usize, is_store: bool) -> Case {
    let (mut case, columns) = random_tensor(rng, rank, is_store);
    let (mut sizes, mut steps, mut lists) = (vec![columns.len() as i64], vec![1], vec![columns]);
    for axis in 1..rank {
        let (size, step) = (rng.i64(1..=if rank > 3 { 3 } else { 12 }), rng.choice([1, 1, 2, 3]).unwrap());
        let start = rng.i64(if is_store { 0 } else { -1 }..case.dims[axis]);
        case.coordinates.push(start);
        lists.push((start..start + size).step_by(step).collect());
        sizes.push(size);
        steps.push(step);
    }
    Case { fields: json!({"box": sizes, "element_strides": steps}), elements: product(&lists), ..case }
}

#[test]
fn tiles_of_every_rank_type_and_swizzle_are_loaded_and_stored() {
    let mut rng = Rng::with_seed(1);
    for rank in (1..=5).cycle().take(50) {
        random_tile(&mut rng, rank, false).check_load();
        random_tile(&mut rng, rank, true).check_store();
    }
}

#[test]
fn four_rows_are_gathered_and_scattered() {
    let mut rng = Rng::with_seed(2);
    for is_store in [false, true].repeat(8) {
        let (mut case, columns) = random_tensor(&mut rng, 2, is_store);
        let mut rows: Vec<_> = (if is_store { 0 } else { -1 }..case.dims[1] + 2).collect();
        rng.shuffle(&mut rows);
        case.coordinates.extend(&rows[..4]);
        (case.fields, case.elements) =
            (json!({"box": [columns.len(), 1]}), product(&[columns, rows[..4].into()]));
        if is_store {
            Case { mode: "tile::scatter4", ..case }.check_store()
        } else {
            Case { mode: "tile::gather4", ..case }.check_load()
        }
    }
}

/// The pixels are listed as a convolution's outputs are: each place of the filter, in each image.
fn random_im2col(rng: &mut Rng, rank: usize, mode: &'static str) -> Case {
    let (is_store, is_wide) = (mode.contains("no_offs"), mode.contains("::w"));
    let (mut case, columns) = loop {
        let (case, columns) = random_tensor(rng, rank, is_store);
        if !is_wide || (2..=4).contains(&case.swizzle) {
            break (case, columns);
        }
    };
    let (mut lower, mut upper, mut steps, mut places) = (vec![], vec![], vec![1; rank], vec![]);
    for (axis, step) in (1..).zip(&mut steps[1..rank - 1]) {
        if is_wide && axis > 1 {
            places.push(vec![rng.i64(..).rem_euclid(case.dims[axis])]);
            continue;
        }
        let (first, beyond) =
            (if is_store { 0 } else { rng.i64(-2..=0) }, rng.i64(-1..=i64::from(!is_store)));
        *step = rng.usize(1..=2);
        places.push((first..case.dims[axis] + beyond).step_by(*step).collect());
        lower.push(first);
        upper.push(beyond);
    }
    let (skipped, pixels) = (rng.usize(..product(&places).len()), rng.usize(1..=24));
    let (halo, shift) = (if mode == "im2col::w" { rng.usize(..3) } else { 0 }, rng.i64(0..3));
    let count = if mode.ends_with("128") { 128 } else { pixels + halo };
    places.push((0..=count as i64).collect());
    let bases = &product(&places)[skipped..][..count];
    let shifts: Vec<_> = match mode {
        "im2col" => lower.iter().map(|_| rng.i64(0..3)).collect(),
        _ if !is_store => vec![shift],
        _ => vec![],
    };
    for base in bases {
        let pixel = base.iter().enumerate().map(|(axis, at)| at + shifts.get(axis).unwrap_or(&0));
        case.elements
            .extend(columns.iter().map(|&channel| [channel].into_iter().chain(pixel.clone()).collect()));
    }
    case.coordinates.extend(&bases[0]);
    case.im2col_operands = if is_wide { vec![halo as i64, shift] } else { shifts };
    let name = if is_wide { mode.split("::").skip(1).collect::<String>() } else { "whd".into() };
    let im2col = json!({"mode": name, "lower": lower, "upper": upper});
    Case {
        mode,
        fields: json!({"box": [columns.len(), pixels], "element_strides": steps, "im2col": im2col}),
        ..case
    }
}

#[test]
fn im2col_walks_the_places_of_a_filter() {
    let mut rng = Rng::with_seed(3);
    for rank in (3..=5).cycle().take(12) {
        for mode in ["im2col", "im2col::w", "im2col::w::128"] {
            random_im2col(&mut rng, rank, mode).check_load();
        }
        for mode in ["im2col_no_offs", "im2col_no_offs::w"] {
            random_im2col(&mut rng, rank, mode).check_store();
        }
    }
}

#[test]
fn narrow_elements_are_padded_by_a_load_and_packed_by_a_store() {
    for swizzle in [0, 3, 4] {
        let case = |element_type, bits| Case {
            swizzle,
            fields: json!({"box": [128, 5]}),
            coordinates: vec![128, 1],
            elements: product(&[(128..256).collect(), (1..6).collect()]),
            ..Case::new(element_type, bits, &[256, 4])
        };
        case("b4x16_p64", 4).check_load();
        case("b6x16_p32", 6).check_load();
        case("b6x16_p32", 6).check_store();
    }
}

#[test]
fn a_load_rounds_to_tf32_with_ties_to_even() {
    let given = [
        0x3f80_1000u32,
        0x3f80_3000,
        0x3f80_1001,
        0xbfff_ffff,
        0x7f7f_ffff,
        0x7f80_0001,
        0x8000_3000,
        0x0fff,
    ];
    let rounded =
        [0x3f80_0000u32, 0x3f80_4000, 0x3f80_2000, 0xc000_0000, 0x7f80_0000, 0x7f80_0001, 0x8000_4000, 0];
    let mut flushed = rounded;
    flushed[6] = 0x8000_0000;
    for (element_type, expected) in [("tf32", rounded), ("tf32.ftz", flushed), ("f32.ftz", given)] {
        let body = format!(
            "cp.async.bulk.tensor.1d.{LOAD} [tile], [%map, {{0}}], [full]; {} {}",
            await_bytes(32),
            save_tile(0, 32)
        );
        let map = json!({"memory": {"pointer": "in"}, "type": element_type, "dims": [8], "box": [8]});
        let output = kernel(body).with_data("u32", json!(given), json!(given)).with_map(map).output();
        assert_eq!(output, expected.map(u32::to_le_bytes).concat(), "{element_type}");
    }
}

#[test]
fn a_pair_reports_to_the_block_that_the_mbarrier_names() {
    // The odd blocks are sent a row each, and the even ones hear of it.
    let kernel = kernel(format!(
        "@%p0 cp.async.bulk.tensor.1d.{LOAD}.multicast::cluster.cta_group::2 [tile], [%map, {{16}}], [full], 0xa;
         and.b32 %r1, %rank, 1; setp.eq.u32 %p2, %r1, 1; @%p2 bra ODD; {}
         ODD: barrier.cluster.arrive; barrier.cluster.wait; @!%p2 bra END; {} END:",
        await_bytes(32),
        save_tile(0, 32),
    ));
    let kernel =
        kernel.with_map(json!({"memory": {"pointer": "in"}, "dims": [64], "box": [32]})).in_cluster(4);
    let (row, old) = (&initial(&kernel, "in")[16..48], initial(&kernel, "out"));
    assert_eq!(kernel.output()[..128], [&old[..32], row, &old[64..96], row].concat());
}

#[test]
fn a_copy_in_flight_shows_its_box_and_its_tile() {
    let body =
        format!("cp.async.bulk.tensor.2d.{LOAD} [tile], [%map, {{-8, 1}}], [full]; {}", await_bytes(256));
    let map = json!({"type": "f16", "dims": [20, 4], "strides": [48], "box": [32, 4], "swizzle": 64});
    let mut machine = kernel(body).with_map(map).start();
    while machine.operations(0).is_empty() {
        machine.run(Until::End, 1);
        assert!(machine.fault().is_none() && !machine.is_finished());
    }
    let operation = machine.operations(0).remove(0);
    let OperationDetail::TensorCopy(copy) = operation.detail else { panic!("{operation:?}") };
    assert_eq!((copy.buffer.as_deref(), &copy.coordinates[..], copy.ranks), (Some("out"), &[-8, 1][..], 1));
    let rows: Vec<_> = copy.rows.iter().map(|row| (row.start[1], row.inside.clone())).collect();
    assert_eq!(rows, [(1, 8..28), (2, 8..28), (3, 8..28), (4, 0..0)]);
    let places = |row: &[u32]| row.iter().map(|address| (address - copy.tile.pieces[0]) / 16).collect();
    let places: Vec<Vec<_>> = copy.tile.rows().map(places).collect();
    assert_eq!(places, [[0, 1, 2, 3], [4, 5, 6, 7], [9, 8, 11, 10], [13, 12, 15, 14]]);
    assert_eq!((copy.tile.swizzle, operation.signals[0].bytes), (Swizzle::Bytes64, 256));
}
