//! Printing: exact layouts, and what holds for any text.

use fastrand::Rng;
use ptxplore_core::{
    Code, Document,
    print::{Style, format, format_module, format_node},
    syntax::{Field, Kind, TokenKind},
};

use crate::{
    invariants::Blame,
    known_misses::{assert_known_misses, sample_name},
    support::*,
};

const STYLES: [Style; 2] = [Style::Aligned, Style::Compact];

fn print(text: &str, style: Style) -> String {
    format(&Document::parse(text), style)
}

/// Every node with its number of children, the rows of sections included, and the text of those that have no children.
fn tree(document: &Document) -> Vec<(Kind, Field, usize, String)> {
    let describe = |node: ptxplore_core::syntax::Node<'_>| {
        let is_word = !node.has_children()
            && !matches!(node.kind(), Kind::Block | Kind::Fragment | Kind::ParameterList);
        let is_word = is_word && !matches!(node.kind(), Kind::Dimension | Kind::List | Kind::InitializerList);
        let text = if is_word { node.text() } else { "" };
        (
            node.kind(),
            node.field(),
            node.children().count(),
            text.chars().filter(char::is_ascii_graphic).collect(),
        )
    };
    all_nodes(document).into_iter().map(describe).collect()
}

/// The visible text of the comments, or of everything else.
fn visible(document: &Document, comments: bool) -> String {
    let tokens = document.tokens(whole(document)).into_iter();
    let chosen = tokens.filter(|token| (token.kind == TokenKind::Comment) == comments);
    chosen
        .flat_map(|token| document.text()[token.span.range()].chars())
        .filter(char::is_ascii_graphic)
        .collect()
}

/// Checks what holds for any text, and returns how many of the styles changed it.
fn check(text: &str) -> usize {
    let _blame = Blame(text);
    let document = Document::parse(text);
    let error_codes = |document| errors(document).iter().map(|error| error.code).collect::<Vec<_>>();
    let (nodes, code, mistakes) = (tree(&document), visible(&document, false), error_codes(&document));
    let mut changed = 0;
    for style in STYLES {
        let printed = Document::parse(format(&document, style));
        let context = format!("{style:?}: {:.3000}", printed.text());
        assert!(tree(&printed) == nodes, "another tree. {context}");
        assert!(visible(&printed, false) == code, "other tokens. {context}");
        assert!(errors(&printed).iter().map(|error| error.code).eq(mistakes.iter().copied()), "{context}");
        if style == Style::Aligned {
            assert!(visible(&printed, true) == visible(&document, true), "other comments. {context}");
        }
        let again = format(&printed, style);
        assert!(again == printed.text(), "not idempotent. {context}\nthen: {again:.3000}");
        changed += usize::from(printed.text() != text);
    }
    changed
}

#[test]
fn every_sample_keeps_its_tree_and_comments() {
    for (name, text) in samples() {
        let _blame = Blame(&name);
        let is_ptx = !codes(&Document::parse(&*text)).contains(&Code::NotPtx);
        // Both styles drop the extra line breaks, so neither can pass by leaving the text alone.
        assert_eq!(check(&format!("{text}\n\n")), if is_ptx { 2 } else { 0 });
    }
}

#[test]
fn damage_stays_the_same_damage() {
    let mut unformatted = Vec::new();
    for (name, text) in samples().filter(|(name, text)| text.len() < 6000 && !name.contains("not-ptx")) {
        // With a seed for each sample, a new sample leaves the others' trials as they are.
        let mut rng = Rng::with_seed(text.len() as u64);
        for trial in 0..trials(&text, 30) {
            let mut damaged = format!("{text}\n\n");
            for _ in 0..rng.usize(1..6) {
                let (span, replacement) = random_edit(&mut rng, &damaged);
                damaged.replace_range(span.range(), &replacement);
            }
            if check(&damaged) < STYLES.len() {
                unformatted.push(format!("{}, trial {trial}", sample_name(&name)));
            }
        }
    }
    assert_known_misses("unformatted", unformatted);
}

#[test]
fn splinters_in_any_order() {
    let mut rng = Rng::with_seed(6);
    for _ in 0..5000 {
        check(&(0..rng.usize(..14)).map(|_| *rng.choice(SPLINTERS).unwrap()).collect::<String>());
    }
}

#[test]
fn comments_and_line_breaks_between_any_tokens() {
    let mut rng = Rng::with_seed(7);
    for path in ["language/declarations.ptx", "language/statements.ptx", "language/legacy.ptx"] {
        let document = Document::parse(fixture(path));
        for _ in 0..30 {
            let mut text = String::new();
            for token in document.tokens(whole(&document)) {
                if rng.u8(..12) == 0 && token.kind != TokenKind::Modifier {
                    text += rng
                        .choice(["/*a*/", " // b\n", "\n/* c */ ", "\n\n// d\n", "/* e\r\n f */", "\u{A0}"])
                        .unwrap();
                }
                text += &document.text()[token.span.range()];
            }
            check(&text);
        }
    }
}

const MESSY: &str = "\r\n// header\r\n.version 8.0 .target sm_80,debug\n.global.u32 one=1;\n\n\n\
.const .b32 primes[24]={100003,100019,100043,100049,100057,100069,100103,100109,100129,100151,100153,100169,100183};
.extern.func(.param.b32 r)f(.param.b32 a);
.entry k(.param.u64.ptr out, // results
.param.u32 n).maxntid 32,1,1{.reg.pred %p<2>;.reg.b32 %r<4>;

LOOP:ld.param.u32 %r1,[ n + 0 ];// count
   @ ! %p1 bra LOOP ; /* again */
cp.async.mbarrier.arrive.noinc.shared.b64 [%r1];
// own line
mov.b64 { %r1,_ }, /* low */ 1<<4;
{ // call
call.uni (r),
  f,
  (
  a
  );
}}
.section .debug_info { start: .b8 1,-2 .b32 end - start // length
.b32 .debug_abbrev + 4 }";

#[test]
fn aligned() {
    let expected = "\
// header
.version 8.0
.target sm_80, debug
.global .u32 one = 1;

.const .b32 primes[24] = {
    100003, 100019, 100043, 100049, 100057, 100069, 100103, 100109, 100129, 100151, 100153, 100169,
    100183
};
.extern .func (.param .b32 r) f(.param .b32 a);

.entry k(
    .param .u64 .ptr out,  // results
    .param .u32      n
)
.maxntid 32, 1, 1
{
        .reg .pred %p<2>;
        .reg .b32  %r<4>;

LOOP:
        ld.param.u32 %r1, [n+0];  // count
  @!%p1 bra          LOOP;        /* again */
        cp.async.mbarrier.arrive.noinc.shared.b64 [%r1];
        // own line
        mov.b64      {%r1, _}, /* low */ 1 << 4;
        {  // call
            call.uni (r), f, (a);
        }
}

.section .debug_info
{
start:
    .b8 1, -2
    .b32 end-start  // length
    .b32 .debug_abbrev+4
}
";
    assert_eq!(print(MESSY, Style::Aligned), expected);
}

#[test]
fn a_wide_guard_moves_its_run_but_not_the_labels() {
    let expected = "L:\n@!%is_last bra L;\n           ret;\n\n        trap;\n";
    assert_eq!(print("L: @!%is_last bra L; ret;\n\ntrap;", Style::Aligned), expected);
}

#[test]
fn compact_keeps_only_the_spaces_that_part_tokens() {
    for (text, expected) in [
        (
            ".version 8.0\n.target sm_80\n.address_size 64\n.entry k() { }",
            ".version 8.0.target sm_80.address_size 64 .entry k(){}",
        ),
        ("@%p bra L; // c\nL: mov.b32 %r, 7 % 3;", "@%p bra L;L:mov.b32%r,7% 3;"),
        ("mov.b32 r, 1 - -1 + - 1 + ~ ~ ~ 1;", "mov.b32 r,1--1+- 1+~ ~ ~1;"),
        ("prefetch.const [2];", "prefetch.const [2];"),
        (".section .s { .b8 -1 .b8 0x1 .b8 2 L: }", ".section.s{.b8-1 .b8 0x1.b8 2 L:}"),
        (
            ".version 1.4\n@@DWARF .byte 1\n.entry k { ret;\n# 4 \"a\"\nret; }",
            ".version 1.4\n@@DWARF .byte 1\n.entry k{ret;\n# 4 \"a\"\nret;}",
        ),
    ] {
        assert_eq!(print(text, Style::Compact), format!("{expected}\n"));
    }
}

#[test]
fn embedded_source_keeps_its_text_and_its_last_line_break() {
    let text = ".version 9.4 .nv_intermediate_source_section { .code_block { .ir_name: \"a\" .sourceFileName: 2\n\
                .source_begin\n a  // b\n.source_end\n} }";
    assert!(print(text, Style::Compact).ends_with(":2 .source_begin\n a  // b\n.source_end\n}}\n"));
    assert!(print(text, Style::Aligned).ends_with(" .source_begin\n a  // b\n.source_end\n    }\n}\n"));
}

#[test]
fn mistakes_and_pasted_text_stay_as_typed() {
    let text = "Try  this:\r\n```ptx\r\n.entry ns::f<int>(int,  char)(){add.s32  %r1 ,%r2\nld.b32  a,[b-4] ;ret\u{A0};}\n```\n";
    let aligned = "Try  this:\n```ptx\n.entry ns::f<int>(int,  char)()\n{\n        add.s32  %r1 ,%r2\n        \
                   ld.b32  a,[b-4] ;\n        ret;\n}\n```\n";
    assert_eq!(print(text, Style::Aligned), aligned);
    let compact = "Try  this:\n```ptx\n.entry ns::f<int>(int,  char)(){\nadd.s32  %r1 ,%r2\nld.b32  a,[b-4] ;\nret;}\n```\n";
    assert_eq!(print(text, Style::Compact), compact);
}

#[test]
fn invisible_characters_become_spaces_outside_comments() {
    let text = "\u{FEFF}mov.b32\u{A0}%r1,\u{200B}1; //\u{A0}a\nbad\u{A0}?;\0";
    assert_eq!(print(text, Style::Aligned), "mov.b32 %r1, 1;  //\u{A0}a\nbad ?;\n");
}

#[test]
fn modules_and_nodes() {
    let document = parse_valid(".version 8.0 // one\n.version 7.0 .entry k(){@%p ld.b32 %r,[ a+4 ];}");
    let second = document.module(1).unwrap();
    assert_eq!(format_module(second, Style::Compact), ".version 7.0.entry k(){@%p ld.b32%r,[a+4];}\n");
    let load = second.instructions().next().unwrap();
    assert_eq!(format_node(load.node(), Style::Aligned), "@%p ld.b32 %r, [a+4];");
    assert_eq!(format_node(load.operands().nth(1).unwrap().node(), Style::Aligned), "[a+4]");
}

#[test]
fn deep_blocks_do_not_multiply_the_text() {
    let text = format!(".entry k() {}{}", "{ ret; ".repeat(1000), "}".repeat(1000));
    let aligned = print(&text, Style::Aligned);
    assert_eq!(aligned.lines().count(), 3001);
    assert!(aligned.lines().all(|line| line.len() < 80));
}
