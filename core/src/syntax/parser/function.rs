//! Functions, up to their bodies.

use alloc::format;

use super::{Abandoned, Keyword, Parsed, cursor::Parser, demangled::Place, keyword};
use crate::{
    Code, Diagnostic, Span,
    syntax::{Field, Kind, lexer::Lexeme},
};

impl Parser<'_> {
    /// Whether the linkage at the cursor belongs to a function.
    pub fn at_function(&self) -> bool {
        matches!(keyword(self.text_of(self.peek())), Keyword::Entry | Keyword::Func)
    }

    // .visible .entry k(.param .u64 out) .maxntid 256 { … }
    // .extern .func (.param .b32 result) f(.param .b32 a);
    pub fn function(&mut self, field: Field) {
        let function = self.open(Kind::Function, field);
        let errors_before = self.blamed;
        if self.function_header().is_err() {
            self.skip_until(|parser| {
                matches!(parser.current.lexeme, Lexeme::OpenBrace | Lexeme::Semicolon)
                    || parser.at_line_start()
                        && (parser.at_end_of_code() || parser.keyword() == Keyword::Linkage)
            });
        }
        // Only a prototype may stand in a block, so functions never nest.
        if field == Field::Item && self.at(Lexeme::Semicolon) && self.peek().lexeme == Lexeme::OpenBrace {
            let _ = self.no_semicolon();
            self.bump();
        }
        let is_broken = self.blamed != errors_before;
        if field == Field::Item && (self.at(Lexeme::OpenBrace) || self.at_body_without_brace()) {
            self.block(Field::Body);
        } else {
            // `ptxas` takes a prototype with or without its `;`.
            self.eat(Lexeme::Semicolon);
        }
        self.close(function, is_broken);
    }

    fn function_header(&mut self) -> Parsed {
        if self.keyword() == Keyword::Linkage {
            self.leaf(Kind::Keyword, Field::Linkage);
        }
        self.leaf(Kind::Keyword, Field::Keyword);
        if self.keyword() == Keyword::Attribute {
            self.attribute_list()?;
        }
        if self.at(Lexeme::OpenParen) && !self.at_anonymous_namespace() {
            self.parameter_list(Field::Returns)?;
        }
        self.name(Kind::Name, Field::Name, Place::FunctionHeader, "the function's name")?;
        self.parameters_and_directives()
    }

    pub fn parameters_and_directives(&mut self) -> Parsed {
        if self.at(Lexeme::OpenParen) {
            self.parameter_list(Field::Parameters)?;
        }
        loop {
            match self.keyword() {
                Keyword::Tuning(counts) => self.tuning(*counts.start(), *counts.end())?,
                Keyword::Language => self.language()?,
                Keyword::Pragma => self.node(Kind::Pragma, Field::Directive, Self::pragma)?,
                Keyword::Other if self.at(Lexeme::Dotted) => self.unknown_function_directive(),
                _ => return Ok(()),
            }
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
    pub fn parameter_list(&mut self, field: Field) -> Parsed {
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

    fn parameter_separator(&mut self) -> Parsed {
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

    fn skip_to_next_parameter(&mut self) -> Parsed {
        let at_parameter = |parser: &Self| matches!(parser.word(), ".param" | ".reg" | ")");
        self.skip_until(|parser| {
            at_parameter(parser)
                || matches!(parser.current.lexeme, Lexeme::OpenBrace | Lexeme::CloseBrace | Lexeme::Fence)
                || matches!(parser.keyword(), Keyword::Linkage | Keyword::Entry | Keyword::Func)
        });
        if at_parameter(self) { Ok(()) } else { Err(Abandoned) }
    }

    // .noreturn
    // .maxntid 256, 1, 1
    fn tuning(&mut self, least: u8, most: u8) -> Parsed {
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
    fn language(&mut self) -> Parsed {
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
