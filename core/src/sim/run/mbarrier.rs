//! The instructions that work on mbarriers.

use alloc::{format, sync::Arc, vec, vec::Vec};

use super::{
    mbarrier_state::Update,
    queue::{Arrival, Completion},
    step::Step,
    taint::Taint,
    warp::{Path, Wait},
};
use crate::sim::{
    EventKind, FaultKind, GroupKind, Signal, Space, SyncObject,
    address::{shared_address, shared_offset, shared_rank},
    fault::RunResult,
    lanes::{LaneValues, each_lane, first_lane, groups, lanes_where},
    program::{Mbarrier, Pointer},
};

/// A token has the phase in its low half, and above that the arrivals that were pending.
pub(in crate::sim) const TOKEN_COUNT_SHIFT: u32 = 32;

impl Step<'_> {
    pub fn mbarrier(&mut self, pointer: Pointer, operation: Mbarrier, inputs: &[LaneValues]) -> RunResult {
        let is_write = !matches!(operation, Mbarrier::Test { .. } | Mbarrier::CheckLayout { .. });
        let located = self.access(pointer, 0, inputs, 8, is_write)?;
        let (addresses, elsewhere) =
            (&located.addresses.each(), self.lanes & !located.lanes_in(Space::Shared));
        if elsewhere != 0 {
            let site = self.site(first_lane(elsewhere)).at(addresses[first_lane(elsewhere)]);
            return Err(site.fault(FaultKind::Undefined, "uses an mbarrier that is not in shared memory"));
        }
        // Several threads may initialise an mbarrier alike.
        self.emit_access(&located, if matches!(operation, Mbarrier::Init { .. }) { u32::MAX } else { 0 });
        let mut results = [0; 32];
        // Lanes with the same operands act as one, unless each counts.
        let counts_each = !matches!(operation, Mbarrier::Test { .. } | Mbarrier::Invalidate);
        let key = |lane: usize| (addresses[lane], inputs[1][lane], if counts_each { lane } else { 0 });
        for (_, lanes) in groups(self.lanes, key) {
            let lane = first_lane(lanes);
            self.context.origin.lanes = lanes;
            let operands = [1, 2, 3].map(|input| inputs[input][lane] as u32);
            let result = self.use_mbarrier(operation, addresses[lane], operands)?;
            each_lane(lanes).for_each(|lane| results[lane] = result);
        }
        self.context.origin.lanes = self.lanes;
        let failed = self.lanes & lanes_where(|lane| results[lane] == 0);
        if matches!(operation, Mbarrier::Test { .. }) && failed != 0 {
            self.warp.note_poll(addresses, failed);
        }
        // No operation that can be run reports anything, so a second result is false.
        self.commit(&[results, [0; 32]], Taint::NONE);
        Ok(())
    }

    /// Does the work of the context's lanes, and returns their result.
    fn use_mbarrier(&mut self, operation: Mbarrier, address: u64, operands: [u32; 3]) -> RunResult<u64> {
        let [count, bytes, mask] = operands;
        if let Mbarrier::Init { has_reports } = operation {
            return self.context.init_mbarrier(address, count, has_reports).map(|()| 0);
        }
        let (update, is_multicast) = match operation {
            Mbarrier::Arrive { drops, is_multicast, .. } => {
                (Update { arrivals: count.into(), bytes: bytes.into(), drops }, is_multicast)
            }
            Mbarrier::CompleteTransactions { is_multicast } => {
                (Update { bytes: -i64::from(bytes), ..Update::default() }, is_multicast)
            }
            _ => (Update::default(), false),
        };
        if is_multicast {
            let targets = self.multicast_targets(address, mask)?;
            return targets
                .into_iter()
                .try_fold(0, |_, it| self.context.update_mbarrier(it, update).map(|_| 0));
        }
        let state = self.context.mbarrier(address)?;
        let is_own = shared_rank(address) == self.context.origin.rank;
        let may_be_remote =
            matches!(operation, Mbarrier::Arrive { .. } | Mbarrier::CompleteTransactions { .. });
        if !is_own && (!may_be_remote || self.op.outputs.iter().any(Option::is_some)) {
            let help =
                "In another block's mbarrier a thread can only arrive, without a token, and count bytes.";
            return Err(self.context.mbarrier_fault(address, "uses", ", which is in another block", help));
        }
        match operation {
            Mbarrier::Init { .. } => {}
            Mbarrier::Invalidate => self.context.invalidate_mbarrier(address),
            Mbarrier::CheckLayout { has_reports } => return Ok((state.has_reports == has_reports).into()),
            // A parity and a token both have the phase's parity in their lowest bit.
            Mbarrier::Test { .. } if (state.phase ^ count) & 1 != 0 => {
                self.context.emit(EventKind::Passed(SyncObject::Mbarrier(address)));
                return Ok(1);
            }
            Mbarrier::Test { may_sleep } => self.fail_test(address, state.phase, may_sleep),
            Mbarrier::ArriveAfterCopies { counts } => {
                if !counts {
                    self.context.update_mbarrier(address, Update { arrivals: -1, ..update })?;
                }
                let signals = vec![Signal { mbarrier: address, arrivals: 1, bytes: 0 }];
                let lanes = self.context.origin.lanes;
                self.issue(lanes, Completion::After(GroupKind::Copy), signals, Arc::new(Arrival))?;
            }
            Mbarrier::Arrive { .. } | Mbarrier::CompleteTransactions { .. } => {
                let is_complete = self.context.update_mbarrier(address, update)?;
                if is_complete && matches!(operation, Mbarrier::Arrive { may_complete: false, .. }) {
                    let help = "`.noComplete` promises that other arrivals are still to come.";
                    return Err(self.context.mbarrier_fault(address, "completes a phase of", "", help));
                }
            }
        }
        Ok(match operation {
            Mbarrier::Arrive { .. } => u64::from(state.pending) << TOKEN_COUNT_SHIFT | u64::from(state.phase),
            _ => 0,
        })
    }

    /// Blocks the context's lanes, if they may sleep or have already seen this phase incomplete.
    fn fail_test(&mut self, address: u64, phase: u32, may_sleep: bool) {
        let (wait, lanes) = (Wait::ForMbarrier { address: address as u32, phase }, self.context.origin.lanes);
        if may_sleep || self.warp.failed_test.replace(wait) == Some(wait) {
            let path = self.split(lanes);
            self.warp.add_path(Path { wait, ..path });
            self.lanes &= !lanes;
        }
    }

    /// The same place in each block whose rank is in the mask.
    pub fn multicast_targets(&self, address: u64, mask: u32) -> RunResult<Vec<u64>> {
        let blocks = self.context.memories.len();
        if mask & lanes_where(|rank| rank >= blocks) != 0 {
            let description = format!("sends to the blocks {mask:#x}, in a cluster of {blocks}");
            let help = "The mask has one bit for each rank. Check it against the launch's `cluster`.";
            return Err(self.context.fault(FaultKind::Undefined, &description).with_help(help));
        }
        Ok(each_lane(mask).map(|rank| shared_address(rank, shared_offset(address) as u64)).collect())
    }

    /// The shared address of the mbarrier that an operation is to report to.
    pub fn locate_mbarrier(&self, pointer: Pointer, base: u64) -> RunResult<u64> {
        let range = self.context.range(pointer, base, 8, 8, true)?;
        if range.space != Space::Shared {
            let site = self.context.site().at(range.address);
            return Err(site.fault(FaultKind::Undefined, "uses an mbarrier that is not in shared memory"));
        }
        Ok(range.address)
    }
}
