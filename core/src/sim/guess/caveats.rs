//! The result of a guess, and its caveats: what the launch does not exercise, so that a clean run is not
//! over-trusted.

use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};
use core::mem::discriminant;

use super::{
    plan::{InputData, LaunchPlan, PlanChange},
    trial::{TrialOutcome, TrialResult, WarningClass},
};
use crate::{
    sim::{Argument, FaultKind, Launch},
    words::{counted, list},
};

pub(super) const NOT_TRIED: &str =
    "The kernel could not be tried out, so nothing in this launch is measured.";

const GUESSED_MAPS: &str = "The shape of each tensor map is a guess, and so are its type, box and swizzle, so the \
                            results may differ from those of the real launch.";

/// A launch that was guessed from a kernel's code.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Guess {
    /// The launch.
    pub launch: Launch,
    /// Sentences on what the launch does not exercise, such as a larger size that went out of bounds.
    ///
    /// After a run, [`Machine::unreached`](crate::sim::Machine::unreached) gives the code that it leaves out.
    pub caveats: Vec<String>,
}

/// What happened during the search that the caveats must mention.
#[derive(Default)]
pub(super) struct SearchLog {
    /// The failed trials, each with the change that separates it from the plan that was kept.
    abandoned: Vec<(PlanChange, TrialResult)>,
    /// The first trial that found a hazard but was not kept, with the change that produced it.
    rejected_hazard: Option<(PlanChange, TrialResult)>,
    pub is_out_of_budget: bool,
}

impl SearchLog {
    pub fn record_abandoned(&mut self, change: PlanChange, trial: TrialResult) {
        self.abandoned.push((change, trial));
    }

    pub fn record_rejected(&mut self, change: PlanChange, trial: TrialResult) {
        if trial.warning_class == WarningClass::Hazard {
            self.rejected_hazard.get_or_insert((change, trial));
        }
    }

    /// The smallest size that failed and was replaced by a smaller one.
    pub fn smallest_abandoned_size(&self) -> Option<u64> {
        let shrunk = self
            .abandoned
            .iter()
            .filter(|(it, trial)| matches!(it, PlanChange::Size(_)) && trial.plan.shrinks_by(*it));
        shrunk.map(|(_, trial)| trial.plan.size()).min()
    }

    pub fn finish(self, best: TrialResult) -> Guess {
        let (mut caveats, mut reported) = (Vec::new(), Vec::new());
        if has_tensor_map(&best.launch) {
            caveats.push(GUESSED_MAPS.into());
        }
        for &(change, ref trial) in &self.abandoned {
            let is_smaller = best.plan.amount(change) < trial.plan.amount(change);
            let loses_hazard = shows_hazard(trial) && !best.warning_class.is_sync_hazard();
            if loses_hazard || is_smaller && !reported.contains(&discriminant(&change)) {
                reported.push(discriminant(&change));
                let (old, new) =
                    (describe_setting(&trial.plan, change), describe_setting(&best.plan, change));
                caveats.push(format!(
                    "With {old}, a trial {}, so the guess has {new}.",
                    describe_failure(trial)
                ));
            }
        }
        if let Some((change, trial)) = self.rejected_hazard.filter(|_| !best.warning_class.is_sync_hazard()) {
            caveats.push(format!(
                "With {}, a trial {}.",
                describe_setting(&trial.plan, change),
                describe_failure(&trial)
            ));
        }
        caveats.extend(match best.outcome {
            TrialOutcome::CannotStart => Some(NOT_TRIED.into()),
            TrialOutcome::TooLong => {
                Some("No trial was short enough to end, so the buffers may be too small.".into())
            }
            TrialOutcome::Faults(..) => {
                Some("No trial ran to its end, so the guess may be to blame for a fault.".into())
            }
            TrialOutcome::ChangesNothing => {
                Some("No trial changed a buffer, so the arguments may be wrong.".into())
            }
            TrialOutcome::Finishes if may_be_ill_suited(&best) => {
                Some("The warnings may come from a block or size that the kernel was not written for.".into())
            }
            TrialOutcome::Finishes if self.is_out_of_budget => {
                Some("The guess used up its budget before it had tried its larger launches.".into())
            }
            _ => None,
        });
        if best.can_widen() && best.shared_bytes > 0 && !best.single_iteration_loops.is_empty() {
            let loops =
                if best.single_iteration_loops.len() == 1 { "loop on line" } else { "loops on lines" };
            let lines = list(best.single_iteration_loops.iter().map(u32::to_string), "and");
            caveats.push(format!(
                "No warp goes twice round the {loops} {lines}, so a race between rounds cannot show."
            ));
        }
        Guess { launch: best.launch, caveats }
    }
}

fn has_tensor_map(launch: &Launch) -> bool {
    fn is_or_has(argument: &Argument) -> bool {
        match argument {
            Argument::TensorMap(_) => true,
            Argument::Struct(members) => members.iter().any(|member| is_or_has(&member.value)),
            _ => false,
        }
    }
    let stored = launch.buffers().into_iter().flat_map(|buffer| &buffer.stored).map(|member| &member.value);
    launch.args.iter().chain(stored).any(is_or_has)
}

fn may_be_ill_suited(trial: &TrialResult) -> bool {
    trial.warning_class == WarningClass::WriteCollision
        || matches!(trial.warning, Some((FaultKind::UnwrittenShared, _)))
}

/// Whether the trial found a real hazard. A write collision before a fault only shows that the launch did not
/// suit the kernel.
fn shows_hazard(trial: &TrialResult) -> bool {
    trial.warning_class == WarningClass::Hazard
        || trial.warning_class == WarningClass::WriteCollision && trial.fault.is_none()
}

/// The plan's value for the setting that `change` alters, as a noun phrase.
fn describe_setting(plan: &LaunchPlan, change: PlanChange) -> String {
    match (change, plan.block) {
        (PlanChange::Block(_), [x, 1, 1]) => format!("a block of {}", counted(x as usize, "thread")),
        (PlanChange::Block(_), [x, y, 1]) => format!("a block of {x} × {y} threads"),
        (PlanChange::Block(_), [x, y, z]) => format!("a block of {x} × {y} × {z} threads"),
        (PlanChange::Cluster(_), _) => {
            format!("a cluster of {}", counted(plan.amount(change) as usize, "block"))
        }
        (PlanChange::StartInside, _) if plan.starts_inside => {
            "pointers that start inside their buffers".into()
        }
        (PlanChange::StartInside, _) => "pointers to the start of their buffers".into(),
        (PlanChange::OtherSenders, _) if plan.has_one_sender => "boxes that one block loads".into(),
        (PlanChange::OtherSenders, _) => "boxes of which each block loads a part".into(),
        (PlanChange::OneBlock, _) => counted(plan.amount(change) as usize, "block"),
        (PlanChange::Size(_), _) => format!("a size of {}", plan.size()),
        (PlanChange::Data(_), _) => match plan.data {
            InputData::Ramps => "ramps as data".into(),
            InputData::Random => "random data".into(),
            InputData::ZeroIntegers => "zeros in the integer buffers".into(),
        },
        (PlanChange::TripCount(_) | PlanChange::OtherIntegers(_), _) => match plan.other_integers {
            Some(value) => format!("{value} for the integers that are not sizes"),
            None => format!("up to {} for the integers that are not sizes", plan.trip_count),
        },
    }
}

/// What went wrong in a trial, as a verb phrase.
fn describe_failure(trial: &TrialResult) -> String {
    let outcome = match trial.outcome {
        _ if trial.fault.is_some() => trial.fault.map(describe_fault),
        TrialOutcome::TooLong => Some("took too long".into()),
        TrialOutcome::ChangesNothing => Some("changed no buffer".into()),
        _ => None,
    };
    let warning = trial.warning.filter(|_| shows_hazard(trial) || outcome.is_none()).map(describe_fault);
    list(warning.into_iter().chain(outcome), "and")
}

fn describe_fault((kind, line): (FaultKind, u32)) -> String {
    let phrase = match kind {
        FaultKind::OutOfBounds => "went out of bounds",
        FaultKind::Misaligned => "used a misaligned address",
        FaultKind::Mbarrier => "misused an mbarrier",
        FaultKind::Deadlock => "waited for ever",
        FaultKind::Trap => "trapped",
        FaultKind::Unsupported => "reached something that cannot be run",
        FaultKind::Undefined => "did something undefined",
        FaultKind::Limit => "passed a limit",
        FaultKind::Lifetime => "kept memory too long or not long enough",
        FaultKind::Race | FaultKind::AsyncRace => "found a race",
        FaultKind::DivergentBarrier => "found a divergent barrier",
        FaultKind::UnwrittenRegister
        | FaultKind::UnwrittenShared
        | FaultKind::UnwrittenLocal
        | FaultKind::UnwrittenTensor => "read something unwritten",
    };
    format!("{phrase} on line {line}")
}
