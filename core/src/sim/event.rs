//! What happens in a step. Observers such as the hazard checker read it afterwards, and change no result.

use alloc::boxed::Box;

use super::{ByteRange, GroupKind, Space, TensorCells, WarpId, footprint::Addresses, program::Pc};
use crate::syntax::NodeId;

/// One thing that some lanes did, or that an asynchronous operation of theirs did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// The warp.
    pub warp: WarpId,
    /// Its lanes that took part.
    pub lanes: u32,
    /// The instruction. For an asynchronous operation, it is the one that issued it.
    pub instruction: NodeId,
    /// The [number](super::Operation::number) of the asynchronous operation whose completion did it, if any.
    pub operation: Option<u64>,
    /// The number of steps before the one in which it happened.
    pub step: u64,
    /// What happened.
    pub kind: EventKind,
    pub(super) pc: Pc,
}

/// What an [`Event`] tells.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EventKind {
    /// The lanes ran the instruction. Lanes with a false guard count only for a branch.
    Executed,
    /// Each lane read or wrote memory at its own address.
    Accessed(LaneAccess),
    /// A run of bytes was read or written as a whole.
    Transferred {
        /// The bytes.
        range: ByteRange,
        /// Whether they were written.
        is_write: bool,
    },
    /// Cells of tensor memory were read or written.
    TensorAccessed {
        /// The linear index of the block whose memory it is.
        block: u32,
        /// The cells.
        cells: Box<TensorCells>,
        /// Whether they were written. A product may have read them too.
        is_write: bool,
    },
    /// The lanes arrived at a barrier, or their operation reported to it.
    Arrived(SyncObject),
    /// The arrival before this event completed a phase of the barrier.
    Advanced(SyncObject),
    /// The lanes saw that a phase of the barrier was complete.
    Passed(SyncObject),
    /// The lanes synchronised with each other.
    Converged,
    /// The lanes ran a fence.
    Fenced,
    /// An asynchronous operation started.
    Issued {
        /// Its [number](super::Operation::number).
        number: u64,
        /// Its family, if a wait for its group completes it.
        group: Option<GroupKind>,
    },
    /// The operation with this number completed for these lanes. What it read and wrote follows.
    Completed(u64),
    /// The lanes have waited for groups of operations.
    Awaited {
        /// Their family.
        group: GroupKind,
        /// The warp of the block that issued them. It is another only in a warpgroup.
        of: u32,
        /// All that were issued before this step are complete.
        until: u64,
        /// Whether they are known to have written too, and not only to have read.
        has_written: bool,
    },
    /// The lanes' threads ended.
    Exited,
}

/// The addresses that the lanes of an [`Event`] used in one state space.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LaneAccess {
    /// The space, also when the addresses were generic.
    pub space: Space,
    pub(super) addresses: Addresses,
    /// Whether it wrote, as an atomic does.
    pub is_write: bool,
    /// The lanes that wrote what was there already.
    pub unchanged: u32,
    /// Whether it is only a further part of an access that another event stands for.
    pub is_remainder: bool,
}

impl LaneAccess {
    /// The address in that space of one of the event's lanes.
    pub fn address(&self, lane: usize) -> u64 {
        self.addresses.of(lane)
    }

    /// The bytes for each lane.
    pub fn width(&self) -> u32 {
        self.addresses.footprint.width
    }
}

/// Something at which threads arrive and wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum SyncObject {
    /// One of a block's 16 barriers.
    Barrier {
        /// The block's linear index.
        block: u32,
        /// The barrier's number.
        number: u8,
    },
    /// The barrier of the cluster.
    ClusterBarrier,
    /// The mbarrier at this shared address.
    Mbarrier(u64),
}
