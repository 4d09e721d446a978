//! Writing to the terminal safely.

use std::{
    borrow::Cow,
    io::{self, BufWriter, Write},
    path::Path,
};

use crate::Outcome;

/// Writes to standard output, with colour only on a terminal. A closed pipe just ends the writing.
pub fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, anstream::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

pub fn complain(error: &io::Error) -> Outcome {
    // There is nowhere left to report a failure to write to standard error.
    let _ = writeln!(io::stderr(), "ptxplore: {}", printable(&error.to_string()));
    Outcome::CannotRun
}

pub fn with_path(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

/// Replaces the characters that a terminal would obey, such as the start of an escape sequence.
pub fn printable(text: &str) -> Cow<'_, str> {
    if text.contains(is_unprintable) { text.replace(is_unprintable, "\u{FFFD}").into() } else { text.into() }
}

pub fn is_unprintable(character: char) -> bool {
    character.is_control() && !matches!(character, '\t' | '\n')
}

/// `1 kernel` or `2 kernels`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
