//! Names, including the C++ ones that Compiler Explorer shows in place of mangled ones.

use super::{ParseResult, cursor::Parser};
use crate::syntax::{
    Field, Kind,
    lexer::{Lexeme, is_word_byte},
};

const ANONYMOUS_NAMESPACE: &str = "(anonymous namespace)";

/// The most bytes that matching one of the phrases here can read.
const MAX_PHRASE_BYTES: usize = 32;

const NO_BREAK_SPACE: &[u8] = "\u{A0}".as_bytes();

/// How a demangler words the names of compiler-made variables, which may have no other sign of C++.
const SPECIAL_NAMES: [&str; 5] =
    ["vtable for ", "VTT for ", "typeinfo for ", "typeinfo name for ", "guard variable for "];

/// The context of a name, which decides what PTX may follow it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum NameContext {
    /// A parameter list follows.
    FunctionHeader,
    /// A count such as `<4>` may follow.
    Declaration,
    Use,
}

impl Parser<'_> {
    #[inline]
    pub fn name(&mut self, kind: Kind, field: Field, context: NameContext, what: &str) -> ParseResult {
        if context != NameContext::Use
            && let Some(length) = self.bad_name_length(context)
        {
            self.bad_name(kind, field, length);
            return Ok(());
        }
        let is_plain = match self.current.lexeme {
            Lexeme::PercentWord => true,
            Lexeme::Word => matches!(self.byte_after(), b',' | b';' | b']' | b')' | b'+' | b'\n'),
            _ => false,
        };
        if is_plain {
            self.leaf(kind, field);
            return Ok(());
        }
        self.possibly_demangled_name(kind, field, context, what)
    }

    fn possibly_demangled_name(
        &mut self,
        kind: Kind,
        field: Field,
        context: NameContext,
        what: &str,
    ) -> ParseResult {
        if !self.at(Lexeme::Word) && !self.at_anonymous_namespace() {
            return Err(self.expected(what));
        }
        match self.demangled_length(context) {
            Some(length) => {
                self.raw_leaf(kind, field, length);
                self.rare.first_demangled_name.get_or_insert(self.previous.span);
            }
            None if self.at(Lexeme::Word) => self.leaf(kind, field),
            None => return Err(self.expected(what)),
        }
        Ok(())
    }

    pub fn at_anonymous_namespace(&self) -> bool {
        self.record_lookahead(self.current.span.start as usize + MAX_PHRASE_BYTES);
        phrase_length(self.rest().as_bytes(), ANONYMOUS_NAMESPACE).is_some()
    }

    /// The length of the C++ name at the cursor, if there is one.
    pub fn demangled_length(&self, context: NameContext) -> Option<usize> {
        let rest = self.rest();
        let mut scanner = CppNameScanner { text: rest.as_bytes(), at: 0, is_cpp: false };
        let end = scanner.scan();
        let next = rest.len() - rest[scanner.at..].trim_start().len();
        self.record_lookahead(self.current.span.start as usize + next + MAX_PHRASE_BYTES);

        let mut name = rest[..end?].trim_end();
        match context {
            // In `f(int)()` the last pair is PTX's, and `f(int x)` alone is a mistake.
            NameContext::FunctionHeader if !rest[next..].starts_with('(') => {
                name = name.strip_suffix("()")?
            }
            NameContext::Declaration if is_counted_name(name) => return None,
            _ => {}
        }
        let is_cpp = scanner.is_cpp
            || SPECIAL_NAMES.iter().any(|start| phrase_length(name.as_bytes(), start).is_some());
        (is_cpp && name.len() > self.word().len()).then_some(name.len())
    }
}

/// The length of `phrase` at the start of `text`, where a web page may have made its spaces no-break.
fn phrase_length(text: &[u8], phrase: &str) -> Option<usize> {
    let rest = phrase.bytes().try_fold(text, |rest, byte| {
        rest.strip_prefix(&[byte]).or_else(|| rest.strip_prefix(NO_BREAK_SPACE).filter(|_| byte == b' '))
    })?;
    Some(text.len() - rest.len())
}

/// Whether `text` is like `r<4>`.
fn is_counted_name(text: &str) -> bool {
    text.split_once('<').is_some_and(|(stem, count)| {
        let count = count.trim_end_matches('>').trim();
        stem.trim_end().bytes().all(is_word_byte)
            && count.bytes().all(|byte| byte.is_ascii_alphanumeric())
            && count.starts_with(|first: char| first.is_ascii_digit())
    })
}

/// Finds the end of a C++ name within one line, by matching its brackets.
struct CppNameScanner<'a> {
    text: &'a [u8],
    at: usize,
    /// Whether it has met what PTX's own names lack: `::`, template arguments or a parameter list.
    is_cpp: bool,
}

impl CppNameScanner<'_> {
    fn scan(&mut self) -> Option<usize> {
        let (mut round, mut curly, mut angle) = (0u32, 0u32, 0u32);
        loop {
            let rest = &self.text[self.at..];
            let last = match self.text[..self.at] {
                [] | [.., 0xC2, 0xA0] => b' ',
                [.., last] => last,
            };
            let is_outside = round == 0 && angle == 0;
            let mut length = 1;
            match rest {
                [] | [b'\n' | b'\r' | b';' | b'%' | b'"', ..] | [b'/', b'/' | b'*', ..] => {
                    return is_outside.then_some(self.at);
                }
                [b'.', b'.', b'.', ..] => length = 3,
                [b'.', ..] if matches!(last, b' ' | b'\t' | b'(') => return is_outside.then_some(self.at),
                [first, ..] if is_word_byte(*first) => length = self.word_length(rest),
                [b':', b':', ..] => (self.is_cpp, length) = (true, 2),
                [b'(', inside @ ..] if is_outside && opens_ptx_list(inside) => return Some(self.at),
                [b'(', ..] if is_outside && last == b' ' && !follows_type(&self.text[..self.at], rest) => {
                    return Some(self.at);
                }
                [b'(', ..] => (self.is_cpp, round) = (true, round + 1),
                [b'{', ..] if !is_outside || last == b':' => (round, curly) = (round + 1, curly + 1),
                [b'}', ..] if curly == 0 => return is_outside.then_some(self.at),
                [b'}', ..] => (round, curly) = (round.saturating_sub(1), curly - 1),
                [b'[', ..] if !is_outside || rest.starts_with(b"[abi:") => round += 1,
                [b')' | b']', ..] if round > 0 => round -= 1,
                _ if round > 0 => {}
                // After a parenthesis, `<` and `>=` compare.
                [b'<', b'<' | b'=', b'(', ..] | [b'>', b'=', ..] if last == b')' => length = 2,
                [b'<', b'(', ..] if last == b')' => {}
                [b'-', b'>', ..] if angle > 0 => length = 2,
                [b'<', ..] => (self.is_cpp, angle) = (true, angle + 1),
                [b'>', ..] if angle > 0 => angle -= 1,
                _ if angle > 0 => {}
                [b' ' | b'*' | b'&' | b'~' | b'\'' | b'#', ..] => {}
                [0xC2, 0xA0, ..] => length = NO_BREAK_SPACE.len(),
                _ => return Some(self.at),
            }
            self.at += length;
        }
    }

    /// The length of a word, with the symbol after it if the word is `operator`.
    fn word_length(&mut self, rest: &[u8]) -> usize {
        let length = rest.iter().position(|&byte| !is_word_byte(byte)).unwrap_or(rest.len());
        if &rest[..length] != b"operator" {
            return length;
        }
        if let Some(array) = [" new[]", " delete[]"].iter().find_map(|it| phrase_length(&rest[length..], it))
        {
            return length + array;
        }
        let symbol = match &rest[length..] {
            [b'(', b')', ..] | [b'[', b']', ..] => 2,
            [b',', b'(' | b'<', ..] => 1,
            [b'<', b'<', b'<', ..] => 2,
            after @ [b'<', ..] => after.iter().take(3).take_while(|byte| b"<=>".contains(byte)).count(),
            after => after.iter().take(3).take_while(|byte| b"+-*/%^&|~!=>".contains(byte)).count(),
        };
        length + symbol
    }
}

/// Whether the text after a `(` is PTX's parameter list rather than C++'s.
fn opens_ptx_list(inside: &[u8]) -> bool {
    let first =
        inside.iter().position(|byte| !matches!(byte, b' ' | b'\t' | 0xC2 | 0xA0)).unwrap_or(inside.len());
    match &inside[first..] {
        [b'.', b'.', ..] => false,
        rest => matches!(rest, [] | [b'.' | b'\n' | b'\r' | b'/', ..]),
    }
}

/// Whether a `(` after a space goes on with a C++ return type, and not with PTX.
fn follows_type(before: &[u8], rest: &[u8]) -> bool {
    before.is_empty()
        || phrase_length(rest, ANONYMOUS_NAMESPACE).is_some()
        || before.strip_suffix(NO_BREAK_SPACE).unwrap_or(before.trim_ascii_end()).ends_with(b"decltype")
}
