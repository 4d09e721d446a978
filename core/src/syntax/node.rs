//! The untyped view of the tree.

use alloc::{boxed::Box, string::String};
use core::fmt;

use super::{
    Constant, Document, Field, Kind,
    arena::{RawNode, first_of_kind, parent_within, subtree_end},
    constant,
    outline::{fingerprint, is_in_outline},
    parser,
};
use crate::{Position, Span, words::abbreviate};

/// Names a [`Node`] without borrowing its document. After an edit it names nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId {
    place: Place,
    revision: u32,
}

/// Where a node is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Place {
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
    place: Place,
    item_start: u32,
}

impl<'a> Node<'a> {
    /// The root of the item at this index, unless the item is only trailing comments.
    pub(crate) fn root(document: &'a Document, item: usize) -> Option<Self> {
        let parsed = document.items.get(item).filter(|parsed| !parsed.nodes.is_empty())?;
        let place = Place { item: item as u32, run: 0, index: 0 };
        Some(Self { document, nodes: &parsed.nodes, place, item_start: parsed.span.start })
    }

    pub(crate) fn find(document: &'a Document, NodeId { place, revision }: NodeId) -> Option<Self> {
        let mut holder =
            Self::root(document, place.item as usize).filter(|_| revision == document.revision)?;
        if place.run != 0 {
            holder = holder.get(place.run).filter(|run| run.kind() == Kind::DataRun)?.opened();
        }
        holder.get(place.index)
    }

    fn get(self, index: u32) -> Option<Self> {
        ((index as usize) < self.nodes.len()).then(|| self.at(index as usize))
    }

    #[inline]
    fn at(self, index: usize) -> Self {
        Self { place: Place { index: index as u32, ..self.place }, ..self }
    }

    #[inline]
    fn raw(self) -> RawNode {
        self.nodes[self.place.index as usize]
    }

    /// This node in the arena that holds its children, which for a data run is parsed now.
    #[inline]
    fn opened(self) -> Self {
        if self.kind() == Kind::DataRun { self.opened_run() } else { self }
    }

    #[cold]
    fn opened_run(self) -> Self {
        let item = &self.document.items[self.place.item as usize];
        let Some(rows) = item.rare.as_ref().and_then(|rare| rare.runs.get(self.place.index as usize - 1))
        else {
            return self;
        };
        let text = &self.document.text()[self.item_start as usize..];
        let nodes = rows.get_or_init(|| Box::new(parser::parse_data_run(text, self.raw().span)));
        Self { nodes, place: Place { run: self.place.index, index: 0, ..self.place }, ..self }
    }

    /// The document that this node belongs to.
    pub fn document(self) -> &'a Document {
        self.document
    }

    /// A handle for [`Document::node`].
    pub fn id(self) -> NodeId {
        NodeId { place: self.place, revision: self.document.revision }
    }

    /// The index of its item in the document.
    pub(crate) fn item_index(self) -> usize {
        self.place.item as usize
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
        self.kind() == Kind::DataRun || self.subtree_end() > self.place.index as usize + 1
    }

    #[inline]
    fn subtree_end(self) -> usize {
        subtree_end(self.nodes, self.place.index as usize)
    }

    /// Its children, in text order.
    #[inline]
    pub fn children(self) -> impl Iterator<Item = Self> + Clone + use<'a> {
        let parent = self.opened();
        Children { parent, next: parent.place.index as usize + 1, end: parent.subtree_end() }
    }

    /// The statements of a block, without its instructions and `.loc` lines. In a huge block those are not even visited.
    pub(crate) fn outline(self) -> impl Iterator<Item = Self> + use<'a> {
        self.outline_for(None)
    }

    /// The [`outline`](Self::outline) for a look-up of one name, which may leave out the labels of other names.
    pub(crate) fn outline_for(self, name: Option<&str>) -> impl Iterator<Item = Self> + use<'a> {
        let (index, wanted) = (self.place.index as usize, name.map(fingerprint));
        let mut noted = self.document.items[self.item_index()].rare.as_ref().and_then(|rare| {
            let found = rare.outlines.binary_search_by_key(&index, |outline| outline.block).ok()?;
            Some(rare.outlines[found].statements.iter())
        });
        let mut children = Children { parent: self, next: index + 1, end: self.subtree_end() };
        core::iter::from_fn(move || match &mut noted {
            Some(statements) => statements
                .find(|&&(_, label)| label == 0 || wanted.is_none_or(|wanted| wanted == label))
                .map(|&(index, _)| self.at(index as usize)),
            None => children.find(|child| is_in_outline(child.kind())),
        })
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
        (self.place.index as usize..self.subtree_end()).map(move |index| self.at(index))
    }

    /// Its [`descendants`](Self::descendants) of one kind, found without making a `Node` of the others.
    pub(crate) fn descendants_of_kind(self, kind: Kind) -> impl Iterator<Item = Self> + use<'a> {
        let (mut next, end) = (self.place.index as usize, self.subtree_end());
        core::iter::from_fn(move || {
            next += first_of_kind(&self.nodes[next..end], kind)? + 1;
            Some(self.at(next - 1))
        })
    }

    /// The node that holds this one. An item has none.
    pub fn parent(self) -> Option<Self> {
        let index = self.place.index as usize;
        if self.place.run == 0 {
            return Some(self.at(self.document.items[self.place.item as usize].parent_of(index)?));
        }
        match parent_within(self.nodes, index)? {
            0 => Some(self.item().at(self.place.run as usize)),
            parent => Some(self.at(parent)),
        }
    }

    /// This node, its parent, and so on up to its item.
    pub fn ancestors(self) -> impl Iterator<Item = Self> + use<'a> {
        core::iter::successors(Some(self), |node| node.parent())
    }

    /// The top-level item that holds this node.
    pub fn item(self) -> Self {
        Self::root(self.document, self.place.item as usize).unwrap_or(self)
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
        Some(row.filter(|row| row.place.index != 0).unwrap_or(found))
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.place == other.place && core::ptr::eq(self.document, other.document)
    }
}

impl Eq for Node<'_> {}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {:?} `{}`", self.kind(), self.span().range(), self.preview(60))
    }
}

#[derive(Clone)]
struct Children<'a> {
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
