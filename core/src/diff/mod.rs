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
mod likeness;
mod listing;
mod mapping;
mod marks;
mod pairing;
mod reader;
mod rows;
mod search;
mod shape;
mod totals;

use alloc::{string::String, vec::Vec};

use self::{
    pairing::ModuleItems,
    reader::{Capacity, ListingBuilder, SideItems},
    shape::Shapes,
};
use crate::{
    Span, Task,
    isa::Resolver,
    syntax::{Module, Node, NodeId},
    task::Pace,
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
    /// The differing spans of all rows, for each side in text order.
    marks: [Vec<Span>; 2],
}

impl Part {
    /// The rows that are not the same on both sides.
    pub fn differences(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| row.status != Status::Same)
    }

    /// What differs within one of this part's rows: spans of the old cell and of the new, in text order.
    ///
    /// They are guards, opcodes, modifiers, operands and the words of declarations. A name that was only
    /// renumbered is not among them. A [changed](Status::Changed) row has at least one, and no other has any.
    ///
    /// ```
    /// use ptxplore_core::{Document, diff};
    ///
    /// let (old, new) = (Document::parse("add.s32 %r1, %r2, 4;"), Document::parse("add.s32 %r7, %r2, 8;"));
    /// let part = &diff::modules(old.module(0), new.module(0))[1];
    /// let [_, &[marked]] = part.marks(&part.rows[0]) else { panic!() };
    /// assert_eq!(&new.text()[marked.range()], "8");
    /// ```
    pub fn marks(&self, row: &Row) -> [&[Span]; 2] {
        [(&self.marks[0], row.old), (&self.marks[1], row.new)].map(|(marks, cell)| {
            let before = |offset| marks.partition_point(|mark| mark.start < offset);
            cell.map_or(&[][..], |cell| &marks[before(cell.span.start)..before(cell.span.end)])
        })
    }

    /// Whether there is a difference within `context` rows of the row at `index`. A view that folds unchanged
    /// rows shows those for which this is true.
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
    pub name: String,
    /// The old figure.
    pub old: u64,
    /// The new figure.
    pub new: u64,
}

/// Compares two modules, where `None` is an empty one.
///
/// The first part is what stands outside functions. The old module's functions follow, and then those
/// that only the new one has. They are matched by name, then by mangled names that differ only in namespaces and numbers,
/// and a lone one left on each side makes a pair.
pub fn modules(old: Option<Module<'_>>, new: Option<Module<'_>>) -> Vec<Part> {
    comparing_modules(old, new).finish()
}

/// Compares any two functions, or runs of bare statements, whatever their names.
pub fn functions(old: Node<'_>, new: Node<'_>) -> Part {
    comparing_functions(old, new).finish()
}

/// The work of [`modules`], to be done in slices.
pub fn comparing_modules<'a>(old: Option<Module<'a>>, new: Option<Module<'a>>) -> Task<'a, Vec<Part>> {
    comparing_paired(old, new, &[])
}

/// As [`comparing_modules`], but some functions are first paired by hand, each by its old name and its new.
pub fn comparing_paired<'a>(
    old: Option<Module<'a>>,
    new: Option<Module<'a>>,
    by_hand: &'a [[String; 2]],
) -> Task<'a, Vec<Part>> {
    Task::new(async move |pace| {
        let is_snippet = [old, new].map(|module| module.is_some_and(Module::is_snippet));
        let (old, new) = (ModuleItems::of(old, &pace).await, ModuleItems::of(new, &pace).await);
        let functions = pairing::pairs(&old, &new, by_hand, &pace).await;
        let (mut parts, mut resolver) = (Vec::with_capacity(1 + functions.len()), Resolver::default());
        let share = |bytes: usize| bytes as f64 / (old.bytes + new.bytes).max(1) as f64;
        let mut done = 0;
        for items in [[&old.rest[..], &new.rest[..]]].into_iter().chain(functions) {
            let capacities = Capacity::for_sides(items, &pace).await;
            let start = done;
            done += capacities[0].bytes + capacities[1].bytes;
            let pace = pace.stage(share(start)..share(done));
            parts.push(part(items, is_snippet, capacities, &mut resolver, &pace).await);
        }
        (parts[0].old, parts[0].new) = (None, None);
        parts
    })
}

/// The work of [`functions`], to be done in slices.
pub fn comparing_functions<'a>(old: Node<'a>, new: Node<'a>) -> Task<'a, Part> {
    Task::new(async move |pace| {
        let is_snippet = [old, new]
            .map(|node| node.document().module_at(node.span().start).is_some_and(Module::is_snippet));
        let items = [&[old][..], &[new][..]];
        part(items, is_snippet, Capacity::for_sides(items, &pace).await, &mut Resolver::default(), &pace)
            .await
    })
}

async fn part(
    items: [&[Node<'_>]; 2],
    is_snippet: [bool; 2],
    capacities: [Capacity; 2],
    resolver: &mut Resolver,
    pace: &Pace,
) -> Part {
    let mut shapes = Shapes::with_capacity(
        capacities[0].lines + capacities[1].lines,
        capacities[0].bytes + capacities[1].bytes,
    );
    let source = |side: usize| SideItems {
        items: items[side],
        is_snippet: is_snippet[side],
        capacity: capacities[side],
    };
    let (old, old_totals) =
        ListingBuilder::read(source(0), resolver, &mut shapes, pace.stage(0.0..0.2)).await;
    let (new, new_totals) =
        ListingBuilder::read(source(1), resolver, &mut shapes, pace.stage(0.2..0.4)).await;
    let shape_count = shapes.count();
    drop(shapes);
    // The fixed cost of the allocations for one function.
    pace.spend(20).await;

    let alignment = search::best([&old, &new], shape_count, &pace.stage(0.4..0.9)).await;
    let first = items.map(<[_]>::first);
    let documents = first[0].zip(first[1]).map(|(old, new)| [old.document(), new.document()]);
    let (rows, marks) = rows::of(&alignment, documents, &pace.stage(0.9..1.0)).await;
    drop(alignment);
    old.discard(pace).await;
    new.discard(pace).await;
    Part {
        old: first[0].map(|node| node.id()),
        new: first[1].map(|node| node.id()),
        rows,
        classes: totals::changes(old_totals.classes, new_totals.classes, pace).await,
        opcodes: totals::changes(old_totals.opcodes, new_totals.opcodes, pace).await,
        bytes: totals::changes(old_totals.bytes, new_totals.bytes, pace).await,
        marks,
    }
}
