//! Functions, up to their bodies.

use alloc::format;

use super::{ErrorReported, Keyword, ParseResult, cursor::Parser, demangled::NameContext, keyword};
use crate::{
    Code, Diagnostic, Span,
    syntax::{Field, Kind, lexer::Lexeme},
};

impl Parser<'_> {
    /// Whether the linkage at the cursor belongs to a function.
    pub fn at_function(&self) -> bool {
        matches!(keyword(self.text_of(self.peek())), Keyword::Entry | Keyword::Func)
    }

    /// Whether a few words and a parameter list come, with `.entry` or `.func` misspelt or left out.
    pub fn at_function_without_keyword(&self) -> bool {
        let mut tokens = core::iter::once(self.current).chain(self.upcoming());
        let end = tokens.by_ref().take(4).find(|&token| {
            use Lexeme::*;
            matches!(
                token.lexeme,
                OpenParen | Semicolon | Colon | OpenBrace | CloseBrace | Fence | HashLine | DwarfLine
            ) || !matches!(keyword(self.text_of(token)), Keyword::Linkage | Keyword::Other)
        });
        end.is_some_and(|end| end.lexeme == Lexeme::OpenParen)
            && tokens.next().is_some_and(|first| match self.text_of(first) {
                ".param" | ".reg" => true,
                // Without a dotted word, `main()` is more likely another language.
                ")" => self.at(Lexeme::Dotted),
                _ => false,
            })
    }

    // .visible .entry k(.param .u64 out) .maxntid 256 { … }
    // .extern .func (.param .b32 result) f(.param .b32 a);
    pub fn function(&mut self, field: Field) {
        let function = self.open(Kind::Function, field);
        let errors_before = self.last_error_at;
        let parsed = self.function_header();
        if parsed.is_ok() && self.last_error_at == errors_before {
            self.check_end_of_header(field);
        }
        let is_broken = parsed.is_err() || self.last_error_at != errors_before;
        if parsed.is_err() || is_broken && !self.at_next_statement() {
            self.skip_header();
        }
        // Only a prototype may stand in a block, so functions never nest.
        if field == Field::Item && (self.at(Lexeme::OpenBrace) || self.at_body_without_brace()) {
            self.block(Field::Body);
        } else {
            // `ptxas` takes a prototype with or without its `;`.
            self.eat(Lexeme::Semicolon);
        }
        self.close(function, is_broken);
    }

    fn function_header(&mut self) -> ParseResult {
        if self.keyword() == Keyword::Linkage {
            self.leaf(Kind::Keyword, Field::Linkage);
        }
        let keyword = self.keyword();
        if !matches!(keyword, Keyword::Entry | Keyword::Func) {
            return Err(self.expected("`.entry` or `.func`"));
        }
        self.leaf(Kind::Keyword, Field::Keyword);
        if self.keyword() == Keyword::Attribute {
            self.attribute_list()?;
        }
        if keyword == Keyword::Func && self.at(Lexeme::OpenParen) && !self.at_anonymous_namespace() {
            self.parameter_list(Field::Returns)?;
        }
        self.name(Kind::Name, Field::Name, NameContext::FunctionHeader, "the function's name")?;
        if self.word() == ".param" || self.word() == ".reg" && !self.at_line_start() {
            return Err(self.expected("`(`"));
        }
        self.parameters_and_directives()
    }

    /// Reports what is neither a body, nor the end of a prototype, nor the next item.
    fn check_end_of_header(&mut self, field: Field) {
        match self.current.lexeme {
            Lexeme::Semicolon if field == Field::Item && self.header_continues() => {
                let span = self.current.span;
                self.report(|_| {
                    Diagnostic::error(
                        Code::UnexpectedToken,
                        span,
                        "a function with a body has no `;` before it",
                    )
                    .with_fix("Remove `;`", span, "")
                });
            }
            Lexeme::Semicolon | Lexeme::OpenBrace | Lexeme::Dotted => {}
            Lexeme::Word if self.at_line_start() => {}
            _ if self.at_next_statement() || self.at_banner() => {}
            _ => drop(self.expected("`{` or `;`")),
        }
    }

    /// Whether the `;` at the cursor is followed by more of the function.
    fn header_continues(&self) -> bool {
        let next = self.peek();
        matches!(next.lexeme, Lexeme::OpenBrace | Lexeme::Comma | Lexeme::CloseParen)
            || matches!(keyword(self.text_of(next)), Keyword::Tuning(_))
    }

    #[cold]
    fn skip_header(&mut self) {
        self.skip_until(|parser| match parser.current.lexeme {
            Lexeme::OpenBrace | Lexeme::CloseBrace => true,
            Lexeme::Semicolon => !parser.header_continues(),
            _ => parser.at_line_start() && (parser.at_end_of_code() || parser.keyword() == Keyword::Linkage),
        });
    }

    pub fn parameters_and_directives(&mut self) -> ParseResult {
        if self.at(Lexeme::OpenParen) {
            self.parameter_list(Field::Parameters)?;
        }
        let mut count = 0;
        loop {
            match self.keyword() {
                Keyword::Tuning(counts) => self.tuning(*counts.start(), *counts.end())?,
                Keyword::Language => self.language()?,
                Keyword::Pragma => self.node(Kind::Pragma, Field::Directive, Self::pragma)?,
                Keyword::Other if self.at(Lexeme::Dotted) => self.unknown_function_directive(),
                _ => return Ok(()),
            }
            self.count_repeat(&mut count, "directives")?;
        }
    }

    fn at_body_without_brace(&mut self) -> bool {
        let is_code = match self.current.lexeme {
            Lexeme::Word => !self.at_banner(),
            Lexeme::At => true,
            _ => matches!(self.word(), ".reg" | ".local" | ".loc"),
        };
        if is_code {
            let place = Span::at(self.previous.span.end);
            self.report(|_| {
                Diagnostic::error(Code::UnexpectedToken, place, "expected `{` to start the function's body")
                    .with_fix("Add `{`", place, "\n{")
            });
        }
        is_code
    }

    // (.param .u64 .ptr .global out, .param .align 8 .b8 blob[24])
    pub fn parameter_list(&mut self, field: Field) -> ParseResult {
        self.node(Kind::ParameterList, field, |parser| {
            parser.bump();
            while !parser.eat(Lexeme::CloseParen) {
                let parsed = parser.node(Kind::Parameter, Field::Parameter, Self::parameter);
                if parsed.and_then(|()| parser.parameter_separator()).is_err() {
                    parser.skip_to_next_parameter()?;
                }
            }
            Ok(())
        })
    }

    fn parameter_separator(&mut self) -> ParseResult {
        if !self.eat(Lexeme::Comma) {
            return if self.at(Lexeme::CloseParen) { Ok(()) } else { Err(self.expected("`,` or `)`")) };
        }
        if !self.at(Lexeme::CloseParen) {
            return Ok(());
        }
        let comma = self.previous.span;
        Err(self.report(|_| {
            Diagnostic::error(Code::UnexpectedToken, comma, "the last parameter takes no `,`").with_fix(
                "Remove `,`",
                comma,
                "",
            )
        }))
    }

    fn skip_to_next_parameter(&mut self) -> ParseResult {
        let at_parameter = |parser: &Self| matches!(parser.word(), ".param" | ".reg" | ")");
        self.skip_until(|parser| {
            at_parameter(parser)
                || matches!(
                    parser.current.lexeme,
                    Lexeme::OpenBrace | Lexeme::CloseBrace | Lexeme::OpenParen | Lexeme::Fence
                )
                || parser.at(Lexeme::Semicolon) && !parser.parameters_continue()
                || matches!(parser.keyword(), Keyword::Linkage | Keyword::Entry | Keyword::Func)
        });
        if at_parameter(self) { Ok(()) } else { Err(ErrorReported) }
    }

    /// Whether the `;` at the cursor is a slip inside a parameter list, rather than after one with no `)`.
    fn parameters_continue(&self) -> bool {
        let next = self.peek();
        matches!(self.text_of(next), ".param" | ".reg" | ")") || !self.breaks_line(self.current, next)
    }

    // .noreturn
    // .maxntid 256, 1, 1
    fn tuning(&mut self, least: u8, most: u8) -> ParseResult {
        self.node(Kind::FunctionDirective, Field::Directive, |parser| {
            let directive = parser.word();
            parser.leaf(Kind::Keyword, Field::Keyword);
            let mut count = 0;
            while count < least || parser.eat(Lexeme::Comma) {
                if count == most {
                    let message = || format!("too many numbers: `{directive}` takes at most {most}");
                    return Err(parser.report(|parser| {
                        Diagnostic::error(Code::UnexpectedToken, parser.current.span, message())
                    }));
                }
                parser.integer(Field::Value, "a number")?;
                count += 1;
            }
            Ok(())
        })
    }

    // .language "ptx", 7
    fn language(&mut self) -> ParseResult {
        self.node(Kind::FunctionDirective, Field::Directive, |parser| {
            parser.leaf(Kind::Keyword, Field::Keyword);
            parser.separated(|parser| match parser.current.lexeme {
                Lexeme::String => parser.string(Field::Value, ""),
                _ => parser.integer(Field::Value, "a language's name in quotes, or its number"),
            })
        })
    }

    fn unknown_function_directive(&mut self) {
        self.report(Self::describe_stray_directive);
        let directive = self.open(Kind::UnknownDirective, Field::Directive);
        self.leaf(Kind::Keyword, Field::Keyword);
        self.skip_until(|parser| {
            matches!(parser.current.lexeme, Lexeme::Dotted | Lexeme::OpenBrace | Lexeme::Semicolon)
                || parser.at_line_start()
        });
        self.close(directive, true);
    }
}
