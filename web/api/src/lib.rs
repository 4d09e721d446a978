//! The core's results as JavaScript values.
//!
//! Each file in `bin/` is the WebAssembly of one entry point of the package. It exports the functions of this
//! library, and any of its own. The TypeScript in `ts/` has checked the types of the arguments.

mod input;
mod plain;

use js_sys::{JsString, RangeError};
use ptxplore_core::{
    Diagnostic, Document, Fix, Related,
    print::{self, Style},
    records::Located,
    syntax::{Kind, Module, Node},
};
use serde::Serialize;
use wasm_bindgen::prelude::*;

pub use self::{
    input::{Input, matching, require_match, text_within_limit},
    plain::to_js,
};

/// A JavaScript heap that runs out ends the process or the tab, with no exception to catch.
const MAX_NODES: usize = 8_000_000;

#[derive(Serialize)]
struct Tree<'a> {
    modules: Vec<Module<'a>>,
    diagnostics: Vec<DiagnosticRecord<'a>>,
}

#[wasm_bindgen]
pub fn parse(text: &JsString, module: Option<f64>) -> Result<JsValue, JsValue> {
    let input = Input::new(text, module)?;
    if input.modules().flat_map(Module::nodes).flat_map(with_rows).nth(MAX_NODES).is_some() {
        let message = format!(
            "the tree has more than {} million nodes, too many to hold as JavaScript objects; \
             check, format, stats and cfg do take this text",
            MAX_NODES / 1_000_000
        );
        return Err(RangeError::new(&message).into());
    }
    let found =
        input.chosen().map_or_else(|| input.document.syntax_diagnostics(), Module::syntax_diagnostics);
    input.to_js(&Tree { modules: input.modules().collect(), diagnostics: records(&found, &input.document) })
}

/// Every node of an item, with the rows of its data runs.
fn with_rows(item: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let runs = item.descendants().filter(|node| node.kind() == Kind::DataRun);
    item.descendants().chain(runs.flat_map(Node::children).flat_map(Node::descendants))
}

#[wasm_bindgen]
pub fn format(text: &JsString, module: Option<f64>, is_compact: bool) -> Result<String, JsValue> {
    let input = Input::new(text, module)?;
    let style = if is_compact { Style::Compact } else { Style::Aligned };
    Ok(match input.chosen() {
        Some(module) => print::format_module(module, style),
        None => print::format(&input.document, style),
    })
}

#[derive(Serialize)]
pub struct DiagnosticRecord<'a> {
    #[serde(flatten)]
    located: Located<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    related: &'a Option<Related>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: &'a Option<Fix>,
}

pub fn records<'a>(diagnostics: &'a [Diagnostic], document: &Document) -> Vec<DiagnosticRecord<'a>> {
    let record = |found: &'a Diagnostic| DiagnosticRecord {
        located: Located::new(found, document),
        related: &found.related,
        fix: &found.fix,
    };
    diagnostics.iter().map(record).collect()
}
