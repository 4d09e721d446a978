//! One warp's access to memory, and what it would cost in sectors and bank conflicts.

use alloc::vec::Vec;

use crate::{
    isa::typed::StateSpace,
    lanes::{LaneValues, each_lane, has_lane},
};

const BANKS: u64 = 32;
const BANK_BYTES: u64 = WarpAccess::BANK_BYTES;

named_enum! {
    /// A state space that has addresses.
    pub enum Space {
        /// Buffers and `.global` variables.
        Global = "global",
        /// One block's memory.
        Shared = "shared",
        /// One thread's stack.
        Local = "local",
        /// `.const` variables.
        Const = "const",
        /// The kernel's parameters.
        Param = "param",
    }
}

impl From<StateSpace> for Space {
    fn from(space: StateSpace) -> Self {
        match space.base() {
            StateSpace::Shared => Self::Shared,
            StateSpace::Local => Self::Local,
            StateSpace::Const => Self::Const,
            StateSpace::Param => Self::Param,
            _ => Self::Global,
        }
    }
}

/// The addresses that the lanes of a warp give one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WarpAccess {
    /// The space that they are in.
    pub space: Space,
    /// The bytes for each lane.
    pub width: u32,
    /// A bit for each lane that takes part.
    pub lanes: u32,
    /// Those of the other lanes mean nothing.
    pub addresses: [u64; 32],
}

impl WarpAccess {
    /// The size of the aligned pieces in which global memory moves.
    pub const SECTOR_BYTES: u64 = 32;

    /// The width of one of the 32 banks of shared memory.
    pub const BANK_BYTES: u64 = 4;

    /// The address of a lane, if it takes part.
    pub fn address(&self, lane: usize) -> Option<u64> {
        has_lane(self.lanes, lane).then(|| self.addresses[lane])
    }

    /// The addresses of the sectors that it touches, in order.
    pub fn sectors(&self) -> Vec<u64> {
        self.distinct(|address| address - address % Self::SECTOR_BYTES)
    }

    fn distinct(&self, key: impl Fn(u64) -> u64) -> Vec<u64> {
        let mut keys: Vec<_> = each_lane(self.lanes).map(|lane| key(self.addresses[lane])).collect();
        keys.sort_unstable();
        keys.dedup();
        keys
    }

    /// Its bank conflicts, taking the addresses as shared ones.
    pub fn conflicts(&self) -> BankConflicts {
        BankConflicts::of(&self.addresses, self.lanes, self.width)
    }

    /// The distinct bytes that its lanes ask for.
    pub fn bytes_used(&self) -> u64 {
        count_distinct(&self.addresses, self.lanes, 0) * u64::from(self.width)
    }

    /// Its ways if it is in shared memory, and otherwise its sectors.
    pub fn cost(&self) -> u32 {
        if self.space == Space::Shared {
            self.conflicts().ways
        } else {
            count_sectors(&self.addresses, self.lanes) as u32
        }
    }

    /// The least [`cost`](Self::cost) that its bytes could have.
    pub fn ideal_cost(&self) -> u32 {
        if self.space == Space::Shared { 1 } else { self.bytes_used().div_ceil(Self::SECTOR_BYTES) as u32 }
    }

    /// Whether the access is inefficient: in shared memory it has a bank conflict, and in global memory it
    /// touches at least twice as many sectors as its bytes need.
    pub fn is_wasteful(&self) -> bool {
        matches!(self.space, Space::Shared | Space::Global) && self.cost() >= 2 * self.ideal_cost()
    }

    /// The number of distinct 4-byte words that it touches in each of the 32 banks of shared memory.
    pub fn words_by_bank(&self) -> [u32; BANKS as usize] {
        let mut counts = [0; BANKS as usize];
        for first in self.distinct(|address| address / BANK_BYTES) {
            for word in first..first + u64::from(self.width).div_ceil(BANK_BYTES) {
                counts[(word % BANKS) as usize] += 1;
            }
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
    pub(crate) fn of(addresses: &LaneValues, lanes: u32, width: u32) -> Self {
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

/// The number of [`WarpAccess::sectors`], with no allocation.
pub(crate) fn count_sectors(addresses: &LaneValues, lanes: u32) -> u64 {
    count_distinct(addresses, lanes, WarpAccess::SECTOR_BYTES.ilog2())
}

/// How many values the addresses have without their low bits.
fn count_distinct(addresses: &LaneValues, lanes: u32, dropped_bits: u32) -> u64 {
    let (mut seen, mut count, mut highest) = ([0; 32], 0, 0);
    for value in each_lane(lanes).map(|lane| addresses[lane] >> dropped_bits) {
        if value > highest || !seen[..count].iter().rev().any(|&other| other == value) {
            seen[count] = value;
            count += 1;
            highest = highest.max(value);
        }
    }
    count as u64
}
