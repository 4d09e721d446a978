//! The parts of a text that a reader may want to hide, such as debug information and comments.

use alloc::vec::Vec;

use super::{Document, Field, Kind, Node, TokenKind};
use crate::{Span, Task, paced::sort, task::Pace};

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
        self.finding_noise(kinds.into()).finish()
    }

    /// [`noise`](Self::noise) in slices.
    pub fn finding_noise(&self, kinds: Vec<Noise>) -> Task<'_, Vec<Span>> {
        Task::new(async move |pace| {
            let (mut spans, reading) = (Vec::new(), pace.stage(0.0..0.8));
            for item in self.modules().flat_map(|module| module.nodes()) {
                for node in item.descendants() {
                    if Noise::of(node).is_some_and(|noise| kinds.contains(&noise)) {
                        spans.push(node.span());
                        reading.report(node.span().start as usize, self.text().len());
                    }
                    pace.spend(1).await;
                }
            }
            if kinds.contains(&Noise::Comments) {
                self.comments(&mut spans, &pace).await;
            }
            sort(&mut spans, &pace).await;
            let with_indent = |span: Span| Span::new(self.before_indent(span.start).len() as u32, span.end);
            merged(merged(spans, with_indent, &pace).await, |span| self.with_line(span), &pace).await
        })
    }

    fn before_indent(&self, offset: u32) -> &str {
        self.text()[..offset as usize].trim_end_matches([' ', '\t'])
    }

    /// Extends a span to its whole line and the line break before it, if the line has nothing else.
    fn with_line(&self, span: Span) -> Span {
        let after = self.text()[span.end as usize..].trim_start_matches([' ', '\t']);
        let above = self.before_indent(span.start).strip_suffix('\n');
        match above.filter(|_| after.is_empty() || after.starts_with(['\n', '\r'])) {
            Some(above) => {
                Span::new(above.trim_end_matches('\r').len() as u32, (self.text().len() - after.len()) as u32)
            }
            None => span,
        }
    }

    /// Lexes only from each `/` to the next node, which is a small part of most texts.
    async fn comments(&self, comments: &mut Vec<Span>, pace: &Pace) {
        let mut done = 0;
        while let Some(slash) = self.text()[done as usize..].find('/').map(|at| done + at as u32) {
            let index = self.item_index(slash);
            let Some(item) = self.items.get(index) else { break };
            let nodes = Node::root(self, index).into_iter().flat_map(|root| root.nodes_from(slash));
            done = nodes.map(|node| node.span().start).find(|&start| start > slash).unwrap_or(item.span.end);
            let tokens = self.tokens(Span::new(slash, done)).into_iter();
            comments.extend(tokens.filter(|token| token.kind == TokenKind::Comment).map(|token| token.span));
            pace.spend(2).await;
        }
    }
}

async fn merged(ascending: Vec<Span>, widen: impl Fn(Span) -> Span, pace: &Pace) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::new();
    for span in ascending.into_iter().map(widen) {
        match spans.last_mut().filter(|last| span.start <= last.end) {
            Some(last) => last.end = last.end.max(span.end),
            None => spans.push(span),
        }
        pace.spend(1).await;
    }
    spans
}
