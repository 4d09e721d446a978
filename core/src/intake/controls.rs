//! Control characters: line ends, a terminal's colours, and binary bytes around a module.

use alloc::borrow::Cow;

use anstyle_parse::state::{State, state_change};

use super::{extract::Extract, line_kind::is_version};

const ESCAPE: char = '\x1B';

/// The text with a line feed for each carriage return that ends a line alone. Every byte keeps its offset.
pub(super) fn with_line_feeds(text: &str) -> Cow<'_, str> {
    let mut changed = Cow::Borrowed(text);
    for (at, _) in text.match_indices('\r').filter(|&(at, _)| !text[at + 1..].starts_with('\n')) {
        changed.to_mut().replace_range(at..=at, "\n");
    }
    changed
}

pub(super) fn without_colours(text: &str) -> Option<Extract<'_>> {
    text.contains(ESCAPE).then_some(())?;
    let (mut extract, mut rest) = (Extract::new(text), text);
    while let Some(start) = rest.find(ESCAPE) {
        extract.copy(&rest[..start]);
        rest = after_sequence(&rest[start..]);
    }
    extract.copy(rest);
    Some(extract)
}

/// A sequence that does not end stops at the end of its line, so that it takes no code with it.
fn after_sequence(text: &str) -> &str {
    let mut state = State::Ground;
    for (index, character) in text.char_indices() {
        if character == '\n' || index > 0 && state == State::Ground {
            return &text[index..];
        }
        // Buildkite ends its timestamps with a bell, where the standard has none.
        if character == '\x07' {
            return &text[index + 1..];
        }
        let byte = if character.is_ascii() { character as u8 } else { b'x' };
        state = Some(state_change(state, byte).0).filter(|&next| next != State::Anywhere).unwrap_or(state);
    }
    &text[text.len()..]
}

/// The modules that have binary bytes before or after them, as in a cache entry.
pub(super) fn between_bytes(text: &str) -> Option<Extract<'_>> {
    let is_binary = |it: char| it < ' ' && !it.is_ascii_whitespace() && it != '\x0B';
    text.trim_end_matches('\0').contains(is_binary).then_some(())?;
    let (mut extract, mut runs) = (Extract::new(text), text.split(is_binary).peekable());
    while let Some(run) = runs.next() {
        let Some(version) = run.find(".version").filter(|&at| is_version(&run[at..])) else { continue };
        // A stray control character in the midst of a module is a mistake, and no end of it.
        if runs.peek().is_some_and(|next| !next.contains(".version") && super::line_kind::has_ptx(next)) {
            return None;
        }
        let start = run[..version].find("//").unwrap_or(version);
        extract.copy(run[start..].trim_end_matches(char::REPLACEMENT_CHARACTER));
        extract.end_line();
    }
    extract.unless_empty()
}
