//! Checking each access against the earlier ones to the same memory.

use super::{
    Check, Unchecked,
    clock::{Agent, Channel},
    page::Probe,
    record::Record,
};
use crate::sim::{
    ByteRange, Event, LaneAccess, Space, TensorCells,
    address::{shared_offset, shared_rank},
    footprint::{PAGE_BYTES, byte_mask},
    lanes::groups,
    limits::{MAX_GLOBAL_RECORDS, MAX_SHARED_RECORDS},
    memory_order::{Proxy, Scope},
    program::Action,
};

/// Where the pages of an access are.
#[derive(Clone, Copy)]
pub(super) enum Memory {
    Global,
    Shared,
    /// The tensor memory of the block with this rank.
    Tensor(usize),
}

impl Memory {
    /// `None` if no other thread can write to the space.
    fn of(space: Space) -> Option<Self> {
        match space {
            Space::Global => Some(Self::Global),
            Space::Shared => Some(Self::Shared),
            _ => None,
        }
    }
}

/// How memory is accessed.
#[derive(Clone, Copy)]
pub(super) struct Manner {
    pub memory: Memory,
    pub is_write: bool,
    pub scope: Option<Scope>,
    /// The lanes that write what is there already.
    pub unchanged: u32,
    /// Whether later accesses need not follow it.
    pub is_fleeting: bool,
    pub proxy: Option<Proxy>,
}

impl Manner {
    pub fn weak(memory: Memory, is_write: bool) -> Self {
        Self { memory, is_write, scope: None, unchanged: 0, is_fleeting: false, proxy: None }
    }
}

impl Check<'_> {
    pub(super) fn access_lanes(&mut self, event: &Event, access: &LaneAccess) {
        // A `cp.async` counts from its issue, and not from when its data lands.
        let Some(memory) = Memory::of(access.space).filter(|_| event.operation.is_none()) else { return };
        let op = &self.program.ops[event.pc];
        let channel =
            if matches!(op.action, Action::CopyAsync { .. }) { Channel::Copy } else { Channel::Thread };
        let is_mbarrier = matches!(op.action, Action::Mbarrier(..));
        let strong = op.order.scope.filter(|_| !is_mbarrier);
        if let Some(scope) = strong.filter(|_| !op.outputs.is_empty()) {
            self.read_strongly(event, access, scope);
        }
        let mut record =
            Record::new(Agent::new(event.warp, channel), event.warp, event.lanes, event.pc, self.now);
        let unchanged = if op.order.is_atomic { 0 } else { access.unchanged };
        let manner = Manner { scope: op.order.scope, unchanged, ..Manner::weak(memory, access.is_write) };
        let (base, mut parts) = (access.addresses.base, access.addresses.footprint.pages.iter());
        self.access_pages(event, manner, &mut record, |record| {
            let part = parts.next()?;
            record.narrow_to(part);
            Some(base.wrapping_add(part.offset) / PAGE_BYTES)
        });
        if access.space == Space::Shared && self.cluster.blocks.len() > 1 {
            for (_, lanes) in groups(event.lanes, |lane| shared_rank(access.address(lane))) {
                self.visit(Record { lanes, ..record }, access.address(lanes.trailing_zeros() as usize));
            }
        }
        if let Some(scope) = strong.filter(|_| access.is_write) {
            self.write_strongly(event, access, scope);
        } else if is_mbarrier {
            self.check_initialisation(event, access);
        }
    }

    /// A record of the thread's own access, or of its operation's in the block of this rank.
    fn record(&self, event: &Event, rank: Option<usize>, is_write: bool) -> Record {
        let of_warp = |channel| Agent::new(event.warp, channel);
        let Some(issue) = self.completing.as_ref().filter(|_| event.operation.is_some()) else {
            return Record::new(of_warp(Channel::Thread), event.warp, event.lanes, event.pc, self.now);
        };
        // What is sent to several blocks is reported in each, or else in the other block of its pair.
        let distance = |&&address: &&u64| rank.map(|rank| shared_rank(address) ^ rank);
        let agent = match (issue.group, issue.mbarriers.iter().min_by_key(distance)) {
            (Some(group), _) => of_warp(Channel::of_group(group, is_write)),
            (_, Some(&address)) => self.mbarrier_agent(address),
            _ if matches!(self.program.ops[event.pc].action, Action::Tensor(_)) => {
                of_warp(Channel::TensorCore)
            }
            // Only its own release orders a store that reports to nothing.
            _ => of_warp(Channel::Thread),
        };
        Record::new(agent, event.warp, event.lanes, event.pc, issue.time)
    }

    pub(super) fn transfer(&mut self, event: &Event, range: ByteRange, is_write: bool) {
        let ByteRange { space, address, len } = range;
        let Some(memory) = Memory::of(space).filter(|_| len > 0) else { return };
        let mut record = self.record(event, (space == Space::Shared).then(|| shared_rank(address)), is_write);
        let order = self.program.ops[event.pc].order;
        let scope = order.scope.filter(|_| is_write && event.operation.is_some());
        let is_bulk = matches!(self.program.ops[event.pc].action, Action::Bulk(_));
        let proxy = match (event.operation, memory) {
            // All that a copy reads of global memory before it starts is its tensor map.
            (None, Memory::Global) if is_bulk && !is_write => Some(Proxy::MapAcquire),
            (None, _) => None,
            _ if is_write && !is_bulk => None,
            (_, Memory::Global) => Some(Proxy::AsyncGlobal),
            _ => Some(Proxy::AsyncShared),
        };
        let manner = Manner { scope, proxy, ..Manner::weak(memory, is_write) };
        // Its lanes write as one.
        record.lanes &= if is_write { record.lanes.wrapping_neg() } else { u32::MAX };
        let mut pages = address / PAGE_BYTES..(address + len).div_ceil(PAGE_BYTES);
        self.access_pages(event, manner, &mut record, |record| {
            let start = address.max(pages.start * PAGE_BYTES);
            pages.next().inspect(|_| record.bytes = byte_mask(start % PAGE_BYTES, address + len - start))
        });
        if space == Space::Shared {
            self.visit(record, address);
        }
        if let Some(scope) = scope.filter(|_| order.releases) {
            self.write_strongly_later(event, space, address, scope);
        }
    }

    pub(super) fn access_cells(&mut self, event: &Event, block: u32, cells: &TensorCells, is_write: bool) {
        let rank = self.cluster.rank(block);
        let mut record = Record { bytes: cells.lanes, ..self.record(event, Some(rank), is_write) };
        // The lanes of a warp act as one.
        record.lanes &= record.lanes.wrapping_neg();
        let (manner, mut columns) = (Manner::weak(Memory::Tensor(rank), is_write), cells.columns.clone());
        self.access_pages(event, manner, &mut record, |_| columns.next().map(u64::from));
    }

    /// Checks and records an access in each of its pages. `next_page` gives one, and fits the record to it.
    #[inline]
    pub(super) fn access_pages(
        &mut self,
        event: &Event,
        manner: Manner,
        record: &mut Record,
        mut next_page: impl FnMut(&mut Record) -> Option<u64>,
    ) {
        let Manner { memory, is_write, scope, unchanged, is_fleeting, proxy } = manner;
        let issue = self.completing.as_ref().filter(|_| event.operation.is_some());
        let threads =
            &self.cluster.blocks[self.cluster.rank(event.warp.block)].warps[event.warp.warp as usize].threads;
        let (reach, most_records, lost_clusters) = match memory {
            Memory::Global => (Scope::Gpu, MAX_GLOBAL_RECORDS, self.lost_clusters),
            Memory::Shared if self.cluster.blocks.len() == 1 => (Scope::Block, MAX_SHARED_RECORDS, 0),
            _ => (Scope::Cluster, MAX_SHARED_RECORDS, 0),
        };
        let probe = Probe {
            program: self.program,
            groups: issue.map_or(&threads.groups[..], |issue| &issue.past),
            is_write,
            scope,
            reach,
            unchanged,
            proxy,
            lost_clusters,
            unreleased: threads.unreleased,
            most_records,
        };
        let found = &mut self.grid.conflicts;
        while let Some(page) = next_page(record) {
            let (known, address) = (found.len(), page * PAGE_BYTES);
            let in_block = shared_offset(address) / PAGE_BYTES as usize;
            match memory {
                Memory::Global => self.grid.global.access(page, &probe, record, found),
                Memory::Tensor(rank) => {
                    self.cluster.tensor[rank].page(page as usize).access(&probe, record, found)
                }
                _ if is_fleeting => {
                    _ = self.cluster.shared[shared_rank(address)].page(in_block).check(&probe, record, found)
                }
                _ => self.cluster.shared[shared_rank(address)].page(in_block).access(&probe, record, found),
            }
            found[known..].iter_mut().for_each(|conflict| conflict.page = page);
        }
        if self.grid.global.is_full {
            self.grid.leave_unchecked(self.now.into(), Unchecked::LargeMemory);
        }
        if !self.grid.conflicts.is_empty() {
            for conflict in core::mem::take(&mut self.grid.conflicts) {
                self.report_conflict(&conflict, record, manner);
            }
        }
    }
}
