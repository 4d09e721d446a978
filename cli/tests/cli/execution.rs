//! Kernels with known answers: `NAME.ptx`, `NAME.launch.json` and `NAME.expected.json`.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use serde_json::Value;

use crate::support::{read_json, repository, run};

#[test]
fn the_teaching_kernels_give_their_answers() {
    let cases = cases_in(&repository().join("tests/fixtures/execution/kernels"));
    assert_eq!(refusals(&cases), [""; 0]);
}

#[test]
fn the_larger_set_gives_its_answers() {
    let Some(shared) = env::var_os("PTXPLORE_SHARED") else { return };
    let cases = cases_in(&repository().join(shared).join("execution"));
    assert_eq!(refusals(&cases), [""; 0]);
}

/// The path of each case at any depth, without its ending.
fn cases_in(folder: &Path) -> Vec<String> {
    let (mut cases, mut pending) = (Vec::new(), vec![PathBuf::from(folder)]);
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
        }
        cases.extend(path.to_str().unwrap().strip_suffix(".expected.json").map(str::to_owned));
    }
    assert!(!cases.is_empty(), "{} has no cases", folder.display());
    cases
}

/// Requires the right answer of every case that runs, and lists the others.
fn refusals(cases: &[String]) -> Vec<String> {
    let mut refused = Vec::new();
    for case in cases {
        let launch = format!("{case}.launch.json");
        let result = run(&["run", &format!("{case}.ptx"), "--launch", &launch, "--format", "json"]);
        if result.status == 0 {
            compare(case, &read_json(launch), &result.json(), &read_json(format!("{case}.expected.json")));
        } else {
            refused.push(format!("{case}: {}", result.stderr));
        }
    }
    refused
}

fn compare(case: &str, launch: &Value, report: &Value, expected: &Value) {
    let tolerance = expected["tolerance"].as_f64().unwrap_or(0.0);
    for (name, wanted) in expected["buffers"].as_object().unwrap() {
        let argument =
            launch["args"].as_array().unwrap().iter().find(|argument| argument["buffer"] == **name);
        let is_near = |got: f64, want: f64| (got - want).abs() <= tolerance * got.abs().max(want.abs());
        let is_right = |got: &Value, want: &Value| match (
            argument.unwrap()["type"].as_str(),
            got.as_f64().zip(want.as_f64()),
        ) {
            (Some("f32"), Some((got, want))) => is_near((got as f32).into(), (want as f32).into()),
            (Some("f64"), Some((got, want))) => is_near(got, want),
            _ => got == want,
        };
        let (values, wanted) = (report["buffers"][name].as_array().unwrap(), wanted.as_array().unwrap());
        assert_eq!(values.len(), wanted.len(), "{case}: the length of {name}");
        for (index, (got, want)) in values.iter().zip(wanted).enumerate() {
            assert!(is_right(got, want), "{case}: {name}[{index}] is {got}, not {want}");
        }
    }
}
