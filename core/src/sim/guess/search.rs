//! The search for a plan: first repair it until a trial runs cleanly, then widen it to cover more code.

use alloc::{vec, vec::Vec};

use super::{
    arguments::launch,
    caveats::{Guess, SearchLog},
    plan::{LaunchPlan, PlanChange, REPAIRS, TILED_REPAIRS, TILED_WIDENINGS, WIDENINGS},
    runner::{TrialRunner, untried},
    trial::{TrialOutcome, TrialResult},
    usage::Usage,
};
use crate::{
    sim::{FaultKind, Launch},
    syntax::{Module, ast::Function},
    task::Pace,
};

/// No trial starts once this much effort is spent, since the user is waiting.
const BUDGET: usize = 1_800_000;

struct LaunchSearch<'a> {
    kernel: Function<'a>,
    usage: &'a Usage,
    runner: TrialRunner<'a>,
    pace: Pace,
    tried: Vec<Launch>,
    best: TrialResult,
    log: SearchLog,
}

pub(super) async fn search(module: Module<'_>, kernel: Function<'_>, usage: &Usage, pace: &Pace) -> Guess {
    let (plan, shapes) = LaunchPlan::first(kernel, usage);
    let first = launch(kernel, usage, &plan);
    let Some(mut runner) = TrialRunner::new(module, &first, &pace.stage(0.0..0.3)).await else {
        return SearchLog::default().finish(untried(plan, first));
    };
    let best = runner.trial(plan, first.clone()).await;
    let (pace, log) = (pace.stage(0.3..1.0), SearchLog::default());
    let mut search = LaunchSearch { kernel, usage, runner, pace, tried: vec![first], best, log };
    search.repair(&shapes).await;
    search.widen(&shapes).await;
    search.log.finish(search.best)
}

impl LaunchSearch<'_> {
    async fn repair(&mut self, shapes: &[PlanChange]) {
        let repairs = if self.usage.is_tiled() { &TILED_REPAIRS[..] } else { &REPAIRS };
        let (mut changes, has_barrier) = ([shapes, repairs].concat(), self.runner.has_barrier());
        if self.best.outcome == TrialOutcome::TooLong {
            // The budget allows few trials this long, so try smaller sizes first.
            let plan = self.best.plan;
            let shortens_run = |change| {
                matches!(change, PlanChange::Size(_)) && (2..plan.size()).contains(&plan.with(change).size())
            };
            changes.sort_by_key(|&change| !shortens_run(change));
        }
        // A change that did not help may do so after a later one.
        for (turn, &change) in changes.iter().chain(&changes).enumerate() {
            let is_faulting = matches!(self.best.outcome, TrialOutcome::Faults(..));
            if !self.best.needs_repair() || turn >= changes.len() && !is_faulting {
                break;
            }
            let Some(trial) = self.attempt(change).await else { continue };
            if trial.repairs(&self.best, change, has_barrier) {
                self.log.record_abandoned(change, core::mem::replace(&mut self.best, trial));
            } else {
                self.log.record_rejected(change, trial);
            }
        }
    }

    async fn widen(&mut self, shapes: &[PlanChange]) {
        let mut too_large = self.log.smallest_abandoned_size().unwrap_or(u64::MAX);
        let widenings = if self.usage.is_tiled() { &TILED_WIDENINGS[..] } else { &WIDENINGS };
        for &change in widenings.iter().chain(shapes) {
            if !self.best.can_widen() {
                break;
            }
            let (is_size, size) = (matches!(change, PlanChange::Size(_)), self.best.plan.with(change).size());
            if !self.best.may_gain_by(change) || is_size && size >= too_large {
                continue;
            }
            let Some(trial) = self.attempt(change).await else { continue };
            let is_too_much = trial.outcome == TrialOutcome::TooLong
                || matches!(trial.fault, Some((FaultKind::OutOfBounds, _)));
            if trial.widens(&self.best) {
                self.best = trial;
            } else if is_too_much && is_size {
                too_large = size;
                self.log.record_abandoned(change, trial);
            } else {
                self.log.record_rejected(change, trial);
            }
        }
    }

    /// Tries the best plan with a change, unless that launch has been tried or the budget is spent.
    async fn attempt(&mut self, change: PlanChange) -> Option<TrialResult> {
        self.pace.report(self.runner.spent, BUDGET);
        let plan = self.best.plan.with(change);
        let launch = launch(self.kernel, self.usage, &plan);
        self.pace.spend(launch.args.len()).await;
        if self.tried.contains(&launch) {
            return None;
        } else if self.runner.spent >= BUDGET {
            self.log.is_out_of_budget = true;
            return None;
        }
        self.tried.push(launch.clone());
        Some(self.runner.trial(plan, launch).await)
    }
}
