//! Variables, parameters and initialisers.

use super::{Keyword, ParseResult, cursor::Parser, demangled::NameContext};
use crate::syntax::{Field, Kind, constant::WARP_SIZE_NAME, lexer::Lexeme};

impl Parser<'_> {
    // .reg .b32 a, %r<4>;
    // .visible .global .align 4 .v2 .f32 table[][2] = {{{1.0, 2.0}}};
    pub fn variable(&mut self, field: Field) {
        self.recovering(Kind::Variable, field, |parser| {
            if parser.keyword() == Keyword::Linkage {
                parser.leaf(Kind::Keyword, Field::Linkage);
            }
            parser.space_and_type("a state space such as `.reg` or `.global`")?;
            if parser.at(Lexeme::Dotted)
                && !parser.at_line_start()
                && parser.bad_name_length(NameContext::Declaration).is_none()
            {
                return Err(parser.expected_with_help(
                    "a name",
                    "the type comes last, as in `.shared .align 16 .v4 .f32 tile[64];`",
                ));
            }
            parser.separated(|parser| parser.node(Kind::Declarator, Field::Declarator, Self::declarator))?;
            parser.semicolon("`,` or `;`")
        });
    }

    // .param .u64 .ptr .global .align 16 out
    // .param .align 8 .b8 _[24]
    pub fn parameter(&mut self) -> ParseResult {
        self.space_and_type("a parameter such as `.param .u64 name`")?;
        match self.keyword() {
            Keyword::Ptr => self.node(Kind::Pointer, Field::Pointer, Self::pointer)?,
            Keyword::Align => self.alignment()?,
            _ => {}
        }
        self.node(Kind::Declarator, Field::Declarator, |parser| {
            if parser.at(Lexeme::Underscore) {
                parser.leaf(Kind::Sink, Field::Name);
            } else {
                parser.name(Kind::Name, Field::Name, NameContext::Declaration, "the parameter's name")?;
            }
            parser.dimensions()
        })
    }

    fn space_and_type(&mut self, what: &str) -> ParseResult {
        if self.qualifiers()? != Keyword::Space {
            return Err(self.expected(what));
        }
        self.leaf(Kind::Keyword, Field::Space);
        self.bank()?;
        let mut next = self.qualifiers()?;
        if next == Keyword::Vector {
            self.leaf(Kind::Keyword, Field::Vector);
            next = self.keyword();
        }
        if !self.at(Lexeme::Dotted) || next != Keyword::Other {
            return Err(self.expected("a type such as `.b32`"));
        }
        self.leaf(Kind::Keyword, Field::Type);
        Ok(())
    }

    /// The `[2]` of `.const[2]`, from before PTX 2.2.
    fn bank(&mut self) -> ParseResult {
        if self.eat(Lexeme::OpenBracket) {
            self.integer(Field::Bank, "a bank number")?;
            self.expect(Lexeme::CloseBracket, "`]`")?;
        }
        Ok(())
    }

    /// Takes any `.align` and `.attribute`, and returns the keyword after them.
    fn qualifiers(&mut self) -> ParseResult<Keyword> {
        let mut count = 0;
        loop {
            let qualifier = match self.keyword() {
                Keyword::Align => Self::alignment,
                Keyword::Attribute => Self::attribute_list,
                next => return Ok(next),
            };
            self.count_repeat(&mut count, "qualifiers")?;
            qualifier(self)?;
        }
    }

    fn alignment(&mut self) -> ParseResult {
        self.node(Kind::Alignment, Field::Alignment, |parser| {
            parser.bump();
            parser.integer(Field::Value, "a number of bytes")
        })
    }

    fn pointer(&mut self) -> ParseResult {
        self.bump();
        if self.at(Lexeme::Dotted) && self.keyword() != Keyword::Align {
            self.leaf(Kind::Keyword, Field::Space);
        }
        if self.keyword() == Keyword::Align { self.alignment() } else { Ok(()) }
    }

    // .attribute(.managed, .unified(19, 95))
    pub fn attribute_list(&mut self) -> ParseResult {
        self.node(Kind::AttributeList, Field::Attribute, |parser| {
            parser.bump();
            parser.expect(Lexeme::OpenParen, "`(`")?;
            parser.separated(|parser| parser.node(Kind::Attribute, Field::Attribute, Self::attribute))?;
            parser.expect(Lexeme::CloseParen, "`,` or `)`")
        })
    }

    fn attribute(&mut self) -> ParseResult {
        if !self.at(Lexeme::Dotted) {
            return Err(self.expected("an attribute such as `.managed`"));
        }
        self.leaf(Kind::Keyword, Field::Name);
        if self.eat(Lexeme::OpenParen) {
            self.separated(|parser| parser.integer(Field::Value, "a number"))?;
            self.expect(Lexeme::CloseParen, "`,` or `)`")?;
        }
        Ok(())
    }

    fn declarator(&mut self) -> ParseResult {
        self.name(Kind::Name, Field::Name, NameContext::Declaration, "a name")?;
        if self.at(Lexeme::Less) {
            return self.count();
        }
        self.dimensions()?;
        if self.eat(Lexeme::Equals) { self.initializer(Field::Initializer) } else { Ok(()) }
    }

    /// The `<4>` of `%r<4>`.
    pub fn count(&mut self) -> ParseResult {
        self.bump();
        self.integer(Field::Count, "a count")?;
        self.expect(Lexeme::Greater, "`>`")
    }

    fn dimensions(&mut self) -> ParseResult {
        let mut count = 0;
        while self.at(Lexeme::OpenBracket) {
            self.count_repeat(&mut count, "dimensions")?;
            self.node(Kind::Dimension, Field::Dimension, |parser| {
                parser.bump();
                if !parser.at(Lexeme::CloseBracket) {
                    parser.integer(Field::Size, "a number or `]`")?;
                }
                parser.expect(Lexeme::CloseBracket, "`]`")
            })?;
        }
        Ok(())
    }

    // {1, 2 + 3}    {filter_mode = nearest}    generic(table) + 4    0xFF00(table)
    fn initializer(&mut self, field: Field) -> ParseResult {
        match self.current.lexeme {
            Lexeme::OpenBrace => self.nested(|parser| parser.initializer_list(field)),
            Lexeme::Integer if self.byte_after() != b',' && self.peek().lexeme == Lexeme::OpenParen => self
                .node(Kind::Mask, field, |parser| {
                    parser.integer(Field::Mask, "")?;
                    parser.bump();
                    parser.address_or_constant(Field::Value)?;
                    parser.expect(Lexeme::CloseParen, "`)`")
                }),
            Lexeme::Word if field == Field::Element && self.peek().lexeme == Lexeme::Equals => {
                self.node(Kind::Property, field, Self::property)
            }
            _ => self.address_or_constant(field),
        }
    }

    fn initializer_list(&mut self, field: Field) -> ParseResult {
        self.node(Kind::InitializerList, field, |parser| {
            parser.braced(|parser| {
                if parser.at(Lexeme::CloseBrace) {
                    Ok(())
                } else {
                    parser.separated(|parser| parser.initializer(Field::Element))
                }
            })
        })
    }

    /// `{ contents }` inside a statement.
    #[inline]
    pub fn braced(&mut self, contents: impl FnOnce(&mut Self) -> ParseResult) -> ParseResult {
        self.bump();
        self.open_braces += 1;
        contents(self)?;
        self.expect(Lexeme::CloseBrace, "`,` or `}`")?;
        self.open_braces -= 1;
        Ok(())
    }

    fn property(&mut self) -> ParseResult {
        self.leaf(Kind::Keyword, Field::Name);
        self.bump();
        if self.at(Lexeme::Word) && self.word() != WARP_SIZE_NAME {
            self.word_leaf(Field::Value, "")
        } else {
            self.expression(Field::Value)
        }
    }

    fn address_or_constant(&mut self, field: Field) -> ParseResult {
        if !self.at_name() {
            return self.expression(field);
        }
        let base = self.checkpoint();
        if self.word() == "generic" && self.peek().lexeme == Lexeme::OpenParen {
            self.node(Kind::Generic, field, |parser| {
                parser.bump();
                parser.bump();
                parser.name(Kind::Symbol, Field::Base, NameContext::Use, "the name of a variable")?;
                parser.expect(Lexeme::CloseParen, "`)`")
            })?;
        } else {
            self.name(Kind::Symbol, field, NameContext::Use, "a name")?;
        }
        self.offset_from(base)
    }
}
