//! Telling what a file is for, so that only PTX replaces PTX.

use ptxplore_core::{Document, summary::Assembled};
use serde::{Deserialize, de::IgnoredAny};

/// Of the languages that compile to PTX.
const SOURCE_ENDINGS: [&str; 21] = [
    "cu", "cuh", "c", "cc", "cpp", "cxx", "h", "hh", "hpp", "hxx", "inl", "cl", "py", "rs", "jl", "mojo",
    "cuf", "f", "f90", "slang", "zig",
];

/// Every launch has a `block`. With `args`, one that lacks it is told so in the Run pane.
#[derive(Deserialize)]
struct Launch {
    block: Option<IgnoredAny>,
    args: Option<IgnoredAny>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Ptx,
    Source,
    Launch,
    Log,
}

/// The purpose of a file that needs no parsing to tell. A source may hold PTX in a string, so its name counts first.
pub fn by_name(name: &str, text: &str) -> Option<Result<Purpose, String>> {
    let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending).to_ascii_lowercase();
    // Serde would read a list as the fields in their order.
    let object = if ending == "json" && !text.trim_start().starts_with('[') { text } else { "{}" };
    match serde_json::from_str::<Launch>(object) {
        _ if text.trim().is_empty() => Some(Err("it is empty".into())),
        _ if SOURCE_ENDINGS.contains(&ending.as_str()) => Some(Ok(Purpose::Source)),
        _ if ending != "json" => None,
        Ok(launch) if launch.block.or(launch.args).is_some() => Some(Ok(Purpose::Launch)),
        Err(error) if !error.is_data() => Some(Err(format!("it is not valid JSON: {error}"))),
        _ => Some(Err("this JSON is not a launch, which has a `block` and `args`".into())),
    }
}

/// The purpose of any other file, or why it has none.
pub fn by_contents(document: &Document) -> Result<Purpose, String> {
    match document.why_not_ptx() {
        None => Ok(Purpose::Ptx),
        Some(_) if Assembled::is_log(document.text()) => Ok(Purpose::Log),
        Some(why) => Err(why.help.map_or(why.message.clone(), |help| format!("{}; {help}", why.message))),
    }
}
