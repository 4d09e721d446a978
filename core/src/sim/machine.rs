//! Running a kernel forward, and rewinding it.

use alloc::{string::String, vec::Vec};

use super::{
    Event, Fault, Hit, Launch, LaunchError, Options, Stop, Unchecked, WarpId,
    hazards::Checker,
    history::History,
    program::Program,
    run::{Scratch, State, Wait, block_start_effort},
    setup::{find_kernel, prepare},
};
use crate::{
    Task,
    syntax::{Module, NodeId},
    task::Pace,
};

/// Where [`Machine::run`] stops, if the run does not end first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Until<'a> {
    /// At the end.
    End,
    /// After this many steps in all.
    Step(u64),
    /// When a warp has run another instruction, or is done.
    WarpSteps {
        /// The warp.
        warp: WarpId,
        /// The first step that counts.
        since: u64,
    },
    /// When a warp has run at least one more instruction, and its next one has a breakpoint.
    Breakpoint {
        /// The instructions.
        instructions: &'a [NodeId],
        /// The warp.
        warp: WarpId,
        /// The first step that counts.
        since: u64,
    },
    /// When the next step would run an instruction with a breakpoint, in any warp. [`Machine::next_warp`] says
    /// which.
    AnyBreakpoint {
        /// The instructions.
        instructions: &'a [NodeId],
        /// The first step that counts: 0 for even the very first instruction, and one more than
        /// [`Machine::steps`] to move on from a stop.
        since: u64,
    },
}

/// Why [`Machine::run`] returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// Its budget is used up.
    Running,
    /// It reached the stop condition.
    Reached,
    /// Every thread has ended.
    Finished,
    /// A [fault](Machine::fault) stopped the run.
    Faulted,
    /// The [stop](Machine::set_stop) was [met](Machine::hit).
    Stopped,
}

/// A run of one kernel. It borrows nothing.
///
/// One fixed, fair schedule makes the run a single sequence of steps, each one instruction of one warp.
#[derive(Debug)]
pub struct Machine {
    pub(super) program: Program,
    pub(super) state: State,
    /// The dimensions of the launch's buffers and variables, by name.
    pub(super) shapes: Vec<(String, Vec<u64>)>,
    stop: Option<Stop>,
    hit: Option<Hit>,
    options: Options,
    history: History,
    checker: Checker,
    scratch: Scratch,
}

impl Machine {
    /// Prepares a launch of one of the module's kernels.
    ///
    /// # Errors
    ///
    /// If the launch does not fit the kernel or the limits of a run, or the code that the kernel
    /// can reach has an error.
    pub fn new(module: Module<'_>, launch: &Launch, options: Options) -> Result<Self, LaunchError> {
        Task::new(|pace| Self::prepare(module, launch, options, pace)).finish()
    }

    /// Does the work of [`new`](Self::new) in slices.
    pub fn preparing(
        module: Module<'_>,
        launch: Launch,
        options: Options,
    ) -> Task<'_, Result<Self, LaunchError>> {
        Task::new(move |pace| async move { Self::prepare(module, &launch, options, pace).await })
    }

    async fn prepare(
        module: Module<'_>,
        launch: &Launch,
        options: Options,
        pace: Pace,
    ) -> Result<Self, LaunchError> {
        let (program, memory) = prepare(module, find_kernel(module, &launch.kernel)?, launch, &pace).await?;
        pace.spend(block_start_effort(&program)).await;
        let state = State::new(&program, memory)?;
        pace.spend(block_start_effort(&program)).await;
        let named = launch.buffers().into_iter().chain(&launch.variables);
        let machine = Self {
            shapes: named.map(|it| (it.name.clone(), it.dimensions().into())).collect(),
            stop: None,
            hit: None,
            history: History::new(&state),
            checker: Checker::default(),
            scratch: Scratch::new(&program),
            program,
            state,
            options,
        };
        for region in machine.regions(0).iter().filter(|region| region.is_reported) {
            let len = region.size / region.element_type.size() as u64;
            launch.buffer(&region.name).map_or(Ok(()), |it| it.check_expected_len(len))?;
        }
        Ok(machine)
    }

    /// Goes forward by at most `budget` steps, and by fewer if they copy or multiply whole tiles. Slices of any size give the very same run.
    pub fn run(&mut self, until: Until<'_>, budget: u64) -> Status {
        match until {
            Until::AnyBreakpoint { instructions, since } if !instructions.is_sorted() => {
                let mut sorted = Vec::from(instructions);
                sorted.sort_unstable();
                self.run_watching(
                    Until::AnyBreakpoint { instructions: &sorted, since },
                    budget,
                    &mut |_, _| {},
                )
            }
            _ => self.run_watching(until, budget, &mut |_, _| {}),
        }
    }

    /// Sets what else stops a run to its end or to a breakpoint. The run stops just after the step that meets it.
    pub fn set_stop(&mut self, stop: Option<Stop>) {
        self.stop = stop;
    }

    /// How the stop was met, if [`run`](Self::run) has just returned for that.
    pub fn hit(&self) -> Option<&Hit> {
        self.hit.as_ref()
    }

    /// `watch` sees all events. The instructions of [`Until::AnyBreakpoint`] must be sorted, so that many of them cost
    /// a step little.
    pub(super) fn run_watching(
        &mut self,
        until: Until<'_>,
        mut budget: u64,
        watch: &mut dyn FnMut(&Self, &[Event]),
    ) -> Status {
        let heeds_stop = self.stop.is_some() && !matches!(until, Until::Step(_) | Until::WarpSteps { .. });
        self.hit = None;
        loop {
            if self.state.fault.is_some() {
                return Status::Faulted;
            } else if self.hit.is_some() {
                return Status::Stopped;
            } else if self.is_finished() {
                return Status::Finished;
            } else if self.has_reached(until) {
                return Status::Reached;
            } else if budget == 0 {
                return Status::Running;
            }
            let (start, effort) = (self.steps(), self.state.effort);
            // The last step is taken alone, so that its events are whole.
            let stretch = match until {
                Until::End if !heeds_stop => budget - 1,
                Until::Step(step) => budget.min(step - start) - 1,
                _ => 0,
            };
            self.state.run_stretch(&self.program, &self.options, &mut self.scratch, stretch);
            self.check(start);
            watch(self, &self.scratch.events);
            let last = self.steps();
            let upcoming = self.stop.as_ref().filter(|_| heeds_stop).and_then(|stop| self.upcoming(stop));
            self.state.step(&self.program, &self.options, &mut self.scratch);
            self.check(last);
            watch(self, &self.scratch.events);
            if let Some((stop, taken)) = self.stop.as_ref().zip(upcoming) {
                self.hit = self.meets(stop, taken, &self.scratch.events);
            }
            budget = budget.saturating_sub(self.steps() - start + self.state.effort - effort);
            if self.options.keep_history {
                self.history.record(&self.state);
            }
        }
    }

    /// Shows the checker the steps from `first` on.
    #[inline]
    fn check(&mut self, first: u64) {
        if self.options.detect_races && first < self.steps() {
            self.checker.observe(&self.program, &mut self.state, first, &self.scratch.events);
        }
    }

    fn has_reached(&self, until: Until<'_>) -> bool {
        let stepped = |id: WarpId, since| {
            self.state.running_warp(id).filter(|warp| warp.last.is_some_and(|last| last.step >= since))
        };
        match until {
            Until::End => false,
            Until::Step(step) => self.steps() >= step,
            Until::WarpSteps { warp, since } => stepped(warp, since).is_some() || self.state.is_done(warp),
            Until::Breakpoint { instructions, warp, since } => {
                let path = stepped(warp, since).and_then(|warp| warp.current());
                let next =
                    path.filter(|path| path.wait == Wait::Ready).map(|path| self.program.ops[path.pc].node);
                next.is_some_and(|next| instructions.contains(&next))
            }
            Until::AnyBreakpoint { instructions, since } => {
                let next = self.state.next().and_then(|(_, path)| self.program.ops[path.pc].instruction());
                self.steps() >= since && next.is_some_and(|next| instructions.binary_search(&next).is_ok())
            }
        }
    }

    /// What happened in the step that [`run`](Self::run) took last, in order. That includes the operations that
    /// completed after it.
    pub fn events(&self) -> &[Event] {
        &self.scratch.events
    }

    /// The warp that takes the next step, unless the run has ended.
    pub fn next_warp(&self) -> Option<WarpId> {
        self.state.next().map(|(warp, _)| warp)
    }

    /// The number of steps so far, including one that faulted.
    pub fn steps(&self) -> u64 {
        self.state.steps
    }

    /// Goes to the latest known state at or before `step`. [`Until::Step`] covers the rest of the way.
    pub fn rewind(&mut self, step: u64) {
        if step < self.steps() || self.history.latest(step).steps > self.steps() {
            self.return_to_checkpoint(step);
        }
    }

    pub(super) fn return_to_checkpoint(&mut self, step: u64) {
        (self.state, self.hit) = (self.history.latest(step).clone(), None);
        self.scratch.events.clear();
    }

    /// Whether every thread has ended, with no fault.
    pub fn is_finished(&self) -> bool {
        self.state.is_finished() && self.state.fault.is_none()
    }

    /// What stopped the run.
    pub fn fault(&self) -> Option<&Fault> {
        self.state.fault.as_deref()
    }

    /// The warnings so far: one for each kind and instruction, or each pair for a race or a barrier.
    pub fn warnings(&self) -> &[Fault] {
        &self.state.log.warnings
    }

    /// Whether any of the warnings is a [hazard](super::FaultKind::is_hazard).
    pub fn has_hazard(&self) -> bool {
        self.warnings().iter().any(|warning| warning.kind.is_hazard())
    }

    /// The kinds of hazard that the steps so far may have had without a warning.
    pub fn unchecked(&self) -> Vec<Unchecked> {
        let all = (!self.options.detect_races).then_some(Unchecked::Everything);
        all.into_iter().chain(self.checker.unchecked(self.steps())).collect()
    }

    /// What `vprintf` has printed.
    pub fn printed(&self) -> &str {
        &self.state.log.printed
    }

    /// The number of blocks in the grid.
    pub fn blocks(&self) -> u32 {
        self.program.blocks()
    }

    /// The number of blocks that have ended, with the rest of their clusters, or have been cancelled.
    pub fn ended_blocks(&self) -> u32 {
        self.state.ended()
    }

    /// The blocks of a block's cluster, by rank. Without clusters it is alone.
    pub fn cluster(&self, block: u32) -> Vec<u32> {
        let placement = self.program.placement();
        let cluster = placement.cluster_and_rank(block % self.blocks()).0;
        (0..placement.blocks_per_cluster()).map(|rank| placement.block(cluster, rank)).collect()
    }

    /// The number of warps in a block.
    pub fn warps_per_block(&self) -> u32 {
        self.program.warps_per_block() as u32
    }
}
