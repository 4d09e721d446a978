//! The tokens to print, each with the white space before it and its place in the tree.

use alloc::{borrow::Cow, string::String, vec, vec::Vec};
use core::iter::Peekable;

use crate::{
    Document, Span,
    syntax::{Field, Kind, Node, Token, TokenKind, lexer::is_unusual_space},
};

/// Tokens are fetched in windows to save memory. Each may lex from far back, so there are only a few.
const MAX_WINDOWS: u32 = 16;
const MIN_WINDOW_BYTES: u32 = 1 << 16;

/// Any token but white space.
#[derive(Clone, Copy)]
pub(super) struct Word<'a> {
    pub text: &'a str,
    pub start: u32,
    pub kind: TokenKind,
    /// The line breaks typed before it, counted up to 2.
    pub breaks: u8,
    /// Whether white space or a comment was typed before it.
    pub has_space_before: bool,
    /// The innermost node around it that is more than one word.
    pub parent_kind: Kind,
    /// The field of the innermost node, which may be the word itself.
    pub field: Field,
    /// The field of the statement's child that it is in. The statement's own punctuation has none.
    pub part: Option<Field>,
    /// Whether it is the first word of that child.
    pub starts_part: bool,
}

impl<'a> Word<'a> {
    pub fn is_comment(&self) -> bool {
        self.kind == TokenKind::Comment && (self.text.starts_with("//") || self.text[2..].ends_with("*/"))
    }

    pub fn is_source_text(&self) -> bool {
        self.kind == TokenKind::Foreign && self.text.starts_with(".source_begin")
    }

    pub fn end(&self) -> u32 {
        self.start + self.text.len() as u32
    }

    /// Its text with LF line ends, and ordinary spaces unless it quotes other text.
    pub fn printed(&self) -> Cow<'a, str> {
        match self.kind {
            TokenKind::Comment if self.text.starts_with("//") => self.text.trim_end().into(),
            TokenKind::Comment | TokenKind::String => with_lf(self.text),
            TokenKind::Foreign if self.is_source_text() => with_lf(self.text),
            TokenKind::Foreign => String::from(with_plain_spaces(self.text).trim_end()).into(),
            _ => with_plain_spaces(self.text),
        }
    }
}

fn with_lf(text: &str) -> Cow<'_, str> {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text.into() }
}

/// `text` with LF line ends, and a space for each invisible character that is read as one.
pub(super) fn with_plain_spaces(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| byte.is_ascii_graphic()) {
        return text.into();
    }
    with_lf(text).replace(is_unusual_space, " ").into()
}

/// A cursor over the words of a span.
pub(super) struct WordCursor<'a> {
    document: &'a Document,
    window: Peekable<vec::IntoIter<Token>>,
    window_length: u32,
    unfetched: Span,
    breaks: u8,
    has_space_before: bool,
    /// Comments that were read, and belong before whatever comes next.
    comments: Vec<Word<'a>>,
}

impl<'a> WordCursor<'a> {
    pub fn new(document: &'a Document, span: Span) -> Self {
        Self {
            document,
            window: Vec::new().into_iter().peekable(),
            window_length: MIN_WINDOW_BYTES.max(span.len() / MAX_WINDOWS),
            unfetched: span,
            breaks: 0,
            has_space_before: false,
            comments: Vec::new(),
        }
    }

    /// The words that start before `end`, except for comments after the last of the others.
    pub fn take(&mut self, end: u32) -> Vec<Word<'a>> {
        let mut words = core::mem::take(&mut self.comments);
        while let Some(token) = self.next_token(end) {
            let text = &self.document.text()[token.span.range()];
            if token.kind == TokenKind::Space {
                let breaks = text.matches(['\n', '\r']).count() - text.matches("\r\n").count();
                self.breaks = (usize::from(self.breaks) + breaks).min(2) as u8;
                self.has_space_before = true;
                continue;
            }
            words.push(Word {
                text,
                start: token.span.start,
                kind: token.kind,
                breaks: core::mem::take(&mut self.breaks),
                has_space_before: core::mem::replace(
                    &mut self.has_space_before,
                    token.kind == TokenKind::Comment,
                ),
                parent_kind: Kind::DataRow,
                field: Field::Data,
                part: None,
                starts_part: false,
            });
        }
        self.comments =
            words.split_off(words.iter().rposition(|word| !word.is_comment()).map_or(0, |at| at + 1));
        words
    }

    /// The comments after the last word taken.
    pub fn into_comments(mut self) -> Vec<Word<'a>> {
        self.take(u32::MAX);
        self.comments
    }

    fn next_token(&mut self, end: u32) -> Option<Token> {
        if self.window.peek().is_none() && !self.unfetched.is_empty() {
            let Span { start, end } = self.unfetched;
            let tokens = self.document.tokens(Span::new(start, end.min(start + self.window_length)));
            self.unfetched.start = tokens.last().map_or(end, |last| last.span.end);
            self.window = tokens.into_iter().peekable();
        }
        self.window.next_if(|token| token.span.start < end)
    }
}

/// Fills in each word's position in the tree of `statement`.
pub(super) fn locate(words: &mut [Word<'_>], statement: Node<'_>) {
    let mut nodes = statement.descendants().skip(1).peekable();
    let mut path: Vec<Node<'_>> = Vec::new();
    for word in words {
        while path.pop_if(|node| node.span().end <= word.start).is_some() {}
        while let Some(node) = nodes.next_if(|node| node.span().start <= word.start) {
            path.push(node);
        }
        word.parent_kind = path.iter().rfind(|node| !node.kind().is_atom()).unwrap_or(&statement).kind();
        word.field = path.last().unwrap_or(&statement).field();
        word.part = path.first().map(|part| part.field());
        word.starts_part = path.first().is_some_and(|part| part.span().start == word.start);
    }
}
