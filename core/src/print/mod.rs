//! Printing a syntax tree as formatted text.
//!
//! ```
//! use ptxplore_core::{Document, print::{Style, format}};
//!
//! let document = Document::parse("mov.b32 %r1,1 ; mul.lo.s32 %r2,%r1,%r1; // square");
//! assert_eq!(format(&document, Style::Aligned), "mov.b32    %r1, 1;\nmul.lo.s32 %r2, %r1, %r1;  // square\n");
//! assert_eq!(format(&document, Style::Compact), "mov.b32%r1,1;mul.lo.s32%r2,%r1,%r1;\n");
//! ```

mod line_breaks;
mod line_buffer;
mod printer;
mod spacing;
mod style;
mod tree;
mod words;

use alloc::string::String;

pub use self::style::Style;
use self::tree::print;
use crate::{
    Diagnostic, Document, Span,
    syntax::{Kind, Module, Node},
};

/// Prints a document. The result parses to the same tree, with the same errors.
///
/// Text that is not PTX comes back unchanged. So does text so broken that a new layout would change
/// how it is read.
pub fn format(document: &Document, style: Style) -> String {
    if document.foreign.is_some() {
        return document.text().into();
    }
    let span = Span::new(0, document.text().len() as u32);
    print_checked(document, span, items(document), &document.syntax_diagnostics(), style)
}

/// Prints one module with the comments and banners around it, as [`format()`] would.
pub fn format_module(module: Module<'_>, style: Style) -> String {
    print_checked(module.document(), module.span(), module.nodes(), &module.syntax_diagnostics(), style)
}

/// Prints one node, such as a function, a statement or an operand, with no final line break.
pub fn format_node(node: Node<'_>, style: Style) -> String {
    let mut text = print(node.document(), node.span(), core::iter::once(node), style);
    text.truncate(text.trim_end_matches('\n').len());
    text
}

/// Prints, and returns the original text if the result parses differently. Error recovery depends on line
/// breaks, so a new layout can change the tree of broken text.
fn print_checked<'a>(
    document: &'a Document,
    span: Span,
    nodes: impl Iterator<Item = Node<'a>> + Clone,
    diagnostics: &[Diagnostic],
    style: Style,
) -> String {
    let typed = &document.text()[span.range()];
    let text = print(document, span, nodes.clone(), style);
    if text == typed {
        return text;
    }
    let printed = Document::parse(text);
    let errors = |all| <[Diagnostic]>::iter(all).filter(|found| found.is_error()).map(|error| error.code);
    let new_diagnostics = printed.syntax_diagnostics();
    let is_same = errors(diagnostics).eq(errors(&new_diagnostics))
        && nodes
            .flat_map(Node::descendants)
            .map(shape)
            .eq(items(&printed).flat_map(Node::descendants).map(shape));
    if is_same { printed.text() } else { typed }.into()
}

fn items(document: &Document) -> impl Iterator<Item = Node<'_>> + Clone {
    document.modules().flat_map(Module::nodes)
}

fn shape(node: Node<'_>) -> impl PartialEq + use<> {
    let word = if node.kind().is_atom() || node.kind() == Kind::Error { node.text() } else { "" };
    let length = word.bytes().filter(u8::is_ascii_graphic).count();
    (node.kind(), node.field(), node.is_broken(), node.children().count(), length)
}
