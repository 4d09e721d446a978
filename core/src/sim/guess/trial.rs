//! The result of a trial run, and the rules for preferring one to another.

use alloc::vec::Vec;

use super::{
    coverage::Uncovered,
    plan::{LaunchPlan, PlanChange},
};
use crate::sim::{Fault, FaultKind, Launch};

/// How a trial ended, from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum TrialOutcome {
    CannotStart,
    TooLong,
    /// It faulted, having reached this many instructions and in a warp that had taken this many steps.
    Faults(usize, u64),
    ChangesNothing,
    /// It reached an instruction that cannot be run, which no other launch would avoid.
    Unsupported,
    Finishes,
}

/// The kind of warnings that a trial gave, from the least desirable in a guess to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum WarningClass {
    /// Two threads stored to one address with the same instruction. No barrier fixes that, and a correct kernel
    /// does it when the block has the wrong shape, so the trial's other races are ignored.
    WriteCollision,
    /// An unwritten value was used, as happens when a block is too small to fill a tile.
    Unwritten,
    Clean,
    /// A race between two instructions, or a divergent barrier.
    Hazard,
}

impl WarningClass {
    /// Classifies the warnings, and returns the first one of that class.
    pub fn of(warnings: &[Fault]) -> (Self, Option<&Fault>) {
        let is_collision = |warning: &&Fault| {
            warning.kind == FaultKind::Race
                && warning.other.is_some_and(|other| other.instruction == warning.site.instruction)
        };
        let is_hazard =
            |warning: &&Fault| matches!(warning.kind, FaultKind::Race | FaultKind::DivergentBarrier);
        match (warnings.iter().find(is_collision), warnings.iter().find(is_hazard), warnings.first()) {
            (Some(collision), ..) => (Self::WriteCollision, Some(collision)),
            (_, Some(hazard), _) => (Self::Hazard, Some(hazard)),
            (.., Some(other)) => (Self::Unwritten, Some(other)),
            _ => (Self::Clean, None),
        }
    }

    pub fn is_sync_hazard(self) -> bool {
        matches!(self, Self::WriteCollision | Self::Hazard)
    }
}

#[derive(Clone, Debug)]
pub(super) struct TrialResult {
    pub plan: LaunchPlan,
    /// With its memory cut down to what the run touched.
    pub launch: Launch,
    pub outcome: TrialOutcome,
    pub warning_class: WarningClass,
    /// The kind and line of its fault, and of the warning that decided its class.
    pub fault: Option<(FaultKind, u32)>,
    pub warning: Option<(FaultKind, u32)>,
    pub uncovered: Uncovered,
    /// The first lines of the loops that ran exactly one iteration.
    pub single_iteration_loops: Vec<u32>,
    /// The bytes of a block's shared memory, up to the last that was touched in each variable.
    pub shared_bytes: u64,
}

impl TrialResult {
    /// A launch that could not be started.
    pub fn unstarted(plan: LaunchPlan, launch: Launch) -> Self {
        Self {
            plan,
            launch,
            outcome: TrialOutcome::CannotStart,
            warning_class: WarningClass::Clean,
            fault: None,
            warning: None,
            uncovered: Uncovered::default(),
            single_iteration_loops: Vec::new(),
            shared_bytes: 0,
        }
    }

    pub fn needs_repair(&self) -> bool {
        match self.outcome {
            TrialOutcome::CannotStart | TrialOutcome::Unsupported => false,
            TrialOutcome::Finishes => self.warning_class < WarningClass::Clean,
            _ => true,
        }
    }

    /// Whether this trial should replace the failed one, `old`, from which `change` produced it.
    pub fn repairs(&self, old: &Self, change: PlanChange, has_barrier: bool) -> bool {
        let grade =
            |it: &Self| (it.outcome, (it.outcome == TrialOutcome::Finishes).then_some(it.warning_class));
        let (is_shape, shrinks) = (matches!(change, PlanChange::Block(_)), old.plan.shrinks_by(change));
        let hides_problem = match (old.warning_class, old.outcome) {
            // The real run may take more steps than a trial, so a slow launch is better than one that faults.
            (_, TrialOutcome::TooLong) if matches!(self.outcome, TrialOutcome::Faults(..)) => true,
            // A kernel that hangs is brought for that reason. Less work would only keep it from the wait.
            _ if matches!(old.fault, Some((FaultKind::Deadlock, _))) => {
                shrinks && !is_shape && !matches!(change, PlanChange::Cluster(_))
            }
            _ if self.warning_class.is_sync_hazard() => false,
            // A fault suggests a wrong block shape, so only a new shape may drop the hazard.
            (WarningClass::Hazard, TrialOutcome::Faults(..)) => !is_shape,
            (WarningClass::Hazard, _) => true,
            // A kernel with a barrier of the whole block was written for several warps.
            (WarningClass::WriteCollision, TrialOutcome::Finishes) if is_shape => {
                self.plan.threads() < 32 || has_barrier && self.plan.has_one_warp()
            }
            (WarningClass::WriteCollision, TrialOutcome::Finishes) => shrinks,
            (_, TrialOutcome::Finishes) => {
                shrinks && self.uncovered.instructions > old.uncovered.instructions
            }
            _ => false,
        };
        grade(self) > grade(old) && !hides_problem
    }

    /// Whether it finished without a race or divergent barrier, so that a larger launch might find more.
    pub fn can_widen(&self) -> bool {
        self.outcome == TrialOutcome::Finishes && !self.warning_class.is_sync_hazard()
    }

    /// Whether a change might cover more code or expose a race.
    pub fn may_gain_by(&self, change: PlanChange) -> bool {
        let (leaves_code_out, shares) = (self.uncovered != Uncovered::default(), self.shared_bytes > 0);
        let grows = self.plan.with(change).amount(change) > self.plan.amount(change);
        match change {
            // Threads that share nothing do the same in a block of any size.
            PlanChange::Block(_) => grows && shares && (leaves_code_out || self.plan.has_one_warp()),
            PlanChange::Cluster(_) => false,
            // With a ramp for indices, each thread may keep to its own part of shared memory.
            PlanChange::Data(_) => leaves_code_out || shares,
            _ => grows && leaves_code_out,
        }
    }

    /// Whether this trial of a larger launch should replace `old`, which worked.
    pub fn widens(&self, old: &Self) -> bool {
        // If more warps touch no more shared memory, the kernel was probably written for one warp.
        let uses_more_warps =
            old.plan.has_one_warp() && !self.plan.has_one_warp() && self.shared_bytes > old.shared_bytes;
        let shows_more = self.uncovered < old.uncovered || self.uncovered == old.uncovered && uses_more_warps;
        self.outcome == TrialOutcome::Finishes
            && (self.warning_class > old.warning_class
                || self.warning_class == old.warning_class && shows_more)
    }
}
