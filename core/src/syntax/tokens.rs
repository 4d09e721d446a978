//! Every byte of a document as a token, for colouring and for printing.

use alloc::vec::Vec;

use super::{
    Document, Field, Kind, Node,
    lexer::{Lexeme, lexer_at, next_lexeme},
    parser::{Keyword, keyword},
};
use crate::Span;

named_enum! {
    /// What a [`Token`] is, judged from the tree where the lexer alone cannot tell.
    pub enum TokenKind {
        /// Spaces and line breaks, and the invisible characters that are read as such.
        Space = "space",
        /// A comment, with its delimiters.
        Comment = "comment",
        /// A dotted word that is no modifier, state space or type, or a word such as `sm_80`.
        Directive = "directive",
        /// A state space in a declaration.
        StateSpace = "state-space",
        /// A type in a declaration.
        Type = "type",
        /// The first word of an instruction.
        Opcode = "opcode",
        /// A modifier of an instruction.
        Modifier = "modifier",
        /// A name that starts with `%`, or a selector such as `.x`.
        Register = "register",
        /// A label where it is defined.
        Label = "label",
        /// A function's name where it is declared.
        Function = "function",
        /// Any other name.
        Symbol = "symbol",
        /// An integer or floating-point literal.
        Number = "number",
        /// A string, with its quotes.
        String = "string",
        /// Brackets, separators and operators.
        Punctuation = "punctuation",
        /// Text that is not PTX's own: a banner, a fence, a line marker, embedded source.
        Foreign = "foreign",
        /// Text that is no token of PTX.
        Invalid = "invalid",
    }
}

/// A piece of a document's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Token {
    /// What it is.
    pub kind: TokenKind,
    /// Where it is.
    pub span: Span,
}

impl Document {
    /// The tokens that overlap `span`, in order and with no gaps between them.
    ///
    /// ```
    /// use ptxplore_core::{Document, Span};
    ///
    /// let tokens = Document::parse("ret; // done").tokens(Span::new(0, 12));
    /// let kinds: Vec<_> = tokens.iter().map(|token| token.kind.name()).collect();
    /// assert_eq!(kinds, ["opcode", "punctuation", "space", "comment"]);
    /// ```
    pub fn tokens(&self, span: Span) -> Vec<Token> {
        let end = span.end.min(self.text().len() as u32);
        let mut collector = TokenCollector {
            text: self.text(),
            wanted: Span::new(span.start, end),
            done: 0,
            tokens: Vec::new(),
        };
        if self.foreign.is_some() {
            collector.push(TokenKind::Foreign, self.text().len() as u32);
            return collector.tokens;
        }
        let items = self.items.iter().enumerate().skip(self.item_index(span.start));
        for (index, item) in items.take_while(|(_, item)| item.span.start < end) {
            collector.done = item.span.start;
            let nodes = Node::root(self, index).into_iter().flat_map(|root| root.nodes_from(span.start));
            for node in nodes.take_while(|node| node.span().start < end) {
                if node.span().start <= span.start {
                    collector.done = node.span().start;
                }
                collector.lex_to(node.span().start);
                if node.kind().is_atom() {
                    collector.push(classify_atom(node), node.span().end);
                }
            }
            collector.lex_to(item.span.end);
        }
        collector.tokens
    }
}

struct TokenCollector<'a> {
    text: &'a str,
    wanted: Span,
    done: u32,
    tokens: Vec<Token>,
}

impl TokenCollector<'_> {
    fn push(&mut self, kind: TokenKind, end: u32) {
        let span = Span::new(core::mem::replace(&mut self.done, end), end);
        if !span.is_empty() && span.end > self.wanted.start && span.start < self.wanted.end {
            self.tokens.push(Token { kind, span });
        }
    }

    /// Lexes what no atom holds, up to `end`.
    fn lex_to(&mut self, end: u32) {
        let mut lexer = lexer_at(&self.text[..end as usize], self.done as usize);
        while self.done < end.min(self.wanted.end) {
            let lexeme = next_lexeme(&mut lexer);
            self.push(TokenKind::Space, lexer.span().start as u32);
            self.push(classify_lexeme(lexeme, lexer.slice()), lexer.span().end as u32);
        }
    }
}

fn classify_atom(node: Node<'_>) -> TokenKind {
    match (node.kind(), node.field()) {
        (Kind::Opcode, _) => TokenKind::Opcode,
        (Kind::Modifier, _) => TokenKind::Modifier,
        (Kind::Integer | Kind::Float, _) => TokenKind::Number,
        (Kind::String, _) => TokenKind::String,
        (Kind::Operator | Kind::Sink, _) => TokenKind::Punctuation,
        (Kind::Register, _) | (Kind::Keyword, Field::Selector) => TokenKind::Register,
        (Kind::Keyword, Field::Space) => TokenKind::StateSpace,
        (Kind::Keyword, Field::Type | Field::Vector) => TokenKind::Type,
        (Kind::Keyword, _) => TokenKind::Directive,
        (Kind::Symbol, _) => TokenKind::Symbol,
        (Kind::Name, _) => match node.parent().map(Node::kind) {
            Some(Kind::Function) => TokenKind::Function,
            Some(Kind::Declarator) if node.text().starts_with('%') => TokenKind::Register,
            Some(Kind::Declarator | Kind::Section) => TokenKind::Symbol,
            _ => TokenKind::Label,
        },
        _ => TokenKind::Foreign,
    }
}

fn classify_lexeme(lexeme: Lexeme, text: &str) -> TokenKind {
    match lexeme {
        Lexeme::Comment | Lexeme::UnclosedComment => TokenKind::Comment,
        Lexeme::UnusualSpace | Lexeme::End => TokenKind::Space,
        Lexeme::Word if matches!(text, "generic" | "function_name" | "inlined_at") => TokenKind::Directive,
        Lexeme::Word => TokenKind::Symbol,
        Lexeme::PercentWord => TokenKind::Register,
        Lexeme::Dotted if matches!(text, ".b8" | ".b16" | ".b32" | ".b64") => TokenKind::Type,
        Lexeme::Dotted if keyword(text) == Keyword::Space => TokenKind::StateSpace,
        Lexeme::Dotted => TokenKind::Directive,
        Lexeme::Integer | Lexeme::Float => TokenKind::Number,
        Lexeme::String | Lexeme::UnclosedString => TokenKind::String,
        Lexeme::DwarfLine | Lexeme::HashLine | Lexeme::Fence => TokenKind::Foreign,
        Lexeme::BadNumber | Lexeme::Stray => TokenKind::Invalid,
        _ => TokenKind::Punctuation,
    }
}
