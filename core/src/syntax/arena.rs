//! How a tree is stored: each top-level item has a flat array of nodes in pre-order.

use alloc::{boxed::Box, vec::Vec};

use once_cell::race::OnceBox;

use super::{Field, Kind};
use crate::{Diagnostic, Span};

/// A node in 12 bytes. It is never empty, and its offsets count from the start of its item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RawNode {
    pub span: Span,
    pub kind: Kind,
    pub field: Field,
    /// The top bit marks a syntax error. The rest count descendants, and saturate.
    extent: u16,
}

const BROKEN: u16 = 1 << 15;
const MANY: u16 = BROKEN - 1;

/// How far back a parent is looked for, node by node.
const NEAR: u16 = 1024;

impl RawNode {
    pub fn leaf(kind: Kind, field: Field, span: Span) -> Self {
        Self { span, kind, field, extent: 0 }
    }

    pub fn close(&mut self, end: u32, descendants: usize, is_broken: bool) {
        self.span.end = end;
        self.extent = descendants.min(MANY.into()) as u16 | if is_broken { BROKEN } else { 0 };
    }

    pub fn is_broken(self) -> bool {
        self.extent & BROKEN != 0
    }
}

/// The index just past the last descendant of `nodes[index]`.
#[inline]
pub(crate) fn subtree_end(nodes: &[RawNode], index: usize) -> usize {
    let node = nodes[index];
    match node.extent & MANY {
        // Too many to count in place, but starts ascend, so the end can be searched for.
        MANY => nodes.partition_point(|other| other.span.start < node.span.end),
        descendants => index + 1 + usize::from(descendants),
    }
}

/// The index of the node that holds `nodes[index]`, if that is among `nodes`.
pub(crate) fn parent_within(nodes: &[RawNode], index: usize) -> Option<usize> {
    let start = nodes[index].span.start;
    nodes[..index].iter().rposition(|node| node.span.end > start)
}

pub(crate) fn first_of_kind(nodes: &[RawNode], kind: Kind) -> Option<usize> {
    nodes.iter().position(|node| node.kind == kind)
}

/// The indices of the nodes with at least [`NEAR`] descendants.
pub(crate) fn giants(nodes: &[RawNode]) -> Vec<usize> {
    (0..nodes.len()).filter(|&index| nodes[index].extent & MANY >= NEAR).collect()
}

/// One top-level item with the white space and comments before it. Items tile the text.
#[derive(Debug)]
pub(crate) struct ParsedItem {
    pub span: Span,
    /// How far past its end the parser looked. An edit up to there can change the item.
    pub lookahead: u32,
    pub instructions: u32,
    /// The number of its syntax errors, worded or not.
    pub errors: u32,
    pub nodes: Box<[RawNode]>,
    pub rare: Option<Box<Rare>>,
    /// Found when a parent is first looked for far away, or at once in a huge function.
    pub giants: OnceBox<Vec<usize>>,
}

/// What few items have.
#[derive(Debug, Default)]
pub(crate) struct Rare {
    /// The first of its errors. There are none if the parser was only counting by then.
    pub error_diagnostics: Vec<Diagnostic>,
    pub first_demangled_name: Option<Span>,
    pub first_unusual_space: Option<Span>,
    /// Whether a prototype, a `.target` or an `.alias` is among its statements.
    pub has_module_statement: bool,
    /// The rows of a section's data runs, by the run's node index less one.
    pub runs: Vec<OnceBox<Vec<RawNode>>>,
}

impl ParsedItem {
    /// `None` for the comments and white space that end a text.
    pub fn kind(&self) -> Option<Kind> {
        self.nodes.first().map(|root| root.kind)
    }

    /// The index of the node that holds `nodes[index]`. Only a giant can be far away.
    pub fn parent_of(&self, index: usize) -> Option<usize> {
        let near = index.saturating_sub(NEAR.into());
        parent_within(&self.nodes[near..], index - near).map(|parent| near + parent).or_else(|| {
            let holds = |&giant: &usize| self.nodes[giant].span.end > self.nodes[index].span.start;
            let giants = (near > 0).then(|| self.giants.get_or_init(|| Box::new(giants(&self.nodes))))?;
            giants[..giants.partition_point(|&giant| giant < near)].iter().copied().rfind(holds)
        })
    }
}
