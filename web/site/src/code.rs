//! PTX in the explorer's colours, and the core's prose, as static HTML.

use maud::{Markup, html};
use ptxplore_core::{
    Document, Span,
    isa::{self, state_spaces},
    syntax::{Node, Token, TokenKind, ast::Instruction},
};

/// A block of PTX. It can be focused, since it may scroll.
pub fn block(text: &str) -> Markup {
    html! { pre tabindex="0" { code { (coloured(text.trim_end())) } } }
}

/// PTX as coloured spans.
pub fn coloured(text: &str) -> Markup {
    coloured_part(&Document::parse(text), Span::new(0, text.len() as u32))
}

/// The tokens of `span` as coloured spans.
pub fn coloured_part(document: &Document, span: Span) -> Markup {
    html! {
        @for token in document.tokens(span) {
            @let text = &document.text()[token.span.start.max(span.start) as usize..token.span.end.min(span.end) as usize];
            @if token.kind == TokenKind::Space {
                (text)
            } @else {
                span class=(css_class(document, token)) { (text) }
            }
        }
    }
}

fn css_class(document: &Document, token: Token) -> String {
    let text = &document.text()[token.span.range()];
    let special = match token.kind {
        TokenKind::Opcode => {
            let instruction =
                document.node_at(token.span.start).and_then(Node::parent).and_then(Instruction::cast);
            instruction
                .and_then(isa::resolve)
                .map(|resolved| format!("t-opcode c-{}", resolved.form().class()))
        }
        TokenKind::Modifier | TokenKind::StateSpace
            if state_spaces().iter().any(|space| space.name() == text) =>
        {
            text[1..].split(':').next().map(|space| format!("t-state-space s-{space}"))
        }
        _ => None,
    };
    special.unwrap_or_else(|| format!("t-{}", token.kind))
}

/// Text of the core, with what it has in `backticks` set as code.
pub fn prose(text: &str) -> Markup {
    html! {
        @for (index, part) in text.split('`').enumerate() {
            @if index % 2 == 0 { (part) } @else { code { (part) } }
        }
    }
}
