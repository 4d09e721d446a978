//! An edited document is the document that its text parses to.

use fastrand::Rng;
use ptxplore_core::{
    Document, Span,
    syntax::{EditError, Loading},
};

use crate::{invariants::Blame, support::*};

fn assert_same_as_fresh(document: &Document) {
    let outline = |document: &Document| {
        let nodes = all_nodes(document).into_iter();
        nodes
            .inspect(|&node| assert_eq!(document.node(node.id()), Some(node)))
            .map(|node| (node.kind(), node.field(), node.span(), node.is_broken(), node.children().count()))
            .collect::<Vec<_>>()
    };
    let modules = |document: &Document| {
        document.modules().map(|module| (module.span(), module.instruction_count())).collect::<Vec<_>>()
    };
    let fresh = Document::parse(document.text());
    assert_eq!(document.syntax_diagnostics(), fresh.syntax_diagnostics());
    assert_eq!(modules(document), modules(&fresh));
    assert!(outline(document) == outline(&fresh), "the trees differ");
}

/// Makes random edits and undoes about half, so that the text does not decay into one comment.
fn edit_at_random(text: &str, edits: usize, rng: &mut Rng) {
    let mut document = Document::parse(text);
    for _ in 0..edits {
        let (span, replacement) = random_edit(rng, document.text());
        let (before, inserted) = (document.text().to_owned(), replacement.len() as u32);
        let description = format!("{replacement:?} at {span:?} of {before:?}");
        let _blame = Blame(&description);
        document.edit(span, &replacement).unwrap();
        assert_same_as_fresh(&document);
        if rng.bool() {
            document.edit(Span::new(span.start, span.start + inserted), &before[span.range()]).unwrap();
            assert!(document.text() == before);
            assert_same_as_fresh(&document);
        }
    }
}

#[test]
fn random_edits_of_samples() {
    let mut rng = Rng::with_seed(5);
    for (name, text) in samples() {
        let _blame = Blame(&name);
        edit_at_random(&text, trials(&text, 80) + 1, &mut rng);
    }
}

#[test]
fn random_edits_of_an_empty_text() {
    let mut rng = Rng::with_seed(6);
    (0..2000).for_each(|_| edit_at_random("", 25, &mut rng));
}

#[test]
fn typing_a_file_and_deleting_it_from_the_front() {
    for path in
        ["language/statements.ptx", "corpus/pasted/markdown-fence.txt", "corpus/pasted/compiler-explorer.txt"]
    {
        let (text, mut document) = (fixture(path), Document::parse(""));
        for (offset, character) in text.char_indices() {
            document.edit(Span::at(offset as u32), &character.to_string()).unwrap();
            assert_same_as_fresh(&document);
        }
        for character in text.chars() {
            document.edit(Span::new(0, character.len_utf8() as u32), "").unwrap();
            assert_same_as_fresh(&document);
        }
    }
}

#[test]
fn a_bad_span_changes_nothing() {
    let mut document = Document::parse("ret; // é");
    for span in [Span::new(3, 1), Span::new(0, 99), Span::at(9)] {
        assert_eq!(document.edit(span, "x"), Err(EditError::BadSpan));
    }
    assert_eq!(document.text(), "ret; // é");
}

#[test]
fn loading_in_slices_gives_the_same_document() {
    let mut loading = Loading::new(fixture("corpus/pasted/cuobjdump-dump.txt"));
    let slices = std::iter::repeat_with(|| loading.advance(1000)).take_while(|&left| left > 0).count();
    assert!(slices > 10);
    assert_same_as_fresh(&loading.finish());
}

#[test]
fn an_id_names_nothing_once_its_item_is_parsed_again() {
    let mut document = Document::parse(".entry b() { ret; }");
    let first_id = |document: &Document| document.node_at(0).unwrap().item().id();
    let before = first_id(&document);
    document.edit(Span::at(0), ".entry a() { ret; }").unwrap();
    assert_eq!(document.node(before), None);

    let before = first_id(&document);
    assert_eq!(document.node(before).unwrap().text(), ".entry a() { ret; }");
    document.replace(Document::parse(".entry c() { ret; }"));
    assert_eq!(document.node(before), None);
    assert_eq!(document.node(first_id(&document)).unwrap().text(), ".entry c() { ret; }");
}
