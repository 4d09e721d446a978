//! Reading the examples and the user's files.

use js_sys::{Error, Promise, Uint8Array};
use leptos::prelude::window;
use ptxplore_core::limits::MAX_TEXT_BYTES;
use serde::Deserialize;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::Response;

use crate::json;

#[derive(Clone, Debug, Deserialize)]
pub struct Example {
    pub id: String,
    pub title: String,
    pub description: String,
    /// The name of the view that it opens in, if it asks for one.
    pub view: Option<String>,
}

pub fn examples() -> Vec<Example> {
    json::parse(include_str!("../../../../public/examples/index.json")).unwrap_or_default()
}

pub async fn fetch_text(url: String) -> Result<String, String> {
    let offline = |_| "it could not be downloaded. Check the connection, and try again";
    let response = Response::from(JsFuture::from(window().fetch_with_str(&url)).await.map_err(offline)?);
    if !response.ok() {
        return Err(format!("the server answered {}", response.status()));
    }
    Ok(JsFuture::from(response.text().map_err(offline)?)
        .await
        .map_err(offline)?
        .as_string()
        .unwrap_or_default())
}

pub async fn read_file(file: &gloo::file::File) -> Result<String, String> {
    if file.size() > MAX_TEXT_BYTES as u64 {
        return Err(format!("it is larger than the limit of {} MiB", MAX_TEXT_BYTES >> 20));
    }
    let bytes = JsFuture::from(read_as_utf8(file.as_ref()))
        .await
        .map_err(|error| String::from(Error::from(error).message()))?;
    String::from_utf8(Uint8Array::from(bytes).to_vec()).map_err(|error| error.to_string())
}

#[wasm_bindgen(raw_module = "./editor.js")]
extern "C" {
    #[wasm_bindgen(js_name = readAsUtf8)]
    fn read_as_utf8(file: &web_sys::Blob) -> Promise;
}
