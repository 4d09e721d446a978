//! The parts of a text that a reader may want out of the way.

use alloc::vec::Vec;

use super::{Document, Field, Kind, Node, TokenKind};
use crate::Span;

named_enum! {
    /// Something that can be hidden without hiding an instruction.
    pub enum Noise {
        /// `.loc` and `.file`
        Locations = "locations",
        /// `.section` and its like.
        DebugSections = "debug-sections",
        /// Comments.
        Comments = "comments",
        /// Variable statements and prototypes.
        Declarations = "declarations",
    }
}

impl Noise {
    /// The kind of noise that a whole node is. One with a syntax error is none.
    pub fn of(node: Node<'_>) -> Option<Self> {
        match node.kind() {
            _ if node.is_broken() => None,
            Kind::Loc | Kind::IntermediateLoc | Kind::File => Some(Self::Locations),
            Kind::Section | Kind::SourceSection | Kind::DwarfLine => Some(Self::DebugSections),
            Kind::Variable => Some(Self::Declarations),
            Kind::Function if node.child(Field::Body).is_none() => Some(Self::Declarations),
            _ => None,
        }
    }
}

impl Document {
    /// The text to hide for these kinds of noise, in order. A line with nothing else goes whole, with the break before it.
    pub fn noise(&self, kinds: &[Noise]) -> Vec<Span> {
        let nodes = self.modules().flat_map(|module| module.nodes()).flat_map(Node::descendants);
        let mut spans: Vec<_> = nodes
            .filter(|&node| Noise::of(node).is_some_and(|noise| kinds.contains(&noise)))
            .map(Node::span)
            .collect();
        if kinds.contains(&Noise::Comments) {
            spans.extend(self.comments());
        }
        spans.sort_unstable();
        let before = |offset: u32| self.text()[..offset as usize].trim_end_matches([' ', '\t']);
        let with_indent =
            merged(spans.into_iter().map(|span| Span::new(before(span.start).len() as u32, span.end)));
        merged(with_indent.into_iter().map(|span| {
            let after = self.text()[span.end as usize..].trim_start_matches([' ', '\t']);
            match before(span.start)
                .strip_suffix('\n')
                .filter(|_| after.is_empty() || after.starts_with(['\n', '\r']))
            {
                Some(above) => Span::new(
                    above.trim_end_matches('\r').len() as u32,
                    (self.text().len() - after.len()) as u32,
                ),
                None => span,
            }
        }))
    }

    /// Lexes only from each `/` to the next node, which is a small part of most texts.
    fn comments(&self) -> Vec<Span> {
        let (mut comments, mut done) = (Vec::new(), 0);
        while let Some(slash) = self.text()[done as usize..].find('/').map(|at| done + at as u32) {
            let index = self.item_index(slash);
            let Some(item) = self.items.get(index) else { break };
            let nodes = Node::root(self, index).into_iter().flat_map(|root| root.nodes_from(slash));
            done = nodes.map(|node| node.span().start).find(|&start| start > slash).unwrap_or(item.span.end);
            let tokens = self.tokens(Span::new(slash, done)).into_iter();
            comments.extend(tokens.filter(|token| token.kind == TokenKind::Comment).map(|token| token.span));
        }
        comments
    }
}

fn merged(ascending: impl Iterator<Item = Span>) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::new();
    for span in ascending {
        match spans.last_mut().filter(|last| span.start <= last.end) {
            Some(last) => last.end = last.end.max(span.end),
            None => spans.push(span),
        }
    }
    spans
}
