//! Instructions and their operands.

use super::{
    ErrorReported, ParseResult,
    c_statement::ASSIGNMENT_HELP,
    cursor::{Marker, Parser},
    demangled::NameContext,
};
use crate::{
    Code, Diagnostic,
    syntax::{Field, Kind, constant::WARP_SIZE_NAME, lexer::Lexeme},
};

impl Parser<'_> {
    // @!%p1 ld.global.v2.f32 {%f1, %f2}, [%rd1+8];
    pub fn instruction(&mut self) {
        let is_done = self.try_fast_instruction();
        if !is_done && (self.bad_label() || self.c_statement()) {
            return;
        }
        self.instructions += 1;
        if is_done {
            return;
        }
        self.recovering(Kind::Instruction, Field::Statement, |parser| {
            if parser.at(Lexeme::At) {
                parser.node(Kind::Guard, Field::Guard, Self::guard)?;
            }
            if !parser.at(Lexeme::Word) {
                return Err(parser.expected("an instruction"));
            }
            // Only in a call do parentheses make a list rather than group an expression.
            let takes_lists = parser.word() == "call";
            parser.leaf(Kind::Opcode, Field::Opcode);
            parser.modifiers();
            if !parser.at(Lexeme::Semicolon) && !parser.at_end_without_operands() {
                parser.separated(|parser| parser.top_operand(takes_lists))?;
            }
            if parser.at(Lexeme::Equals) {
                return Err(parser.expected_with_help("`,` or `;`", ASSIGNMENT_HELP));
            }
            parser.semicolon("`,` or `;`")
        });
    }

    fn guard(&mut self) -> ParseResult {
        self.bump();
        self.eat(Lexeme::Bang);
        if !self.at_name() {
            return Err(self.expected("a predicate register"));
        }
        self.leaf(self.reference_kind(), Field::Predicate);
        Ok(())
    }

    #[inline]
    fn modifiers(&mut self) {
        while self.at_suffix() {
            let is_constant_space = self.byte_after() == b'[' && self.word() == ".const";
            match is_constant_space.then(|| bank_length(self.rest())).flatten() {
                Some(length) => self.raw_leaf(Kind::Modifier, Field::Modifier, length),
                None => self.leaf(Kind::Modifier, Field::Modifier),
            }
        }
    }

    /// Whether the current dotted word is a modifier or selector, rather than a directive after a missing `;`.
    #[inline]
    fn at_suffix(&self) -> bool {
        self.at(Lexeme::Dotted)
            && (self.previous.span.end == self.current.span.start
                || !self.at_line_start()
                || self.at_wrapped_modifier())
    }

    /// Long modifier lists are sometimes wrapped. Those lines are told from directives by their words.
    #[cold]
    fn at_wrapped_modifier(&self) -> bool {
        let follows_name =
            self.nodes.last().is_some_and(|node| matches!(node.kind, Kind::Opcode | Kind::Modifier));
        follows_name && !matches!(self.word(), ".reg" | ".loc" | ".pragma" | ".visible" | ".entry" | ".func")
    }

    #[inline]
    fn at_end_without_operands(&self) -> bool {
        match self.current.lexeme {
            Lexeme::PercentWord | Lexeme::OpenBracket | Lexeme::OpenParen | Lexeme::OpenBrace => false,
            Lexeme::Word => self.at_line_start() && self.at_next_instruction(),
            _ => self.at_next_statement(),
        }
    }

    fn at_next_instruction(&self) -> bool {
        self.at_opcode_or_label() && self.demangled_length(NameContext::Use).is_none()
    }

    #[inline]
    fn top_operand(&mut self, takes_lists: bool) -> ParseResult {
        let first = self.checkpoint();
        match self.current.lexeme {
            Lexeme::OpenBracket => return self.address(),
            Lexeme::OpenParen if takes_lists && !self.at_anonymous_namespace() => return self.list(),
            _ => self.operand(Field::Operand)?,
        }
        if !self.at(Lexeme::Pipe) {
            return Ok(());
        }
        let pair = self.wrap(first, Kind::Pair, Field::Value);
        self.fill(pair, |parser| {
            parser.bump();
            parser.scalar(Field::Predicate)
        })
    }

    #[inline]
    fn operand(&mut self, field: Field) -> ParseResult {
        if !self.at(Lexeme::OpenBrace) {
            return self.scalar(field);
        }
        self.node(Kind::Vector, field, |parser| {
            parser.braced(|parser| parser.separated(|parser| parser.scalar(Field::Element)))
        })
    }

    // %r1   %tid.x   _   !%p1   -%r1   table+4   table[%r1+1]   1 << 4
    #[inline]
    fn scalar(&mut self, field: Field) -> ParseResult {
        match self.current.lexeme {
            Lexeme::PercentWord => self.named_operand(field),
            Lexeme::Word if self.at_line_start() && self.at_next_instruction() => {
                Err(self.expected("an operand"))
            }
            _ if self.at_name() => self.named_operand(field),
            Lexeme::Underscore => {
                self.leaf(Kind::Sink, field);
                Ok(())
            }
            Lexeme::Bang | Lexeme::Minus if self.name_follows() => {
                let kind = if self.at(Lexeme::Bang) { Kind::Not } else { Kind::Negate };
                self.node(kind, field, |parser| {
                    parser.bump();
                    parser.reference(Field::Operand)
                })
            }
            _ if self.at_expression() => self.expression(field),
            _ => Err(self.expected("an operand")),
        }
    }

    fn name_follows(&self) -> bool {
        !self.byte_after().is_ascii_digit() && {
            let next = self.peek();
            matches!(next.lexeme, Lexeme::PercentWord | Lexeme::Word) && self.text_of(next) != WARP_SIZE_NAME
        }
    }

    #[inline]
    pub fn at_name(&self) -> bool {
        match self.current.lexeme {
            Lexeme::PercentWord => true,
            Lexeme::Word => self.word() != WARP_SIZE_NAME,
            Lexeme::OpenParen => self.at_anonymous_namespace(),
            _ => false,
        }
    }

    #[inline]
    fn reference_kind(&self) -> Kind {
        if self.at(Lexeme::PercentWord) { Kind::Register } else { Kind::Symbol }
    }

    #[inline]
    fn named_operand(&mut self, field: Field) -> ParseResult {
        let base = self.checkpoint();
        self.reference(field)?;
        match self.current.lexeme {
            Lexeme::OpenBracket if self.previous.span.end == self.current.span.start => self.element(base),
            Lexeme::Plus => self.offset_from(base),
            _ => Ok(()),
        }
    }

    #[inline]
    fn reference(&mut self, field: Field) -> ParseResult {
        let base = self.checkpoint();
        self.name(self.reference_kind(), field, NameContext::Use, "a name")?;
        if self.at_suffix() {
            let component = self.wrap(base, Kind::Component, Field::Base);
            self.leaf(Kind::Keyword, Field::Selector);
            self.close(component, false);
        }
        Ok(())
    }

    fn element(&mut self, array: Marker) -> ParseResult {
        let element = self.wrap(array, Kind::Element, Field::Base);
        self.fill(element, |parser| {
            parser.bump();
            parser.base_and_offset(Field::Index)?;
            parser.expect(Lexeme::CloseBracket, "`]`")
        })
    }

    /// Takes `+ constant`, if it is there, after the node at `base`.
    pub fn offset_from(&mut self, base: Marker) -> ParseResult {
        if !self.at(Lexeme::Plus) {
            return Ok(());
        }
        let offset = self.wrap(base, Kind::Offset, Field::Base);
        self.fill(offset, Self::plus_constant)
    }

    #[inline]
    fn plus_constant(&mut self) -> ParseResult {
        self.bump();
        if self.at_name() {
            return Err(self.expected_with_help("a constant offset", "to add two registers, use `add` first"));
        }
        self.expression(Field::Offset)
    }

    // [%rd1+-4]   [240]   [%rd1].unified   [map, {%r1, %r2}]
    #[inline]
    fn address(&mut self) -> ParseResult {
        let address = self.open(Kind::Address, Field::Operand);
        self.fill(address, |parser| {
            parser.bump();
            parser.base_and_offset(Field::Base)?;
            while parser.eat(Lexeme::Comma) {
                parser.nodes[address.0].kind = Kind::Tuple;
                parser.operand(Field::Element)?;
            }
            parser.expect(Lexeme::CloseBracket, "`]`")?;
            if parser.at_suffix() {
                parser.leaf(Kind::Modifier, Field::Modifier);
            }
            Ok(())
        })
    }

    #[inline]
    fn base_and_offset(&mut self, base: Field) -> ParseResult {
        if !self.at_name() {
            return if self.at_expression() {
                self.expression(Field::Offset)
            } else {
                Err(self.expected("a register, a variable or a number"))
            };
        }
        self.reference(base)?;
        match self.current.lexeme {
            Lexeme::Plus => self.plus_constant(),
            Lexeme::Minus => Err(self.bare_minus()),
            _ => Ok(()),
        }
    }

    #[cold]
    fn bare_minus(&mut self) -> ErrorReported {
        let span = self.current.span;
        self.report(|_| {
            Diagnostic::error(Code::UnexpectedToken, span, "an offset is always added, even a negative one")
                .with_help("write `+-`, as in `[%rd1+-4]`")
                .with_fix("Write `+-`", span, "+-")
        })
    }

    // (param0, 4)   ()
    fn list(&mut self) -> ParseResult {
        self.node(Kind::List, Field::Operand, |parser| {
            parser.bump();
            if !parser.at(Lexeme::CloseParen) {
                parser.separated(|parser| parser.operand(Field::Element))?;
            }
            parser.expect(Lexeme::CloseParen, "`,` or `)`")
        })
    }
}

/// The length of the `.const[2]` that starts `text`, as PTX before 2.2 wrote a constant bank.
fn bank_length(text: &str) -> Option<usize> {
    let number = text.strip_prefix(".const[")?;
    let digits = number.bytes().take(2).take_while(u8::is_ascii_digit).count();
    (digits > 0 && number[digits..].starts_with(']')).then_some(text.len() - number.len() + digits + 1)
}
