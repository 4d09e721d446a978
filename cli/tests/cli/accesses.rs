use serde_json::json;

use crate::support::{run, run_on};

const PATTERNS: &str = "accesses/patterns.ptx";
const LAUNCH: &str = "accesses/transpose_naive.launch.json";

#[test]
fn json_has_each_access_of_the_launched_kernel() {
    let report = run(&["accesses", PATTERNS, "--launch", LAUNCH, "--format", "json"]).json();
    let fields = |index: usize| {
        ["line", "space", "sectors", "ways"].map(|name| report["accesses"][index][name].clone())
    };
    assert_eq!(json!([fields(0), fields(1)]), json!([[181, "global", 4, null], [186, "global", 32, null]]));
    assert_eq!(report["accesses"][1]["address"], "out[param2·(32·ctaid.x + tid.x) + 8·ctaid.y + tid.y]");
    assert_eq!(
        report["functions"],
        json!([{"name": "transpose_naive", "block": [32, 8, 1], "block_assumed": false, "worst_first": [1, 0], "definitions": []}])
    );
}

#[test]
fn a_count_that_waits_for_a_launch_is_null() {
    let report = run(&["accesses", PATTERNS, "--function", "row_per_thread", "--format", "json"]).json();
    let load = &report["accesses"][0];
    assert_eq!(
        [&load["sectors"], &load["grade"], &load["cost"]["worst"]],
        [&json!(null), &json!("likely-wasteful"), &json!(32)]
    );
}

#[test]
fn text_lists_the_worst_first() {
    let listed = run(&["accesses", PATTERNS, "--function", "tile_plain"]);
    let lines: Vec<_> = listed.stdout.lines().map(str::trim).collect();
    assert_eq!(listed.status, 0);
    assert_eq!(
        lines[..4],
        [
            "tile_plain: 1 wasteful, 2 efficient, for an assumed block of 32 × 8 × 1",
            "line  cost         access",
            "259  32 ways      ld.shared.f32 tile[32·tid.x + tid.y]",
            "lanes are 128 bytes apart, so all meet in one bank: `32·tid.x`",
        ]
    );
}

#[test]
fn a_launch_may_give_only_the_block() {
    let launch = r#"{"kernel": "tile_plain", "block": [16, 16]}"#;
    let report = run_on(&["accesses", PATTERNS, "--launch", "-", "--format", "json"], launch).json();
    assert_eq!(report["accesses"][1]["ways"], 16);
}

#[test]
fn a_launch_that_does_not_fit_is_refused() {
    for (launch, message) in [
        (r#"{"kernel": "other", "block": 1}"#, "no kernel is named `other`"),
        (r#"{"block": [32]}"#, "choose a kernel with `--function`"),
        (r#"{"kernel": "gather", "block": [64, 64]}"#, "over the limit of 1024"),
        (r#"{"kernel": "gather", "block": 1, "args": [{"type": "u32", "value": 1}]}"#, "3 parameters"),
    ] {
        let refused = run_on(&["accesses", PATTERNS, "--launch", "-"], launch);
        assert!(refused.status == 2 && refused.stderr.contains(message), "{}", refused.stderr);
    }
}

#[test]
fn broken_text_gives_what_is_known_and_fails() {
    let text = ".entry k(.param .u64 x) { ld.param.u64 %rd1, [x]; st.global.u32 [%rd1], 0; ld.global [ }";
    let broken = run_on(&["accesses", "-"], text);
    assert!(broken.status == 1 && broken.stdout.contains("st.global.u32 x[0]"), "{}", broken.stdout);
}
