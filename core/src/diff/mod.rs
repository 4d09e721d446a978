//! The differences that matter between two modules or two functions.
//!
//! Comments, layout, debug information, the spelling of literals and the names that a function declares
//! are ignored. Text with syntax errors is compared as far as it was understood, so look at the
//! diagnostics before calling two texts the same.
//!
//! ```
//! use ptxplore_core::{Document, diff::{self, Status}};
//!
//! let old = Document::parse("mov.u32 %r1, 16; st.u32 [x], %r1;");
//! let new = Document::parse("mov.u32 %r2, 0x10; membar.gl; st.u32 [x], %r2;");
//! let parts = diff::modules(old.module(0), new.module(0));
//! let statuses: Vec<_> = parts[1].rows.iter().map(|row| row.status).collect();
//! assert_eq!(statuses, [Status::Same, Status::Added, Status::Same]);
//! ```

mod align;
mod listing;
mod mapping;
mod rows;
mod shape;
mod totals;

use alloc::{
    collections::{BTreeMap, VecDeque},
    vec,
    vec::Vec,
};

use self::listing::Listing;
use crate::{
    Span,
    isa::Resolver,
    syntax::{Field, Kind, Module, Node, NodeId},
};

/// One function on both sides, or all that stands outside functions.
///
/// It borrows nothing, and an edit to either document makes it meaningless.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Part {
    /// The old function, or the first bare statements of a snippet.
    pub old: Option<NodeId>,
    /// The new one. Both are `None` for what stands outside functions.
    pub new: Option<NodeId>,
    /// The statements side by side, each side in text order.
    pub rows: Vec<Row>,
    /// The numbers of instructions that changed, by [class](crate::isa::Class).
    pub classes: Vec<Count>,
    /// The numbers of instructions that changed, by first word.
    pub opcodes: Vec<Count>,
    /// The declared bytes that changed, by state space. Registers and padding do not count.
    pub bytes: Vec<Count>,
}

impl Part {
    /// The rows that are not the same on both sides.
    pub fn differences(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| row.status != Status::Same)
    }

    /// Whether there is a difference within `context` rows of the row at `index`.
    #[doc(hidden)]
    pub fn is_near_difference(&self, index: usize, context: usize) -> bool {
        let upto = self.rows.iter().take(index.saturating_add(context).saturating_add(1));
        upto.skip(index.saturating_sub(context)).any(|row| row.status != Status::Same)
    }
}

/// A statement and its counterpart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Row {
    /// How the two compare.
    pub status: Status,
    /// The old statement.
    pub old: Option<Cell>,
    /// The new statement.
    pub new: Option<Cell>,
}

/// One side of a [`Row`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cell {
    /// A statement, directive, parameter or function.
    pub node: NodeId,
    /// The text to show: the node's, but a function's only up to its name.
    pub span: Span,
}

named_enum! {
    /// How the sides of a [`Row`] compare.
    pub enum Status {
        /// No difference. A label always has this status, even alone: its branches show if it moved.
        Same = "same",
        /// The sides differ.
        Changed = "changed",
        /// There is only an old side.
        Removed = "removed",
        /// There is only a new side.
        Added = "added",
    }
}

/// A figure that differs between the sides.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Count {
    /// What is counted.
    pub name: alloc::string::String,
    /// The old figure.
    pub old: u64,
    /// The new figure.
    pub new: u64,
}

/// Compares two modules, where `None` is an empty one.
///
/// The first part is what stands outside functions. The old module's functions follow, and then those
/// that only the new one has. They are matched by name, and a lone one left on each side makes a pair.
pub fn modules(old: Option<Module<'_>>, new: Option<Module<'_>>) -> Vec<Part> {
    let mut resolver = Resolver::default();
    let is_snippet = [old, new].map(|module| module.is_some_and(Module::is_snippet));
    let mut compare = |old: &[Node<'_>], new: &[Node<'_>]| part(old, new, is_snippet, &mut resolver);
    let ((old_rest, old_functions), (new_rest, new_functions)) = (split(old), split(new));
    let mut parts = vec![Part { old: None, new: None, ..compare(&old_rest, &new_rest) }];
    parts.extend(pair(&old_functions, &new_functions).into_iter().map(|(old, new)| compare(old, new)));
    parts
}

/// Compares any two functions, or runs of bare statements, whatever their names.
pub fn functions(old: Node<'_>, new: Node<'_>) -> Part {
    let is_snippet =
        [old, new].map(|node| node.document().module_at(node.span().start).is_some_and(Module::is_snippet));
    part(&[old], &[new], is_snippet, &mut Resolver::default())
}

fn part(old: &[Node<'_>], new: &[Node<'_>], is_snippet: [bool; 2], resolver: &mut Resolver) -> Part {
    let (before, after) =
        (Listing::of(old, is_snippet[0], resolver), Listing::of(new, is_snippet[1], resolver));
    Part {
        old: old.first().map(|node| node.id()),
        new: new.first().map(|node| node.id()),
        rows: rows::best(&before, &after),
        classes: totals::changes(&before, &after, totals::class),
        opcodes: totals::changes(&before, &after, totals::opcode),
        bytes: totals::changes(&before, &after, totals::bytes),
    }
}

/// The items outside functions, and the items of each function. All bare statements are one function.
fn split(module: Option<Module<'_>>) -> (Vec<Node<'_>>, Vec<Vec<Node<'_>>>) {
    let (mut rest, mut functions, mut fragments) = (Vec::new(), Vec::new(), Vec::new());
    for item in module.into_iter().flat_map(Module::nodes) {
        match item.kind() {
            Kind::Fragment => fragments.push(item),
            Kind::Function if item.child(Field::Body).is_some() => functions.push(vec![item]),
            _ => rest.push(item),
        }
    }
    functions.extend((!fragments.is_empty()).then_some(fragments));
    (rest, functions)
}

/// The items of each function and of its counterpart, which are none if it has no counterpart.
fn pair<'s, 'a>(old: &'s [Vec<Node<'a>>], new: &'s [Vec<Node<'a>>]) -> Vec<(&'s [Node<'a>], &'s [Node<'a>])> {
    let name = |items: &[Node<'a>]| items[0].child(Field::Name).map(Node::text);
    let mut waiting = BTreeMap::<_, VecDeque<_>>::new();
    new.iter().for_each(|items| waiting.entry(name(items)).or_default().push_back(&items[..]));
    let mut take = |items| waiting.get_mut(&name(items)).and_then(VecDeque::pop_front).unwrap_or_default();
    let mut pairs: Vec<_> = old.iter().map(|items| (&items[..], take(items))).collect();
    let mut added: Vec<_> = waiting.into_values().flatten().collect();
    added.sort_by_key(|items| items[0].id());

    let mut removed = pairs.iter_mut().filter(|(_, new)| new.is_empty());
    match (removed.next(), removed.next(), &added[..]) {
        (Some(lone), None, &[items]) => lone.1 = items,
        _ => pairs.extend(added.into_iter().map(|items| (&[][..], items))),
    }
    pairs
}
