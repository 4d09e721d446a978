use serde_json::json;

use crate::support::*;

const SPILL: &str = "cost/spill.ptx";

#[test]
fn stats_takes_a_cubin_a_log_or_a_dump_of_resources() {
    for figures in ["cost/sm_80.cubin", "cost/sm_80.log", "cost/sm_80.usage"] {
        let stats =
            run(&["stats", SPILL, "--assembled", figures, "--function", "spill", "--format", "json"]).json();
        let spill = &stats["functions"][0];
        assert_eq!(
            [&spill["assembled"]["registers"], &spill["assembled"]["shared"], &spill["occupancy"]["blocks"]],
            [32, 1200, 2]
        );
    }
    assert_eq!(run(&["stats", SPILL, "--assembled", SPILL]).status, 2);
    let text = run(&["stats", SPILL, "--assembled", "cost/sm_80.log", "--gpu", "T4", "--block", "96"]).stdout;
    insta::assert_snapshot!(text[text.find("target ").unwrap()..]);
}

#[test]
fn complaints_of_ptxas_land_on_their_lines() {
    let complaint = "ptxas k.ptx, line 3; error   : Something about 'ret'\n";
    let module = format!("{HEADER}.entry k() {{ ret; }}\n");
    let last = |run: Run| {
        let found = run.json_lines().pop().unwrap();
        (run.status, json!([found["code"], found["severity"], found["line"]]))
    };
    let given = run_on(&["check", "--format", "json", "--assembled", "-", SPILL], complaint);
    assert_eq!(last(given), (1, json!(["ptxas", "error", 3])));
    let around = run_on(
        &["check", "--format", "json", "-"],
        &format!("The build failed with this:\n{complaint}{module}"),
    );
    assert_eq!(last(around), (0, json!(["ptxas", "warning", 5])));
}

#[test]
fn diff_has_real_resources_and_pairs_by_hand() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("new.log");
    std::fs::write(&log, "arch = sm_80\n Function spill:\n  REG:64 STACK:24 SHARED:1200").unwrap();
    let same_code = run(&["diff", SPILL, SPILL, "--assembled", "cost/sm_80.cubin", log.to_str().unwrap()]);
    assert!(
        same_code.status == 1 && same_code.stdout.contains("resources: registers 32 -> 64\n"),
        "{same_code:?}"
    );
    let paired = run(&["diff", SPILL, SPILL, "--pair", "calls", "spill", "--format", "json"]).json();
    assert!(
        paired["overview"].as_array().unwrap().iter().any(|it| it["old"] == "calls" && it["new"] == "spill")
    );
}

/// The toolkit is played by two scripts that print what it printed.
#[cfg(unix)]
#[test]
fn assemble_runs_the_toolkit_and_puts_the_ptx_beside_the_sass() {
    use std::{fs, os::unix::fs::PermissionsExt};

    let (toolkit, recorded) = (tempfile::tempdir().unwrap(), repository().join("tests/fixtures/cost"));
    let assemble = |more: &[&str]| {
        let mut command = command(&[&["assemble", SPILL], more].concat());
        command.env("PATH", toolkit.path()).env_remove("CUDA_HOME").env_remove("CUDA_PATH");
        finish(command, "")
    };
    let missing = assemble(&[]);
    assert!(missing.status == 2 && missing.stderr.contains("`ptxas` of the CUDA toolkit is not on `PATH`"));
    for (name, output) in [("ptxas", "sm_80.log"), ("nvdisasm", "ptx-lines.sass")] {
        let script = toolkit.path().join(name);
        fs::write(&script, format!("#!/bin/sh\n/bin/cat '{}'\n", recorded.join(output).display())).unwrap();
        fs::set_permissions(script, fs::Permissions::from_mode(0o755)).unwrap();
    }
    let printed = assemble(&["--function", "spill"]).stdout;
    assert!(
        printed.lines().any(|line| line.contains("BAR.SYNC") && line.ends_with("bar.sync 0;")),
        "{printed}"
    );
    assert_eq!(printed.matches("<- spill").count(), 5);

    let report = toolkit.path().join("report.txt").display().to_string();
    assert_eq!(assemble(&["-o", &report]).status, 0);
    assert!(run(&["stats", SPILL, "--assembled", &report]).stdout.contains("limited by registers"));
}
