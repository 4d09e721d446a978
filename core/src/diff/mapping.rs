//! The mapping from old local names to new ones, inferred from the paired lines.
//!
//! The mapping is one to one, so a poor choice can show too many differences but cannot hide them all.

use alloc::{
    collections::{BTreeMap, BinaryHeap},
    vec::Vec,
};
use core::cmp::Reverse;

use hashbrown::HashMap;

use super::{
    align::Pair,
    listing::{ComparedLine, Listing},
};
use crate::{paced::filled, task::Pace};

pub(super) struct Mapping {
    /// The new name of each old one.
    forward: Vec<Option<u32>>,
    /// The old name of each new one.
    backward: Vec<Option<u32>>,
}

/// A name's identity, comparable across the two sides.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Identity {
    /// A label, identified by the number of paired lines before it.
    Label(usize),
    /// An old name, or its counterpart.
    Old(u32),
    /// A new name with no counterpart.
    New(u32),
}

/// How many pairs of lines have two names in the same place.
#[derive(Clone, Copy, Default)]
struct Votes {
    trusted: u32,
    definitions: u32,
    all: u32,
    /// The numbers, from 1, of the last pairs that counted for `all` and for `definitions`.
    last: [u32; 2],
}

/// The votes for each old name's first candidate, and for the few others.
struct VoteTable {
    first: Vec<Option<(u32, Votes)>>,
    others: BTreeMap<Pair, Votes>,
    /// How many candidates each old and each new name has, up to 255.
    candidates: [Vec<u8>; 2],
}

impl Mapping {
    async fn empty([old, new]: [&Listing; 2], pace: &Pace) -> Self {
        let forward = filled(None, old.names.len(), pace).await;
        Self { forward, backward: filled(None, new.names.len(), pace).await }
    }

    /// Maps equally spelt names to each other, where [only
    /// spelling](super::listing::LocalName::is_matched_by_spelling) identifies them.
    pub async fn by_spelling(sides: [&Listing; 2], pace: &Pace) -> Self {
        let [old, new] = sides;
        let mut count = 0;
        for name in &old.names {
            count += usize::from(name.is_matched_by_spelling());
            pace.spend(1).await;
        }
        let (mut by_spelling, mut old_names) =
            (Self::empty(sides, pace).await, HashMap::with_capacity(count));
        for (index, name) in (0..).zip(&old.names) {
            if name.is_matched_by_spelling() {
                old_names.entry(old.spelling(index)).or_insert(index);
            }
            pace.spend(1).await;
        }
        for (index, name) in (0..).zip(&new.names) {
            if let Some(&before) =
                name.is_matched_by_spelling().then(|| old_names.get(new.spelling(index))).flatten()
            {
                by_spelling.join(before, index);
            }
            pace.spend(1).await;
        }
        by_spelling
    }

    /// Infers the mapping by voting. Votes from lines that pass `is_trusted` rank first, then definitions, then
    /// uses.
    pub async fn of(
        sides: [&Listing; 2],
        by_spelling: &Self,
        pairs: &[Pair],
        is_trusted: &dyn Fn(&ComparedLine) -> bool,
        pace: &Pace,
    ) -> Self {
        let [old, new] = sides;
        let mut mapping = Self::empty(sides, pace).await;
        // A snippet's inputs have no definitions, so match them by spelling.
        for (before, after) in by_spelling.entries() {
            if let Some(after) = after.filter(|&it| old.name(before).is_input() && new.name(it).is_input()) {
                mapping.join(before, after);
            }
            pace.spend(1).await;
        }

        let VoteTable { first, others, candidates } = VoteTable::of(sides, pairs, is_trusted, pace).await;
        let first = (0..).zip(first).map(|(before, it)| it.map(|(after, votes)| ((before, after), votes)));
        let mut contested = BinaryHeap::new();
        for entry in first.chain(others.into_iter().map(Some)) {
            pace.spend(1).await;
            let Some((names @ (before, after), votes)) = entry else { continue };
            if hides_type(sides, pairs, names) {
                continue;
            }
            if candidates[0][before as usize] == 1 && candidates[1][after as usize] == 1 {
                mapping.join(before, after);
                continue;
            }
            // A name with no definition on one side can still be matched by its reads.
            let is_unwritten = !old.name(before).is_defined || !new.name(after).is_defined;
            let definition_votes = votes.definitions.max(is_unwritten.into());
            let is_spelt_alike = old.spelling(before) == new.spelling(after);
            contested.push((
                votes.trusted,
                definition_votes,
                votes.all,
                is_spelt_alike,
                votes.definitions,
                Reverse(names),
            ));
        }
        while let Some((.., Reverse((before, after)))) = contested.pop() {
            mapping.join(before, after);
            pace.spend(2).await;
        }

        mapping.undo_swaps(sides, by_spelling, pace).await;
        for (before, after) in by_spelling.entries() {
            if let Some(after) = after.filter(|&after| !hides_type(sides, pairs, (before, after))) {
                mapping.join(before, after);
            }
            pace.spend(1).await;
        }
        mapping
    }

    /// Treats a cycle among names that are matched by spelling as a real swap, not as a renumbering.
    async fn undo_swaps(&mut self, [old, new]: [&Listing; 2], by_spelling: &Self, pace: &Pace) {
        let mut is_renumbered = false;
        for (before, after) in self.entries() {
            is_renumbered |= old.name(before).is_defined
                && after.is_some_and(|after| old.spelling(before) != new.spelling(after));
            pace.spend(1).await;
        }
        let mut is_seen = filled(false, old.names.len(), pace).await;
        let mut chain = Vec::new();
        for start in 0..old.names.len() as u32 {
            // Unwritten registers have no value, so they may be permuted if the function was renumbered.
            let mut next = (old.name(start).is_visible_outside || !is_renumbered).then_some(start);
            chain.clear();
            while let Some(name) = next.filter(|&name| !is_seen[name as usize]) {
                is_seen[name as usize] = true;
                chain.push(name);
                next = self.forward[name as usize].and_then(|after| by_spelling.backward[after as usize]);
                pace.spend(1).await;
            }
            for &before in chain.iter().take_while(|_| next == Some(start)) {
                self.forward[before as usize] = by_spelling.forward[before as usize];
                self.forward[before as usize].inspect(|&after| self.backward[after as usize] = Some(before));
                pace.spend(1).await;
            }
            pace.spend(1).await;
        }
    }

    fn entries(&self) -> impl Iterator<Item = (u32, Option<u32>)> {
        (0..).zip(self.forward.iter().copied())
    }

    fn join(&mut self, old: u32, new: u32) {
        let (forward, backward) = (&mut self.forward[old as usize], &mut self.backward[new as usize]);
        if forward.is_none() && backward.is_none() {
            (*forward, *backward) = (Some(new), Some(old));
        }
    }

    /// The old-side name for a name of side 0 or 1, if it has a counterpart.
    pub fn old_name(&self, side: usize, name: u32) -> Option<u32> {
        if side == 0 { self.forward[name as usize].and(Some(name)) } else { self.backward[name as usize] }
    }

    /// Two labels are the same if they stand between the same two pairs.
    pub fn identity(&self, side: usize, listing: &Listing, name: u32, pairs: &[Pair]) -> Identity {
        match listing.name(name).label {
            Some(line) => Identity::Label(pairs.partition_point(|pair| [pair.0, pair.1][side] < line)),
            None if side == 0 => Identity::Old(name),
            None => self.backward[name as usize].map_or(Identity::New(name), Identity::Old),
        }
    }
}

/// Whether two names differ in type although the statements that declare them show no difference.
fn hides_type([old, new]: [&Listing; 2], pairs: &[Pair], (before, after): Pair) -> bool {
    let is_unchanged = |side: usize, line: Option<usize>| {
        let found = line
            .and_then(|line| pairs.binary_search_by_key(&line, |pair| [pair.0, pair.1][side] as usize).ok());
        found.is_some_and(|at| old.lines[pairs[at].0 as usize].shape == new.lines[pairs[at].1 as usize].shape)
    };
    old.name(before).storage != new.name(after).storage
        && is_unchanged(0, old.declaring_line(before))
        && is_unchanged(1, new.declaring_line(after))
}

impl VoteTable {
    async fn of(
        sides: [&Listing; 2],
        pairs: &[Pair],
        is_trusted: &dyn Fn(&ComparedLine) -> bool,
        pace: &Pace,
    ) -> Self {
        let [old, new] = sides;
        let mut table = Self {
            first: filled(None, old.names.len(), pace).await,
            others: BTreeMap::new(),
            candidates: [filled(0, old.names.len(), pace).await, filled(0, new.names.len(), pace).await],
        };
        for (number, pair) in (1..).zip(pairs) {
            let (before, after) = (&old.lines[pair.0 as usize], &new.lines[pair.1 as usize]);
            // Lines of different shapes may have only their results in common.
            let (is_alike, is_trusted) = (before.shape == after.shape, is_trusted(before));
            let [before, after] = [old.mentions(before), new.mentions(after)]
                .map(|mentions| mentions.iter().filter(move |mention| is_alike || mention.defines));
            for (before, after) in before.zip(after) {
                pace.spend(1).await;
                if old.name(before.name).label.is_some() || new.name(after.name).label.is_some() {
                    continue;
                }
                let votes = table.votes(before.name, after.name);
                if core::mem::replace(&mut votes.last[0], number) != number {
                    votes.trusted += u32::from(is_trusted);
                    votes.all += 1;
                }
                if before.defines && core::mem::replace(&mut votes.last[1], number) != number {
                    votes.definitions += 1;
                }
            }
            pace.spend(1).await;
        }
        table
    }

    fn votes(&mut self, old: u32, new: u32) -> &mut Votes {
        let (candidate, first) = self.first[old as usize].get_or_insert((new, Votes::default()));
        let votes = if *candidate == new { first } else { self.others.entry((old, new)).or_default() };
        if votes.all == 0 {
            for (counts, name) in self.candidates.iter_mut().zip([old, new]) {
                counts[name as usize] = counts[name as usize].saturating_add(1);
            }
        }
        votes
    }
}
