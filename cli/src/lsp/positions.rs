//! Between byte offsets and the protocol's lines and columns, in the units that were agreed.

use lsp_types::{Position, Range};
use ptxplore_core::{Document, Span};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf16,
    Utf32,
}

impl Encoding {
    pub fn from_name(name: &str) -> Option<Self> {
        [Self::Utf8, Self::Utf16, Self::Utf32].into_iter().find(|encoding| encoding.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Utf8 => "utf-8",
            Self::Utf16 => "utf-16",
            Self::Utf32 => "utf-32",
        }
    }

    pub fn length(self, text: &str) -> u32 {
        (match self {
            Self::Utf8 => text.len(),
            Self::Utf16 => text.encode_utf16().count(),
            Self::Utf32 => text.chars().count(),
        }) as u32
    }

    /// A column past the end of its line means that end, and one inside a character means its start.
    pub fn offset(self, document: &Document, Position { line, character }: Position) -> u32 {
        let line = document.line_span(line.saturating_add(1));
        let (text, column) = (&document.text()[line.range()], character as usize);
        let bytes = match self {
            Self::Utf8 => (0..=column.min(text.len())).rfind(|&at| text.is_char_boundary(at)),
            Self::Utf16 => {
                let units = document.utf16_offset(line.start).saturating_add(character);
                return document.byte_offset(units).min(line.end);
            }
            Self::Utf32 => text.char_indices().nth(column).map(|(at, _)| at),
        };
        bytes.map_or(line.end, |bytes| line.start + bytes as u32)
    }

    pub fn span(self, document: &Document, range: Range) -> Span {
        let [start, end] = [range.start, range.end].map(|position| self.offset(document, position));
        Span::new(start.min(end), start.max(end))
    }

    pub fn position(self, document: &Document, offset: u32) -> Position {
        // No position lies between a CR and its LF.
        let around = document.text().as_bytes().get((offset as usize).wrapping_sub(1)..offset as usize + 1);
        let offset = offset - u32::from(around == Some(b"\r\n"));
        let line = document.line_of(offset);
        let character = match self {
            Self::Utf8 => offset - document.line_start(line),
            Self::Utf16 => document.utf16_offset(offset) - document.utf16_offset(document.line_start(line)),
            Self::Utf32 => document.position(offset).column - 1,
        };
        Position { line: line - 1, character }
    }

    pub fn range(self, document: &Document, span: Span) -> Range {
        Range { start: self.position(document, span.start), end: self.position(document, span.end) }
    }
}
