//! Walking the tree and printing one statement at a time.

use alloc::string::String;

use super::{
    line_breaks::{INDENT, LineBreaker},
    printer::{Indentation, Printer},
    style::Style,
    words::{Word, WordCursor, locate},
};
use crate::{
    Document, Span,
    syntax::{Field, Kind, Node, TokenKind},
};

/// The indentation of a function's body, which leaves room for labels and guards.
const BODY_INDENT: usize = 2 * INDENT;

/// Deeper blocks are indented no further, or the output could be a thousand times the input.
const MAX_INDENT: usize = 16 * INDENT;

/// Prints `span`, which holds `nodes` and otherwise only comments.
pub(super) fn print<'a>(
    document: &'a Document,
    span: Span,
    nodes: impl Iterator<Item = Node<'a>>,
    style: Style,
) -> String {
    let mut tree_printer =
        TreePrinter { words: WordCursor::new(document, span), printer: Printer::new(document.text(), style) };
    nodes.for_each(|node| tree_printer.node(node, 0));
    tree_printer.printer.finish(&tree_printer.words.into_comments())
}

struct TreePrinter<'a> {
    words: WordCursor<'a>,
    printer: Printer<'a>,
}

impl<'a> TreePrinter<'a> {
    fn node(&mut self, node: Node<'a>, indent: usize) {
        let end = node.span().end;
        match node.kind() {
            Kind::Function => self.function(node, indent),
            Kind::Block if node.field() == Field::Body => self.contents(node, 0, BODY_INDENT),
            Kind::Block => self.contents(node, indent, MAX_INDENT.min(indent + INDENT)),
            Kind::Fragment => {
                let needs_margin =
                    node.descendants().any(|inner| matches!(inner.kind(), Kind::Label | Kind::Guard));
                self.contents(node, 0, if needs_margin { BODY_INDENT } else { 0 })
            }
            Kind::Section => self.section(node),
            Kind::DataRun => self.data_run(node, indent),
            Kind::Wrapper | Kind::LineMarker | Kind::DwarfLine => self.verbatim(end, 0),
            _ if node.descendants().any(Node::is_broken) => self.verbatim(end, indent),
            Kind::Label => self.statement(node, end, label_indentation(indent)),
            _ => self.statement(node, end, Indentation::at(indent)),
        }
    }

    fn verbatim(&mut self, end: u32, indent: usize) {
        self.printer.verbatim(&self.words.take(end), Indentation::at(indent));
    }

    fn statement(&mut self, node: Node<'a>, end: u32, indentation: Indentation) {
        let mut words = self.words.take(end);
        locate(&mut words, node);
        self.printer.statement(&words, indentation, LineBreaker::new(node, &words, indentation.indent));
    }

    fn function(&mut self, function: Node<'a>, indent: usize) {
        let body = function.child(Field::Body);
        let end = body.map_or(function.span().end, |body| body.span().start);
        if body.is_some() {
            self.printer.request_blank_line();
        }
        if function.is_broken() || body.is_some_and(|body| !body.text().starts_with('{')) {
            self.verbatim(end, indent);
        } else {
            self.statement(function, end, Indentation::at(indent));
        }
        if let Some(body) = body {
            self.node(body, indent);
            self.printer.request_blank_line();
        }
    }

    /// The children of a node, and its braces. Either brace may be missing.
    fn contents(&mut self, node: Node<'a>, outer: usize, inner: usize) {
        for child in node.children().filter(|child| child.field() != Field::Name) {
            self.braces(child.span().start, outer, inner);
            self.node(child, inner);
        }
        self.braces(node.span().end, outer, inner);
    }

    fn braces(&mut self, end: u32, outer: usize, inner: usize) {
        for words in self.words.take(end).split_inclusive(|word| !word.is_comment()) {
            let closes = words.last().is_some_and(|brace| brace.text == "}");
            self.printer.brace(
                words,
                Indentation { indent: outer, comment_indent: if closes { inner } else { outer } },
            );
        }
    }

    fn section(&mut self, section: Node<'a>) {
        let Some(name) = section.child(Field::Name).filter(|name| opens_after(section, *name)) else {
            return self.verbatim(section.span().end, 0);
        };
        self.statement(section, name.span().end, Indentation::at(0));
        self.contents(section, 0, INDENT);
    }

    /// Prints a section's rows from their tokens. They are most of a debug build, so they are expanded to nodes
    /// only if the item has errors or demangled names.
    fn data_run(&mut self, run: Node<'a>, indent: usize) {
        let item = &run.document().items[run.item_index()];
        if item.errors == 0 && item.rare.as_ref().is_none_or(|rare| rare.first_demangled_name.is_none()) {
            self.rows(run.span().end, indent);
        } else {
            let is_demangled =
                |node: Node<'_>| node.kind() == Kind::Symbol && node.text().contains(is_only_in_cpp);
            for row in run.children() {
                if row.descendants().any(|node| node.is_broken() || is_demangled(node)) {
                    self.verbatim(row.span().end, indent);
                } else {
                    self.rows(row.span().end, indent);
                }
            }
        }
        self.printer.flush_group();
    }

    fn rows(&mut self, end: u32, indent: usize) {
        let mut words = self.words.take(end);
        let mut rest = words.as_mut_slice();
        while !rest.is_empty() {
            let row;
            (row, rest) = rest.split_at_mut(row_length(rest));
            for index in 1..row.len() {
                if row[index].text == "-"
                    && row[index - 1].kind != TokenKind::Type
                    && row[index - 1].text != ","
                {
                    row[index].field = Field::Operator;
                }
            }
            let is_label = row.last().is_some_and(|last| last.text == ":");
            self.printer.statement(
                row,
                if is_label { label_indentation(indent) } else { Indentation::at(indent) },
                LineBreaker::default(),
            );
        }
    }
}

fn label_indentation(indent: usize) -> Indentation {
    Indentation { indent: indent.saturating_sub(BODY_INDENT), comment_indent: indent }
}

fn is_only_in_cpp(character: char) -> bool {
    !character.is_ascii_alphanumeric() && !"_$%.".contains(character)
}

/// Whether a section's `{` comes straight after its name.
fn opens_after(section: Node<'_>, name: Node<'_>) -> bool {
    let document = section.document();
    let end = section.children().nth(1).map_or(section.span().end, |next| next.span().start);
    let tokens = document.tokens(Span::new(name.span().end, end));
    let next = tokens.iter().find(|token| !matches!(token.kind, TokenKind::Space | TokenKind::Comment));
    next.is_some_and(|token| &document.text()[token.span.range()] == "{")
}

/// The number of words in the first label or row, with the comments before it.
fn row_length(words: &[Word<'_>]) -> usize {
    let mut code = words.iter().enumerate().filter(|(_, word)| !word.is_comment()).peekable();
    let mut length = 0;
    while let Some((index, word)) = code.next() {
        let is_name = matches!(word.kind, TokenKind::Symbol | TokenKind::Register | TokenKind::Directive);
        let is_label = is_name && code.peek().is_some_and(|(_, next)| next.text == ":");
        if length > 0 && (is_label || word.kind == TokenKind::Type) {
            break;
        }
        length = index + 1;
    }
    length
}
