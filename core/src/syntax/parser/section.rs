//! Debug sections. Their rows are checked while parsing, but stored only as runs that are expanded on demand.

use alloc::format;

use once_cell::race::OnceBox;

use super::{ErrorReported, Keyword, ParseResult, cursor::Parser, demangled::NameContext};
use crate::{
    Code, Diagnostic, Span,
    syntax::{Field, Kind, constant::decode_integer, lexer::Lexeme},
};

/// The rows in a run: few enough to expand at once when the user points at one.
const ROWS_PER_RUN: usize = 256;

impl Parser<'_> {
    // .section .debug_info { start: .b8 1, 17  .b32 .debug_abbrev+4  .b32 end-start }
    pub fn section(&mut self) -> ParseResult {
        let opening = self.section_header();
        if opening.is_err() {
            self.skip_until(|parser| {
                matches!(parser.current.lexeme, Lexeme::OpenBrace | Lexeme::Dotted | Lexeme::CloseBrace)
                    || parser.at_name() && parser.at_label()
            });
            self.eat(Lexeme::OpenBrace);
        }
        while !self.at_end_of_rows() {
            // A section keeps few nodes besides its runs, so a run's index can find its rows.
            self.rare.runs.resize_with(self.nodes.len(), OnceBox::new);
            let run = self.open(Kind::DataRun, Field::Data);
            let mut rows_left = ROWS_PER_RUN;
            while rows_left > 0 && !self.at_end_of_rows() {
                rows_left -= self.skip_plain_rows(rows_left - 1) + 1;
                self.data_row();
                self.nodes.truncate(run.0 + 1);
            }
            self.close(run, false);
        }
        if !self.eat(Lexeme::CloseBrace)
            && let Ok(opening) = opening
        {
            self.report(|parser| parser.unclosed_brace(opening));
        }
        Ok(())
    }

    /// Returns the place of the `{`.
    fn section_header(&mut self) -> ParseResult<Span> {
        self.bump();
        if !self.at(Lexeme::Dotted) {
            return Err(self.expected("a section name such as `.debug_info`"));
        }
        self.leaf(Kind::Name, Field::Name);
        self.expect(Lexeme::OpenBrace, "`{`")?;
        Ok(self.previous.span)
    }

    #[inline]
    fn at_end_of_rows(&self) -> bool {
        self.data_bits().is_none()
            && (self.at(Lexeme::CloseBrace)
                || self.at_end_of_code()
                || matches!(self.keyword(), Keyword::File | Keyword::Linkage))
    }

    #[inline]
    fn data_bits(&self) -> Option<u32> {
        match self.word() {
            ".b8" => Some(8),
            ".b16" => Some(16),
            ".b32" => Some(32),
            ".b64" => Some(64),
            _ => None,
        }
    }

    /// Parses one label or row, taking at least one token.
    #[inline]
    pub fn data_row(&mut self) {
        match self.data_bits() {
            Some(bits) => self.recovering(Kind::DataRow, Field::Data, |parser| parser.data_values(bits)),
            None if self.at_name() && self.at_label() => {
                self.recovering(Kind::Label, Field::Data, |parser| {
                    parser.leaf(Kind::Name, Field::Name);
                    parser.bump();
                    Ok(())
                })
            }
            None => self.unexpected(Field::Data, "`.b8`, `.b16`, `.b32`, `.b64` or a label"),
        }
    }

    #[inline]
    fn data_values(&mut self, bits: u32) -> ParseResult {
        self.leaf(Kind::Keyword, Field::Type);
        match self.current.lexeme {
            Lexeme::Word | Lexeme::PercentWord | Lexeme::Dotted if self.data_bits().is_none() => {
                if bits < 32 {
                    return Err(self.expected_with_help("a number", "a label needs `.b32` or `.b64`"));
                }
                self.label_value()?
            }
            _ => self.separated(|parser| parser.data_number(bits))?,
        }
        self.no_semicolon()
    }

    #[inline]
    fn data_number(&mut self, bits: u32) -> ParseResult {
        let start = self.current.span.start;
        self.signed_integer(Field::Value, "a number")?;
        let span = Span::new(start, self.previous.span.end);
        if span.len() < 3 || bits == 64 {
            return Ok(());
        }
        let value = decode_integer(&self.text[span.range()]).ok().and_then(|value| value.as_i64());
        if value.is_none_or(|value| value.unsigned_abs() >> bits == 0) {
            return Ok(());
        }
        Err(self.report(|_| {
            Diagnostic::error(Code::BadNumber, span, format!("this number does not fit in `.b{bits}`"))
        }))
    }

    fn label_value(&mut self) -> ParseResult {
        let first = self.checkpoint();
        self.debug_reference(Field::Value)?;
        if !self.at(Lexeme::Minus) {
            return Ok(());
        }
        let difference = self.wrap(first, Kind::Binary, Field::Left);
        self.fill(difference, |parser| {
            parser.leaf(Kind::Operator, Field::Operator);
            parser.debug_reference(Field::Right)
        })
    }

    /// A label, variable or section, with an optional offset.
    pub fn debug_reference(&mut self, field: Field) -> ParseResult {
        let base = self.checkpoint();
        if self.at(Lexeme::Dotted) {
            self.leaf(Kind::Symbol, field);
        } else {
            self.name(Kind::Symbol, field, NameContext::Use, "a label")?;
        }
        self.offset_from(base)
    }

    // .nv_intermediate_source_section { .code_block { … } }
    pub fn source_section(&mut self) {
        self.recovering(Kind::SourceSection, Field::Item, |parser| {
            parser.bump();
            parser.expect(Lexeme::OpenBrace, "`{`")?;
            while parser.word() == ".code_block" {
                parser.node(Kind::CodeBlock, Field::Data, Self::code_block)?;
            }
            parser.expect(Lexeme::CloseBrace, "`.code_block` or `}`")
        });
    }

    // .code_block { .ir_name: "TileIR" .sourceFileName: 2 .source_begin any text .source_end }
    fn code_block(&mut self) -> ParseResult {
        self.bump();
        self.expect(Lexeme::OpenBrace, "`{`")?;
        self.code_block_key(".ir_name", "`.ir_name:`")?;
        self.string(Field::Name, "a name in quotes")?;
        self.code_block_key(".sourceFileName", "`.sourceFileName:`")?;
        self.integer(Field::File, "a file number")?;
        self.at_word(".source_begin", "`.source_begin`")?;
        self.source_text()?;
        self.expect(Lexeme::CloseBrace, "`}`")
    }

    fn code_block_key(&mut self, key: &str, what: &str) -> ParseResult {
        self.at_word(key, what)?;
        self.bump();
        self.expect(Lexeme::Colon, "`:`")
    }

    fn source_text(&mut self) -> ParseResult {
        const END: &str = ".source_end";
        let (rest, opening) = (self.rest(), self.current.span);
        let Some(length) = rest.find(END) else {
            self.report(|_| {
                Diagnostic::error(Code::Unclosed, opening, "this source text has no `.source_end`")
            });
            self.raw_leaf(Kind::SourceText, Field::Value, rest.len());
            return Err(ErrorReported);
        };
        self.raw_leaf(Kind::SourceText, Field::Value, length + END.len());
        Ok(())
    }
}
