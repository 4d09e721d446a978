//! The node that a position means.

use ptxplore_core::{
    Document,
    syntax::{Kind, Node},
};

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
