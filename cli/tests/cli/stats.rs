//! `ptxplore stats`

use serde_json::json;

use crate::support::*;

#[test]
fn text() {
    insta::assert_snapshot!(run(&["stats", CLEAN]).stdout);
}

#[test]
fn json() {
    let source =
        format!("{HEADER}.func p();\n.func f() {{ ret; }}\n.entry k(.param .b32 a) {{ {{ call f; }} ret; }}");
    let expected = json!({
        "entries": 1, "funcs": 1, "instructions": 3, "opcodes": {"call": 1, "ret": 2},
        "functions": [
            {"name": "f", "kind": "func", "module": 1, "line": 4, "parameters": 0, "instructions": 1},
            {"name": "k", "kind": "entry", "module": 1, "line": 5, "parameters": 1, "instructions": 2},
        ],
        "modules": [{"module": 1, "version": "8.0", "target": "sm_80", "instructions": 3}],
    });
    let mut actual = run_on(&["stats", "--format", "json", "-"], &source).json();
    let [f, k] =
        [0, 1].map(|index| actual["functions"][index].as_object_mut().unwrap().remove("summary").unwrap());
    assert_eq!(actual, expected);
    assert_eq!((&f["callers"], &k["callees"]), (&json!(["k"]), &json!(["f"])));
    assert_eq!(k["memory"]["parameters"], json!({"bytes": 4, "dynamic": false}));
    assert_eq!(k["mix"], json!({"control": 2}));
}

#[test]
fn a_missing_peak_of_live_registers_has_its_reason() {
    let reads: String = (0..10_000).map(|number| format!("@%p bra L; st.u32 [0], %r{number};\n")).collect();
    let text =
        run_on(&["stats", "--function", "k", "-"], &format!("{HEADER}.entry k() {{ {reads} L: ret; }}"))
            .stdout;
    assert!(
        text.contains("live registers  no peak. So many registers are live through so many blocks"),
        "{text}"
    );
}

#[test]
fn one_function_is_chosen_by_name() {
    let file = "corpus/nvcc/hopper.sm_90a.ptx";
    let text = run(&["stats", "--function", "tma_wgmma", file]).stdout;
    assert!(
        text.starts_with("Kernel tma_wgmma(") && text.contains("1024 bytes, and more set at launch"),
        "{text}"
    );
    let json = run(&["stats", "--function", "cluster_histogram", "--format", "json", file]).json();
    let [function] = &json["functions"].as_array().unwrap()[..] else { panic!("{json}") };
    assert!(function["name"].as_str().unwrap().contains("cluster_histogram"));
    assert_eq!(run(&["stats", "--function", "absent", file]).status, 2);
}

#[test]
fn findings_do_not_fail() {
    let result = run_on(&["stats", "-"], ".entry k() {\nL: rem.u32 %r1, %r1, %r2; bra L; }");
    assert_eq!((result.status, result.stdout.contains("note[division-in-loop]: line 2\n")), (0, true));
}

#[test]
fn encodings_are_decoded() {
    for name in ["powershell-redirect", "notepad-bom", "latin1-comment", "nvrtc-buffer"] {
        let result = run(&["stats", "--format", "json", &format!("corpus/pasted/{name}.ptx")]);
        assert_eq!((result.status, &result.json()["instructions"]), (0, &json!(19)), "{name}");
    }
}

#[test]
fn the_modules_of_a_dump_add_up() {
    let count = |choice: &[&str]| {
        run(&[&["stats", "--format", "json", DUMP], choice].concat()).json()["instructions"].as_u64().unwrap()
    };
    assert_eq!(count(&[]), 1332);
    assert_eq!((1..=8).map(|module| count(&["--module", &module.to_string()])).sum::<u64>(), 1332);
}

#[test]
fn errors_go_beside_the_result() {
    let result = run_on(&["stats", "--format", "json", "-"], "mov.b32 %r1, ;\nret;");
    assert_eq!((result.status, &result.json()["instructions"]), (1, &json!(2)));
    assert!(result.stderr.contains("expected an operand"));
}

#[test]
fn long_names_are_listed_by_labels_that_choose_them() {
    let long = format!("120{}", "T".repeat(120));
    let text = format!("{HEADER}.entry _Z1kI{long}fEvv() {{ ret; }}\n.entry _Z1kI{long}iEvv() {{ ret; }}");
    let listed = run_on(&["stats", "-"], &text).stdout;
    assert!(listed.contains("  k<…, float>\n") && listed.contains("  k<…, int>\n"), "{listed}");
    let chosen = run_on(&["stats", "--function", "k<…, int>", "-"], &text).stdout;
    assert!(chosen.starts_with("Kernel k<…, int>, line 4"), "{chosen}");
    for arguments in [["cfg", "--function", "k<…, int>", "-"], ["run", "--kernel", "k<…, int>", "-"]] {
        assert_eq!(run_on(&arguments, &text).status, 0, "{arguments:?}");
    }
}
