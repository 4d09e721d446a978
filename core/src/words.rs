//! Small pieces of English for messages and explanations.

use alloc::{format, string::String, vec::Vec};

/// Longer lists end in "…".
const MAX_LISTED: usize = 12;

/// `a`, `a or b`, `a, b or c`.
pub(crate) fn list(items: impl IntoIterator<Item = String>, conjunction: &str) -> String {
    let mut items: Vec<_> = items.into_iter().take(MAX_LISTED + 1).collect();
    match items.pop() {
        None => String::new(),
        Some(only) if items.is_empty() => only,
        Some(_) if items.len() == MAX_LISTED => format!("{}, …", items.join(", ")),
        Some(last) => format!("{} {conjunction} {last}", items.join(", ")),
    }
}

/// The start of `text` on one line, at most `limit` characters long, for quoting in a message.
pub(crate) fn abbreviate(text: &str, limit: usize) -> String {
    let mut short = String::new();
    let mut length = 0;
    for character in text.chars() {
        let is_gap = character.is_whitespace();
        if is_gap && (short.is_empty() || short.ends_with(' ')) {
            continue;
        }
        if length == limit {
            short.push('…');
            break;
        }
        length += 1;
        match character {
            _ if is_gap => short.push(' '),
            _ if character.is_control() => short.extend(character.escape_default()),
            _ => short.push(character),
        }
    }
    short.truncate(short.trim_end().len());
    short
}

/// Some of the user's text, as code in a message.
pub(crate) fn quoted(text: &str) -> String {
    format!("`{}`", abbreviate(text, 96).replace('`', "'"))
}

/// `a 32-bit float` or `an 8-bit integer`.
pub(crate) fn with_article(noun: &str) -> String {
    let starts_with_vowel = noun.starts_with(['a', 'e', 'i', 'o', 'u', '8']) && !noun.starts_with("uni");
    format!("{} {noun}", if starts_with_vowel { "an" } else { "a" })
}

/// A count with its noun, as the library's messages write it. The plural is made by adding `s`.
///
/// ```
/// assert_eq!(ptxplore_core::counted(1, "operand"), "1 operand");
/// assert_eq!(ptxplore_core::counted(3, "operand"), "3 operands");
/// ```
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The candidate that `word` is most likely a misspelling of.
pub(crate) fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // The distance takes quadratic time, and nobody types a mangled name.
    if word.len() > 64 {
        return None;
    }
    let (lower, allowed) = (word.to_ascii_lowercase(), (word.len() / 3).clamp(1, 3));
    let close = candidates
        .into_iter()
        .filter(|candidate| *candidate != word && candidate.len().abs_diff(word.len()) <= allowed);
    let scored = close.map(|candidate| (distance(&lower, &candidate.to_ascii_lowercase()), candidate));
    scored
        .filter(|&(distance, _)| distance <= allowed)
        .min_by_key(|&(distance, candidate)| (distance, candidate.bytes().next() != lower.bytes().next()))
        .map(|(_, candidate)| candidate)
}

/// The edit distance between two words, where a transposition counts as one edit.
fn distance(first: &str, second: &str) -> usize {
    let letter_sum = |word: &str| word.bytes().map(usize::from).sum::<usize>();
    let edits = textdistance::str::levenshtein(first, second);
    if edits == 2 && first.len() == second.len() && letter_sum(first) == letter_sum(second) {
        1
    } else {
        edits
    }
}
