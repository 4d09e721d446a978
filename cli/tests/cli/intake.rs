use std::{env, fs};

use serde_json::json;

use crate::support::*;

#[test]
fn every_sample_has_its_counts_and_no_error() {
    let shared = env::var_os("PTXPLORE_SHARED").map(|path| repository().join(path));
    for folder in
        [repository().join("tests/fixtures")].into_iter().chain(shared).map(|root| root.join("intake"))
    {
        for row in fs::read_to_string(folder.join("EXPECTED.tsv")).unwrap().lines().skip(1) {
            let cells: Vec<_> = row.split('\t').collect();
            let path = folder.join(cells[0]).display().to_string();
            let (check, stats) =
                (run(&["check", "--format", "json", &path]), run(&["stats", "--format", "json", &path]));
            let codes: Vec<_> = check.json_lines().iter().map(|it| it["code"].clone()).collect();
            if cells[1] == "none" {
                assert_eq!((check.status, stats.status, codes), (1, 1, vec![json!("not-ptx")]), "{path}");
            } else {
                assert_eq!((check.status, stats.status, &codes[0]), (0, 0, &json!("unwrapped")), "{path}");
                assert_eq!(
                    ["entries", "instructions"].map(|key| stats.json()[key].to_string()),
                    cells[1..3],
                    "{path}"
                );
                assert!(stats.stderr.contains("the PTX was found by"), "{path}");
            }
        }
    }
}

#[test]
fn positions_and_excerpts_are_those_of_the_users_file() {
    let log = "12:00 building the kernel now\n12:01 mov.u32 %r1, 1;\n12:01 add.s32 %r1, %r1;\n";
    let error = run_on(&["check", "--format", "json", "-"], log).json_lines().pop().unwrap();
    assert_eq!((&error["line"], &error["column"]), (&json!(3), &json!(7)));
    assert!(run_on(&["check", "-"], log).stdout.contains("3 | 12:01 add.s32 %r1, %r1;"));
    let tree = run_on(&["ast", "--format", "json", "-"], log).json();
    let span = &tree["modules"][0]["items"][0]["children"][0]["span"];
    assert_eq!(
        &log[span["start"].as_u64().unwrap() as usize..span["end"].as_u64().unwrap() as usize],
        "mov.u32 %r1, 1;"
    );
}

#[test]
fn modules_are_listed_searched_and_picked() {
    let all = run(&["modules", "--format", "json", "intake/libtwo.so"]).json();
    let targets: Vec<_> =
        all["modules"].as_array().unwrap().iter().map(|it| it["target"].as_str().unwrap()).collect();
    assert_eq!(targets, ["sm_80", "sm_90", "sm_80", "sm_90"]);
    let found = run(&["modules", "--search", "sm_90 CLAMP", "intake/libtwo.so"]).stdout;
    assert!(
        found.lines().count() == 2 && found.contains("2  sm_90") && found.contains("clamp_scale"),
        "{found}"
    );
    let picked = run(&["stats", "--format", "json", "--module", "2", "intake/libtwo.so"]).json();
    assert_eq!(
        (&picked["entries"], &picked["functions"][0]["assembled"]["target"]),
        (&json!(1), &json!("sm_90"))
    );
    assert_eq!(run(&["stats", "--module", "5", "intake/libtwo.so"]).status, 2);
}

#[test]
fn a_file_with_more_than_ptx_is_never_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["inline-asm.cu", "libtwo.so"] {
        let (copy, bytes) = (
            folder.path().join(name),
            fs::read(repository().join("tests/fixtures/intake").join(name)).unwrap(),
        );
        fs::write(&copy, &bytes).unwrap();
        assert_eq!(run(&["fmt", "--write", copy.to_str().unwrap()]).status, 2);
        assert_eq!(fs::read(copy).unwrap(), bytes);
    }
}

#[test]
fn a_diff_alone_is_compared_with_itself() {
    let compared = run(&["diff", "--format", "json", "intake/whole-module.diff"]);
    assert_eq!((compared.status, &compared.json()["overview"][0]["instructions"]), (1, &json!([30, 31])));
    assert_eq!(run(&["diff", CLEAN]).status, 2);
}
