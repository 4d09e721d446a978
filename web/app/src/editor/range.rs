//! The editor's units. UTF-16 positions and byte offsets meet here.

use ptxplore_core::{Document, Span};
use serde::Serialize;
use wasm_bindgen::JsValue;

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

    pub fn span(self, document: &Document) -> Span {
        Span::new(document.byte_offset(self.from), document.byte_offset(self.to))
    }
}

pub fn to_js(value: &impl Serialize) -> JsValue {
    serde_wasm_bindgen::to_value(value).unwrap_or_default()
}
