//! Parsing, editing, checking, explaining and formatting.

#![no_main]

use libfuzzer_sys::fuzz_target;
use ptxplore_core::{
    Document, Span,
    check::check,
    demangle, explain,
    isa::Resolver,
    print::{Style, format},
    syntax::{Field, Kind, Module, Node},
};

fuzz_target!(|bytes: &[u8]| {
    let text = &*String::from_utf8_lossy(bytes);
    let document = Document::parse(text);
    let tokens = document.tokens(Span::new(0, text.len() as u32));
    assert_eq!(tokens.iter().map(|token| &text[token.span.range()]).collect::<String>(), text);

    for diagnostic in check(&document) {
        let others = [diagnostic.related.map(|related| related.span), diagnostic.fix.map(|fix| fix.span)];
        assert!(
            others
                .into_iter()
                .flatten()
                .chain([diagnostic.span])
                .all(|span| text.get(span.range()).is_some())
        );
    }
    let mut resolver = Resolver::default();
    for resolved in document.instructions().filter_map(|instruction| resolver.resolve(instruction)).take(8) {
        explain::instruction(&resolved);
        resolved.fragment_maps();
    }
    document.modules().flat_map(Module::functions).for_each(|function| drop(demangle(function.name())));

    let middle = (0..=text.len() / 2).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
    explain::complete(&document, middle as u32);
    document.node_at(middle as u32).and_then(explain::topic);
    document.fold_at(middle as u32);
    let mut typed = Document::parse(&text[middle..]);
    typed.edit(Span::new(0, 0), &text[..middle]).unwrap();
    assert_eq!(outline(&typed), outline(&document));

    for style in [Style::Aligned, Style::Compact] {
        let printed = Document::parse(format(&document, style));
        assert_eq!(outline(&printed), outline(&document));
        assert_eq!(format(&printed, style), printed.text());
    }
});

fn outline(document: &Document) -> Vec<(Kind, Field)> {
    let nodes = document.modules().flat_map(Module::nodes).flat_map(Node::descendants);
    nodes.map(|node| (node.kind(), node.field())).collect()
}
