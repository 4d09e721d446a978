//! Demangling one name.

use alloc::string::String;
use core::fmt::{self, Write};

use cpp_demangle::{DemangleOptions, Symbol};

/// A mangled name can expand exponentially, so longer results are given up.
const MAX_NAME_BYTES: usize = 1 << 16;

/// A name as its programmer would write it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Demangled {
    /// With return type, template arguments and parameters: `void ns::sum<float>(float*)`.
    pub full: String,
    /// The function's own name, with `<…>` for any template arguments: `sum<…>`.
    pub short: String,
}

impl Demangled {
    /// Whether `wanted` is this name in full or in short.
    pub fn is_known_as(&self, wanted: &str) -> bool {
        self.full == wanted || self.short == wanted || self.short.trim_end_matches("<…>") == wanted
    }
}

/// Demangles a C++ or Rust name. Any other name gives `None`.
///
/// ```
/// let name = ptxplore_core::demangle("_ZN2ns3sumIfEEvPT_").unwrap();
/// assert_eq!(name.full, "void ns::sum<float>(float*)");
/// assert_eq!(name.short, "sum<…>");
/// ```
pub fn demangle(name: &str) -> Option<Demangled> {
    // A parameter is named after its function.
    let stem = name.trim_end_matches(|character: char| character.is_ascii_digit()).strip_suffix("_param_");
    match stem.and_then(|stem| Some((demangle_whole(stem)?, &name[stem.len()..]))) {
        Some((function, suffix)) => {
            Some(Demangled { full: function.full + suffix, short: function.short + suffix })
        }
        None => demangle_whole(name),
    }
}

/// Whether a name has the prefix of a C++ or Rust mangled name. If not, [`demangle`] returns `None`.
///
/// This test is cheap, and does not link the demanglers into a program.
pub fn looks_mangled(name: &str) -> bool {
    name.starts_with("_Z") || name.starts_with("_R")
}

/// Whether `wanted` is this name as typed, or demangled in full or in short.
///
/// ```
/// assert!(ptxplore_core::is_known_as("_ZN2ns3sumIfEEvPT_", "sum"));
/// ```
pub fn is_known_as(name: &str, wanted: &str) -> bool {
    name == wanted || demangle(name).is_some_and(|name| name.is_known_as(wanted))
}

fn demangle_whole(name: &str) -> Option<Demangled> {
    path_and_full(name).map(|(path, full)| Demangled { short: last_component(&path), full })
}

/// A name without its return type and parameters, and with them.
pub(super) fn path_and_full(name: &str) -> Option<(String, String)> {
    if name.len() > MAX_NAME_BYTES || !looks_mangled(name) {
        return None;
    }
    if let Some(rust) = rustc_demangle::try_demangle(name).ok().filter(|_| is_rust(name)) {
        let mut output = BoundedWriter(String::new());
        let full = write!(output, "{rust:#}").ok().map(|()| output.0)?;
        return Some((full.clone(), full));
    }
    let symbol = Symbol::new(name.strip_prefix("_Z").map(|_| name)?).ok()?;
    let print = |options: DemangleOptions| {
        let mut output = BoundedWriter(String::new());
        symbol.structured_demangle(&mut output, &options).ok().map(|()| output.0)
    };
    let path = print(DemangleOptions::new().no_params().no_return_type())?;
    Some((path, print(DemangleOptions::new())?))
}

/// Rust's older mangling is C++'s with a hash of 16 digits as the last component.
fn is_rust(name: &str) -> bool {
    name.starts_with("_R") || name.len() >= 20 && name.as_bytes()[name.len() - 20..].starts_with(b"17h")
}

pub(super) fn last_component(path: &str) -> String {
    let (mut short, mut depth, mut rest) = (String::new(), 0usize, path);
    while let Some(character) = rest.chars().next() {
        // Rust writes `sum::<f32>`.
        if depth == 0 && rest.starts_with("::<") {
            rest = &rest[2..];
            continue;
        }
        // An operator's brackets open nothing.
        let symbol = if depth == 0 && short == "operator" { operator_length(rest) } else { 0 };
        match character {
            _ if symbol > 0 => short.push_str(&rest[..symbol]),
            '<' | '(' | '{' | '[' => depth += 1,
            '>' if depth == 1 => (depth, short) = (0, short + "<…>"),
            '>' | ')' | '}' | ']' => depth = depth.saturating_sub(1),
            // The `::` of `operator ns::T` is part of its name.
            ':' if depth == 0 && !short.starts_with("operator ") => short.clear(),
            _ if depth == 0 => short.push(character),
            _ => {}
        }
        rest = &rest[symbol.max(character.len_utf8())..];
    }
    if short.is_empty() { path.into() } else { short }
}

/// The length of the operator's symbol that starts `text`.
fn operator_length(text: &str) -> usize {
    let run = |symbols: &str| text.len() - text.trim_start_matches(|next| symbols.contains(next)).len();
    match text.as_bytes() {
        [b'(', b')', ..] => 2,
        [b'<', ..] => run("<=>"),
        _ => run("+-*/%^&|~!=>,[]"),
    }
}

struct BoundedWriter(String);

impl Write for BoundedWriter {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        self.0.push_str(piece);
        if self.0.len() > MAX_NAME_BYTES { Err(fmt::Error) } else { Ok(()) }
    }
}
