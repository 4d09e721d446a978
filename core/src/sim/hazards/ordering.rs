//! Passing knowledge on: through barriers, release and acquire patterns, and asynchronous operations.

use alloc::vec::Vec;

use super::{
    Check, Unchecked,
    clock::{Agent, Channel},
    threads::{Knowledge, LaneGroup},
};
use crate::sim::{
    Event, EventKind, GroupKind, LaneAccess, Space, SyncObject, WarpId,
    address::{shared_offset, shared_rank},
    lanes::groups,
    memory_order::{Proxy, Scope},
    program::{Action, Mbarrier, ValueSource},
};

#[derive(Default)]
pub(super) struct Barrier {
    /// What the arrivals so far have released.
    arriving: Knowledge,
    /// What a wait acquires.
    complete: Knowledge,
}

/// An address, and the rank of the block to which something was released there, or `None` for the cluster.
pub(super) type Location = (Space, u64, Option<usize>);

/// An asynchronous operation, with what its threads knew when they issued it.
pub(super) struct Issue {
    pub time: u32,
    pub group: Option<GroupKind>,
    pub past: [LaneGroup; 1],
    /// The mbarriers that it reports to. They are known once it completes.
    pub mbarriers: Vec<u64>,
}

impl Check<'_> {
    pub(super) fn arrive(&mut self, event: &Event, object: SyncObject) {
        let (&Event { warp, lanes, .. }, op) = (event, &self.program.ops[event.pc]);
        match object {
            SyncObject::Mbarrier(address) => self.check_arrival(event, address),
            SyncObject::Barrier { .. } => self.check_return(event, object),
            SyncObject::ClusterBarrier => {}
        }
        let scope = if object == SyncObject::ClusterBarrier { Scope::Cluster } else { Scope::Block };
        let mut arriving = core::mem::take(&mut self.cluster.barriers.entry(object).or_default().arriving);
        match (self.completing.as_ref().filter(|_| event.operation.is_some()), object) {
            (Some(issue), SyncObject::Mbarrier(address)) => {
                let mut before = Knowledge::default();
                issue.past[0].past.release(&mut before, warp, lanes, issue.time + 1);
                // A copy vouches for its own data, and not for what its thread wrote before.
                if matches!(op.action, Action::Bulk(_) | Action::Mbarrier(..)) {
                    let of_mbarriers = &mut arriving.fenced[Proxy::Mbarriers as usize];
                    [&before.seen, &before.fenced[Proxy::Mbarriers as usize]]
                        .into_iter()
                        .for_each(|it| of_mbarriers.merge(it));
                } else {
                    arriving.merge(&before);
                }
                let (agent, lanes) = match op.action {
                    Action::Mbarrier(_, Mbarrier::ArriveAfterCopies { .. }) => {
                        (Agent::new(warp, Channel::Copy), lanes)
                    }
                    Action::Tensor(_) => (Agent::new(warp, Channel::TensorCore), lanes),
                    _ => (self.mbarrier_agent(address), u32::MAX),
                };
                arriving.seen.raise(agent, lanes, issue.time + 1);
            }
            _ if op.order.releases => self.cluster.threads(warp).release(&mut arriving, lanes, self.now),
            _ => self.cluster.threads(warp).release_fenced(&mut arriving, lanes, scope),
        }
        self.cluster.barriers.entry(object).or_default().arriving = arriving;
    }

    pub(super) fn mbarrier_agent(&self, address: u64) -> Agent {
        Agent::of_mbarrier(self.cluster.blocks[shared_rank(address)].index, shared_offset(address))
    }

    pub(super) fn advance(&mut self, event: &Event, object: SyncObject) {
        let barrier = self.cluster.barriers.entry(object).or_default();
        // Unrelated warps may take turns at a block's barrier, whereas an mbarrier's phases build on each other.
        if let SyncObject::Mbarrier(address) = object {
            barrier.complete = barrier.arriving.clone();
            return self.note_phase(event, address);
        }
        barrier.complete = core::mem::take(&mut barrier.arriving);
        // A thread that has ended counts as having arrived, unless the barrier has a count of its own.
        let op = &self.program.ops[event.pc];
        if matches!(op.action, Action::Barrier { .. }) && !matches!(op.inputs[1], ValueSource::Constant(0)) {
            return;
        }
        let is_in = |index: u32| object == SyncObject::ClusterBarrier || index == event.warp.block;
        let blocks = self.cluster.blocks.iter().filter(|block| is_in(block.index));
        blocks.for_each(|block| barrier.complete.merge(&block.lifetime.exited));
    }

    pub(super) fn pass(&mut self, event: &Event, object: SyncObject) {
        match object {
            SyncObject::Mbarrier(address) => self.note_pass(event, address),
            _ => self.note_barrier_pass(event, object),
        }
        let rank = self.cluster.rank(event.warp.block);
        let threads = &mut self.cluster.blocks[rank].warps[event.warp.warp as usize].threads;
        match self.cluster.barriers.get(&object) {
            Some(barrier) if self.program.ops[event.pc].order.acquires => {
                threads.acquire(event.lanes, &barrier.complete)
            }
            Some(barrier) => threads.observe(event.lanes, Scope::Block, &barrier.complete),
            None => {}
        }
    }

    /// The scopes up to this one that differ in this launch and space.
    fn scopes_within(&self, widest: Scope, space: Space) -> impl Iterator<Item = Scope> + use<> {
        let has_clusters = self.cluster.blocks.len() > 1;
        Scope::ALL.into_iter().filter(move |&scope| {
            scope <= widest
                && match scope {
                    Scope::Block => true,
                    Scope::Cluster => has_clusters,
                    Scope::Gpu => space == Space::Global,
                }
        })
    }

    fn released_at(
        &mut self,
        space: Space,
        address: u64,
        scope: Scope,
        rank: usize,
    ) -> Option<&mut Knowledge> {
        match scope {
            Scope::Gpu => self.grid.released.get_mut(&address),
            _ => self.cluster.released.get_mut(&(space, address, (scope == Scope::Block).then_some(rank))),
        }
    }

    /// A strong read finds what the writes to its address have released.
    pub(super) fn read_strongly(&mut self, event: &Event, access: &LaneAccess, widest: Scope) {
        if self.grid.released.is_empty() && self.cluster.released.is_empty() {
            return;
        }
        let (rank, acquires) =
            (self.cluster.rank(event.warp.block), self.program.ops[event.pc].order.acquires);
        for (address, lanes) in groups(event.lanes, |lane| access.address(lane)) {
            for scope in self.scopes_within(widest, access.space) {
                match self.released_at(access.space, address, scope, rank).cloned() {
                    Some(found) if acquires => self.cluster.threads(event.warp).acquire(lanes, &found),
                    Some(found) => self.cluster.threads(event.warp).observe(lanes, scope, &found),
                    None => {}
                }
            }
        }
    }

    pub(super) fn write_strongly(&mut self, event: &Event, access: &LaneAccess, widest: Scope) {
        let (order, now) = (self.program.ops[event.pc].order, self.now);
        let has_nothing = !order.releases && !self.cluster.threads(event.warp).has_fenced();
        if has_nothing
            && (order.is_atomic || self.grid.released.is_empty() && self.cluster.released.is_empty())
        {
            return;
        }
        for (address, lanes) in groups(event.lanes, |lane| access.address(lane)) {
            for scope in self.scopes_within(widest, access.space) {
                let (threads, mut knowledge) = (self.cluster.threads(event.warp), Knowledge::default());
                if order.releases {
                    threads.release(&mut knowledge, lanes, now);
                } else {
                    threads.release_fenced(&mut knowledge, lanes, scope);
                }
                self.leave(event, access.space, address, scope, knowledge);
            }
        }
    }

    /// The same for the write of an operation, which follows what came before its issue.
    pub(super) fn write_strongly_later(&mut self, event: &Event, space: Space, address: u64, widest: Scope) {
        let Some(issue) = &self.completing else { return };
        let mut knowledge = Knowledge::default();
        issue.past[0].past.release(&mut knowledge, event.warp, event.lanes, issue.time + 1);
        for scope in self.scopes_within(widest, space) {
            self.leave(event, space, address, scope, knowledge.clone());
        }
    }

    /// Leaves knowledge at an address. An atomic keeps what was there, and a store replaces it.
    fn leave(&mut self, event: &Event, space: Space, address: u64, scope: Scope, knowledge: Knowledge) {
        let (rank, is_atomic) =
            (self.cluster.rank(event.warp.block), self.program.ops[event.pc].order.is_atomic);
        match self.released_at(space, address, scope, rank) {
            Some(old) if is_atomic => old.merge(&knowledge),
            Some(old) => *old = knowledge,
            None if knowledge.seen.is_empty() => {}
            None if scope == Scope::Gpu => _ = self.grid.released.insert(address, knowledge),
            None => {
                _ = self
                    .cluster
                    .released
                    .insert((space, address, (scope == Scope::Block).then_some(rank)), knowledge)
            }
        }
    }

    pub(super) fn issue(&mut self, event: &Event, number: u64, group: Option<GroupKind>) {
        // The accesses of a `cp.async` have been checked already.
        if group == Some(GroupKind::Copy) {
            return;
        }
        let (now, op) = (self.now, &self.program.ops[event.pc]);
        if group == Some(GroupKind::Wgmma) {
            self.occupy_registers(event);
        } else if matches!(op.action, Action::Tensor(_)) {
            self.grid.leave_unchecked(now.into(), Unchecked::TensorFences);
        }
        let threads = self.cluster.threads(event.warp);
        threads.unreleased = now + 1;
        // An operation of several lanes is one of a whole warp, which has just converged.
        let Some((first, _)) = threads.groups_of(event.lanes).next() else { return };
        let mut past = first.clone();
        past.lanes = event.lanes;
        self.cluster
            .operations
            .insert(number, Issue { time: now, group, past: [past], mbarriers: Vec::new() });
    }

    pub(super) fn complete(&mut self, number: u64, rest: &[Event]) {
        self.completing = self.cluster.operations.remove(&number);
        let Some(issue) = &mut self.completing else { return };
        for event in rest.iter().take_while(|event| event.operation == Some(number)) {
            if let EventKind::Arrived(SyncObject::Mbarrier(address)) = event.kind {
                issue.mbarriers.push(address);
            }
        }
    }

    pub(super) fn await_group(
        &mut self,
        event: &Event,
        group: GroupKind,
        of: u32,
        until: u64,
        has_written: bool,
    ) {
        let now = self.now;
        let (of, until, state) = (WarpId::new(event.warp.block, of), until as u32, self.warp(event.warp));
        state.threads.complete(event.lanes, of, Channel::of_group(group, false), until);
        if group == GroupKind::BulkCopy && has_written {
            state.threads.complete(event.lanes, of, Channel::BulkWrite, until);
        }
        if of == event.warp && group == GroupKind::Wgmma {
            state.registers.free(until, now);
        }
    }
}
