//! The node that a position in an editor means.

use super::{Document, Kind, Node};

impl Document {
    /// The node under a pointer. The space and comments between statements belong to none.
    pub fn pointed_node(&self, offset: u32) -> Option<Node<'_>> {
        let node = self.node_at(offset)?;
        let holds_statements =
            matches!(node.kind(), Kind::Block | Kind::Fragment | Kind::DataRun | Kind::Function);
        let is_own_bracket = offset == node.span().start || offset + 1 == node.span().end;
        (!holds_statements || is_own_bracket).then_some(node)
    }

    /// The node that a caret means: a word that it touches, or else the statement on its line.
    pub fn caret_node(&self, offset: u32) -> Option<Node<'_>> {
        let touched = [Some(offset), offset.checked_sub(1)].map(|offset| self.pointed_node(offset?));
        let word = touched.into_iter().flatten().find(|node| !node.has_children());
        word.or(touched[0]).or(touched[1]).or_else(|| {
            let line = self.line_span(self.position(offset).line);
            let start = line.end - self.text()[line.range()].trim_start().len() as u32;
            let starting_here =
                self.node_at(start)?.ancestors().take_while(|node| node.span().start == start);
            starting_here.filter(|node| !matches!(node.kind(), Kind::Fragment | Kind::DataRun)).last()
        })
    }

    /// The name that a caret touches, in a use or in a declaration.
    pub fn caret_name(&self, offset: u32) -> Option<Node<'_>> {
        let touched = [Some(offset), offset.checked_sub(1)].map(|offset| self.node_at(offset?));
        touched
            .into_iter()
            .flatten()
            .find(|node| matches!(node.kind(), Kind::Register | Kind::Symbol | Kind::Name))
    }
}
