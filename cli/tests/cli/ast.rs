//! `ptxplore ast`

use std::fs;

use serde_json::json;

use crate::support::*;

#[test]
fn tree() {
    let source = format!("{HEADER}.entry k(.param .u64 out) {{\n@!%p1 ld.f32 %f1, [%rd1+-0x10];\n}}");
    let [full, compact] =
        [&["ast", "-"][..], &["ast", "--compact", "-"]].map(|it| run_on(it, &source).stdout);
    insta::assert_snapshot!(format!("{full}\n{compact}"));
}

#[test]
fn json() {
    let [pretty, compact] =
        [&["ast", "--format", "json", "-"][..], &["ast", "--format", "json", "--compact", "-"]]
            .map(|arguments| run_on(arguments, "@!p mov.f32 a, 0f7F800000, 0x10;"));
    assert_eq!((compact.stdout.lines().count(), compact.json()), (1, pretty.json()));
    let parts = &compact.json()["modules"][0]["items"][0]["children"][0]["children"];
    assert_eq!((&parts[0]["negated"], &parts[4]["value"]), (&json!(true), &json!("inf")));
    let expected = json!({
        "kind": "integer", "field": "operand", "span": {"start": 27, "end": 31},
        "line": 1, "column": 28, "value": 16, "text": "0x10",
    });
    assert_eq!(parts[5], expected);
}

#[test]
fn json_keeps_every_character_of_a_string() {
    let string = "\"a\u{1B}[31m\u{7F}\u{9B}é\"";
    let result = run_on(&["ast", "--format", "json", "-"], &format!(".pragma {string};"));
    assert!(!result.stdout.contains(['\u{1B}', '\u{7F}', '\u{9B}']));
    assert_eq!(result.json()["modules"][0]["items"][0]["children"][0]["text"], string);
}

#[test]
fn one_module_of_a_dump() {
    let whole = run(&["ast", "--format", "json", "--compact", DUMP]).json();
    let third = run(&["ast", "--format", "json", "--compact", "--module", "3", DUMP]).json();
    assert!(third["modules"] == json!([whole["modules"][2]]));
}

#[test]
fn output_goes_to_a_file_but_never_over_the_input() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tree.txt");
    let path = path.to_str().unwrap();
    let result = run(&["ast", "--output", path, CLEAN]);
    assert_eq!((result.status, &*result.stdout), (0, ""));
    assert_eq!(run(&["ast", "--output", path, path]).status, 2);
    assert_eq!(fs::read_to_string(path).unwrap(), run(&["ast", CLEAN]).stdout);
    assert_eq!(run(&["ast", "--output", &format!("{path}/below"), CLEAN]).status, 2);
}

#[test]
fn the_deepest_tree_is_printed() {
    let nested =
        |open: &str, inside: &str, close: &str, depth| open.repeat(depth) + inside + &close.repeat(depth);
    let source = format!(
        "{HEADER}.entry k() {}",
        nested("{", &format!("mov.b32 a, {};", nested("(", "1", ")", 250)), "}", 1024)
    );
    for (format, block) in [("json", "\"block\""), ("tree", "block ")] {
        let result = run_on(&["ast", "--format", format, "--compact", "-"], &source);
        assert_eq!((result.status, result.stdout.matches(block).count()), (0, 1024));
    }
}
