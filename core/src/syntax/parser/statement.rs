//! Blocks and what they hold.

use alloc::format;

use super::{
    Keyword, ParseResult,
    c_statement::ASSIGNMENT_HELP,
    cursor::{Parser, RawToken},
    demangled::NameContext,
    keyword,
};
use crate::{
    Code, Diagnostic, Span,
    limits::MAX_BLOCK_DEPTH,
    syntax::{Field, Kind, lexer::Lexeme},
};

impl Parser<'_> {
    // { .reg .b32 t; mov.b32 t, 0; }
    pub fn block(&mut self, field: Field) {
        if self.block_depth == MAX_BLOCK_DEPTH {
            return self.skip_deep_block();
        }
        let opening = self.current.span;
        let block = self.open(Kind::Block, field);
        let has_brace = self.eat(Lexeme::OpenBrace);
        self.block_depth += 1;
        while !self.eat(Lexeme::CloseBrace) {
            if self.at_end_of_code() {
                if has_brace {
                    self.report(|parser| parser.unclosed_brace(opening));
                }
                break;
            }
            self.statement();
        }
        self.block_depth -= 1;
        self.close(block, false);
    }

    /// Notes that the next statement concerns the whole module.
    fn module_statement(&mut self) -> &mut Self {
        self.rare.has_module_statement = true;
        self
    }

    pub fn unclosed_brace(&self, opening: Span) -> Diagnostic {
        let end = Span::at(self.previous.span.end);
        Diagnostic::error(Code::Unclosed, opening, "this `{` is never closed")
            .with_related(end, "expected a `}` by here")
            .with_fix("Add `}`", end, "\n}")
    }

    #[cold]
    fn skip_deep_block(&mut self) {
        self.report(|parser| {
            let message = format!("blocks are nested more than {MAX_BLOCK_DEPTH} deep");
            Diagnostic::error(Code::LimitExceeded, parser.current.span, message)
        });
        self.skip_block();
        if self.at(Lexeme::End) {
            self.last_error_at = Some(self.current.span.start);
        }
    }

    /// Whether the cursor is at something that no function can hold.
    #[inline]
    pub fn at_end_of_code(&self) -> bool {
        match self.current.lexeme {
            Lexeme::End | Lexeme::Fence | Lexeme::DwarfLine => true,
            Lexeme::Dotted => match self.keyword() {
                Keyword::Version | Keyword::Section | Keyword::SourceSection | Keyword::Entry => true,
                Keyword::Func => self.at_definition(),
                Keyword::File => self.at_closing_file(),
                Keyword::Linkage => self.at_function() && self.at_definition(),
                _ => false,
            },
            _ => false,
        }
    }

    /// Whether the `.file` at the cursor is one of those that compilers put after the last function.
    #[cold]
    fn at_closing_file(&self) -> bool {
        let is_argument =
            |token: &RawToken| matches!(token.lexeme, Lexeme::Integer | Lexeme::String | Lexeme::Comma);
        self.upcoming().find(|token| !is_argument(token)).is_some_and(|next| {
            next.lexeme == Lexeme::End
                || matches!(keyword(self.text_of(next)), Keyword::File | Keyword::Section)
        })
    }

    /// Whether the function at the cursor is other than a prototype with its `;`.
    #[cold]
    fn at_definition(&self) -> bool {
        let end = self.upcoming().skip(1).find(|token| {
            matches!(token.lexeme, Lexeme::Semicolon | Lexeme::OpenBrace | Lexeme::CloseBrace | Lexeme::End)
                || matches!(keyword(self.text_of(*token)), Keyword::Func | Keyword::Entry | Keyword::Pragma)
        });
        end.is_none_or(|token| token.lexeme != Lexeme::Semicolon)
    }

    /// Parses one statement, taking at least one token.
    pub fn statement(&mut self) {
        match self.current.lexeme {
            Lexeme::Word | Lexeme::PercentWord if self.at_label() => self.labelled(),
            Lexeme::Word | Lexeme::At => self.instruction(),
            Lexeme::Dotted => self.body_directive(),
            Lexeme::OpenBrace => self.block(Field::Statement),
            Lexeme::HashLine if self.at_line_marker() => self.leaf(Kind::LineMarker, Field::Statement),
            _ => self.no_statement(),
        }
    }

    #[cold]
    fn no_statement(&mut self) {
        if !self.bad_label() && !self.c_statement() {
            self.unexpected(Field::Statement, "an instruction, a label or a declaration");
        }
    }

    pub fn unexpected(&mut self, field: Field, what: &str) {
        self.recovering(Kind::Error, field, |parser| {
            let span = parser.current.span;
            let reported = match parser.current.lexeme {
                Lexeme::Semicolon => parser.report(|_| {
                    Diagnostic::error(Code::UnexpectedToken, span, "this `;` ends nothing").with_fix(
                        "Remove `;`",
                        span,
                        "",
                    )
                }),
                Lexeme::PercentWord if parser.peek().lexeme == Lexeme::Equals => {
                    parser.expected_with_help(what, ASSIGNMENT_HELP)
                }
                _ => parser.expected(what),
            };
            if field == Field::Item && parser.at_section_shape() {
                parser.skip_block();
            }
            Err(reported)
        });
    }

    #[inline]
    pub fn at_label(&self) -> bool {
        match self.byte_after() {
            b':' => true,
            b'.' | b';' => false,
            _ => self.peek().lexeme == Lexeme::Colon,
        }
    }

    fn body_directive(&mut self) {
        match self.keyword() {
            Keyword::Loc => self.recovering(Kind::Loc, Field::Statement, Self::loc),
            Keyword::IntermediateLoc => {
                self.recovering(Kind::IntermediateLoc, Field::Statement, Self::intermediate_loc)
            }
            Keyword::Pragma => self.recovering(Kind::Pragma, Field::Statement, Self::pragma),
            Keyword::Target => {
                self.module_statement().recovering(Kind::Target, Field::Statement, Self::target)
            }
            Keyword::Alias => self.module_statement().recovering(Kind::Alias, Field::Statement, Self::alias),
            Keyword::Func => self.module_statement().function(Field::Statement),
            Keyword::Linkage if self.at_function() => self.module_statement().function(Field::Statement),
            Keyword::Linkage | Keyword::Space | Keyword::Align | Keyword::Attribute => {
                self.variable(Field::Statement)
            }
            _ => {
                if !self.bad_label() {
                    self.stray_directive(Field::Statement);
                }
            }
        }
    }

    // LOOP:
    // ways: .branchtargets A, B<3>;
    // known: .calltargets f, g;
    // shape: .callprototype (.param .b32 _) _ (.param .b64 _) .noreturn;
    fn labelled(&mut self) {
        let label = self.checkpoint();
        self.recovering(Kind::Label, Field::Statement, |parser| {
            parser.leaf(Kind::Name, Field::Name);
            parser.bump();
            let (kind, contents): (Kind, fn(&mut Self) -> ParseResult) = match parser.keyword() {
                Keyword::BranchTargets => {
                    (Kind::BranchTargets, |parser| parser.separated(Self::branch_target))
                }
                Keyword::CallTargets => (Kind::CallTargets, |parser| parser.separated(Self::call_target)),
                Keyword::CallPrototype => (Kind::CallPrototype, Self::call_prototype),
                _ => return Ok(()),
            };
            parser.nodes[label.0].kind = kind;
            parser.bump();
            contents(parser)?;
            parser.semicolon(if kind == Kind::CallPrototype { "`;`" } else { "`,` or `;`" })
        });
    }

    fn branch_target(&mut self) -> ParseResult {
        let label = self.checkpoint();
        self.name(Kind::Symbol, Field::Target, NameContext::Declaration, "a label")?;
        if !self.at(Lexeme::Less) {
            return Ok(());
        }
        let range = self.wrap(label, Kind::LabelRange, Field::Base);
        self.fill(range, Self::count)
    }

    fn call_target(&mut self) -> ParseResult {
        self.name(Kind::Symbol, Field::Target, NameContext::Use, "the name of a function")
    }

    fn call_prototype(&mut self) -> ParseResult {
        if self.at(Lexeme::OpenParen) {
            self.parameter_list(Field::Returns)?;
        }
        self.expect(Lexeme::Underscore, "`_` in place of the function's name")?;
        self.parameters_and_directives()
    }
}
