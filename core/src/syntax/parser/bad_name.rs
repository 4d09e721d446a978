//! Names that another language allows and PTX does not, such as `a.b`, `my-kernel` or `3d`.

use alloc::format;

use super::{Keyword, cursor::Parser, demangled::NameContext, keyword};
use crate::{
    Code, Diagnostic, Span,
    syntax::{
        Field, Kind,
        lexer::{Lexeme, is_unusual_space, is_word_byte},
    },
    words::quoted,
};

pub(super) const NAME_HELP: &str =
    "a name has only ASCII letters, digits, `_` and `$`, and starts with a letter, `_`, `$` or `%`";

/// Whether a character may have been meant as part of a name.
pub(crate) fn is_name_like(character: char) -> bool {
    match u8::try_from(character) {
        Ok(byte @ ..0x80) => is_word_byte(byte) || b".-@%#!".contains(&byte),
        _ => !is_unusual_space(character),
    }
}

impl Parser<'_> {
    /// The length of the would-be name at the cursor, if PTX cannot have it.
    pub fn bad_name_length(&self, context: NameContext) -> Option<usize> {
        let is_word = matches!(self.current.lexeme, Lexeme::Word | Lexeme::PercentWord);
        let (rest, start) = (self.rest(), if is_word { self.word().len() } else { 0 });
        let after = rest[start..].trim_start_matches(is_name_like);
        let (length, next) = (rest.len() - after.len(), after.trim_start_matches(' '));
        self.record_lookahead(self.text.len() - next.len());
        let is_bad = match self.current.lexeme {
            _ if length == start => false,
            // A directive needs no space before it.
            _ if is_word && context == NameContext::FunctionHeader => {
                keyword(self.text_of(self.peek())) == Keyword::Other
            }
            Lexeme::Dotted => {
                self.keyword() == Keyword::Other && next.starts_with(['[', ';', '=', ',', '(', ')', ':'])
            }
            Lexeme::HashLine | Lexeme::DwarfLine => false,
            _ => true,
        };
        (is_bad
            && rest[..length].bytes().any(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii())
            && !(self.at(Lexeme::Word) && self.demangled_length(context).is_some()))
        .then_some(length)
    }

    /// Reports such a name and declares it all the same, so that what follows is read as usual.
    #[cold]
    pub fn bad_name(&mut self, kind: Kind, field: Field, length: usize) {
        let (name, start) = (&self.rest()[..length], self.current.span.start);
        let is_odd = |character: char| !(character.is_ascii() && is_word_byte(character as u8));
        self.report(|_| {
            let odd = name.strip_prefix('%').unwrap_or(name).matches(is_odd).next();
            let reason = match odd.filter(|_| !name.as_bytes()[0].is_ascii_digit()) {
                Some(".") => "contain a dot".into(),
                Some(odd) => format!("contain {}", quoted(odd)),
                None => "start with a digit".into(),
            };
            let message = format!("{} is not a valid name: a name cannot {reason}", quoted(name));
            Diagnostic::error(Code::BadName, Span::new(start, start + length as u32), message)
                .with_help(NAME_HELP)
        });
        self.raw_leaf(kind, field, length);
    }

    /// Parses a label with such a name, if one is at the cursor.
    pub fn bad_label(&mut self) -> bool {
        let rest = self.rest();
        let after = rest.trim_start_matches(is_name_like);
        self.record_lookahead(self.text.len() - after.len());
        let is_label = after.starts_with(':') && !after.starts_with("::");
        let Some(length) = is_label.then(|| self.bad_name_length(NameContext::Declaration)).flatten() else {
            return false;
        };
        let label = self.open(Kind::Label, Field::Statement);
        self.bad_name(Kind::Name, Field::Name, length);
        self.bump();
        self.close(label, false);
        true
    }
}
