//! What holds for the tree of any text. Hover linking rests on these.

use fastrand::Rng;
use ptxplore_core::{
    Document, Span,
    isa::Resolver,
    print::{Style, format},
    summary::Summarizer,
    syntax::{Kind, Node, Token, TokenKind},
};

use crate::support::*;

pub fn check(document: &Document, rng: &mut Rng) {
    let tokens = document.tokens(whole(document));
    check_tokens(document, &tokens, rng);
    check_tree(document, &tokens);
    check_lookup(document, rng);
    for diagnostic in document.syntax_diagnostics() {
        let others = [diagnostic.related.map(|related| related.span), diagnostic.fix.map(|fix| fix.span)];
        for span in others.into_iter().flatten().chain([diagnostic.span]) {
            assert!(document.text().get(span.range()).is_some(), "{span:?} of {}", diagnostic.message);
        }
    }
}

fn check_tokens(document: &Document, tokens: &[Token], rng: &mut Rng) {
    let text = document.text();
    assert!(tokens.iter().map(|token| &text[token.span.range()]).collect::<String>() == text);
    for _ in 0..8 {
        let span = random_span(rng, text, 100);
        let first = tokens.partition_point(|token| token.span.end <= span.start);
        let end = tokens.partition_point(|token| token.span.start < span.end);
        if !span.is_empty() {
            assert_eq!(document.tokens(span), tokens[first..end], "{span:?}");
        }
    }
}

fn check_tree(document: &Document, tokens: &[Token]) {
    let text = document.text();
    let mut is_edge = vec![false; text.len() + 1];
    is_edge[0] = true;
    tokens.iter().for_each(|token| is_edge[token.span.end as usize] = true);

    let mut rebuilt = String::new();
    for module in document.modules() {
        assert_eq!(module.span().start as usize, rebuilt.len());
        rebuild(text, module.span(), module.nodes(), &is_edge, &mut rebuilt);
        assert_eq!(module.instruction_count(), module.instructions().count());
    }
    if document.modules().len() > 0 {
        assert!(rebuilt == text);
    } else {
        let is_outside_tree =
            |kind| matches!(kind, TokenKind::Space | TokenKind::Comment | TokenKind::Foreign);
        assert!(tokens.iter().all(|token| is_outside_tree(token.kind)));
    }
}

/// Appends the leaves and gaps of `span`, checking that children ascend inside it and cut no token.
fn rebuild<'a>(
    text: &str,
    span: Span,
    children: impl Iterator<Item = Node<'a>>,
    is_edge: &[bool],
    out: &mut String,
) {
    let mut done = span.start;
    for child in children {
        let Span { start, end } = child.span();
        assert!(done <= start && start < end && end <= span.end, "{child:?} in {span:?}");
        assert!(is_edge[start as usize] && is_edge[end as usize], "{child:?} cuts a token");
        assert_eq!(child.has_children(), child.children().next().is_some(), "{child:?}");
        out.push_str(&text[Span::new(done, start).range()]);
        rebuild(text, child.span(), child.children(), is_edge, out);
        done = end;
    }
    out.push_str(&text[Span::new(done, span.end).range()]);
}

fn check_lookup(document: &Document, rng: &mut Rng) {
    for _ in 0..30 {
        check_lookup_at(document, rng.u32(..=whole(document).end));
    }
}

fn check_lookup_at(document: &Document, offset: u32) {
    let holds = |node: &Node<'_>| node.span().contains(offset);
    let path: Vec<_> =
        std::iter::successors(items(document).find(holds), |node| node.children().find(holds)).collect();
    assert_eq!(document.node_at(offset), path.last().copied(), "at {offset}");
    for (depth, node) in path.iter().enumerate() {
        assert_eq!(node.parent(), depth.checked_sub(1).map(|above| path[above]));
        assert_eq!(node.item(), path[0]);
        assert_eq!(document.node(node.id()), Some(*node));
    }
}

/// Says which text failed, which a panic inside the parser would not.
pub struct Blame<'a>(pub &'a str);

impl Drop for Blame<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("failed on: {:.3000}", self.0);
        }
    }
}

fn parse_and_check(text: &str, rng: &mut Rng) {
    let _blame = Blame(text);
    check(&Document::parse(text), rng);
}

#[test]
fn samples_and_damaged_samples() {
    let mut rng = Rng::with_seed(1);
    for (name, text) in samples() {
        let _blame = Blame(&name);
        parse_and_check(&text, &mut rng);
        for _ in 0..trials(&text, 20) {
            let mut damaged = text.clone();
            for _ in 0..rng.usize(1..12) {
                let (span, replacement) = random_edit(&mut rng, &damaged);
                damaged.replace_range(span.range(), &replacement);
            }
            parse_and_check(&damaged, &mut rng);
        }
    }
}

#[test]
fn splinters_in_any_order() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..20_000 {
        let text: String = (0..rng.usize(..14)).map(|_| *rng.choice(SPLINTERS).unwrap()).collect();
        parse_and_check(&text, &mut rng);
    }
}

#[test]
fn every_prefix_and_suffix() {
    let mut rng = Rng::with_seed(3);
    for path in
        ["language/declarations.ptx", "language/statements.ptx", "corpus/pasted/compiler-explorer.txt"]
    {
        let text = fixture(path);
        for (cut, _) in text.char_indices() {
            parse_and_check(&text[..cut], &mut rng);
            parse_and_check(&text[cut..], &mut rng);
        }
    }
}

#[test]
fn a_real_file_typed_key_by_key_is_checked_analysed_and_printed_at_each() {
    let (text, mut document) = (fixture("corpus/pasted/clean.ptx"), Document::parse(""));
    let errors = |document: &Document| {
        ptxplore_core::check::check(document).into_iter().filter(|found| found.is_error()).count()
    };
    for (at, key) in text.char_indices() {
        let _blame = Blame(&text[..at]);
        document.edit(Span::at(at as u32), key.encode_utf8(&mut [0; 4])).unwrap();
        assert!(errors(&document) <= 5, "an unfinished text gets a flood of errors");
        let mut resolver = Resolver::default();
        for module in document.modules() {
            let summarizer = Summarizer::new(module, &mut resolver);
            for function in module.functions().filter(|function| function.body().is_some()) {
                let summary = summarizer.summarize(function, &mut resolver).unwrap();
                assert_eq!(summary.mix.values().sum::<usize>(), function.instruction_count());
            }
        }
        let printed = Document::parse(format(&document, Style::Aligned));
        assert_eq!(printed.instructions().count(), document.instructions().count());
    }
    assert_eq!(errors(&document), 0);
}

#[test]
fn lookup_at_every_offset_of_several_data_runs() {
    let document =
        parse_valid(&format!(".section .debug_info {{\n{}}}", "L: .b8 1, -2\n.b32 L+4\n".repeat(200)));
    assert_eq!(all_nodes(&document).iter().filter(|node| node.kind() == Kind::DataRun).count(), 3);
    (0..=whole(&document).end).for_each(|offset| check_lookup_at(&document, offset));
}

#[test]
fn nodes_with_more_descendants_than_the_arena_counts() {
    for elements in [32_765, 32_766, 32_767, 32_768, 70_000] {
        let list = "1,".repeat(elements - 1);
        let document = parse_valid(&format!(".entry k() {{ {{ .const .b8 a[] = {{{list}1}}, b; }}ret; }}"));
        check(&document, &mut Rng::with_seed(4));
        let end = whole(&document).end;
        (end - 20..=end).for_each(|offset| check_lookup_at(&document, offset));
        let list = all_nodes(&document).into_iter().find(|node| node.kind() == Kind::InitializerList);
        assert_eq!(list.unwrap().children().count(), elements);
    }
}
