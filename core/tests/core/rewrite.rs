//! Building, editing and renaming.

use fastrand::Rng;
use ptxplore_core::{
    Document,
    rewrite::{Builder, Edits, Error, Operand, Statement, rename},
    syntax::{Field, Kind, Node},
};

use crate::support::*;

fn statement(text: &str) -> Statement {
    Statement::parse(text).unwrap()
}

fn statements(document: &Document) -> Vec<Node<'_>> {
    all_nodes(document).into_iter().filter(|node| node.field() == Field::Statement).collect()
}

#[test]
fn every_kind_of_operand() {
    use Operand::*;
    let pair = || vec![Operand::name("%tid.x"), Sink];
    for (operand, text) in [
        (Integer(i64::MIN), "-9223372036854775808"),
        (Bits(u64::MAX), "0xFFFFFFFFFFFFFFFF"),
        (F32(-0.0), "0f80000000"),
        (F32(f32::from_bits(0x7FC0_0001)), "0f7FC00001"),
        (F64(0.1), "0d3FB999999999999A"),
        (Address("%rd1".into(), 0), "[%rd1]"),
        (Address("table".into(), -4), "[table+-4]"),
        (Vector(pair()), "{%tid.x, _}"),
        (Tuple(vec![Operand::name("map"), Vector(pair())]), "[map, {%tid.x, _}]"),
        (List(pair()), "(%tid.x, _)"),
        (Pair("%r1".into(), "%p1".into()), "%r1|%p1"),
        (Not("%p1".into()), "!%p1"),
    ] {
        let built = Builder::new("call.L2::x").unless("%p").operands([operand]).build();
        assert_eq!(built.unwrap().to_string(), format!("@!%p call.L2::x {text};"));
    }
}

#[test]
fn malformed_parts_are_refused() {
    for mnemonic in ["", "add.", ".reg", "add s32", "ret; trap", "a.b:c"] {
        assert_eq!(Builder::new(mnemonic).build(), Err(Error::InvalidMnemonic(mnemonic.into())));
    }
    for name in ["", "%", "1a", "a, b", "é", "a.", "WARP_SZ"] {
        assert_eq!(
            Builder::new("bra").operands([Operand::name(name)]).build(),
            Err(Error::InvalidName(name.into()))
        );
        assert_eq!(Builder::new("ret").when(name).build(), Err(Error::InvalidName(name.into())));
    }
    assert!(matches!(Builder::new("mov").operands([Operand::Vector(vec![])]).build(), Err(Error::Syntax(_))));
    for text in ["", "ret", "ret; ret;", "ret; } .entry other() {", "ret; /*"] {
        assert!(matches!(Statement::parse(text), Err(Error::Syntax(_))), "{text}");
    }
}

#[test]
fn edits_leave_other_text_alone() {
    let document = parse_valid(".entry k() {\n\ta  1; // first\n\tb  2;\n\tc  3; /* third */\n}");
    let [a, b, c] = statements(&document)[..] else { panic!() };
    let mut edits = Edits::new(&document);
    edits.replace(c, &statement("z;")).unwrap();
    edits.insert_before(c, &statement("L:")).unwrap();
    edits.remove(b).unwrap();
    edits.insert_after(a, &statement("x;")).unwrap();
    edits.insert_after(a, &statement("y;")).unwrap();
    assert_eq!(
        edits.apply().unwrap().text(),
        ".entry k() {\n\ta  1; // first\n\tx;\n\ty;\n\tL:\n\tz; /* third */\n}"
    );
}

#[test]
fn edits_in_compact_text_do_not_join_words() {
    let document = parse_valid(".entry k(){.loc 1 2 3@p a;.reg.b32 r;.loc 1 2 3@p b;.reg.b32 s;}");
    let all = statements(&document);
    let mut edits = Edits::new(&document);
    edits.remove(all[1]).unwrap();
    edits.replace(all[4], &statement(".loc 4 5 6")).unwrap();
    assert_eq!(
        edits.apply().unwrap().text(),
        ".entry k(){.loc 1 2 3 .reg.b32 r;.loc 1 2 3 .loc 4 5 6\n.reg.b32 s;}"
    );
}

#[test]
fn impossible_edits_are_refused() {
    let (document, other) = (parse_valid("{ a 1; }"), parse_valid("b;"));
    let [block, inner] = statements(&document)[..] else { panic!() };
    let mut edits = Edits::new(&document);
    assert_eq!(edits.remove(inner.child(Field::Operand).unwrap()), Err(Error::NotAStatement));
    assert_eq!(edits.remove(statements(&other)[0]), Err(Error::NotAStatement));
    edits.remove(block).unwrap();
    edits.remove(inner).unwrap();
    assert_eq!(edits.apply().unwrap_err(), Error::Overlap);
}

/// Renames what follows the `^` in `text`.
fn renamed(text: &str, new: &str) -> Result<String, Error> {
    let document = Document::parse(text.replace('^', ""));
    let node = document.node_at(text.find('^').unwrap() as u32).unwrap();
    rename(node, new).map(|document| document.text().to_owned())
}

#[test]
fn renaming_follows_scopes() {
    // Each `#` is the symbol `x`, and each plain `x` is something else.
    for pattern in [
        ".entry k() { .reg .b32 #; { mov.b32 #, 1; .reg .b32 x; mov.b32 x, 1; } @# mov.b32 #.x, [#+4]; } // x",
        ".entry k() { .reg .b32 #<4>, x, x4; { .reg .b32 x<2>; add.s32 x1, #2, x; } mov.b32 #1, x4; }",
        ".entry k() { bra #; t: .branchtargets #; #: ret; } .entry j() { x: bra x; }",
        ".func f(.param .b32 x); .func f(.param .b32 #) { ld.param.b32 r, [#]; } .section .s { .b32 # }",
        ".global .b32 #; .global .u64 p[2] = {#+4, generic(#)}; .entry k(.param .b32 x) { mov.b64 r, x; }",
        ".func #(); .alias g, #; .func #() { .func #(); t: .calltargets #; call #; }",
        ".entry k() { .loc 1 2 3, function_name #+1, inlined_at 1 2 3 } .section .s { #: .b32 end-# }",
        ".entry k() { #: ret; } .section .s { .b64 # }",
        ".version 8.0 .global .b32 x; .version 8.0 .global .b32 #;",
    ] {
        let text = pattern.replacen('#', "^x", 1).replace('#', "x");
        assert_eq!(renamed(&text, "$new"), Ok(pattern.replace('#', "$new")));
    }
    assert_eq!(renamed(".reg.b32^%a;mov.b32%a,1;", "b").unwrap(), ".reg.b32 b;mov.b32 b,1;");
}

#[test]
fn renaming_that_would_change_the_meaning_is_refused() {
    for (text, new, error) in [
        (".reg .b32 ^a;", "1a", Error::InvalidName("1a".into())),
        (".reg .b32 ^a<4>;", "b1", Error::InvalidName("b1".into())),
        (".reg .b32 ^a, b;", "b", Error::Collision),
        (".reg .b32 ^a, r<4>;", "r3", Error::Collision),
        (".reg .b32 ^a<4>, r3;", "r", Error::Collision),
        (".func ^f(); .func g();", "g", Error::Collision),
        (".entry k(.param .b32 ^a) { L: ret; }", "L", Error::Collision),
        (".entry k() { .reg .b32 ^a; { .reg .b32 b; mov.b32 a, 1; } }", "b", Error::Capture),
        (".global .b32 b; .entry k() { .reg .b32 ^a; mov.b32 a, b; }", "b", Error::Capture),
        (".reg .b32 ^a; mov.b32 a, %laneid;", "%laneid", Error::Capture),
        (".reg .b32 r<4>; mov.b32 ^r1, 0;", "sum", Error::InRange),
        (".entry k() { t: .branchtargets L<2>; L0: ^L1: ret; }", "M", Error::InRange),
        ("mov.b32 %r1, ^%laneid;", "lane", Error::NotDeclared),
        (".entry k() { ^L: } .entry j() { L: } .section .s { .b64 L }", "M", Error::Ambiguous),
        (".entry k() { ^L: }\n@@DWARF .4byte L", "M", Error::Ambiguous),
    ] {
        assert_eq!(renamed(text, new), Err(error), "{text}");
    }
    assert!(matches!(renamed(".reg .b32 ^a; mov.b32 ? a;", "b"), Err(Error::Syntax(_))));
}

#[test]
fn renaming_in_real_modules_can_be_undone() {
    let mut rng = Rng::with_seed(8);
    let mut done = 0;
    for (path, []) in table(&fixtures().join("corpus/MANIFEST.tsv"), []) {
        let document = parse_valid(&read(&path));
        let is_declared = |node: &Node<'_>| node.kind() == Kind::Name && !node.text().starts_with('.');
        let names: Vec<_> = all_nodes(&document).into_iter().filter(is_declared).collect();
        for name in (0..8).map(|_| *rng.choice(&names).unwrap()) {
            let changed =
                rename(name, "$fresh_").unwrap_or_else(|error| panic!("{name:?} in {path:?}: {error}"));
            let fresh = all_nodes(&changed).into_iter().find(|node| node.text() == "$fresh_").unwrap();
            assert!(rename(fresh, name.text()).unwrap().text() == document.text(), "{name:?} in {path:?}");
            done += 1;
        }
    }
    assert!(done > 50);
}
