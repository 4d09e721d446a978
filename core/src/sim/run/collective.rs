//! Instructions at which lanes of a warp meet: `shfl`, `vote`, `match`, `redux`, `elect` and `bar.warp.sync`.
//!
//! Lanes leave their operands as they arrive, perhaps on different paths, and the last one in sets them all going.

use alloc::{boxed::Box, format};

use super::offers::Offers;
use super::{lack::Lack, step::Step, warp::Wait};
use crate::sim::{
    FaultKind,
    fault::Outcome,
    lanes::{Lanes, blend, each_lane, has_lane},
};

impl Step<'_> {
    pub fn meet(&mut self, kind: usize, inputs: &[Lanes]) -> Outcome {
        self.require(&self.op.inputs[0], "is used as a member mask");
        let members = |lane: usize| inputs[0][lane] as u32;
        if let Some(lane) = each_lane(self.lanes).find(|&lane| !has_lane(members(lane), lane)) {
            let deed =
                format!("is lane {lane}, which its own member mask {:#010x} leaves out", members(lane));
            let help = "Every lane that runs a `.sync` instruction must be in its mask. Guard the instruction, or widen the mask.";
            return Err(self.fault(FaultKind::Undefined, 1 << lane, &deed).with_help(help));
        }
        self.offer(kind, inputs);
        Ok(())
    }

    /// Leaves the operands with the warp, and waits.
    pub fn offer(&mut self, kind: usize, inputs: &[Lanes]) {
        let (lanes, lack) = (self.lanes, self.op.inputs.get(1).map_or(Lack::NONE, |value| self.lack(value)));
        let empty =
            || Box::new(Offers { kinds: [0; 32], pcs: [0; 32], inputs: [[0; 32]; 4], lack: Lack::NONE });
        let offers = self.warp.offers.get_or_insert_with(empty);
        each_lane(lanes).for_each(|lane| (offers.kinds[lane], offers.pcs[lane]) = (kind, self.path.pc));
        let given = &inputs[..self.op.inputs.len()];
        offers.inputs.iter_mut().zip(given).for_each(|(offer, input)| blend(offer, input, lanes));
        offers.lack = lack.or(offers.lack.within(!lanes));
        self.block(Wait::ForLanes);
    }
}
