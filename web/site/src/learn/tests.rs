use std::path::Path;

use ptxplore_core::{Document, sim::Profile};
use ptxplore_web::exercise::{Exercise, run_briefly};

use super::{error::LessonError, exercise::Attempt, *};

fn site() -> Site {
    Site::new(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."))
}

/// The example of the teachers' guide, which is thereby kept true.
fn example() -> String {
    site().read("docs/lessons.md").unwrap().split("````").nth(1).unwrap().replacen("markdown\n", "", 1)
}

fn rendered(file: &str, markdown: &str) -> Result<String, LessonError> {
    let lessons = [Lesson::parse(file, markdown)?];
    Ok(page::text(&lessons, &lessons[0])?.html.into_string())
}

/// Reading a lesson checks and runs its snippets, and judges each start, answer and wrong answer.
#[test]
fn every_lesson_is_sound() {
    let lessons = read(&site()).unwrap();
    assert!(lessons.len() >= 10);
    for lesson in &lessons {
        page::text(&lessons, lesson).map_err(|error| error.in_file(&lesson.file)).unwrap();
    }
}

#[test]
fn deleting_a_line_solves_nothing_unless_that_is_an_answer() {
    for lesson in read(&site()).unwrap() {
        for exercise in
            lesson.exercises().filter(|exercise| matches!(exercise.criteria, Exercise::Edit { .. }))
        {
            for instruction in
                Document::parse(&*exercise.start).instructions().map(|instruction| instruction.node())
            {
                let mut ptx = exercise.start.clone();
                ptx.replace_range(instruction.span().range(), "");
                let is_listed = exercise
                    .answers
                    .iter()
                    .any(|answer| answer.ptx.split_whitespace().eq(ptx.split_whitespace()));
                let verdict = Attempt { ptx, selected: None }.verdict(&exercise.criteria);
                assert_eq!(
                    verdict.passed,
                    is_listed,
                    "{}/{} without `{}`",
                    lesson.id,
                    exercise.id,
                    instruction.text()
                );
            }
        }
    }
}

#[test]
fn only_the_listed_instructions_are_found() {
    for lesson in read(&site()).unwrap() {
        for exercise in lesson.exercises().filter(|exercise| matches!(exercise.criteria, Exercise::Find(_))) {
            for selected in (0..Document::parse(&*exercise.start).instructions().count()).map(Some) {
                let is_listed = exercise.answers.iter().any(|answer| answer.selected == selected);
                let verdict = Attempt { ptx: exercise.start.clone(), selected }.verdict(&exercise.criteria);
                assert_eq!(verdict.passed, is_listed, "{}/{}: {selected:?}", lesson.id, exercise.id);
            }
        }
    }
}

/// The counts that the prose gives, each for the instructions that start with some text.
#[test]
fn the_figures_are_what_a_run_shows() {
    type Measure = fn(Profile) -> u64;
    let runs: Measure = |profile| profile.executions;
    let lanes: Measure = |profile| (profile.active_lanes + profile.executions / 2) / profile.executions;
    let sectors: Measure = |profile| profile.sectors / profile.global_accesses;
    let ways: Measure = |profile| profile.worst_ways.into();
    let lessons = read(&site()).unwrap();
    let cases: &[(&str, usize, &str, Measure, &[u64])] = &[
        ("divergence", 0, "st", lanes, &[16, 16]),
        ("divergence", 0, "ret", lanes, &[32]),
        ("divergence", 1, "add", runs, &[111]),
        ("divergence", 1, "add", lanes, &[5]),
        ("coalescing", 0, "ld.global", sectors, &[8]),
        ("coalescing", 0, "st.global", sectors, &[4]),
        ("coalescing", 1, "ld.global", sectors, &[32]),
        ("coalescing", 2, "ld.global", sectors, &[1, 32]),
        ("coalescing", 2, "st.global", sectors, &[32]),
        ("branches-and-loops", 0, "st.global", lanes, &[20]),
        ("bank-conflicts", 0, "ld.global", sectors, &[4]),
        ("bank-conflicts", 0, "st.global", sectors, &[4]),
        ("bank-conflicts", 0, "st.shared", ways, &[1]),
        ("bank-conflicts", 0, "ld.shared", ways, &[32]),
        ("bank-conflicts", 1, "ld.shared", ways, &[1]),
    ];
    for &(id, index, start, measure, expected) in cases {
        let blocks = &lessons.iter().find(|lesson| lesson.id == id).unwrap().blocks;
        let mut snippets = blocks.iter().filter(|block| matches!(block, LessonBlock::Snippet { .. }));
        let Some(LessonBlock::Snippet { ptx, launch: Some(launch), .. }) = snippets.nth(index) else {
            panic!("{id} has no launch {index}")
        };
        let document = Document::parse(&**ptx);
        let machine = run_briefly(document.module(0).unwrap(), launch).unwrap();
        let measured: Vec<_> = document
            .instructions()
            .map(|instruction| instruction.node())
            .filter(|node| node.text().starts_with(start))
            .map(|node| measure(machine.profiles().find(|(id, _)| *id == node.id()).unwrap().1))
            .collect();
        assert_eq!(measured, expected, "{id} {index}: {start}");
    }
}

#[test]
fn one_file_makes_a_lesson() {
    let html = rendered("045-doubling.md", &example().replace('\n', "\r\n")).unwrap();
    for expected in [
        r#"class="snippet paired""#,
        r#"name="twice.ptx" launch="{"#,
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
        ("is 336", "is 42", "is 42", "this wrong answer fails for another reason: `x[0]` is 336"),
        ("wrong: ld.global\n", "", "exercise find", "`wrong:` is missing"),
        (
            "wrong: ld.global",
            "wrong: ld.",
            "wrong: ld",
            "`ld.` must be in the code once, but is there 2 times",
        ),
        (
            "answer: %r1, 1; => %r1, 2;",
            "answer: %r1, 1; => %r1, 1;",
            "exercise times",
            "the exercise passes before",
        ),
        ("4, %r1;", "3, %r1;", "3, %r1;", "this answer fails: `x[0]` is 63, but should be 84."),
        ("\"block\": 1", "\"block\": 0", "```launch", "the launch cannot be read: `block`"),
        (
            "%r1, [%rd2]",
            "%r1, [%rd2+4]",
            "```launch",
            "the run has a fault; if you mean it, write `launch out-of-bounds`",
        ),
        ("```launch", "```launch race", "```launch", "the run has no `race`"),
        ("```launch", "```launch rice", "```launch", "`rice` is not one of the faults"),
        ("```launch", "Then:\n\n```launch", "```launch", "a `launch` block comes directly after"),
        ("```launch", "```json", "also:", "this needs a `launch` block"),
        (" -- With `*x` = -5", "", "also:", "end the edits with"),
        ("also:", "bound: ways < 2\nalso:", "bound:", "expected `ways <= N`"),
        ("hint: Its", "bound: ways <= 1\nhint: Its", "find:", "`find:` does not go with `bound:`"),
        ("also:", "start: shl.b32 => shl.b64\nalso:", "exercise times", "the start has an error"),
        ("also:", "error: operand-type\nalso:", "error:", "the start has no error"),
    ] {
        let markdown = example.replacen(old, new, 1);
        let error = rendered("045-doubling.md", &markdown).expect_err(new);
        assert!(error.message.starts_with(message), "{new}: {error:?}");
        assert_eq!(error.line, fence::line_at(&markdown, markdown.find(blamed).unwrap()), "{new}");
    }
    let unjudged = example.replace("```launch", "```json").replace("also:", "hint:");
    assert!(
        rendered("045-doubling.md", &unjudged).unwrap_err().message.starts_with("an exercise needs `find:`")
    );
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
