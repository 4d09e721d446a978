//! Tensor maps in memory, and maps that a kernel makes or changes.

use ptxplore_core::sim::{Status, Until};
use serde_json::{Value, json};

use super::{Kernel, LOAD, assert_same, await_bytes, initial, kernel, save_tile};

/// A box of 256 bytes that has a use for every field.
fn map() -> Value {
    json!({"memory": {"pointer": "in"}, "type": "f32", "dims": [20, 5], "strides": [96], "box": [32, 4],
           "element_strides": [1, 2], "swizzle": "128_atom32", "outside": "nan"})
}

fn load_with(address: &str) -> String {
    format!(
        "cp.async.bulk.tensor.2d.{LOAD} [tile], [{address}, {{4, 1}}], [full]; {} {}",
        await_bytes(256),
        save_tile(0, 256)
    )
}

fn assert_loads_as_a_parameter_does(own: &Kernel) {
    assert_same(&own.output(), &kernel(load_with("%map")).with_map(map()).output()[..256]);
}

/// Code that sets fields of the map at an address. Each is a name, and the operands after the address.
fn replace(space: &str, address: &str, fields: &[(&str, &str)]) -> String {
    let one = |(field, operands): &(&str, &str)| {
        let bits = if matches!(*field, "global_address" | "global_stride") { 64 } else { 32 };
        format!("tensormap.replace.tile.{field}{space}.b1024.b{bits} [{address}], {operands};\n")
    };
    fields.iter().map(one).collect()
}

const FIELDS: [(&str, &str); 14] = [
    ("global_address", "%in"),
    ("rank", "1"),
    ("global_dim", "0, 20"),
    ("global_dim", "1, 5"),
    ("global_dim", "4, 0"),
    ("global_stride", "0, 96"),
    ("box_dim", "0, 32"),
    ("box_dim", "1, 4"),
    ("element_stride", "1, 2"),
    ("elemtype", "7"),
    ("interleave_layout", "0"),
    ("swizzle_mode", "3"),
    ("swizzle_atomicity", "1"),
    ("fill_mode", "1"),
];

/// Code that puts the map in the tile at `%rd1`.
const PUBLISH: &str = "add.u64 %rd1, %out, 1024;
    tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%rd1], [tile], 128;
    fence.proxy.tensormap::generic.acquire.gpu [%rd1], 128;";

/// A kernel that makes the map from zeros, sets some fields again, and loads with it.
pub fn making(changes: &[(&str, &str)]) -> Kernel {
    let fields = replace(".shared::cta", "tile", &[&FIELDS, changes].concat());
    kernel(format!(
        "mov.u32 %r1, tile; st.bulk.weak.shared::cta [%r1], 128, 0; {fields} {PUBLISH} fence.proxy.async; {}",
        load_with("%rd1")
    ))
}

#[test]
fn a_zeroed_map_can_be_filled_in_field_by_field() {
    assert_loads_as_a_parameter_does(&making(&[]));
}

const FENCES: &str =
    "fence.proxy.tensormap::generic.release.gpu; fence.proxy.tensormap::generic.acquire.gpu [%rd1], 128;";

#[test]
fn a_changed_map_needs_both_halves_of_its_fence() {
    for fences in FENCES.split_inclusive(';') {
        let change = replace(".global", "%rd1", &FIELDS[1..2]);
        let mut kernel = kernel(format!("ld.param.u64 %rd1, [map]; {change} {fences} {}", load_with("%rd1")));
        kernel.launch["args"][0] =
            json!({"struct": [{"buffer": "maps", "type": "u64", "data": [{"tensor_map": map()}]}]});
        assert!(
            kernel.finish().warnings()[0].message.ends_with("with no proxy fence in between."),
            "{fences}"
        );
    }
}

#[test]
fn a_map_may_be_stored_in_a_buffer_and_changed_there() {
    let mut other = map();
    (other["memory"], other["dims"][0]) = (json!({"pointer": "out"}), json!(7));
    for space in [".global", ""] {
        let changes = replace(space, "%rd1", &FIELDS[..3]);
        let mut kernel = kernel(format!("ld.param.u64 %rd1, [map]; ld.global.u64 %rd1, [%rd1]; {changes} {FENCES} {}", load_with("%rd1")))
            .with("buffers", json!([{"buffer": "maps", "type": "u64", "data": [0, 0, 0, 0, 0, 0, 0, 0, {"tensor_map": other}]}]));
        kernel.launch["args"][0] = json!({"struct": [{"buffer": "list", "type": "u64", "data": [{"pointer": "maps", "byte_offset": 64}]}]});
        assert_loads_as_a_parameter_does(&kernel);
    }
}

#[test]
fn a_map_may_be_in_constant_memory() {
    let variables = json!([{"name": "constant_map", "type": "u64", "data": [{"tensor_map": map()}]}]);
    let body = format!("cvta.const.u64 %rd1, constant_map; prefetch.tensormap [%rd1]; {}", load_with("%rd1"));
    assert_loads_as_a_parameter_does(&kernel(body).with("variables", variables));
}

#[test]
fn a_map_that_was_never_zeroed_is_warned_of() {
    let machine = kernel(format!("{} {PUBLISH}", replace(".shared::cta", "tile", &FIELDS))).finish();
    assert!(machine.warnings()[0].message.contains("which nothing has written"));
}

#[test]
fn a_damaged_map_gives_a_result_or_a_fault() {
    let mut rng = fastrand::Rng::with_seed(4);
    let mut faults = 0;
    for offset in 0..128 {
        let damage = format!("ld.param.u64 %rd1, [map]; st.global.u8 [%rd1 + {offset}], {};", rng.u8(1..));
        let mut kernel = kernel(format!("{damage} {}", load_with("%rd1")));
        kernel.launch["args"][0] =
            json!({"struct": [{"buffer": "maps", "type": "u64", "data": [{"tensor_map": map()}]}]});
        let mut machine = kernel.start();
        match machine.run(Until::End, 100_000) {
            Status::Faulted => faults += 1,
            status => assert_eq!(status, Status::Finished),
        }
        assert_same(&super::contents(&machine, "in"), &initial(&kernel, "in"));
    }
    assert!(faults > 30, "{faults}");
}

#[test]
fn an_instruction_may_override_the_address() {
    let mut other = map();
    other["memory"] = json!({"pointer": "out"});
    let body = load_with("%map, %in").replacen(" [tile]", ".override::global_address [tile]", 1);
    assert_loads_as_a_parameter_does(&kernel(body).with_map(other).on_newest_target());
}
