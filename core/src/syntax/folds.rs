//! What an editor may fold away.

use super::{Document, Kind, Node};
use crate::Span;

impl Document {
    /// The rest of the outermost node that starts on the line holding `offset` and goes on past it.
    pub fn fold_at(&self, offset: u32) -> Option<Span> {
        self.module_at(offset)?;
        let line = self.line_span(self.position(offset).line);
        let item = Node::root(self, self.item_index(line.end))?;
        let node = core::iter::once(item)
            .chain(item.nodes_from(line.start.saturating_sub(1)))
            .take_while(|node| node.span().start < line.end)
            .filter(|node| !matches!(node.kind(), Kind::Fragment | Kind::DataRun))
            .find(|node| node.span().start >= line.start && node.span().end > line.end)?;
        let closing_bracket = u32::from(node.text().ends_with(['}', ')']));
        Some(Span::new(line.end, node.span().end - closing_bracket))
    }
}
