//! The state of the Run pane, and the commands that change it.

use leptos::{html, prelude::*};
use ptxplore_core::{
    sim::{
        Expected, Fault, Hit, Launch, Machine, Mechanisms, Options, Region, Site, Space, Status, WarpId,
        WarpView,
    },
    syntax::{NodeId, ast::Function},
};
use wasm_bindgen::JsCast;

use super::{goal::Goal, launcher::Launcher, memory::MemoryChoice};
use crate::{
    jobs::{Job, SLICE_MS},
    layout::{Pane, View},
    model::run::search::Search,
    problems::Problems,
    running::Command,
    session::Session,
    state::{Explorer, KernelVersion},
};

/// Why the run stands where it does. It is shown until the run goes on.
#[derive(Clone, Debug, PartialEq)]
pub enum Finding {
    /// With what was looked for.
    Hit(&'static str, Hit),
    /// A report whose moment was stepped to, at which the machine does not have it yet.
    Fault(Box<Fault>),
    Nothing(String),
}

/// The lower part of the pane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sheet {
    Launch,
    Registers,
    Memory,
    Timeline,
    Operations,
    TensorMemory,
    Accesses,
    Output,
}

impl Sheet {
    pub const ALL: [Self; 8] = [
        Self::Launch,
        Self::Registers,
        Self::Memory,
        Self::Timeline,
        Self::Operations,
        Self::TensorMemory,
        Self::Accesses,
        Self::Output,
    ];

    /// Whether a kernel can have something to show in it.
    pub fn suits(self, mechanisms: Mechanisms) -> bool {
        match self {
            Self::Operations => mechanisms.operations || mechanisms.warp_products,
            Self::TensorMemory => mechanisms.tensor_memory,
            _ => true,
        }
    }

    pub fn label(self) -> &'static str {
        ["Launch", "Registers", "Memory", "Timeline", "Operations", "Tensor memory", "Accesses", "Output"]
            [self as usize]
    }
}

#[derive(Clone, Copy)]
pub struct Runner {
    pub explorer: Explorer,
    session: Session,
    pub launcher: Launcher,
    pub pane: NodeRef<html::Section>,
    pub machine: RwSignal<Option<Machine>>,
    /// The kernel and launch that the machine is of, and the job that makes it.
    origin: StoredValue<Option<(KernelVersion, Launch, Job<()>)>>,
    pub warp: RwSignal<WarpId>,
    pub view: Memo<Option<WarpView>>,
    /// The watched warp's.
    pub block: Memo<u32>,
    pub mechanisms: Memo<Mechanisms>,
    /// The instruction and number of the operation that was clicked since the run last moved.
    pub clicked: RwSignal<Option<(NodeId, u64)>>,
    /// Why no machine could be made.
    pub refusal: RwSignal<Option<String>>,
    /// Set when a run was asked for while the form had a mistake.
    pub is_refused: RwSignal<bool>,
    pub sheet: RwSignal<Sheet>,
    pub is_hex: RwSignal<bool>,
    pub memory: MemoryChoice,
    /// What to stop at, as typed, and what is wrong with it.
    pub stop: RwSignal<String>,
    pub stop_error: RwSignal<Option<String>>,
    pub finding: RwSignal<Option<Finding>>,
    /// The breakpoints that have stopped this run.
    pub stops: StoredValue<Vec<NodeId>>,
    /// The most steps that this run has taken.
    pub furthest: StoredValue<u64>,
    /// Counts the goals that were set, so that a run towards an old one stops.
    pub goal_number: StoredValue<u32>,
}

impl Runner {
    pub fn new(session: Session, problems: Problems) -> Self {
        let (explorer, launcher) = (session.explorer, Launcher::new(session, problems));
        let (machine, warp) = (RwSignal::new(None::<Machine>), RwSignal::<WarpId>::default());
        let runner = Self {
            explorer,
            session,
            launcher,
            pane: NodeRef::new(),
            machine,
            origin: StoredValue::new(None),
            warp,
            view: Memo::new(move |_| Some(machine.read().as_ref()?.warp(warp.get()))),
            block: Memo::new(move |_| warp.get().block),
            mechanisms: Memo::new(move |_| {
                let document = explorer.document.read();
                let kernel = explorer.kernel.get().and_then(|id| Function::cast(document.node(id)?));
                kernel.map(Mechanisms::of).unwrap_or_default()
            }),
            clicked: RwSignal::default(),
            refusal: RwSignal::default(),
            is_refused: RwSignal::default(),
            sheet: RwSignal::new(Sheet::Launch),
            is_hex: RwSignal::default(),
            memory: MemoryChoice::default(),
            stop: RwSignal::default(),
            stop_error: RwSignal::default(),
            finding: RwSignal::default(),
            stops: StoredValue::default(),
            furthest: StoredValue::new(0),
            goal_number: StoredValue::new(0),
        };
        let show_launch = explorer.running.show_launch;
        Effect::watch(move || show_launch.track(), move |_, _, _| runner.sheet.set(Sheet::Launch), false);
        // One effect, so that no command meets the machine of another launch.
        Effect::new(move || {
            runner.drop_outdated_run();
            runner.serve();
        });
        runner
    }

    /// Watches another warp, or the nearest that exists.
    pub fn watch(self, block: u32, warp: u32) {
        self.explorer.running.commands.write().push(Command::Watch { block, warp });
    }

    /// How many blocks there are, and how many warps in each.
    pub fn extent(self) -> Option<(u32, u32)> {
        self.machine.read().as_ref().map(|machine| (machine.blocks(), machine.warps_per_block()))
    }

    /// An address as `tile+64`, with its rank if it is in another block than the watched one.
    pub fn name_of(self, space: Space, address: u64) -> String {
        // A name holds for the whole run.
        let (machine, block) = (self.machine.read_untracked(), self.block.get());
        let named = machine.as_ref().and_then(|machine| {
            let location = machine.location(space, address)?;
            let mut name = self.explorer.queries.read_value().readable(location.name).short;
            if location.offset > 0 {
                name += &format!("+{}", location.offset);
            }
            let rank =
                location.rank.filter(|&rank| machine.cluster(block).get(rank as usize) != Some(&block));
            Some(name + &rank.map_or(String::new(), |rank| format!(" of rank {rank}")))
        });
        named.unwrap_or_else(|| format!("{address:#x}"))
    }

    /// Watches the nearest warp that the machine has.
    pub fn turn_to(self, warp: WarpId) {
        self.clamp_to(warp);
        self.show_position();
    }

    fn clamp_to(self, WarpId { block, warp, .. }: WarpId) {
        if let Some((blocks, warps)) = untrack(|| self.extent()) {
            self.warp.set(WarpId::new(block.min(blocks - 1), warp.min(warps - 1)));
        }
    }

    /// A run is only ever shown beside the text, the kernel and the launch that it is of.
    fn drop_outdated_run(self) {
        let (kernel, launch) = (self.explorer.kernel_version(), self.launcher.launch.read());
        let is_right = self.launcher.errors.read().is_empty();
        let is_outdated = |(of_kernel, of_launch, _): &(_, _, _)| {
            !is_right || Some(*of_kernel) != kernel || Some(of_launch) != launch.as_ref()
        };
        if self.origin.read_value().as_ref().is_some_and(is_outdated) {
            self.restart();
        }
        self.is_refused.maybe_update(|is_refused| is_right && std::mem::take(is_refused));
    }

    /// Carries out the commands, as far as they need not wait for the guess or the machine.
    fn serve(self) {
        let commands = self.explorer.running.commands;
        while let Some(command) = commands.with(|commands| commands.first().copied()) {
            let is_over = |machine: &Machine| machine.is_finished() || machine.fault().is_some();
            if command == Command::RunOrPause && self.machine.read_untracked().as_ref().is_some_and(is_over) {
                self.restart();
            }
            let is_ready = match command {
                Command::Restart | Command::ToggleBreakpoint => Some(true),
                _ => self.prepare(),
            };
            match is_ready {
                // A second press meanwhile is impatience, and no wish to pause.
                None => {
                    commands
                        .write_untracked()
                        .dedup_by(|next, last| next == last && *last == Command::RunOrPause);
                    return self.explorer.jobs.set_cancelled(false);
                }
                Some(false) => return commands.write().clear(),
                Some(true) => {
                    commands.write().remove(0);
                    untrack(|| self.execute(command));
                }
            }
        }
    }

    /// Makes the machine if there is none, and tells whether there is one. `None` means not yet.
    fn prepare(self) -> Option<bool> {
        let Some(version @ (kernel, _)) = self.explorer.kernel_version() else { return Some(false) };
        if self.origin.read_value().is_none() {
            let is_right = self.launcher.errors.read().is_empty();
            if is_right && self.launcher.is_guessing() {
                return None;
            }
            let Some(launch) = self.launcher.launch.get().filter(|_| is_right) else {
                self.point_at_mistake();
                return Some(false);
            };
            self.origin.set_value(Some((version, launch.clone(), self.make_machine(kernel, launch))));
        }
        let job = self.origin.read_value().as_ref()?.2.clone();
        job.get().map(|_| self.machine.read_untracked().is_some())
    }

    fn make_machine(self, kernel: NodeId, launch: Launch) -> Job<()> {
        self.explorer.jobs.start_on("Preparing the run", SLICE_MS, kernel, async move |kernel, slices| {
            let Some(module) = kernel.document().module_at(kernel.span().start) else { return };
            let mut options = Options::default();
            options.keep_history = true;
            match slices.run(Machine::preparing(module, launch, options)).await {
                Ok(machine) => {
                    self.machine.set(Some(machine));
                    self.clamp_to(self.warp.get());
                    self.explorer.running.is_started.set(true);
                }
                Err(error) => self.refusal.set(Some(error.to_string())),
            }
        })
    }

    fn point_at_mistake(self) {
        self.is_refused.set(true);
        self.sheet.set(Sheet::Launch);
        untrack(|| self.explorer.layout.show(View::Run));
        let focus = move || {
            let field = self.pane.try_get_untracked()??.query_selector("[aria-invalid]").ok()??;
            field.unchecked_into::<web_sys::HtmlElement>().focus().ok()
        };
        request_animation_frame(move || _ = focus());
    }

    fn execute(self, command: Command) {
        let (running, watched) = (self.explorer.running, self.warp.get());
        let steps = self.machine.read().as_ref().map_or(0, Machine::steps);
        if matches!(command, Command::RunOrPause | Command::Step | Command::StepBack)
            && !running.is_busy.get()
        {
            // A report stays while the user steps around its moment.
            let stays = |it: &Finding| matches!(it, Finding::Fault(_)) && command != Command::RunOrPause;
            self.finding.update(|finding| _ = finding.take_if(|it| !stays(it)));
            self.memory.moment.set(None);
        }
        match command {
            Command::Restart => self.restart(),
            Command::ToggleBreakpoint => {
                let selected = self.explorer.selected.read().node();
                if let Some(node) = selected {
                    self.session.toggle_breakpoint(node);
                }
            }
            Command::Watch { block, warp } => self.turn_to(WarpId::new(block, warp)),
            Command::MoveWarp(by) => {
                self.turn_to(WarpId::new(watched.block, watched.warp.saturating_add_signed(by)))
            }
            Command::MoveBlock(by) => {
                self.turn_to(WarpId::new(watched.block.saturating_add_signed(by), watched.warp))
            }
            Command::RunOrPause if running.is_busy.get() => self.arrive(Status::Reached),
            _ if running.is_busy.get() => {}
            Command::RunOrPause if !self.set_stop() => {}
            Command::RunOrPause if self.explorer.breakpoints.read().is_empty() => self.run_to(Goal::End),
            Command::RunOrPause => {
                let start = running.current.read().is_some().then_some(steps);
                let search =
                    Search::new(self.explorer.breakpoints.get(), self.stops.get_value(), watched, start);
                self.run_to(Goal::Breakpoint(search));
            }
            Command::Step => self.run_to(Goal::NextInstruction(steps)),
            Command::StepBack => {
                if let Some(last) = self.view.get().and_then(|view| view.last) {
                    self.machine.write_untracked().iter_mut().for_each(|machine| machine.rewind(last.step));
                    self.run_to(Goal::Step(last.step));
                }
            }
        }
    }

    fn restart(self) {
        self.explorer.running.stop();
        self.origin.set_value(None);
        self.stops.write_value().clear();
        self.furthest.set_value(0);
        self.machine.set(None);
        self.refusal.set(None);
        self.stop_error.set(None);
        self.finding.set(None);
        self.memory.moment.set(None);
        self.explorer.queries.read_value().profiles.maybe_update(|profiles| profiles.take().is_some());
        self.sheet.set(Sheet::Launch);
    }

    /// Gives the machine what is typed as the stop, and tells whether that is right.
    fn set_stop(self) -> bool {
        let (text, mut machine) = (self.stop.get(), self.machine.write_untracked());
        let Some(machine) = machine.as_mut() else { return false };
        let stop = (!text.trim().is_empty()).then(|| machine.parse_stop(&text)).transpose();
        self.stop_error.set(stop.as_ref().err().map(|error| format!("The run {error}.")));
        stop.map(|stop| machine.set_stop(stop)).is_ok()
    }

    /// Goes to just before one of the instructions of a report.
    pub fn step_to(self, fault: Fault, site: Site) {
        let step = site.step.unwrap_or(fault.step);
        self.machine.write_untracked().iter_mut().for_each(|machine| machine.rewind(step));
        self.warp.set(site.warp);
        self.memory.moment.set(None);
        self.finding.set(Some(Finding::Fault(fault.into())));
        untrack(|| self.run_to(Goal::Step(step)));
    }

    /// What the launch expects of a region.
    pub fn expected(self, region: &Region) -> Option<Expected> {
        let launch = self.launcher.launch.read();
        launch.as_ref().filter(|_| region.is_reported)?.buffer(&region.name)?.expected.as_deref().cloned()
    }

    pub fn arrive(self, status: Status) {
        self.explorer.running.is_busy.set(false);
        self.machine.notify();
        let (faulting, has_output, profiles) = {
            let machine = self.machine.read();
            let Some(machine) = machine.as_ref() else { return };
            let has_output = !machine.printed().is_empty() || !machine.warnings().is_empty();
            let hit = machine.hit().filter(|_| status == Status::Stopped);
            hit.inspect(|&hit| self.finding.set(Some(Finding::Hit("stop", hit.clone()))));
            self.blame(machine);
            self.furthest.update_value(|furthest| *furthest = machine.steps().max(*furthest));
            (
                machine.fault().map(|fault| fault.site.warp).or(hit.map(|hit| hit.site.warp)),
                has_output,
                machine.profiles().collect(),
            )
        };
        self.explorer.queries.read_value().profiles.set(Some(profiles));
        if let Some(warp) = faulting {
            self.warp.set(warp);
        }
        match (status, self.sheet.get()) {
            (Status::Finished, Sheet::Launch) if has_output => self.sheet.set(Sheet::Output),
            (Status::Finished, Sheet::Launch) => self.sheet.set(Sheet::Memory),
            (_, Sheet::Launch) => self.sheet.set(Sheet::Registers),
            _ => {}
        }
        self.show_position();
        let hazard = || {
            let machine = self.machine.read();
            let first = machine.as_ref()?.warnings().iter().find(|it| it.kind.is_hazard());
            first.filter(|_| status == Status::Finished).map(|it| it.site)
        };
        let site =
            if let Some(Finding::Hit(_, hit)) = self.finding.get() { Some(hit.site) } else { hazard() };
        site.into_iter().for_each(|site| self.explorer.select(Some(site.instruction), Pane::Details));
    }

    /// Lights the instructions of the fault and the hazards.
    fn blame(self, machine: &Machine) {
        let finding = self.finding.read();
        let stepped_to = if let Some(Finding::Fault(fault)) = &*finding { Some(&**fault) } else { None };
        let faults = machine
            .warnings()
            .iter()
            .filter(|it| it.kind.is_hazard())
            .chain(machine.fault())
            .chain(stepped_to);
        let mut blamed: Vec<_> =
            faults.flat_map(|it| [Some(it.site), it.other]).flatten().map(|it| it.instruction).collect();
        blamed.sort_unstable();
        blamed.dedup();
        self.explorer.running.blamed.set(blamed);
    }

    /// Lights and selects the watched warp's instruction, so that every pane scrolls to it and the Inspector explains it.
    fn show_position(self) {
        let current = untrack(|| {
            let faulting = self.machine.read().as_ref()?.fault().map(|fault| fault.site);
            faulting.filter(|site| site.warp == self.warp.get()).map(|site| site.instruction).or(self
                .view
                .read()
                .as_ref()?
                .next)
        });
        self.explorer.running.current.set(current);
        self.clicked.set(None);
        if current.is_some() {
            self.explorer.select(current, Pane::Details);
        }
    }
}
