//! A block must outlive the accesses to its shared memory by other blocks and by asynchronous operations.

use alloc::{collections::BTreeMap, format};

use super::{
    Check,
    clock::{Agent, Channel},
    record::Record,
    threads::Knowledge,
};
use crate::sim::{Event, FaultKind, address::shared_rank, lanes::first_lane};

pub(super) struct Lifetime {
    live_threads: usize,
    /// What the threads that have ended knew and did.
    pub exited: Knowledge,
    last_exit: Option<Record>,
    /// The latest access that the block must wait for, and its address, for each agent and set of lanes.
    visits: BTreeMap<(Agent, u32), (Record, u64)>,
}

impl Lifetime {
    pub fn new(threads: usize) -> Self {
        Self { live_threads: threads, exited: Knowledge::default(), last_exit: None, visits: BTreeMap::new() }
    }

    pub fn has_ended(&self) -> bool {
        self.live_threads == 0
    }
}

impl Check<'_> {
    /// Notes an access to shared memory, unless its block cannot end before it.
    pub(super) fn visit(&mut self, record: Record, address: u64) {
        let block = &mut self.cluster.blocks[shared_rank(address)];
        if record.warp.block == block.index
            && matches!(record.agent.channel(), Channel::Thread | Channel::Copy)
        {
            return;
        }
        match block.lifetime.last_exit.clone().filter(|_| block.lifetime.has_ended()) {
            Some(exit) => self.report_visit(&record, address, &exit, record.lanes),
            None => _ = block.lifetime.visits.insert((record.agent, record.lanes), (record, address)),
        }
    }

    pub(super) fn exit(&mut self, event: &Event) {
        let rank = self.cluster.rank(event.warp.block);
        let block = &mut self.cluster.blocks[rank];
        let (lifetime, agent) = (&mut block.lifetime, Agent::new(event.warp, Channel::Thread));
        block.warps[event.warp.warp as usize].threads.release(&mut lifetime.exited, event.lanes, self.now);
        lifetime.live_threads -= event.lanes.count_ones() as usize;
        let exit = lifetime
            .last_exit
            .insert(Record::new(agent, event.warp, event.lanes, event.pc, self.now))
            .clone();
        if lifetime.has_ended() {
            let (seen, visits) = (lifetime.exited.seen.clone(), core::mem::take(&mut lifetime.visits));
            for (visit, address) in visits.into_values() {
                self.report_visit(&visit, address, &exit, seen.unknown(visit.agent, visit.lanes, visit.time));
            }
        }
    }

    /// Reports the lanes of a visit that a block's end does not follow, if there are any.
    fn report_visit(&mut self, visit: &Record, address: u64, exit: &Record, lanes: u32) {
        if lanes == 0 {
            return;
        }
        let (place, is_own) =
            (self.program.describe_shared(address), visit.agent.channel() == Channel::Thread);
        self.report(FaultKind::Lifetime, [visit, exit], [lanes, exit.lanes].map(first_lane), Some(address), |who, line| {
            let (verb, help) = if is_own {
                ("uses", "A block's shared memory is gone when its last thread ends. Put the cluster's barrier before the end of the kernel.")
            } else {
                ("starts an operation on", "A block's shared memory is gone when its last thread ends. One of its threads must first wait for the operation, at its mbarrier or with `wait_group`.")
            };
            (format!("{verb} {place}, whose block may have ended by then: {who} ends on line {line} without waiting for it"), help)
        });
    }
}
