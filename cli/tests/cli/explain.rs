use serde_json::json;

use crate::support::{run, run_on};

#[test]
fn json_has_the_summary_the_modifiers_and_the_operands() {
    let run = run(&["explain", "--format", "json", "mad.lo.s32 %r1, %r3, %r4, %r5;"]);
    let explanation = run.json();
    assert_eq!((run.status, run.stderr.as_str()), (0, ""));
    assert!(explanation["summary"].as_str().unwrap().contains("`%r3`"));
    assert_eq!(
        [&explanation["modifiers"][1]["text"], &explanation["modifiers"][1]["slot"]],
        [".s32", "type"]
    );
    assert!(explanation["modifiers"][0]["meaning"].as_str().unwrap().contains("low half"));
    assert_eq!(
        ["text", "name", "role"].map(|field| &explanation["operands"][0][field]),
        ["%r1", "d", "write"]
    );
    assert_eq!(explanation["needs"], json!({"version": "1.0", "targets": [], "removed": null}));
}

#[test]
fn the_semicolon_may_be_left_out() {
    assert_eq!(run(&["explain", "ret"]).stdout, run(&["explain", "ret;"]).stdout);
    assert_eq!(run(&["explain", "bar.sync 0"]).status, 0);
}

#[test]
fn each_instruction_of_standard_input_gets_a_line_of_json() {
    let lines = run_on(&["explain", "--format", "json", "-"], "exit;\ntrap;\n").json_lines();
    assert_eq!(lines.iter().map(|line| &line["opcode"]).collect::<Vec<_>>(), ["exit", "trap"]);
}

#[test]
fn an_opcode_alone_gives_its_forms() {
    let run = run(&["explain", "mad"]);
    assert_eq!(run.status, 0);
    assert!(run.stdout.contains("Multiply") && run.stdout.contains("d, a, b, c"), "{}", run.stdout);
}

#[test]
fn directives_registers_and_literals_are_explained() {
    for (word, expected) in [
        (".maxntid", "threads"),
        ("%tid.x", "threadIdx"),
        ("0f3F800000", "1.0"),
        (".maxntid 256, 1, 1", "threads"),
    ] {
        let run = run(&["explain", "--format", "json", word]);
        assert!(run.status == 0 && run.json()["summary"].as_str().unwrap().contains(expected), "{run:?}");
    }
}

#[test]
fn a_mistake_is_an_error_with_advice() {
    let misspelt = run(&["explain", "ld.golbal.f32 %f1, [%rd1]"]);
    assert_eq!((misspelt.status, misspelt.stdout.as_str()), (1, ""));
    assert!(misspelt.stderr.contains("did you mean `.global`?"));
    assert_eq!(run(&["explain", ""]).status, 2);
}
