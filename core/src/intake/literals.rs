//! The string literals of C, C++, Python, Rust and JSON.

use alloc::string::String;

use super::{
    extract::{Extract, offset_in},
    line_kind::{is_version, is_word},
};

/// C++ allows no longer delimiter of a raw string.
const LONGEST_DELIMITER: usize = 16;

#[derive(Clone, Copy, Debug)]
pub(super) struct Literal<'a> {
    /// What is between the quotes.
    pub body: &'a str,
    is_raw: bool,
    /// Whether it is one of Python with fields in braces.
    pub is_format: bool,
    /// The offsets of the opening quote's prefix, and of what follows the closing quote.
    pub start: usize,
    pub end: usize,
}

/// The literals of a text in any of those languages, or of a log that quotes some.
#[derive(Clone)]
pub(super) struct Literals<'a> {
    text: &'a str,
    next: usize,
}

impl<'a> Literals<'a> {
    pub fn from(text: &'a str, next: usize) -> Self {
        Self { text, next }
    }

    /// The literal that `rest`, which is the end of `text`, starts with.
    pub fn starting(text: &'a str, rest: &'a str) -> Option<Literal<'a>> {
        let (start, prefix) = (offset_in(text, rest), rest.trim_start_matches(['r', 'R', '#']));
        prefix.starts_with('"').then(|| Self::from(text, start).at(offset_in(text, prefix)))?
    }

    /// The literal whose first quote is at `at`.
    fn at(&self, at: usize) -> Option<Literal<'a>> {
        let (before, rest) = self.text.split_at(at);
        let unhashed = before.trim_end_matches('#');
        let start = unhashed.trim_end_matches(is_word).len();
        let (prefix, hashes, quote) = (&unhashed[start..], &before[unhashed.len()..], &rest[..1]);
        if !matches!(prefix, "" | "b" | "r" | "R" | "br" | "rb" | "u" | "u8" | "u8R" | "f" | "c" | "cr" | "L")
        {
            return None;
        }
        let parenthesis = rest.bytes().take(LONGEST_DELIMITER + 2).position(|byte| byte == b'(');
        let (opener, closer, is_one_line) = match parenthesis {
            Some(open) if prefix.ends_with('R') => (open + 1, [")", &rest[1..open], quote].concat(), false),
            _ if prefix.ends_with('r') && !hashes.is_empty() => (1, [quote, hashes].concat(), false),
            _ if rest.starts_with(&quote.repeat(3)) => (3, quote.repeat(3), false),
            _ => (1, String::from(quote), !starts_module(&rest[1..])),
        };
        let (inside, is_raw) = (&rest[opener..], prefix.contains(['r', 'R']));
        let (bytes, mut length) = (inside.as_bytes(), 0);
        while length < bytes.len() && !bytes[length..].starts_with(closer.as_bytes()) {
            match bytes[length..] {
                [b'\\', b'\r', b'\n', ..] if !is_raw => length += 3,
                [b'\\', _, ..] if !is_raw => length += 2,
                [b'\n', ..] if is_one_line => break,
                _ => length += 1,
            }
        }
        let (body, is_closed) = (&inside[..length], inside[length..].starts_with(&closer));
        let end = at + opener + length + if is_closed { closer.len() } else { 0 };
        Some(Literal { body, is_raw, is_format: prefix == "f", start, end })
    }
}

/// Rust lets any string run over lines. In a log, a lone quote must not swallow the lines after it.
fn starts_module(inside: &str) -> bool {
    let inside = inside.trim_start_matches(['\\', '\r', '\n', ' ', '\t']);
    is_version(inside) || inside.starts_with("//\n") || inside.starts_with("//\r")
}

impl<'a> Iterator for Literals<'a> {
    type Item = Literal<'a>;

    fn next(&mut self) -> Option<Literal<'a>> {
        loop {
            let at = self.next + memchr::memchr3(b'"', b'\'', b'/', &self.text.as_bytes()[self.next..])?;
            self.next = at + 1;
            if !self.text[at..].starts_with('/') {
                let Some(literal) = self.at(at) else { continue };
                self.next = literal.end;
                return Some(literal);
            }
            // The slashes of an address or a path start no comment.
            if !self.text[..at].ends_with(|it: char| !it.is_whitespace() && it != ';') {
                self.next = self.next.max(offset_in(self.text, after_comment(&self.text[at..])));
            }
        }
    }
}

fn after_comment(text: &str) -> &str {
    let closer = match text.as_bytes() {
        [b'/', b'/', ..] => "\n",
        [b'/', b'*', ..] => "*/",
        _ => return text,
    };
    text[2..].split_once(closer).map_or(&text[text.len()..], |(_, rest)| rest)
}

/// A text from its first token on. Of the preprocessor's branches, only the first counts.
pub(super) fn after_space(mut text: &str) -> &str {
    loop {
        let mut rest = after_comment(text.trim_start_matches(|it: char| it.is_whitespace() || it == '\\'));
        if rest.starts_with('#') {
            let end = if rest.starts_with("#el") { "#endif" } else { "\n" };
            rest = rest.split_once(end).map_or(&rest[rest.len()..], |(_, after)| after);
        }
        if rest.len() == text.len() {
            return text;
        }
        text = rest;
    }
}

impl<'a> Literal<'a> {
    /// Adds the string's value. `copy` adds each stretch that has no escape.
    pub fn decode(self, extract: &mut Extract<'a>, mut copy: impl FnMut(&mut Extract<'a>, &'a str)) {
        let mut rest = self.body;
        while let Some(at) = rest.find('\\').filter(|_| !self.is_raw) {
            copy(extract, &rest[..at]);
            let (character, length) = escape(&rest[at + 1..]);
            let (whole, after) = rest[at..].split_at(1 + length);
            if let Some(character) = character {
                extract.replace(whole, character.encode_utf8(&mut [0; 4]));
            }
            rest = after;
        }
        copy(extract, rest);
    }
}

/// What follows a backslash: its character, if it stands for one, and its length.
fn escape(text: &str) -> (Option<char>, usize) {
    let number = |from: usize, most: usize, radix: u32| {
        let length = text[from..].chars().take(most).take_while(|it| it.is_digit(radix)).count();
        let value = u32::from_str_radix(&text[from..from + length], radix).ok().and_then(char::from_u32);
        (value.or(Some(char::REPLACEMENT_CHARACTER)), from + length)
    };
    match text.as_bytes() {
        [b'n', ..] => (Some('\n'), 1),
        [b't', ..] => (Some('\t'), 1),
        [b'r' | b'\n', ..] => (None, 1),
        [b'\r', b'\n', ..] => (None, 2),
        [sign @ (b'\\' | b'"' | b'\'' | b'/'), ..] => (Some(char::from(*sign)), 1),
        [b'x', ..] => number(1, 2, 16),
        [b'u', b'{', ..] => {
            let (character, length) = number(2, 6, 16);
            (character, length + usize::from(text[length..].starts_with('}')))
        }
        [b'u', ..] => number(1, 4, 16),
        // LLVM writes a line break and a tab so.
        [b'0', b'A' | b'9', ..] => number(0, 2, 16),
        [b'0'..=b'7', ..] => number(0, 3, 8),
        _ => (Some('\\'), 0),
    }
}
