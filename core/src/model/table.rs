//! The symbols that one item declares, and which of them each of its names means.

use alloc::{borrow::Cow, vec::Vec};
use core::ops::Range;

use super::{
    builder::TableBuilder,
    symbol::{Meaning, Symbol},
};
use crate::{
    Span,
    syntax::{Field, Node, identity::SideData},
    task::Pace,
};

/// It holds node indices and no offsets, so it stays right when an edit moves the item.
#[derive(Clone, Debug, Default)]
pub(crate) struct SymbolTable {
    /// In the order in which they become visible.
    pub(super) entries: Vec<Declaration>,
    /// By node: one more than the index of the entry that it names, or 0. Empty if the item has no scope.
    pub(super) of_node: Vec<u32>,
    /// The later entry of each clash is the first of the pair.
    pub(super) clashes: Vec<(u32, u32)>,
    /// Each `B<3>` of a `.branchtargets` by its node, with its part of `range_members` unless that would be too long.
    pub(super) label_ranges: Vec<(u32, Option<Range<u32>>)>,
    pub(super) range_members: Vec<u32>,
}

impl SideData for SymbolTable {}

#[derive(Clone, Debug)]
pub(super) struct Declaration {
    pub declaration: u32,
    pub name: u32,
    pub count: Option<u64>,
    pub meaning: Meaning,
    /// The nodes that can name it.
    pub visible: Range<u32>,
    /// The first entry of its scope.
    pub scope_start: u32,
    /// Whether it is a parameter of a prototype, which nothing can name.
    pub is_placeholder: bool,
}

/// Two declarations of one name in one scope. Either may be a range that includes the other.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Clash {
    /// The one that was declared first. Labels are declared at the start of their block.
    pub earlier: Symbol,
    pub later: Symbol,
}

impl SymbolTable {
    /// The table of a node's item. It is built when first asked for, and kept with the item.
    pub fn of(node: Node<'_>) -> &Self {
        node.side_table().get_or_init(|| {
            let mut builder = TableBuilder::new(node.item());
            while builder.advance() {}
            builder.finish()
        })
    }

    /// [`of`](Self::of) in slices.
    pub async fn keep<'a>(item: Node<'a>, pace: &Pace) -> &'a Self {
        match Self::read(item, pace).await {
            Cow::Borrowed(table) => table,
            Cow::Owned(table) => item.side_table().get_or_init(|| table),
        }
    }

    /// For one pass over many items: the kept table, or else a new one that is not kept.
    pub async fn read<'a>(item: Node<'a>, pace: &Pace) -> Cow<'a, Self> {
        if let Some(table) = item.side_table().get() {
            return Cow::Borrowed(table);
        }
        let mut builder = TableBuilder::new(item);
        while builder.advance() {
            pace.spend(TableBuilder::EFFORT).await;
        }
        Cow::Owned(builder.finish())
    }

    #[inline]
    pub(super) fn entry(&self, name: Node<'_>) -> Option<&Declaration> {
        self.entries.get(self.of_node.get(name.index())?.wrapping_sub(1) as usize)
    }

    /// What the item declares for a use of a name, or for the name in a declaration.
    #[inline]
    pub fn symbol(&self, name: Node<'_>) -> Option<Symbol> {
        self.entry(name).map(|entry| entry.symbol(name))
    }

    /// Everything that the item declares, but for the parameters of prototypes.
    pub fn symbols<'t>(&'t self, item: Node<'t>) -> impl Iterator<Item = Symbol> {
        self.entries.iter().filter(|entry| !entry.is_placeholder).map(move |entry| entry.symbol(item))
    }

    /// The name and the meaning of each of the [`symbols`](Self::symbols).
    pub fn names<'t>(&'t self, item: Node<'t>) -> impl Iterator<Item = (Span, &'t Meaning)> {
        let declared = self.entries.iter().filter(|entry| !entry.is_placeholder);
        declared.map(move |entry| (entry.name_span(item), &entry.meaning))
    }

    /// What a run of bare statements declares outside any block.
    pub fn outermost<'t>(&'t self, item: Node<'t>) -> impl Iterator<Item = Symbol> {
        let is_outermost = move |entry: &&Declaration| {
            let statement =
                item.at(entry.declaration as usize).ancestors().find(|it| it.field() == Field::Statement);
            statement.and_then(Node::parent) == Some(item)
        };
        self.entries.iter().filter(is_outermost).map(move |entry| entry.symbol(item))
    }

    pub fn clashes<'t>(&'t self, item: Node<'t>) -> impl Iterator<Item = Clash> {
        let symbol = move |index: u32| self.entries[index as usize].symbol(item);
        self.clashes
            .iter()
            .map(move |&(later, earlier)| Clash { earlier: symbol(earlier), later: symbol(later) })
    }

    /// What one target of a `.branchtargets` means. For `B<3>` that is `B0`, `B1` and `B2`. The list ends at the first
    /// name that the item does not declare.
    ///
    /// `None` if the item's ranges together stand for too many labels to list.
    pub fn branch_targets<'t>(&'t self, target: Node<'t>) -> Option<impl Iterator<Item = Symbol>> {
        let range = self.label_ranges.binary_search_by_key(&(target.index() as u32), |&(node, _)| node);
        let Range { start, end } = range.map_or(Some(0..0), |found| self.label_ranges[found].1.clone())?;
        let members = self.range_members[start as usize..end as usize].iter();
        Some(
            members.map(move |&index| self.entries[index as usize].symbol(target)).chain(self.symbol(target)),
        )
    }

    /// The symbols in the scopes around a node, innermost first. Some may hide others.
    pub(super) fn visible<'t>(&'t self, at: Node<'t>) -> impl Iterator<Item = Symbol> {
        let node = at.index() as u32;
        let mut end = self.entries.partition_point(|entry| entry.visible.start <= node);
        core::iter::from_fn(move || {
            loop {
                let entry = &self.entries[end.checked_sub(1)?];
                if entry.visible.contains(&node) {
                    end -= 1;
                    return Some(entry.symbol(at));
                }
                end = entry.scope_start as usize;
            }
        })
    }
}

impl Declaration {
    /// `node` is any node of the item.
    #[inline]
    pub fn symbol(&self, node: Node<'_>) -> Symbol {
        let declaration = node.at(self.declaration as usize).id();
        Symbol { declaration, name: self.name_span(node), count: self.count, meaning: self.meaning }
    }

    #[inline]
    pub fn name_span(&self, node: Node<'_>) -> Span {
        node.at(self.name as usize).span()
    }
}
