//! `ptxplore check`, and the exit statuses that all commands share.

use serde_json::json;

use crate::support::*;

#[test]
fn a_clean_file() {
    let text = run(&["check", "--syntax-only", CLEAN]);
    assert_eq!((text.status, text.stdout), (0, format!("{CLEAN}: no errors\n")));
    let json = run(&["check", "--format", "json", CLEAN]);
    assert_eq!((json.status, &*json.stdout), (0, ""));
}

#[test]
fn json_is_a_line_per_diagnostic_and_columns_count_characters() {
    let result = run_on(&["check", "--format", "json", "-"], "ret;\r\n/* é😀 */ mov.b32 %r1, 09;");
    let [note, error] = &result.json_lines()[..] else { panic!("{result:?}") };
    assert_eq!((result.status, &note["severity"], &note["code"]), (1, &json!("note"), &json!("snippet")));
    let expected = json!({
        "file": "-", "severity": "error", "code": "bad-number", "message": "`09` is not a number",
        "line": 2, "column": 23, "end_line": 2, "end_column": 25, "span": {"start": 32, "end": 34},
        "help": "a leading `0` means octal, which has no digit 8 or 9",
    });
    assert_eq!(*error, expected);
}

#[test]
fn every_command_has_the_same_exit_statuses() {
    for command in ["check", "stats", "ast"] {
        for (arguments, status) in [
            (&[CLEAN][..], 0),
            (&["corpus/pasted/compiler-explorer.txt"], 0),
            (&["corpus/not-ptx/binary.cubin"], 1),
            (&["absent.ptx"], 2),
            (&["corpus"], 2),
            (&[], 2),
            (&["--format", "xml", CLEAN], 2),
            (&["--module", "0", CLEAN], 2),
            (&["--module", "9", DUMP], 2),
        ] {
            let result = run(&[&[command], arguments].concat());
            assert_eq!(result.status, status, "{command} {arguments:?}");
            assert!(status != 2 || result.stdout.is_empty() && !result.stderr.is_empty(), "{result:?}");
        }
        assert_eq!(run_on(&[command, "-"], "").status, 0);
        assert_eq!(run_on(&[command, "-"], "mov.b32 %r1, ;").status, 1);
    }
}

#[test]
fn an_unreadable_file_does_not_stop_the_others() {
    let result = run(&["check", "absent.ptx", CLEAN]);
    assert_eq!((result.status, result.stdout), (2, format!("{CLEAN}: no errors\n")));
    assert!(result.stderr.starts_with("ptxplore: absent.ptx: "));
}

#[test]
fn a_module_is_judged_by_its_own_errors() {
    let broken = |errors| format!("{HEADER}.entry k() {{\n{}}}\n", "mov ?;\n".repeat(errors));
    let dump = [1500, 0, 1].map(broken).concat();
    let check = |module| run_on(&["check", "--format", "json", "--module", module, "-"], &dump);
    assert_eq!(["1", "2", "3"].map(|module| check(module).status), [1, 0, 1]);
    assert_eq!(check("1").json_lines().last().unwrap()["message"], "500 more problems are not listed");
    assert_eq!(check("3").json_lines().len(), 1);
}
