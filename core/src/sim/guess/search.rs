//! Choosing among the plans: first one that works, and then the one that shows the most.

use alloc::{vec, vec::Vec};

use super::{
    Guess,
    arguments::arguments,
    caveats::Caveats,
    plan::{Change, Plan, REPAIRS, WIDENINGS},
    rig::{Rig, untried},
    trial::{Ending, Trial},
    usage::Usage,
};
use crate::{
    sim::{FaultKind, Launch},
    syntax::{Module, ast::Function},
    task::Pace,
};

/// No trial starts once this much effort is spent, since someone waits for the guess.
const BUDGET: usize = 1_200_000;

struct Search<'a> {
    kernel: Function<'a>,
    usage: &'a Usage,
    rig: Rig<'a>,
    pace: Pace,
    tried: Vec<Launch>,
    best: Trial,
    caveats: Caveats,
}

pub(super) async fn search(module: Module<'_>, kernel: Function<'_>, usage: &Usage, pace: &Pace) -> Guess {
    let (plan, shapes) = Plan::first(kernel, usage);
    let first = launch(kernel, usage, &plan);
    let Some(mut rig) = Rig::new(module, &first, &pace.stage(0.0..0.3)).await else {
        return Caveats::default().finish(untried(plan, first));
    };
    let best = rig.trial(plan, first.clone()).await;
    let (pace, caveats) = (pace.stage(0.3..1.0), Caveats::default());
    let mut search = Search { kernel, usage, rig, pace, tried: vec![first], best, caveats };
    search.repair(&shapes).await;
    search.widen(&shapes).await;
    search.caveats.has_body_parameters = search.rig.has_body_parameters();
    search.caveats.finish(search.best)
}

fn launch(kernel: Function<'_>, usage: &Usage, plan: &Plan) -> Launch {
    let args = arguments(kernel, usage, plan);
    Launch { grid: plan.grid, block: plan.block, args, ..Launch::new(kernel.name()) }
}

impl Search<'_> {
    async fn repair(&mut self, shapes: &[Change]) {
        let (mut changes, has_barrier) = ([shapes, &REPAIRS].concat(), self.rig.has_barrier());
        if self.best.ending == Ending::TooLong {
            // The budget has room for few trials this long, so the likeliest cure comes first.
            let plan = self.best.plan;
            let is_cure = |change| {
                matches!(change, Change::Size(_)) && (2..plan.size()).contains(&plan.with(change).size())
            };
            changes.sort_by_key(|&change| !is_cure(change));
        }
        for change in changes {
            if !self.best.needs_repair() {
                break;
            }
            let Some(trial) = self.attempt(change).await else { continue };
            if trial.repairs(&self.best, change, has_barrier) {
                self.caveats.note_left(change, core::mem::replace(&mut self.best, trial));
            } else {
                self.caveats.note_passed_over(change, trial);
            }
        }
    }

    async fn widen(&mut self, shapes: &[Change]) {
        let mut too_large = self.caveats.size_left().unwrap_or(u64::MAX);
        for &change in WIDENINGS.iter().chain(shapes) {
            if !self.best.can_widen() {
                break;
            }
            let (is_size, size) = (matches!(change, Change::Size(_)), self.best.plan.with(change).size());
            if !self.best.may_gain_by(change) || is_size && size >= too_large {
                continue;
            }
            let Some(trial) = self.attempt(change).await else { continue };
            let is_too_much =
                trial.ending == Ending::TooLong || matches!(trial.fault, Some((FaultKind::OutOfBounds, _)));
            if trial.widens(&self.best) {
                self.best = trial;
            } else if is_too_much && is_size {
                too_large = size;
                self.caveats.note_left(change, trial);
            } else {
                self.caveats.note_passed_over(change, trial);
            }
        }
    }

    /// Tries the best plan with a change, unless that launch has been tried or the budget is spent.
    async fn attempt(&mut self, change: Change) -> Option<Trial> {
        self.pace.report(self.rig.spent, BUDGET);
        let plan = self.best.plan.with(change);
        let launch = launch(self.kernel, self.usage, &plan);
        self.pace.spend(launch.args.len()).await;
        if self.tried.contains(&launch) {
            return None;
        } else if self.rig.spent >= BUDGET {
            self.caveats.is_out_of_budget = true;
            return None;
        }
        self.tried.push(launch.clone());
        Some(self.rig.trial(plan, launch).await)
    }
}
