//! The bindings of `ts/editor.ts`.

use wasm_bindgen::prelude::*;

#[wasm_bindgen(raw_module = "./editor.js")]
extern "C" {
    #[wasm_bindgen(js_name = adoptRules)]
    pub fn adopt_rules(element: &web_sys::Element, rules: &str);

    #[wasm_bindgen(js_name = nextTurn)]
    pub async fn next_turn();

    #[derive(Clone)]
    pub type Editor;

    #[wasm_bindgen(constructor)]
    pub fn new(parent: &web_sys::HtmlElement, host: JsValue, is_read_only: bool, placeholder: &str)
    -> Editor;
    #[wasm_bindgen(method, js_name = isWritable)]
    pub fn is_writable(this: &Editor) -> bool;
    #[wasm_bindgen(method, js_name = catchUp)]
    pub fn catch_up(this: &Editor);
    #[wasm_bindgen(method)]
    pub fn load(this: &Editor, text: &str);
    #[wasm_bindgen(method)]
    pub fn replace(this: &Editor, from: u32, to: u32, insert: &str);
    #[wasm_bindgen(method, js_name = showLinked)]
    pub fn show_linked(this: &Editor, ranges: JsValue);
    #[wasm_bindgen(method, js_name = showSelected)]
    pub fn show_selected(this: &Editor, ranges: JsValue);
    #[wasm_bindgen(method, js_name = refreshMarks)]
    pub fn refresh_marks(this: &Editor);
    #[wasm_bindgen(method, js_name = refreshHints)]
    pub fn refresh_hints(this: &Editor);
    #[wasm_bindgen(method, js_name = showCurrent)]
    pub fn show_current(this: &Editor, ranges: JsValue);
    #[wasm_bindgen(method, js_name = showBlamed)]
    pub fn show_blamed(this: &Editor, ranges: JsValue);
    #[wasm_bindgen(method, js_name = showDimmed)]
    pub fn show_dimmed(this: &Editor, ranges: JsValue);
    #[wasm_bindgen(method)]
    pub fn press(this: &Editor, key: &str, has_command_key: bool);
    #[wasm_bindgen(method, js_name = showBreakpoints)]
    pub fn show_breakpoints(this: &Editor, positions: Vec<u32>);
    #[wasm_bindgen(method)]
    pub fn hide(this: &Editor, bounds: Vec<u32>);
    #[wasm_bindgen(method, js_name = showProblems)]
    pub fn show_problems(this: &Editor, problems: JsValue);
    #[wasm_bindgen(method)]
    pub fn reveal(this: &Editor, position: u32);
    #[wasm_bindgen(method, js_name = selectedText)]
    pub fn selected_text(this: &Editor) -> Vec<u32>;
    #[wasm_bindgen(method, js_name = selectText)]
    pub fn select_text(this: &Editor, from: u32, to: u32);
    #[wasm_bindgen(method, js_name = stepHistory)]
    pub fn step_history(this: &Editor, is_redo: bool);
    #[wasm_bindgen(method)]
    pub fn focus(this: &Editor);
    #[wasm_bindgen(method)]
    pub fn destroy(this: &Editor);
}
