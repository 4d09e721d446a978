//! What the editor asks of the core.

use js_sys::Promise;
use leptos::prelude::*;
use ptxplore_core::{
    Document, Span,
    syntax::{Node, NodeId, Token, TokenKind},
};
use ptxplore_web::paint::Paint;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::future_to_promise;

use super::{
    assist::{self, Assistant},
    range::{Range, to_js},
};
use crate::{
    later::Unavailable,
    layout::{Pane, View},
    model::anchor::{caret_node, pointed_node},
    session::Session,
    state::Explorer,
};

/// The `Host` of `ts/host.ts`.
#[wasm_bindgen]
pub struct Host {
    explorer: Explorer,
    session: Session,
}

impl Host {
    pub fn new(session: Session) -> Self {
        Self { explorer: session.explorer, session }
    }

    /// An assistant that cannot be downloaded has nothing to say.
    fn ask(
        &self,
        assistant: impl Future<Output = Result<Assistant, Unavailable>> + 'static,
        position: u32,
    ) -> Promise {
        let Explorer { document, knowledge, .. } = self.explorer;
        future_to_promise(async move {
            let answer = assistant.await.ok().and_then(|answer| {
                document.try_with_untracked(|document| answer(document, &knowledge.read_value(), position))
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
    pub fn edit(&self, from: u32, to: u32, insert: &str, is_rewrite: bool) -> Option<u32> {
        let (span, length) = self
            .explorer
            .document
            .with_untracked(|document| (Range { from, to }.span(document), document.text().len()));
        let replaces_everything = span.len() as usize == length && length > 1 && !is_rewrite;
        if replaces_everything {
            self.session.flush();
        }
        if let Err(error) = self.explorer.edit(span, insert) {
            self.explorer.notice.set(Some(format!("That edit was not made: {error}.")));
            return None;
        }
        self.session.edited(replaces_everything);
        Some(self.explorer.document.read_untracked().utf16_offset(u32::MAX))
    }

    pub fn reset(&self, text: String) {
        self.explorer.replace(Document::parse(text));
        self.session.edited(false);
    }

    #[wasm_bindgen(js_name = tokenClasses)]
    pub fn token_classes(&self) -> Vec<String> {
        Paint::all().map(Paint::css_class).collect()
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
                    self.explorer.knowledge.read_value().paint(&document, token).index() as u32,
                ]);
            }
        }
        triples
    }

    #[wasm_bindgen(js_name = readableNames)]
    pub fn readable_names(&self, from: u32, to: u32) -> JsValue {
        let (document, knowledge) =
            (self.explorer.document.read_untracked(), self.explorer.knowledge.read_value());
        let wanted = Range { from, to }.span(&document);
        let tokens = if knowledge.demangles.get_untracked() { document.tokens(wanted) } else { Vec::new() };
        let name =
            |token: &Token| untrack(|| knowledge.stand_in(token.kind, &document.text()[token.span.range()]));
        let whole = tokens.iter().filter(|token| wanted.covers(token.span));
        to_js(
            &whole
                .filter_map(|token| Some((Range::of(&document, token.span), name(token)?)))
                .collect::<Vec<_>>(),
        )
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
        opcode
            .and_then(|token| document.node_at(token.span.start))
            .inspect(|&node| self.explorer.running.toggle_breakpoint(node));
    }

    pub fn hover(&self, position: Option<u32>) {
        self.explorer.hover(position.and_then(|position| self.find(position, pointed_node)));
    }

    pub fn caret(&self, position: u32) {
        self.explorer.select(self.find(position, caret_node), Pane::Source);
    }
}
