//! The short notes at the ends of the source's lines.

use leptos::prelude::ReadUntracked;
use ptxplore_core::{
    Document, Span,
    accesses::Accesses,
    syntax::{Module, Node},
};
use wasm_bindgen::JsValue;

use super::ItemValues;
use crate::{
    editor::{Range, to_js},
    jobs::Job,
    model::queries::Queries,
    state::has_code,
};

/// No screen has more lines, but one line may have a million instructions.
const MOST_INSTRUCTIONS: usize = 500;

/// The end of an instruction or a label in the editor's units, its hint, and its cost if it is a wasteful access.
type Hint = (u32, String, String);

/// Those in some parts of the text.
pub struct Hints {
    /// As `ts/hints.ts` takes them.
    pub known: JsValue,
    /// The first function that has none yet.
    pub awaited: Option<Job<ItemValues>>,
}

impl Hints {
    /// `bounds` has pairs of start and end in text order, in the editor's units.
    pub fn within(bounds: &[u32], queries: &Queries) -> Self {
        let document = queries.jobs.document.read_untracked();
        let spans: Vec<_> =
            bounds.as_chunks().0.iter().map(|&[from, to]| Range { from, to }.span(&document)).collect();
        let (mut known, mut awaited) = (Vec::new(), None);
        let (start, end) =
            (spans.first().map_or(0, |first| first.start), spans.last().map_or(0, |last| last.end));
        let items = document.modules().flat_map(Module::nodes).skip_while(|item| item.span().end < start);
        for item in items.take_while(|item| item.span().start < end).filter(|&item| has_code(item)) {
            let own =
                spans.iter().filter(|span| span.start < item.span().end && item.span().start < span.end);
            // Of a folded function only the header and the last brace are in view.
            let first = item.instructions().next().map_or(u32::MAX, |first| first.node().span().start);
            let mut own = own.filter(|span| first < span.end && span.start + 1 < item.span().end).peekable();
            if own.peek().is_none() || known.len() >= MOST_INSTRUCTIONS {
                continue;
            }
            let job = ItemValues::of(item, queries);
            match job.get().map(|values| values.accesses.clone()) {
                Some(Some(accesses)) => own.for_each(|&span| add(&mut known, &accesses, &document, span)),
                Some(None) => {}
                None => awaited = awaited.or(Some(job)),
            }
        }
        Self { known: to_js(&known), awaited }
    }
}

fn add(hints: &mut Vec<Hint>, accesses: &Accesses, document: &Document, span: Span) {
    let found = accesses.hints(document, span).take(MOST_INSTRUCTIONS);
    hints.extend(found.map(|hint| (document.utf16_offset(hint.offset), hint.value, hint.cost)));
}

pub fn of_instruction(instruction: Node<'_>, queries: &Queries) -> Option<String> {
    let accesses = ItemValues::around(instruction, queries)?;
    accesses.printer(instruction.document()).hint(accesses.values().flow().index_of(instruction.id())?)
}
