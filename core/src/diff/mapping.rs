//! Which new name stands for which old one, judged from the paired lines.
//!
//! The mapping is one to one, so a poor choice can show too many differences but cannot hide them all.

use alloc::{collections::BTreeMap, vec, vec::Vec};
use core::cmp::Reverse;

use hashbrown::HashMap;

use super::listing::{Line, Listing};

pub(super) struct Mapping {
    /// The new name of each old one.
    pub forward: Vec<Option<usize>>,
    /// The old name of each new one.
    pub backward: Vec<Option<usize>>,
}

/// How many pairs of lines have two names in the same place.
#[derive(Default)]
struct Votes {
    trusted: usize,
    definitions: usize,
    all: usize,
}

impl Mapping {
    /// Definitions count above uses, and the lines that `is_trusted` picks count above both.
    pub fn of(
        old: &Listing<'_>,
        new: &Listing<'_>,
        pairs: &[(usize, usize)],
        is_trusted: impl Fn(&Line<'_>) -> bool,
    ) -> Self {
        let mut mapping =
            Self { forward: vec![None; old.names.len()], backward: vec![None; new.names.len()] };
        // Inputs have no definition to be known by. Where they were not renamed, their spelling tells a swap.
        let (old_inputs, new_inputs) = (inputs(old), inputs(new));
        if old_inputs.keys().eq(new_inputs.keys()) {
            old_inputs.values().zip(new_inputs.values()).for_each(|(&old, &new)| mapping.join(old, new));
        }

        let mut votes = HashMap::<_, Votes>::new();
        for (before, after) in pairs.iter().map(|pair| (&old.lines[pair.0], &new.lines[pair.1])) {
            let is_trusted = is_trusted(before);
            for (names, defines) in shared_places(before, after) {
                let votes = votes.entry(names).or_default();
                votes.trusted += usize::from(is_trusted);
                votes.definitions += usize::from(defines);
                votes.all += 1;
            }
        }
        let mut ranked: Vec<_> = votes.into_iter().collect();
        ranked.sort_by_cached_key(|(names, votes)| {
            let (before, after) = (&old.names[names.0], &new.names[names.1]);
            // A name whose only write went to another register is still held by its reads.
            let anchors = votes.definitions.max(usize::from(!before.is_defined || !after.is_defined));
            let is_spelt_alike = before.spelling == after.spelling;
            (Reverse((votes.trusted, anchors, votes.all, is_spelt_alike, votes.definitions)), *names)
        });
        ranked.into_iter().for_each(|((old, new), _)| mapping.join(old, new));
        mapping
    }

    fn join(&mut self, old: usize, new: usize) {
        if self.forward[old].is_none() && self.backward[new].is_none() {
            (self.forward[old], self.backward[new]) = (Some(new), Some(old));
        }
    }
}

fn inputs<'a>(listing: &'a Listing<'_>) -> BTreeMap<&'a str, usize> {
    let names = listing.names.iter().enumerate();
    names.filter(|(_, name)| !name.is_defined).map(|(index, name)| (&*name.spelling, index)).collect()
}

/// Each two names that have the same place in two lines, once, and whether they are defined there.
fn shared_places(old: &Line<'_>, new: &Line<'_>) -> Vec<((usize, usize), bool)> {
    // Lines of different shapes may have only their results in common.
    let is_alike = old.shape == new.shape;
    let [old, new] = [&old.mentions, &new.mentions]
        .map(|mentions| mentions.iter().filter(move |mention| is_alike || mention.defines));
    let mut places: Vec<_> = old.zip(new).map(|(old, new)| ((old.name, new.name), old.defines)).collect();
    places.sort_unstable_by_key(|&(names, defines)| (names, !defines));
    places.dedup_by_key(|place| place.0);
    places
}
