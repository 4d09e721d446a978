//! The lexer. It recognises words, numbers and punctuation, and has no keywords.
//!
//! A pattern may repeat without bound only over single bytes. Any longer cycle compiles to
//! recursion, which overflows the stack in a build without tail calls.

use logos::{Lexer, Logos};

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\x0B\x0C]+")]
pub(crate) enum Lexeme {
    #[regex(r"[a-zA-Z][a-zA-Z0-9_$]*|[_$][a-zA-Z0-9_$]+")]
    Word,
    #[regex(r"%[a-zA-Z0-9_$]+")]
    PercentWord,
    /// A directive, modifier, type or selector: `.reg`, `.2d`, `.im2col::w::128`, `.sp::2:4`.
    #[regex(r"\.[a-zA-Z0-9_$]+(::[a-zA-Z0-9_]+){0,6}|\.sp::[0-9]:[0-9]{1,2}", priority = 1)]
    Dotted,
    #[regex(r"(0[0-7]*|[1-9][0-9]*|0[xX][0-9a-fA-F]+|0[bB][01]+)U?", priority = 5)]
    Integer,
    #[regex(r"([0-9]+\.[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?|[0-9]+[eE][+-]?[0-9]+", priority = 4)]
    #[regex(r"0[fF][0-9a-fA-F]{8}|0[dD][0-9a-fA-F]{16}", priority = 4)]
    Float,
    #[regex(r"[0-9][0-9a-zA-Z_]*|[0-9]+\.[0-9]*([eE][+-]?[0-9]+)?[fF]", priority = 1)]
    BadNumber,
    /// PTX strings have no escapes: `"c:\dir\"` is whole.
    #[token("\"", string)]
    String,
    UnclosedString,

    #[token(";")]
    Semicolon,
    #[token(",")]
    Comma,
    #[token(":")]
    Colon,
    #[token("@")]
    At,
    #[token("_")]
    Underscore,
    #[token("=")]
    Equals,
    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,
    #[token("[")]
    OpenBracket,
    #[token("]")]
    CloseBracket,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,
    #[token("+")]
    Plus,
    #[token("-")]
    Minus,
    #[token("!")]
    Bang,
    #[token("~")]
    Tilde,
    #[token("?")]
    Question,
    #[token("|")]
    Pipe,
    #[token("<")]
    Less,
    #[token(">")]
    Greater,
    /// The binary operators that have no other job.
    #[regex(r"[*/%&^]|<<|>>|<=|>=|==|!=|&&|\|\|")]
    Operator,

    #[token("@@DWARF", rest_of_line)]
    DwarfLine,
    #[token("#", rest_of_line)]
    HashLine,
    #[token("```", rest_of_line)]
    #[token("~~~", rest_of_line)]
    Fence,

    #[token("//", rest_of_line)]
    #[token("/*", block_comment)]
    Comment,
    UnclosedComment,
    /// What web pages, editors and C buffers add: no-break and zero-width spaces, a BOM, a NUL.
    #[regex(r"[\x00\x1A\u{85}\u{A0}\u{AD}\u{2000}-\u{200F}\u{2028}\u{2029}\u{202F}\u{205F}\u{2060}\u{3000}\u{FEFF}]")]
    UnusualSpace,
    /// A character that PTX has no use for.
    Stray,
    End,
}

fn rest_of_line(lexer: &mut Lexer<'_, Lexeme>) {
    lexer.bump(line_length(lexer.remainder()));
}

fn string(lexer: &mut Lexer<'_, Lexeme>) -> Lexeme {
    let rest = lexer.remainder().as_bytes();
    let end = memchr::memchr3(b'"', b'\n', b'\r', rest).unwrap_or(rest.len());
    let is_closed = rest.get(end) == Some(&b'"');
    lexer.bump(end + usize::from(is_closed));
    if is_closed { Lexeme::String } else { Lexeme::UnclosedString }
}

fn block_comment(lexer: &mut Lexer<'_, Lexeme>) -> Lexeme {
    let rest = lexer.remainder();
    let end = memchr::memmem::find(rest.as_bytes(), b"*/");
    lexer.bump(end.map_or(rest.len(), |end| end + 2));
    if end.is_some() { Lexeme::Comment } else { Lexeme::UnclosedComment }
}

/// Whether a byte can continue an identifier.
#[inline(always)]
pub(crate) fn is_word_byte(byte: u8) -> bool {
    const TABLE: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0u8);
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$');
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

/// Whether a character is a [`Lexeme::UnusualSpace`].
pub(crate) fn is_unusual_space(character: char) -> bool {
    next_lexeme(&mut Lexeme::lexer(character.encode_utf8(&mut [0; 4]))) == Lexeme::UnusualSpace
}

/// The number of bytes before the first line break.
pub(crate) fn line_length(text: &str) -> usize {
    memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len())
}

/// The next lexeme, comments included, and [`Lexeme::End`] for ever after the last.
#[inline(always)]
pub(crate) fn next_lexeme(lexer: &mut Lexer<'_, Lexeme>) -> Lexeme {
    match lexer.next() {
        Some(Ok(lexeme)) => lexeme,
        Some(Err(())) => Lexeme::Stray,
        None => Lexeme::End,
    }
}

/// A lexer over `text` that starts at `offset`.
pub(crate) fn lexer_at(text: &str, offset: usize) -> Lexer<'_, Lexeme> {
    let mut lexer = Lexeme::lexer(text);
    lexer.bump(offset);
    lexer
}
