//! What the editor asks of the core.

use js_sys::Promise;
use leptos::prelude::*;
use ptxplore_core::{
    Document, Span,
    syntax::{Node, NodeId, Token, TokenKind},
};
use ptxplore_web::token_colour::TokenColour;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::future_to_promise;

use super::{
    assist::{self, Assistant},
    hints::HintState,
};
use crate::{
    editor::{Range, to_js},
    layout::{Pane, View},
    lazy::Download,
    model::uses::Relation,
    session::{Cause, Edit, Session},
    state::Explorer,
};

/// The `Host` of `ts/host.ts`.
#[wasm_bindgen]
pub struct Host {
    explorer: Explorer,
    session: Session,
    hints: HintState,
}

impl Host {
    pub fn new(session: Session, hints: HintState) -> Self {
        Self { explorer: session.explorer, session, hints }
    }

    /// An assistant that cannot be downloaded has nothing to say.
    fn ask(&self, assistant: Download<Assistant>, position: u32) -> Promise {
        let Explorer { document, queries, downloads, .. } = self.explorer;
        future_to_promise(async move {
            let answer = downloads.fetch(assistant).await.ok().and_then(|answer| {
                document.try_with_untracked(|document| answer(document, &queries.read_value(), position))
            });
            Ok(answer.unwrap_or_default())
        })
    }

    fn find(&self, position: u32, find: fn(&Document, u32) -> Option<Node<'_>>) -> Option<NodeId> {
        let document = self.explorer.document.read_untracked();
        find(&document, document.byte_offset(position)).map(Node::id)
    }
}

#[wasm_bindgen]
impl Host {
    /// Each of `changes` is a start and an end in the old text, and then in `insert`.
    pub fn edit(&self, insert: &str, changes: &[u32], cause: &str) -> Option<u32> {
        // The places in `insert` ascend, so one pass over it turns them all into bytes.
        let (mut rest, mut units) = (insert.chars(), 0);
        let mut byte = |place: u32| {
            while units < place
                && let Some(next) = rest.next()
            {
                units += next.len_utf16() as u32;
            }
            insert.len() - rest.as_str().len()
        };
        let changes: Vec<_> = self.explorer.document.with_untracked(|document| {
            let change = |&[from, to, start, end]: &[u32; 4]| {
                (Range { from, to }.span(document), byte(start)..byte(end))
            };
            changes.as_chunks().0.iter().map(change).collect()
        });
        let cause = match cause {
            "rewrite" => Cause::Rewrite,
            "history" => Cause::History,
            _ => Cause::Input,
        };
        let removed = Span::new(changes.first()?.0.start, changes.last()?.0.end);
        let is_made = self.session.edit(&Edit { removed, inserted: insert, changes, cause });
        is_made.then(|| self.explorer.document.read_untracked().utf16_offset(u32::MAX))
    }

    pub fn reset(&self, text: String) {
        self.session.reset_text(text);
    }

    #[wasm_bindgen(js_name = holdsBack)]
    pub fn holds_back(&self, is_held_back: bool) {
        self.session.is_held_back.try_set(is_held_back);
        self.explorer.jobs.set_paused(is_held_back);
    }

    pub fn history(&self, can_undo: bool, can_redo: bool) {
        let now = [can_undo, can_redo];
        self.session.editor.history.maybe_update(|history| std::mem::replace(history, now) != now);
    }

    /// Pairs of start and end, of the reads or writes of the selected name, or of what Trace marks.
    pub fn marks(&self, kind: &str, from: u32, to: u32) -> Vec<u32> {
        let (explorer, document) = (self.explorer, self.explorer.document.read_untracked());
        let wanted = Range { from, to }.span(&document);
        let (uses, traced) =
            (explorer.uses.get_untracked(), explorer.traced.get_untracked().unwrap_or_default());
        let spans: Vec<_> = if kind == "traced" {
            let span = |&id: &NodeId| document.node(id).map(Node::span).unwrap_or_default();
            overlapping(&traced, span, wanted).iter().map(span).collect()
        } else {
            let relation = if kind == "read" { Relation::Read } else { Relation::Written };
            let near = overlapping(&uses.all, |mention| mention.span, wanted).iter();
            near.filter(|mention| mention.relation == relation).map(|mention| mention.span).collect()
        };
        spans
            .into_iter()
            .flat_map(|span| [span.start, span.end])
            .map(|offset| document.utf16_offset(offset))
            .collect()
    }

    #[wasm_bindgen(js_name = tokenClasses)]
    pub fn token_classes(&self) -> Vec<String> {
        TokenColour::all().map(TokenColour::css_class).collect()
    }

    pub fn tokens(&self, from: u32, to: u32) -> Vec<u32> {
        let document = self.explorer.document.read_untracked();
        let wanted = Range { from, to }.span(&document);
        let (mut triples, mut position) = (Vec::new(), document.utf16_offset(wanted.start));
        for token in document.tokens(wanted) {
            let visible = Span::new(token.span.start.max(wanted.start), token.span.end.min(wanted.end));
            let start = position;
            position += document.text()[visible.range()].encode_utf16().count() as u32;
            if !matches!(token.kind, TokenKind::Space | TokenKind::Punctuation) {
                triples.extend([
                    start,
                    position,
                    self.explorer.queries.read_value().paint(&document, token).index() as u32,
                ]);
            }
        }
        triples
    }

    #[wasm_bindgen(js_name = readableNames)]
    pub fn readable_names(&self, from: u32, to: u32) -> JsValue {
        let (document, queries) =
            (self.explorer.document.read_untracked(), self.explorer.queries.read_value());
        let wanted = Range { from, to }.span(&document);
        let tokens = if queries.demangles.get_untracked() { document.tokens(wanted) } else { Vec::new() };
        let name =
            |token: &Token| untrack(|| queries.stand_in(token.kind, &document.text()[token.span.range()]));
        let whole = tokens.iter().filter(|token| wanted.covers(token.span));
        to_js(
            &whole
                .filter_map(|token| Some((Range::of(&document, token.span), name(token)?)))
                .collect::<Vec<_>>(),
        )
    }

    /// `bounds` has pairs of start and end.
    pub fn hints(&self, bounds: &[u32]) -> JsValue {
        untrack(|| self.hints.within(self.explorer, bounds))
    }

    #[wasm_bindgen(js_name = awaitsHints)]
    pub fn awaits_hints(&self) -> bool {
        self.hints.is_awaiting()
    }

    pub fn fold(&self, line_start: u32) -> JsValue {
        let document = self.explorer.document.read_untracked();
        to_js(&document.fold_at(document.byte_offset(line_start)).map(|span| Range::of(&document, span)))
    }

    pub fn card(&self, position: u32) -> Promise {
        self.ask(assist::card_maker(), position)
    }

    pub fn complete(&self, position: u32) -> Promise {
        self.ask(assist::completer(), position)
    }

    #[wasm_bindgen(js_name = toggleBreakpoint)]
    pub fn toggle_breakpoint(&self, from: u32, to: u32) {
        let document = self.explorer.document.read_untracked();
        let tokens = document.tokens(Range { from, to }.span(&document));
        let opcode = tokens
            .iter()
            .find(|token| token.kind == TokenKind::Opcode)
            .filter(|_| self.explorer.layout.offers(View::Run));
        if let Some(node) = opcode.and_then(|token| document.node_at(token.span.start)) {
            self.session.toggle_breakpoint(node.id());
        }
    }

    pub fn hover(&self, position: Option<u32>) {
        self.explorer.hover(position.and_then(|position| self.find(position, Document::pointed_node)));
    }

    pub fn caret(&self, position: u32, is_by_edit: bool) {
        let select = if is_by_edit { Explorer::select_in_passing } else { Explorer::select };
        select(self.explorer, self.find(position, Document::caret_node), Pane::Source);
    }

    #[wasm_bindgen(js_name = showSelection)]
    pub fn show_selection(&self) -> bool {
        self.explorer.selected_in.set(Some(Pane::Details));
        self.explorer.selected.read_untracked().node().is_some()
    }

    #[wasm_bindgen(js_name = showCode)]
    pub fn show_code(&self) {
        self.explorer.select_first_instruction();
    }
}

/// Those of some things in text order that overlap a span.
fn overlapping<T>(all: &[T], span: impl Fn(&T) -> Span, wanted: Span) -> &[T] {
    let rest = &all[all.partition_point(|one| span(one).end <= wanted.start)..];
    &rest[..rest.partition_point(|one| span(one).start < wanted.end)]
}
