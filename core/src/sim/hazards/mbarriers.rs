//! The rules for an mbarrier's life: it is initialised once, before any use, and no phase goes unseen.

use alloc::{format, vec::Vec};

use super::{
    Check,
    accesses::{Manner, Memory},
    clock::{Agent, Channel},
    record::Record,
};
use crate::sim::{
    Event, FaultKind, LaneAccess, SyncObject,
    footprint::{PAGE_BYTES, byte_mask},
    lanes::{first_lane, groups, has_lane},
    memory_order::{Proxy, Scope},
    program::{Action, Mbarrier},
};

#[derive(Default)]
pub(super) struct PhaseWatch {
    init: Option<Record>,
    /// Whether anything has arrived since.
    is_used: bool,
    /// The arrival that completed the last phase.
    completer: Option<Record>,
    /// The waits that saw it complete: each warp's first with these lanes.
    passes: Vec<Record>,
}

impl Check<'_> {
    pub(super) fn own_record(&self, event: &Event) -> Record {
        let time =
            self.completing.as_ref().filter(|_| event.operation.is_some()).map_or(self.now, |it| it.time);
        Record::new(Agent::new(event.warp, Channel::Thread), event.warp, event.lanes, event.pc, time)
    }

    pub(super) fn check_initialisation(&mut self, event: &Event, access: &LaneAccess) {
        let Action::Mbarrier(_, operation @ (Mbarrier::Init { .. } | Mbarrier::Invalidate)) =
            self.program.ops[event.pc].action
        else {
            return;
        };
        for (address, lanes) in groups(event.lanes, |lane| access.address(lane)) {
            self.cluster.barriers.remove(&SyncObject::Mbarrier(address));
            let old = self
                .cluster
                .mbarriers
                .remove(&address)
                .and_then(|watch| watch.init.filter(|_| watch.is_used));
            if matches!(operation, Mbarrier::Invalidate) {
                continue;
            }
            let init = Record { lanes, ..self.own_record(event) };
            if let Some(old) = old {
                let place = self.program.describe_shared(address);
                self.report(FaultKind::Mbarrier, [&init, &old], [lanes, old.lanes].map(first_lane), Some(address), |who, line| {
                    let what = format!("initialises the mbarrier at {place}, which has been in use since {who} initialised it on line {line}");
                    (what, "Run `mbarrier.inval` before the memory of an mbarrier is used again, even for another one.")
                });
            }
            self.cluster.mbarriers.insert(address, PhaseWatch { init: Some(init), ..PhaseWatch::default() });
        }
    }

    pub(super) fn check_arrival(&mut self, event: &Event, address: u64) {
        let arrival = Record { bytes: byte_mask(address % PAGE_BYTES, 8), ..self.own_record(event) };
        let op = &self.program.ops[event.pc];
        if event.operation.is_some() {
            let manner =
                Manner { scope: Some(Scope::Gpu), is_fleeting: true, ..Manner::weak(Memory::Shared, true) };
            let mut page = Some(address / PAGE_BYTES);
            self.access_pages(event, manner, &mut arrival.clone(), |_| page.take());
        }
        let Some(watch) = self.cluster.mbarriers.get_mut(&address) else { return };
        watch.is_used = true;
        // Bytes may be delivered before their phase starts.
        let is_arrival = matches!(
            op.action,
            Action::Tensor(_)
                | Action::Mbarrier(_, Mbarrier::Arrive { .. } | Mbarrier::ArriveAfterCopies { .. })
        );
        let Some(completer) = watch.completer.clone().filter(|_| is_arrival) else { return };
        if !self.follows_any(event, &arrival, &self.cluster.mbarriers[&address].passes) {
            let place = self.program.describe_shared(address);
            self.report(FaultKind::Mbarrier, [&arrival, &completer], [event.lanes, completer.lanes].map(first_lane), Some(address), |who, line| {
                let what = format!("arrives at the mbarrier at {place}, although nobody may have seen the phase that {who} completed on line {line}");
                (what, "A wait must succeed in each phase before anything arrives for the next, or a waiter can miss it. Check the count of `mbarrier.init` against the threads that arrive, and hold them back with a second mbarrier.")
            });
        }
    }

    /// Whether the first lane of an arrival follows one of some waits.
    pub(super) fn follows_any(&self, event: &Event, arrival: &Record, passes: &[Record]) -> bool {
        let (block, lane) =
            (&self.cluster.blocks[self.cluster.rank(event.warp.block)], first_lane(event.lanes));
        let issue = self.completing.as_ref().filter(|_| event.operation.is_some());
        let groups = issue.map_or(&block.warps[event.warp.warp as usize].threads.groups[..], |it| &it.past);
        groups.iter().filter(|group| has_lane(group.lanes, lane)).any(|group| {
            passes.iter().any(|pass| {
                let order = pass.order_before(arrival, &group.past);
                let unknown =
                    pass.order_through(&group.past.knowledge.fenced[Proxy::Mbarriers as usize]).unknown;
                order.unknown & unknown != pass.lanes || order.knows_own && has_lane(pass.lanes, lane)
            })
        })
    }

    pub(super) fn note_phase(&mut self, event: &Event, address: u64) {
        let completer = self.own_record(event);
        if let Some(watch) = self.cluster.mbarriers.get_mut(&address) {
            watch.completer = Some(completer);
            watch.passes.clear();
        }
    }

    pub(super) fn note_pass(&mut self, event: &Event, address: u64) {
        let pass = self.own_record(event);
        let Some(watch) = self.cluster.mbarriers.get_mut(&address) else { return };
        if !watch.passes.iter().any(|known| known.warp == pass.warp && pass.lanes & !known.lanes == 0) {
            watch.passes.push(pass);
        }
    }
}
