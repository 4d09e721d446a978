//! Which warp runs next, and when another cluster starts.
//!
//! Warps run round-robin. One cluster runs at a time, and another starts early if the running ones seem to wait
//! for it.

use alloc::{format, sync::Arc};

use super::{
    cluster::Cluster,
    context::Activity,
    livelock::LoopWatch,
    stall::Surroundings,
    state::{State, Turn},
    step::Scratch,
    warp::Warp,
};
use crate::{
    limits::MAX_STEPS,
    sim::{
        FaultKind, Options,
        fault::RunResult,
        lanes::first_lane,
        limits::{EFFORT_PER_COUNTED_STEP, MAX_HISTORY_BYTES, MAX_RESIDENT_BYTES, MAX_STEPS_OF_A_BLOCK},
        program::Program,
    },
};

/// The most steps that a warp takes in a row.
pub(super) const TURN_STEPS: u32 = 1024;
/// After this many steps with nothing to show, what the warps may be waiting for is made to happen.
const PATIENCE: u64 = 1 << 17;
/// The memory for keeping the first finished clusters, so that they can still be inspected.
const KEPT_CLUSTERS_BYTES: usize = MAX_HISTORY_BYTES / 4;

/// How a warp's turn ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TurnEnd {
    Worked,
    /// It sleeps, or is blocked on an mbarrier. That may be a part of a polling loop.
    Paused,
    Spinning,
}

/// When the things last happened that show whether the running clusters get anywhere.
#[derive(Clone, Debug, Default)]
pub(super) struct Progress {
    /// The consecutive turns that ended with a spinning warp.
    idle_turns: usize,
    /// The step at which a cluster last started or ended.
    start_or_end: u64,
    /// The step of the last write, or of the last start or end.
    write: u64,
    poll: u64,
    /// The step at which operations were last hurried.
    hurry: u64,
    /// The counted steps at the last end of a cluster.
    end: u64,
    pub loops: LoopWatch,
}

impl Progress {
    pub fn note(&mut self, activity: Activity, now: u64) {
        if activity.writes {
            self.write = now;
            self.loops.change = if activity.repeats { self.loops.change } else { now };
        }
        if activity.polls_global {
            self.poll = now;
        }
    }
}

impl State {
    pub(super) fn next_turn(
        &mut self,
        program: &Program,
        options: &Options,
        scratch: &mut Scratch,
        end: TurnEnd,
    ) -> RunResult {
        // A cluster that has not started may yet change memory.
        let is_stuck = self.is_livelocked(program);
        if is_stuck && !self.start_cluster(program) && self.started == self.placement.cluster_count() {
            return Err(self.livelock(program));
        }
        let Turn { cluster: position, rank, warp, .. } = self.turn;
        let (cluster, warps) = (&mut self.running[position], program.warps_per_block());
        for idle_turns in [&mut self.progress.idle_turns, &mut cluster.stall.idle_turns] {
            *idle_turns =
                if end == TurnEnd::Worked { 0 } else { *idle_turns + usize::from(end == TurnEnd::Spinning) };
        }
        let is_overdue = self.steps - self.progress.write.max(self.progress.hurry) > PATIENCE;
        let is_spinning = is_overdue
            || end == TurnEnd::Spinning
                && cluster.stall.idle_turns > cluster.warps().filter(|it| it.can_run()).count();
        if is_spinning {
            (cluster.stall.idle_turns, self.progress.hurry) = (0, self.steps);
        }
        let (seen, mut activity) = (scratch.events.len(), Activity::default());
        let (device, log, events) = (&mut self.memory, &mut self.log, &mut scratch.events);
        let outcome = cluster
            .go_on(&mut Surroundings { program, device, log, events, activity: &mut activity }, is_spinning);
        self.effort += activity.effort as u64;
        self.observe_step(program, options, &mut scratch.events[seen..]);
        outcome?;

        let mut first = rank * warps + warp + 1;
        if self.running[position].is_done() {
            self.retire(position, options);
            first = 0;
        }
        if self.running.is_empty() || self.awaits_another_cluster(program) {
            while self.start_cluster(program) && program.is_cooperative {}
        }
        // Every running cluster has a warp that can run.
        let mut position = position;
        while !self.running.is_empty() {
            position %= self.running.len();
            if let Some(later) = self.running[position].warps().skip(first).position(Warp::can_run) {
                let (rank, warp) = ((first + later) / warps, (first + later) % warps);
                self.turn = Turn { cluster: position, rank, warp, steps: 0 };
                break;
            }
            (position, first) = (position + 1, 0);
        }
        Ok(())
    }

    fn awaits_another_cluster(&self, program: &Program) -> bool {
        let Progress { idle_turns, start_or_end, write, poll, .. } = self.progress;
        let warps = self.running.len() * self.placement.blocks_per_cluster() * program.warps_per_block();
        // A long loop without polls is probably honest work, which more clusters would only keep from ending.
        let patience = PATIENCE.saturating_mul(4u64.saturating_pow(self.running.len() as u32 - 1));
        idle_turns > warps
            || poll > start_or_end && self.steps - start_or_end > PATIENCE
            || self.steps - write > patience
    }

    /// Starts the next cluster, if there is one and it fits beside those that run.
    pub(super) fn start_cluster(&mut self, program: &Program) -> bool {
        let has_room = self.running.is_empty()
            || self.reserved + Cluster::initial_bytes(program) <= MAX_RESIDENT_BYTES / 2;
        if self.started == self.placement.cluster_count() || !has_room {
            return false;
        }
        let cluster = Cluster::new(program, self.started);
        self.reserved += cluster.reserved;
        self.running.push(cluster);
        self.started += 1;
        (self.progress.idle_turns, self.progress.start_or_end, self.progress.write) =
            (0, self.steps, self.steps);
        self.progress.loops.change = self.steps;
        true
    }

    /// Notes that a cluster has ended, or that a running one has taken its work.
    pub(super) fn note_end(&mut self) {
        (self.progress.start_or_end, self.progress.write) = (self.steps, self.steps);
        (self.progress.end, self.progress.loops.change) = (self.counted_steps(), self.steps);
    }

    fn retire(&mut self, position: usize, options: &Options) {
        let cluster = self.running.remove(position);
        self.reserved -= cluster.reserved;
        self.note_end();
        if self.finished_bytes > KEPT_CLUSTERS_BYTES || !options.keep_history {
            self.finished_bytes -= self.finished.pop().map_or(0, |latest| latest.bytes());
        }
        self.finished_bytes += cluster.bytes();
        self.finished.push(Arc::new(cluster));
    }

    fn counted_steps(&self) -> u64 {
        self.steps + self.effort / EFFORT_PER_COUNTED_STEP
    }

    /// The steps until a limit is reached.
    #[inline]
    pub(super) fn steps_left(&self, options: &Options) -> u64 {
        let of_block = MAX_STEPS_OF_A_BLOCK.saturating_sub(self.counted_steps() - self.progress.end);
        let of_run = options.most_steps.saturating_sub(self.steps);
        if options.most_steps == MAX_STEPS { of_run.min(of_block) } else { of_run }
    }

    #[inline]
    pub(super) fn check_steps(&self, program: &Program, options: &Options) -> RunResult {
        if self.steps_left(options) == 0 { self.check_finished(program) } else { Ok(()) }
    }

    #[cold]
    fn check_finished(&self, program: &Program) -> RunResult {
        let Some((id, path)) = self.next() else { return Ok(()) };
        let site = program.site(path.pc, id.block, 32 * id.warp as usize + first_lane(path.lanes));
        let mut fault =
            site.fault(FaultKind::Limit, &format!("is still running after {} steps, the limit", self.steps));
        fault.notes = self.running[self.turn.cluster].whereabouts(program);
        Err(fault.with_help("A loop may never end, or the launch may be too large to interpret."))
    }
}
