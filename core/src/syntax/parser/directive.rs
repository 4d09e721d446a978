//! The short directives.

use alloc::format;

use super::{
    Keyword, ParseResult,
    cursor::{Parser, RawToken},
    demangled::NameContext,
    keyword,
};
use crate::{
    Code, Diagnostic,
    syntax::{Field, Kind, lexer::Lexeme},
};

impl Parser<'_> {
    // .version 9.2
    pub fn version(&mut self) -> ParseResult {
        self.bump();
        let is_digits =
            |part: &str| (1..=4).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_digit());
        if !self.word().split_once('.').is_some_and(|(major, minor)| is_digits(major) && is_digits(minor)) {
            return Err(self.expected("a version such as `8.0`"));
        }
        self.leaf(Kind::Keyword, Field::Value);
        self.no_semicolon()
    }

    // .target sm_80, debug
    pub fn target(&mut self) -> ParseResult {
        self.bump();
        self.separated(|parser| parser.word_leaf(Field::Value, "a target such as `sm_80`"))?;
        self.no_semicolon()
    }

    // .address_size 64
    pub fn address_size(&mut self) -> ParseResult {
        self.bump();
        self.integer(Field::Value, "`32` or `64`")?;
        self.no_semicolon()
    }

    // .file 1 "a.cu"
    // .file 1 "a.cu", 1339013327, 64118
    pub fn file(&mut self) -> ParseResult {
        self.bump();
        self.integer(Field::File, "a file number")?;
        self.string(Field::Path, "a file name in quotes")?;
        if self.eat(Lexeme::Comma) {
            self.integer(Field::Timestamp, "a timestamp")?;
            if self.eat(Lexeme::Comma) {
                self.integer(Field::Size, "a file size")?;
            }
        }
        self.no_semicolon()
    }

    // .pragma "nounroll";
    pub fn pragma(&mut self) -> ParseResult {
        self.bump();
        self.separated(|parser| parser.string(Field::Value, "a string such as `\"nounroll\"`"))?;
        self.semicolon("`,` or `;`")
    }

    // .alias other_name, function;
    pub fn alias(&mut self) -> ParseResult {
        self.bump();
        self.name(Kind::Symbol, Field::Name, NameContext::Use, "the name of the alias")?;
        self.expect(Lexeme::Comma, "`,`")?;
        self.name(Kind::Symbol, Field::Aliasee, NameContext::Use, "the name of a function")?;
        self.semicolon("`;`")
    }

    // .loc 1 12 5
    // .loc 1 12 5, function_name $L__info_string0+4, inlined_at 1 40 3
    pub fn loc(&mut self) -> ParseResult {
        self.source_location()?;
        if self.eat(Lexeme::Comma) {
            self.at_word("function_name", "`function_name`")?;
            self.bump();
            self.debug_reference(Field::FunctionName)?;
            self.expect(Lexeme::Comma, "`, inlined_at`")?;
            self.at_word("inlined_at", "`inlined_at`")?;
            self.node(Kind::InlinedAt, Field::InlinedAt, Self::source_location)?;
        }
        self.no_semicolon()
    }

    // .loc_intermediate 2 23 6
    pub fn intermediate_loc(&mut self) -> ParseResult {
        self.source_location()?;
        self.no_semicolon()
    }

    fn source_location(&mut self) -> ParseResult {
        self.bump();
        self.integer(Field::File, "a file number")?;
        self.integer(Field::Line, "a line number")?;
        self.integer(Field::Column, "a column number")
    }

    pub fn at_word(&mut self, word: &str, what: &str) -> ParseResult {
        if self.word() == word { Ok(()) } else { Err(self.expected(what)) }
    }

    pub fn word_leaf(&mut self, field: Field, what: &str) -> ParseResult {
        if !self.at(Lexeme::Word) {
            return Err(self.expected(what));
        }
        self.leaf(Kind::Keyword, field);
        Ok(())
    }

    pub fn string(&mut self, field: Field, what: &str) -> ParseResult {
        if !self.at(Lexeme::String) {
            return Err(self.expected(what));
        }
        self.leaf(Kind::String, field);
        Ok(())
    }

    /// Ends one of the directives that, unlike statements, take no `;`.
    pub fn no_semicolon(&mut self) -> ParseResult {
        if !self.at(Lexeme::Semicolon) {
            return Ok(());
        }
        let span = self.current.span;
        Err(self.report(|_| {
            Diagnostic::error(Code::UnexpectedToken, span, "this directive does not end with `;`").with_fix(
                "Remove `;`",
                span,
                "",
            )
        }))
    }

    // #line 4 "a.ptx"
    // # 4 "a.ptx"
    pub fn at_line_marker(&self) -> bool {
        let rest = self.word()[1..].trim_start();
        rest.strip_prefix("line")
            .unwrap_or(rest)
            .trim_start()
            .starts_with(|first: char| first.is_ascii_digit())
    }

    /// A dotted word that starts nothing here, with the rest of its line.
    pub fn stray_directive(&mut self, field: Field) {
        let kind = if self.keyword() == Keyword::Other { Kind::UnknownDirective } else { Kind::Error };
        self.recovering(kind, field, |parser| {
            let reported = parser.report(Self::describe_stray_directive);
            if kind == Kind::UnknownDirective {
                let has_contents = field == Field::Item && parser.at_section_shape();
                parser.leaf(Kind::Keyword, Field::Keyword);
                if has_contents {
                    parser.skip_block();
                }
            }
            Err(reported)
        });
    }

    /// Whether a `{` follows this token or the name after it, as with a misspelt `.section`.
    pub fn at_section_shape(&self) -> bool {
        let is_name = |token: &RawToken| {
            matches!(token.lexeme, Lexeme::Dotted | Lexeme::Word)
                && keyword(self.text_of(*token)) == Keyword::Other
        };
        self.upcoming()
            .take(2)
            .find(|token| !is_name(token))
            .is_some_and(|token| token.lexeme == Lexeme::OpenBrace)
    }

    pub fn describe_stray_directive(&self) -> Diagnostic {
        let (span, word) = (self.current.span, self.quote(self.current));
        let place = match self.keyword() {
            Keyword::Other => {
                return Diagnostic::error(
                    Code::UnknownDirective,
                    span,
                    format!("`{word}` is not a PTX directive"),
                );
            }
            Keyword::BranchTargets | Keyword::CallTargets | Keyword::CallPrototype => {
                "after a label, inside a function"
            }
            Keyword::Tuning(_) | Keyword::Language => "between a function's parameters and its `{`",
            Keyword::Vector => "in a declaration, between the state space and the type",
            Keyword::Ptr => "after the type of a kernel parameter",
            _ => "outside any function",
        };
        Diagnostic::error(Code::Misplaced, span, format!("`{word}` belongs {place}"))
    }
}
