//! JSON through the browser's own parser, which spares the first download a second one.

use js_sys::JSON;
use serde::{Serialize, de::DeserializeOwned};
use serde_wasm_bindgen::Serializer;

pub fn parse<T: DeserializeOwned>(json: &str) -> Option<T> {
    serde_wasm_bindgen::from_value(JSON::parse(json).ok()?).ok()
}

pub fn stringify(value: &impl Serialize) -> Option<String> {
    JSON::stringify(&value.serialize(&Serializer::json_compatible()).ok()?).ok()?.as_string()
}
