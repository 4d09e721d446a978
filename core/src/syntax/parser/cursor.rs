//! The parser's state: a cursor over tokens and the arena being filled.

use alloc::vec::Vec;
use core::cell::Cell;

use logos::Lexer;

use super::{Keyword, ParseResult, keyword};
use crate::{
    Span,
    syntax::{
        Field, Kind,
        arena::{Rare, RawNode},
        lexer::{Lexeme, lexer_at, next_lexeme},
    },
};

/// The most bytes past a token that the lexer may read to find where the token ends.
const LEXER_OVERSHOOT: u32 = 8;

#[derive(Clone, Copy, Debug)]
pub(super) struct RawToken {
    pub lexeme: Lexeme,
    pub span: Span,
}

/// The index of a node that has been opened and not yet closed.
#[derive(Clone, Copy)]
pub(super) struct Marker(pub usize);

pub(super) struct Parser<'a> {
    pub text: &'a str,
    lexer: Lexer<'a, Lexeme>,
    pub previous: RawToken,
    pub current: RawToken,
    /// The furthest offset examined by looking beyond `current`.
    furthest_look: Cell<u32>,
    pub nodes: Vec<RawNode>,
    pub rare: Rare,
    pub instructions: u32,
    pub errors: u32,
    /// Whether to build a diagnostic for each error, or only count it.
    pub builds_diagnostics: bool,
    pub block_depth: u32,
    pub expression_depth: u32,
    /// The `{` of vectors and initialisers that an abandoned statement left open.
    pub open_braces: u32,
    /// The offset of the last token with an error, so that no token gets two.
    pub last_error_at: Option<u32>,
    /// Whether a C `if` or loop has been reported, which covers a later `else`.
    pub has_c_control: bool,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, start: u32, nodes: Vec<RawNode>) -> Self {
        let nothing = RawToken { lexeme: Lexeme::End, span: Span::at(start) };
        let mut parser = Self {
            text,
            lexer: lexer_at(text, start as usize),
            previous: nothing,
            current: nothing,
            furthest_look: Cell::new(0),
            nodes,
            rare: Rare::default(),
            instructions: 0,
            errors: 0,
            builds_diagnostics: false,
            block_depth: 0,
            expression_depth: 0,
            open_braces: 0,
            last_error_at: None,
            has_c_control: false,
        };
        parser.bump();
        parser
    }

    pub fn bump(&mut self) {
        self.previous = self.current;
        loop {
            let lexeme = next_lexeme(&mut self.lexer);
            let range = self.lexer.span();
            let span = Span::new(range.start as u32, range.end as u32);
            match lexeme {
                Lexeme::Comment => {}
                Lexeme::UnusualSpace => drop(self.rare.first_unusual_space.get_or_insert(span)),
                _ => {
                    self.current = RawToken { lexeme, span };
                    return;
                }
            }
        }
    }

    /// Takes the next `length` bytes, from the start of the current token, as one token.
    pub fn bump_raw(&mut self, length: usize) {
        self.record_lookahead(self.current.span.end as usize);
        let start = self.current.span.start;
        self.bump_past(self.current.lexeme, Span::new(start, start + length as u32));
    }

    /// Jumps ahead: takes this token as consumed, and lexes the next.
    #[inline]
    pub fn bump_past(&mut self, lexeme: Lexeme, span: Span) {
        self.current = RawToken { lexeme, span };
        self.lexer = lexer_at(self.text, span.end as usize);
        self.bump();
    }

    #[inline]
    pub fn at(&self, lexeme: Lexeme) -> bool {
        self.current.lexeme == lexeme
    }

    #[inline]
    pub fn eat(&mut self, lexeme: Lexeme) -> bool {
        let found = self.at(lexeme);
        if found {
            self.bump();
        }
        found
    }

    #[inline]
    pub fn word(&self) -> &'a str {
        self.text_of(self.current)
    }

    #[inline]
    pub fn text_of(&self, token: RawToken) -> &'a str {
        &self.text[token.span.range()]
    }

    #[inline]
    pub fn keyword(&self) -> Keyword {
        if self.at(Lexeme::Dotted) { keyword(self.word()) } else { Keyword::Other }
    }

    /// The text from the current token on. Report how much of it was read to [`Self::record_lookahead`].
    #[inline]
    pub fn rest(&self) -> &'a str {
        &self.text[self.current.span.start as usize..]
    }

    /// The byte that touches the end of the current token, or 0 at the end of the text.
    #[inline]
    pub fn byte_after(&self) -> u8 {
        self.text.as_bytes().get(self.current.span.end as usize).copied().unwrap_or(0)
    }

    /// The tokens after the current one, ending in endless [`Lexeme::End`].
    pub fn upcoming(&self) -> impl Iterator<Item = RawToken> {
        let mut lexer = self.lexer.clone();
        core::iter::repeat_with(move || {
            let lexeme = next_lexeme(&mut lexer);
            let range = lexer.span();
            self.record_lookahead(range.end);
            RawToken { lexeme, span: Span::new(range.start as u32, range.end as u32) }
        })
        .filter(|token| !matches!(token.lexeme, Lexeme::Comment | Lexeme::UnusualSpace))
    }

    pub fn peek(&self) -> RawToken {
        self.upcoming().next().unwrap_or(self.current)
    }

    pub fn record_lookahead(&self, offset: usize) {
        self.furthest_look.set(self.furthest_look.get().max(offset as u32));
    }

    /// The end of the text that can have affected the parse.
    pub fn lookahead_end(&self) -> u32 {
        self.furthest_look.get().max(self.current.span.end) + LEXER_OVERSHOOT
    }

    /// Whether the current token is the first of its line, or of the item.
    pub fn at_line_start(&self) -> bool {
        self.previous.span.end == 0 || self.breaks_line(self.previous, self.current)
    }

    pub fn breaks_line(&self, first: RawToken, second: RawToken) -> bool {
        let gap = &self.text.as_bytes()[first.span.end as usize..second.span.start as usize];
        gap.iter().any(|byte| matches!(byte, b'\n' | b'\r'))
    }

    /// Makes the current token a node.
    #[inline]
    pub fn leaf(&mut self, kind: Kind, field: Field) {
        self.nodes.push(RawNode::leaf(kind, field, self.current.span));
        self.bump();
    }

    /// Makes the next `length` bytes a node.
    pub fn raw_leaf(&mut self, kind: Kind, field: Field, length: usize) {
        self.bump_raw(length);
        self.nodes.push(RawNode::leaf(kind, field, self.previous.span));
    }

    #[inline]
    pub fn open(&mut self, kind: Kind, field: Field) -> Marker {
        self.nodes.push(RawNode::leaf(kind, field, self.current.span));
        Marker(self.nodes.len() - 1)
    }

    /// The place of the next node, for [`Self::wrap`].
    #[inline]
    pub fn checkpoint(&self) -> Marker {
        Marker(self.nodes.len())
    }

    /// Opens a node in the place of the one at `first`, which becomes its first child.
    pub fn wrap(&mut self, first: Marker, kind: Kind, child_field: Field) -> Marker {
        let child = &mut self.nodes[first.0];
        let parent = RawNode::leaf(kind, child.field, child.span);
        child.field = child_field;
        self.nodes.insert(first.0, parent);
        first
    }

    /// Ends a node at the last token taken, or drops it if it took none.
    #[inline]
    pub fn close(&mut self, Marker(index): Marker, is_broken: bool) {
        let descendants = self.nodes.len() - index - 1;
        let node = &mut self.nodes[index];
        if self.previous.span.end > node.span.start {
            node.close(self.previous.span.end, descendants, is_broken);
        } else {
            self.nodes.truncate(index);
        }
    }

    /// Runs `contents` and closes the node, whether they parse or not.
    #[inline]
    pub fn fill(&mut self, node: Marker, contents: impl FnOnce(&mut Self) -> ParseResult) -> ParseResult {
        let result = contents(self);
        self.close(node, result.is_err());
        result
    }

    #[inline]
    pub fn node(
        &mut self,
        kind: Kind,
        field: Field,
        contents: impl FnOnce(&mut Self) -> ParseResult,
    ) -> ParseResult {
        let node = self.open(kind, field);
        self.fill(node, contents)
    }

    /// One or more of `element`, with commas between.
    #[inline]
    pub fn separated(&mut self, mut element: impl FnMut(&mut Self) -> ParseResult) -> ParseResult {
        loop {
            element(self)?;
            if !self.eat(Lexeme::Comma) {
                return Ok(());
            }
        }
    }
}
