//! One mistake gives one error, on its line, and the rest of the file is still parsed.

use ptxplore_core::{Document, Span, syntax::TokenKind};

use crate::support::*;

fn error_lines(document: &Document) -> Vec<u32> {
    errors(document).iter().map(|error| document.position(error.span.start).line).collect()
}

#[test]
fn any_one_token_deleted_or_replaced() {
    for path in ["corpus/pasted/clean.ptx", "corpus/triton/vector_add.sm_80.ptx"] {
        let original = parse_valid(&fixture(path));
        let (text, instructions) = (original.text(), original.instructions().count());
        for token in original.tokens(whole(&original)) {
            // Where a brace is missing cannot be known, so those have tests of their own.
            if matches!(token.kind, TokenKind::Space | TokenKind::Comment)
                || matches!(&text[token.span.range()], "{" | "}")
            {
                continue;
            }
            for replacement in [" ", "?"] {
                let mut document = Document::parse(text);
                document.edit(token.span, replacement).unwrap();
                let (line, lines) = (original.position(token.span.start).line, error_lines(&document));
                let context = format!(
                    "{path}:{line}: {replacement:?} for {}: {:?}",
                    &text[token.span.range()],
                    errors(&document)
                );
                assert!(lines.len() <= 1 && lines.iter().all(|found| found.abs_diff(line) <= 1), "{context}");
                assert!(replacement == " " || lines.len() == 1, "{context}");
                assert!(document.instructions().count() + 1 >= instructions, "{context}");
            }
        }
    }
}

#[test]
fn mistakes_that_could_spill_over() {
    let text = fixture("language/statements.ptx");
    let instructions = parse_valid(&text).instructions().count();
    for (right, wrong) in [
        (".visible .entry", ".visble .entry"),
        (".visible .entry", ".visible .entyr"),
        (".visible .entry", ".visible"),
        (".visible .entry", "entry"),
        ("statements(", "("),
        ("statements(", "statements "),
        ("statements(", "my kernel("),
        ("u64 out)", "u64 out"),
        ("u64 out)", "u64 out))"),
        ("u64 out)", "u64 out);"),
        ("u64 out)", "u64 out) .maxntid 256 1 1 .maxnreg 8"),
        ("u64 out)", "u64 out) .maxntid 256; .maxnreg 8"),
        ("u64 out)\n{", "u64 out)"),
        ("u64 out)", "u64 out; .param .u64 more)"),
        ("b32 result)", "b32 result"),
        ("_) _ (.param .b32 _);", "_) _ (.param .b32 _;"),
        ("%r1, 052", "; 052"),
        ("{%r4, _}", "{%r4, _"),
        (".debug_loc\n{", ".debug_loc"),
        (".section .debug_loc", ".section"),
        (".section .debug_loc", ".sectoin .debug_loc"),
    ] {
        let start = text.find(right).unwrap() as u32;
        let mut document = Document::parse(&*text);
        document.edit(Span::new(start, start + right.len() as u32), wrong).unwrap();
        assert_eq!(
            error_lines(&document),
            [document.position(start).line],
            "{wrong}: {:?}",
            errors(&document)
        );
        assert_eq!(document.instructions().count(), instructions, "{wrong}");
    }
}

#[test]
fn an_unclosed_function_ends_at_the_next_item() {
    for next in
        [".entry b() { }", ".visible .func b() { }", ".file 1 \"a\"\n.file 2 \"b\"", ".section .s { }"]
    {
        let document = Document::parse(format!(".version 8.0\n.entry a() {{\nret;\n{next}"));
        assert_eq!(error_lines(&document), [2], "{next}");
        assert!(items(&document).nth(1).unwrap().text().ends_with("ret;"));
    }
}

#[test]
fn three_mistakes_give_three_errors() {
    let text = fixture("corpus/pasted/clean.ptx");
    let damaged =
        text.replace("%tid.x;", "%tid.x").replace("[%rd5]", "[%rd5").replace("%f2, %f1", "%f2,, %f1");
    let line = |piece| text.lines().position(|line| line.contains(piece)).unwrap() as u32 + 1;
    let document = Document::parse(damaged);
    assert_eq!(error_lines(&document), ["%tid.x", "[%rd5]", "%f2, %f1"].map(line));
    assert_eq!(document.instructions().filter(|instruction| !instruction.node().is_broken()).count(), 16);
    assert_eq!(error_lines(&Document::parse("mov.b32 %r1, ; add.s32 ?; @p ld.b32 %r1, [;")), [1, 1, 1]);
}

#[test]
fn each_offered_fix_mends_its_error() {
    for body in [
        "() { ret }",
        "() { ret;; }",
        "() { ret;",
        "() { ret; } }",
        "()\nret; }",
        "(); { ret; }",
        "(.param .b32 a,) { }",
        "() { ld.b32 a, [b-4]; }",
        "() { mov.b32 a, −4; }",
        "() { .loc 1 2 3; }",
    ] {
        let mut document = Document::parse(format!(".version 8.0\n.entry k{body}"));
        let fix = errors(&document).remove(0).fix.expect(body);
        document.edit(fix.span, &fix.replacement).unwrap();
        assert_eq!(errors(&document), [], "{body}");
    }
}

/// Rows of plain numbers take a short cut, which a tab after their type rules out.
#[test]
fn plain_rows_are_read_like_any_others() {
    let numbers =
        ["0", "7", "255", "256", "08", "0x1", "4294967296", "99999999999999999999999", "1.5", "-1", "x", ""];
    let mut rng = fastrand::Rng::with_seed(9);
    let mut pick =
        |choices: &[&'static str]| choices[if rng.u8(..8) == 0 { rng.usize(..choices.len()) } else { 0 }];
    let rows: String = (0..3000)
        .flat_map(|_| {
            [
                pick(&[".b8 ", ".b32 ", ".b64 "]),
                pick(&numbers),
                pick(&["\n", ",1\n", "\r\n", ";\n", "\n,1\n"]),
            ]
        })
        .collect();
    let [plain, tabbed] = [rows.clone(), rows.replace(' ', "\t")]
        .map(|rows| Document::parse(format!(".version 8.0\n.section .s {{\n{rows}}}")));
    let outline =
        |document| Vec::from_iter(all_nodes(document).iter().map(|node| (node.kind(), node.span())));
    assert_eq!(outline(&plain), outline(&tabbed));
    assert_eq!(errors(&plain), errors(&tabbed));
    assert!(errors(&plain).len() > 100);
}

/// Usual instructions take a short cut, which a form feed in place of a space rules out.
#[test]
fn usual_instructions_are_read_like_any_others() {
    let starts = [
        "mov.b32",
        "@%p1 bra",
        "@!pp ld.global.f32",
        "call",
        "tex.2d",
        "ld.const",
        "@%p",
        "@WARP_SZ a",
        "a.",
    ];
    #[rustfmt::skip]
    let operands = [
        "%r1", "%1", "%", "table", "x", "_", "$", "$L", "1x", "WARP_SZ", "0", "-0", "-42", "-", "007", "1.5", "0f3F800000",
        "-0f3F800000", "0f3F8", "99999999999999999999999", "[%rd1]", "[aa+4]", "[%rd1+-8]", "[aa+0f3F800000]", "[aa+bb]",
        "[12]", "[%rd1", "%tid.x", "",
    ];
    let outline = |text: &str| {
        let document = Document::parse(format!(".entry k() {{\n{text}\nret; }}"));
        let nodes = all_nodes(&document).into_iter();
        let nodes = nodes.map(|node| (node.kind(), node.field(), node.span(), node.children().count()));
        (Vec::from_iter(nodes), errors(&document))
    };
    for (start, first) in starts.iter().flat_map(|start| operands.map(|first| (start, first))) {
        for second in operands {
            let [usual, other] = [' ', '\x0C'].map(|space| format!("{start}{space}{first}, {second};"));
            assert_eq!(outline(&usual), outline(&other), "{usual}");
        }
    }
}
