//! A statement as text that leaves out all that may differ without mattering.

use alloc::{format, string::String};

use crate::syntax::{Constant, Field, Kind, Node, TokenKind, ast::Guard};

/// Appends the shape of `node`. `name` appends the shape of a name, or of a range of labels.
pub(super) fn write<'a>(out: &mut String, node: Node<'a>, name: &mut dyn FnMut(&mut String, Node<'a>)) {
    use Kind::*;
    let is_constant =
        matches!(node.kind(), Integer | Float | Unary | Binary | Conditional | Cast | Parenthesized);
    match (node.kind(), is_constant.then(|| node.value()).flatten()) {
        // `[a+0]` is `[a]`.
        (_, Some(value)) if node.field() == Field::Offset && value.as_u64() == Some(0) => return,
        (_, Some(value)) => out.push_str(&constant(value)),
        (Register | Symbol | Name | LabelRange, _) => name(out, node),
        (Version | UnknownDirective | Error, _) => words(out, node),
        (kind, _) if kind.is_atom() => out.push_str(node.text()),
        _ if node.is_broken() => words(out, node),
        _ => branch(out, node, name),
    }
    out.push(' ');
}

fn branch<'a>(out: &mut String, node: Node<'a>, name: &mut dyn FnMut(&mut String, Node<'a>)) {
    out.extend([node.field().name(), ":", node.kind().name(), "("]);
    if Guard::cast(node).is_some_and(Guard::is_negated) {
        out.push('!');
    }
    for child in node.children() {
        match (node.kind(), child.field()) {
            (Kind::Declarator, Field::Count) => out.push_str("<>"),
            (Kind::Target, _) if child.text() == "debug" => {}
            _ => write(out, child, name),
        }
    }
    out.push(')');
}

fn constant(value: Constant) -> String {
    match (value, value.as_f64()) {
        // Widening may change the payload of a NaN.
        (Constant::Single(single), _) if single.is_nan() => format!("0f{:x}", single.to_bits()),
        (_, Some(float)) => format!("0d{:x}", float.to_bits()),
        (_, None) => format!("{}", value.as_u64().unwrap_or_default()),
    }
}

/// The tokens as typed, for text whose tree may not hold all of it.
fn words(out: &mut String, node: Node<'_>) {
    let document = node.document();
    for token in document.tokens(node.span()) {
        if !matches!(token.kind, TokenKind::Space | TokenKind::Comment) {
            out.extend([&document.text()[token.span.range()], " "]);
        }
    }
}
