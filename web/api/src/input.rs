//! From a JavaScript string to a document.

use js_sys::{JsString, RangeError};
use ptxplore_core::{Document, limits::MAX_TEXT_BYTES, syntax::Module};
use serde::Serialize;
use wasm_bindgen::JsValue;

use crate::plain::to_js;

pub struct Input {
    pub document: Document,
    /// The index of the module that the caller picked.
    module: Option<usize>,
}

impl Input {
    /// Parses `text`. `module` counts from 1.
    pub fn new(text: &JsString, module: Option<f64>) -> Result<Self, RangeError> {
        let document = Document::parse(text_within_limit(text)?);
        let (count, number) = (document.modules().len(), module.map(|number| number as usize));
        if number.is_some_and(|number| number > count.max(1)) {
            return Err(RangeError::new(&format!("there is no such module: the text has {count}")));
        }
        Ok(Self { document, module: number.map(|number| number - 1) })
    }

    /// The module that the caller picked.
    pub fn chosen(&self) -> Option<Module<'_>> {
        self.document.module(self.module?)
    }

    /// That module, or else all of them.
    pub fn modules(&self) -> impl Iterator<Item = Module<'_>> {
        self.document.modules().filter(|module| self.module.is_none_or(|chosen| chosen == module.index()))
    }

    /// A result about this input, as a JavaScript value.
    pub fn to_js(&self, value: &impl Serialize) -> Result<JsValue, JsValue> {
        if self.document.text().is_ascii() {
            to_js(value, &|offset| offset)
        } else {
            to_js(value, &|offset| self.document.utf16_offset(offset))
        }
    }
}

/// The text as UTF-8. A lone surrogate becomes U+FFFD, which is one UTF-16 unit too, so no offset moves.
pub fn text_within_limit(text: &JsString) -> Result<String, RangeError> {
    // Each unit takes a byte or more, so most texts that are too long need not be copied.
    (text.length() as usize <= MAX_TEXT_BYTES)
        .then(|| String::from(text))
        .filter(|text| text.len() <= MAX_TEXT_BYTES)
        .ok_or_else(|| {
            RangeError::new(&format!("the text is longer than {} MiB as UTF-8", MAX_TEXT_BYTES >> 20))
        })
}
