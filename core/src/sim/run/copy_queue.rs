//! The `cp.async` copies of a warp that have started and not arrived.

use alloc::vec::Vec;

use crate::sim::lanes::each_lane;

#[derive(Clone, Copy, Debug)]
pub(super) struct PendingCopy {
    pub lane: usize,
    /// How many groups its lane had committed before it.
    pub group: u64,
    pub address: usize,
    pub size: usize,
    pub bytes: [u8; 16],
}

/// A warp's copies that are under way.
#[derive(Clone, Debug, Default)]
pub(super) struct CopyQueue {
    pub pending: Vec<PendingCopy>,
    pub committed: [u64; 32],
}

impl CopyQueue {
    pub fn commit(&mut self, lanes: u32) {
        each_lane(lanes).for_each(|lane| self.committed[lane] += 1);
    }
}
