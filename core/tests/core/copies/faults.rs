//! Copies that a GPU would refuse, or whose result the manual does not give.

use ptxplore_core::sim::FaultKind::{self, *};
use serde_json::{Value, json};

use super::{Kernel, LOAD, STORE, kernel, maps::making};

#[track_caller]
fn assert_faults(kernel: &Kernel, kind: FaultKind, words: &str) {
    let fault = kernel.fault();
    assert!(fault.kind == kind && fault.message.contains(words), "{fault:?}");
}

/// A map of 16 × 4 words with a box of 8 × 2, but for these fields.
fn changed(fields: &Value) -> Value {
    let mut map = json!({"type": "f32", "dims": [16, 4], "strides": [64], "box": [8, 2]});
    map.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    map
}

#[test]
fn a_bad_bulk_copy_faults_when_it_is_issued() {
    for (size, operands, kind, words) in [
        (24, "[tile], [%in], %r1, [full]", Undefined, "24 bytes in bulk, which is not a multiple of 16"),
        (16, "[tile + 8], [%in], %r1, [full]", Misaligned, "byte 8 of `tile`"),
        (16, "[tile], [%in + 4], %r1, [full]", Misaligned, "byte 4 of `in`"),
        (32, "[tile], [%in + 32752], %r1, [full]", OutOfBounds, "reads 32 bytes"),
        (-16, "[tile], [%in], %r1, [full]", OutOfBounds, "writes 4294967280 bytes"),
        (16, "[%r2], [%in], %r1, [full]", Mbarrier, "has a copy to another block report to"),
    ] {
        let body = format!(
            "mov.u32 %r1, {size}; mapa.shared::cluster.u32 %r2, tile, 1; @%p0 cp.async.bulk.{LOAD} {operands};"
        );
        assert_faults(&kernel(body).in_cluster(2), kind, words);
    }
    let multicast = format!("cp.async.bulk.{LOAD}.multicast::cluster [tile], [%in], 16, [full], 5;");
    assert_faults(&kernel(multicast).in_cluster(2), Undefined, "in a cluster of 2");
}

#[test]
fn a_bad_tensor_copy_faults_when_it_is_issued() {
    let load = |form: &str, operands: &str| format!("cp.async.bulk.tensor.{form}.{LOAD} {operands};");
    let plain = load("2d", "[tile], [%map, {0, 0}], [full]");
    let store = |at: &str| format!("cp.async.bulk.tensor.2d.{STORE} [%map, {{{at}}}], [tile];");
    let pixels = |mode, swizzle| {
        json!({"dims": [16, 4, 2], "strides": [64, 256], "box": [16, 4], "swizzle": swizzle,
               "im2col": {"mode": mode, "lower": [-1], "upper": [0]}})
    };
    let largest =
        json!({"dims": vec![1u64 << 32; 5], "strides": vec![(1u64 << 40) - 16; 4], "box": vec![256; 5]});
    let mut farthest = largest.clone();
    farthest["box"] = json!([4, 1, 1, 1, 1]);
    let far = load("5d", "[tile], [%map, {0, 2147483647, 2147483647, 2147483647, 2147483647}], [full]");
    for (body, fields, kind, words) in [
        (load("1d", "[tile], [%map, {0}], [full]"), json!({}), Undefined, "the map has 2 dimensions"),
        (load("2d", "[tile + 64], [%map, {0, 0}], [full]"), json!({}), Misaligned, "not a multiple of 128"),
        (load("2d", "[tile], [%map, {1, 0}], [full]"), json!({}), Misaligned, "must be a multiple of 4"),
        (
            load("2d", "[tile], [%in, {0, 0}], [full]"),
            json!({}),
            Undefined,
            "no valid tensor map at byte 0 of `in`",
        ),
        (
            load("2d.tile::gather4", "[tile], [%map, {0, 0, 1, 2, 3}], [full]"),
            json!({}),
            Undefined,
            "one row high",
        ),
        (plain.clone(), json!({"strides": [65536]}), OutOfBounds, "past the end of `out`"),
        (far.clone(), largest, OutOfBounds, "shared address"),
        (far, farthest, OutOfBounds, "global address"),
        (store("0, -1"), json!({}), Undefined, "negative coordinate"),
        (
            store("0, 0"),
            json!({"type": "b4x16_p64", "dims": [128, 4], "box": [128, 1]}),
            Undefined,
            "can only be loaded",
        ),
        (
            format!("cp.reduce.async.bulk.tensor.2d.{STORE}.xor [%map, {{0, 0}}], [tile];"),
            json!({}),
            Undefined,
            "not defined for the type `f32`",
        ),
        (
            load("3d", "[tile], [%map, {0, 0, 0}], [full]"),
            pixels("whd", 0),
            Undefined,
            "the map for `.im2col` ones",
        ),
        (
            load("3d.im2col", "[tile], [%map, {0, -2, 0}], [full], {0}"),
            pixels("whd", 0),
            Undefined,
            "not between the map's corners",
        ),
        (
            format!("cp.async.bulk.tensor.3d.{STORE}.im2col_no_offs [%map, {{0, 0, 0}}], [tile];"),
            pixels("whd", 0),
            Undefined,
            "inside the image",
        ),
        (
            load("3d.im2col::w::128", "[tile], [%map, {0, 0, 0}], [full], {2, 0}"),
            pixels("w128", 64),
            Unsupported,
            "a halo",
        ),
        (plain, json!({"swizzle": 64}), Unsupported, "narrower than its swizzle"),
        (
            load("3d", "[tile], [%map, {0, 0, 0}], [full]"),
            json!({"dims": [8, 2, 2], "strides": [32, 64], "box": [8, 2, 2], "interleave": 16}),
            Unsupported,
            "interleaved",
        ),
    ] {
        assert_faults(&kernel(body).with_map(changed(&fields)), kind, words);
    }
}

#[test]
fn a_bad_map_from_the_kernel_faults_when_it_is_used() {
    for (change, kind, words) in [
        (("box_dim", "1, 0"), Undefined, "`box[1]` is 0"),
        (("box_dim", "1, 65537"), Undefined, "`box[1]` is 65537"),
        (("global_stride", "0, 100"), Undefined, "`strides[0]` is 100 bytes"),
        (("global_address", "8"), Undefined, "address is not a multiple of 16"),
        (("global_address", "0"), OutOfBounds, "global address"),
        (("rank", "%r0"), Undefined, "the map has 1 dimension"),
        (("elemtype", "2"), Undefined, "has no NaN"),
        (("swizzle_mode", "2"), Undefined, "do not go together"),
        (("swizzle_atomicity", "2"), Unsupported, "flips 8 bytes"),
    ] {
        assert_faults(&making(&[change]), kind, words);
    }
    let body = format!("cp.async.bulk.tensor.1d.{LOAD} [tile], [%map, {{0}}], [full];");
    assert_faults(&kernel(body), Undefined, "all its bytes are zero");
}
