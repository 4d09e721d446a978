//! How many bytes the box of each tensor map has.
//!
//! A load's box must add up to what its mbarrier expects, and no box may run into the next thing in shared memory.

use alloc::{collections::BTreeMap, vec::Vec};

use super::tiles::{BulkCopy, Expectation, Senders, Tiles};

/// For a box of which nothing is known. Storing too little is harmless.
const DEFAULT_BYTES: u64 = 1024;
/// A store takes no more, since the room before the next tile may be much larger than its own.
const MOST_STORED_BYTES: u64 = 16384;

/// The bytes of each loaded map's box, by input.
pub(super) struct BoxBytes {
    bytes: BTreeMap<usize, u64>,
    /// Whether the boxes fill their rooms, and come to just what is expected.
    pub is_exact: bool,
}

/// A map's share of what one mbarrier expects.
struct Share {
    map: usize,
    boxes: u64,
    room: Option<u64>,
}

impl BoxBytes {
    /// `cluster` is the number of its blocks, or `None` if only one block sends each box.
    pub fn of(tiles: &Tiles, cluster: Option<u32>) -> Self {
        let mut all = Self { bytes: BTreeMap::new(), is_exact: true };
        let counted: Vec<_> = tiles.copies.iter().map(|copy| tiles.expectation_of(copy)).collect();
        for (index, expectation) in tiles.expectations.iter().enumerate() {
            let (mut shares, mut expected) = (Vec::<Share>::new(), expectation.bytes);
            for (copy, _) in tiles.copies.iter().zip(&counted).filter(|(_, own)| **own == Some(index)) {
                let boxes = u64::from(match (copy.senders, cluster) {
                    (_, None) => 1,
                    (Senders::Count(count), _) | (Senders::Cluster, Some(count)) => count,
                });
                let map = copy.maps.members().next();
                match (map, shares.iter_mut().find(|share| Some(share.map) == map)) {
                    (None, _) => expected = expected.saturating_sub(copy.bytes.saturating_mul(boxes)),
                    (_, Some(share)) => share.boxes += boxes,
                    (Some(map), None) => shares.push(Share { map, boxes, room: tiles.room(map) }),
                }
            }
            if shares.iter().any(|share| !all.bytes.contains_key(&share.map)) {
                shares
                    .iter_mut()
                    .for_each(|share| share.room = all.bytes.get(&share.map).copied().or(share.room));
                all.divide(expected, &shares);
            }
        }
        all
    }

    pub fn of_map(&self, tiles: &Tiles, map: usize) -> u64 {
        let by_room = || tiles.room(map).map_or(DEFAULT_BYTES, |room| room.min(MOST_STORED_BYTES));
        self.bytes.get(&map).copied().unwrap_or_else(by_room)
    }

    fn divide(&mut self, expected: u64, shares: &[Share]) {
        let filled = |skipped: Option<usize>| {
            let others = shares.iter().filter(|share| Some(share.map) != skipped);
            others
                .map(|share| share.room?.checked_mul(share.boxes))
                .try_fold(0u64, |sum, own| sum.checked_add(own?))
        };
        self.is_exact &= filled(None) == Some(expected);
        // A loop may make each copy several times.
        let all_fill = filled(None).is_some_and(|filled| expected.is_multiple_of(filled));
        let remainder = |share: &Share| {
            let own = expected.checked_sub(filled(Some(share.map))?)? / share.boxes;
            (own > 0 && own.is_multiple_of(16) && share.room.is_none_or(|room| own <= room))
                .then_some((share.map, own))
        };
        let remainder = shares.iter().rev().find_map(remainder).filter(|_| !all_fill);
        let even = expected / shares.iter().map(|share| share.boxes).sum::<u64>();
        for share in shares {
            let own = match (remainder, share.room) {
                (Some((map, own)), _) if map == share.map => own,
                (_, Some(room)) if all_fill || remainder.is_some() => room,
                _ => even,
            };
            self.bytes.entry(share.map).or_insert(own);
        }
    }
}

impl Tiles {
    /// The index of the expectation that a load counts on. A kernel puts all of them before their copies, or all after.
    fn expectation_of(&self, copy: &BulkCopy) -> Option<usize> {
        let mbarrier = copy.mbarrier?;
        let first_load = self.copies.iter().find(|copy| copy.mbarrier.is_some())?;
        let comes_first = self.expectations.first()?.instruction < first_load.instruction;
        let distance = |it: &Expectation| {
            let is_on_the_wrong_side = (it.instruction < copy.instruction) != comes_first;
            (it.mbarrier != mbarrier, is_on_the_wrong_side, it.instruction.abs_diff(copy.instruction))
        };
        (0..self.expectations.len()).min_by_key(|&index| distance(&self.expectations[index]))
    }

    /// The most bytes that a map's box can have.
    fn room(&self, map: usize) -> Option<u64> {
        let starts = || self.copies.iter().map(|copy| &copy.tile).chain(&self.mbarriers);
        let rooms =
            self.copies.iter().filter(|copy| copy.maps.has(map)).flat_map(|BulkCopy { tile, .. }| {
                let later = starts().filter(|it| it.variable == tile.variable && it.offset > tile.offset);
                [later.map(|it| it.offset - tile.offset).min(), tile.tile_step, tile.rest]
            });
        rooms.flatten().filter(|&room| room >= 16).min()
    }
}
