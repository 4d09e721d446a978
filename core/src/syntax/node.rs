//! The untyped view of the tree.

use alloc::{boxed::Box, string::String};
use core::{
    fmt,
    hash::{Hash, Hasher},
};

use super::{
    Constant, Document, Field, Kind, Module,
    arena::{RawNode, first_of_kind, parent_within, subtree_end},
    constant,
    identity::SideTable,
    parser,
};
use crate::{Position, Span, words::abbreviate};

/// Names a [`Node`] without borrowing its document. Ids sort by their items in text order.
///
/// An edit that re-parses the node's item makes the id name nothing. It never comes to name another node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct NodeId {
    order: u32,
    run: u32,
    index: u32,
    revision: u32,
}

impl Hash for NodeId {
    // One word hashes much faster than four, and a run looks up an id at every access.
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(u64::from(self.order ^ self.run.rotate_left(16)) << 32 | u64::from(self.index));
    }
}

/// Where a node is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct NodeIndex {
    item: u32,
    /// The index of the data run that holds the node, or 0 for the item's own arena.
    run: u32,
    index: u32,
}

/// A node of the syntax tree: a [`Kind`], a [`Span`] and children that each fill a [`Field`].
///
/// Punctuation, white space and comments are not nodes: [`Document::tokens`] has them.
///
/// ```
/// use ptxplore_core::{Document, syntax::{Field, Kind}};
///
/// let document = Document::parse("st.u32 [%rd1+4*2], %r1;");
/// let base = document.node_at(9).unwrap();
/// assert_eq!((base.kind(), base.text()), (Kind::Register, "%rd1"));
/// let offset = base.parent().unwrap().child(Field::Offset).unwrap();
/// assert_eq!(offset.value().unwrap().as_i64(), Some(8));
/// ```
#[derive(Clone, Copy)]
pub struct Node<'a> {
    document: &'a Document,
    nodes: &'a [RawNode],
    at: NodeIndex,
    item_start: u32,
}

impl<'a> Node<'a> {
    /// The root of the item at this index, unless the item is only trailing comments.
    pub(crate) fn root(document: &'a Document, item: usize) -> Option<Self> {
        let parsed = document.items.get(item).filter(|parsed| !parsed.nodes.is_empty())?;
        let at = NodeIndex { item: item as u32, run: 0, index: 0 };
        Some(Self { document, nodes: &parsed.nodes, at, item_start: parsed.span.start })
    }

    pub(crate) fn find(document: &'a Document, id: NodeId) -> Option<Self> {
        let item = document.identities.binary_search_by_key(&id.order, |identity| identity.order).ok()?;
        let mut holder =
            Self::root(document, item).filter(|_| document.identities[item].revision == id.revision)?;
        if id.run != 0 {
            holder = holder.get(id.run).filter(|run| run.kind() == Kind::DataRun)?.opened();
        }
        holder.get(id.index)
    }

    fn get(self, index: u32) -> Option<Self> {
        ((index as usize) < self.nodes.len()).then(|| self.at(index as usize))
    }

    /// The node with this [`index`](Self::index) in the same item.
    #[inline]
    pub(crate) fn at(self, index: usize) -> Self {
        Self { at: NodeIndex { index: index as u32, ..self.at }, ..self }
    }

    #[inline]
    fn raw(self) -> RawNode {
        self.nodes[self.at.index as usize]
    }

    /// This node in the arena that holds its children, which for a data run is parsed now.
    #[inline]
    fn opened(self) -> Self {
        if self.kind() == Kind::DataRun { self.opened_run() } else { self }
    }

    #[cold]
    fn opened_run(self) -> Self {
        let item = &self.document.items[self.at.item as usize];
        let Some(rows) = item.rare.as_ref().and_then(|rare| rare.runs.get(self.at.index as usize - 1)) else {
            return self;
        };
        let text = &self.document.text()[self.item_start as usize..];
        let nodes = rows.get_or_init(|| Box::new(parser::parse_data_run(text, self.raw().span)));
        Self { nodes, at: NodeIndex { run: self.at.index, index: 0, ..self.at }, ..self }
    }

    /// The document that this node belongs to.
    pub fn document(self) -> &'a Document {
        self.document
    }

    /// A handle for [`Document::node`].
    pub fn id(self) -> NodeId {
        let (NodeIndex { item, run, index }, identities) = (self.at, &self.document.identities);
        let identity = &identities[item as usize];
        NodeId { order: identity.order, run, index, revision: identity.revision }
    }

    /// Its number among the nodes of its item, in text order. The rows of a data run are counted apart.
    #[inline]
    pub(crate) fn index(self) -> usize {
        self.at.index as usize
    }

    /// The side table of its item.
    pub(crate) fn side_table(self) -> &'a SideTable {
        &self.document.identities[self.item_index()].side_table
    }

    /// The index of its item in the document.
    pub(crate) fn item_index(self) -> usize {
        self.at.item as usize
    }

    /// What this node is.
    #[inline]
    pub fn kind(self) -> Kind {
        self.raw().kind
    }

    /// What this node is to its parent.
    #[inline]
    pub fn field(self) -> Field {
        self.raw().field
    }

    /// From the first byte of its first token to the last of its last. Never empty.
    #[inline]
    pub fn span(self) -> Span {
        self.raw().span.shifted(self.item_start)
    }

    /// The line and column at which it starts.
    pub fn position(self) -> Position {
        self.document.position(self.span().start)
    }

    /// Its text, as typed.
    #[inline]
    pub fn text(self) -> &'a str {
        &self.document.text()[self.span().range()]
    }

    /// Its text on one line, cut to about `limit` characters.
    pub fn preview(self, limit: usize) -> String {
        abbreviate(self.text(), limit)
    }

    /// Whether a syntax error cut it short. A block is not broken by its statements.
    #[inline]
    pub fn is_broken(self) -> bool {
        self.raw().is_broken()
    }

    /// The value of a literal or constant expression, unless it has none, like `1/0`.
    pub fn value(self) -> Option<Constant> {
        constant::evaluate(self).ok()
    }

    /// Whether it has any children.
    pub fn has_children(self) -> bool {
        self.kind() == Kind::DataRun || self.subtree_end() > self.at.index as usize + 1
    }

    /// The [`index`](Self::index) just past its last descendant.
    #[inline]
    pub(crate) fn subtree_end(self) -> usize {
        subtree_end(self.nodes, self.at.index as usize)
    }

    /// Its children, in text order.
    #[inline]
    pub fn children(self) -> impl Iterator<Item = Self> + Clone + use<'a> {
        self.child_cursor()
    }

    /// [`children`](Self::children), as a type that a struct can hold.
    #[inline]
    pub(crate) fn child_cursor(self) -> Children<'a> {
        let parent = self.opened();
        Children { parent, next: parent.at.index as usize + 1, end: parent.subtree_end() }
    }

    /// The children that fill `field`.
    #[inline]
    pub fn children_in(self, field: Field) -> impl Iterator<Item = Self> + Clone + use<'a> {
        self.children().filter(move |child| child.field() == field)
    }

    /// The first child that fills `field`.
    #[inline]
    pub fn child(self, field: Field) -> Option<Self> {
        self.children_in(field).next()
    }

    /// This node and all below it in text order, without the rows inside a [`Kind::DataRun`].
    pub fn descendants(self) -> impl Iterator<Item = Self> + Clone + use<'a> {
        (self.at.index as usize..self.subtree_end()).map(move |index| self.at(index))
    }

    /// Its [`descendants`](Self::descendants) of one kind, found without making a `Node` of the others.
    pub(crate) fn descendants_of_kind(self, kind: Kind) -> impl Iterator<Item = Self> + use<'a> {
        let (mut next, end) = (self.at.index as usize, self.subtree_end());
        core::iter::from_fn(move || {
            next += first_of_kind(&self.nodes[next..end], kind)? + 1;
            Some(self.at(next - 1))
        })
    }

    /// The node that holds this one. An item has none.
    pub fn parent(self) -> Option<Self> {
        let index = self.at.index as usize;
        if self.at.run == 0 {
            return Some(self.at(self.document.items[self.at.item as usize].parent_of(index)?));
        }
        match parent_within(self.nodes, index)? {
            0 => Some(self.item().at(self.at.run as usize)),
            parent => Some(self.at(parent)),
        }
    }

    /// This node, its parent, and so on up to its item.
    pub fn ancestors(self) -> impl Iterator<Item = Self> + use<'a> {
        core::iter::successors(Some(self), |node| node.parent())
    }

    /// The top-level item that holds this node.
    pub fn item(self) -> Self {
        Self::root(self.document, self.at.item as usize).unwrap_or(self)
    }

    /// Whether its item has a statement that concerns the whole module: a prototype, a `.target` or an `.alias`.
    pub(crate) fn has_module_statement(self) -> bool {
        self.document.items[self.item_index()].rare.as_ref().is_some_and(|rare| rare.has_module_statement)
    }

    /// The index and the bytes of each name that it uses. This is the quick way through an instruction.
    #[inline]
    pub(crate) fn uses(self) -> impl Iterator<Item = (usize, &'a [u8])> + use<'a> {
        let (first, text) = (self.index(), &self.document.text().as_bytes()[self.item_start as usize..]);
        let nodes = (first..).zip(&self.nodes[first..self.subtree_end()]);
        nodes
            .filter(|(_, node)| matches!(node.kind, Kind::Register | Kind::Symbol))
            .map(move |(index, node)| (index, &text[node.span.range()]))
    }

    /// The module that holds this node.
    pub(crate) fn module(self) -> Module<'a> {
        let later = self.document.modules.partition_point(|items| items.start <= self.item_index());
        Module::new(self.document, later.saturating_sub(1))
    }

    /// The last node of this one's arena that starts at or before `offset`, and all after it.
    pub(crate) fn nodes_from(self, offset: u32) -> impl Iterator<Item = Self> + use<'a> {
        let relative = offset.saturating_sub(self.item_start);
        let first = self.nodes.partition_point(|node| node.span.start <= relative).saturating_sub(1);
        (first..self.nodes.len()).map(move |index| self.at(index))
    }

    /// The innermost node of this item that holds the byte at `offset`.
    pub(crate) fn innermost(self, offset: u32) -> Option<Self> {
        let holder = |arena: Self| {
            arena.nodes_from(offset).next()?.ancestors().find(|node| node.span().contains(offset))
        };
        let found = holder(self)?;
        let row = (found.kind() == Kind::DataRun).then(|| holder(found.opened())).flatten();
        Some(row.filter(|row| row.at.index != 0).unwrap_or(found))
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.at == other.at && core::ptr::eq(self.document, other.document)
    }
}

impl Eq for Node<'_> {}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {:?} `{}`", self.kind(), self.span().range(), self.preview(60))
    }
}

#[derive(Clone)]
pub(crate) struct Children<'a> {
    parent: Node<'a>,
    next: usize,
    end: usize,
}

impl<'a> Iterator for Children<'a> {
    type Item = Node<'a>;

    #[inline]
    fn next(&mut self) -> Option<Node<'a>> {
        let child = (self.next < self.end).then(|| self.parent.at(self.next))?;
        self.next = child.subtree_end();
        Some(child)
    }
}
