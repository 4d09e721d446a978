//! Ways to name a node that outlive an edit, and to find the node that a position means.

use ptxplore_core::{
    Document, Span,
    syntax::{Kind, Node},
};

/// An edit, as far as it moves positions.
#[derive(Clone, Copy, Debug)]
pub struct Shift {
    pub removed: Span,
    pub inserted: u32,
}

impl Shift {
    /// Where the byte at `offset` is now, unless it was removed.
    pub fn apply(self, offset: u32) -> Option<u32> {
        if offset >= self.removed.end {
            Some(offset - self.removed.len() + self.inserted)
        } else {
            (offset < self.removed.start).then_some(offset)
        }
    }
}

/// A node, named by where it starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Anchor {
    start: u32,
    kind: Kind,
    /// In `1 + 2 + 3` two nodes of one kind start together. This counts those inside this one.
    rank: usize,
}

impl Anchor {
    pub fn of(node: Node<'_>) -> Self {
        let (start, kind) = (node.span().start, node.kind());
        let inner = node.descendants().skip(1).take_while(|inner| inner.span().start == start);
        Self { start, kind, rank: inner.filter(|inner| inner.kind() == kind).count() }
    }

    pub fn resolve(self, document: &Document) -> Option<Node<'_>> {
        let starting_here =
            document.node_at(self.start)?.ancestors().take_while(|node| node.span().start == self.start);
        starting_here.filter(|node| node.kind() == self.kind).nth(self.rank)
    }

    pub fn shifted(self, shift: Shift) -> Option<Self> {
        Some(Self { start: shift.apply(self.start)?, ..self })
    }
}

/// The node under the pointer. The space and comments between statements belong to none.
pub fn pointed_node(document: &Document, offset: u32) -> Option<Node<'_>> {
    let node = document.node_at(offset)?;
    let holds_statements =
        matches!(node.kind(), Kind::Block | Kind::Fragment | Kind::DataRun | Kind::Function);
    let is_own_bracket = offset == node.span().start || offset + 1 == node.span().end;
    (!holds_statements || is_own_bracket).then_some(node)
}

/// The node that the caret means: a word that it touches, or else the statement on its line.
pub fn caret_node(document: &Document, offset: u32) -> Option<Node<'_>> {
    let touched = [Some(offset), offset.checked_sub(1)].map(|offset| pointed_node(document, offset?));
    let word = touched.into_iter().flatten().find(|node| !node.has_children());
    word.or(touched[0]).or(touched[1]).or_else(|| {
        let line = document.line_span(document.position(offset).line);
        let start = line.end - document.text()[line.range()].trim_start().len() as u32;
        let starting_here =
            document.node_at(start)?.ancestors().take_while(|node| node.span().start == start);
        starting_here.filter(|node| !matches!(node.kind(), Kind::Fragment | Kind::DataRun)).last()
    })
}
