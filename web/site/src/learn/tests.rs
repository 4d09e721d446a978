use std::path::Path;

use ptxplore_core::Document;
use ptxplore_web::exercise::Exercise;

use super::{task::Attempt, *};

fn site() -> Site {
    Site::new(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."))
}

/// The example of the teachers' guide, which is thereby kept true.
fn example() -> String {
    site().read("docs/lessons.md").unwrap().split("````").nth(1).unwrap().replacen("markdown\n", "", 1)
}

fn rendered(file: &str, markdown: &str) -> Result<String, Mistake> {
    let lessons = [Lesson::parse(file, markdown)?];
    Ok(page::text(&lessons, &lessons[0])?.into_string())
}

/// Reading a lesson checks its snippets, and judges each start, answer and wrong answer.
#[test]
fn every_lesson_is_sound() {
    let lessons = read(&site()).unwrap();
    assert!(lessons.len() >= 10);
    for lesson in &lessons {
        page::text(&lessons, lesson).map_err(|mistake| mistake.in_file(&lesson.file)).unwrap();
    }
}

#[test]
fn deleting_a_line_solves_nothing() {
    for lesson in read(&site()).unwrap() {
        for task in lesson.tasks().filter(|task| matches!(task.exercise, Exercise::Edit(_))) {
            for instruction in
                Document::parse(&*task.start).instructions().map(|instruction| instruction.node())
            {
                let mut ptx = task.start.clone();
                ptx.replace_range(instruction.span().range(), "");
                let verdict = Attempt { ptx, selected: None }.verdict(&task.exercise);
                assert!(!verdict.passed, "{}/{} passes without `{}`", lesson.id, task.id, instruction.text());
            }
        }
    }
}

#[test]
fn one_file_makes_a_lesson() {
    let html = rendered("045-doubling.md", &example().replace('\n', "\r\n")).unwrap();
    for expected in [
        r#"class="snippet paired""#,
        r#"name="twice.ptx""#,
        r#"data-key="doubling/find-the-store""#,
        r#"href="../reference/instructions/shl.html""#,
    ] {
        assert!(html.contains(expected), "{expected}");
    }
}

#[test]
fn a_mistake_is_reported_on_its_line() {
    let example = example();
    // The text to replace, its replacement, the text on the line to blame, and the start of the message.
    for (old, new, blamed, message) in [
        ("# Doubling", "Doubling", "Doubling", "start with a `# Title`"),
        ("%r2, %r1, 1;", "%r2, %r9, 1;", "%r9", "`%r9`"),
        (".version 8.0\n", "", "```ptx", "a live snippet needs a `.version`"),
        ("ref:shl", "ref:shift", "ref:shift", "`ref:shift` is neither"),
        ("ref:shl", "010-gone.md", "010-gone", "`010-gone.md` is neither"),
        ("exercise times-four", "exercise find-the-store ", "store \n", "an earlier exercise has this id"),
        ("find: st", "fnd: st", "fnd", "indent this line"),
        ("find: st.global", "find: st.global(", "find:", "expected an instruction"),
        ("find: st.global", "find: ld.global", "answer: st", "this answer fails: Line"),
        ("find: st.global", "find: _", "wrong: ld", "this wrong answer passes"),
        ("wrong: ld.global\n", "", "exercise find", "`wrong:` is missing"),
        (
            "wrong: ld.global",
            "wrong: ld.",
            "wrong: ld",
            "`ld.` must be in the code once, but is there 2 times",
        ),
        ("b: 2)", "b: 1)", "exercise times", "the exercise passes before"),
        ("require:", "start: shl.b32 => shl.b64\nrequire:", "exercise times", "the start has an error"),
        ("require:", "error: operand-type\nrequire:", "error:", "the start has no error"),
        ("require:", "forbid:", "exercise times", "an exercise needs `find:`"),
    ] {
        let markdown = example.replacen(old, new, 1);
        let mistake = rendered("045-doubling.md", &markdown).expect_err(new);
        assert!(mistake.message.starts_with(message), "{new}: {mistake:?}");
        assert_eq!(mistake.line, lesson::line_at(&markdown, markdown.find(blamed).unwrap()), "{new}");
    }
    for file in ["doubling.md", "045-Doubling.md", "045-index.md"] {
        assert!(rendered(file, &example).unwrap_err().message.starts_with("name the file"));
    }
}

#[test]
fn edits_replace_and_delete() {
    let text = "a;\n  b;\n  c;\n  d;\n";
    assert_eq!(edit::apply(text, "b; =>\nd => e").unwrap(), "a;\n  c;\n  e;\n");
    assert_eq!(edit::apply(text, "b ... d => x").unwrap(), "a;\n  x;\n");
    assert_eq!(edit::apply(text, "c ... a => x").unwrap_err(), "no `a` follows `c` in the code");
}
