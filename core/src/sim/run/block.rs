//! One block: its warps and its memory.

use alloc::{collections::BTreeMap, vec, vec::Vec};

use super::{
    frame::CallFrame,
    mbarrier_state::{MbarrierState, Supply, SupplyKey},
    queue::Queued,
    taint::Taint,
    tensor::{RegisterPool, TensorState},
    warp::Warp,
};
use crate::{
    sim::{access::KeptAccess, address::shared_offset, program::Program},
    syntax::NodeId,
};

/// It is quicker to look at each lane of an access that is spread wider.
const LONGEST_SCAN: u64 = 1024;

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
    pub last_writes: Vec<Option<KeptAccess>>,
    pub(super) states: Vec<ByteState>,
    /// What the latest `cp.async` to each byte brings. It is empty before the first.
    pub(super) pending: Vec<u8>,
    /// The origin of the latest [`ByteState::Tainted`] value.
    pub(super) taint: Taint,
}

impl SharedMemory {
    /// Whether it is quick to tell that some bytes have all been written with clean values, and they have.
    #[inline]
    pub(super) fn is_plainly_written(&self, address: u64, len: u64) -> bool {
        let states = &self.states[shared_offset(address)..][..len as usize];
        len <= LONGEST_SCAN
            && states.iter().fold(0, |all, &state| all | state as u8) == ByteState::Written as u8
    }
}

/// What of a block the other blocks of its cluster can reach.
#[derive(Clone, Debug)]
pub(in crate::sim) struct BlockMemory {
    pub shared: SharedMemory,
    /// By their offsets in shared memory.
    pub mbarriers: BTreeMap<u32, MbarrierState>,
    /// What each warp last gave to each of them, for explaining a deadlock.
    pub(super) supplies: BTreeMap<SupplyKey, Supply>,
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
            pending: Vec::new(),
            taint: Taint::NONE,
        };
        Self {
            shared,
            mbarriers: BTreeMap::new(),
            supplies: BTreeMap::new(),
            tensor: TensorState::new(),
            registers: RegisterPool::default(),
        }
    }

    /// About the memory that it takes.
    pub(super) fn bytes(&self) -> usize {
        2 * self.shared.bytes.len()
            + self.shared.pending.len()
            + self.tensor.bytes()
            + self.mbarriers.len() * size_of::<(u32, MbarrierState)>()
            + self.supplies.len() * size_of::<(SupplyKey, Supply)>()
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
        let shared = 2 * program.shared.end as usize;
        program.warps_per_block().saturating_mul(warp).saturating_add(shared)
    }

    /// About the memory that it takes.
    pub(super) fn bytes(&self) -> usize {
        let operations = self.latest_operations.len() * size_of::<Queued>();
        size_of::<Self>() + operations + self.warps.iter().map(Warp::bytes).sum::<usize>()
    }
}
