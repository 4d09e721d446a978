//! The blocks of code in a Markdown file.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

/// A block of code as written.
pub struct Fence {
    pub info: String,
    pub text: String,
    /// The line of the opening backticks.
    pub line: usize,
    pub bytes: Range<usize>,
}

impl Fence {
    /// What follows the opening backticks.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.info.split_whitespace()
    }
}

pub fn fences(markdown: &str) -> Vec<Fence> {
    let (mut events, mut fences) = (Parser::new(markdown).into_offset_iter(), Vec::new());
    while let Some((event, bytes)) = events.next() {
        let Event::Start(Tag::CodeBlock(kind)) = event else { continue };
        let info = if let CodeBlockKind::Fenced(info) = kind { info.into_string() } else { String::new() };
        let text = events.by_ref().map_while(|(event, _)| match event {
            Event::Text(text) => Some(text.into_string()),
            _ => None,
        });
        fences.push(Fence { info, text: text.collect(), line: line_at(markdown, bytes.start), bytes });
    }
    fences
}

pub fn line_at(markdown: &str, offset: usize) -> usize {
    markdown[..offset].matches('\n').count() + 1
}
