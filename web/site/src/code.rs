//! PTX in the explorer's colours, and the core's prose, as static HTML.

use maud::{Markup, html};
use ptxplore_core::{Document, Span, isa::Resolver, syntax::TokenKind};
use ptxplore_web::token_colour::TokenColour;

/// A name of more characters may not fit in a column.
const MAX_UNBROKEN_LENGTH: usize = 22;

/// A block of PTX. It can be focused, since it may scroll.
pub fn block(text: &str) -> Markup {
    html! { pre tabindex="0" { code { (coloured(text.trim_end())) } } }
}

/// PTX as coloured spans.
pub fn coloured(text: &str) -> Markup {
    let (document, mut resolver) = (Document::parse(text), Resolver::default());
    html! {
        @for token in document.tokens(Span::new(0, text.len() as u32)) {
            @let text = &document.text()[token.span.range()];
            @if token.kind == TokenKind::Space {
                (text)
            } @else {
                span class=(TokenColour::of(&document, &mut resolver, token).css_class()) { (text) }
            }
        }
    }
}

/// Text of the core, with what it has in `backticks` set as code.
pub fn prose(text: &str) -> Markup {
    html! {
        @for (index, part) in text.split('`').enumerate() {
            @if index % 2 == 0 { (part) } @else { code { (breakable(part)) } }
        }
    }
}

/// A name that may wrap, if it is long, before a `.` or after a `::`.
pub fn breakable(name: &str) -> Markup {
    html! {
        @for (at, letter) in name.char_indices() {
            @if name.len() > MAX_UNBROKEN_LENGTH && (letter == '.' && at > 0 || name[..at].ends_with("::")) { wbr; }
            (letter)
        }
    }
}
