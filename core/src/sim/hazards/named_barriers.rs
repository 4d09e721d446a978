//! A warp that arrives at a block's barrier without waiting must not come back before that phase is over.

use alloc::{format, vec::Vec};

use super::{Check, record::Record};
use crate::sim::{
    Event, FaultKind, SyncObject,
    lanes::first_lane,
    program::{Action, Barrier},
};

/// A `bar.arrive`, and the waits that its phase ended.
pub(super) struct Departure {
    arrival: Record,
    passes: Vec<Record>,
}

const HELP: &str = "The barrier cannot tell two arrivals of one warp from those of two warps. Hold the warp back with a second barrier, at which the waiting warps arrive.";

impl Check<'_> {
    pub(super) fn check_return(&mut self, event: &Event, object: SyncObject) {
        let (arrival, key) = (self.own_record(event), (object, event.warp.warp));
        // The lanes of one arrival may come on several paths.
        let earlier = self.cluster.departures.remove(&key).filter(|it| it.arrival.time < arrival.time);
        if let Some(earlier) = earlier.filter(|it| !self.follows_any(event, &arrival, &it.passes)) {
            let lanes = [event.lanes, earlier.arrival.lanes].map(first_lane);
            self.report(FaultKind::Race, [&arrival, &earlier.arrival], lanes, None, |_, line| {
                (format!("arrives at a barrier where its arrival on line {line} may still be counted"), HELP)
            });
        }
        if matches!(self.program.ops[event.pc].action, Action::Barrier { operation: Barrier::Arrive, .. }) {
            self.cluster.departures.insert(key, Departure { arrival, passes: Vec::new() });
        }
    }

    pub(super) fn note_barrier_pass(&mut self, event: &Event, object: SyncObject) {
        let pass = self.own_record(event);
        for (_, departure) in self.cluster.departures.range_mut((object, 0)..=(object, u32::MAX)) {
            if departure.passes.first().is_none_or(|first| first.time == pass.time) {
                departure.passes.push(pass.clone());
            }
        }
    }
}
