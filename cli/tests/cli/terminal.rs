//! Colour, pipes, and text that would steer a terminal.

use std::process::Stdio;

use crate::support::*;

#[test]
fn a_pipe_gets_colour_only_on_request() {
    assert!(!run_on(&["check", "-"], "mov ?;").stdout.contains('\u{1B}'));
    assert!(!run_on(&["stats", "-"], "mov ?;").stderr.contains('\u{1B}'));
    let mut forced = command(&["check", "-"]);
    forced.env("CLICOLOR_FORCE", "1");
    assert!(finish(forced, "mov ?;").stdout.contains("\u{1B}["));
}

#[test]
fn a_closed_pipe_ends_the_output_quietly() {
    for arguments in
        [&["ast", DUMP][..], &["ast", "--format", "json", DUMP], &["stats", DUMP], &["check", DUMP]]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = command(arguments).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &[][..]), "{arguments:?}");
    }
}

/// Windows has no such file names.
#[cfg(unix)]
#[test]
fn escapes_in_text_and_file_names_are_not_passed_on() {
    const ESCAPES: &str = "\u{1B}]0;title\u{7}\u{9B}2J\u{202E}";
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(format!("{ESCAPES}.ptx"));
    let padding = " ".repeat(1000);
    let text = format!(
        "{HEADER}{padding}\n.entry f<{ESCAPES}>() {{ }}\n.entry k() {{ mov \"{ESCAPES}\";\nret \u{1B}; }}"
    );
    std::fs::write(&path, text).unwrap();
    let commands = [&["check"][..], &["stats"], &["ast"], &["cfg"], &["diff", CLEAN]];
    for arguments in
        commands.into_iter().flat_map(|name| [name.to_vec(), [name, &["--format", "json"]].concat()])
    {
        for (path, status) in [(&path, 1), (&path.with_extension("absent"), 2)] {
            let mut forced = command(&arguments);
            forced.arg(path).env("CLICOLOR_FORCE", "1");
            let result = finish(forced, "");
            let shown = result.stdout + &result.stderr;
            assert_eq!(result.status, status, "{shown:?}");
            assert!(
                !shown.contains("\u{1B}]") && !shown.contains(['\u{7}', '\u{9B}', '\u{202E}']),
                "{shown:?}"
            );
        }
    }
}

#[test]
fn an_error_on_an_enormous_line_has_a_place_and_no_excerpt() {
    let result = run_on(&["check", "-"], &format!("{HEADER}.entry k() {{{}mov ?; }}", "ret;".repeat(50_000)));
    assert!(result.stdout.contains("-:3:200017") && result.stdout.len() < 200, "{:.300}", result.stdout);
}

#[cfg(unix)]
#[test]
fn escapes_in_arguments_are_not_passed_on() {
    use std::os::unix::process::CommandExt;

    const BAD: &str = "a\u{1B}]0;title\u{7}\u{9B}2J\u{202E}\r\nforged";
    let (flag, assigned, within) = (format!("--{BAD}"), format!("--all={BAD}"), format!("{BAD}/tree"));
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join(BAD);
    std::fs::write(&file, "mov   ?;").unwrap();
    let file = file.to_str().unwrap();
    #[rustfmt::skip]
    let commands = [
        &[BAD][..], &["help", BAD], &["stats", CLEAN, BAD], &["stats", &flag], &["stats", "-\u{1B}]"],
        &["stats", "--format", BAD, CLEAN], &["stats", "--module", BAD, CLEAN], &["run", &assigned, CLEAN],
        &["stats", "--function", BAD, CLEAN], &["cfg", "--function", BAD, CLEAN], &["run", "--kernel", BAD, CLEAN],
        &["run", "--launch", BAD, CLEAN], &["run", "--launch", file, CLEAN], &["ast", "-o", &within, CLEAN],
        &["check", BAD], &["check", file], &["stats", file], &["diff", file, CLEAN], &["fmt", "--check", file],
        &["run", file], &["--help"], &[],
    ];
    for arguments in commands {
        let mut forced = command(arguments);
        forced.arg0(BAD).env("CLICOLOR_FORCE", "1");
        let result = finish(forced, "");
        let shown = result.stdout + &result.stderr;
        let raw = ["\u{1B}]", "\u{7}", "\u{9B}", "\u{202E}", "\r", "\nforged"];
        assert!(!shown.is_empty() && !raw.iter().any(|raw| shown.contains(raw)), "{arguments:?}: {shown:?}");
    }
    let shown = run(&["stats", CLEAN, BAD]);
    assert!(shown.status == 2 && shown.stderr.contains("'a\u{FFFD}]0;title"), "{shown:?}");
}
