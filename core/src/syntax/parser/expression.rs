//! Literals and constant expressions, with the precedence of C.

use alloc::format;

use super::{ParseResult, cursor::Parser};
use crate::{
    Code, Diagnostic,
    syntax::{
        Field, Kind,
        constant::{WARP_SIZE_NAME, decode_float, decode_integer},
        lexer::Lexeme,
    },
};

/// No shorter integer literal can overflow 64 bits.
const SHORTEST_OVERFLOW: u32 = 19;

impl Parser<'_> {
    /// An integer literal, where the grammar takes no expression.
    #[inline]
    pub fn integer(&mut self, field: Field, what: &str) -> ParseResult {
        if !self.at(Lexeme::Integer) && self.word() != WARP_SIZE_NAME {
            return Err(self.expected(what));
        }
        self.number(Kind::Integer, field)
    }

    /// An integer literal with an optional minus sign.
    #[inline]
    pub fn signed_integer(&mut self, field: Field, what: &str) -> ParseResult {
        if self.at(Lexeme::Minus) { self.unary(field) } else { self.integer(field, what) }
    }

    #[inline]
    fn number(&mut self, kind: Kind, field: Field) -> ParseResult {
        let overflows = match kind {
            Kind::Integer => {
                self.current.span.len() >= SHORTEST_OVERFLOW && decode_integer(self.word()).is_err()
            }
            _ => decode_float(self.word()).is_err(),
        };
        if overflows {
            return Err(self.report(|parser| {
                let message = format!("`{}` does not fit in 64 bits", parser.quote(parser.current));
                Diagnostic::error(Code::BadNumber, parser.current.span, message)
            }));
        }
        self.leaf(kind, field);
        Ok(())
    }

    #[inline]
    pub fn at_expression(&self) -> bool {
        use Lexeme::*;
        matches!(self.current.lexeme, Integer | Float | Minus | Plus | Bang | Tilde | OpenParen)
            || self.word() == WARP_SIZE_NAME
    }

    // 1 + 2 * 3 > 4 ? (.u64) -1 : WARP_SZ
    pub fn expression(&mut self, field: Field) -> ParseResult {
        let first = self.checkpoint();
        self.nested(|parser| {
            parser.binary(field, 0)?;
            if !parser.at(Lexeme::Question) {
                return Ok(());
            }
            let conditional = parser.wrap(first, Kind::Conditional, Field::Condition);
            parser.fill(conditional, |parser| {
                parser.bump();
                parser.expression(Field::Then)?;
                parser.expect(Lexeme::Colon, "`:`")?;
                parser.expression(Field::Else)
            })
        })
    }

    /// A chain of operators that each bind more tightly than `floor`.
    #[inline]
    fn binary(&mut self, field: Field, floor: u8) -> ParseResult {
        let left = self.checkpoint();
        self.unary(field)?;
        while let Some(precedence) = self.precedence().filter(|&precedence| precedence > floor) {
            self.increase_depth()?;
            let binary = self.wrap(left, Kind::Binary, Field::Left);
            self.fill(binary, |parser| {
                parser.leaf(Kind::Operator, Field::Operator);
                parser.binary(Field::Right, precedence)
            })?;
        }
        Ok(())
    }

    #[inline]
    fn precedence(&self) -> Option<u8> {
        use Lexeme::*;
        if !matches!(self.current.lexeme, Operator | Plus | Minus | Pipe | Less | Greater) {
            return None;
        }
        Some(match self.word() {
            "||" => 1,
            "&&" => 2,
            "|" => 3,
            "^" => 4,
            "&" => 5,
            "==" | "!=" => 6,
            "<" | ">" | "<=" | ">=" => 7,
            "<<" | ">>" => 8,
            "+" | "-" => 9,
            _ => 10,
        })
    }

    fn unary(&mut self, field: Field) -> ParseResult {
        match self.current.lexeme {
            Lexeme::Integer => self.number(Kind::Integer, field),
            Lexeme::Float => self.number(Kind::Float, field),
            Lexeme::Word if self.word() == WARP_SIZE_NAME => self.number(Kind::Integer, field),
            // People read `-4` as one number, so it is one node.
            Lexeme::Minus if self.byte_after().is_ascii_digit() => {
                let (sign, literal) = (self.current.span.start, self.checkpoint());
                self.bump();
                self.unary(field)?;
                self.nodes[literal.0].span.start = sign;
                Ok(())
            }
            Lexeme::Minus | Lexeme::Plus | Lexeme::Bang | Lexeme::Tilde => {
                self.node(Kind::Unary, field, |parser| {
                    parser.leaf(Kind::Operator, Field::Operator);
                    parser.nested(|parser| parser.unary(Field::Operand))
                })
            }
            Lexeme::OpenParen if self.peek().lexeme == Lexeme::Dotted => {
                self.node(Kind::Cast, field, Self::cast)
            }
            Lexeme::OpenParen => self.node(Kind::Parenthesized, field, |parser| {
                parser.bump();
                parser.expression(Field::Value)?;
                parser.expect(Lexeme::CloseParen, "`)`")
            }),
            _ => Err(self.expected("a number")),
        }
    }

    fn cast(&mut self) -> ParseResult {
        self.bump();
        if !matches!(self.word(), ".s64" | ".u64") {
            return Err(self.expected("`.s64` or `.u64`"));
        }
        self.leaf(Kind::Keyword, Field::Type);
        self.expect(Lexeme::CloseParen, "`)`")?;
        self.nested(|parser| parser.unary(Field::Operand))
    }
}
