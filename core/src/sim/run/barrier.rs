//! A block's barriers, the release of waiting lanes, and deadlock reports.

use alloc::{boxed::Box, format, string::String, vec::Vec};

use super::{
    block::{Arrivals, Block},
    context::Origin,
    step::Step,
    sync_operands::{BARRIER_KIND, SyncOperands},
    taint::Taint,
    warp::{Path, Wait},
};
use crate::sim::{
    Event, EventKind, Fault, FaultKind, Site, SyncObject, WarpId,
    fault::RunResult,
    lanes::{LaneValues, each_lane, first_lane, groups, lanes_where, true_lanes},
    program::{Action, Barrier, Program, ValueSource, WarpOp},
};

const BARRIERS: usize = 16;

/// What a warp brings to a barrier.
#[derive(Clone, Copy)]
pub(super) struct Arrival {
    barrier: usize,
    /// The threads that the barrier is to wait for, or 0 for all.
    threads: u32,
    true_lanes: u32,
}

impl Step<'_> {
    /// The usual case: the whole warp is here, with valid constants. Returns whether it is.
    #[inline]
    pub fn reach_barrier_whole(&mut self) -> bool {
        let constant = |input: usize| match self.op.inputs.get(input) {
            Some(&ValueSource::Constant(value)) => Some(value as u32),
            other => other.is_none().then_some(0),
        };
        if let (Some(barrier), Some(threads), Some(0)) = (constant(0), constant(1), constant(2))
            && (barrier as usize) < BARRIERS
            && threads % 32 == 0
            && self.lanes == self.warp.live
        {
            self.whole_arrival = Some(Arrival { barrier: barrier as usize, threads, true_lanes: 0 });
            self.suspend(Wait::ForLanes);
        }
        self.whole_arrival.is_some()
    }

    pub fn reach_barrier(&mut self, is_aligned: bool, inputs: &[LaneValues]) -> RunResult {
        for lane in each_lane(self.lanes) {
            let (barrier, threads) = (inputs[0][lane] as u32, inputs[1][lane] as u32);
            if barrier as usize >= BARRIERS || threads % 32 != 0 {
                let description = format!("waits at barrier {barrier} for {threads} threads");
                let help = "The barriers are numbered from 0 to 15, and count threads in whole warps of 32.";
                return Err(self.fault(FaultKind::Undefined, 1 << lane, &description).with_help(help));
            }
        }
        self.warn_if_divergent(is_aligned);
        self.wait_with_operands(BARRIER_KIND, inputs);
        Ok(())
    }

    /// Warns if other lanes of the warp wait at another barrier instruction, and either is aligned.
    fn warn_if_divergent(&mut self, is_aligned: bool) {
        let is_divergent = |other: &&Path| {
            let clashes = |it: &Action| matches!(*it, Action::Barrier { is_aligned: is_too, .. } if is_aligned || is_too);
            other.wait == Wait::ForLanes
                && other.pc != self.path.pc
                && clashes(&self.program.ops[other.pc].action)
        };
        let Some(path) = self.warp.paths.iter().find(is_divergent) else { return };
        let other = self.program.site(path.pc, self.id.block, self.thread(first_lane(path.lanes)));
        let (kind, site) = (FaultKind::DivergentBarrier, self.site(first_lane(self.lanes)));
        if self.context.log.is_new_warning(kind, site, Some(other)) {
            let description = format!(
                "reaches a barrier while thread {} of its warp waits at another, on line {}",
                Site::coordinates(other.thread),
                other.line
            );
            let help = "All lanes of a warp must run the same `bar` or `.aligned` instruction. Move it out of the branch, or use `barrier` without `.aligned`.";
            self.context.log.warnings.push(*site.fault(kind, &description).with_help(help).with_other(other));
        }
    }
}

impl Block {
    /// Completes every collective and barrier that no longer waits for a lane of this warp, because the last
    /// one has arrived or exited.
    pub(super) fn complete_waits(&mut self, program: &Program, last: Origin, events: &mut Vec<Event>) {
        let index = last.warp.warp as usize;
        if let Some(sync_operands) = self.warps[index].sync_operands.take() {
            for (key, lanes) in
                groups(self.warps[index].lanes_in_state(Wait::ForLanes), |lane| sync_operands.key(lane))
            {
                if self.warps[index].awaited_lanes(key) & !lanes == 0 {
                    self.complete(program, Origin { lanes, ..last }, &sync_operands, events);
                }
            }
            self.warps[index].sync_operands = Some(sync_operands);
        }
        let warp = &mut self.warps[index];
        if warp.paths.iter().any(|path| path.wait == Wait::ForWarp && path.lanes == warp.live) {
            warp.wake(Wait::ForWarp);
        }
        (0..self.barriers.len()).for_each(|barrier| self.release_if_complete(program, barrier, last, events));
    }

    fn complete(
        &mut self,
        program: &Program,
        origin: Origin,
        sync_operands: &SyncOperands,
        events: &mut Vec<Event>,
    ) {
        let (index, lanes) = (origin.warp.warp as usize, origin.lanes);
        let (warp, first) = (&mut self.warps[index], first_lane(lanes));
        let origin = Origin { pc: sync_operands.pcs[first], ..origin };
        if let Action::Warp { op, .. } = &program.ops[sync_operands.pcs[first]].action {
            // libcu++ lets the lane that `match` picks act for the others, as in the destructor of a pipeline.
            if matches!(op, WarpOp::Sync | WarpOp::MatchAny { .. } | WarpOp::MatchAll { .. }) {
                // A lane that has ended counts as one of them.
                events.push(
                    Origin { lanes: lanes | !warp.live, ..origin }.event(program, EventKind::Converged),
                );
            }
            return warp.release(program, lanes, &sync_operands.results(op, lanes, index));
        }
        let [barrier, threads] = [0, 1].map(|input| sync_operands.inputs[input][first] as u32);
        let true_lanes = true_lanes(&sync_operands.inputs[2]);
        self.arrive(program, origin, Arrival { barrier: barrier as usize, threads, true_lanes }, events);
    }

    /// Counts a warp whose lanes have all come to a barrier.
    pub(super) fn arrive(
        &mut self,
        program: &Program,
        origin: Origin,
        arrival: Arrival,
        events: &mut Vec<Event>,
    ) {
        let (warp, lanes, barrier) =
            (&mut self.warps[origin.warp.warp as usize], origin.lanes, arrival.barrier);
        if self.barriers.len() <= barrier {
            self.barriers.resize(barrier + 1, Arrivals::default());
        }
        let arrivals = &mut self.barriers[barrier];
        arrivals.warps += 1;
        arrivals.expected = arrival.threads / 32;
        arrivals.threads += lanes.count_ones();
        arrivals.true_predicates += (lanes & arrival.true_lanes).count_ones();
        let object = SyncObject::Barrier { block: self.index, number: barrier as u8 };
        events.push(origin.event(program, EventKind::Arrived(object)));
        for path in warp.take(lanes) {
            match program.ops[path.pc].action {
                Action::Barrier { operation: Barrier::Arrive, .. } => {
                    warp.advance(program, path, path.pc + 1)
                }
                _ => warp.add_path(Path { wait: Wait::ForBlock(barrier as u8), ..path }),
            }
        }
    }

    fn awaited_warps(&self, barrier: usize) -> u32 {
        match self.barriers[barrier].expected {
            0 => self.warps.iter().filter(|warp| warp.live != 0).count() as u32,
            expected => expected,
        }
    }

    fn release_if_complete(
        &mut self,
        program: &Program,
        barrier: usize,
        last: Origin,
        events: &mut Vec<Event>,
    ) {
        let arrived = self.barriers[barrier].warps;
        if arrived == 0 || arrived < self.awaited_warps(barrier) {
            return;
        }
        let Arrivals { threads, true_predicates, .. } = core::mem::take(&mut self.barriers[barrier]);
        let object = SyncObject::Barrier { block: self.index, number: barrier as u8 };
        let origin =
            |index: usize| Origin { warp: WarpId { warp: index as u32, ..last.warp }, lanes: 0, ..last };
        events.push(last.event(program, EventKind::Advanced(object)));
        let wait = Wait::ForBlock(barrier as u8);
        for (index, warp) in self.warps.iter_mut().enumerate() {
            while let Some(path) = warp.path_where(|own| own == wait) {
                let result = match program.ops[path.pc].action {
                    Action::Barrier { operation: Barrier::All, .. } => (true_predicates == threads).into(),
                    Action::Barrier { operation: Barrier::Any, .. } => (true_predicates > 0).into(),
                    _ => true_predicates.into(),
                };
                if program.ops[path.pc].outputs.is_empty() {
                    warp.resume(program, path, &[]);
                } else {
                    warp.resume(program, path, &[([result; 32], Taint::NONE)]);
                }
                events.push(origin(index).at(path).event(program, EventKind::Passed(object)));
            }
        }
    }

    pub(super) fn describe_barrier(&self, barrier: u8) -> String {
        let (arrived, awaited) =
            (self.barriers[usize::from(barrier)].warps, self.awaited_warps(barrier.into()));
        format!("at barrier {barrier}, which has {arrived} of the {awaited} warps that it needs")
    }

    /// The fault of a block in which every thread waits.
    #[cold]
    pub(super) fn deadlock(&self, program: &Program) -> Box<Fault> {
        let paths = || {
            self.warps
                .iter()
                .enumerate()
                .flat_map(|(index, warp)| warp.paths.iter().map(move |&path| (index, path)))
        };
        let site =
            |index: usize, path: Path| program.site(path.pc, self.index, 32 * index + first_lane(path.lanes));
        // Report lanes that wait for their own warp first, since they hold up any barrier of the block.
        let Some((index, path)) =
            paths().min_by_key(|&(index, path)| (path.wait, index, first_lane(path.lanes)))
        else {
            return program.site(0, self.index, 0).fault(FaultKind::Deadlock, "cannot go on");
        };
        let warp = &self.warps[index];
        let (description, absent) = match (path.wait, &warp.sync_operands) {
            (Wait::ForBlock(barrier), _) => {
                let description = format!("waits for ever {}", self.describe_barrier(barrier));
                (description, paths().find(|(_, other)| other.wait != path.wait))
            }
            (Wait::ForWarpgroup, _) => {
                let other = paths().find(|&(other, it)| other / 4 == index / 4 && it.wait != path.wait);
                ("waits for ever for the other warps of its warpgroup to commit their `wgmma`".into(), other)
            }
            (wait, sync_operands) => {
                let missing = match sync_operands.as_ref().filter(|_| wait == Wait::ForLanes) {
                    Some(sync_operands) => {
                        let key = sync_operands.key(first_lane(path.lanes));
                        warp.awaited_lanes(key)
                            & !(warp.lanes_in_state(wait)
                                & lanes_where(|lane| sync_operands.key(lane) == key))
                    }
                    None => warp.live & !path.lanes,
                };
                let absent = warp.paths.iter().find(|other| other.lanes & missing != 0);
                let description = format!("waits for ever for the lanes {missing:#010x} of its warp");
                (description, absent.map(|&other| (index, Path { lanes: other.lanes & missing, ..other })))
            }
        };
        let other = absent.map(|(index, path)| site(index, path));
        let elsewhere = |other: Site| {
            format!(", while thread {} waits on line {}", Site::coordinates(other.thread), other.line)
        };
        let description = description + &other.map_or(String::new(), elsewhere);
        let help = match path.wait {
            Wait::ForBlock(barrier) if self.barriers[usize::from(barrier)].expected > 0 => {
                "A barrier with a thread count waits for that many threads, even if some warps have ended."
            }
            Wait::ForWarpgroup => "All four warps of a warpgroup must run the same `wgmma` instructions.",
            _ => {
                "Every thread that a barrier or member mask counts must reach it, with the same number or mask, unless it has ended."
            }
        };
        let mut fault = site(index, path).fault(FaultKind::Deadlock, &description).with_help(help);
        fault.other = other;
        fault
    }
}
