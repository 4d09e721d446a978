//! `ptxplore run` with arrays, stops and hazards.

use std::fs;

use serde_json::json;

use crate::support::*;

/// Runs `arrays/copy.ptx` with a stored launch, which expects a true copy of the `ramp.npy` beside it.
fn launched(more: &[&str]) -> Run {
    let (folder, fixtures) = (tempfile::tempdir().unwrap(), repository().join("tests/fixtures"));
    let launch = folder.path().join("launch.json");
    fs::copy(fixtures.join("storage/launch-v1-arrays.json"), &launch).unwrap();
    fs::copy(fixtures.join("arrays/ramp.npy"), folder.path().join("ramp.npy")).unwrap();
    run(&[&["run", "arrays/copy.ptx", "--launch", launch.to_str().unwrap()], more].concat())
}

#[test]
fn a_saved_buffer_is_what_the_next_run_expects() {
    let folder = tempfile::tempdir().unwrap();
    let saved = format!("y={}", folder.path().join("y.npy").display());
    assert_eq!(launched(&["--save", &saved]).status, 1);
    assert!(fs::read(&saved[2..]).unwrap().windows(8).any(|it| it == b"(2, 3, 4"));
    let again = launched(&["--load", "x=arrays/column-major.npy", "--expect", &saved, "--format", "json"]);
    assert_eq!((again.status, &again.json()["comparisons"][0]["mismatches"]), (0, &json!(0)), "{again:?}");
}

#[test]
fn a_wrong_element_fails_the_run_and_names_its_last_write() {
    let result = launched(&["--format", "json"]);
    let comparison = &result.json()["comparisons"][0];
    assert_eq!((result.status, &comparison["mismatches"], &comparison["atol"]), (1, &json!(1), &json!(0.25)));
    assert_eq!(comparison["first"], json!({"index": 14, "found": "inf", "expected": 14.0}));
    assert_eq!(comparison["last_write"]["site"]["line"], 19);
    assert_eq!(launched(&["--atol", "3", "--format", "json"]).json()["comparisons"][0]["atol"], 3.0);
    let text = launched(&[]).stdout;
    assert!(text.contains("`y[1, 0, 2]`") && text.contains("line 19"), "{text}");
}

#[test]
fn a_stop_names_its_line_and_thread() {
    for (stop, line, thread) in [
        ("nan", 18, 14),
        ("y[0, 1, 2]", 19, 6),
        ("%f == 4", 16, 4),
        ("%f == 0x40000000", 16, 2),
        ("line == 18", 18, 0),
    ] {
        let result = launched(&["--stop", stop, "--format", "json"]);
        let site = &result.json()["stop"]["site"];
        assert_eq!((result.status, &site["line"], &site["thread"][0]), (1, &json!(line), &json!(thread)));
    }
    assert_eq!(launched(&["--stop", "%f < 0", "--format", "json"]).json().get("stop"), None);
}

#[test]
fn what_cannot_be_loaded_or_stopped_at_is_bad_usage() {
    for (arguments, words) in [
        (["--load", "x=corpus/pasted/clean.ptx"], "not a `.npy` file"),
        (["--load", "x=arrays/bfloat16.npy"], "bf16"),
        (["--load", "z=arrays/ramp.npy"], "no buffer `z`; it has `x`, `y`"),
        (["--expect", "y=arrays/bfloat16.npy"], "24"),
        (["--rtol", "nan"], "tolerance"),
        (["--stop", "line == 2"], "no instruction of the kernel starts on line 2"),
        (["--save", "y=missing/y.npy"], "missing/y.npy"),
        (["--expect=y=arrays/ramp.npy", "--expect=y=arrays/ramp.npy"], "names `y` twice"),
        (["--stop", "y[2, 0, 0]"], "no element of `y`"),
    ] {
        let result = launched(&arguments);
        assert!(result.status == 2 && result.stderr.contains(words), "{result:?}");
    }
}

#[test]
fn saving_loses_no_reference_and_no_other_buffer() {
    let folder = tempfile::tempdir().unwrap();
    let [x, y] = ["x", "y"].map(|name| format!("{name}={}", folder.path().join("one.npy").display()));
    assert!(launched(&["--save", &x, "--save", &y]).stderr.contains("two buffers"));
    launched(&["--save", &x]);
    let before = fs::read(&x[2..]).unwrap();
    assert!(launched(&["--expect", &y, "--save", &y]).stderr.contains("would overwrite"));
    launched(&["--max-steps", "1", "--save", &y]);
    assert_eq!(fs::read(&x[2..]).unwrap(), before);
}

#[test]
fn an_array_that_the_guess_would_not_cover_is_refused() {
    let arguments = ["run", "arrays/copy.ptx", "--load", "x=arrays/ramp.npy", "--print-launch"];
    assert!(run(&arguments[..4]).stderr.contains("and the array has 24; add `--print-launch`"));
    assert!(run(&arguments).stdout.contains("ramp.npy"));
}

#[test]
fn a_hang_and_a_race_are_explained() {
    let report = |name: &str| {
        let (ptx, launch) = (format!("hazards/{name}.bad.ptx"), format!("hazards/{name}.launch.json"));
        let result = run(&["run", &ptx, "--launch", &launch]);
        assert_eq!(result.status, 1);
        result.stderr
    };
    insta::assert_snapshot!(["producer_first_parity", "ring_released_early"].map(report).join("\n"));
}
