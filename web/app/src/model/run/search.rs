//! Running to a breakpoint.
//!
//! A breakpoint stops the watched warp. One that only other warps reach stops the first of them. Which it is shows only
//! later in the run, so the search notes such stops, and goes back to one.

use std::collections::HashSet;

use ptxplore_core::{
    sim::{Machine, Status, Until, WarpId},
    syntax::NodeId,
};

#[derive(Clone, Copy, Debug)]
pub struct Stop {
    pub step: u64,
    pub warp: WarpId,
    pub instruction: NodeId,
}

pub struct Search {
    /// In text order.
    breakpoints: Vec<NodeId>,
    /// Those that have stopped this run before. They stop no other warp.
    familiar: Vec<NodeId>,
    watched: WarpId,
    /// The first step that counts, unless the run is yet to be shown at its start.
    start: Option<u64>,
    since: u64,
    /// The first stop of another warp at each breakpoint, in order.
    others: Vec<Stop>,
    passed: HashSet<(WarpId, NodeId)>,
}

/// How a search stands after some steps.
pub enum Outcome {
    /// The machine may be past it.
    Found(Stop),
    Other(Status),
}

impl Search {
    pub fn new(breakpoints: Vec<NodeId>, familiar: Vec<NodeId>, watched: WarpId, start: Option<u64>) -> Self {
        let since = start.unwrap_or(0);
        Self { breakpoints, familiar, watched, start, since, others: Vec::new(), passed: HashSet::new() }
    }

    pub fn advance(&mut self, machine: &mut Machine, budget: u64) -> Outcome {
        let status =
            machine.run(Until::AnyBreakpoint { instructions: &self.breakpoints, since: self.since }, budget);
        let found = match status {
            Status::Reached => self.consider(machine),
            Status::Running if self.others.is_empty() || machine.warp(self.watched).next.is_some() => None,
            _ => self.others.first().copied(),
        };
        found.map_or(
            Outcome::Other(if status == Status::Reached { Status::Running } else { status }),
            Outcome::Found,
        )
    }

    fn consider(&mut self, machine: &Machine) -> Option<Stop> {
        self.since = machine.steps() + 1;
        let warp = machine.next_warp()?;
        let view = machine.warp(warp);
        let stop = Stop { step: machine.steps(), warp, instruction: view.next? };
        if warp != self.watched {
            let is_known = |other: &Stop| other.instruction == stop.instruction;
            if !self.familiar.contains(&stop.instruction) && !self.others.iter().any(is_known) {
                self.others.push(stop);
            }
            if self.others.iter().any(|other| other.warp == warp) {
                self.passed.insert((warp, stop.instruction));
            }
            return None;
        }
        // The run was shown stopped at this very instruction.
        if self.start.is_some_and(|start| view.last.is_none_or(|last| last.step < start)) {
            return None;
        }
        // A warp that came this way too is merely ahead of the watched one.
        let mut elsewhere =
            self.others.iter().filter(|other| !self.passed.contains(&(other.warp, stop.instruction)));
        Some(elsewhere.next().copied().unwrap_or(stop))
    }
}
