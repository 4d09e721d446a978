//! Which warp runs next, and when another block starts.
//!
//! Warps run round-robin. One block runs at a time, and another starts early if the running ones seem to wait
//! for it.

use alloc::{boxed::Box, format, sync::Arc, vec, vec::Vec};

use super::{
    block::Block,
    log::Log,
    step::{OperandBuffers, Step},
    warp::{Path, Wait, Warp},
};
use crate::sim::{
    Fault, FaultKind, LaunchError, Options, Profile, WarpId,
    fault::RunResult,
    lanes::first_lane,
    limits::{MAX_HISTORY_BYTES, MAX_RESIDENT_BYTES},
    memory::DeviceMemory,
    program::Program,
};

/// The most steps that a warp takes in a row.
const TURN_STEPS: u32 = 1024;
/// If no block starts or ends for this many steps, another starts, since it may be the one awaited.
const STEPS_UNTIL_ANOTHER_BLOCK: u64 = 1 << 17;
/// The memory for keeping the first finished blocks, so that they can still be inspected.
const KEPT_BLOCKS_BYTES: usize = MAX_HISTORY_BYTES / 4;

/// Everything that changes in a run. A copy is a checkpoint.
#[derive(Clone, Debug)]
pub(in crate::sim) struct State {
    pub steps: u64,
    pub fault: Option<Box<Fault>>,
    pub memory: DeviceMemory,
    pub log: Log,
    /// In the order of their indices.
    running: Vec<Block>,
    /// The first blocks to finish, and the latest.
    finished: Vec<Arc<Block>>,
    finished_bytes: usize,
    started: u32,
    /// The memory that the running blocks have reserved.
    reserved: usize,
    /// The current block's index in `running`, and the current warp.
    turn: (usize, usize),
    turn_steps: u32,
    /// The number of consecutive turns that ended with a spinning warp.
    idle_turns: usize,
    last_start_or_end: u64,
}

impl State {
    pub fn new(program: &Program, memory: DeviceMemory, options: &Options) -> Result<Self, LaunchError> {
        if Block::initial_bytes(program) > MAX_RESIDENT_BYTES {
            let message = format!(
                "a block's registers and stacks would take over {MAX_RESIDENT_BYTES} bytes, the limit"
            );
            return Err(LaunchError::new(message));
        }
        let mut state = Self {
            steps: 0,
            fault: None,
            memory,
            log: Log { profiles: vec![Profile::default(); program.ops.len()], ..Log::default() },
            running: Vec::new(),
            finished: Vec::new(),
            finished_bytes: 0,
            started: 0,
            reserved: 0,
            turn: (0, 0),
            turn_steps: 0,
            idle_turns: 0,
            last_start_or_end: 0,
        };
        state.start_block(program, options);
        Ok(state)
    }

    pub fn is_finished(&self) -> bool {
        self.running.is_empty()
    }

    fn running_block(&self, index: u32) -> Option<&Block> {
        self.running
            .binary_search_by_key(&index, |block| block.index)
            .ok()
            .map(|position| &self.running[position])
    }

    pub fn block(&self, index: u32) -> Option<&Block> {
        let finished = || self.finished.iter().rev().map(|block| &**block).find(|block| block.index == index);
        self.running_block(index).or_else(|| (index < self.started).then(finished)?)
    }

    pub fn warp(&self, id: WarpId) -> Option<&Warp> {
        self.block(id.block)?.warps.get(id.warp as usize)
    }

    pub fn running_warp(&self, id: WarpId) -> Option<&Warp> {
        self.running_block(id.block)?.warps.get(id.warp as usize)
    }

    pub fn is_done(&self, id: WarpId) -> bool {
        id.block < self.started && self.running_warp(id).is_none_or(|warp| warp.live == 0)
    }

    /// The warp whose turn it is, and its path that runs next.
    #[inline]
    pub fn next(&self) -> Option<(WarpId, &Path)> {
        let block = self.running.get(self.turn.0).filter(|_| self.fault.is_none())?;
        Some((WarpId::new(block.index, self.turn.1 as u32), block.warps[self.turn.1].current()?))
    }

    /// The number of blocks that have started.
    pub fn started(&self) -> u32 {
        self.started
    }

    /// Runs one instruction of the warp whose turn it is.
    pub fn step(&mut self, program: &Program, options: &Options, values: &mut OperandBuffers) {
        if let Err(fault) = self.try_step(program, options, values) {
            self.fault = Some(fault);
        }
    }

    fn try_step(&mut self, program: &Program, options: &Options, values: &mut OperandBuffers) -> RunResult {
        let (block, warp_index) = (&mut self.running[self.turn.0], self.turn.1);
        let Some(path) = block.warps[warp_index].paths.pop() else { return Ok(()) };
        let mut step = Step {
            program,
            op: &program.ops[path.pc],
            keeps_history: options.keep_history,
            now: self.steps,
            id: WarpId::new(block.index, warp_index as u32),
            path,
            lanes: path.lanes,
            memory: &mut self.memory,
            log: &mut self.log,
            shared: &mut block.shared,
            warp: &mut block.warps[warp_index],
            reserved: [&mut self.reserved, &mut block.reserved],
            may_release_others: false,
            ends_turn: false,
        };
        self.steps += 1;
        step.run(values)?;
        let Step { may_release_others, ends_turn, .. } = step;
        if may_release_others {
            block.complete_waits(program, warp_index);
        }
        let warp = &mut block.warps[warp_index];
        let is_spinning = core::mem::take(&mut warp.is_spinning);
        let is_idle = is_spinning && warp.lanes_in_state(Wait::Ready) == 0;
        warp.select_path();
        self.turn_steps += 1;
        if is_idle || ends_turn || !warp.can_run() || self.turn_steps == TURN_STEPS {
            self.idle_turns = if is_idle { self.idle_turns + 1 } else { 0 };
            self.next_turn(program, options)?;
        }
        if self.steps >= options.most_steps { self.check_unfinished(program) } else { Ok(()) }
    }

    fn next_turn(&mut self, program: &Program, options: &Options) -> RunResult {
        let (mut position, warps) = (self.turn.0, program.warps_per_block());
        let block = &self.running[position];
        let mut first = self.turn.1 + 1;
        if block.is_done() {
            self.retire(position, options);
            first = 0;
        } else if !block.warps.iter().any(Warp::can_run) {
            return Err(block.deadlock(program));
        }
        let is_awaited = self.idle_turns > self.running.len() * warps
            || self.steps - self.last_start_or_end > STEPS_UNTIL_ANOTHER_BLOCK;
        let has_room = self.reserved + Block::initial_bytes(program) <= MAX_RESIDENT_BYTES / 2;
        if self.started < program.blocks() && (self.running.is_empty() || is_awaited && has_room) {
            self.start_block(program, options);
        }
        self.turn_steps = 0;
        // Every running block has a warp that can run.
        while !self.running.is_empty() {
            position %= self.running.len();
            if let Some(warp) = (first..warps).find(|&warp| self.running[position].warps[warp].can_run()) {
                self.turn = (position, warp);
                break;
            }
            (position, first) = (position + 1, 0);
        }
        Ok(())
    }

    fn start_block(&mut self, program: &Program, options: &Options) {
        let block = Block::new(program, self.started, options);
        self.reserved += block.reserved;
        self.running.push(block);
        (self.started, self.idle_turns, self.last_start_or_end) = (self.started + 1, 0, self.steps);
    }

    fn retire(&mut self, position: usize, options: &Options) {
        let mut block = self.running.remove(position);
        self.reserved -= block.reserved;
        self.last_start_or_end = self.steps;
        block.shared.races = None;
        if self.finished_bytes > KEPT_BLOCKS_BYTES || !options.keep_history {
            self.finished_bytes -= self.finished.pop().map_or(0, |latest| latest.bytes());
        }
        self.finished_bytes += block.bytes();
        self.finished.push(Arc::new(block));
    }

    fn check_unfinished(&self, program: &Program) -> RunResult {
        let Some(block) = self.running.get(self.turn.0) else { return Ok(()) };
        let Some(path) = block.warps[self.turn.1].current() else { return Ok(()) };
        let site = program.site(path.pc, block.index, 32 * self.turn.1 + first_lane(path.lanes));
        let fault =
            site.fault(FaultKind::Limit, &format!("is still running after {} steps, the limit", self.steps));
        Err(fault.with_help("A loop may never end, or the launch may be too large to interpret."))
    }

    /// Estimates the memory that a clone takes, leaving out what it shares with an earlier one.
    pub fn unshared_bytes(&self, earlier: &Self) -> usize {
        let latest = self.finished.last().map_or(0, |block| block.bytes());
        let log = size_of_val(&self.log.profiles[..]) + self.log.printed.len();
        let blocks = self.running.iter().map(Block::bytes).sum::<usize>() + 8 * self.finished.len() + latest;
        log + blocks + self.memory.unshared_bytes(&earlier.memory)
    }
}
