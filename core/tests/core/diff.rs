//! Comparing modules: what is ignored, and that one edit is one row.

use fastrand::Rng;
use ptxplore_core::{
    Document, Span,
    diff::{self, Count, Part, Status, Status::*},
    isa::SpecialRegister,
    print::{Style, format},
    syntax::{Field, Kind, Node},
};

use crate::support::{errors, items, parse_valid, samples};

fn compare(old: &Document, new: &Document) -> Vec<Part> {
    assert_eq!(old.modules().len(), new.modules().len());
    old.modules().zip(new.modules()).flat_map(|(old, new)| diff::modules(Some(old), Some(new))).collect()
}

fn differences(old: &Document, new: &Document) -> Vec<Status> {
    compare(old, new).iter().flat_map(Part::differences).map(|row| row.status).collect()
}

fn between(old: &str, new: &str) -> Vec<Status> {
    differences(&parse_valid(old), &parse_valid(new))
}

fn edited(document: &Document, edits: &[(Span, String)]) -> Document {
    let (mut text, mut done) = (String::new(), 0);
    for (span, replacement) in edits {
        text.extend([&document.text()[done..span.range().start], replacement]);
        done = span.range().end;
    }
    parse_valid(&(text + &document.text()[done..]))
}

fn is_numbered(name: &str) -> bool {
    name.ends_with(|last: char| last.is_ascii_digit())
        && (name.starts_with('%') && SpecialRegister::from_name(name).is_none() || name.starts_with("$L"))
}

/// Gives the registers of ranges, and the compilers' labels, other numbers.
fn renumbered(document: &Document) -> Document {
    renumbered_by(document, |number| number + 1000)
}

fn renumbered_by(document: &Document, renumber: fn(u64) -> u64) -> Document {
    let mut edits = Vec::new();
    for item in items(document).filter(|item| matches!(item.kind(), Kind::Function | Kind::Fragment)) {
        let ranges = item.descendants().filter(|node| node.kind() == Kind::Declarator);
        let stems: Vec<_> = ranges
            .filter_map(|range| range.child(Field::Count).and(range.child(Field::Name)))
            .map(Node::text)
            .collect();
        for node in item.descendants() {
            let stem = node.text().trim_end_matches(|last: char| last.is_ascii_digit());
            let is_name =
                matches!(node.kind(), Kind::Register | Kind::Symbol | Kind::Name) && is_numbered(node.text());
            let is_count = node.field() == Field::Count && node.parent().unwrap().kind() == Kind::Declarator;
            if is_count {
                edits.push((node.span(), "100000".to_owned()));
            } else if is_name && (stems.contains(&stem) || stem.starts_with("$L__BB")) {
                edits.push((
                    node.span(),
                    format!("{stem}{}", renumber(node.text()[stem.len()..].parse().unwrap())),
                ));
            }
        }
    }
    edited(document, &edits)
}

fn valid_samples() -> impl Iterator<Item = (String, Document)> {
    samples()
        .map(|(name, text)| (name, Document::parse(text)))
        .filter(|(_, document)| errors(document).is_empty())
}

#[test]
fn a_formatted_and_renumbered_copy_is_the_same() {
    for (name, document) in valid_samples() {
        let copy = parse_valid(&format(&renumbered(&document), Style::Compact));
        assert_eq!(differences(&document, &copy), [], "{name}");
    }
}

#[test]
fn one_seeded_edit_is_one_row() {
    let (mut rng, mut tried, mut wrong) = (Rng::with_seed(7), 0, Vec::new());
    for (name, document) in valid_samples() {
        let functions: Vec<_> = document.modules().flat_map(|module| module.functions()).collect();
        for _ in 0..functions.len().min(8) {
            let function = parse_valid(rng.choice(&functions).unwrap().node().text());
            let Some(instruction) = rng.choice(function.instructions().collect::<Vec<_>>()) else { continue };
            let (node, operands) =
                (instruction.node(), Vec::from_iter(instruction.operands().map(|it| it.node())));
            let put = |at: Node<'_>, text: &str| (at.span(), text.to_owned());
            let before = |text: String| vec![(Span::at(node.span().start), text)];
            let mut edits = vec![(Added, before(node.text().to_owned()))];
            if let Some(result) = operands.first().filter(|result| result.kind() == Kind::Register) {
                edits.push((Added, before(node.text().replacen(result.text(), "%fresh", 1))));
            }
            if let Some(&number) = operands.iter().find(|operand| operand.kind() == Kind::Integer) {
                edits.push((Changed, vec![put(number, "123456")]));
            }
            if let [_, a, b, ..] = operands[..]
                && a.text() != b.text()
                && [a, b].iter().all(|operand| operand.kind() == Kind::Register)
            {
                edits.push((Changed, vec![put(a, b.text())]));
                edits.push((Changed, vec![put(a, b.text()), put(b, a.text())]));
            }
            for (status, edit) in edits {
                let found = differences(&function, &renumbered(&edited(&function, &edit)));
                tried += 1;
                wrong
                    .extend((found != [status]).then(|| format!("{name}: {node:?} {edit:?} gave {found:?}")));
            }
        }
    }
    assert!(tried > 100 && wrong.is_empty(), "of {tried}:\n{}", wrong.join("\n"));
}

#[test]
fn spelling_and_debug_information_are_ignored() {
    let old = ".version 8.0 .target sm_80 .entry k(.param .u64 a) { .reg .f32 %f<2>;
        A: mov.f32 %f1, 1.0; st.f32 [a], %f1; bar.sync 8; bra A; }";
    let new = ".version 8.0 .target sm_80, debug .file 1 \"k.cu\" .entry k(.param .u64 b) { .reg .f32 %f<9>;
        B: .loc 1 2 3\n mov.f32 %f8, 0f3F800000; T: st.f32 [b+0], %f8; bar.sync 1 << 3; bra B; }
        .section .debug_info { .b64 T }";
    assert_eq!(between(old, new), []);
}

#[test]
fn each_kind_of_change_is_one_row() {
    let old = ".version 8.0 .target sm_80 .global .u32 g = 1; .global .u32 h; .extern .func f(.param .b32 x);
        .entry k(.param .u64 a, .param .u64 b) .maxntid 64 { .reg .b32 %r<9>; .reg .pred p; .shared .b8 s[16];
        ld.param.u32 %r1, [a]; A: mov.u32 %r2, %tid.x; B: sub.s32 %r3, %r1, %r2; setp.eq.u32 p, %r3, %r2;
        @p bra A; st.u32 [g+4], %r3; }";
    #[rustfmt::skip]
    let edits = [
        ("8.0", "8.1"), ("sm_80", "sm_90"), ("g = 1", "g = 2"), (".b32 x", ".b64 x"), ("entry k", "entry j"),
        (".u64 b", ".u32 b"), ("id 64", "id 32"), ("s[16]", "s[32]"), ("[a]", "[b]"), ("tid.x", "tid.y"),
        ("%tid", "%ntid"), ("sub", "add"), ("%r1, %r2", "%r2, %r1"), ("s32 %r3", "s32 %r8"), ("@p", "@!p"),
        ("bra A", "bra B"), ("g+4", "h+4"), ("g+4", "g+-4"), (".eq", ".ne"),
    ];
    for (from, to) in edits {
        assert_eq!(between(old, &old.replace(from, to)), [Changed], "{from} to {to}");
    }
}

#[test]
fn a_swap_shows_where_the_registers_are_never_written() {
    assert_eq!(between("sub.s32 %r3, %r1, %r2;", "sub.s32 %r3, %r2, %r1;"), [Changed]);
    assert_eq!(between("sub.s32 %r3, %r1, %r2;", "sub.s32 %r6, %r4, %r5;"), []);
    let old = "add.s32 %r1,%r2,%r3; sub.s32 %r4,%r5,%r6;";
    let new = "add.s32 %r1,%r2,%r9; sub.s32 %r4,%r6,%r5;";
    assert_eq!(marks(old, new), ["%r5 %r6 | %r6 %r5"]);
    let [old, new] = [old, new].map(|body| format!(".entry k() {{ .reg .b32 %r<10>; {body} }}"));
    assert_eq!(marks(&old, &new), ["%r5 %r6 | %r6 %r5"]);
}

#[test]
fn a_change_does_not_pass_for_renaming() {
    for (old, new) in [
        ("sub.s32 %r3, %r1, %r2;", "sub.s32 %r3, %r2, %r4;"),
        ("sub.s32 %r1, %r1, %r2;", "sub.s32 %r2, %r2, %r1;"),
        ("mov.b32 %r1, %r2;", "mov.b32 %r2, %r1;"),
        ("ld.v2.u32 {%r1, %r2}, [%rd1];", "ld.v2.u32 {%r2, %r1}, [%rd2];"),
        ("@%p1 bra A; @%p2 bra B;", "@%p1 bra B; @%p3 bra A;"),
        (
            ".func f() { .reg .u32 a; .reg .u64 b; ld.u8 a, [0]; }",
            ".func f() { .reg .u32 b; .reg .u64 a; ld.u8 a, [0]; }",
        ),
        (".func f() { .shared .u32 s<4>; }", ".func f() { .shared .u32 s<8>; }"),
        (
            ".func f() { .local .u32 a<2>; .shared .u32 b<2>; st.u32 [a1], 0; }",
            ".func f() { .local .u32 a<2>; .shared .u32 b<2>; st.u32 [b1], 0; }",
        ),
        ("not.pred p, q; @p bra A;", "not.pred p, q; @q bra A;"),
        ("call f;", "call g;"),
    ] {
        assert!(between(old, new).contains(&Changed), "{old}");
    }
}

#[test]
fn a_register_of_another_type_shows_once_if_its_declaration_does() {
    let old = ".func f() { .reg .b32 %r<2>; .reg .f32 %f<2>; mov.f32 %f1, 1.0; st.f32 [0], %f1; }";
    assert_eq!(between(old, &old.replace(".f32 %f<", ".b32 %f<")), [Changed]);
    assert_eq!(between(old, &old.replace(".reg .f32 %f<2>;", "").replace("%f", "%r")), [Removed]);
}

/// The marked text of each changed row.
fn marks(old: &str, new: &str) -> Vec<String> {
    let (texts, parts) = ([old, new], compare(&parse_valid(old), &parse_valid(new)));
    let marked = |part: &Part, row| {
        let side =
            |side: usize| Vec::from_iter(part.marks(row)[side].iter().map(|it| &texts[side][it.range()]));
        format!("{} | {}", side(0).join(" "), side(1).join(" "))
    };
    parts.iter().flat_map(|part| part.differences().map(move |row| marked(part, row))).collect()
}

#[test]
fn the_words_that_differ_are_marked() {
    for (old, new, marked) in [
        ("mov.b32 %r1, 0; add.s32 %r2, %r1, 4;", "mov.b32 %r8, 0; add.s32 %r9, %r8, 8;", "4 | 8"),
        ("add.f32 %f1, %f2, 1.0;", "sub.rn.f32 %f7, %f2, 0f3F800000;", "add | sub.rn"),
        ("mul.f32 %f1, %f2, %f3;", "fma.f32 %f1, %f2, %f3, %f4;", "mul | fma %f4"),
        ("@%p1 ret;", "@!%p1 ret;", "@%p1 | @!%p1"),
        ("st.u32 [%rd1], %r1;", "@%p1 st.u32 [%rd1+4], %r1;", " | @%p1 4"),
        ("st.v4.u8 [0], {a, b, c, d};", "st.v4.u8 [0], {a, c, b, d};", "b c | c b"),
        ("mov.u32 %r1, %tid.x;", "mov.u32 %r2, %tid.y;", ".x | .y"),
        ("A: ret; B: @%p1 bra A;", "C: ret; D: @%p1 bra D;", "A | D"),
        (".global .u8 g[] = {1, 2, 3, 4};", ".global .u8 g[4] = {1, 9, 2, 3};", "[] 4 | 4 9"),
        (".func f(.param .b32 a) { ret; }", ".func f(.param .b64 b) { ret; }", ".b32 | .b64"),
        (".func (.reg .b32 a) f() { ret; }", ".func (.reg .b32 b) g() { ret; }", "f | g"),
    ] {
        assert_eq!(marks(old, new), [marked]);
    }
}

/// Edits of one instruction that change what it says, using the registers and labels around it.
fn mutations(rng: &mut Rng, document: &Document, instruction: Node<'_>) -> Vec<Vec<(Span, String)>> {
    let put = |at: Node<'_>, text: &str| (at.span(), text.to_owned());
    let is_name = |node: &Node<'_>| node.kind() == Kind::Register || node.text().starts_with("$L__BB");
    let names = Vec::from_iter(instruction.descendants().filter(is_name));
    let others =
        Vec::from_iter(document.instructions().flat_map(|it| it.node().descendants()).filter(is_name));
    let mut edits = Vec::new();
    if let (Some(&a), Some(&b), Some(&other)) = (rng.choice(&names), rng.choice(&names), rng.choice(&others))
    {
        if a.text() != b.text() {
            let mut swap = vec![put(a, b.text()), put(b, a.text())];
            swap.sort_by_key(|(span, _)| span.start);
            edits.push(swap);
        }
        // Two labels may stand for one place.
        if a.text() != other.text() && [a, other].iter().any(|name| name.kind() == Kind::Register) {
            edits.push(vec![put(a, other.text())]);
        }
    }
    if let Some(modifier) = rng.choice(Vec::from_iter(instruction.children_in(Field::Modifier))) {
        edits.push(vec![put(modifier, "")]);
    }
    if let Some(number) = instruction.descendants().find(|node| node.kind() == Kind::Integer) {
        edits.push(vec![put(number, &number.value().unwrap().as_i64().unwrap().wrapping_add(1).to_string())]);
    }
    if let Some(guard) = instruction.child(Field::Guard) {
        edits.push(vec![put(guard, "")]);
        edits.push(vec![put(guard, &guard.text().replace('@', "@!").replace("!!", ""))]);
    }
    if let Some(target) = names.iter().find(|name| name.kind() == Kind::Symbol) {
        let (span, moved) = (Span::at(instruction.span().end), " $elsewhere:".to_owned());
        let is_next = document.text()[span.range().start..].trim_start().starts_with('$');
        if !is_next && document.text().contains(&format!("{}:", target.text())) {
            edits.push(vec![put(*target, "$elsewhere"), (span, moved)]);
        }
    }
    edits
}

#[test]
fn no_seeded_mutation_goes_unseen_or_unmarked() {
    let (mut rng, mut tried, mut unseen) = (Rng::with_seed(11), 0, Vec::new());
    for (name, document) in valid_samples() {
        let functions = document.modules().flat_map(|module| module.functions());
        let functions = Vec::from_iter(functions.filter(|it| it.node().text().len() < 20_000));
        for _ in 0..functions.len().min(4) {
            let function = parse_valid(rng.choice(&functions).unwrap().node().text());
            let lines = Vec::from_iter(function.instructions().map(|it| it.node().text()));
            let snippets = (0..lines.len().min(6)).map(|more| {
                let start = rng.usize(..lines.len() - more);
                parse_valid(&lines[start..=start + more].join("\n"))
            });
            for old in Vec::from_iter(snippets).iter().chain([&function]) {
                let Some(instruction) = rng.choice(Vec::from_iter(old.instructions())) else { continue };
                for edit in mutations(&mut rng, old, instruction.node()) {
                    let parts = compare(old, &edited(old, &edit));
                    tried += 1;
                    if parts.iter().all(|part| part.differences().next().is_none()) {
                        unseen.push(format!("{name}: {instruction:?} {edit:?}"));
                    }
                    for (part, row) in
                        parts.iter().flat_map(|part| part.rows.iter().map(move |row| (part, row)))
                    {
                        assert_eq!(part.marks(row) != [[]; 2], row.status == Changed, "{name}: {edit:?}");
                    }
                }
            }
        }
    }
    assert!(tried > 500 && unseen.is_empty(), "of {tried}:\n{}", unseen.join("\n"));
}

#[test]
fn a_function_with_its_numbers_shifted_or_reversed_is_the_same() {
    for (name, document) in valid_samples() {
        for renumber in [|number| number + 1, |number| 99_999 - number] {
            let [old, new] = [|number| number, renumber].map(|to| renumbered_by(&document, to));
            let parts = compare(&old, &new);
            let in_functions =
                |part: &&Part| part.old.is_none_or(|id| old.node(id).unwrap().kind() == Kind::Function);
            assert_eq!(parts.iter().filter(in_functions).flat_map(Part::differences).count(), 0, "{name}");
        }
    }
}

#[test]
fn functions_are_matched_by_name_or_by_choice() {
    let old = parse_valid(".entry a() { ret; } .entry b() { exit; }");
    assert_eq!(differences(&old, &parse_valid(".entry b() { exit; } .entry a() { ret; }")), []);
    assert_eq!(differences(&old, &parse_valid(".entry b() { exit; }")), [Removed; 2]);
    let [a, b] = [0, 1].map(|index| items(&old).nth(index).unwrap());
    assert_eq!(Vec::from_iter(diff::functions(a, b).rows.iter().map(|row| row.status)), [Changed; 2]);
}

#[test]
fn the_mix_and_memory_are_totalled() {
    let old = parse_valid(".entry k() { .shared .v2 .f32 s[4][2]; ret; }");
    let new = parse_valid(".entry k() { .shared .b8 s[4000000000]; future.b32 %r1; ret; }");
    let part = &compare(&old, &new)[1];
    let plain = |counts: &[Count]| {
        Vec::from_iter(counts.iter().map(|it| format!("{} {} {}", it.name, it.old, it.new)))
    };
    assert_eq!(plain(&part.bytes), [".shared 64 4000000000"]);
    assert_eq!(plain(&part.classes), ["unknown 0 1"]);
    assert_eq!(plain(&part.opcodes), ["future 0 1"]);
}
