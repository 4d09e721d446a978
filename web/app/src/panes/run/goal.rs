//! Taking the machine to a goal in slices, between which the page gets its turns.

use std::ops::ControlFlow;

use leptos::{prelude::*, task::spawn_local};
use ptxplore_core::sim::{Machine, Status, Until, WarpId, WriteSearch};

use super::runner::{Finding, Runner};
use crate::{
    editor::next_turn,
    jobs::SLICE_MS,
    model::run::search::{Outcome, Search},
};

/// The clock is read after this many steps. Work on tiles counts as more.
const STEPS_PER_BURST: u64 = 512;
/// Milliseconds between two redraws.
const REDRAW_MS: f64 = 250.0;

/// Where a run is headed.
pub enum Goal {
    /// The watched warp's, counting from a step.
    NextInstruction(u64),
    Step(u64),
    Breakpoint(Search),
    /// The last write to the element of this name, before a step. If there is none, the run goes back there.
    Write(Box<WriteSearch>, String, u64),
    End,
}

impl Runner {
    /// Goes some steps towards the goal.
    fn burst(self, machine: &mut Machine, goal: &mut Goal, warp: WarpId) -> Status {
        let step = match goal {
            Goal::NextInstruction(since) => {
                return machine.run(Until::WarpSteps { warp, since: *since }, STEPS_PER_BURST);
            }
            Goal::Step(step) => return machine.run(Until::Step(*step), STEPS_PER_BURST),
            Goal::End => return machine.run(Until::End, STEPS_PER_BURST),
            Goal::Breakpoint(search) => match search.advance(machine, STEPS_PER_BURST) {
                Outcome::Other(status) => return status,
                Outcome::Found(stop) => {
                    self.stops.write_value().push(stop.instruction);
                    self.warp.set(stop.warp);
                    stop.step
                }
            },
            Goal::Write(search, name, end) => match search.advance(machine, STEPS_PER_BURST) {
                ControlFlow::Continue(()) => return Status::Running,
                ControlFlow::Break(Some(hit)) => {
                    let step = hit.step + 1;
                    self.warp.set(hit.site.warp);
                    self.finding.set(Some(Finding::Hit("last write", hit)));
                    step
                }
                ControlFlow::Break(None) => {
                    self.finding.set(Some(Finding::Nothing(format!("No thread has written `{name}`."))));
                    *end
                }
            },
        };
        machine.rewind(step);
        *goal = Goal::Step(step);
        Status::Running
    }

    /// It takes the place of any goal before it.
    pub fn run_to(self, mut goal: Goal) {
        let (warp, is_busy) = (self.warp.get(), self.explorer.running.is_busy);
        let mut slice = move || {
            let (mut machine, deadline) = (self.machine.write_untracked(), js_sys::Date::now() + SLICE_MS);
            loop {
                let status =
                    machine.as_mut().map_or(Status::Reached, |machine| self.burst(machine, &mut goal, warp));
                if status != Status::Running || js_sys::Date::now() >= deadline {
                    return status;
                }
            }
        };
        *self.goal_number.write_value() += 1;
        let (goal_number, first) = (self.goal_number.get_value(), slice());
        if first != Status::Running {
            return self.arrive(first);
        }
        is_busy.set(true);
        spawn_local(async move {
            let mut drawn = 0.0;
            loop {
                next_turn().await;
                if self.goal_number.try_get_value() != Some(goal_number) || !is_busy.get_untracked() {
                    return;
                }
                match slice() {
                    Status::Running if js_sys::Date::now() < drawn + REDRAW_MS => {}
                    Status::Running => {
                        self.machine.notify();
                        drawn = js_sys::Date::now();
                    }
                    status => return untrack(|| self.arrive(status)),
                }
            }
        });
    }
}
