//! `.npy` files, expected values and heat maps.

use std::{fs, sync::Arc};

use ptxplore_core::sim::{Array, ArrayFile, ElementType, Expected, HeatMap, Launch, Tolerance};
use serde_json::json;

use crate::support::*;

fn file(name: &str) -> Vec<u8> {
    fs::read(fixtures().join("arrays").join(name)).unwrap()
}

fn read(name: &str) -> Result<Array, String> {
    Array::from_npy(&file(name)).map_err(|error| error.message)
}

fn floats(shape: &[u64], values: &[f32]) -> Array {
    Array::new(ElementType::F32, shape, Arc::new(values.iter().flat_map(|it| it.to_le_bytes()).collect()))
}

fn expecting(array: Array) -> Expected {
    let mut values = ArrayFile::new("reference.npy");
    values.array = Some(array);
    Expected::new(values)
}

#[test]
fn numpy_s_ways_to_save_one_array_all_give_it() {
    let ramp = floats(&[2, 3, 4], &Vec::from_iter((0..24).map(|it| it as f32)));
    for name in ["ramp.npy", "column-major.npy", "big-endian.npy", "version-2.npy"] {
        assert_eq!(read(name).as_ref(), Ok(&ramp), "{name}");
    }
    let halves = read("bfloat16.npy").unwrap();
    assert_eq!((halves.element_type, halves.get(1).unwrap().to_f64()), (ElementType::Bf16, -2.5));
    for array in [ramp, halves, floats(&[], &[]), floats(&[], &[1.5])] {
        let header = array.npy_header();
        assert!(header.len() % 64 == 0 && header.ends_with(b"\n"));
        assert_eq!(Array::from_npy(&[&header[..], &array.bytes].concat()), Ok(array));
    }
}

#[test]
fn a_damaged_huge_or_mistyped_file_is_refused_with_its_cause() {
    let whole = file("ramp.npy");
    assert!((0..whole.len()).all(|len| Array::from_npy(&whole[..len]).is_err()));
    let edited = |old: &str, new: &str| {
        let text = String::from_utf8_lossy(&whole[10..128]).replace(old, new);
        [&whole[..8], &(text.len() as u16).to_le_bytes(), text.as_bytes(), &whole[128..]].concat()
    };
    for (bytes, words) in [
        (whole[..200].to_vec(), "cut short: its header promises 96 bytes of data, and it has 72"),
        ([&whole[..], &whole].concat(), "more than one array"),
        (edited("(2, 3, 4)", "(4294967296, 4294967296, 2)"), "at most 256 MiB"),
        (edited("(2, 3, 4)", "(-2, 3)"), "damaged"),
        (edited("<f4", "<c8"), "its type `<c8`"),
        (edited("'<f4'", "[('x', '<f4')]"), "records"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff{".to_vec(), "inside its header"),
        (b"PK\x03\x04".to_vec(), "archive"),
        (b"1, 2, 3".to_vec(), "not a `.npy` file"),
    ] {
        let message = Array::from_npy(&bytes).unwrap_err().message;
        assert!(message.contains(words), "{message}");
    }
    let mut rng = fastrand::Rng::with_seed(16);
    for _ in 0..2000 {
        let mut bytes = file("column-major.npy");
        bytes[rng.usize(..128)] = *rng.choice(b"0179(),:' \xff\x00").unwrap();
        assert!(Array::from_npy(&bytes).ok().is_none_or(|array| array.bytes.len() == 96));
    }
}

#[test]
fn a_launch_names_its_files_and_checks_them() {
    let document = parse_valid(".entry k(.param .u64 x) { ret; }");
    let check = |buffer: serde_json::Value| {
        let given =
            json!({"version": 1, "grid": [1, 1, 1], "block": [1, 1, 1], "shared_bytes": 0, "args": [buffer]});
        let mut launch: Launch = serde_json::from_value(given.clone()).map_err(|error| error.to_string())?;
        launch
            .attach(read)
            .and_then(|()| launch.check_fit(launched_kernel(&document, &launch)))
            .map_err(|it| it.message)?;
        assert_eq!(serde_json::to_value(&launch).unwrap(), given);
        Ok::<_, String>((launch.buffers()[0].dimensions().to_vec(), launch.buffers()[0].bytes()))
    };
    let loaded = check(
        json!({"buffer": "x", "type": "f32", "file": "ramp.npy", "expected": {"file": "big-endian.npy", "rtol": 0.5, "atol": 0.0}}),
    );
    assert_eq!(loaded, Ok((vec![2, 3, 4], file("ramp.npy")[128..].to_vec())));
    assert_eq!(
        check(json!({"buffer": "x", "type": "u8", "len": 2, "shape": [2, 1], "expected": {"data": [1, 2]}}))
            .unwrap()
            .0,
        [2, 1]
    );
    for (buffer, words) in [
        (
            json!({"buffer": "x", "type": "f16", "file": "ramp.npy"}),
            "`ramp.npy` holds `f32`, but `x` is of `f16`",
        ),
        (json!({"buffer": "x", "type": "f32", "file": "ramp.npy", "shape": [5, 5]}), "not a shape of 5 × 5"),
        (json!({"buffer": "x", "type": "f32", "file": "ramp.npy", "len": 24}), "not both"),
        (
            json!({"buffer": "x", "type": "f32", "len": 5, "expected": {"file": "ramp.npy"}}),
            "5 elements, but 24 are expected",
        ),
        (
            json!({"buffer": "x", "type": "f32", "shape": [4, 6], "expected": {"file": "ramp.npy"}}),
            "have 2 × 3 × 4",
        ),
        (
            json!({"buffer": "x", "type": "f32", "len": 1, "expected": {"data": [0], "atol": "nan"}}),
            "a tolerance is",
        ),
    ] {
        let message = check(buffer).unwrap_err();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn a_comparison_allows_the_tolerance_and_no_nan() {
    let mut expected = expecting(floats(&[], &[100.0, 0.0, f32::NAN, f32::INFINITY, 1.0, f32::INFINITY]));
    expected.tolerance = Some(Tolerance { relative: 0.01, absolute: 0.5 });
    let told = |values: &[f32]| {
        let found = floats(&[2, 3], values);
        expected.comparing(found.clone()).unwrap().finish().describe("y", &found)
    };
    assert_eq!(
        told(&[101.5, -0.5, -f32::NAN, f32::INFINITY, 1.0, f32::INFINITY]),
        "`y` is as expected, in 6 elements (rtol 1e-2, atol 5e-1)."
    );
    assert_eq!(
        told(&[101.75, 0.0, f32::NAN, f32::INFINITY, f32::NAN, 7.0]),
        "`y` is wrong in 3 of 6 elements (rtol 1e-2, atol 5e-1). The first is `y[0, 0]`, which is 101.75 and should be 100. \
         The worst is `y[1, 1]`, which is nan and should be 1."
    );
    let long = |value: u64| Array::new(ElementType::U64, &[], Arc::new(value.to_le_bytes().into()));
    assert_eq!(expecting(long(u64::MAX)).comparing(long(u64::MAX - 1)).unwrap().finish().mismatches, 1);
}

#[test]
fn a_large_heat_map_keeps_its_one_wrong_element() {
    let right = Vec::from_iter((0..600 * 500).map(|index| index as f32));
    let mut values = right.clone();
    values[3 * 500 + 7] += 1.0;
    let (map, slices) =
        in_slices(HeatMap::drawing(floats(&[600, 500], &values), Some(&expecting(floats(&[], &right)))));
    assert_eq!((map.elements, map.size, map.range), ([600, 500], [200, 250], [0.0, 1.0]));
    let wrong: Vec<_> = (0..)
        .zip(&map.cells)
        .filter_map(|(place, cell)| Some((place, cell.filter(|it| it.is_wrong)?.index)))
        .collect();
    assert!(wrong == [(250 + 3, 1507)] && slices > 5, "{wrong:?}");
    let wrapped = HeatMap::drawing(floats(&[], &right[..40]), None).finish();
    assert_eq!((wrapped.size, wrapped.range, wrapped.cells[40]), ([2, 32], [0.0, 39.0], None));
}

#[test]
fn a_variable_is_compared_whole_and_bfloat16_may_be_expected_as_integers() {
    let document =
        ptxplore_core::Document::parse(".global .b16 v[2] = {0x3f80, 0x4000}; .entry k() { ret; }");
    let start = |bytes: &[u8]| {
        let mut launch: Launch =
            serde_json::from_value(json!({"block": 1, "variables": [{"name": "v", "type": "bf16"}]}))
                .unwrap();
        let expected = expecting(Array::new(ElementType::U16, &[], Arc::new(bytes.into())));
        launch.variables[0].expected = Some(expected.clone().into());
        let machine =
            ptxplore_core::sim::Machine::new(document.module(0).unwrap(), &launch, Default::default())
                .map_err(|it| it.message)?;
        Ok(expected
            .comparing(machine.array(&machine.regions(0)[0], ElementType::Bf16))
            .unwrap()
            .finish()
            .mismatches)
    };
    assert_eq!(start(&[0x80, 0x3f, 0, 0x40]), Ok(0));
    assert_eq!(start(&[]), Err(String::from("`v` has 2 elements, but 0 are expected")));
}
