//! Running trial launches with oversized buffers, to see how they end and how much memory they touch.
//!
//! The kernel is lowered once, since plans differ only in sizes, numbers and the buffers' contents.

use alloc::{collections::BTreeMap, vec::Vec};

use super::{
    coverage::LoopCoverage,
    plan::LaunchPlan,
    trial::{TrialOutcome, TrialResult, WarningClass},
};
use crate::{
    sim::{
        Fault, FaultKind, Fill, Launch, Options, Space,
        effort::BYTES_PER_EFFORT,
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

/// The length of a buffer when the trial did not finish, so that its use is unknown.
const DEFAULT_LEN: u64 = 1024;

/// A trial is stopped after this much effort.
const MAX_TRIAL_EFFORT: usize = 400_000;

/// The instructions whose counters one unit of effort sets up and sums.
const INSTRUCTIONS_PER_EFFORT: usize = 16;

pub(super) struct TrialRunner<'a> {
    kernel: Function<'a>,
    program: Program,
    /// The memory at the start of a trial.
    memory: DeviceMemory,
    /// The fill that each buffer in `memory` has.
    fills: Vec<Fill>,
    pace: Pace,
    /// The effort of all trials so far.
    pub spent: usize,
}

impl<'a> TrialRunner<'a> {
    /// A runner for launches with the same parameters and buffers as this one, or `None` if it cannot start.
    pub async fn new(module: Module<'a>, launch: &Launch, pace: &Pace) -> Option<Self> {
        let (kernel, launch) = (find_kernel(module, &launch.kernel).ok()?, with_spare_memory(launch.clone()));
        let (mut program, memory) = prepare(module, kernel, &launch, pace).await.ok()?;
        if program.has_dynamic_shared {
            program.shared.resize_last(MAX_SHARED_BYTES - program.shared.bytes());
        }
        let fills = launch.buffers().into_iter().map(|buffer| buffer.fill.clone()).collect();
        Some(Self { kernel, program, memory, fills, pace: pace.clone(), spent: 0 })
    }

    /// Whether the code has a block-level barrier.
    pub fn has_barrier(&self) -> bool {
        self.program.ops.iter().any(|op| matches!(op.action, Action::Barrier { .. }))
    }

    pub fn has_body_parameters(&self) -> bool {
        !self.program.functions[0].body_parameters.is_empty()
    }

    pub async fn trial(&mut self, plan: LaunchPlan, launch: Launch) -> TrialResult {
        let mut launch = with_spare_memory(launch);
        self.load(&launch).await;
        let Ok(mut state) = State::new(&self.program, self.memory.clone(), &Options::default()) else {
            return untried(plan, launch);
        };
        state.log.high_water_marks = Some(BTreeMap::new());
        let coverage = self.run(&mut state).await;

        let (fault, (warning_class, warning)) =
            (state.fault.as_deref(), WarningClass::of(&state.log.warnings));
        let changes_buffers = self.fit_memory(&mut launch, &state);
        let has_effect = changes_buffers || !state.log.printed.is_empty() || launch.buffers().is_empty();
        let outcome = match fault.map(|fault| fault.kind) {
            Some(FaultKind::Limit) => TrialOutcome::TooLong,
            Some(FaultKind::Unsupported) => TrialOutcome::Unsupported,
            Some(_) => TrialOutcome::Faults(state.steps),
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

    async fn load(&mut self, launch: &Launch) {
        (self.program.grid, self.program.block) = (launch.grid, launch.block);
        pass_arguments(self.kernel, launch, &mut self.memory);
        // A trial copies each buffer that it writes.
        let mut effort = self.program.ops.len() / INSTRUCTIONS_PER_EFFORT;
        for (index, (buffer, fill)) in launch.buffers().into_iter().zip(&mut self.fills).enumerate() {
            if *fill != buffer.fill {
                buffer.write_all(self.memory.bytes_mut(Space::Global, index), &self.pace).await;
                *fill = buffer.fill.clone();
            }
            effort += buffer.size() as usize / BYTES_PER_EFFORT;
        }
        self.spent += effort;
        self.pace.spend(effort).await;
    }

    /// Runs to the end, or until the trial has had its share of effort.
    async fn run(&mut self, state: &mut State) -> LoopCoverage {
        let (program, options) = (&self.program, Options::default());
        let (mut coverage, mut scratch) = (LoopCoverage::new(program), Scratch::new(program));
        let (mut spent, mut started, to_start) = (0, 0, block_start_effort(program));
        while let Some((warp, pc)) = state.next().map(|(warp, path)| (warp, path.pc))
            && spent < MAX_TRIAL_EFFORT
        {
            let (printed, before) = (state.log.printed.len(), state.effort);
            coverage.note(warp, pc);
            state.step(program, &options, &mut scratch);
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
                _ if !is_whole => DEFAULT_LEN,
                // Random integers depend on the length, up to this bound.
                Fill::Random { .. } if !buffer.element_type.is_float() => RANDOM_INTEGERS,
                _ => 1,
            };
            let touched = reach((Space::Global, before.layout.extents[index].address));
            buffer.len = touched.div_ceil(buffer.element_type.size() as u64).max(least);
            let [old, new] = [before, after].map(|memory| &memory.contents[index].bytes[..touched as usize]);
            has_changed = has_changed || old != new;
        }
        let (address, spare) = self.program.dynamic_shared();
        launch.shared_bytes = if is_whole { reach((Space::Shared, address)) } else { spare } as u32;
        has_changed
    }
}

pub(super) fn untried(plan: LaunchPlan, mut launch: Launch) -> TrialResult {
    launch.buffers_mut().into_iter().for_each(|buffer| buffer.len = DEFAULT_LEN);
    TrialResult::unstarted(plan, launch)
}

fn with_spare_memory(mut launch: Launch) -> Launch {
    let spare = (SPARE_ELEMENTS / (launch.buffers().len() as u64).max(4)).max(MIN_SPARE_ELEMENTS);
    launch.buffers_mut().into_iter().for_each(|buffer| buffer.len = spare);
    launch
}
