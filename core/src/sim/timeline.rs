//! The order in which one cluster's warps and asynchronous units work, wait and end each other's waits.
//!
//! Everything stands as early as what it depends on allows, so that what can overlap on a GPU overlaps here. Positions
//! are no times: each stretch of work has the same length.

use alloc::{collections::BTreeMap, vec::Vec};

use super::{
    Event, EventKind, FaultKind, GroupKind, Launch, LaunchError, Machine, Options, Site, Space, Status,
    SyncObject, Until, WarpId,
    limits::MAX_OPERATIONS_IN_FLIGHT,
    program::{Action, Barrier, Matrix, Mbarrier, Op},
};
use crate::{
    Task,
    syntax::{Module, NodeId},
};

/// The most bars of a timeline. It ends there.
pub const MAX_TIMELINE_BARS: usize = 6000;

const WORK_LENGTH: u32 = 2;
const OPERATION_LENGTH: u32 = 4;
const STEPS_AT_ONCE: u64 = 256;

named_enum! {
    /// What works for a block's warps while they go on.
    pub enum Unit {
        /// It makes bulk and tensor copies.
        Tma = "TMA",
        /// It makes the copies of `cp.async`, and remote stores.
        Copies = "copies",
        /// It runs `wgmma` and `tcgen05`.
        TensorCore = "tensor core",
    }
}

/// Whose row of a timeline it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Worker {
    /// The warp with this number.
    Warp(u32),
    /// An asynchronous unit.
    Unit(Unit),
}

/// A row of a timeline: a block's linear index, and one of its workers.
pub type Track = (u32, Worker);

named_enum! {
    /// What a bar stands for. A stretch of work is named by the first of these that it has.
    pub enum BarKind {
        /// A matrix product.
        Multiply = "multiply",
        /// An asynchronous copy.
        Copy = "copy",
        /// A store to global memory.
        Store = "store",
        /// A load from there.
        Load = "load",
        /// The start of an asynchronous operation.
        Issue = "issue",
        /// Any other work.
        Work = "work",
        /// A wait.
        Wait = "wait",
        /// A wait that never ends.
        Stuck = "stuck",
    }
}

/// Something that one worker did without a break.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bar {
    /// Its row.
    pub track: Track,
    /// Where it starts and ends.
    pub extent: [u32; 2],
    /// What it is.
    pub kind: BarKind,
    /// The instruction that it is named by.
    pub instruction: NodeId,
    /// That one's line, from 1.
    pub line: u32,
    /// The warp that ran it.
    pub warp: WarpId,
    /// The steps before it started or, for a wait, before it ended.
    pub step: u64,
}

/// An arrival or a completion, and the wait that it helps to end. Each is the end of a bar, by its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Arrow {
    /// What arrived.
    pub from: usize,
    /// The wait.
    pub to: usize,
}

/// What one cluster did, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timeline {
    /// Those of one track are in order.
    pub bars: Vec<Bar>,
    /// Warps that wait for each other at a barrier have none, and go on together.
    pub arrows: Vec<Arrow>,
    /// Whether it ends early, at [`MAX_TIMELINE_BARS`].
    pub is_cut: bool,
}

impl Timeline {
    /// Runs a launch again for so many steps, or until the cluster of a block has ended, and records that cluster.
    pub fn recording(
        module: Module<'_>,
        launch: Launch,
        block: u32,
        steps: u64,
    ) -> Task<'_, Result<Self, LaunchError>> {
        Task::new(move |pace| async move {
            let options = Options { detect_races: false, ..Options::default() };
            let mut machine = pace.run(Machine::preparing(module, launch, options)).await?;
            let mut recorder = Recorder { blocks: machine.cluster(block), ..Recorder::default() };
            let warps: Vec<_> = recorder
                .blocks
                .iter()
                .flat_map(|&block| (0..machine.warps_per_block()).map(move |warp| WarpId::new(block, warp)))
                .collect();
            while !recorder.timeline.is_cut && !warps.iter().all(|&warp| machine.state.is_done(warp)) {
                let mut watch = |machine: &Machine, events: &[Event]| {
                    events.iter().for_each(|it| recorder.note(&machine.program.ops[it.pc], it))
                };
                if machine.run_watching(Until::Step(steps), STEPS_AT_ONCE, &mut watch) != Status::Running {
                    break;
                }
                pace.report(machine.steps() as usize, steps as usize);
                pace.spend(STEPS_AT_ONCE as usize).await;
            }
            if machine.fault().is_some_and(|fault| fault.kind == FaultKind::Deadlock) {
                recorder.add_endless_waits(&machine, &warps);
            }
            Ok(recorder.timeline)
        })
    }

    /// The bar that a site of a fault belongs to, given the step of that fault.
    pub fn bar_of(&self, site: &Site, step: u64) -> Option<usize> {
        let own = || {
            (0..self.bars.len())
                .filter(|&index| self.bars[index].track == (site.warp.block, Worker::Warp(site.warp.warp)))
        };
        let step = site.step.unwrap_or(step);
        let is_past_the_end = self.is_cut && self.bars.last().is_some_and(|last| last.step < step);
        own()
            .rfind(|&index| self.bars[index].step <= step)
            .or_else(|| own().next())
            .filter(|_| !is_past_the_end)
    }
}

#[derive(Default)]
struct Recorder {
    blocks: Vec<u32>,
    timeline: Timeline,
    /// The last bar of each track, and whether more work may join it.
    last: BTreeMap<Track, (usize, bool)>,
    /// The bars that have arrived in a barrier's current phase, and in its last. Each says whether its warp also waits.
    arrivals: BTreeMap<SyncObject, [Vec<(usize, bool)>; 2]>,
    /// The bars of the operations in flight, by number.
    operations: BTreeMap<u64, usize>,
    /// The steps and bars of each warp's operations that a wait for their group has yet to cover.
    groups: BTreeMap<(u32, u32, u8), Vec<(u64, usize)>>,
}

impl Recorder {
    fn note(&mut self, op: &Op, event: &Event) {
        if self.timeline.is_cut || !self.blocks.contains(&event.warp.block) {
            return;
        }
        let of_operation = event.operation.and_then(|number| self.operations.get(&number).copied());
        match event.kind {
            EventKind::Arrived(object) => {
                let from = of_operation.unwrap_or_else(|| self.work(op, event, BarKind::Work));
                self.last.entry(self.timeline.bars[from].track).and_modify(|last| last.1 = false);
                let waits = !matches!(object, SyncObject::Mbarrier(_))
                    && !matches!(op.action, Action::Barrier { operation: Barrier::Arrive, .. });
                let current = &mut self.arrivals.entry(object).or_default()[0];
                current.extend((!current.contains(&(from, waits))).then_some((from, waits)));
            }
            EventKind::Advanced(object) => {
                let [current, last] = self.arrivals.entry(object).or_default();
                *last = core::mem::take(current);
            }
            EventKind::Passed(object) => {
                let causes = self.arrivals.get(&object).map(|[_, last]| last.clone()).unwrap_or_default();
                self.wait(op, event, &causes);
            }
            EventKind::Awaited { group, of, until, .. } if of == event.warp.warp => {
                let pending =
                    self.groups.entry((event.warp.block, event.warp.warp, group as u8)).or_default();
                let latest = pending.extract_if(.., |&mut (step, _)| step < until).last();
                self.wait(op, event, latest.map(|(_, bar)| (bar, false)).as_slice());
            }
            _ if event.operation.is_some() => {}
            EventKind::Issued { number, group } => self.issue(op, event, number, group),
            EventKind::Accessed(ref access)
                if !matches!(
                    op.action,
                    Action::Mbarrier(_, Mbarrier::Test { .. }) | Action::CopyAsync { .. }
                ) =>
            {
                let global = if access.is_write { BarKind::Store } else { BarKind::Load };
                self.work(op, event, if access.space == Space::Global { global } else { BarKind::Work });
            }
            EventKind::Converged if matches!(&op.action, Action::Matrix(it) if matches!(**it, Matrix::Multiply(_))) => {
                _ = self.work(op, event, BarKind::Multiply)
            }
            _ => {}
        }
    }

    fn end_of(&self, track: Track) -> u32 {
        self.last.get(&track).map_or(0, |&(bar, _)| self.timeline.bars[bar].extent[1])
    }

    fn push(&mut self, bar: Bar) -> usize {
        let index = self.timeline.bars.len();
        self.last.insert(bar.track, (index, bar.kind < BarKind::Wait));
        self.timeline.bars.push(bar);
        self.timeline.is_cut = index + 1 >= MAX_TIMELINE_BARS;
        index
    }

    fn bar(op: &Op, warp: WarpId, step: u64, kind: BarKind, extent: [u32; 2]) -> Bar {
        Bar {
            track: (warp.block, Worker::Warp(warp.warp)),
            extent,
            kind,
            instruction: op.node,
            line: op.line,
            warp,
            step,
        }
    }

    /// Adds to the warp's stretch of work, and gives its bar.
    fn work(&mut self, op: &Op, event: &Event, kind: BarKind) -> usize {
        let track = (event.warp.block, Worker::Warp(event.warp.warp));
        let start = self.end_of(track);
        let bar = Self::bar(op, event.warp, event.step, kind, [start, start + WORK_LENGTH]);
        let Some(&(open, true)) = self.last.get(&track) else { return self.push(bar) };
        let known = &mut self.timeline.bars[open];
        if kind < known.kind {
            *known = Bar { extent: known.extent, step: known.step, ..bar };
        }
        open
    }

    fn issue(&mut self, op: &Op, event: &Event, number: u64, group: Option<GroupKind>) {
        let (unit, kind) = match op.action {
            _ if matches!(group, Some(GroupKind::TensorLoad | GroupKind::TensorStore)) => {
                self.work(op, event, BarKind::Work);
                return;
            }
            Action::Tensor(_) => (Unit::TensorCore, BarKind::Multiply),
            Action::Bulk(_) => (Unit::Tma, BarKind::Copy),
            _ => (Unit::Copies, BarKind::Copy),
        };
        let (issuer, track) = (self.work(op, event, BarKind::Issue), (event.warp.block, Worker::Unit(unit)));
        let ready = self.timeline.bars[issuer].extent[1];
        // What is issued before the unit's last bar starts is part of that.
        let joined = self.last.get(&track).map(|it| it.0).filter(|&last| {
            self.timeline.bars[last].extent[0] >= ready
                && self.timeline.bars[last].step >= self.joining_step(issuer, last)
        });
        let start = ready.max(self.end_of(track));
        let bar = joined.unwrap_or_else(|| {
            self.push(Bar {
                track,
                ..Self::bar(op, event.warp, event.step, kind, [start, start + OPERATION_LENGTH])
            })
        });
        self.operations.insert(number, bar);
        if self.operations.len() > MAX_OPERATIONS_IN_FLIGHT {
            self.operations.pop_first();
        }
        group.into_iter().for_each(|group| {
            self.groups
                .entry((event.warp.block, event.warp.warp, group as u8))
                .or_default()
                .push((event.step, bar))
        });
    }

    /// The step from which a unit's bar may take in more of a stretch of work. One warp's stretches have a bar each.
    fn joining_step(&self, issuer: usize, last: usize) -> u64 {
        let (issuer, last) = (&self.timeline.bars[issuer], &self.timeline.bars[last]);
        if issuer.warp == last.warp { issuer.step } else { 0 }
    }

    fn wait(&mut self, op: &Op, event: &Event, causes: &[(usize, bool)]) {
        let track = (event.warp.block, Worker::Warp(event.warp.warp));
        let others = || causes.iter().filter(|&&(bar, _)| self.timeline.bars[bar].track != track);
        let (start, ready) =
            (self.end_of(track), others().map(|&(bar, _)| self.timeline.bars[bar].extent[1]).max());
        let sources: Vec<_> = others().filter(|&&(_, waits)| !waits).map(|&(bar, _)| bar).collect();
        let end = ready.map_or(start, |ready| ready.max(start) + u32::from(!sources.is_empty()));
        self.last.entry(track).and_modify(|last| last.1 &= ready.is_none());
        if end > start {
            let to = self.push(Self::bar(op, event.warp, event.step, BarKind::Wait, [start, end]));
            self.timeline.arrows.extend(sources.into_iter().map(|from| Arrow { from, to }));
        }
    }

    fn add_endless_waits(&mut self, machine: &Machine, warps: &[WarpId]) {
        let end =
            self.timeline.bars.iter().map(|bar| bar.extent[1]).max().unwrap_or(0) + 2 * OPERATION_LENGTH;
        for &warp in warps {
            let next = machine
                .warp(warp)
                .next
                .filter(|_| !self.timeline.is_cut && machine.state.running_warp(warp).is_some());
            if let Some(op) = next.and_then(|next| machine.program.ops.iter().find(|op| op.node == next)) {
                let start = self.end_of((warp.block, Worker::Warp(warp.warp)));
                self.push(Self::bar(op, warp, machine.steps() - 1, BarKind::Stuck, [start, end]));
            }
        }
    }
}
