//! The WebAssembly that `ptxplore` loads on first use: the interpreter, and the analyses of values.

use std::{cell::LazyCell, sync::Arc};

use js_sys::{JsString, RangeError, TypeError, Uint8Array};
use ptxplore_api::{Input, matching, require_match, to_js};
use ptxplore_core::{
    Analysis, Build, Span,
    accesses::Setting,
    anatomy::MAX_ANATOMY_INSTRUCTIONS,
    check::check_module,
    records::{AccessReport, AnatomyReport, DiffReport, RunReport},
    sim::{Array, Launch, Machine, Options, ParameterUse, Until},
    syntax::{Module, ast::Function},
};
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

fn main() {}

fn read(text: &JsString, module: Option<f64>) -> Result<Input<Analysis>, RangeError> {
    Input::within(text, module, Analysis::new)
}

/// The one kernel of that name, or the only one. A dump has it for several targets, and the first is taken.
fn kernel<'a>(
    input: &'a Input<Analysis>,
    wanted: &Option<String>,
) -> Result<(Module<'a>, Function<'a>), RangeError> {
    let functions =
        input.modules().flat_map(|module| module.functions().map(move |function| (module, function)));
    let all: Vec<_> =
        functions.filter(|(_, function)| function.is_entry() && function.body().is_some()).collect();
    let exact = all.iter().find(|(_, kernel)| Some(kernel.name()) == wanted.as_deref());
    let found: Vec<_> = all.iter().filter(|(_, kernel)| matching(wanted)(kernel.name())).collect();
    let only = found.first().filter(|first| found.iter().all(|(_, kernel)| kernel.name() == first.1.name()));
    exact.or(only.copied()).copied().ok_or_else(|| {
        let names = Vec::from_iter(all.iter().map(|(_, kernel)| format!("`{}`", kernel.name()))).join(", ");
        RangeError::new(&if all.is_empty() {
            "the text has no kernel".into()
        } else {
            format!("choose one of the kernels {names}")
        })
    })
}

/// A launch's JSON, in which an argument may be a bare number as a string.
fn launch(json: &str, kernel: Function<'_>) -> Result<Launch, TypeError> {
    let refusal = |error: serde_json::Error| TypeError::new(&error.to_string());
    let mut launch: Value = serde_json::from_str(json).map_err(refusal)?;
    launch["kernel"] = kernel.name().into();
    let parameters = LazyCell::new(|| ParameterUse::all(kernel).finish());
    for (index, argument) in
        launch.get_mut("args").and_then(Value::as_array_mut).into_iter().flatten().enumerate()
    {
        if let Value::String(number) = argument {
            let unknown = format!(
                "the kernel does not tell the type of `args[{index}]`: give it as in `{{ type: \"f32\", value: 2 }}`"
            );
            let element_type = parameters.get(index).and_then(|parameter| parameter.number_type(number));
            let element_type = element_type.ok_or_else(|| TypeError::new(&unknown))?;
            *argument = json!({ "type": element_type, "value": number });
        }
    }
    serde_json::from_value(launch).map_err(refusal)
}

fn setting(json: Option<String>, kernel: Function<'_>) -> Result<Setting, TypeError> {
    let Some(json) = json else { return Ok(Setting::default()) };
    launch(&json, kernel)?.setting(kernel).map_err(|error| TypeError::new(&error.message))
}

/// Each of `memory` is the buffer of the launch at its place, and is changed in place. Gives the report, and whether the run is clean.
#[wasm_bindgen]
pub fn run(
    text: &JsString,
    module: Option<f64>,
    wanted: Option<String>,
    json: &str,
    memory: Vec<Uint8Array>,
    has_profile: bool,
    max_steps: Option<f64>,
) -> Result<Vec<JsValue>, JsValue> {
    let input = read(text, module)?;
    let (module, kernel) = kernel(&input, &wanted)?;
    let mut launch = launch(json, kernel)?;
    let buffers: Vec<_> =
        launch.extra_buffers.iter().map(|buffer| (buffer.name.clone(), buffer.element_type)).collect();
    let contents = |name: &str| {
        let ((_, element_type), bytes) =
            buffers.iter().zip(&memory).find(|((own, _), _)| own == name).ok_or("no such array")?;
        Ok(Array::new(
            *element_type,
            &[u64::from(bytes.length()) / element_type.size() as u64],
            Arc::new(bytes.to_vec()),
        ))
    };
    let mut options = Options::default();
    options.most_steps = max_steps.map_or(options.most_steps, |steps| steps as u64);
    let machine = launch.attach(contents).and_then(|()| Machine::new(module, &launch, options));
    let mut machine = machine.map_err(|error| {
        let line = error.span.map(|span| format!("line {}: ", input.document.position(span.start).line));
        let message = line.unwrap_or_default() + &error.message;
        match check_module(module).iter().any(|found| found.is_error() && Some(found.span) == error.span) {
            true => JsValue::from(js_sys::SyntaxError::new(&message)),
            false => TypeError::new(&message).into(),
        }
    })?;
    machine.run(Until::End, u64::MAX);
    let mut report = RunReport::new(&input.document, &launch, &machine, has_profile);
    for contents in report.take_buffers() {
        let own = buffers.iter().zip(&memory).find(|((name, _), _)| name == contents.name);
        own.inspect(|(_, bytes)| bytes.copy_from(contents.bytes));
    }
    Ok(vec![input.to_js(&report)?, (machine.is_finished() && !machine.has_hazard()).into()])
}

#[wasm_bindgen]
pub fn accesses(
    text: &JsString,
    module: Option<f64>,
    wanted: Option<String>,
    json: Option<String>,
) -> Result<JsValue, JsValue> {
    let input = read(text, module)?;
    if json.is_some() {
        let (_, kernel) = kernel(&input, &wanted)?;
        return input.to_js(&AccessReport::of([kernel], &setting(json, kernel)?));
    }
    let functions =
        input.modules().flat_map(Module::functions).filter(|function| matching(&wanted)(function.name()));
    let report = AccessReport::of(functions, &Setting::default());
    require_match(&wanted, !report.functions.is_empty())?;
    input.to_js(&report)
}

#[wasm_bindgen]
pub fn anatomy(
    text: &JsString,
    module: Option<f64>,
    wanted: Option<String>,
    json: Option<String>,
) -> Result<JsValue, JsValue> {
    let input = read(text, module)?;
    let (_, kernel) = kernel(&input, &wanted)?;
    let too_large =
        || RangeError::new(&format!("an anatomy takes up to {MAX_ANATOMY_INSTRUCTIONS} instructions"));
    let anatomy =
        input.document.anatomy(kernel.node(), setting(json, kernel)?).finish().ok_or_else(too_large)?;
    input.to_js(&AnatomyReport::new(kernel.name(), &anatomy))
}

#[wasm_bindgen]
pub fn lift(text: &JsString, module: Option<f64>, wanted: Option<String>) -> Result<String, JsValue> {
    let input = read(text, module)?;
    let is_wanted = |function: Function<'_>| matching(&wanted)(function.name());
    let modules: Vec<_> =
        input.modules().filter(|module| wanted.is_none() || module.functions().any(is_wanted)).collect();
    require_match(&wanted, !modules.is_empty())?;
    match modules[..] {
        [] => Ok(String::new()),
        [module] => Ok(input.document.module_code(module, is_wanted).finish().to_string()),
        _ => Err(RangeError::new("each module is a file of its own: choose one with `module`").into()),
    }
}

#[wasm_bindgen]
pub fn diff(old: &JsString, new: &JsString, module: Option<f64>) -> Result<JsValue, JsValue> {
    let inputs = [read(old, module)?, read(new, module)?];
    let builds = inputs.each_ref().map(|input| Build { analysis: &input.document, assembled: &[] });
    let report = DiffReport::new(builds, inputs.each_ref().map(|input| input.modules().collect()), &[]);
    let record =
        report.record(|text, span| Span::new(text.utf16_offset(span.start), text.utf16_offset(span.end)));
    to_js(&record, &|offset| offset)
}
