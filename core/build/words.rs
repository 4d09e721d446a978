//! A cursor over the words and symbols of part of a line.

use crate::source::{Line, Result};

pub struct Words<'a> {
    pub line: &'a Line,
    rest: &'a str,
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '.' | ':')
}

impl<'a> Words<'a> {
    pub fn new(line: &'a Line, text: &'a str) -> Self {
        Self { line, rest: text.trim_start() }
    }

    /// The next word or symbol, or `""` at the end.
    pub fn peek(&self) -> &'a str {
        let word = self.rest.find(|character| !is_word_character(character)).unwrap_or(self.rest.len());
        let length = match self.rest.as_bytes() {
            [b'<' | b'>' | b'!' | b'=', b'=', ..] => 2,
            _ if word > 0 => word,
            _ => self.rest.chars().next().map_or(0, char::len_utf8),
        };
        &self.rest[..length]
    }

    pub fn take(&mut self) -> &'a str {
        let word = self.peek();
        self.rest = self.rest[word.len()..].trim_start();
        word
    }

    pub fn eat(&mut self, word: &str) -> bool {
        let found = self.peek() == word;
        if found {
            self.take();
        }
        found
    }

    pub fn expect(&mut self, word: &str) -> Result<()> {
        if self.eat(word) { Ok(()) } else { Err(self.unexpected(&format!("`{word}`"))) }
    }

    pub fn end(&self) -> Result<()> {
        if self.rest.is_empty() { Ok(()) } else { Err(self.unexpected("the end of the line")) }
    }

    pub fn rest(&self) -> &'a str {
        self.rest
    }

    /// The word after the next.
    pub fn second(&self) -> &'a str {
        Words::new(self.line, &self.rest[self.peek().len()..]).peek()
    }

    pub fn unexpected(&self, wanted: &str) -> String {
        self.line.error(format!("expected {wanted}, found `{}`", self.rest))
    }
}

/// Writes out `x[1..3]` as `x1 x2 x3`, and `n[8..24/8]` as `n8 n16 n24`.
pub fn expand(line: &Line, text: &str) -> Result<Vec<String>> {
    let mut words = Vec::new();
    for word in text.split_whitespace() {
        let Some((before, (range, after))) =
            word.split_once('[').and_then(|(a, b)| Some((a, b.split_once(']')?)))
        else {
            words.push(word.to_owned());
            continue;
        };
        let (bounds, step) = range.split_once('/').unwrap_or((range, "1"));
        let numbers = bounds.split_once("..").and_then(|(low, high)| {
            Some(
                (low.parse::<u32>().ok()?..=high.parse().ok()?)
                    .step_by(step.parse().ok().filter(|&step| step > 0)?),
            )
        });
        let numbers = numbers.ok_or_else(|| line.error(format!("`[{range}]` is not like `[8..256/8]`")))?;
        words.extend(numbers.map(|number| format!("{before}{number}{after}")));
    }
    Ok(words)
}
