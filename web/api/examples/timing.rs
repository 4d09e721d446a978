//! Times the parser inside WebAssembly, for `bench/page`. It is here to be built as the page and the package are.

use std::hint::black_box;

use ptxplore_core::Document;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = performance)]
    fn now() -> f64;
}

#[wasm_bindgen]
pub struct Subject(String);

#[wasm_bindgen]
impl Subject {
    #[wasm_bindgen(constructor)]
    pub fn new(text: String) -> Self {
        Self(text)
    }

    /// In milliseconds. Freeing the tree is not timed.
    pub fn parse(&self) -> f64 {
        let start = now();
        let _document = black_box(Document::parse(black_box(self.0.as_str())));
        now() - start
    }
}
