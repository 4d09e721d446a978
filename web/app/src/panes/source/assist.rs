//! Hover cards and completion, as `ts/assist.ts` takes them.

use leptos::prelude::untrack;
use ptxplore_core::{Document, explain::complete};
use serde::Serialize;
use wasm_bindgen::JsValue;

use crate::{
    editor::{Range, to_js},
    lazy::lazy,
    model::{inspection::card, queries::Queries},
};

/// Answers for a position in the editor's units.
pub type Assistant = fn(&Document, &Queries, u32) -> JsValue;

lazy!(tools, pub card_maker: Assistant = card_at);
lazy!(tools, pub completer: Assistant = words_at);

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

fn card_at(document: &Document, queries: &Queries, position: u32) -> JsValue {
    to_js(&document.pointed_node(document.byte_offset(position)).and_then(|node| {
        let (title, paragraphs) = untrack(|| card(node, queries))?;
        // The card of a whole directive belongs to the word under the pointer.
        let Range { from, to } = if node.has_children() {
            Range { from: position, to: position + 1 }
        } else {
            Range::of(document, node.span())
        };
        Some(Card { from, to, title, paragraphs })
    }))
}

fn words_at(document: &Document, _: &Queries, position: u32) -> JsValue {
    to_js(&complete(document, document.byte_offset(position)).map(|found| Words {
        from: document.utf16_offset(found.span.start),
        words: found.words.into_iter().map(|word| (word.text, word.meaning)).collect(),
    }))
}
