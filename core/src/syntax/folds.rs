//! What an editor may fold away.

use super::{Document, Kind, Module, Node};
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
            .filter(|&node| node.span().end > line.end && can_fold(node))
            .last()?;
        Some(rest_of(node, line.end))
    }

    /// The [fold](Self::fold_at) of every line that has one, in text order.
    pub fn folds(&self) -> impl Iterator<Item = Span> {
        let mut line_end = 0;
        self.modules().flat_map(Module::nodes).flat_map(Node::descendants).filter_map(move |node| {
            let start = Some(node.span().start).filter(|&start| start >= line_end && can_fold(node))?;
            line_end = start + memchr::memchr2(b'\n', b'\r', node.text().as_bytes())? as u32;
            Some(rest_of(node, line_end))
        })
    }
}

fn can_fold(node: Node<'_>) -> bool {
    !matches!(node.kind(), Kind::Fragment | Kind::DataRun)
}

fn rest_of(node: Node<'_>, line_end: u32) -> Span {
    let closing_bracket = u32::from(node.text().ends_with(['}', ')']));
    Span::new(line_end, node.span().end - closing_bracket)
}
