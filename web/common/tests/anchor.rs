use ptxplore_core::{
    Document, Span,
    print::{Style, format},
    syntax::{Kind, Module, Node},
};
use ptxplore_web::anchor::{Anchor, OffsetMap, differs_only_in_spacing};

const KERNEL: &str = include_str!("../../../public/examples/matmul.ptx");

fn nodes(document: &Document) -> Vec<Node<'_>> {
    document.modules().flat_map(Module::nodes).flat_map(Node::descendants).collect()
}

/// The text of the node of a kind around `word`, after each `(old, new)` has been replaced as one edit.
fn followed(text: &str, word: &str, kind: Kind, changes: &[(&str, &str)]) -> Option<String> {
    let document = Document::parse(text);
    let inner = document.node_at(text.find(word).unwrap() as u32).unwrap();
    let anchor = Anchor::of(inner.ancestors().find(|node| node.kind() == kind).unwrap());
    let span =
        |old: &str| text.find(old).map(|start| Span::new(start as u32, (start + old.len()) as u32)).unwrap();
    let shift = OffsetMap::new(text, changes.iter().map(|&(old, new)| (span(old), new)));
    let edited =
        Document::parse(changes.iter().fold(text.to_owned(), |text, (old, new)| text.replacen(old, new, 1)));
    Some(anchor.shifted(&shift)?.resolve(&edited)?.text().to_owned())
}

#[test]
fn every_node_is_followed_through_formatting_and_back() {
    let pasted = KERNEL.replace("\tmov", "\u{a0}\u{200b}mov");
    let [old, new] = [pasted.clone(), format(&Document::parse(pasted), Style::Aligned)].map(Document::parse);
    assert!(old.text() != new.text() && differs_only_in_spacing(old.text(), new.text()));
    for (from, to) in [(&old, &new), (&new, &old)] {
        let shift = OffsetMap::new(from.text(), [(Span::new(0, from.text().len() as u32), to.text())]);
        let (before, after) = (nodes(from), nodes(to));
        let mut order: Vec<_> = (0..before.len()).collect();
        fastrand::Rng::with_seed(1).shuffle(&mut order);
        for index in order {
            let moved = Anchor::of(before[index]).shifted(&shift).and_then(|anchor| anchor.resolve(to));
            assert_eq!(moved, Some(after[index]));
        }
    }
}

#[test]
fn an_instruction_outlives_a_new_opcode_and_a_guard_but_not_its_deletion() {
    let text = "mov.u32 %r1, 1; add.u32 %r2, %r1, 2; ret;";
    let follow = |old, new| followed(text, "%r2", Kind::Instruction, &[(old, new)]);
    assert_eq!(follow("add", "sub").unwrap(), "sub.u32 %r2, %r1, 2;");
    assert_eq!(follow("add", "@%p add").unwrap(), "@%p add.u32 %r2, %r1, 2;");
    assert_eq!(follow("add.u32 %r2, %r1, 2; ", ""), None);
}

#[test]
fn a_function_outlives_another_before_it_and_a_new_header() {
    let text = ".visible .entry k() { ret; }";
    let follow = |old, new| followed(text, "ret", Kind::Function, &[(old, new)]).unwrap();
    assert_eq!(follow("", ".entry first() { trap; }\n"), text);
    assert_eq!(follow(".visible .entry k", ".func renamed"), ".func renamed() { ret; }");
}

#[test]
fn what_lies_between_the_changes_of_one_edit_stays() {
    let changes = [("%a", "%longer"), ("%c", "%d")];
    let found = followed("neg.s32 %a, 1; not.b32 %b, 2; abs.s32 %c, 3;", "%b", Kind::Register, &changes);
    assert_eq!(found.unwrap(), "%b");
}

#[test]
fn every_instruction_after_the_last_change_of_a_replaced_text_is_followed() {
    let [old, new] = ["// one\n", "// another\n"].map(|first| first.to_owned() + &"ret;\n".repeat(100_000));
    let shift = OffsetMap::new(&old, [(Span::new(0, old.len() as u32), new.as_str())]);
    assert_eq!(shift.apply(3), None);
    assert!(old.match_indices(';').all(|(at, _)| shift.apply(at as u32) == Some(at as u32 + 4)));
}
