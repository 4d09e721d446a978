//! Warp collectives: `shfl`, `vote`, `match`, `redux`, `elect` and `bar.warp.sync`.
//!
//! Lanes may arrive on different paths. Each saves its operands and waits, and the last arrival releases them
//! all.

use alloc::{boxed::Box, format};

use super::sync_operands::SyncOperands;
use super::{step::Step, taint::Taint, warp::Wait};
use crate::sim::{
    FaultKind,
    fault::RunResult,
    lanes::{LaneValues, blend, each_lane, has_lane},
};

impl Step<'_> {
    pub fn reach_collective(&mut self, kind: usize, inputs: &[LaneValues]) -> RunResult {
        self.warn_if_tainted(&self.op.inputs[0], "is used as a member mask");
        let members = |lane: usize| inputs[0][lane] as u32;
        if let Some(lane) = each_lane(self.lanes).find(|&lane| !has_lane(members(lane), lane)) {
            let description =
                format!("is lane {lane}, which its own member mask {:#010x} leaves out", members(lane));
            let help = "Every lane that runs a `.sync` instruction must be in its mask. Guard the instruction, or widen the mask.";
            return Err(self.fault(FaultKind::Undefined, 1 << lane, &description).with_help(help));
        }
        self.wait_with_operands(kind, inputs);
        Ok(())
    }

    /// Saves the lanes' operands in the warp, and suspends the lanes.
    pub fn wait_with_operands(&mut self, kind: usize, inputs: &[LaneValues]) {
        let (lanes, taint) =
            (self.lanes, self.op.inputs.get(1).map_or(Taint::NONE, |value| self.taint(value)));
        let empty = || {
            Box::new(SyncOperands { kinds: [0; 32], pcs: [0; 32], inputs: [[0; 32]; 4], taint: Taint::NONE })
        };
        let sync_operands = self.warp.sync_operands.get_or_insert_with(empty);
        each_lane(lanes)
            .for_each(|lane| (sync_operands.kinds[lane], sync_operands.pcs[lane]) = (kind, self.path.pc));
        let given = &inputs[..self.op.inputs.len()];
        sync_operands.inputs.iter_mut().zip(given).for_each(|(stored, input)| blend(stored, input, lanes));
        sync_operands.taint = taint.or(sync_operands.taint.within(!lanes));
        self.suspend(Wait::ForLanes);
    }
}
