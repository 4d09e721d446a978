//! Saying what a guess gave up, so that a clean run is not taken for more than it shows.

use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};
use core::mem::discriminant;

use super::{
    Guess,
    plan::{Change, Data, Plan},
    trial::{Ending, Finding, Trial},
};
use crate::{
    sim::FaultKind,
    words::{counted, list},
};

pub(super) const NOT_TRIED: &str =
    "The kernel could not be tried out, so nothing in this launch is measured.";

#[derive(Default)]
pub(super) struct Caveats {
    /// The trials that went wrong, each with the choice that was then made in another way.
    left: Vec<(Change, Trial)>,
    /// The first trial that found a hazard and was not taken, with the choice that made it.
    passed_over: Option<(Change, Trial)>,
    pub is_out_of_budget: bool,
    pub has_body_parameters: bool,
}

impl Caveats {
    pub fn note_left(&mut self, change: Change, trial: Trial) {
        self.left.push((change, trial));
    }

    pub fn note_passed_over(&mut self, change: Change, trial: Trial) {
        if trial.finding == Finding::Hazard {
            self.passed_over.get_or_insert((change, trial));
        }
    }

    /// The least size that was left for a smaller one.
    pub fn size_left(&self) -> Option<u64> {
        let shrunk = self
            .left
            .iter()
            .filter(|(it, trial)| matches!(it, Change::Size(_)) && trial.plan.shrinks_by(*it));
        shrunk.map(|(_, trial)| trial.plan.size()).min()
    }

    pub fn finish(self, best: Trial) -> Guess {
        let (mut caveats, mut told) = (Vec::new(), Vec::new());
        if self.has_body_parameters {
            caveats.push(
                "A launch cannot set the parameters that this kernel declares in its body, so they are 0."
                    .into(),
            );
        }
        for &(change, ref trial) in &self.left {
            let is_smaller = best.plan.amount(change) < trial.plan.amount(change);
            let loses_hazard = shows_hazard(trial) && !best.finding.is_of_order();
            if loses_hazard || is_smaller && !told.contains(&discriminant(&change)) {
                told.push(discriminant(&change));
                let (old, new) = (choice(&trial.plan, change), choice(&best.plan, change));
                caveats.push(format!("With {old}, a trial {}, so the guess has {new}.", trouble(trial)));
            }
        }
        if let Some((change, trial)) = self.passed_over.filter(|_| !best.finding.is_of_order()) {
            caveats.push(format!("With {}, a trial {}.", choice(&trial.plan, change), trouble(&trial)));
        }
        caveats.extend(match best.ending {
            Ending::CannotStart => Some(NOT_TRIED.into()),
            Ending::TooLong => {
                Some("No trial was short enough to end, so the buffers may be too small.".into())
            }
            Ending::Faults(_) => {
                Some("No trial ran to its end, so the guess may be to blame for a fault.".into())
            }
            Ending::ChangesNothing => {
                Some("No trial changed a buffer, so the arguments may be wrong.".into())
            }
            Ending::Finishes if may_be_ill_suited(&best) => {
                Some("The warnings may come from a block or size that the kernel was not written for.".into())
            }
            Ending::Finishes if self.is_out_of_budget => {
                Some("The guess used up its budget before it had tried its larger launches.".into())
            }
            _ => None,
        });
        if best.can_widen() && best.shared_bytes > 0 && !best.single_rounds.is_empty() {
            let loops = if best.single_rounds.len() == 1 { "loop on line" } else { "loops on lines" };
            let lines = list(best.single_rounds.iter().map(u32::to_string), "and");
            caveats.push(format!(
                "No warp goes twice round the {loops} {lines}, so a race between rounds cannot show."
            ));
        }
        Guess { launch: best.launch, caveats }
    }
}

fn may_be_ill_suited(trial: &Trial) -> bool {
    trial.finding == Finding::Collision || matches!(trial.warning, Some((FaultKind::UnwrittenShared, _)))
}

/// A collision before a fault is only one more sign that the launch did not suit the kernel.
fn shows_hazard(trial: &Trial) -> bool {
    trial.finding == Finding::Hazard || trial.finding == Finding::Collision && trial.fault.is_none()
}

/// How a plan makes the choice that `change` makes, as a noun phrase.
fn choice(plan: &Plan, change: Change) -> String {
    match (change, plan.block) {
        (Change::Block(_), [x, 1, 1]) => format!("a block of {}", counted(x as usize, "thread")),
        (Change::Block(_), [x, y, 1]) => format!("a block of {x} × {y} threads"),
        (Change::Block(_), [x, y, z]) => format!("a block of {x} × {y} × {z} threads"),
        (Change::OneBlock, _) => counted(plan.amount(change) as usize, "block"),
        (Change::Size(_), _) => format!("a size of {}", plan.size()),
        (Change::Data(_), _) => match plan.data {
            Data::Ramps => "ramps as data".into(),
            Data::Random => "random data".into(),
            Data::ZeroIntegers => "zeros in the integer buffers".into(),
        },
        (Change::Repeats(_) | Change::Others(_), _) => match plan.others {
            Some(value) => format!("{value} for the integers that are not sizes"),
            None => format!("up to {} for the integers that are not sizes", plan.repeats),
        },
    }
}

/// What went wrong in a trial, as a verb phrase.
fn trouble(trial: &Trial) -> String {
    let ending = match trial.ending {
        _ if trial.fault.is_some() => trial.fault.map(deed),
        Ending::TooLong => Some("took too long".into()),
        Ending::ChangesNothing => Some("changed no buffer".into()),
        _ => None,
    };
    let warning = trial.warning.filter(|_| shows_hazard(trial) || ending.is_none()).map(deed);
    list(warning.into_iter().chain(ending), "and")
}

fn deed((kind, line): (FaultKind, u32)) -> String {
    let deed = match kind {
        FaultKind::OutOfBounds => "went out of bounds",
        FaultKind::Misaligned => "used a misaligned address",
        FaultKind::Deadlock => "waited for ever",
        FaultKind::Trap => "trapped",
        FaultKind::Unsupported => "reached something that cannot be run",
        FaultKind::Undefined => "did something undefined",
        FaultKind::Limit => "passed a limit",
        FaultKind::Race => "found a race",
        FaultKind::DivergentBarrier => "found a divergent barrier",
        FaultKind::UnwrittenRegister | FaultKind::UnwrittenShared | FaultKind::UnwrittenLocal => {
            "read something unwritten"
        }
    };
    format!("{deed} on line {line}")
}
