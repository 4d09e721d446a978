//! Reading the examples and the user's files.

use ptxplore_core::limits::MAX_TEXT_BYTES;
use serde::Deserialize;

#[derive(Clone, Debug, Deserialize)]
pub struct Example {
    pub id: String,
    pub title: String,
    pub description: String,
}

pub fn examples() -> Vec<Example> {
    serde_json::from_str(include_str!("../../../../public/examples/index.json")).unwrap_or_default()
}

pub async fn fetch_text(url: String) -> Result<String, String> {
    let response = gloo::net::http::Request::get(&url).send().await.map_err(|error| error.to_string())?;
    if !response.ok() {
        return Err(format!("the server answered {}", response.status()));
    }
    response.text().await.map_err(|error| error.to_string())
}

pub async fn read_file(file: gloo::file::File) -> Result<String, String> {
    if file.size() > MAX_TEXT_BYTES as u64 {
        return Err(format!("it is larger than the limit of {} MB", MAX_TEXT_BYTES >> 20));
    }
    gloo::file::futures::read_as_text(&file).await.map_err(|error| error.to_string())
}
