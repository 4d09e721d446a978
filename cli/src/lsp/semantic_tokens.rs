//! The colours of the text.

use lsp_types::{Position, SemanticToken, SemanticTokens, SemanticTokensParams, SemanticTokensRangeParams};
use ptxplore_core::{
    Document, Span,
    explain::NameKind,
    syntax::{Module, Noise, Token, TokenKind},
};
use serde_json::{Value, json};

use super::{
    client::Client,
    query::{Answer, Query},
};

/// So much text is coloured between two looks for a cancellation.
const SLICE_BYTES: u32 = 16 << 10;

/// In the order of the legend.
#[derive(Clone, Copy)]
enum TokenType {
    Comment,
    Macro,
    Keyword,
    Modifier,
    Type,
    Number,
    String,
    Function,
    Parameter,
    Variable,
    Property,
    Label,
}

const DEFAULT_LIBRARY: u32 = 1;

pub fn legend(client: &Client) -> Value {
    let label = if client.knows_label_tokens { "label" } else { "enumMember" };
    json!({
        "tokenTypes": [
            "comment", "macro", "keyword", "modifier", "type", "number", "string", "function", "parameter", "variable",
            "property", label,
        ],
        "tokenModifiers": ["defaultLibrary"],
    })
}

pub fn full(query: &Query<'_>, _: SemanticTokensParams) -> Answer<SemanticTokens> {
    within(query, Span::new(0, query.analysis().text().len() as u32))
}

pub fn range(query: &Query<'_>, params: SemanticTokensRangeParams) -> Answer<SemanticTokens> {
    within(query, query.span(params.range))
}

fn within(query: &Query<'_>, wanted: Span) -> Answer<SemanticTokens> {
    // Debug sections stay plain: they are millions of numbers, which an editor would ask for after every edit.
    let items = query.analysis().modules().flat_map(Module::nodes);
    let plain = items.filter(|&item| Noise::of(item) == Some(Noise::DebugSections)).map(|item| item.span());
    let (mut encoder, mut start) =
        (Encoder { query, last: Position::default(), data: Vec::new() }, wanted.start);
    for skipped in plain.chain([Span::at(wanted.end)]) {
        let end = skipped.start.min(wanted.end);
        while start < end {
            query.stop_if_cancelled()?;
            start = encoder.add(Span::new(start, end.min(start.saturating_add(SLICE_BYTES))));
        }
        start = start.max(skipped.end);
    }
    Ok(SemanticTokens { result_id: None, data: encoder.data })
}

struct Encoder<'a> {
    query: &'a Query<'a>,
    /// Where the last token starts. Each is written relative to the one before.
    last: Position,
    data: Vec<SemanticToken>,
}

impl Encoder<'_> {
    /// Adds the tokens that overlap a span, and tells where they end.
    fn add(&mut self, span: Span) -> u32 {
        let (document, encoding) = (self.query.analysis().document(), self.query.client.encoding);
        let (text, tokens) = (document.text(), document.tokens(span));
        let mut here = self.query.position(tokens.first().map_or(span.start, |first| first.span.start));
        for &token in &tokens {
            let (class, mut offset) = (classify(document, token), token.span.start as usize);
            // Not every editor takes a token of several lines.
            for line in text[token.span.range()].split_inclusive(['\r', '\n']) {
                let length = encoding.length(line.trim_end_matches(['\r', '\n']));
                if let Some(class) = class.filter(|_| length > 0) {
                    self.push(here, length, class);
                }
                offset += line.len();
                here.character += length;
                if line.ends_with('\n') || line.ends_with('\r') && !text[offset..].starts_with('\n') {
                    here = Position { line: here.line + 1, character: 0 };
                }
            }
        }
        tokens.last().map_or(span.end, |last| last.span.end.max(span.end))
    }

    fn push(&mut self, at: Position, length: u32, (token_type, token_modifiers_bitset): (TokenType, u32)) {
        let delta_line = at.line - self.last.line;
        let delta_start = at.character - if delta_line == 0 { self.last.character } else { 0 };
        let token_type = token_type as u32;
        self.data.push(SemanticToken { delta_line, delta_start, length, token_type, token_modifiers_bitset });
        self.last = at;
    }
}

fn classify(document: &Document, token: Token) -> Option<(TokenType, u32)> {
    let token_type = match token.kind {
        TokenKind::Comment => TokenType::Comment,
        TokenKind::Directive => TokenType::Macro,
        TokenKind::Opcode => TokenType::Keyword,
        TokenKind::Modifier | TokenKind::StateSpace => TokenType::Modifier,
        TokenKind::Type => TokenType::Type,
        TokenKind::Number => TokenType::Number,
        TokenKind::String => TokenType::String,
        TokenKind::Function => TokenType::Function,
        TokenKind::Label => TokenType::Label,
        // A selector, such as the `.x` of `%tid.x`, is coloured as the name that it touches.
        TokenKind::Register | TokenKind::Symbol => {
            match document.caret_name(token.span.start).and_then(NameKind::of) {
                Some(NameKind::Function) => TokenType::Function,
                Some(NameKind::Parameter) => TokenType::Parameter,
                Some(NameKind::Variable) => TokenType::Property,
                Some(NameKind::Label) => TokenType::Label,
                Some(NameKind::SpecialRegister) => return Some((TokenType::Variable, DEFAULT_LIBRARY)),
                _ => TokenType::Variable,
            }
        }
        _ => return None,
    };
    Some((token_type, 0))
}
