//! From a JavaScript string to a document.

use std::ops::Deref;

use js_sys::{JsString, RangeError};
use ptxplore_core::{Document, is_known_as, limits::MAX_TEXT_BYTES, syntax::Module};
use serde::Serialize;
use wasm_bindgen::JsValue;

use crate::plain::to_js;

/// `Text` is a [`Document`], or an analysis of one.
pub struct Input<Text = Box<Document>> {
    pub document: Text,
    /// The index of the module that the caller picked.
    module: Option<usize>,
}

impl Input {
    /// Parses `text`. `module` counts from 1.
    pub fn new(text: &JsString, module: Option<f64>) -> Result<Self, RangeError> {
        Self::within(text, module, Box::new)
    }
}

impl<Text: Deref<Target = Document>> Input<Text> {
    /// The same, for a document inside whatever `hold` makes.
    pub fn within(
        text: &JsString,
        module: Option<f64>,
        hold: fn(Document) -> Text,
    ) -> Result<Self, RangeError> {
        let document = Document::parse(text_within_limit(text)?);
        let (count, number) = (document.modules().len(), module.map(|number| number as usize));
        if number.is_some_and(|number| number > count.max(1)) {
            return Err(RangeError::new(&format!("there is no such module: the text has {count}")));
        }
        Ok(Self { document: hold(document), module: number.map(|number| number - 1) })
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

/// Whether a function is the one that the caller named, if it named any.
pub fn matching(wanted: &Option<String>) -> impl Fn(&str) -> bool {
    move |name| wanted.as_ref().is_none_or(|wanted| is_known_as(name, wanted))
}

pub fn require_match(wanted: &Option<String>, is_found: bool) -> Result<(), RangeError> {
    match wanted {
        Some(wanted) if !is_found => Err(RangeError::new(&format!("no function is named `{wanted}`"))),
        _ => Ok(()),
    }
}
