//! A node's text on one line, in pieces that can be coloured and pointed at.

use std::{iter::Peekable, vec};

use ptxplore_core::{
    Span,
    syntax::{Node, NodeId, Token, TokenKind},
};
use ptxplore_web::token_colour::TokenColour;

use super::queries::Queries;

/// No row has room for more tokens, or needs more text to find them in.
const MOST_TOKENS: usize = 48;
const MOST_BYTES: u32 = 8 << 10;

/// Mangled names run to thousands of characters, and differ at their ends.
const LONGEST_WORD: usize = 40;

#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    /// A node that is one token.
    Word(NodeId, TokenColour, String),
    Group(NodeId, Vec<Piece>),
    /// A token that is no node.
    Text(TokenColour, String),
}

impl Piece {
    pub fn of(node: Node<'_>, queries: &Queries) -> Self {
        let span = node.span();
        let mut tokens = node.document().tokens(Span::new(span.start, span.end.min(span.start + MOST_BYTES)));
        tokens.retain(|token| token.kind != TokenKind::Comment);
        tokens.dedup_by(|next, last| next.kind == TokenKind::Space && last.kind == TokenKind::Space);
        tokens.truncate(MOST_TOKENS);
        let is_cut = tokens.last().is_some_and(|last| last.span.end < span.end);
        let mut piece = build(node, queries, &mut tokens.into_iter().peekable());
        if let (Self::Group(_, pieces), true) = (&mut piece, is_cut) {
            pieces.push(Self::Text(TokenColour::Kind(TokenKind::Punctuation), " …".into()));
        }
        piece
    }

    pub fn comma() -> Self {
        Self::Text(TokenColour::Kind(TokenKind::Punctuation), ", ".into())
    }
}

fn build(node: Node<'_>, queries: &Queries, tokens: &mut Peekable<vec::IntoIter<Token>>) -> Piece {
    let text = |token: Token| match token.kind {
        TokenKind::Space => " ".to_owned(),
        kind => {
            let written = &node.document().text()[token.span.range()];
            shortened(queries.stand_in(kind, written).as_deref().unwrap_or(written))
        }
    };
    let paint = |token| queries.paint(node.document(), token);
    if let Some(token) = tokens.next_if(|token| token.span == node.span() && !node.has_children()) {
        return Piece::Word(node.id(), paint(token), text(token));
    }
    let mut pieces = Vec::new();
    let mut children = node.children().peekable();
    while let Some(&token) = tokens.peek().filter(|token| token.span.start < node.span().end) {
        pieces.push(match children.next_if(|child| child.span().start <= token.span.start) {
            Some(child) => build(child, queries, tokens),
            None => {
                tokens.next();
                Piece::Text(paint(token), text(token))
            }
        });
    }
    Piece::Group(node.id(), pieces)
}

fn shortened(word: &str) -> String {
    let word = word.lines().next().unwrap_or_default();
    let head = word.char_indices().nth(LONGEST_WORD / 2).map(|(end, _)| end);
    let tail = word.char_indices().nth_back(LONGEST_WORD / 2 - 1).map(|(start, _)| start);
    match head.zip(tail) {
        Some((head, tail)) if head + 1 < tail => format!("{}…{}", &word[..head], &word[tail..]),
        _ => word.to_owned(),
    }
}
