//! Copies that combine their data with what is there.

use serde_json::json;

use super::{AWAIT_STORES, STORE, await_bytes, fill_tile, kernel, save_tile};

const GIVEN: [i64; 8] = [3, -1, 0, 7, 5, -9, 6, 2];
const OLD: [i64; 8] = [3, 4, 0, -2, 0, -8, 5, 9];

fn bytes(values: [i64; 8], size: usize) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()[..size].to_vec()).collect()
}

/// Both instructions, as code that combines the tile into `out`.
fn reductions(op: &str, of: &str, size: usize) -> [String; 2] {
    let keeps = if op == "add" && of.ends_with("16") { ".noftz" } else { "" };
    [
        format!("cp.reduce.async.bulk.{STORE}.{op}{keeps}.{of} [%out], [tile], {size};"),
        format!("cp.reduce.async.bulk.tensor.1d.{STORE}.{op} [%map, {{0}}], [tile];"),
    ]
    .map(|code| format!("{} {code} {AWAIT_STORES}", fill_tile(size)))
}

#[test]
fn integers_are_combined_by_each_operation() {
    type Operation = fn(i64, i64) -> i64;
    let cases: [(&str, &[&str], Operation); 10] = [
        ("add", &["u32", "s32", "u64"], |old, new| old + new),
        ("min", &["s32", "s64"], i64::min),
        ("max", &["s32", "s64"], i64::max),
        ("min", &["u32", "u64"], |old, new| (old as u64).min(new as u64) as i64),
        ("max", &["u32", "u64"], |old, new| (old as u64).max(new as u64) as i64),
        ("inc", &["u32"], |old, new| if old as u64 >= new as u64 { 0 } else { old + 1 }),
        ("dec", &["u32"], |old, new| if old == 0 || old as u64 > new as u64 { new } else { old - 1 }),
        ("and", &["b32", "b64"], |old, new| old & new),
        ("or", &["b32", "b64"], |old, new| old | new),
        ("xor", &["b32", "b64"], |old, new| old ^ new),
    ];
    for (op, types, operation) in cases {
        for of in types {
            let size = if of.ends_with("32") { 4 } else { 8 };
            let expected = bytes(std::array::from_fn(|index| operation(OLD[index], GIVEN[index])), size);
            for body in reductions(op, of, 8 * size) {
                let kernel = kernel(body).with_data(&format!("s{}", 8 * size), json!(GIVEN), json!(OLD));
                let map = json!({"type": of.replace('b', "u"), "dims": [8], "box": [8]});
                assert_eq!(kernel.with_map(map).output(), expected, "{op}.{of}");
            }
        }
    }
}

#[test]
fn floats_are_added_and_compared() {
    type Operation = fn(i64, i64) -> i64;
    let sum: Operation = |old, new| old + new;
    for (op, of, size, operation) in [
        ("add", "f16", 2, sum),
        ("add", "bf16", 2, sum),
        ("add", "f32", 4, sum),
        ("min", "f16", 2, i64::min),
        ("max", "bf16", 2, i64::max),
    ] {
        let results: Vec<_> = OLD.into_iter().zip(GIVEN).map(|(old, new)| operation(old, new)).collect();
        let expected = super::initial(&kernel("").with_data(of, json!(results), json!([0])), "in");
        for body in reductions(op, of, 8 * size) {
            let kernel = kernel(body).with_data(of, json!(GIVEN), json!(OLD));
            assert_eq!(kernel.with_map(json!({"dims": [8], "box": [8]})).output(), expected, "{op}.{of}");
        }
    }
}

#[test]
fn a_sum_of_subnormals_is_flushed_where_the_instruction_or_the_map_says() {
    let [plain, tensor] = reductions("add", "f32", 16);
    for (body, of, sum) in [(&plain, "f32", 0), (&tensor, "f32", 3), (&tensor, "f32.ftz", 0)] {
        let kernel = kernel(body).with_data("u32", json!(vec![1; 4]), json!(vec![2; 4]));
        assert_eq!(kernel.with_map(json!({"type": of, "dims": [4], "box": [4]})).output()[0], sum, "{of}");
    }
}

#[test]
fn blocks_combine_into_the_shared_memory_of_one() {
    let body = format!(
        "{} barrier.cluster.arrive; barrier.cluster.wait; @%p0 bra RECEIVE;
         mapa.shared::cluster.u32 %r1, tile, 0; mapa.shared::cluster.u32 %r2, full, 0;
         cp.reduce.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes.add.s32 [%r1], [tile], 32, [%r2];
         bra END; RECEIVE: {} {} END:",
        fill_tile(32),
        await_bytes(64),
        save_tile(0, 32),
    );
    let output = kernel(body).with_data("s32", json!(GIVEN), json!(OLD)).in_cluster(3).output();
    assert_eq!(output, bytes(GIVEN.map(|value| 3 * value), 4));
}
