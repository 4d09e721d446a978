//! One block: its warps and its shared memory.

use alloc::{boxed::Box, sync::Arc, vec, vec::Vec};

use super::{
    frame::CallFrame,
    races::{RaceDetector, VectorClock},
    taint::Taint,
    warp::Warp,
};
use crate::sim::{Access, Options, program::Program};

/// Whether a byte of shared memory has been written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ByteState {
    Written,
    Unwritten,
    /// It was written with a tainted value.
    Tainted,
    /// A `cp.async` to it has not been waited for.
    CopyPending,
}

#[derive(Clone, Debug)]
pub(in crate::sim) struct SharedMemory {
    pub bytes: Vec<u8>,
    /// One for each extent.
    pub last_writes: Vec<Option<Arc<Access>>>,
    pub(super) states: Vec<ByteState>,
    /// The origin of the latest [`ByteState::Tainted`] value.
    pub(super) taint: Taint,
    pub(super) races: Option<Box<RaceDetector>>,
}

/// The arrivals at one barrier since it last released its warps.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Arrivals {
    pub warps: u32,
    /// The warps that it waits for, or 0 for all that have not ended.
    pub expected: u32,
    pub threads: u32,
    pub true_predicates: u32,
    pub clock: VectorClock,
}

#[derive(Clone, Debug)]
pub(in crate::sim) struct Block {
    pub index: u32,
    pub warps: Vec<Warp>,
    pub shared: SharedMemory,
    pub(super) barriers: Vec<Arrivals>,
    /// The memory that counts against the limit.
    pub(super) reserved: usize,
}

impl Block {
    pub fn new(program: &Program, index: u32, options: &Options) -> Self {
        let (size, warps) = (program.shared.end as usize, program.warps_per_block());
        let has_races = options.detect_races && program.shared.bytes() > 0;
        let shared = SharedMemory {
            bytes: vec![0; size],
            last_writes: vec![None; program.shared.extents.len()],
            states: vec![ByteState::Unwritten; size],
            taint: Taint::NONE,
            races: has_races.then(|| Box::new(RaceDetector::new(warps))),
        };
        let warps = (0..warps).map(|warp| Warp::new(program, program.lanes_of(warp))).collect();
        Self { index, warps, shared, barriers: Vec::new(), reserved: Self::initial_bytes(program) }
    }

    /// An upper bound on a block's memory before its first call, under any options.
    pub fn initial_bytes(program: &Program) -> usize {
        let warp = size_of::<Warp>() + CallFrame::bytes(&program.functions[0]);
        let shared = program.shared.end as usize * (2 + RaceDetector::BYTES_PER_BYTE);
        program.warps_per_block().saturating_mul(warp).saturating_add(shared)
    }

    pub fn is_done(&self) -> bool {
        self.warps.iter().all(|warp| warp.live == 0)
    }

    /// About the memory that it takes.
    pub fn bytes(&self) -> usize {
        let shared =
            2 * self.shared.bytes.len() + self.shared.races.as_ref().map_or(0, |races| races.bytes());
        size_of::<Self>() + shared + self.warps.iter().map(Warp::bytes).sum::<usize>()
    }
}
