//! `ptxplore anatomy`

use serde_json::json;

use crate::support::*;

const HOPPER: &str = "../../public/examples/hopper.ptx";

#[test]
fn text() {
    insta::assert_snapshot!(run(&["anatomy", HOPPER]).stdout);
}

#[test]
fn json_has_roles_regions_and_each_mbarrier() {
    let report =
        run(&["anatomy", HOPPER, "--launch", "../../public/examples/hopper.launch.json", "--format", "json"])
            .json();
    assert_eq!(
        [&report["roles"][0]["warps"], &report["roles"][1]["warps"]],
        [&json!([0, 1, 2, 3]), &json!([4])]
    );
    assert_eq!([&report["shared"][1]["offset"], &report["shared"][1]["bytes"]], [24576, 12288]);
    let offsets: Vec<_> =
        report["mbarriers"].as_array().unwrap().iter().map(|it| it["offset"].as_u64().unwrap()).collect();
    assert_eq!(offsets, Vec::from_iter((0..6).map(|index| 36864 + 8 * index)));
    assert_eq!((&report["block_assumed"], &report["tile"]), (&json!(false), &json!([64, 32, 64])));
}

#[test]
fn one_of_several_kernels_must_be_chosen() {
    let source = format!("{HEADER}.entry one() {{ ret; }} .entry two() {{ ret; }}");
    let result = run_on(&["anatomy", "-"], &source);
    assert!(result.status == 2 && result.stderr.contains("choose a kernel with `--function`"), "{result:?}");
    assert!(
        run_on(&["anatomy", "-", "--function", "two"], &source).stdout.starts_with("two: It moves no data.")
    );
}
