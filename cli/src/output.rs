//! Writing to the terminal safely.

use std::{
    borrow::Cow,
    io::{self, BufWriter, Write},
    path::Path,
};

pub use ptxplore_core::counted;
use serde::Serialize;

use crate::outcome::Outcome;

/// Writes to standard output, with colour only on a terminal. A closed pipe just ends the writing.
pub fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, anstream::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

/// Fails if the output is the input's file.
pub fn refuse_overwriting(output: &Path, input: &Path) -> io::Result<()> {
    if output.canonicalize().is_ok_and(|output| input.canonicalize().is_ok_and(|input| input == output)) {
        return Err(with_path(output)(io::Error::other("the output would overwrite the input")));
    }
    Ok(())
}

/// Writes `value` as JSON, and ends the line.
pub fn write_json(out: &mut dyn Write, value: &impl Serialize, is_indented: bool) -> io::Result<()> {
    let escaping = EscapeControls(out);
    if is_indented {
        serde_json::to_writer_pretty(escaping, value)
    } else {
        serde_json::to_writer(escaping, value)
    }?;
    writeln!(out)
}

/// Escapes the control characters that JSON allows unescaped, since a terminal would obey them and `anstream`
/// drops some.
pub struct EscapeControls<'a>(pub &'a mut dyn Write);

impl Write for EscapeControls<'_> {
    fn write(&mut self, json: &[u8]) -> io::Result<usize> {
        // The serialiser writes whole characters.
        let text = str::from_utf8(json).map_err(io::Error::other)?;
        match text.char_indices().find(|&(_, character)| is_unprintable(character)) {
            Some((0, control)) => {
                write!(self.0, "\\u{:04x}", u32::from(control)).map(|()| control.len_utf8())
            }
            control => {
                let plain = &json[..control.map_or(json.len(), |(at, _)| at)];
                self.0.write_all(plain).map(|()| plain.len())
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

pub fn report_io_error(error: &io::Error) -> Outcome {
    // There is nowhere left to report a failure to write to standard error.
    let _ = writeln!(io::stderr(), "ptxplore: {}", printable(&error.to_string()));
    Outcome::CannotRun
}

pub fn with_path(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", printable_line(&path.to_string_lossy())))
}

/// Replaces the characters that a terminal would obey, such as the start of an escape sequence.
pub fn printable(text: &str) -> Cow<'_, str> {
    if text.contains(is_unprintable) { text.replace(is_unprintable, "\u{FFFD}").into() } else { text.into() }
}

/// As [`printable`], and also replaces line breaks, which in an argument or file name could fake a line of
/// output.
pub fn printable_line(text: &str) -> Cow<'_, str> {
    if text.contains('\n') { printable(text).replace('\n', "\u{FFFD}").into() } else { printable(text) }
}

pub fn is_unprintable(character: char) -> bool {
    match character {
        '\t' | '\n' => false,
        // These reorder the text around them.
        '\u{61C}' | '\u{200E}' | '\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => true,
        _ => character.is_control(),
    }
}
