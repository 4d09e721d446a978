//! One block: its warps and its memory.

use alloc::{collections::BTreeMap, sync::Arc, vec, vec::Vec};

use super::{
    frame::CallFrame,
    mbarrier_state::MbarrierState,
    observers::RaceDetector,
    queue::Queued,
    taint::Taint,
    tensor::{RegisterPool, TensorState},
    warp::Warp,
};
use crate::{
    sim::{Access, program::Program},
    syntax::NodeId,
};

/// Whether a byte of shared memory has been written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ByteState {
    Written,
    Unwritten,
    /// It was written with a tainted value.
    Tainted,
    /// A `cp.async` to it has not been waited for.
    CopyPending,
    /// A write to it that reports to an mbarrier has not completed.
    SignalPending,
}

#[derive(Clone, Debug)]
pub(in crate::sim) struct SharedMemory {
    pub bytes: Vec<u8>,
    /// One for each extent.
    pub last_writes: Vec<Option<Arc<Access>>>,
    pub(super) states: Vec<ByteState>,
    /// The origin of the latest [`ByteState::Tainted`] value.
    pub(super) taint: Taint,
}

/// What of a block the other blocks of its cluster can reach.
#[derive(Clone, Debug)]
pub(in crate::sim) struct BlockMemory {
    pub shared: SharedMemory,
    /// By their offsets in shared memory.
    pub mbarriers: BTreeMap<u32, MbarrierState>,
    pub tensor: TensorState,
    pub(super) registers: RegisterPool,
}

impl BlockMemory {
    pub(super) fn new(program: &Program) -> Self {
        let size = program.shared.end as usize;
        let shared = SharedMemory {
            bytes: vec![0; size],
            last_writes: vec![None; program.shared.extents.len()],
            states: vec![ByteState::Unwritten; size],
            taint: Taint::NONE,
        };
        Self {
            shared,
            mbarriers: BTreeMap::new(),
            tensor: TensorState::new(),
            registers: RegisterPool::default(),
        }
    }

    /// About the memory that it takes.
    pub(super) fn bytes(&self) -> usize {
        2 * self.shared.bytes.len()
            + self.tensor.bytes()
            + self.mbarriers.len() * size_of::<(u32, MbarrierState)>()
    }
}

/// The arrivals at one barrier since it last released its warps.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Arrivals {
    pub warps: u32,
    /// The warps that it waits for, or 0 for all that have not ended.
    pub expected: u32,
    pub threads: u32,
    pub true_predicates: u32,
}

#[derive(Clone, Debug)]
pub(in crate::sim) struct Block {
    pub index: u32,
    pub warps: Vec<Warp>,
    /// The operation that each instruction issued last, if history is kept.
    pub latest_operations: BTreeMap<NodeId, Queued>,
    pub(super) barriers: Vec<Arrivals>,
}

impl Block {
    pub(super) fn new(program: &Program, index: u32) -> Self {
        let warps = (0..program.warps_per_block()).map(|warp| Warp::new(program, program.lanes_of(warp)));
        Self { index, warps: warps.collect(), latest_operations: BTreeMap::new(), barriers: Vec::new() }
    }

    /// An upper bound on the memory of a block before its first call, under any options.
    pub(super) fn initial_bytes(program: &Program) -> usize {
        let warp = size_of::<Warp>() + CallFrame::bytes(&program.functions[0]);
        let shared = program.shared.end as usize * (2 + RaceDetector::BYTES_PER_BYTE);
        program.warps_per_block().saturating_mul(warp).saturating_add(shared)
    }

    /// About the memory that it takes.
    pub(super) fn bytes(&self) -> usize {
        let operations = self.latest_operations.len() * size_of::<Queued>();
        size_of::<Self>() + operations + self.warps.iter().map(Warp::bytes).sum::<usize>()
    }
}
