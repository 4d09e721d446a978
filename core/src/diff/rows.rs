//! Trying several alignments, and keeping the rows with the fewest differences.
//!
//! Shapes alone cannot tell which of ten like instructions is the new one. The data flow around each can.

use alloc::{vec, vec::Vec};
use core::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashSet};

use super::{
    Row, Status,
    align::{self, Keyed},
    listing::{Line, Listing, Mention},
    mapping::Mapping,
};
use crate::syntax::{Field, Node};

type Pairs = Vec<(usize, usize)>;

/// How often an alignment is made again under the mapping of names that it gave.
const REFINEMENTS: usize = 2;

pub(super) fn best(old: &Listing<'_>, new: &Listing<'_>) -> Vec<Row> {
    let sides = Sides { old, new, hasher: DefaultHashBuilder::default() };
    let cost = |rows: &[Row]| rows.iter().filter(|row| row.status != Status::Same).count();
    let by_shape = sides.align(false, |_, _| 0);
    let mut best = sides.rows(&by_shape);
    // With one difference or none, there is nothing better to find.
    if cost(&best) <= 1 {
        return best;
    }
    let starts = [by_shape, sides.align_by_flow(), sides.align(true, |_, _| 0)];
    for start in starts {
        let refined = core::iter::successors(Some(start), |pairs| {
            Some(sides.align_by_names(pairs)).filter(|next| next != pairs)
        });
        for rows in refined.take(1 + REFINEMENTS).map(|pairs| sides.rows(&pairs)) {
            if cost(&rows) < cost(&best) {
                best = rows;
            }
        }
    }
    best
}

struct Sides<'s, 'a> {
    old: &'s Listing<'a>,
    new: &'s Listing<'a>,
    /// Hashes only guide the alignment. Whether two lines are the same never rests on one.
    hasher: DefaultHashBuilder,
}

impl Sides<'_, '_> {
    /// Pairs lines by shape and by the `mark` of each name on side 0 or 1, then by shape, then by opcode.
    ///
    /// Labels may serve as landmarks, but are in no pair.
    fn align(&self, with_labels: bool, mark: impl Fn(usize, Mention) -> u64) -> Pairs {
        let keyed = |side, listing: &Listing<'_>| -> Vec<_> {
            let lines = listing.lines.iter().enumerate().filter(|(_, line)| with_labels || !line.is_label());
            let keyed = lines.map(|(index, line)| {
                let shape = self.hasher.hash_one(&line.shape);
                let names =
                    line.mentions.iter().filter(|mention| listing.names[mention.name].label.is_none());
                let marked =
                    names.fold(shape, |key, &mention| self.hasher.hash_one((key, mark(side, mention))));
                let family = (line.node.kind(), line.node.child(Field::Opcode).map(Node::text));
                Keyed { line: index, keys: [marked, shape, self.hasher.hash_one(family)] }
            });
            keyed.collect()
        };
        let mut pairs = align::pairs(&keyed(0, self.old), &keyed(1, self.new));
        pairs.retain(|&(old, new)| !self.old.lines[old].is_label() && !self.new.lines[new].is_label());
        pairs
    }

    /// Marks a read with the shapes of the name's definitions, and a definition with those of its reads.
    fn align_by_flow(&self) -> Pairs {
        let marks = [self.old, self.new].map(|listing| {
            let mut marks = vec![[0u64; 2]; listing.names.len()];
            for line in &listing.lines {
                let shape = self.hasher.hash_one(&line.shape);
                for (place, mention) in line.mentions.iter().enumerate() {
                    let mark = &mut marks[mention.name][usize::from(mention.defines)];
                    *mark = mark.wrapping_add(self.hasher.hash_one((shape, place)));
                }
            }
            marks
        });
        self.align(true, |side, mention| marks[side][mention.name][usize::from(!mention.defines)])
    }

    /// Marks each name with its counterpart under `pairs`.
    fn align_by_names(&self, pairs: &Pairs) -> Pairs {
        // A line with the shape of an unpaired one may have been paired in its stead.
        let (old, new): (HashSet<_>, HashSet<_>) = pairs.iter().copied().unzip();
        let mut doubtful = HashSet::new();
        for (listing, paired) in [(self.old, old), (self.new, new)] {
            let unpaired = listing.lines.iter().enumerate().filter(|(index, _)| !paired.contains(index));
            doubtful.extend(unpaired.map(|(_, line)| line.shape.as_str()));
        }
        let mapping = Mapping::of(self.old, self.new, pairs, |line| !doubtful.contains(line.shape.as_str()));
        self.align(true, |side, Mention { name, .. }| {
            let old_name =
                if side == 0 { mapping.forward[name].and(Some(name)) } else { mapping.backward[name] };
            old_name.map_or(u64::MAX, |name| name as u64)
        })
    }

    fn rows(&self, pairs: &Pairs) -> Vec<Row> {
        let mapping = Mapping::of(self.old, self.new, pairs, |_| false);
        let is_same_name = |(old, new): (&Mention, &Mention)| {
            match (self.old.names[old.name].label, self.new.names[new.name].label) {
                // Two labels are the same place if they stand between the same two pairs.
                (Some(old), Some(new)) => {
                    pairs.partition_point(|pair| pair.0 < old) == pairs.partition_point(|pair| pair.1 < new)
                }
                (None, None) => mapping.forward[old.name] == Some(new.name),
                _ => false,
            }
        };
        let (mut rows, mut done) = (Vec::new(), (0, 0));
        for &pair in pairs {
            unpaired(&self.old.lines[done.0..pair.0], &self.new.lines[done.1..pair.1], &mut rows);
            let (old, new) = (&self.old.lines[pair.0], &self.new.lines[pair.1]);
            let is_same = old.shape == new.shape && old.mentions.iter().zip(&new.mentions).all(is_same_name);
            let status = if is_same { Status::Same } else { Status::Changed };
            rows.push(Row { status, old: Some(old.cell()), new: Some(new.cell()) });
            done = (pair.0 + 1, pair.1 + 1);
        }
        unpaired(&self.old.lines[done.0..], &self.new.lines[done.1..], &mut rows);
        rows
    }
}

/// The rows of the lines between two pairs, with their labels side by side.
fn unpaired(old: &[Line<'_>], new: &[Line<'_>], rows: &mut Vec<Row>) {
    let (mut old, mut new) = (old.iter().peekable(), new.iter().peekable());
    while old.peek().is_some() || new.peek().is_some() {
        let (status, old, new) = if let Some(line) = old.next_if(|line| !line.is_label()) {
            (Status::Removed, Some(line), None)
        } else if let Some(line) = new.next_if(|line| !line.is_label()) {
            (Status::Added, None, Some(line))
        } else {
            (Status::Same, old.next(), new.next())
        };
        rows.push(Row { status, old: old.map(Line::cell), new: new.map(Line::cell) });
    }
}
