//! Trying several alignments, and keeping the one with the fewest differences.
//!
//! Shapes alone cannot tell which of ten similar instructions was inserted. The data flow around each one can.

use alloc::vec::Vec;
use core::hash::BuildHasher;

use hashbrown::DefaultHashBuilder;

use super::{
    align::{self, Pair},
    listing::{ComparedLine, Listing, Mention},
    mapping::{Identity, Mapping},
};
use crate::{
    paced::{self, filled},
    task::Pace,
};

/// How many times an alignment is recomputed with the name mapping that it produced.
const REFINEMENTS: usize = 2;

/// With more lines than this unpaired by shape, no alignment would be short enough to read.
const MAX_UNPAIRED: usize = 50_000;

/// Two listings, the lines that are paired, and the names that correspond.
pub(super) struct Alignment<'s> {
    pub sides: [&'s Listing; 2],
    /// The paired lines, which never include labels.
    pub pairs: Vec<Pair>,
    mapping: Mapping,
}

impl Alignment<'_> {
    pub fn identity(&self, side: usize, mention: Mention) -> Identity {
        self.mapping.identity(side, self.sides[side], mention.name, &self.pairs)
    }

    pub fn lines(&self, pair: Pair) -> [&ComparedLine; 2] {
        [&self.sides[0].lines[pair.0 as usize], &self.sides[1].lines[pair.1 as usize]]
    }

    pub async fn is_same(&self, pair: Pair, pace: &Pace) -> bool {
        let [old, new] = self.lines(pair);
        pace.spend(1).await;
        if old.shape != new.shape {
            return false;
        }
        for (&old, &new) in self.sides[0].mentions(old).iter().zip(self.sides[1].mentions(new)) {
            if self.identity(0, old) != self.identity(1, new) {
                return false;
            }
            pace.spend(1).await;
        }
        true
    }
}

/// The best alignment found, for listings with so many different shapes.
pub(super) async fn best<'s>(sides: [&'s Listing; 2], shapes: usize, pace: &Pace) -> Alignment<'s> {
    let by_spelling = Mapping::by_spelling(sides, pace).await;
    let (statements, fewest) = statements_and_fewest_differences(sides, shapes, pace).await;
    let search =
        AlignmentSearch { sides, shapes, statements, by_spelling, hasher: DefaultHashBuilder::default() };
    let by_shape = search.align(false, &|_, _| 0, &pace.stage(0.0..0.5)).await;
    let is_too_different = statements - 2 * by_shape.len() > MAX_UNPAIRED;
    let (mut lowest, mut best) = search.score(&by_shape, pace).await;

    const STARTS: usize = 3;
    let stage = |start: usize, step: usize| {
        let share = |index: usize| 0.5 + 0.5 * index as f64 / (STARTS * (1 + REFINEMENTS)) as f64;
        let index = start * (1 + REFINEMENTS) + step;
        pace.stage(share(index)..share(index + 1))
    };
    let mut pairs = by_shape;
    for start in 0..STARTS {
        // The first start has just been judged.
        for step in usize::from(start == 0)..=REFINEMENTS {
            if lowest <= fewest.max(1) || is_too_different {
                return best;
            }
            let pace = stage(start, step);
            let next = match (start, step) {
                (1, 0) => search.align_by_flow(&pace).await,
                (_, 0) => search.align(true, &|_, _| 0, &pace).await,
                _ => search.align_by_names(&pairs, &pace).await,
            };
            if step > 0 && next == pairs {
                break;
            }
            pairs = next;
            let (cost, alignment) = search.score(&pairs, &pace).await;
            if cost < lowest {
                (lowest, best) = (cost, alignment);
            }
        }
    }
    best
}

/// The number of statements, and a lower bound on the differences: each line whose shape is rarer on the other
/// side is one.
async fn statements_and_fewest_differences(
    sides: [&Listing; 2],
    shapes: usize,
    pace: &Pace,
) -> (usize, usize) {
    let mut unclaimed = filled(0u32, shapes, pace).await;
    let (mut counts, mut alike) = ([0; 2], 0);
    for (side, listing) in sides.into_iter().enumerate() {
        for line in &listing.lines {
            pace.spend(1).await;
            if line.is_label() {
                continue;
            }
            counts[side] += 1;
            match &mut unclaimed[line.shape as usize] {
                count if side == 0 => *count += 1,
                0 => {}
                count => (*count, alike) = (*count - 1, alike + 1),
            }
        }
    }
    (counts[0] + counts[1], counts[0].max(counts[1]) - alike)
}

struct AlignmentSearch<'s> {
    sides: [&'s Listing; 2],
    shapes: usize,
    /// The lines of both sides that are not labels.
    statements: usize,
    by_spelling: Mapping,
    /// Hashes only guide the alignment. Whether two lines are the same never rests on one.
    hasher: DefaultHashBuilder,
}

/// What a mention on side 0 or 1 adds to its line's key.
type MentionKey<'m> = &'m dyn Fn(usize, Mention) -> u64;

impl<'s> AlignmentSearch<'s> {
    /// The number of differences under some pairs.
    async fn score(&self, pairs: &[Pair], pace: &Pace) -> (usize, Alignment<'s>) {
        let mapping = Mapping::of(self.sides, &self.by_spelling, pairs, &|_| false, pace).await;
        let copy = paced::copied(pairs.iter().copied(), pace).await;
        let alignment = Alignment { sides: self.sides, pairs: copy, mapping };
        let mut cost = self.statements - 2 * pairs.len();
        for &pair in pairs {
            cost += usize::from(!alignment.is_same(pair, pace).await);
        }
        (cost, alignment)
    }

    /// Pairs lines by shape and the key of each name, then by shape alone, then by opcode.
    ///
    /// Labels may guide the alignment, but are left out of the result.
    async fn align(&self, with_labels: bool, mention_key: MentionKey<'_>, pace: &Pace) -> Vec<Pair> {
        let (old_lines, old_keys) = self.keys(0, with_labels, mention_key, pace).await;
        let (new_lines, new_keys) = self.keys(1, with_labels, mention_key, pace).await;
        let found = align::pairs(&old_keys, &new_keys, pace).await;
        let mut pairs = Vec::with_capacity(found.len());
        for (old, new) in found {
            let (old, new) = (old_lines[old as usize], new_lines[new as usize]);
            let has_label =
                self.sides[0].lines[old as usize].is_label() || self.sides[1].lines[new as usize].is_label();
            pairs.extend((!has_label).then_some((old, new)));
            pace.spend(1).await;
        }
        pairs
    }

    /// The lines to align, and their keys from the most exact to the least.
    async fn keys(
        &self,
        side: usize,
        with_labels: bool,
        mention_key: MentionKey<'_>,
        pace: &Pace,
    ) -> (Vec<u32>, [Vec<u64>; 3]) {
        let listing = self.sides[side];
        let mut lines = Vec::with_capacity(listing.lines.len());
        let mut keys = [(); 3].map(|()| Vec::with_capacity(listing.lines.len()));
        for (index, line) in (0..).zip(&listing.lines) {
            pace.spend(1).await;
            if line.is_label() && !with_labels {
                continue;
            }
            let mut exact_key = u64::from(line.shape);
            for &mention in listing.mentions(line) {
                if listing.name(mention.name).label.is_none() {
                    exact_key = self.hasher.hash_one((exact_key, mention_key(side, mention)));
                }
                pace.spend(1).await;
            }
            lines.push(index);
            let own = [exact_key, line.shape.into(), line.family.into()];
            keys.iter_mut().zip(own).for_each(|(keys, key)| keys.push(key));
        }
        (lines, keys)
    }

    /// Aligns by data flow: a read is keyed by the shapes of the name's definitions, and a definition by those
    /// of its reads.
    async fn align_by_flow(&self, pace: &Pace) -> Vec<Pair> {
        let mut flow_keys = [Vec::new(), Vec::new()];
        for (flow_keys, listing) in flow_keys.iter_mut().zip(self.sides) {
            *flow_keys = filled([0u64; 2], listing.names.len(), pace).await;
            for line in &listing.lines {
                for (place, mention) in listing.mentions(line).iter().enumerate() {
                    let key = &mut flow_keys[mention.name as usize][usize::from(mention.defines)];
                    *key = key.wrapping_add(self.hasher.hash_one((line.shape, place)));
                    pace.spend(1).await;
                }
                pace.spend(1).await;
            }
        }
        let mention_key =
            |side: usize, it: Mention| flow_keys[side][it.name as usize][usize::from(!it.defines)];
        self.align(true, &mention_key, pace).await
    }

    /// Aligns with each name keyed by its counterpart under `pairs`.
    async fn align_by_names(&self, pairs: &[Pair], pace: &Pace) -> Vec<Pair> {
        // If an unpaired line has the same shape, the wrong one of the two may have been paired.
        let [old, new] = self.sides;
        let mut is_ambiguous = filled(false, self.shapes, pace).await;
        for (before, after, _) in align::gaps(pairs, (old.lines.len(), new.lines.len())) {
            for line in old.lines[before].iter().chain(&new.lines[after]) {
                is_ambiguous[line.shape as usize] = true;
                pace.spend(1).await;
            }
            pace.spend(1).await;
        }
        let is_trusted = |line: &ComparedLine| !is_ambiguous[line.shape as usize];
        let mapping = Mapping::of(self.sides, &self.by_spelling, pairs, &is_trusted, pace).await;
        let mention_key = |side, it: Mention| mapping.old_name(side, it.name).map_or(u64::MAX, u64::from);
        self.align(true, &mention_key, pace).await
    }
}
