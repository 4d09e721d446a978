//! The top level of a module.

use super::{Keyword, cursor::Parser};
use crate::syntax::{Field, Kind, lexer::Lexeme};

impl Parser<'_> {
    /// Parses one item, taking at least one token unless there is none.
    pub fn item(&mut self) {
        if self.at(Lexeme::End) || self.wrapper() {
            return;
        }
        match self.current.lexeme {
            _ if self.at_function_without_keyword() => self.function(Field::Item),
            Lexeme::Dotted => self.module_directive(),
            Lexeme::DwarfLine => self.leaf(Kind::DwarfLine, Field::Item),
            Lexeme::HashLine if self.at_line_marker() => self.leaf(Kind::LineMarker, Field::Item),
            Lexeme::Word | Lexeme::PercentWord | Lexeme::At | Lexeme::OpenBrace | Lexeme::CloseBrace => {
                self.fragment()
            }
            _ => self.unexpected(Field::Item, "a directive, a function or an instruction"),
        }
    }

    fn module_directive(&mut self) {
        match self.keyword() {
            Keyword::Version => self.recovering(Kind::Version, Field::Item, Self::version),
            Keyword::Target => self.recovering(Kind::Target, Field::Item, Self::target),
            Keyword::AddressSize => self.recovering(Kind::AddressSize, Field::Item, Self::address_size),
            Keyword::File => self.recovering(Kind::File, Field::Item, Self::file),
            Keyword::Pragma => self.recovering(Kind::Pragma, Field::Item, Self::pragma),
            Keyword::Alias => self.recovering(Kind::Alias, Field::Item, Self::alias),
            Keyword::Section => self.recovering(Kind::Section, Field::Item, Self::section),
            Keyword::SourceSection => self.source_section(),
            Keyword::Entry | Keyword::Func => self.function(Field::Item),
            Keyword::Linkage if self.at_function() => self.function(Field::Item),
            Keyword::Linkage | Keyword::Space | Keyword::Align | Keyword::Attribute => {
                self.variable(Field::Item)
            }
            Keyword::Loc | Keyword::IntermediateLoc => self.fragment(),
            _ => self.stray_directive(Field::Item),
        }
    }

    /// Statements with no function around them, as in a snippet.
    ///
    /// A `}` too many is kept without an error here: it is one only in a whole module.
    fn fragment(&mut self) {
        let fragment = self.open(Kind::Fragment, Field::Item);
        loop {
            if !self.eat(Lexeme::CloseBrace) {
                self.statement();
            }
            if self.at_end_of_code() || self.at_module_variable_or_header() || self.at_banner() {
                break;
            }
        }
        self.close(fragment, false);
    }

    fn at_module_variable_or_header(&self) -> bool {
        matches!(
            self.keyword(),
            Keyword::Linkage | Keyword::Func | Keyword::Target | Keyword::File | Keyword::Alias
        )
    }
}
