//! `ptxplore run`

use std::fs;

use serde_json::json;

use crate::support::*;

const SAXPY: &str = "../../public/examples/saxpy.ptx";

/// A kernel with the buffer `out`, whose address for this thread is in `%own`.
fn kernel(body: &str) -> String {
    format!(
        "{HEADER}.address_size 64
.extern .func (.param .b32 status) vprintf(.param .b64 format, .param .b64 values);
.global .u32 total = 5;
.global .u8 text[] = {{27, 91, 50, 74, 104, 105, 10, 0}};
.entry k(.param .u64 out) {{
.reg .b32 %r<4>; .reg .b64 %own, %text; .shared .u32 cell;
ld.param.u64 %own, [out]; mov.u32 %r1, %tid.x; mad.wide.u32 %own, %r1, 4, %own;
{body}
}}"
    )
}

fn launched(body: &str, launch: impl AsRef<[u8]>, more: &[&str]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("launch.json");
    fs::write(&path, launch).unwrap();
    run_on(&[&["run", "-", "--launch", path.to_str().unwrap()], more].concat(), &kernel(body))
}

fn with_threads(threads: u32) -> String {
    json!({"block": threads, "args": [{"buffer": "out", "type": "u32", "len": 64}]}).to_string()
}

#[test]
fn a_kernel_runs_with_no_launch_and_the_guess_can_be_given_back() {
    let guessed = run(&["run", SAXPY]);
    assert_eq!((guessed.status, guessed.stderr.as_str()), (0, ""));
    let printed = run(&["run", SAXPY, "--print-launch"]).stdout;
    insta::assert_snapshot!(format!("{printed}\n{}", guessed.stdout));
    let given = run_on(&["run", SAXPY, "--launch", "-", "--format", "json"], &printed);
    let mut report = run(&["run", SAXPY, "--format", "json"]).json();
    assert_eq!(
        report.as_object_mut().unwrap().remove("guess"),
        Some(json!({"caveats": [], "unreached": []}))
    );
    assert_eq!(given.json(), report);
}

#[test]
fn a_guessed_run_says_what_it_gave_up_and_did_not_reach() {
    let source = kernel(
        ".shared .u32 row[32]; .reg .pred %p; mov.u32 %r2, row; mad.lo.u32 %r2, %r1, 4, %r2; st.shared.u32 [%r2], 1;
        st.global.u32 [%own], 1; setp.lt.u32 %p, %r1, 32; @%p ret;
        st.global.u32 [%own], 2;
        ret;",
    );
    let caveat = "With a block of 64 threads, a trial went out of bounds on line 10, so the guess has a block of 32 threads.";
    let text = run_on(&["run", "-"], &source).stdout;
    let ending =
        format!(" steps.\nNot checked: 2 instructions that no thread ran, on lines 12-13.\n{caveat}\n");
    assert!(text.ends_with(&ending), "{text}");
    assert_eq!(
        run_on(&["run", "-", "--format", "json"], &source).json()["guess"],
        json!({"caveats": [caveat], "unreached": [{"first_line": 12, "last_line": 13, "instructions": 2}]})
    );
}

#[test]
fn json_has_exact_values_and_the_variables_that_are_named() {
    let launch = r#"{"block": 2, "args": [{"buffer": "out", "type": "f32", "data": [0.1, "nan", "-inf"]}],
        "variables": [{"name": "total", "type": "u32"}, {"name": "text", "type": "u64", "data": [18446744073709551615]}]}"#;
    let report = launched("red.global.add.u32 [total], 1;", launch, &["--format", "json"]).json();
    assert_eq!(report["buffers"], json!({"out": [0.1, "nan", "-inf"]}));
    assert_eq!(report["variables"], json!({"total": [7], "text": [u64::MAX]}));
    assert_eq!(
        (&report["fault"], &report["warnings"], report.get("profile")),
        (&json!(null), &json!([]), None)
    );
}

#[test]
fn a_fault_shows_its_line_and_keeps_what_was_written() {
    let result = launched("st.global.u32 [%own], %r1;", with_threads(65), &["--format", "json"]);
    let (report, site) = (result.json(), &result.json()["fault"]["site"]);
    assert_eq!(
        (result.status, &report["fault"]["kind"], &report["buffers"]["out"][63]),
        (1, &json!("out-of-bounds"), &json!(63))
    );
    assert_eq!((&site["line"], &site["thread"]), (&json!(10), &json!([64, 0, 0])));
    assert!(
        result.stderr.starts_with("error[out-of-bounds]") && result.stderr.contains("10 | st.global.u32"),
        "{result:?}"
    );
}

#[test]
fn a_race_fails_the_run_and_shows_both_accesses() {
    let body =
        ".reg .pred %p; setp.eq.u32 %p, %r1, 0;\n@%p st.shared.u32 [cell], 1;\nld.shared.u32 %r2, [cell];";
    let result = launched(body, with_threads(64), &[]);
    assert!(result.status == 1 && result.stdout.contains("out: u32[64]"), "{result:?}");
    for part in ["error[race]", "11 | @%p st.shared", "12 | ld.shared", "- thread "] {
        assert!(result.stderr.contains(part), "{}", result.stderr);
    }
    let unchecked = launched(body, with_threads(64), &["--no-races", "--format", "json"]);
    assert_eq!((unchecked.status, unchecked.stderr.as_str()), (0, ""));
    assert_eq!(unchecked.json()["unchecked"], json!(["Races and the other hazards were not looked for."]));
}

#[test]
fn an_endless_loop_stops_at_the_limit() {
    let result = launched(
        "L: add.u32 %r1, %r1, 1; bra L;",
        with_threads(1),
        &["--max-steps", "100", "--format", "json"],
    );
    assert_eq!(
        (result.status, &result.json()["fault"]["kind"], &result.json()["steps"]),
        (1, &json!("limit"), &json!(100))
    );
}

#[test]
fn the_profile_counts_sectors() {
    let report =
        launched("st.global.u32 [%own], 1;", with_threads(64), &["--profile", "--format", "json"]).json();
    let store = report["profile"].as_array().unwrap().iter().find(|counts| counts["line"] == 10).unwrap();
    assert_eq!([&store["executions"], &store["active_lanes"], &store["sectors"]], [2, 64, 8]);
    let text = launched("st.global.u32 [%own], 1;", with_threads(64), &["--profile"]).stdout;
    assert!(
        text.contains("    10           2   32.0      4.0             st.global.u32 [%own], 1;"),
        "{text}"
    );
}

#[test]
fn printed_text_and_names_cannot_drive_the_terminal() {
    let body = "cvta.global.u64 %text, text; { .param .b64 format, values; .param .b32 status;
        st.param.b64 [format], %text; st.param.b64 [values], 0; call (status), vprintf, (format, values); }";
    let launch = r#"{"block": 1, "args": [{"buffer": "\u001b[1m", "type": "u8", "len": 1}]}"#;
    let text = launched(body, launch, &[]).stdout;
    assert!(text.contains("\n\u{FFFD}[2Jhi\n") && text.contains("\n\u{FFFD}[1m: u8[1]"), "{text}");
    assert_eq!(launched(body, launch, &["--format", "json"]).json()["printed"], "\u{1B}[2Jhi\n");
}

#[test]
fn a_launch_may_be_saved_by_notepad_or_powershell() {
    let marked = format!("\u{FEFF}{}\r\n", with_threads(1));
    let wide: Vec<_> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!([launched("", &marked, &[]).status, launched("", wide, &[]).status], [0, 0]);
}

#[test]
fn a_launch_that_cannot_start_is_bad_usage() {
    for (launch, message) in [
        ("{", "launch.json: not valid JSON: EOF while parsing an object at line 1 column 1"),
        (r#"{"block": 1, "arg": []}"#, "launch.json: unknown field `arg`; did you mean `args`?\n"),
        (r#"{"block": 1, "kernel": "j"}"#, "no kernel is named `j`; the file has:\n  k\n"),
        (r#"{"block": 1}"#, "argument"),
    ] {
        let result = launched("", launch, &[]);
        assert!(
            result.status == 2 && result.stderr.contains(message) && result.stdout.is_empty(),
            "{result:?}"
        );
    }
}

#[test]
fn ptx_with_errors_is_not_run() {
    for source in [kernel("add.s32 %r1, %own, 1;"), "__global__ void k() {}".into()] {
        let result = run_on(&["run", "-"], &source);
        assert!(
            result.status == 1 && result.stderr.starts_with("error[") && result.stdout.is_empty(),
            "{result:?}"
        );
    }
}

#[test]
fn one_of_several_kernels_must_be_chosen() {
    let source = format!("{HEADER}.entry _Z3onev() {{ ret; }} .entry two() {{ ret; }}");
    let result = run_on(&["run", "-"], &source);
    assert_eq!(
        (result.status, result.stderr.as_str()),
        (2, "ptxplore: -: choose a kernel with `--kernel`:\n  _Z3onev\n  two\n")
    );
    assert_eq!(
        run_on(&["run", "-", "--kernel", "one", "--format", "json"], &source).json()["kernel"],
        "_Z3onev"
    );
}

#[test]
fn a_kernel_pasted_without_its_registers_runs() {
    let source =
        ".entry k(.param .u64 out) { ld.param.u64 %rd1, [out]; mov.u32 %r1, 7; st.global.u32 [%rd1], %r1; }";
    for header in ["", HEADER] {
        let result = run_on(&["run", "-", "--format", "json"], &format!("{header}{source}"));
        assert_eq!((result.status, result.stderr.as_str()), (0, ""));
        assert_eq!(result.json()["buffers"]["out"][0], 7);
    }
}
