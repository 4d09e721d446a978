//! Running launches with memory to spare, to see how they go and how much they need.
//!
//! The kernel is lowered once, since plans differ only in sizes, numbers and the buffers' contents.

use alloc::{collections::BTreeMap, vec::Vec};

use super::{
    coverage::Rounds,
    plan::Plan,
    trial::{Ending, Finding, Trial},
};
use crate::{
    sim::{
        Fault, FaultKind, Fill, Launch, Options, Space,
        effort::{self, BYTES_PER_EFFORT},
        launch::RANDOM_INTEGERS,
        limits::MAX_SHARED_BYTES,
        memory::Memory,
        program::{Action, Program},
        run::{State, Values},
        setup::{find_kernel, pass_arguments, prepare},
    },
    syntax::{Module, ast::Function},
    task::Pace,
};

/// The elements that a trial's buffers share, and the least that each gets.
const SPARE_ELEMENTS: u64 = 1 << 19;
const LEAST_SPARE_ELEMENTS: u64 = 1 << 12;

/// The length of a buffer whose use was not seen to the end.
const USUAL_LEN: u64 = 1024;

/// A launch that takes more is too long to learn from.
const MOST_EFFORT: usize = 400_000;

/// Of the instructions, for setting up and summing up the counts of a trial.
const INSTRUCTIONS_PER_EFFORT: usize = 16;

pub(super) struct Rig<'a> {
    kernel: Function<'a>,
    program: Program,
    /// As a trial starts.
    memory: Memory,
    /// What each buffer holds there.
    fills: Vec<Fill>,
    pace: Pace,
    /// The effort of all trials so far.
    pub spent: usize,
}

impl<'a> Rig<'a> {
    /// A rig for launches with the parameters and buffers of this one, unless it cannot start.
    pub async fn new(module: Module<'a>, launch: &Launch, pace: &Pace) -> Option<Self> {
        let (kernel, launch) = (find_kernel(module, &launch.kernel).ok()?, with_spare_memory(launch.clone()));
        let (mut program, memory) = prepare(module, kernel, &launch, pace).await.ok()?;
        if program.has_dynamic_shared {
            program.shared.resize_last(MAX_SHARED_BYTES - program.shared.bytes());
        }
        let fills = launch.buffers().into_iter().map(|buffer| buffer.fill.clone()).collect();
        Some(Self { kernel, program, memory, fills, pace: pace.clone(), spent: 0 })
    }

    /// Whether the code has a barrier for more than a warp.
    pub fn has_barrier(&self) -> bool {
        self.program.ops.iter().any(|op| matches!(op.action, Action::Barrier { .. }))
    }

    pub fn has_body_parameters(&self) -> bool {
        !self.program.functions[0].body_parameters.is_empty()
    }

    pub async fn trial(&mut self, plan: Plan, launch: Launch) -> Trial {
        let mut launch = with_spare_memory(launch);
        self.load(&launch).await;
        let Ok(mut state) = State::new(&self.program, self.memory.clone(), &Options::default()) else {
            return untried(plan, launch);
        };
        state.log.reaches = Some(BTreeMap::new());
        let rounds = self.run(&mut state).await;

        let (fault, (finding, warning)) = (state.fault.as_deref(), Finding::of(&state.log.warnings));
        let changes_buffers = self.fit_memory(&mut launch, &state);
        let has_effect = changes_buffers || !state.log.printed.is_empty() || launch.buffers().is_empty();
        let ending = match fault.map(|fault| fault.kind) {
            Some(FaultKind::Limit) => Ending::TooLong,
            Some(FaultKind::Unsupported) => Ending::MeetsUnsupported,
            Some(_) => Ending::Faults(state.steps),
            None if !state.is_finished() => Ending::TooLong,
            None if has_effect || finding.is_of_order() => Ending::Finishes,
            None => Ending::ChangesNothing,
        };
        let place = |fault: &Fault| (fault.kind, fault.site.line);
        let reaches = state.log.reaches.iter().flatten();
        Trial {
            plan,
            launch,
            ending,
            finding,
            fault: fault.map(place),
            warning: warning.map(place),
            missed: rounds.missed(&self.program, &state.log.profiles),
            single_rounds: rounds.single_rounds(&self.program, &state.log.profiles),
            shared_bytes: reaches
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
    async fn run(&mut self, state: &mut State) -> Rounds {
        let (program, options) = (&self.program, Options::default());
        let (mut rounds, mut values) = (Rounds::new(program), Values::new(program));
        let (mut spent, mut started, to_start) = (0, 0, effort::to_start_block(program));
        while let Some((warp, pc)) = state.next().map(|(warp, path)| (warp, path.pc))
            && spent < MOST_EFFORT
        {
            let printed = state.log.printed.len();
            rounds.note(warp, pc);
            state.step(program, &options, &mut values);
            let effort = effort::to_run(program, &program.ops[pc])
                + (state.log.printed.len() - printed)
                + (state.started() - started) as usize * to_start;
            (spent, started) = (spent + effort, state.started());
            self.pace.spend(effort).await;
        }
        self.spent += spent;
        rounds
    }

    /// Cuts a launch's memory down to what its run touched, and says whether the run changed a buffer.
    fn fit_memory(&self, launch: &mut Launch, state: &State) -> bool {
        let reach = |place| state.log.reaches.as_ref().and_then(|all| all.get(&place)).copied().unwrap_or(0);
        let (before, after) = (self.memory.segment(Space::Global), state.memory.segment(Space::Global));
        let (is_whole, mut has_changed) = (state.is_finished() && state.fault.is_none(), false);
        for (index, buffer) in launch.buffers_mut().into_iter().enumerate() {
            let least = match buffer.fill {
                _ if !is_whole => USUAL_LEN,
                // A shorter one would hold other values.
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

pub(super) fn untried(plan: Plan, mut launch: Launch) -> Trial {
    launch.buffers_mut().into_iter().for_each(|buffer| buffer.len = USUAL_LEN);
    Trial::unstarted(plan, launch)
}

fn with_spare_memory(mut launch: Launch) -> Launch {
    let spare = (SPARE_ELEMENTS / (launch.buffers().len() as u64).max(4)).max(LEAST_SPARE_ELEMENTS);
    launch.buffers_mut().into_iter().for_each(|buffer| buffer.len = spare);
    launch
}
