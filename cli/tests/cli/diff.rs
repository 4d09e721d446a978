use serde_json::json;

use crate::support::{CLEAN, DUMP, HEADER, Run, command, finish, run, run_on};

fn diff(options: &[&str], old: &str, new: &str) -> Run {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, new).unwrap();
    run_on(&[&["diff"], options, &["-", file.path().to_str().unwrap()]].concat(), old)
}

#[test]
fn a_formatted_copy_has_no_differences() {
    let same = run_on(&["diff", CLEAN, "-"], &run(&["fmt", "--compact", CLEAN]).stdout);
    assert_eq!((same.status, &*same.stdout, &*same.stderr), (0, "", ""));
}

#[test]
fn differences_come_with_context_and_line_numbers() {
    let (old, new) = ("mov.u32 %r1, 1;\nret;", "mov.u32 %r7, 1;\nneg.s32 %r8, %r7;\nret;");
    let text = diff(&[], old, new);
    assert_eq!(text.status, 1);
    let rows = "     1      1   mov.u32 %r7, 1;\n            2 + neg.s32 %r8, %r7;\n     2      3   ret;\n";
    assert!(text.stdout.contains(rows), "{}", text.stdout);

    let part = &diff(&["--format", "json"], old, new).json()["parts"][0];
    assert_eq!(part["opcodes"], json!([{ "name": "neg", "old": 0, "new": 1 }]));
    let added = json!({ "line": 2, "span": { "start": 16, "end": 33 }, "text": "neg.s32 %r8, %r7;" });
    assert_eq!(part["rows"], json!([{ "status": "added", "old": null, "new": added }]));
}

#[test]
fn input_with_errors_is_never_the_same() {
    for text in
        ["#include <cuda.h>\n__global__ void k(float* x) { x[0] = 1; }\n", ".entry k() { add.s32 %r1, ; }"]
    {
        let result = diff(&["--format", "json"], text, text);
        assert_eq!((result.status, &result.json()["same"]), (1, &json!(false)));
        assert!(result.stderr.contains("error"));
    }
}

#[test]
fn dumps_compare_module_by_module() {
    assert_eq!(run(&["diff", DUMP, DUMP]).status, 0);
    let [old, new] = ["ret", "exit"].map(|last| format!("{HEADER}{HEADER}.entry k() {{ {last}; }}"));
    assert!(diff(&[], &old, &new).stdout.contains("Module 2: k"));
    assert_eq!(["1", "2", "3"].map(|module| diff(&["--module", module], &old, &new).status), [0, 1, 2]);
    assert_eq!(diff(&[], HEADER, &new).status, 1);
}

#[test]
fn control_characters_are_replaced() {
    let result = diff(&[], "ret;", "mov.u32 %r1, /* \u{1b}[2J */ 1;");
    assert!(result.stdout.contains("\u{FFFD}[2J") && !result.stdout.contains('\u{1b}'), "{}", result.stdout);
}

#[test]
fn bad_usage_exits_with_2() {
    for arguments in [&["diff", CLEAN][..], &["diff", "-", "-"], &["diff", CLEAN, "missing.ptx"]] {
        assert_eq!(run(arguments).status, 2);
    }
}

#[test]
fn colour_inverts_what_changed() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "add.s32  %r7,\n%r2, 8;").unwrap();
    let mut forced = command(&["diff", "-", file.path().to_str().unwrap()]);
    forced.env("CLICOLOR_FORCE", "1");
    let shown = finish(forced, "add.s32 %r1, %r2, 4;").stdout;
    assert!(shown.contains("+ add.s32 %r7, %r2, \u{1b}[7m\u{1b}[32m8\u{1b}[0m\u{1b}[32m;"), "{shown:?}");
}

#[test]
fn instances_of_a_template_have_different_titles() {
    let [old, new] = ["ret", "exit"]
        .map(|last| format!(".entry _Z1kIfEvv() {{ {last}; }} .entry _Z1kIiEvv() {{ {last}; }}"));
    let shown = diff(&[], &old, &new).stdout;
    assert!(shown.contains("\nk<float>\n") && shown.contains("\nk<int>\n"), "{shown}");
}
