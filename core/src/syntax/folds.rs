//! What an editor may fold away.

use super::{Document, Kind, Node};
use crate::Span;

impl Document {
    /// The rest of the outermost node that starts on the line holding `offset` and goes on past it.
    pub fn fold_at(&self, offset: u32) -> Option<Span> {
        self.module_at(offset)?;
        let line = self.line_span(self.line_of(offset));
        let item = Node::root(self, self.item_index(line.end))?;
        let last =
            item.nodes_from(line.end.checked_sub(1)?).next().filter(|last| last.span().start < line.end)?;
        let node = last
            .ancestors()
            .take_while(|node| node.span().start >= line.start)
            .filter(|node| {
                node.span().end > line.end && !matches!(node.kind(), Kind::Fragment | Kind::DataRun)
            })
            .last()?;
        let closing_bracket = u32::from(node.text().ends_with(['}', ')']));
        Some(Span::new(line.end, node.span().end - closing_bracket))
    }
}
