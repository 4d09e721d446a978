//! Text that comes with pasted PTX: code fences, the sentences around them, and tools' banners.

use super::cursor::Parser;
use crate::syntax::{
    Field, Kind,
    lexer::{Lexeme, line_length},
    lines::boundary_before,
};

/// No banner or sentence is longer. Without a bound, a file on one line would be read once per item.
const MAX_LINE_BYTES: usize = 2000;

/// The most lines searched for the fence that would make them prose.
const MAX_PROSE_LINES: usize = 200;

impl Parser<'_> {
    /// Takes a wrapper if one starts here.
    pub fn wrapper(&mut self) -> bool {
        if self.at(Lexeme::Dotted) {
            return false;
        }
        let mut lines = NonBlankLines { text: self.rest(), next: 0 };
        let length = if self.at_banner() { lines.banner() } else { lines.fence_and_prose() };
        self.record_lookahead(self.current.span.start as usize + lines.next);
        if length > 0 {
            self.raw_leaf(Kind::Wrapper, Field::Item, length);
        }
        length > 0
    }

    pub fn at_banner(&self) -> bool {
        if !matches!(self.word(), "Fatbin" | "member" | "-" | "==") {
            return false;
        }
        let mut lines = NonBlankLines { text: self.rest(), next: 0 };
        let is_banner = lines.next().is_some_and(|(line, _)| is_heading(line) || is_rule(line));
        self.record_lookahead(self.current.span.start as usize + lines.next);
        is_banner
    }
}

/// `Fatbin ptx code:`, or `member libx.a:y.o:` in the dump of an archive.
fn is_heading(line: &str) -> bool {
    (line.starts_with("Fatbin") || line.starts_with("member ")) && line.ends_with(':')
}

/// A line such as `================` or `-----ASSEMBLY kernel-----`.
fn is_rule(line: &str) -> bool {
    line.starts_with("====") || line.starts_with("----")
}

fn is_fence(line: &str) -> bool {
    line.starts_with("```") || line.starts_with("~~~")
}

/// A sentence or heading, as opposed to an instruction that lacks its `;`.
fn is_prose(line: &str) -> bool {
    let first_word = line.split_whitespace().next().unwrap_or_default();
    let starts_like_code = first_word.starts_with(['.', '@', '%', '$', '{', '}', '/', '_'])
        || first_word.starts_with(char::is_lowercase) && first_word.trim_end_matches('.').contains('.');
    let is_label = first_word.ends_with(':') && (line == first_word || line.contains("//"));
    let reads_as_words = !first_word.starts_with(char::is_lowercase) || line.split_whitespace().count() > 3;
    !starts_like_code && !is_label && !line.ends_with(';') && !line.contains("; //") && reads_as_words
}

/// Trimmed lines that are not blank, each with the offset of its end.
struct NonBlankLines<'a> {
    text: &'a str,
    next: usize,
}

impl<'a> Iterator for NonBlankLines<'a> {
    type Item = (&'a str, usize);

    fn next(&mut self) -> Option<Self::Item> {
        let rest = self.text[self.next..].trim_start();
        let start = self.text.len() - rest.len();
        let window = &rest[..boundary_before(rest, MAX_LINE_BYTES)];
        self.next = start + line_length(window);
        let line = self.text[start..self.next].trim_end();
        (!line.is_empty()).then_some((line, start + line.len()))
    }
}

impl NonBlankLines<'_> {
    /// The length of a run of banners. What `cuobjdump` lists for a binary, such as SASS, is part of it.
    fn banner(&mut self) -> usize {
        let (mut length, mut is_binary) = (0, false);
        for (line, end) in self {
            if is_heading(line) {
                is_binary = line.starts_with("Fatbin") && !line.contains("ptx");
            }
            let is_property = line.starts_with(char::is_lowercase)
                && !line.contains(';')
                && (line.contains('=') || line == "compressed" || line.starts_with("has "));
            if line.starts_with(".version")
                || !(is_binary || is_heading(line) || is_rule(line) || is_property)
            {
                break;
            }
            length = end;
        }
        length
    }

    /// The length of a run of fences and prose that has a fence in it, or 0.
    fn fence_and_prose(&mut self) -> usize {
        let (mut length, mut has_fence) = (0, false);
        for (line, end) in self.take(MAX_PROSE_LINES) {
            if is_heading(line) || !is_fence(line) && !is_prose(line) {
                break;
            }
            has_fence |= is_fence(line);
            length = end;
        }
        if has_fence { length } else { 0 }
    }
}
