//! Running trial launches with oversized buffers, to see how they end and how much memory they touch.
//!
//! The kernel is lowered again only if the buffers move, since most plans differ only in numbers and contents.

use alloc::{collections::BTreeMap, vec::Vec};

use super::{
    coverage::LoopCoverage,
    plan::LaunchPlan,
    trial::{TrialOutcome, TrialResult, WarningClass},
};
use crate::{
    sim::{
        Argument, Buffer, Fault, FaultKind, Fill, Launch, Options, Space,
        effort::{BYTES_PER_EFFORT, EFFORT_TO_LOWER},
        hazards::Checker,
        launch::RANDOM_INTEGERS,
        limits::MAX_SHARED_BYTES,
        memory::DeviceMemory,
        program::{Action, Program},
        run::{Scratch, State, block_start_effort, step_effort},
        setup::{find_kernel, pass_arguments, prepare},
    },
    syntax::{Module, ast::Function},
    task::Pace,
};

/// The total elements of a trial's buffers, and the minimum for each.
const SPARE_ELEMENTS: u64 = 1 << 19;
const MIN_SPARE_ELEMENTS: u64 = 1 << 12;

/// The length of a buffer when the trial did not finish, so that its use is unknown: after a fault,
/// and after too much effort.
const DEFAULT_LEN: u64 = 1024;
const MOST_UNMEASURED: u64 = 1 << 16;

/// A trial is stopped after this much effort.
const MAX_TRIAL_EFFORT: usize = 600_000;

/// The instructions whose counters one unit of effort sets up and sums.
const INSTRUCTIONS_PER_EFFORT: usize = 16;

pub(super) struct TrialRunner<'a> {
    module: Module<'a>,
    kernel: Function<'a>,
    program: Program,
    /// The memory at the start of a trial.
    memory: DeviceMemory,
    /// Those that `memory` has.
    buffers: Vec<Buffer>,
    pace: Pace,
    /// The effort of all trials so far.
    pub spent: usize,
}

impl<'a> TrialRunner<'a> {
    /// A runner for launches of the same kernel as this one, or `None` if it cannot start.
    pub async fn new(module: Module<'a>, launch: &Launch, pace: &Pace) -> Option<Self> {
        let (kernel, launch) = (find_kernel(module, &launch.kernel).ok()?, with_spare_memory(launch));
        let (mut program, memory) = prepare(module, kernel, &launch, pace).await.ok()?;
        if program.has_dynamic_shared {
            program.shared.resize_last(MAX_SHARED_BYTES - program.shared.bytes());
        }
        let buffers = launch.buffers().into_iter().cloned().collect();
        Some(Self { module, kernel, program, memory, buffers, pace: pace.clone(), spent: 0 })
    }

    /// Whether the code has a block-level barrier.
    pub fn has_barrier(&self) -> bool {
        self.program.ops.iter().any(|op| matches!(op.action, Action::Barrier { .. }))
    }

    pub async fn trial(&mut self, plan: LaunchPlan, mut launch: Launch) -> TrialResult {
        if self.load(&launch).await.is_none() {
            return untried(plan, launch);
        }
        let Ok(mut state) = State::new(&self.program, self.memory.clone()) else {
            return untried(plan, launch);
        };
        state.log.high_water_marks = Some(BTreeMap::new());
        let coverage = self.run(&mut state).await;

        let (fault, (warning_class, warning)) =
            (state.fault.as_deref(), WarningClass::of(&state.log.warnings));
        let changes_buffers = self.fit_memory(&mut launch, &state);
        let has_effect = changes_buffers || !state.log.printed.is_empty() || launch.buffers().is_empty();
        let outcome = match fault {
            Some(Fault { kind: FaultKind::Limit, .. }) => TrialOutcome::TooLong,
            Some(Fault { kind: FaultKind::Unsupported, .. }) => TrialOutcome::Unsupported,
            Some(fault) => {
                let reached = state.log.profiles.iter().filter(|profile| profile.executions > 0).count();
                TrialOutcome::Faults(reached, state.warp(fault.site.warp).map_or(0, |warp| warp.steps))
            }
            None if !state.is_finished() => TrialOutcome::TooLong,
            None if has_effect || warning_class.is_sync_hazard() => TrialOutcome::Finishes,
            None => TrialOutcome::ChangesNothing,
        };
        let place = |fault: &Fault| (fault.kind, fault.site.line);
        let high_water_marks = state.log.high_water_marks.iter().flatten();
        TrialResult {
            plan,
            launch,
            outcome,
            warning_class,
            fault: fault.map(place),
            warning: warning.map(place),
            uncovered: coverage.uncovered(&self.program, &state.log.profiles),
            single_iteration_loops: coverage.single_iteration_loops(&self.program, &state.log.profiles),
            shared_bytes: high_water_marks
                .filter(|((space, _), _)| *space == Space::Shared)
                .map(|(_, bytes)| bytes)
                .sum(),
        }
    }

    async fn load(&mut self, least: &Launch) -> Option<()> {
        let launch = with_spare_memory(least);
        let (buffers, mut effort) = (launch.buffers(), self.program.ops.len() / INSTRUCTIONS_PER_EFFORT);
        if !buffers
            .iter()
            .map(|it| (&it.name, it.size()))
            .eq(self.buffers.iter().map(|it| (&it.name, it.size())))
        {
            let spent = self.spent + self.program.ops.len() * EFFORT_TO_LOWER;
            *self = Self { spent, ..Self::new(self.module, least, &self.pace).await? };
        }
        launch.check_fit(self.kernel).ok()?;
        self.program.cluster = launch.cluster_shape(self.kernel).ok()?;
        (self.program.grid, self.program.block) = (launch.grid, launch.block);
        for (index, (buffer, loaded)) in buffers.into_iter().zip(&mut self.buffers).enumerate() {
            if loaded != buffer {
                buffer.write_all(self.memory.bytes_mut(Space::Global, index), &self.pace).await;
                loaded.clone_from(buffer);
            }
            // A trial copies each buffer that it writes.
            effort += buffer.size() as usize / BYTES_PER_EFFORT + buffer.stored.len();
        }
        pass_arguments(self.kernel, &launch, &mut self.memory);
        self.spent += effort;
        self.pace.spend(effort).await;
        Some(())
    }

    /// Runs to the end, or until the trial has had its share of effort.
    async fn run(&mut self, state: &mut State) -> LoopCoverage {
        let (program, options, mut checker) = (&self.program, Options::default(), Checker::default());
        let (mut coverage, mut scratch) = (LoopCoverage::new(program), Scratch::new(program));
        let (mut spent, mut started, to_start) = (0, 0, block_start_effort(program));
        while let Some((warp, pc)) = state.next().map(|(warp, path)| (warp, path.pc))
            && spent < MAX_TRIAL_EFFORT
        {
            let (printed, before) = (state.log.printed.len(), state.effort);
            coverage.note(warp, pc);
            state.step(program, &options, &mut scratch);
            checker.observe(program, state, state.steps - 1, &scratch.events);
            let effort = step_effort(program, &program.ops[pc])
                + (state.effort - before) as usize
                + (state.log.printed.len() - printed)
                + (state.started() - started) as usize * to_start;
            (spent, started) = (spent + effort, state.started());
            self.pace.spend(effort).await;
        }
        self.spent += spent;
        coverage
    }

    /// Cuts a launch's memory down to what its run touched, and says whether the run changed a buffer.
    fn fit_memory(&self, launch: &mut Launch, state: &State) -> bool {
        let reach =
            |place| state.log.high_water_marks.as_ref().and_then(|all| all.get(&place)).copied().unwrap_or(0);
        let (before, after) = (self.memory.segment(Space::Global), state.memory.segment(Space::Global));
        let (is_whole, mut has_changed) = (state.is_finished() && state.fault.is_none(), false);
        for (index, buffer) in launch.buffers_mut().into_iter().enumerate() {
            let least = match buffer.fill {
                // The real run goes on where the trial had to stop.
                _ if !state.is_finished() && state.fault.is_none() => {
                    self.buffers[index].len.min(MOST_UNMEASURED)
                }
                _ if !is_whole => DEFAULT_LEN,
                // Random integers depend on the length, up to this bound.
                Fill::Random { .. } if !buffer.element_type.is_float() => RANDOM_INTEGERS,
                _ => 1,
            };
            let touched = reach((Space::Global, before.layout.extents[index].address));
            buffer.len = touched.div_ceil(buffer.element_type.size() as u64).max(least).max(buffer.len);
            let [old, new] = [before, after].map(|memory| &memory.contents[index].bytes[..touched as usize]);
            has_changed = has_changed || old != new;
        }
        cut_contents(launch);
        let (address, spare) = self.program.dynamic_shared();
        launch.shared_bytes = if is_whole { reach((Space::Shared, address)) } else { spare } as u32;
        has_changed
    }
}

pub(super) fn untried(plan: LaunchPlan, mut launch: Launch) -> TrialResult {
    launch.buffers_mut().into_iter().for_each(|buffer| buffer.len = buffer.len.max(DEFAULT_LEN));
    cut_contents(&mut launch);
    TrialResult::unstarted(plan, launch)
}

fn with_spare_memory(launch: &Launch) -> Launch {
    let spare = (SPARE_ELEMENTS / (launch.buffers().len() as u64).max(4)).max(MIN_SPARE_ELEMENTS);
    let mut launch = launch.clone();
    launch.buffers_mut().into_iter().for_each(|buffer| buffer.len = buffer.len.max(spare));
    launch
}

/// Drops the values and pointers that lie past their buffers' ends, and lets each buffer reach the pointers into it.
fn cut_contents(launch: &mut Launch) {
    let mut reached = BTreeMap::new();
    for buffer in launch.buffers_mut() {
        let (len, size) = (buffer.len as usize, buffer.size());
        buffer.stored.retain(|member| u64::from(member.offset) + member.value.size() <= size);
        if let Fill::Values(values) = &mut buffer.fill {
            values.truncate(len);
        }
        for member in &buffer.stored {
            if let Argument::Pointer { buffer, byte_offset } = &member.value {
                let furthest = reached.entry(buffer.clone()).or_insert(0);
                *furthest = *byte_offset.max(furthest);
            }
        }
    }
    for buffer in launch.buffers_mut() {
        let furthest = reached.get(&buffer.name).copied().unwrap_or(0);
        buffer.len = buffer.len.max(furthest.div_ceil(buffer.element_type.size() as u64));
    }
}
