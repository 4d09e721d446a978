//! One warp's access to memory, and what it would cost in sectors and bank conflicts.

use alloc::{collections::BTreeSet, vec::Vec};

use super::{
    Space, WarpId,
    lanes::{LaneValues, each_lane, lanes_where},
};
use crate::syntax::NodeId;

const BANKS: u64 = 32;
const BANK_BYTES: u64 = 4;

/// What one instruction of one warp read or wrote.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Access {
    /// The instruction.
    pub instruction: NodeId,
    /// The number of steps before it.
    pub step: u64,
    /// The warp.
    pub warp: WarpId,
    /// The space, also when the addresses were generic.
    pub space: Space,
    /// Whether it wrote, as an atomic does.
    pub is_write: bool,
    /// The bytes for each lane.
    pub width: u32,
    /// The address in that space of each lane that took part.
    pub addresses: [Option<u64>; 32],
}

impl Access {
    /// The size of the aligned pieces in which global memory moves.
    pub const SECTOR_BYTES: u64 = 32;

    /// The addresses of the sectors that it touches, in order.
    pub fn sectors(&self) -> Vec<u64> {
        let mut sectors: Vec<_> =
            self.addresses.iter().flatten().map(|address| address - address % Self::SECTOR_BYTES).collect();
        sectors.sort_unstable();
        sectors.dedup();
        sectors
    }

    /// Its bank conflicts, taking the addresses as shared ones.
    pub fn conflicts(&self) -> BankConflicts {
        let lanes = lanes_where(|lane| self.addresses[lane].is_some());
        BankConflicts::of(&self.addresses.map(Option::unwrap_or_default), lanes, self.width)
    }

    /// The distinct bytes that its lanes ask for.
    pub fn bytes_used(&self) -> u64 {
        BTreeSet::from_iter(self.addresses.iter().flatten()).len() as u64 * u64::from(self.width)
    }

    /// Whether the access is inefficient: in shared memory it has a bank conflict, and in global memory it
    /// touches at least twice as many sectors as its bytes need.
    pub fn is_wasteful(&self) -> bool {
        match self.space {
            Space::Shared => self.conflicts().ways > 1,
            Space::Global => {
                self.sectors().len() as u64 >= 2 * self.bytes_used().div_ceil(Self::SECTOR_BYTES)
            }
            _ => false,
        }
    }

    /// The number of distinct 4-byte words that it touches in each of the 32 banks of shared memory.
    pub fn words_by_bank(&self) -> [u32; BANKS as usize] {
        let words = |&start: &u64| start / BANK_BYTES..(start + u64::from(self.width)).div_ceil(BANK_BYTES);
        let mut counts = [0; BANKS as usize];
        for word in BTreeSet::from_iter(self.addresses.iter().flatten().flat_map(words)) {
            counts[(word % BANKS) as usize] += 1;
        }
        counts
    }

    /// The bank of a shared address.
    pub fn bank(address: u64) -> u32 {
        (address / BANK_BYTES % BANKS) as u32
    }
}

/// How many passes an access to shared memory takes.
///
/// It is served in phases of 128 bytes: the whole warp, its halves for 64-bit accesses, or its quarters
/// for 128-bit ones. A phase takes one pass for each distinct word in its busiest bank.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BankConflicts {
    /// The passes of the worst phase, which is 1 if there is no conflict.
    pub ways: u32,
    /// The passes of all phases.
    pub passes: u32,
    /// The passes that it would take with no conflict.
    pub least_passes: u32,
}

impl BankConflicts {
    pub(super) fn of(addresses: &LaneValues, lanes: u32, width: u32) -> Self {
        // An aligned wide access takes a whole group of banks, so groups conflict as single banks do.
        let unit = u64::from(width).max(BANK_BYTES).ilog2();
        let groups = ((BANKS * BANK_BYTES) >> unit).max(1) as usize;
        let mut conflicts = Self { ways: 1, passes: 0, least_passes: 0 };
        for first in (0..32).step_by(groups) {
            let phase = lanes & (u32::MAX >> (32 - groups)) << first;
            if phase != 0 {
                let ways = busiest_group(addresses, phase, unit, groups);
                conflicts.ways = conflicts.ways.max(ways);
                conflicts.passes += ways;
                conflicts.least_passes += 1;
            }
        }
        conflicts
    }
}

fn busiest_group(addresses: &LaneValues, lanes: u32, unit: u32, groups: usize) -> u32 {
    let word = |lane: usize| (addresses[lane] >> unit) as u32;
    let group = |lane: usize| word(lane) as usize & (groups - 1) & 31;
    let mut last_words = [0; 32];
    each_lane(lanes).for_each(|lane| last_words[group(lane)] = word(lane));
    if each_lane(lanes).all(|lane| last_words[group(lane)] == word(lane)) {
        return 1;
    }
    let mut distinct = [0u32; 32];
    for lane in each_lane(lanes) {
        let others = &mut distinct[group(lane)];
        if each_lane(*others).all(|other| word(other) != word(lane)) {
            *others |= 1 << lane;
        }
    }
    distinct.iter().map(|lanes| lanes.count_ones()).max().unwrap_or(1)
}

/// The number of [`Access::sectors`], with no allocation.
pub(super) fn count_sectors(addresses: &LaneValues, lanes: u32) -> u64 {
    let (mut seen, mut count, mut highest) = ([0; 32], 0, 0);
    for sector in each_lane(lanes).map(|lane| addresses[lane] / Access::SECTOR_BYTES) {
        if sector > highest || !seen[..count].iter().rev().any(|&other| other == sector) {
            seen[count] = sector;
            count += 1;
            highest = highest.max(sector);
        }
    }
    count as u64
}

/// What one instruction has done in all warps so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Profile {
    /// How often a warp ran it.
    pub executions: u64,
    /// The active lanes, summed over all executions. Lanes with a false guard count only for a branch.
    pub active_lanes: u64,
    /// How often it accessed global memory.
    pub global_accesses: u64,
    /// The sum of the sectors of those accesses.
    pub sectors: u64,
    /// How often it accessed shared memory.
    pub shared_accesses: u64,
    /// The sum of the passes that bank conflicts added.
    pub conflicts: u64,
    /// The most [ways](BankConflicts::ways) of any of those accesses.
    pub worst_ways: u32,
}

impl Profile {
    /// The lanes of an average execution, if there was any.
    pub fn mean_lanes(&self) -> Option<f64> {
        mean(self.active_lanes, self.executions)
    }

    /// The sectors of an average access to global memory, if there was any.
    pub fn mean_sectors(&self) -> Option<f64> {
        mean(self.sectors, self.global_accesses)
    }

    /// The added passes of an average access to shared memory, if there was any.
    pub fn mean_conflicts(&self) -> Option<f64> {
        mean(self.conflicts, self.shared_accesses)
    }
}

fn mean(sum: u64, count: u64) -> Option<f64> {
    (count > 0).then(|| sum as f64 / count as f64)
}
