//! The WebAssembly of `ptxplore`: the library's exports, and everything that needs the instruction set.

use std::collections::BTreeMap;

use js_sys::{JsString, Object, Reflect};
use ptxplore_api::{DiagnosticRecord, Input, matching, records, require_match, text_within_limit, to_js};
use ptxplore_core::{
    Code,
    accesses::{Direction, Grade},
    anatomy::{Activity, BarrierKind},
    check::check_module,
    explain::{Explanation, Topic, answer},
    flow::EdgeKind,
    isa::{Class, Opcode, Role},
    records::{Graphs, Report, StatsWithReports},
    sim::{ElementType, FaultKind},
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

/// The members of each string union in the package's types. Only the package's build calls this.
#[wasm_bindgen]
pub fn vocabulary() -> Result<JsValue, JsValue> {
    macro_rules! names {
        ($enum:ty) => {
            Vec::from_iter(<$enum>::ALL.iter().map(|variant| variant.name()))
        };
    }
    let unions = BTreeMap::from([
        ("Activity", names!(Activity)),
        ("BarrierKind", names!(BarrierKind)),
        ("Code", names!(Code)),
        ("Direction", names!(Direction)),
        ("EdgeKind", names!(EdgeKind)),
        ("ElementType", names!(ElementType)),
        ("FaultKind", names!(FaultKind)),
        ("Field", names!(Field)),
        ("FindingKind", names!(FindingKind)),
        ("Grade", names!(Grade)),
        ("InstructionClass", names!(Class)),
        ("Kind", names!(Kind)),
        ("Opcode", names!(Opcode)),
        ("Role", names!(Role)),
    ]);
    to_js(&unions, &|offset| offset)
}
