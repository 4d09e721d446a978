//! Classifying an opened file as PTX, source, launch or log, so that only PTX replaces the open text.

use ptxplore_core::{Document, summary::Assembled};
use serde::{Deserialize, de::IgnoredAny};

/// The file extensions of the languages that compile to PTX.
const SOURCE_EXTENSIONS: [&str; 21] = [
    "cu", "cuh", "c", "cc", "cpp", "cxx", "h", "hh", "hpp", "hxx", "inl", "cl", "py", "rs", "jl", "mojo",
    "cuf", "f", "f90", "slang", "zig",
];

/// Recognises a launch. JSON with `args` but no `block` counts too, so that the Run pane can report the missing
/// field.
#[derive(Deserialize)]
struct LaunchProbe {
    block: Option<IgnoredAny>,
    args: Option<IgnoredAny>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Ptx,
    Source,
    Launch,
    Log,
}

/// Whether a file is meant to hold an array, and so is no text. An archive counts, so that it is refused as one.
pub fn is_array(name: &str) -> bool {
    name.rsplit_once('.')
        .is_some_and(|(_, extension)| ["npy", "npz"].iter().any(|it| extension.eq_ignore_ascii_case(it)))
}

/// Classifies a file by its extension, or returns `None`. The extension comes first, since a source may hold
/// PTX in a string.
pub fn by_name(name: &str, text: &str) -> Option<Result<FileKind, String>> {
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension).to_ascii_lowercase();
    // Serde would read a list as the fields in their order.
    let object = if extension == "json" && !text.trim_start().starts_with('[') { text } else { "{}" };
    match serde_json::from_str::<LaunchProbe>(object) {
        _ if text.trim().is_empty() => Some(Err("it is empty".into())),
        _ if SOURCE_EXTENSIONS.contains(&extension.as_str()) => Some(Ok(FileKind::Source)),
        _ if extension != "json" => None,
        Ok(launch) if launch.block.or(launch.args).is_some() => Some(Ok(FileKind::Launch)),
        Err(error) if !error.is_data() => Some(Err(format!("it is not valid JSON: {error}"))),
        _ => Some(Err("this JSON is not a launch, which has a `block` and `args`".into())),
    }
}

/// Classifies any other file by its contents, or says why it cannot be used.
pub fn by_contents(document: &Document) -> Result<FileKind, String> {
    match document.why_not_ptx() {
        None => Ok(FileKind::Ptx),
        Some(_) if Assembled::is_log(document.text()) => Ok(FileKind::Log),
        Some(why) => Err(why.help.map_or(why.message.clone(), |help| format!("{}; {help}", why.message))),
    }
}
