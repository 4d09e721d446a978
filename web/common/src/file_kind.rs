//! Classifying an opened file as PTX, source, launch or log, so that only PTX replaces the open text.

use ptxplore_core::{
    Diagnostic, Document,
    cost::{Complaint, is_listing},
    summary::Assembled,
};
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
    let is_report = |text| Assembled::is_log(text) || is_listing(text) || !Complaint::read(text).is_empty();
    match document.why_not_ptx() {
        // A listing has directives, and a complaint may quote an instruction.
        _ if document.may_be_wrapped()
            && document.modules().all(|it| it.is_snippet())
            && is_report(document.text()) =>
        {
            Ok(FileKind::Log)
        }
        None => Ok(FileKind::Ptx),
        Some(_) if is_report(document.text()) => Ok(FileKind::Log),
        Some(why) => Err(advice(why)),
    }
}

/// A diagnostic's message with its help.
pub fn advice(why: Diagnostic) -> String {
    why.help.map_or(why.message.clone(), |help| format!("{}; {help}", why.message))
}

/// The names of the kernels that a source in CUDA C++ or Python may define.
pub fn kernel_names(source: &str) -> impl Iterator<Item = &str> {
    let headers = ["__global__", "def "].into_iter().flat_map(|keyword| source.split(keyword).skip(1));
    headers.filter_map(|header| {
        let before_parentheses = header.split('(').take(3).map(str::trim_end);
        let mut names = before_parentheses
            .filter_map(|it| it.rsplit(|it: char| !it.is_alphanumeric() && it != '_').next());
        names.find(|name| !name.is_empty() && !name.starts_with("__"))
    })
}
