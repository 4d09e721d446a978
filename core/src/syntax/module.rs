//! The modules of a document.

use alloc::{string::String, vec::Vec};
use core::{fmt, ops::Range};

use super::{
    Document, Field, Kind, Node,
    arena::ParsedItem,
    ast::{Function, Instruction, Item, Variable},
    identity::SideTable,
};
use crate::Span;

/// The items that are asked for all the time, and so are found without a walk over the others.
const LANDMARKS: [Kind; 5] = [Kind::Version, Kind::Target, Kind::AddressSize, Kind::File, Kind::Wrapper];

/// A version of the PTX language.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    /// The 9 of 9.2.
    pub major: u16,
    /// The 2 of 9.2.
    pub minor: u16,
}

impl Version {
    /// The newest version whose manual this library follows.
    pub const LATEST: Self = Self::new(9, 4);

    /// The version `major.minor`.
    pub const fn new(major: u16, minor: u16) -> Self {
        Self { major, minor }
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (major, minor) = text.split_once('.')?;
        Some(Self::new(major.parse().ok()?, minor.parse().ok()?))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.major, self.minor)
    }
}

/// What `ptxas` would take as one file: a `.version` and everything up to the next.
#[derive(Clone, Copy)]
pub struct Module<'a> {
    document: &'a Document,
    index: usize,
}

impl<'a> Module<'a> {
    pub(super) fn new(document: &'a Document, index: usize) -> Self {
        Self { document, index }
    }

    /// The document that this module belongs to.
    pub fn document(self) -> &'a Document {
        self.document
    }

    /// Its place among the document's modules, from 0.
    pub fn index(self) -> usize {
        self.index
    }

    fn item_range(self) -> Range<usize> {
        self.document.modules[self.index].clone()
    }

    pub(crate) fn side_table(self) -> &'a SideTable {
        &self.document.module_tables[self.index]
    }

    pub(crate) fn parsed_items(self) -> &'a [ParsedItem] {
        &self.document.items[self.item_range()]
    }

    /// Its bytes, with the comments around it. The modules' spans tile the text.
    pub fn span(self) -> Span {
        let items = self.parsed_items();
        Span::new(items[0].span.start, items[items.len() - 1].span.end)
    }

    /// What `ptxas` would take of it: its text with no fences or banners, and each line at its number in the document.
    pub fn text_alone(self) -> String {
        let (all, mut done) = (self.document.text(), self.span().start as usize);
        let mut text = "\n".repeat(self.document.line_of(done as u32) as usize - 1);
        for wrapper in self.directives(Kind::Wrapper) {
            text += &all[done..wrapper.span().start as usize];
            text.extend(wrapper.text().matches('\n'));
            done = wrapper.span().end as usize;
        }
        text + all[done..self.span().end as usize].trim_end_matches('\0')
    }

    /// Its top-level nodes.
    pub fn nodes(self) -> impl Iterator<Item = Node<'a>> + Clone + use<'a> {
        self.item_range().filter_map(move |item| Node::root(self.document, item))
    }

    /// Its top-level nodes but the first `skipped`.
    pub(crate) fn nodes_after(self, skipped: usize) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.item_range().skip(skipped).filter_map(move |item| Node::root(self.document, item))
    }

    /// Its top-level nodes, typed.
    pub fn items(self) -> impl Iterator<Item = Item<'a>> + Clone + use<'a> {
        self.nodes().map(Item::new)
    }

    /// Its kernels and device functions, with a body or without.
    pub fn functions(self) -> impl Iterator<Item = Function<'a>> + Clone + use<'a> {
        self.nodes().filter_map(Function::cast)
    }

    /// Its variable statements outside any function.
    pub fn variables(self) -> impl Iterator<Item = Variable<'a>> + Clone + use<'a> {
        self.nodes().filter_map(Variable::cast)
    }

    /// Every instruction, in text order.
    pub fn instructions(self) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        self.nodes().flat_map(Node::instructions)
    }

    /// The number of [`instructions`](Self::instructions), without visiting them.
    pub fn instruction_count(self) -> usize {
        self.parsed_items().iter().map(|item| item.instructions as usize).sum()
    }

    /// Its items of one kind, which is among the [`LANDMARKS`].
    pub(crate) fn directives(self, kind: Kind) -> impl Iterator<Item = Node<'a>> + use<'a> {
        debug_assert!(LANDMARKS.contains(&kind));
        let (all, Range { start, end }) = (&self.document.landmarks, self.item_range());
        let own =
            all[all.partition_point(|&item| item < start)..].iter().take_while(move |&&item| item < end);
        own.filter_map(move |&item| Node::root(self.document, item)).filter(move |node| node.kind() == kind)
    }

    pub(crate) fn directive(self, kind: Kind) -> Option<Node<'a>> {
        self.directives(kind).next()
    }

    /// Whether it has no `.version`, and so is a piece cut from some module.
    pub fn is_snippet(self) -> bool {
        self.directive(Kind::Version).is_none()
    }

    /// What its `.version` says.
    pub fn version(self) -> Option<Version> {
        Version::parse(self.directive(Kind::Version)?.child(Field::Value)?.text())
    }

    /// The architecture that its `.target` names, such as `sm_90a`.
    pub fn target(self) -> Option<&'a str> {
        let mut words = self.directive(Kind::Target)?.children_in(Field::Value).map(Node::text);
        words.find(|word| word.starts_with("sm_") || word.starts_with("compute_"))
    }

    /// What its `.address_size` says.
    pub fn address_size(self) -> Option<u64> {
        self.directive(Kind::AddressSize)?.child(Field::Value)?.value()?.as_u64()
    }
}

impl fmt::Debug for Module<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "module {} {:?}", self.index, self.span().range())
    }
}

/// Groups items into modules. Every `.version` but the first starts one, with the banner before it.
pub(super) fn split(items: &[ParsedItem]) -> Vec<Range<usize>> {
    let mut modules = Vec::new();
    let mut start = 0;
    for version in (0..items.len()).filter(|&index| items[index].kind() == Some(Kind::Version)).skip(1) {
        let banners =
            items[..version].iter().rev().take_while(|item| item.kind() == Some(Kind::Wrapper)).count();
        modules.push(start..version - banners);
        start = version - banners;
    }
    if items.iter().any(|item| item.kind().is_some()) {
        modules.push(start..items.len());
    }
    modules
}

/// The indices of the [`LANDMARKS`].
pub(super) fn landmarks(items: &[ParsedItem]) -> Vec<usize> {
    (0..items.len())
        .filter(|&index| items[index].kind().is_some_and(|kind| LANDMARKS.contains(&kind)))
        .collect()
}
