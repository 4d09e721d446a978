//! Anchors: references to nodes that survive edits, which node ids do not.

use std::cell::{Cell, OnceCell};

use ptxplore_core::{
    Document, Span,
    syntax::{Field, Kind, Node},
};

/// A node, identified by its kind and the offset of one of its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Anchor {
    offset: u32,
    kind: Kind,
    /// In `1 + 2 + 3` two nodes of one kind start together. This counts those inside this one.
    rank: usize,
}

impl Anchor {
    /// An instruction is anchored at its `;` and a function at its `{`, since these are the least likely to be
    /// edited.
    pub fn of(node: Node<'_>) -> Self {
        let (Span { start, end }, kind) = (node.span(), node.kind());
        match kind {
            Kind::Instruction => Self::instruction_at(end - 1),
            Kind::Function => Self {
                offset: node.child(Field::Body).map_or(start, |body| body.span().start),
                kind,
                rank: 0,
            },
            _ => {
                let inner = node.descendants().skip(1).take_while(|inner| inner.span().start == start);
                Self { offset: start, kind, rank: inner.filter(|inner| inner.kind() == kind).count() }
            }
        }
    }

    /// The instruction that holds a byte.
    pub fn instruction_at(offset: u32) -> Self {
        Self { offset, kind: Kind::Instruction, rank: 0 }
    }

    pub fn offset(self) -> u32 {
        self.offset
    }

    pub fn resolve(self, document: &Document) -> Option<Node<'_>> {
        let holds = matches!(self.kind, Kind::Instruction | Kind::Function | Kind::Fragment);
        let holders = document.node_at(self.offset)?.ancestors();
        let candidates = holders.take_while(|node| holds || node.span().start == self.offset);
        candidates.filter(|node| node.kind() == self.kind).nth(self.rank)
    }

    pub fn shifted(self, shift: &OffsetMap<'_>) -> Option<Self> {
        Some(Self { offset: shift.apply(self.offset)?, ..self })
    }
}

/// Maps offsets in the text before an edit to offsets after it.
pub struct OffsetMap<'a> {
    /// In text order.
    changes: Vec<Change<'a>>,
}

struct Change<'a> {
    removed: Span,
    old: &'a str,
    new: &'a str,
    /// Where the new text starts.
    start: u32,
    /// The common prefix and the common suffix of the old and new text, ignoring white space.
    head: MatchingRun,
    tail: OnceCell<MatchingRun>,
}

/// A run in which an old and a new text differ only in white space, by its start in each.
#[derive(Default)]
struct MatchingRun {
    start: (usize, usize),
    /// How far it has been scanned. Anchors are mapped in order, so each scan resumes from the last.
    reached: Cell<(usize, usize)>,
}

impl<'a> OffsetMap<'a> {
    /// The map for replacing spans of `text`, which must be in order and not overlap.
    pub fn new(text: &'a str, replacements: impl IntoIterator<Item = (Span, &'a str)>) -> Self {
        let mut growth = 0u32;
        let change = |(removed, new): (Span, &'a str)| {
            let start = removed.start.wrapping_add(growth);
            growth = growth.wrapping_add(new.len() as u32).wrapping_sub(removed.len());
            Change {
                removed,
                old: &text[removed.range()],
                new,
                start,
                head: MatchingRun::default(),
                tail: OnceCell::new(),
            }
        };
        Self { changes: replacements.into_iter().map(change).collect() }
    }

    /// Where the byte at `offset` is now, unless it was removed.
    pub fn apply(&self, offset: u32) -> Option<u32> {
        let before = self.changes.partition_point(|change| change.removed.start <= offset);
        let Some(change) = self.changes[..before].last() else { return Some(offset) };
        let within = match offset.checked_sub(change.removed.end) {
            Some(after) => change.new.len() + after as usize,
            None => change.follow((offset - change.removed.start) as usize)?,
        };
        Some(change.start + within as u32)
    }
}

impl Change<'_> {
    /// Maps an offset inside the replaced text, if only white space differs before it or after it. So every
    /// anchor survives formatting.
    fn follow(&self, offset: usize) -> Option<usize> {
        self.follow_in(&self.head, offset)
            .or_else(|| self.follow_in(self.tail.get_or_init(|| self.find_tail()), offset))
    }

    fn follow_in(&self, run: &MatchingRun, offset: usize) -> Option<usize> {
        let starts = [run.reached.get(), run.start];
        let (old_start, new_start) = starts.into_iter().find(|&(old, _)| old <= offset)?;
        let pairs = non_space_chars(&self.old[old_start..]).zip(non_space_chars(&self.new[new_start..]));
        for ((old, _), (new, _)) in pairs.take_while(|((_, old), (_, new))| old == new) {
            run.reached.set((old_start + old, new_start + new));
            if old_start + old >= offset {
                return Some(new_start + new);
            }
        }
        None
    }

    fn find_tail(&self) -> MatchingRun {
        let pairs = non_space_chars(self.old).rev().zip(non_space_chars(self.new).rev());
        let first = pairs.take_while(|((_, old), (_, new))| old == new).last();
        let start = first.map_or((self.old.len(), self.new.len()), |((old, _), (new, _))| (old, new));
        MatchingRun { start, reached: start.into() }
    }
}

/// Whether two texts differ in their spacing at most.
pub fn differs_only_in_spacing(old: &str, new: &str) -> bool {
    non_space_chars(old)
        .map(|(_, character)| character)
        .eq(non_space_chars(new).map(|(_, character)| character))
}

/// The characters that formatting keeps, with their offsets.
fn non_space_chars(text: &str) -> impl DoubleEndedIterator<Item = (usize, char)> {
    text.char_indices().filter(|&(_, character)| {
        !character.is_whitespace() && !matches!(character, '\0' | '\u{200b}' | '\u{feff}')
    })
}
