//! Everything that changes in a run, and one step of it.

use alloc::{boxed::Box, format, sync::Arc, vec, vec::Vec};

use super::{
    cluster::Cluster,
    context::{Activity, Context, Origin},
    log::Log,
    schedule::{Progress, TURN_STEPS, TurnEnd},
    step::{OperandBuffers, Scratch, Step},
    warp::{Path, Wait, Warp},
};
use crate::sim::{
    Fault, LaunchError, Options, Profile, WarpId, fault::RunResult, limits::MAX_RESIDENT_BYTES,
    memory::DeviceMemory, placement::Placement, program::Program,
};

/// The warp that runs.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Turn {
    /// An index into the running clusters.
    pub cluster: usize,
    pub rank: usize,
    pub warp: usize,
    /// The steps that it has taken in a row.
    pub steps: u32,
}

/// A copy is a checkpoint.
#[derive(Clone, Debug)]
pub(in crate::sim) struct State {
    pub steps: u64,
    /// What the steps have cost beyond plain ones.
    pub effort: u64,
    pub fault: Option<Box<Fault>>,
    pub memory: DeviceMemory,
    pub log: Log,
    pub(super) placement: Placement,
    /// In the order of their indices.
    pub(super) running: Vec<Cluster>,
    /// The first clusters to finish, and the latest.
    pub(super) finished: Vec<Arc<Cluster>>,
    pub(super) finished_bytes: usize,
    /// The clusters that have started or been cancelled.
    pub(super) started: u32,
    /// The memory that the running clusters have reserved.
    pub(super) reserved: usize,
    pub(super) turn: Turn,
    pub(super) progress: Progress,
}

impl State {
    pub fn new(program: &Program, memory: DeviceMemory) -> Result<Self, LaunchError> {
        if Cluster::initial_bytes(program) > MAX_RESIDENT_BYTES {
            let whose = if program.placement().blocks_per_cluster() > 1 { "cluster" } else { "block" };
            return Err(LaunchError::new(format!(
                "a {whose}'s registers and stacks would take over {MAX_RESIDENT_BYTES} bytes, the limit"
            )));
        }
        let mut state = Self {
            steps: 0,
            effort: 0,
            fault: None,
            memory,
            log: Log { profiles: vec![Profile::default(); program.ops.len()], ..Log::default() },
            placement: program.placement(),
            running: Vec::new(),
            finished: Vec::new(),
            finished_bytes: 0,
            started: 0,
            reserved: 0,
            turn: Turn::default(),
            progress: Progress::default(),
        };
        state.start_cluster(program);
        Ok(state)
    }

    pub fn is_finished(&self) -> bool {
        self.running.is_empty()
    }

    fn running_cluster(&self, index: u32) -> Option<&Cluster> {
        let position = self.running.binary_search_by_key(&index, |cluster| cluster.index).ok()?;
        Some(&self.running[position])
    }

    /// A block's cluster, if it runs or is still kept, and the block's rank there.
    pub fn cluster_of(&self, block: u32) -> Option<(&Cluster, usize)> {
        let (index, rank) = self.placement.cluster_and_rank(block);
        let finished = || self.finished.iter().rev().map(|it| &**it).find(|cluster| cluster.index == index);
        Some((self.running_cluster(index).or_else(|| (index < self.started).then(finished)?)?, rank))
    }

    pub fn warp(&self, id: WarpId) -> Option<&Warp> {
        let (cluster, rank) = self.cluster_of(id.block)?;
        cluster.blocks[rank].warps.get(id.warp as usize)
    }

    pub fn running_warp(&self, id: WarpId) -> Option<&Warp> {
        let (index, rank) = self.placement.cluster_and_rank(id.block);
        self.running_cluster(index)?.blocks[rank].warps.get(id.warp as usize)
    }

    pub fn is_done(&self, id: WarpId) -> bool {
        self.placement.cluster_and_rank(id.block).0 < self.started
            && self.running_warp(id).is_none_or(|warp| warp.live == 0)
    }

    /// The warp whose turn it is, and its path that runs next.
    #[inline]
    pub fn next(&self) -> Option<(WarpId, &Path)> {
        let Turn { cluster, rank, warp, .. } = self.turn;
        let block = &self.running.get(cluster).filter(|_| self.fault.is_none())?.blocks[rank];
        Some((WarpId::new(block.index, warp as u32), block.warps[warp].current()?))
    }

    /// The number of blocks that have started or been cancelled.
    pub fn started(&self) -> u32 {
        self.started * self.placement.blocks_per_cluster() as u32
    }

    /// The number of blocks whose clusters have ended or been cancelled.
    pub fn ended(&self) -> u32 {
        self.started() - (self.running.len() * self.placement.blocks_per_cluster()) as u32
    }

    /// Runs one instruction of the warp whose turn it is.
    pub fn step(&mut self, program: &Program, options: &Options, scratch: &mut Scratch) {
        scratch.events.clear();
        let (step, warnings) = (self.steps, self.log.warnings.len());
        if let Err(fault) = self.try_step(program, options, scratch) {
            self.fault = Some(fault);
        }
        self.log.warnings[warnings..]
            .iter_mut()
            .chain(self.fault.as_deref_mut())
            .for_each(|it| it.step = step);
    }

    fn try_step(&mut self, program: &Program, options: &Options, scratch: &mut Scratch) -> RunResult {
        let (started, mut activity) = (self.started, Activity::default());
        let outcome = self.execute(program, scratch, &mut activity);
        self.observe_step(program, options, &mut scratch.events);
        self.effort += activity.effort as u64;
        self.progress.note(activity, self.steps);
        if self.started != started {
            self.note_end();
        }
        let sleeps = outcome?;

        let cluster = &mut self.running[self.turn.cluster];
        if activity.writes || activity.reads_global {
            cluster.stall.end();
        }
        let warp = &mut cluster.blocks[self.turn.rank].warps[self.turn.warp];
        let is_idle = core::mem::take(&mut warp.is_spinning) && warp.lanes_in_state(Wait::Ready) == 0;
        warp.select_path();
        self.turn.steps += 1;
        if is_idle || sleeps || !warp.can_run() || self.turn.steps == TURN_STEPS {
            let is_paused =
                sleeps || warp.path_where(|wait| matches!(wait, Wait::ForMbarrier { .. })).is_some();
            let end = match (is_idle, is_paused) {
                (true, _) => TurnEnd::Spinning,
                (_, true) => TurnEnd::Paused,
                _ => TurnEnd::Worked,
            };
            self.next_turn(program, options, scratch, end)?;
        }
        self.check_steps(program, options)
    }

    /// Takes the path that runs next out of its warp.
    #[inline]
    pub(super) fn begin_step<'a>(
        &'a mut self,
        program: &'a Program,
        scratch: &'a mut Scratch,
        activity: &'a mut Activity,
    ) -> Option<(Step<'a>, &'a mut OperandBuffers, &'a mut Progress)> {
        let Turn { rank, warp, .. } = self.turn;
        let cluster = &mut self.running[self.turn.cluster];
        let block = &mut cluster.blocks[rank];
        let (path, id) = (block.warps[warp].paths.pop()?, WarpId::new(block.index, warp as u32));
        let origin = Origin { warp: id, rank, lanes: path.lanes, pc: path.pc, operation: None };
        let Scratch { operands, footprints, locations, events } = scratch;
        let (device, memories, log) = (&mut self.memory, &mut cluster.memories, &mut self.log);
        let step = Step {
            program,
            op: &program.ops[path.pc],
            now: self.steps,
            id,
            path,
            lanes: path.lanes,
            context: Context { program, origin, device, memories, log, events, activity },
            warp: &mut block.warps[warp],
            queue: &mut cluster.queue,
            footprints,
            locations,
            started_clusters: &mut self.started,
            reserved: [&mut self.reserved, &mut cluster.reserved],
            may_release_others: false,
            may_release_cluster: false,
            may_release_warpgroup: false,
            whole_arrival: None,
            ends_turn: false,
        };
        Some((step, operands, &mut self.progress))
    }

    /// Runs the instruction, and releases whoever waited for it. Returns whether the warp gives up its turn.
    #[inline]
    fn execute(
        &mut self,
        program: &Program,
        scratch: &mut Scratch,
        activity: &mut Activity,
    ) -> RunResult<bool> {
        let Some((mut step, operands, _)) = self.begin_step(program, scratch, activity) else {
            return Ok(false);
        };
        let (origin, outcome, whole_arrival) = (step.context.origin, step.run(operands), step.whole_arrival);
        let Step { may_release_others, may_release_cluster, may_release_warpgroup, ends_turn, .. } = step;
        self.steps += 1;
        outcome?;
        let (cluster, events) = (&mut self.running[self.turn.cluster], &mut scratch.events);
        let block = &mut cluster.blocks[origin.rank];
        if may_release_warpgroup {
            let (device, memories, log) = (&mut self.memory, &mut cluster.memories, &mut self.log);
            let mut context = Context { program, origin, device, memories, log, events, activity };
            block.release_warpgroup(&mut cluster.queue, &mut context)?;
        }
        if let Some(arrival) = whole_arrival {
            block.arrive(program, origin, arrival, events);
        }
        if may_release_others {
            block.complete_waits(program, origin, events);
        }
        if may_release_cluster {
            cluster.advance_barrier(program, origin, events);
            cluster.retry_allocations();
        }
        if activity.advances_mbarrier {
            cluster.wake_on_mbarriers(program, events);
        }
        Ok(ends_turn)
    }

    /// Estimates the memory that a clone takes, leaving out what it shares with an earlier one.
    pub fn unshared_bytes(&self, earlier: &Self) -> usize {
        let latest = self.finished.last().map_or(0, |cluster| cluster.bytes());
        let log = size_of_val(&self.log.profiles[..]) + self.log.printed.len();
        let clusters =
            self.running.iter().map(Cluster::bytes).sum::<usize>() + 8 * self.finished.len() + latest;
        log + clusters + self.memory.unshared_bytes(&earlier.memory)
    }
}
