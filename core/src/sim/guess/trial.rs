//! How a trial run went, and what counts as better.

use alloc::vec::Vec;

use super::{
    coverage::Missed,
    plan::{Change, Plan},
};
use crate::sim::{Fault, FaultKind, Launch};

/// How a trial ended, from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Ending {
    CannotStart,
    TooLong,
    /// With the steps that went well.
    Faults(u64),
    ChangesNothing,
    /// It gets as far as any launch can.
    MeetsUnsupported,
    Finishes,
}

/// What a trial's warnings come to, from the least wanted in a guess to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Finding {
    /// Two threads stored to one place by one instruction. No barrier mends that, and it is what a right
    /// kernel does in a block that it was not written for. Its other races then mean nothing.
    Collision,
    /// Something unwritten mattered, as it does when a block is too small to fill a tile.
    Unwritten,
    Nothing,
    /// A race between two instructions, or a divergent barrier.
    Hazard,
}

impl Finding {
    /// The finding, and the first warning that shows it.
    pub fn of(warnings: &[Fault]) -> (Self, Option<&Fault>) {
        let is_collision = |warning: &&Fault| {
            warning.kind == FaultKind::Race
                && warning.other.is_some_and(|other| other.instruction == warning.site.instruction)
        };
        let is_hazard =
            |warning: &&Fault| matches!(warning.kind, FaultKind::Race | FaultKind::DivergentBarrier);
        match (warnings.iter().find(is_collision), warnings.iter().find(is_hazard), warnings.first()) {
            (Some(collision), ..) => (Self::Collision, Some(collision)),
            (_, Some(hazard), _) => (Self::Hazard, Some(hazard)),
            (.., Some(other)) => (Self::Unwritten, Some(other)),
            _ => (Self::Nothing, None),
        }
    }

    pub fn is_of_order(self) -> bool {
        matches!(self, Self::Collision | Self::Hazard)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Trial {
    pub plan: Plan,
    /// With its memory cut down to what the run touched.
    pub launch: Launch,
    pub ending: Ending,
    pub finding: Finding,
    /// The kind and line of its fault, and of the warning behind its finding.
    pub fault: Option<(FaultKind, u32)>,
    pub warning: Option<(FaultKind, u32)>,
    pub missed: Missed,
    /// The first lines of the loops that had just one round.
    pub single_rounds: Vec<u32>,
    /// The bytes of a block's shared memory, up to the last that was touched in each variable.
    pub shared_bytes: u64,
}

impl Trial {
    /// A launch that could not be started.
    pub fn unstarted(plan: Plan, launch: Launch) -> Self {
        Self {
            plan,
            launch,
            ending: Ending::CannotStart,
            finding: Finding::Nothing,
            fault: None,
            warning: None,
            missed: Missed::default(),
            single_rounds: Vec::new(),
            shared_bytes: 0,
        }
    }

    pub fn needs_repair(&self) -> bool {
        match self.ending {
            Ending::CannotStart | Ending::MeetsUnsupported => false,
            Ending::Finishes => self.finding < Finding::Nothing,
            _ => true,
        }
    }

    /// Whether this trial, which `change` made from one that went wrong, should take its place.
    pub fn repairs(&self, old: &Self, change: Change, has_barrier: bool) -> bool {
        let grade = |it: &Self| (it.ending, (it.ending == Ending::Finishes).then_some(it.finding));
        let (is_shape, shrinks) = (matches!(change, Change::Block(_)), old.plan.shrinks_by(change));
        let hides = match (old.finding, old.ending) {
            // The real run has more patience than a trial, and a fault would be the guess's doing.
            (_, Ending::TooLong) if matches!(self.ending, Ending::Faults(_)) => true,
            _ if self.finding.is_of_order() => false,
            // A fault shows that the block was not the kernel's, whatever went before it.
            (Finding::Hazard, Ending::Faults(_)) => !is_shape,
            (Finding::Hazard, _) => true,
            // A kernel with a barrier of the whole block was written for several warps.
            (Finding::Collision, Ending::Finishes) if is_shape => {
                self.plan.threads() < 32 || has_barrier && self.plan.has_one_warp()
            }
            (Finding::Collision, Ending::Finishes) => shrinks,
            (_, Ending::Finishes) => shrinks && self.missed.instructions > old.missed.instructions,
            _ => false,
        };
        grade(self) > grade(old) && !hides
    }

    /// Whether it ran to its end and has found no race, so that another launch might show more.
    pub fn can_widen(&self) -> bool {
        self.ending == Ending::Finishes && !self.finding.is_of_order()
    }

    /// Whether a change might make it show more.
    pub fn may_gain_by(&self, change: Change) -> bool {
        let (leaves_code_out, shares) = (self.missed != Missed::default(), self.shared_bytes > 0);
        let grows = self.plan.with(change).amount(change) > self.plan.amount(change);
        match change {
            // Threads that share nothing do the same in a block of any size.
            Change::Block(_) => grows && shares && (leaves_code_out || self.plan.has_one_warp()),
            // With a ramp for indices, each thread may keep to its own part of shared memory.
            Change::Data(_) => leaves_code_out || shares,
            _ => grows && leaves_code_out,
        }
    }

    /// Whether this trial, of a larger launch than one that worked, should take its place.
    pub fn widens(&self, old: &Self) -> bool {
        // More warps that only repeat the first one's work are a sign of a kernel for one warp.
        let uses_more_warps =
            old.plan.has_one_warp() && !self.plan.has_one_warp() && self.shared_bytes > old.shared_bytes;
        let shows_more = self.missed < old.missed || self.missed == old.missed && uses_more_warps;
        self.ending == Ending::Finishes
            && (self.finding > old.finding || self.finding == old.finding && shows_more)
    }
}
