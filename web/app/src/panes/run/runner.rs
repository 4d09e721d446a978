//! Driving the interpreter in slices, for one watched warp.

use gloo::timers::future::TimeoutFuture;
use leptos::{prelude::*, task::spawn_local};
use ptxplore_core::{
    sim::{Launch, Machine, Options, Status, Until, WarpId, WarpView},
    syntax::{Module, Node, NodeId, ast::Function},
};

use crate::{layout::Pane, problems::Problems, running::Command, session::Session, state::Explorer};

/// The clock is read after this many steps.
const STEPS_PER_BURST: u64 = 1000;
/// Milliseconds of work before the page gets a turn, and between two redraws.
const SLICE_MS: f64 = 12.0;
const REDRAW_MS: f64 = 250.0;

/// Where a run is headed.
enum Goal {
    NextInstruction,
    Step(u64),
    Breakpoint(Vec<NodeId>),
}

/// The lower part of the pane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sheet {
    Launch,
    Registers,
    Memory,
    Accesses,
    Output,
}

impl Sheet {
    pub fn label(self) -> &'static str {
        ["Launch", "Registers", "Memory", "Accesses", "Output"][self as usize]
    }
}

#[derive(Clone, Copy)]
pub struct Runner {
    pub explorer: Explorer,
    session: Session,
    pub kernel: Memo<Option<NodeId>>,
    /// The kernel's own launch if it still fits, or else a guess.
    pub launch: Memo<Option<Launch>>,
    pub machine: RwSignal<Option<Machine>>,
    pub warp: RwSignal<WarpId>,
    pub view: Memo<Option<WarpView>>,
    /// Why the launch was refused.
    pub refusal: RwSignal<Option<String>>,
    pub sheet: RwSignal<Sheet>,
    pub is_hex: RwSignal<bool>,
    /// Counts journeys, so that an old one notices that it was given up.
    journey: StoredValue<u32>,
}

impl Runner {
    pub fn new(session: Session, problems: Problems) -> Self {
        let (explorer, running) = (session.explorer, session.explorer.running);
        let given = Memo::new(move |_| {
            let json = running.launch.get()?;
            Some(
                serde_json::from_str::<Launch>(&json)
                    .map_err(|error| format!("The launch cannot be read: {error}.")),
            )
        });
        let kernel = Memo::new(move |before: Option<&Option<NodeId>>| {
            let (document, before) = (explorer.document.read(), before.copied().flatten());
            let selected =
                explorer.selected.read().path.last().copied().filter(|_| !running.is_started.get());
            let recent = [selected, before].into_iter().filter_map(|id| Function::cast(document.node(id?)?));
            let all = || document.modules().flat_map(Module::functions);
            let name = given.get().and_then(Result::ok).map(|launch| launch.kernel);
            let named = all().filter(|function| Some(function.name()) == name.as_deref());
            let found = recent
                .chain(named)
                .chain(all())
                .find(|function| function.is_entry() && function.body().is_some());
            found.map(|function| function.node().id())
        });
        let launch = Memo::new(move |before: Option<&Option<Launch>>| {
            let document = explorer.document.read();
            let kernel = Function::cast(document.node(kernel.get()?)?)?;
            // A guess is tried out, which is too slow for every key.
            let while_typing =
                || before?.clone().filter(|launch| !problems.is_current.get() && launch.fits(kernel));
            let own = given.get().and_then(Result::ok).filter(|launch| launch.fits(kernel));
            Some(own.or_else(while_typing).unwrap_or_else(|| Launch::guess(kernel)))
        });
        let (machine, warp) = (RwSignal::new(None::<Machine>), RwSignal::<WarpId>::default());
        let runner = Self {
            explorer,
            session,
            kernel,
            launch,
            machine,
            warp,
            view: Memo::new(move |_| Some(machine.read().as_ref()?.warp(warp.get()))),
            refusal: RwSignal::default(),
            sheet: RwSignal::new(Sheet::Launch),
            is_hex: RwSignal::default(),
            journey: StoredValue::new(0),
        };
        Effect::new(move || {
            explorer.document.track();
            runner.refusal.set(given.get().and_then(Result::err));
            untrack(|| runner.reset());
        });
        Effect::new(move || {
            running.commands.track();
            let commands = std::mem::take(&mut *running.commands.write_untracked());
            untrack(|| commands.into_iter().for_each(|command| runner.obey(command)));
        });
        runner
    }

    /// Makes a changed copy of the launch the text's own.
    pub fn change_launch(self, change: impl FnOnce(&mut Launch) -> Result<(), String>) {
        let Some(mut launch) = self.launch.get_untracked() else { return };
        match change(&mut launch)
            .and_then(|()| serde_json::to_string(&launch).map_err(|error| error.to_string()))
        {
            Ok(json) => self.session.set_launch(Some(json)),
            Err(reason) => self.refusal.set(Some(reason)),
        }
    }

    pub fn guess_again(self) {
        self.session.set_launch(None);
    }

    /// Watches another warp, or the nearest that exists.
    pub fn watch(self, block: u32, warp: u32) {
        let Some((blocks, warps)) = self.start().then(|| self.extent()).flatten() else { return };
        self.warp.set(WarpId::new(block.min(blocks - 1), warp.min(warps - 1)));
        self.show_position();
    }

    /// How many blocks there are, and how many warps in each.
    pub fn extent(self) -> Option<(u32, u32)> {
        self.machine.read().as_ref().map(|machine| (machine.blocks(), machine.warps_per_block()))
    }

    fn obey(self, command: Command) {
        let (running, watched) = (self.explorer.running, self.warp.get());
        match command {
            Command::Reset => self.reset(),
            Command::ToggleBreakpoint => {
                let document = self.explorer.document.read();
                self.explorer
                    .selected
                    .read()
                    .node()
                    .and_then(|id| document.node(id))
                    .inspect(|&node| running.toggle_breakpoint(node));
            }
            Command::MoveWarp(by) => self.watch(watched.block, watched.warp.saturating_add_signed(by)),
            Command::MoveBlock(by) => self.watch(watched.block.saturating_add_signed(by), watched.warp),
            Command::RunOrPause if running.is_busy.get() => self.arrive(Status::Reached),
            _ if running.is_busy.get() => {}
            Command::RunOrPause => self.run(),
            Command::Step => self.travel(Goal::NextInstruction),
            Command::StepBack => {
                if let Some(last) = self.view.get().and_then(|view| view.last) {
                    self.travel(Goal::Step(last.step));
                }
            }
        }
    }

    fn run(self) {
        if self
            .machine
            .read()
            .as_ref()
            .is_some_and(|machine| machine.is_finished() || machine.fault().is_some())
        {
            self.reset();
        }
        let breakpoints: Vec<_> = {
            let (document, anchors) =
                (self.explorer.document.read(), self.explorer.running.breakpoints.read());
            anchors.iter().filter_map(|anchor| anchor.resolve(&document).map(Node::id)).collect()
        };
        // A breakpoint on the very first instruction stops a run before it moves.
        let is_fresh = !self.explorer.running.is_started.get();
        if is_fresh
            && self.start()
            && self.view.get().and_then(|view| view.next).is_some_and(|next| breakpoints.contains(&next))
        {
            return self.arrive(Status::Reached);
        }
        self.travel(Goal::Breakpoint(breakpoints));
    }

    fn reset(self) {
        self.explorer.running.stop();
        self.machine.set(None);
        self.explorer.knowledge.read_value().profiles.maybe_update(|profiles| profiles.take().is_some());
        self.sheet.set(Sheet::Launch);
    }

    /// Makes the machine if there is none, and tells whether there is one now.
    fn start(self) -> bool {
        if self.explorer.running.is_started.get_untracked() {
            return true;
        }
        let made = untrack(|| {
            let document = self.explorer.document.read();
            let module = document.module_at(document.node(self.kernel.get()?)?.span().start)?;
            let mut options = Options::default();
            options.keep_history = true;
            Some(Machine::new(module, self.launch.read().as_ref()?, options))
        });
        self.refusal.set(made.as_ref().and_then(|made| made.as_ref().err()).map(ToString::to_string));
        let Some(Ok(machine)) = made else { return false };
        self.warp.update(|watched| {
            *watched = WarpId::new(
                watched.block.min(machine.blocks() - 1),
                watched.warp.min(machine.warps_per_block() - 1),
            );
        });
        self.machine.set(Some(machine));
        self.explorer.running.is_started.set(true);
        true
    }

    fn travel(self, goal: Goal) {
        if !self.start() {
            return;
        }
        let (warp, is_busy) = (self.warp.get(), self.explorer.running.is_busy);
        let since = self.machine.write_untracked().as_mut().map_or(0, |machine| {
            if let Goal::Step(step) = goal {
                machine.rewind(step);
            }
            machine.steps()
        });
        let slice = move || {
            let until = || match &goal {
                Goal::NextInstruction => Until::WarpSteps { warp, since },
                Goal::Step(step) => Until::Step(*step),
                Goal::Breakpoint(instructions) if instructions.is_empty() => Until::End,
                Goal::Breakpoint(instructions) => Until::Breakpoint { instructions, warp, since },
            };
            let (mut machine, deadline) = (self.machine.write_untracked(), js_sys::Date::now() + SLICE_MS);
            loop {
                let status =
                    machine.as_mut().map_or(Status::Reached, |machine| machine.run(until(), STEPS_PER_BURST));
                if status != Status::Running || js_sys::Date::now() >= deadline {
                    return status;
                }
            }
        };
        let first = slice();
        if first != Status::Running {
            return self.arrive(first);
        }
        is_busy.set(true);
        *self.journey.write_value() += 1;
        let journey = self.journey.get_value();
        spawn_local(async move {
            let mut drawn = 0.0;
            loop {
                TimeoutFuture::new(0).await;
                if self.journey.try_get_value() != Some(journey) || !is_busy.get_untracked() {
                    return;
                }
                match slice() {
                    Status::Running if js_sys::Date::now() < drawn + REDRAW_MS => {}
                    Status::Running => {
                        self.machine.notify();
                        drawn = js_sys::Date::now();
                    }
                    status => return untrack(|| self.arrive(status)),
                }
            }
        });
    }

    fn arrive(self, status: Status) {
        self.explorer.running.is_busy.set(false);
        self.machine.notify();
        let (faulting, has_output, profiles) = {
            let machine = self.machine.read();
            let Some(machine) = machine.as_ref() else { return };
            let has_output = !machine.printed().is_empty() || !machine.warnings().is_empty();
            (machine.fault().map(|fault| fault.site.warp), has_output, machine.profiles().collect())
        };
        self.explorer.knowledge.read_value().profiles.set(Some(profiles));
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
        if current.is_some() {
            self.explorer.select(current, Pane::Details);
        }
    }
}
