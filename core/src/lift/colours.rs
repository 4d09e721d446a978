//! Splits a line of the C++ that is written here into pieces to colour.

use super::identifiers::{is_keyword, is_type};

named_enum! {
    /// What a [`Piece`] is.
    pub enum PieceKind {
        /// `if`, `asm`, `__shared__` or `threadIdx`.
        Keyword = "keyword",
        /// `unsigned` or `float4`.
        Type = "type",
        /// `16` or `1.5f`.
        Number = "number",
        /// With its quotes.
        String = "string",
        /// With its `//`.
        Comment = "comment",
        /// The name of a function.
        Call = "call",
        /// Other names, operators and spaces.
        Plain = "plain",
    }
}

/// A part of a [`Line`](super::Line).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Piece<'a> {
    /// What it is.
    pub kind: PieceKind,
    /// Its text.
    pub text: &'a str,
}

pub(super) fn pieces(mut rest: &str) -> impl Iterator<Item = Piece<'_>> {
    core::iter::from_fn(move || {
        let (kind, mut length) = token(rest)?;
        while let (PieceKind::Plain, Some((PieceKind::Plain, more))) = (kind, token(&rest[length..])) {
            length += more;
        }
        let text;
        (text, rest) = rest.split_at(length);
        Some(Piece { kind, text })
    })
}

fn token(text: &str) -> Option<(PieceKind, usize)> {
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '$');
    let first = text.chars().next()?;
    Some(match first {
        '/' if text.starts_with("//") => (PieceKind::Comment, text.len()),
        '"' => (PieceKind::String, text[1..].find('"').map_or(text.len(), |end| end + 2)),
        '0'..='9' => {
            let is_sign = |at: usize, c| c == '-' && text[..at].ends_with('e') && !text.starts_with("0x");
            let end = text.char_indices().find(|&(at, c)| !is_in_word(c) && c != '.' && !is_sign(at, c));
            (PieceKind::Number, end.map_or(text.len(), |end| end.0))
        }
        _ if is_in_word(first) => {
            let (word, after) = text.split_at(text.find(|c| !is_in_word(c)).unwrap_or(text.len()));
            let kind = match word {
                _ if is_type(word) => PieceKind::Type,
                _ if is_keyword(word) => PieceKind::Keyword,
                _ if after.starts_with('(') => PieceKind::Call,
                _ => PieceKind::Plain,
            };
            (kind, word.len())
        }
        _ => (PieceKind::Plain, first.len_utf8()),
    })
}
