//! Allocating and freeing tensor memory.

use alloc::{boxed::Box, collections::VecDeque, format};
use core::ops::Range;

use super::reach::Member;
use crate::sim::{
    Fault, FaultKind, Space, TensorCells,
    fault::RunResult,
    lanes::LaneValues,
    program::{Pointer, Program},
    run::{
        cluster::Cluster, context::Origin, locate::AccessRequest, log::Log, step::Step, taint::Taint,
        warp::Wait,
    },
    tensor::{ALLOCATION_UNIT, Allocation, COLUMNS, Collector, TensorMemory},
};

/// What a block has for `tcgen05`.
#[derive(Clone, Debug)]
pub(in crate::sim) struct TensorState {
    /// `None` until the first allocation.
    pub memory: Option<TensorMemory>,
    /// The origin of the latest tainted cell.
    pub(super) taint: Taint,
    pub(super) has_relinquished: bool,
    /// The columns that the peer has allocated for the pair, and that this block is yet to ask for.
    unclaimed: VecDeque<Range<u32>>,
    /// The operand of the factor that each collector buffer holds.
    pub(super) collectors: [Option<u64>; Collector::BUFFERS],
}

impl TensorState {
    pub(in crate::sim::run) fn new() -> Self {
        let (unclaimed, collectors) = (VecDeque::new(), [None; Collector::BUFFERS]);
        Self { memory: None, taint: Taint::NONE, has_relinquished: false, unclaimed, collectors }
    }

    /// About the memory that it takes.
    pub(in crate::sim::run) fn bytes(&self) -> usize {
        if self.memory.is_some() { TensorMemory::BYTES } else { 0 }
    }
}

impl Step<'_> {
    pub(super) fn allocate_columns(
        &mut self,
        to: Pointer,
        blocks: u32,
        is_exclusive: bool,
        inputs: &[LaneValues],
    ) -> RunResult {
        let count = self.column_count(inputs, is_exclusive)?;
        let base = self.common_input(inputs, 0, to.mask.count_ones(), "address")?;
        let located = self.locate(AccessRequest::new(to, 1, 4, true), &[to.address(base); 32])?;
        if located.lanes_in(Space::Shared) == 0 {
            let description = "has the address of its allocation written outside shared memory";
            return Err(self.context.fault(FaultKind::Undefined, description));
        } else if self.tensor_state().has_relinquished {
            let help = "After `tcgen05.relinquish_alloc_permit` no warp of the block may allocate. Move it after the last `tcgen05.alloc`.";
            let description = "allocates tensor memory after its block has given up the permit";
            return Err(self.context.fault(FaultKind::Undefined, description).with_help(help));
        }
        let members = self.context.members(blocks)?;
        let columns = match self.tensor_state().unclaimed.pop_front() {
            Some(columns) if columns.len() != count as usize => {
                let description =
                    format!("allocates {count} columns, where its peer allocated {}", columns.len());
                let help = "The blocks of a pair allocate together, and so must ask for the same.";
                return Err(self.context.fault(FaultKind::Undefined, &description).with_help(help));
            }
            Some(columns) => Some(columns),
            None => self.take_columns(&members, count, is_exclusive)?,
        };
        match columns {
            Some(columns) => {
                self.write(&located, Taint::NONE, |_, bytes| {
                    bytes.copy_from_slice(&columns.start.to_le_bytes())
                });
            }
            None => self.suspend(Wait::ForColumns),
        }
        Ok(())
    }

    /// Allocates the lowest columns that are free in all members. So the first block of a pair need not wait.
    fn take_columns(
        &mut self,
        members: &[Member],
        count: u32,
        is_exclusive: bool,
    ) -> RunResult<Option<Range<u32>>> {
        let (site, memories) = (self.context.site(), &self.context.memories);
        let has_room = |wanted: &Allocation| {
            members
                .iter()
                .filter_map(|it| memories[it.rank].tensor.memory.as_ref())
                .all(|it| it.has_room(wanted))
        };
        let starts = (0..=COLUMNS - count).step_by(ALLOCATION_UNIT as usize);
        let found = starts
            .map(|start| Allocation { columns: start..start + count, is_exclusive, site })
            .find(has_room);
        let Some(allocation) = found else { return Ok(None) };
        for member in members {
            if self.context.memories[member.rank].tensor.memory.is_none() {
                self.reserve(TensorMemory::BYTES)?;
            }
            let state = &mut self.context.memories[member.rank].tensor;
            state.memory.get_or_insert_with(TensorMemory::new).allocate(allocation.clone());
            if member.rank != self.context.origin.rank {
                state.unclaimed.push_back(allocation.columns.clone());
            }
            self.context.spend(count as usize);
        }
        Ok(Some(allocation.columns))
    }

    pub(super) fn free_columns(&mut self, is_exclusive: bool, inputs: &[LaneValues]) -> RunResult {
        let count = self.column_count(inputs, is_exclusive)?;
        let start = self.common_input(inputs, 0, 32, "address")? as u32;
        let is_it = |own: &Allocation| {
            (own.columns.start, own.columns.len(), own.is_exclusive) == (start, count as usize, is_exclusive)
        };
        let memory = self.tensor_state().memory.as_mut();
        if memory.and_then(|it| Some(it.allocations.remove(it.allocations.iter().position(is_it)?))).is_none()
        {
            let description = format!(
                "frees {count} columns of tensor memory at {start:#x}, which are not one allocation of its block"
            );
            let help = "Free each allocation once, with the address that `tcgen05.alloc` wrote, the same number of columns, and `.exclusive` if it had that.";
            return Err(self.context.fault(FaultKind::Undefined, &description).with_help(help));
        }
        let cells = TensorCells { lanes: u128::MAX, columns: start..start + count };
        self.context.report_cells(self.context.own_block(), cells, true);
        self.may_release_cluster = true;
        Ok(())
    }

    fn column_count(&mut self, inputs: &[LaneValues], is_exclusive: bool) -> RunResult<u32> {
        let count = self.common_input(inputs, 1, 32, "number of columns")? as u32;
        let is_whole =
            if is_exclusive { count.is_multiple_of(ALLOCATION_UNIT) } else { count.is_power_of_two() };
        if is_whole && (ALLOCATION_UNIT..=COLUMNS).contains(&count) {
            return Ok(count);
        } else if is_exclusive && is_whole && (COLUMNS..=576).contains(&count) {
            return Err(self
                .context
                .misuse(crate::sim::tensor::Misuse::unsupported("the 576 columns of `sm_107`")));
        }
        let help = "The number is a power of two from 32 to 512, or with `.exclusive` a multiple of 32.";
        Err(self
            .context
            .fault(FaultKind::Undefined, &format!("names {count} columns of tensor memory"))
            .with_help(help))
    }
}

impl Cluster {
    /// Lets the warps that wait for columns or registers try again.
    pub(in crate::sim::run) fn retry_allocations(&mut self) {
        for (_, warp) in Self::warps_mut(&mut self.blocks) {
            if let Some(path) = warp.path_where(|wait| matches!(wait, Wait::ForColumns | Wait::ForRegisters))
            {
                warp.wake(path.wait);
            }
        }
    }

    /// The fault of a warp that waits for columns or registers which nobody will give up.
    pub(in crate::sim::run) fn allocation_deadlock(
        program: &Program,
        origin: Origin,
        wait: Wait,
    ) -> Option<Box<Fault>> {
        let (description, help) = match wait {
            Wait::ForColumns => (
                "waits for ever for free columns of tensor memory",
                "A block has 512 columns, and `tcgen05.alloc` waits until enough neighbouring ones are free. Allocate fewer, or free others first.",
            ),
            Wait::ForRegisters => (
                "waits for ever for more registers",
                "`setmaxnreg.inc` takes only what other warpgroups have given up with `.dec`. Together they cannot have more than they started with.",
            ),
            _ => return None,
        };
        Some(origin.site(program).fault(FaultKind::Deadlock, description).with_help(help))
    }

    /// Warns of tensor memory that is still allocated when the cluster has ended.
    pub(in crate::sim::run) fn report_leaks(&self, log: &mut Log) {
        let memories = self.memories.iter().filter_map(|memory| memory.tensor.memory.as_ref());
        for Allocation { columns, site, .. } in memories.flat_map(|memory| &memory.allocations) {
            if log.is_new_warning(FaultKind::Lifetime, *site, None) {
                let description =
                    format!("allocates {} columns of tensor memory that are never freed", columns.len());
                let help =
                    "Each block must run `tcgen05.dealloc` before it ends, or the launch fails on a GPU.";
                log.warnings.push(*site.fault(FaultKind::Lifetime, &description).with_help(help));
            }
        }
    }
}
