//! Error reporting and recovery.

use alloc::{format, string::String};

use super::{
    ErrorReported, Keyword, ParseResult,
    bad_name::NAME_HELP,
    cursor::{Marker, Parser, RawToken},
};
use crate::{
    Code, Diagnostic, Span,
    limits::{MAX_DIAGNOSTICS, MAX_EXPRESSION_DEPTH, MAX_REPEATS},
    syntax::{Field, Kind, lexer::Lexeme},
    words::abbreviate,
};

impl Parser<'_> {
    /// Records an error, unless the current token already has one.
    #[cold]
    pub fn report(&mut self, describe: impl FnOnce(&Self) -> Diagnostic) -> ErrorReported {
        let here = self.current.span.start;
        if self.last_error_at.replace(here) != Some(here) {
            self.errors += 1;
            if self.builds_diagnostics && self.rare.error_diagnostics.len() < MAX_DIAGNOSTICS {
                let diagnostic = describe(self);
                self.rare.error_diagnostics.push(diagnostic);
            }
        }
        ErrorReported
    }

    #[cold]
    pub fn expected(&mut self, what: &str) -> ErrorReported {
        self.report(|parser| parser.mismatch(what))
    }

    #[cold]
    pub fn expected_with_help(&mut self, what: &str, help: &str) -> ErrorReported {
        self.report(|parser| {
            let mismatch = parser.mismatch(what);
            if mismatch.help.is_some() { mismatch } else { mismatch.with_help(help) }
        })
    }

    #[inline]
    pub fn expect(&mut self, lexeme: Lexeme, what: &str) -> ParseResult {
        if self.eat(lexeme) { Ok(()) } else { Err(self.expected(what)) }
    }

    /// Takes the `;` that ends a statement. `alternatives` says what else could have come.
    #[inline]
    pub fn semicolon(&mut self, alternatives: &str) -> ParseResult {
        if self.eat(Lexeme::Semicolon) { Ok(()) } else { Err(self.missing_semicolon(alternatives)) }
    }

    #[cold]
    fn missing_semicolon(&mut self, alternatives: &str) -> ErrorReported {
        if !self.at_next_statement() {
            return self.expected(alternatives);
        }
        let place = Span::at(self.previous.span.end);
        self.report(|_| {
            Diagnostic::error(Code::MissingSemicolon, place, "missing `;` at the end of this statement")
                .with_fix("Add `;`", place, ";")
        })
    }

    fn mismatch(&self, what: &str) -> Diagnostic {
        if let Some(malformed) = self.malformed_token() {
            return malformed;
        }
        // When the next line starts afresh, the mistake is at the end of this one.
        if self.previous.span.end > 0
            && (self.at(Lexeme::End) || self.at_line_start() && self.at_next_statement())
        {
            let last = self.previous.lexeme;
            let is_midway = !matches!(last, Lexeme::Semicolon | Lexeme::OpenBrace | Lexeme::CloseBrace);
            if is_midway || self.at(Lexeme::End) {
                let message = format!("expected {what} after `{}`", self.quote(self.previous));
                return Diagnostic::error(Code::UnexpectedToken, Span::at(self.previous.span.end), message);
            }
        }
        let message = format!("expected {what}, found `{}`", self.quote(self.current));
        let error = Diagnostic::error(Code::UnexpectedToken, self.current.span, message);
        let is_in_name = matches!(self.previous.lexeme, Lexeme::Word | Lexeme::PercentWord)
            && self.previous.span.end == self.current.span.start
            && matches!(self.current.lexeme, Lexeme::Dotted | Lexeme::Float | Lexeme::At);
        if is_in_name { error.with_help(NAME_HELP) } else { error }
    }

    pub fn quote(&self, token: RawToken) -> String {
        abbreviate(self.text_of(token), 40)
    }

    /// The error for a token that is wrong wherever it stands.
    fn malformed_token(&self) -> Option<Diagnostic> {
        let (span, text) = (self.current.span, self.quote(self.current));
        Some(match self.current.lexeme {
            Lexeme::UnclosedComment => Diagnostic::error(
                Code::Unclosed,
                Span::new(span.start, span.start + 2),
                "this comment is never closed",
            )
            .with_help("end it with `*/`"),
            Lexeme::UnclosedString => Diagnostic::error(Code::Unclosed, span, "this string is never closed")
                .with_help("end it with `\"` on the same line"),
            Lexeme::BadNumber => {
                Diagnostic::error(Code::BadNumber, span, format!("`{text}` is not a number"))
                    .with_help(number_help(&text))
            }
            Lexeme::HashLine => Diagnostic::error(
                Code::UnexpectedToken,
                span,
                "`ptxas` does not run the C preprocessor, so `#` means nothing here",
            )
            .with_help("run the file through `cpp` first, or start a comment with `//`"),
            Lexeme::Stray => {
                let character = self.word().chars().next()?;
                let code = u32::from(character);
                let stray = Diagnostic::error(
                    Code::UnexpectedToken,
                    span,
                    format!("PTX has no use for `{text}` (U+{code:04X}) here"),
                );
                match character {
                    '\u{2010}'..='\u{2015}' | '\u{2212}' => {
                        stray.with_help("a minus sign is the ASCII `-`").with_fix("Use `-`", span, "-")
                    }
                    '.' => Diagnostic { message: "a `.` needs a word right after it".into(), ..stray },
                    '“' | '”' | '\'' => stray.with_help("a string is written in plain ASCII `\"` quotes"),
                    '\u{1B}' => {
                        stray.with_help("it starts a terminal colour code; save the PTX without colours")
                    }
                    '\u{FFFD}' => {
                        stray.with_help("it stands for bytes that were not UTF-8; save the file as UTF-8")
                    }
                    '\u{80}'.. => stray.with_help("`ptxas` takes only ASCII outside comments"),
                    _ => stray,
                }
            }
            _ => return None,
        })
    }

    /// Runs `contents` one level deeper in an expression or initialiser.
    #[inline]
    pub fn nested(&mut self, contents: impl FnOnce(&mut Self) -> ParseResult) -> ParseResult {
        let depth = self.expression_depth;
        let result = self.increase_depth().and_then(|()| contents(self));
        self.expression_depth = depth;
        result
    }

    #[inline]
    pub fn increase_depth(&mut self) -> ParseResult {
        self.expression_depth += 1;
        if self.expression_depth <= MAX_EXPRESSION_DEPTH {
            return Ok(());
        }
        Err(self.report(|parser| {
            let message = format!("this is nested more than {MAX_EXPRESSION_DEPTH} levels deep");
            Diagnostic::error(Code::LimitExceeded, parser.current.span, message)
        }))
    }

    /// Counts one more of some part of a declaration. `parts` names them in the plural.
    pub fn count_repeat(&mut self, count: &mut u32, parts: &str) -> ParseResult {
        *count += 1;
        if *count <= MAX_REPEATS {
            return Ok(());
        }
        Err(self.report(|parser| {
            let message = format!("this declaration has more than {MAX_REPEATS} {parts}");
            Diagnostic::error(Code::LimitExceeded, parser.current.span, message)
        }))
    }

    /// Parses a statement or directive. After an error, the rest of it becomes an `Error` node.
    #[inline]
    pub fn recovering(&mut self, kind: Kind, field: Field, contents: impl FnOnce(&mut Self) -> ParseResult) {
        let node = self.open(kind, field);
        let is_broken = contents(self).is_err();
        if is_broken {
            self.skip_statement(node);
        }
        self.close(node, is_broken);
    }

    /// Skips through the next `;`, or up to a brace or line that starts something else.
    #[cold]
    fn skip_statement(&mut self, statement: Marker) {
        let (kind, start) = (self.nodes[statement.0].kind, self.nodes[statement.0].span.start);
        let skipped = (kind != Kind::Error).then(|| self.open(Kind::Error, Field::Skipped));
        let mut braces = core::mem::take(&mut self.open_braces);
        loop {
            let has_begun = self.previous.span.end > start;
            match self.current.lexeme {
                Lexeme::End => break,
                Lexeme::CloseBrace if braces > 0 && (!self.at_line_start() || self.brace_continues()) => {
                    braces -= 1
                }
                Lexeme::CloseBrace if self.brace_continues() => {}
                Lexeme::OpenBrace if !self.at_line_start() || self.awaits_value() => braces += 1,
                _ if has_begun && self.at_next_statement() => break,
                _ if has_begun && matches!(self.keyword(), Keyword::Entry | Keyword::Func) => break,
                _ => {}
            }
            self.skip_token();
            if self.previous.lexeme == Lexeme::Semicolon && !self.at_rest_of_statement() {
                break;
            }
        }
        if let Some(skipped) = skipped {
            self.close(skipped, true);
        }
    }

    /// Whether the line goes on, after a `;` typed by mistake, with what starts no statement.
    fn at_rest_of_statement(&self) -> bool {
        !self.at_line_start()
            && match self.current.lexeme {
                Lexeme::At | Lexeme::OpenBrace => false,
                Lexeme::Word => self.peek().lexeme != Lexeme::Semicolon && !self.at_opcode_or_label(),
                Lexeme::PercentWord => !self.at_label(),
                Lexeme::Dotted => matches!(self.keyword(), Keyword::Other | Keyword::Vector),
                _ => true,
            }
    }

    /// Skips through the `}` that closes the next `{`.
    #[cold]
    pub fn skip_block(&mut self) {
        let (mut depth, mut is_closed) = (0, false);
        self.skip_until(|parser| {
            let was_closed = is_closed;
            depth += i32::from(parser.at(Lexeme::OpenBrace)) - i32::from(parser.at(Lexeme::CloseBrace));
            is_closed = depth == 0 && parser.at(Lexeme::CloseBrace);
            was_closed
        });
    }

    /// Skips tokens up to the first for which `stop` holds.
    #[cold]
    pub fn skip_until(&mut self, mut stop: impl FnMut(&Self) -> bool) {
        let skipped = self.open(Kind::Error, Field::Skipped);
        while !self.at(Lexeme::End) && !stop(self) {
            self.skip_token();
        }
        self.close(skipped, true);
    }

    fn skip_token(&mut self) {
        if self.at(Lexeme::UnclosedComment) {
            // The comment swallows every closing brace, so suppress the errors for those.
            self.expected("");
            self.last_error_at = Some(self.current.span.end);
        }
        self.bump();
    }

    fn awaits_value(&self) -> bool {
        matches!(self.previous.lexeme, Lexeme::Comma | Lexeme::Equals)
    }

    /// Whether the `}` at the cursor is followed by more of a statement, as a block's never is.
    fn brace_continues(&self) -> bool {
        matches!(self.peek().lexeme, Lexeme::Semicolon | Lexeme::Comma | Lexeme::CloseBracket)
    }

    /// Whether the current token more likely starts or ends something than continues a statement.
    pub fn at_next_statement(&self) -> bool {
        match self.current.lexeme {
            Lexeme::End | Lexeme::Fence => true,
            Lexeme::CloseBrace => !self.brace_continues(),
            _ if !self.at_line_start() => false,
            Lexeme::At | Lexeme::OpenBrace | Lexeme::Dotted | Lexeme::HashLine | Lexeme::DwarfLine => true,
            Lexeme::Word | Lexeme::PercentWord => {
                self.peek().lexeme == Lexeme::Semicolon || self.at_opcode_or_label()
            }
            _ => false,
        }
    }

    /// Whether the word at the cursor must be an opcode or a label, because what follows it cannot follow an
    /// operand.
    pub fn at_opcode_or_label(&self) -> bool {
        let next = self.peek();
        match next.lexeme {
            Lexeme::Colon => !self.text[next.span.end as usize..].starts_with(':'),
            _ if self.at(Lexeme::PercentWord) || self.breaks_line(self.current, next) => false,
            Lexeme::Dotted => !is_selector(self.text_of(next)),
            Lexeme::Word | Lexeme::PercentWord | Lexeme::Integer => true,
            _ => false,
        }
    }
}

/// `.x` or `.r` of a vector, or `.b3210` or `.h1` of a video instruction's operand.
fn is_selector(word: &str) -> bool {
    match word.as_bytes() {
        [_, _] => true,
        b".b16" | b".b32" | b".b64" => false,
        [_, b'b' | b'h', lanes @ ..] => lanes.iter().all(|lane| (b'0'..=b'7').contains(lane)),
        _ => false,
    }
}

fn number_help(text: &str) -> &'static str {
    match text.as_bytes() {
        [b'0', b'f' | b'F', ..] => "`0f` takes exactly 8 hexadecimal digits, as in `0f3F800000`",
        [b'0', b'd' | b'D', ..] => "`0d` takes exactly 16 hexadecimal digits, as in `0d3FF0000000000000`",
        [b'0', digits @ ..] if digits.iter().all(u8::is_ascii_digit) => {
            "a leading `0` means octal, which has no digit 8 or 9"
        }
        [.., b'f' | b'F'] if !text.starts_with("0x") => "PTX has no `f` suffix: write `1.0`, not `1.0f`",
        _ if text.contains('_') => "if it is meant as a name, a name cannot start with a digit",
        [.., b'u' | b'l' | b'L'] => "the only suffix of an integer is a capital `U`",
        _ => "numbers look like `42`, `0x2A`, `052`, `0b101010`, `1.5e3` or `0f3F800000`",
    }
}
