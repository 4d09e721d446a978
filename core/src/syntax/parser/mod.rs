//! A recursive-descent parser for the shape of PTX. It knows every directive and no instruction.
//!
//! An item is parsed from its own first byte and with no knowledge of other items. That is what
//! lets an edit re-parse only the items it touches.

mod bad_name;
mod c_statement;
mod cursor;
mod demangled;
mod directive;
mod errors;
mod expression;
mod fast_instruction;
mod fast_rows;
mod function;
mod instruction;
mod item;
mod keyword;
mod section;
mod statement;
mod variable;
mod wrapper;

use alloc::{boxed::Box, vec::Vec};

use once_cell::race::OnceBox;

use self::cursor::Parser;
pub(crate) use self::{
    bad_name::is_name_like,
    keyword::{Keyword, keyword},
};
use super::{
    Field, Kind,
    arena::{self, ParsedItem, RawNode},
};
use crate::{Span, limits::MAX_DIAGNOSTICS};

/// A production failed and has reported its error. The enclosing statement recovers.
struct ErrorReported;

type ParseResult<T = ()> = Result<T, ErrorReported>;

/// Above this many nodes an arena is handed over rather than copied, to keep peak memory down.
const LARGE_ARENA: usize = 1 << 16;

/// In a function of this many nodes, the first search for a distant parent would stall the page, so it is prepared at once.
const HUGE_FUNCTION: usize = 1 << 18;

/// State that is reused from one item's parse to the next.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    nodes: Vec<RawNode>,
    /// The number of errors so far. Past the limit they are only counted, since a diagnostic takes far more
    /// memory than its text.
    errors: usize,
}

/// Parses the item at `start`.
pub(crate) fn parse_item(text: &str, start: u32, scratch: &mut Scratch) -> ParsedItem {
    let rest = &text[start as usize..];
    let mut parser = Parser::new(rest, 0, core::mem::take(&mut scratch.nodes));
    parser.builds_diagnostics = scratch.errors < MAX_DIAGNOSTICS;
    parser.item();
    scratch.errors += parser.errors as usize;

    let length = if parser.nodes.is_empty() { rest.len() as u32 } else { parser.previous.span.end };
    let lookahead = parser.lookahead_end().saturating_sub(length);
    let mut rare = parser.rare;
    rare.error_diagnostics.shrink_to_fit();
    rare.first_unusual_space.take_if(|space| space.start >= length);
    let giants = OnceBox::new();
    if parser.nodes.len() >= HUGE_FUNCTION && matches!(parser.nodes[0].kind, Kind::Function | Kind::Fragment)
    {
        giants.get_or_init(|| Box::new(arena::giants(&parser.nodes)));
    }
    let is_plain = rare.error_diagnostics.is_empty()
        && rare.runs.is_empty()
        && !rare.has_module_statement
        && rare.first_demangled_name.or(rare.first_unusual_space).is_none();
    let nodes = if parser.nodes.len() > LARGE_ARENA {
        parser.nodes.into_boxed_slice()
    } else {
        let copy = Box::from(parser.nodes.as_slice());
        scratch.nodes = parser.nodes;
        scratch.nodes.clear();
        copy
    };
    ParsedItem {
        span: Span::new(start, start + length),
        lookahead,
        instructions: parser.instructions,
        errors: parser.errors,
        nodes,
        rare: (!is_plain).then(|| Box::new(rare)),
        giants,
    }
}

/// The nodes of the data run at `span` in an item's text, under a copy of the run.
pub(crate) fn parse_data_run(item_text: &str, span: Span) -> Vec<RawNode> {
    let mut parser = Parser::new(item_text, span.start, Vec::new());
    let run = parser.open(Kind::DataRun, Field::Data);
    while parser.current.span.start < span.end {
        parser.data_row();
    }
    parser.close(run, false);
    parser.nodes.shrink_to_fit();
    parser.nodes
}
