//! The blocks that run together and reach each other's shared memory, and the barrier that they share.

use alloc::vec::Vec;

use super::{
    block::{Block, BlockMemory},
    context::Origin,
    queue::{Queue, Queued},
    stall::Stall,
    step::Step,
    taint::Taint,
    warp::{Wait, Warp},
};
use crate::sim::{
    Event, EventKind, FaultKind, SyncObject, WarpId, address::shared_offset, fault::RunResult,
    program::Program,
};

/// About the memory that an operation in flight takes.
const OPERATION_BYTES: usize = size_of::<Queued>() + 1024;

#[derive(Clone, Debug)]
pub(in crate::sim) struct Cluster {
    pub index: u32,
    /// By rank.
    pub blocks: Vec<Block>,
    /// By rank.
    pub memories: Vec<BlockMemory>,
    pub queue: Queue,
    pub(super) stall: Stall,
    /// The memory that counts against the limit.
    pub(super) reserved: usize,
}

impl Cluster {
    pub(super) fn new(program: &Program, index: u32) -> Self {
        let placement = program.placement();
        let blocks = placement.blocks_per_cluster();
        Self {
            index,
            blocks: (0..blocks).map(|rank| Block::new(program, placement.block(index, rank))).collect(),
            memories: (0..blocks).map(|_| BlockMemory::new(program)).collect(),
            queue: Queue::default(),
            stall: Stall::default(),
            reserved: Self::initial_bytes(program),
        }
    }

    /// An upper bound on a cluster's memory before its first call, under any options.
    pub(super) fn initial_bytes(program: &Program) -> usize {
        Block::initial_bytes(program).saturating_mul(program.placement().blocks_per_cluster())
    }

    /// About the memory that it takes.
    pub(super) fn bytes(&self) -> usize {
        let blocks = self.blocks.iter().map(Block::bytes).chain(self.memories.iter().map(BlockMemory::bytes));
        blocks.sum::<usize>() + self.queue.len() * OPERATION_BYTES
    }

    pub(super) fn warps(&self) -> impl Iterator<Item = &Warp> {
        self.blocks.iter().flat_map(|block| &block.warps)
    }

    /// Each warp, with an origin that still lacks its lanes and instruction.
    pub(super) fn warps_mut(blocks: &mut [Block]) -> impl Iterator<Item = (Origin, &mut Warp)> {
        blocks.iter_mut().enumerate().flat_map(|(rank, block)| {
            let index = block.index;
            let origin =
                move |warp| Origin { warp: WarpId::new(index, warp), rank, lanes: 0, pc: 0, operation: None };
            (0..).map(origin).zip(&mut block.warps)
        })
    }

    pub(super) fn rank_of(&self, block: u32) -> usize {
        self.blocks.iter().position(|it| it.index == block).unwrap_or_default()
    }

    pub(super) fn is_done(&self) -> bool {
        self.warps().all(|warp| warp.live == 0)
    }

    /// Completes the phase of the cluster's barrier if every thread has arrived or ended. `last` did so last.
    pub(super) fn advance_barrier(&mut self, program: &Program, last: Origin, events: &mut Vec<Event>) {
        if self.warps().any(|warp| warp.live & !warp.cluster_arrived != 0)
            || self.warps().all(|warp| warp.cluster_arrived == 0)
        {
            return;
        }
        let object = SyncObject::ClusterBarrier;
        events.push(last.event(program, EventKind::Advanced(object)));
        for (origin, warp) in Self::warps_mut(&mut self.blocks) {
            warp.cluster_passed |= core::mem::take(&mut warp.cluster_arrived);
            while let Some(path) = warp.path_where(|wait| wait == Wait::ForCluster) {
                warp.cluster_passed &= !path.lanes;
                warp.resume(program, path, &[]);
                events.push(origin.at(path).event(program, EventKind::Passed(object)));
            }
        }
    }

    /// Sends on the lanes that are blocked on a phase of an mbarrier that has since completed.
    pub(super) fn wake_on_mbarriers(&mut self, program: &Program, events: &mut Vec<Event>) {
        for (origin, warp) in Self::warps_mut(&mut self.blocks) {
            let mbarriers = &self.memories[origin.rank].mbarriers;
            let is_over = |wait| {
                let Wait::ForMbarrier { address, phase } = wait else { return false };
                mbarriers.get(&(shared_offset(address.into()) as u32)).is_some_and(|it| it.phase != phase)
            };
            while let Some(path) = warp.path_where(is_over) {
                warp.resume(program, path, &[([1; 32], Taint::NONE), ([0; 32], Taint::NONE)]);
                if let Wait::ForMbarrier { address, .. } = path.wait {
                    let passed = EventKind::Passed(SyncObject::Mbarrier(address.into()));
                    events.push(origin.at(path).event(program, passed));
                }
            }
        }
    }
}

impl Step<'_> {
    pub fn arrive_in_cluster(&mut self) -> RunResult {
        let again = self.lanes & (self.warp.cluster_arrived | self.warp.cluster_passed);
        if again != 0 {
            let help = "Each `barrier.cluster.arrive` needs its `barrier.cluster.wait` before the next.";
            let description = "arrives at the cluster's barrier again, without having waited at it";
            return Err(self.fault(FaultKind::Undefined, again, description).with_help(help));
        }
        self.warp.cluster_arrived |= self.lanes;
        self.context.emit(EventKind::Arrived(SyncObject::ClusterBarrier));
        self.may_release_cluster = true;
        Ok(())
    }

    pub fn wait_in_cluster(&mut self) {
        let passed = self.lanes & self.warp.cluster_passed;
        self.warp.cluster_passed &= !passed;
        if passed != 0 {
            self.context.emit_for(passed, EventKind::Passed(SyncObject::ClusterBarrier));
        }
        self.lanes &= !passed;
        self.suspend(Wait::ForCluster);
    }
}
