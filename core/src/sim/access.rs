//! The accesses to memory that a run has made, and each instruction's counts.

use alloc::{boxed::Box, vec::Vec};

use once_cell::race::OnceBox;

use super::{
    BankConflicts, Event, EventKind, Space, WarpId,
    lanes::{has_lane, lanes_where},
};
use crate::{accesses::WarpAccess, syntax::NodeId};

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
    /// See [`WarpAccess::SECTOR_BYTES`].
    pub const SECTOR_BYTES: u64 = WarpAccess::SECTOR_BYTES;

    /// Its addresses alone, which decide what it costs.
    pub fn of_warp(&self) -> WarpAccess {
        let Self { space, width, addresses, .. } = *self;
        let lanes = lanes_where(|lane| addresses[lane].is_some());
        WarpAccess { space, width, lanes, addresses: addresses.map(Option::unwrap_or_default) }
    }

    /// See [`WarpAccess::sectors`].
    pub fn sectors(&self) -> Vec<u64> {
        self.of_warp().sectors()
    }

    /// See [`WarpAccess::conflicts`].
    pub fn conflicts(&self) -> BankConflicts {
        self.of_warp().conflicts()
    }

    /// See [`WarpAccess::bytes_used`].
    pub fn bytes_used(&self) -> u64 {
        self.of_warp().bytes_used()
    }

    /// See [`WarpAccess::is_wasteful`].
    pub fn is_wasteful(&self) -> bool {
        self.of_warp().is_wasteful()
    }

    /// See [`WarpAccess::words_by_bank`].
    pub fn words_by_bank(&self) -> [u32; 32] {
        self.of_warp().words_by_bank()
    }

    /// See [`WarpAccess::bank`].
    pub fn bank(address: u64) -> u32 {
        WarpAccess::bank(address)
    }
}

/// An access as its event gave it. Few are ever looked at, so it becomes an [`Access`] only then.
#[derive(Clone, Debug)]
pub(super) struct KeptAccess {
    event: Event,
    access: OnceBox<Access>,
}

impl KeptAccess {
    /// The event is an access of lanes, or a transfer that writes.
    #[inline]
    pub fn new(event: &Event) -> Self {
        Self { event: event.clone(), access: OnceBox::new() }
    }

    pub fn get(&self) -> &Access {
        let Event { instruction, warp, lanes, step, .. } = self.event;
        self.access.get_or_init(|| {
            let (space, is_write, width, addresses) = match &self.event.kind {
                EventKind::Accessed(it) => {
                    let address = |lane| has_lane(lanes, lane).then(|| it.address(lane));
                    (it.space, it.is_write, it.width(), core::array::from_fn(address))
                }
                EventKind::Transferred { range, .. } => (range.space, true, 1, [None; 32]),
                _ => (Space::Global, false, 0, [None; 32]),
            };
            Box::new(Access { instruction, step, warp, space, is_write, width, addresses })
        })
    }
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
