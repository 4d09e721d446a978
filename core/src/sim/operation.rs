//! Inspecting the asynchronous operations of a run, and the mbarriers that they report to.

use alloc::{boxed::Box, vec::Vec};

use super::{Machine, MatrixPart, ProductView, Space, TensorCopy, WarpId, address::shared_address};
use crate::syntax::NodeId;

/// Consecutive bytes of one state space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ByteRange {
    /// The space.
    pub space: Space,
    /// The address of the first in that space. A shared address has its block's rank from bit 24.
    pub address: u64,
    /// How many there are.
    pub len: u64,
}

named_enum! {
    /// A family of operations that a thread commits in groups, or waits for all at once.
    pub enum GroupKind {
        /// `cp.async`
        Copy = "cp.async",
        /// The bulk copies with `.bulk_group`.
        BulkCopy = "cp.async.bulk",
        /// `wgmma.mma_async`
        Wgmma = "wgmma",
        /// `tcgen05.ld`
        TensorLoad = "tcgen05.ld",
        /// `tcgen05.st`
        TensorStore = "tcgen05.st",
    }
}

/// What an operation does to an mbarrier when it completes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Signal {
    /// The mbarrier's shared address.
    pub mbarrier: u64,
    /// The arrivals that it counts as.
    pub arrivals: u32,
    /// The bytes that it counts as delivered.
    pub bytes: u32,
}

/// What an [`Operation`] moves or computes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OperationDetail {
    /// It only reports to an mbarrier.
    Arrival,
    /// It writes this many bytes.
    Write(u64),
    /// It is a product of `wgmma` or `tcgen05`.
    Product(ProductView),
    /// It loads, stores, copies to or shifts tensor memory. Its sources come before its destinations.
    TensorMove(Vec<MatrixPart>),
    /// A bulk copy or reduction.
    Copy {
        /// What it reads.
        from: ByteRange,
        /// What it writes. A multicast has one for each block.
        to: Vec<ByteRange>,
    },
    /// A tensor copy or reduction.
    TensorCopy(Box<TensorCopy>),
}

/// Work that an instruction started, and that its threads did not wait for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Operation {
    /// How many operations its cluster had issued before.
    pub number: u64,
    /// The instruction that issued it.
    pub instruction: NodeId,
    /// That instruction's line, from 1.
    pub line: u32,
    /// The number of steps before it.
    pub step: u64,
    /// The warp that issued it.
    pub warp: WarpId,
    /// The lanes that it belongs to.
    pub lanes: u32,
    /// Its family, if a wait for its group completes it.
    pub group: Option<GroupKind>,
    /// What it reports when it completes.
    pub signals: Vec<Signal>,
    /// What it moves or computes.
    pub detail: OperationDetail,
}

/// The state of an initialised mbarrier.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MbarrierView {
    /// Its shared address.
    pub address: u64,
    /// The number of phases that have completed, which is also the number of the current one.
    pub phase: u32,
    /// The arrivals that each phase starts by expecting.
    pub expected: u32,
    /// The arrivals that the current phase still waits for.
    pub pending: u32,
    /// The bytes that it still waits for. They are negative if they came before they were announced.
    pub bytes: i32,
    /// The warps that have lanes blocked on it.
    pub waiting: Vec<WarpId>,
}

impl Machine {
    /// The operations in flight in a block's cluster, oldest first.
    pub fn operations(&self, block: u32) -> Vec<Operation> {
        let queued = self.state.cluster_of(block).into_iter().flat_map(|(cluster, _)| cluster.queue.iter());
        queued.map(|operation| operation.view(&self.program)).collect()
    }

    /// The operation that an instruction issued last in a block, even if it has completed. It needs
    /// [history](super::Options::keep_history).
    pub fn latest_operation(&self, block: u32, instruction: NodeId) -> Option<Operation> {
        let (cluster, rank) = self.state.cluster_of(block)?;
        Some(cluster.blocks[rank].latest_operations.get(&instruction)?.view(&self.program))
    }

    /// The numbers of the [`operations`](Self::operations). Unlike those, they cost little for thousands.
    pub fn numbers_in_flight(&self, block: u32) -> Vec<u64> {
        let queued = self.state.cluster_of(block).into_iter().flat_map(|(cluster, _)| cluster.queue.iter());
        queued.map(|operation| operation.number).collect()
    }

    /// Each instruction that has issued an operation in a block's cluster, in text order, with the number of its
    /// latest. That is the block's own, if it has one. It needs [history](super::Options::keep_history).
    pub fn latest_numbers(&self, block: u32) -> Vec<(NodeId, u64)> {
        let Some((cluster, rank)) = self.state.cluster_of(block) else { return Vec::new() };
        let mut latest: Vec<(NodeId, u64)> = Vec::new();
        for block in [&cluster.blocks[rank]].into_iter().chain(&cluster.blocks) {
            for (&instruction, operation) in &block.latest_operations {
                if let Err(index) = latest.binary_search_by_key(&instruction, |known| known.0) {
                    latest.insert(index, (instruction, operation.number));
                }
            }
        }
        latest
    }

    /// An operation of a block's cluster by its number, if it is in flight or the latest of its instruction.
    pub fn operation(&self, block: u32, number: u64) -> Option<Operation> {
        let (cluster, _) = self.state.cluster_of(block)?;
        let latest = cluster.blocks.iter().flat_map(|block| block.latest_operations.values());
        Some(cluster.queue.iter().chain(latest).find(|it| it.number == number)?.view(&self.program))
    }

    /// A block's mbarriers, by address.
    pub fn mbarriers(&self, block: u32) -> Vec<MbarrierView> {
        let Some((cluster, rank)) = self.state.cluster_of(block) else { return Vec::new() };
        let all = cluster.memories[rank].mbarriers.iter().map(|(&offset, state)| {
            let address = shared_address(rank, offset.into());
            let warps = (0..).zip(&cluster.blocks[rank].warps);
            MbarrierView {
                address,
                phase: state.phase,
                expected: state.expected,
                pending: state.pending,
                bytes: state.bytes,
                waiting: warps
                    .filter(|(_, warp)| warp.awaits_mbarrier(address))
                    .map(|(warp, _)| WarpId::new(block, warp))
                    .collect(),
            }
        });
        all.collect()
    }
}
