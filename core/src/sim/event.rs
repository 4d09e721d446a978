//! What happens in a step. Observers such as the race detector read it afterwards, and change no result.

use super::{ByteRange, Space, TensorCells, WarpId, program::Pc};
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
    /// What happened.
    pub kind: EventKind,
    pub(super) pc: Pc,
}

/// What an [`Event`] tells.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(clippy::large_enum_variant, reason = "accesses are too frequent to allocate")]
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
        cells: TensorCells,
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
    /// A fence, or an access with release semantics.
    Released,
    /// An atomic, volatile or ordered read.
    Acquired,
    /// The asynchronous operation with this [number](super::Operation::number) started.
    Issued(u64),
    /// That operation completed for these lanes. What it read and wrote follows.
    Completed(u64),
    /// The lanes' threads ended.
    Exited,
}

/// The addresses that the lanes of an [`Event`] used in one state space.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LaneAccess {
    /// The space, also when the addresses were generic.
    pub space: Space,
    /// The address in that space for each of the event's lanes.
    pub addresses: [u64; 32],
    /// The bytes for each lane.
    pub width: u32,
    /// Whether it wrote, as an atomic does.
    pub is_write: bool,
    /// Whether it is atomic, volatile or ordered.
    pub is_strong: bool,
    /// The lanes that wrote to shared memory what was there already.
    pub unchanged: u32,
    /// Whether it is only a further part of an access that another event stands for.
    pub is_remainder: bool,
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
