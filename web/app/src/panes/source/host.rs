//! What the editor asks of the core. UTF-16 positions and byte offsets meet here and nowhere else.

use leptos::prelude::*;
use ptxplore_core::{
    Document, Span,
    explain::complete,
    syntax::{Node, NodeId, Token, TokenKind},
};
use ptxplore_web::paint::Paint;
use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::{
    layout::{Pane, View},
    model::{
        anchor::{caret_node, pointed_node},
        inspection::card,
    },
    session::Session,
    state::Explorer,
};

/// A span in the editor's units.
#[derive(Clone, Copy, Serialize)]
pub struct Range {
    pub from: u32,
    pub to: u32,
}

impl Range {
    pub fn of(document: &Document, span: Span) -> Self {
        Self { from: document.utf16_offset(span.start), to: document.utf16_offset(span.end) }
    }

    fn span(self, document: &Document) -> Span {
        Span::new(document.byte_offset(self.from), document.byte_offset(self.to))
    }
}

#[derive(Serialize)]
struct Card {
    from: u32,
    to: u32,
    title: String,
    paragraphs: Vec<String>,
}

#[derive(Serialize)]
struct Words {
    from: u32,
    words: Vec<(String, String)>,
}

pub fn to_js(value: &impl Serialize) -> JsValue {
    serde_wasm_bindgen::to_value(value).unwrap_or_default()
}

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

    pub fn card(&self, position: u32) -> JsValue {
        let document = self.explorer.document.read_untracked();
        to_js(&pointed_node(&document, document.byte_offset(position)).and_then(|node| {
            let (title, paragraphs) = untrack(|| card(node, &self.explorer.knowledge.read_value()))?;
            // The card of a whole directive belongs to the word under the pointer.
            let Range { from, to } = if node.has_children() {
                Range { from: position, to: position + 1 }
            } else {
                Range::of(&document, node.span())
            };
            Some(Card { from, to, title, paragraphs })
        }))
    }

    pub fn complete(&self, position: u32) -> JsValue {
        let document = self.explorer.document.read_untracked();
        to_js(&complete(&document, document.byte_offset(position)).map(|found| Words {
            from: document.utf16_offset(found.span.start),
            words: found.words.into_iter().map(|word| (word.text, word.meaning)).collect(),
        }))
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
