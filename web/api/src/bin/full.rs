//! The WebAssembly of `ptxplore`: the library's exports, and everything that needs the instruction set.

use std::collections::BTreeMap;

use js_sys::{JsString, Object, RangeError, Reflect};
use ptxplore_api::{DiagnosticRecord, Input, records, text_within_limit, to_js};
use ptxplore_core::{
    Code,
    check::check_module,
    explain::{Explanation, Topic, answer},
    flow::EdgeKind,
    is_known_as,
    isa::{Class, Opcode, Role},
    records::{Graphs, Report, StatsWithReports},
    stats::Stats,
    summary::FindingKind,
    syntax::{Field, Kind},
};
use serde::Serialize;
use wasm_bindgen::prelude::*;

fn main() {}

#[wasm_bindgen]
pub fn check(text: &JsString, module: Option<f64>) -> Result<JsValue, JsValue> {
    let input = Input::new(text, module)?;
    let found = input.chosen().map_or_else(|| ptxplore_core::check::check(&input.document), check_module);
    input.to_js(&records(&found, &input.document))
}

#[derive(Serialize)]
struct AnswerRecord<'a> {
    instructions: &'a [Explanation],
    topic: &'a Option<Topic>,
    errors: Vec<DiagnosticRecord<'a>>,
}

#[wasm_bindgen]
pub fn explain(text: &JsString) -> Result<JsValue, JsValue> {
    let answer = answer(&text_within_limit(text)?);
    let record = AnswerRecord {
        instructions: &answer.instructions,
        topic: &answer.topic,
        errors: records(&answer.errors, &answer.document),
    };
    let is_moved = |offset| answer.added_semicolon.is_some_and(|added| added < offset);
    to_js(&record, &|offset| answer.document.utf16_offset(offset) - u32::from(is_moved(offset)))
}

#[wasm_bindgen]
pub fn stats(text: &JsString, module: Option<f64>, wanted: Option<String>) -> Result<JsValue, JsValue> {
    let input = Input::new(text, module)?;
    let mut reports = Report::all(input.modules(), matching(&wanted)).peekable();
    require_match(&wanted, reports.peek().is_some())?;
    let stats = Stats::of(input.modules());
    let result = input.to_js(&StatsWithReports::new(&stats, reports))?;
    // Assigning a count to `__proto__`, as the serialiser does, would lose it.
    let opcodes = Object::from_entries(&input.to_js(&Vec::from_iter(&stats.opcodes))?)?;
    Reflect::set(&result, &"opcodes".into(), &opcodes)?;
    Ok(result)
}

#[wasm_bindgen]
pub fn cfg(text: &JsString, module: Option<f64>, wanted: Option<String>) -> Result<JsValue, JsValue> {
    let input = Input::new(text, module)?;
    let graphs = Graphs::of(input.modules(), matching(&wanted));
    require_match(&wanted, !graphs.functions.is_empty())?;
    input.to_js(&graphs)
}

fn matching(wanted: &Option<String>) -> impl Fn(&str) -> bool {
    move |name| wanted.as_ref().is_none_or(|wanted| is_known_as(name, wanted))
}

fn require_match(wanted: &Option<String>, is_found: bool) -> Result<(), RangeError> {
    match wanted {
        Some(wanted) if !is_found => Err(RangeError::new(&format!("no function is named `{wanted}`"))),
        _ => Ok(()),
    }
}

/// The members of each string union in the package's types. Only the package's build calls this.
#[wasm_bindgen]
pub fn vocabulary() -> Result<JsValue, JsValue> {
    macro_rules! names {
        ($enum:ty) => {
            Vec::from_iter(<$enum>::ALL.iter().map(|variant| variant.name()))
        };
    }
    let unions = BTreeMap::from([
        ("Code", names!(Code)),
        ("EdgeKind", names!(EdgeKind)),
        ("Field", names!(Field)),
        ("FindingKind", names!(FindingKind)),
        ("InstructionClass", names!(Class)),
        ("Kind", names!(Kind)),
        ("Opcode", names!(Opcode)),
        ("Role", names!(Role)),
    ]);
    to_js(&unions, &|offset| offset)
}
