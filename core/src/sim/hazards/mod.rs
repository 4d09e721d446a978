//! The hazard checker: an observer of a run's events that applies PTX's memory model.
//!
//! It works out which accesses happen before which others, so what it finds does not depend on the order in which
//! the run happened to take them. `threads` has what each thread knows, as a `clock`, and `ordering` passes that on.
//! `accesses` checks each access against the `record`s of earlier ones, which a `page` of the `shadow` keeps.

mod accesses;
mod clock;
mod lifetime;
mod mbarriers;
mod named_barriers;
mod ordering;
mod page;
mod record;
mod registers;
mod report;
mod shadow;
mod threads;
mod unchecked;

use alloc::{collections::BTreeMap, vec::Vec};

use hashbrown::HashMap;

pub use self::unchecked::Unchecked;
use self::{
    lifetime::Lifetime,
    mbarriers::PhaseWatch,
    named_barriers::Departure,
    ordering::{Barrier, Issue, Location},
    page::Conflict,
    registers::ProductRegisters,
    shadow::{BlockShadow, GlobalShadow},
    threads::{Knowledge, Threads},
};
use super::{
    Event, EventKind, Fault, SyncObject, WarpId,
    memory::DeviceMemory,
    memory_order::Scope,
    program::{Action, Op, Program},
    run::State,
};

struct WarpState {
    threads: Threads,
    registers: ProductRegisters,
}

struct BlockState {
    index: u32,
    warps: Vec<WarpState>,
    lifetime: Lifetime,
}

/// What can be forgotten when a cluster ends.
#[derive(Default)]
struct ClusterState {
    index: u32,
    /// By rank.
    blocks: Vec<BlockState>,
    shared: Vec<BlockShadow>,
    tensor: Vec<BlockShadow>,
    barriers: BTreeMap<SyncObject, Barrier>,
    /// By barrier and warp.
    departures: BTreeMap<(SyncObject, u32), Departure>,
    /// By address.
    mbarriers: BTreeMap<u64, PhaseWatch>,
    /// The operations in flight, by number.
    operations: HashMap<u64, Issue>,
    /// What has been released to the cluster or one of its blocks.
    released: HashMap<Location, Knowledge>,
}

/// What lasts for the whole run.
#[derive(Default)]
struct GridState {
    global: GlobalShadow,
    /// What has been released to the whole GPU, by global address.
    released: HashMap<u64, Knowledge>,
    /// In the order of their steps.
    reports: Vec<Fault>,
    /// Each with the step from which it holds.
    unchecked: Vec<(u64, Unchecked)>,
    /// Working memory for the conflicts of one page.
    conflicts: Vec<Conflict>,
}

/// A run is the same every time, so the checker is no part of a checkpoint. It sees each step once.
#[derive(Default)]
pub(super) struct Checker {
    grid: GridState,
    /// The running ones, in order.
    clusters: Vec<ClusterState>,
    /// Whether the kernel has an instruction that can order one cluster after another. It is worked out when first needed.
    orders_clusters: Option<bool>,
    /// The steps that it has seen.
    steps: u64,
}

impl core::fmt::Debug for Checker {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        formatter.debug_struct("Checker").finish_non_exhaustive()
    }
}

/// The checker's work on some events of one cluster.
struct Check<'a> {
    program: &'a Program,
    /// Only for the names of buffers.
    device: &'a DeviceMemory,
    grid: &'a mut GridState,
    cluster: &'a mut ClusterState,
    now: u32,
    /// The clusters below this one have ended, and nothing can come to follow their accesses.
    lost_clusters: u32,
    /// The operation that completed last, which the events that follow may be of.
    completing: Option<Issue>,
}

impl Checker {
    /// Takes the events of one cluster's steps, from `first` up to where the state is, and adds the hazards that they
    /// show to its warnings.
    #[inline]
    pub fn observe(&mut self, program: &Program, state: &mut State, first: u64, events: &[Event]) {
        if state.steps > self.steps {
            let seen =
                if first < self.steps { events.partition_point(|event| event.step < self.steps) } else { 0 };
            self.steps = state.steps;
            if program.has_warpgroup_products || !matches!(events, [Event { kind: EventKind::Executed, .. }])
            {
                self.check(program, &state.memory, &events[seen..]);
            }
        }
        if self.grid.reports.last().is_some_and(|latest| latest.step >= first) {
            let reports =
                &self.grid.reports[self.grid.reports.partition_point(|report| report.step < first)..];
            state.log.warnings.extend(reports.iter().take_while(|report| report.step < state.steps).cloned());
        }
    }

    /// What was not checked in the steps before this one.
    pub fn unchecked(&self, step: u64) -> impl Iterator<Item = Unchecked> {
        self.grid.unchecked.iter().filter(move |&&(since, _)| since < step).map(|&(_, unchecked)| unchecked)
    }

    fn check(&mut self, program: &Program, device: &DeviceMemory, events: &[Event]) {
        let Some(first) = events.first() else { return };
        if self.steps >= u32::MAX.into() {
            return self.grid.leave_unchecked(first.step, Unchecked::LateSteps);
        }
        let index = program.placement().cluster_and_rank(first.warp.block).0;
        let position = self.clusters.binary_search_by_key(&index, |it| it.index).unwrap_or_else(|position| {
            self.clusters.insert(position, ClusterState::new(program, index));
            position
        });
        let orders_clusters =
            *self.orders_clusters.get_or_insert_with(|| program.ops.iter().any(releases_to_grid));
        let lost_clusters = if orders_clusters { 0 } else { self.clusters[0].index };
        let (grid, cluster) = (&mut self.grid, &mut self.clusters[position]);
        let mut check = Check { program, device, grid, cluster, now: 0, lost_clusters, completing: None };
        for (position, event) in events.iter().enumerate() {
            check.now = event.step as u32;
            check.event(event, &events[position + 1..]);
        }
        if check.cluster.blocks.iter().all(|block| block.lifetime.has_ended()) {
            self.clusters.remove(position);
        }
    }
}

fn releases_to_grid(op: &Op) -> bool {
    op.order.releases && op.order.scope == Some(Scope::Gpu) && !matches!(op.action, Action::Mbarrier(..))
}

impl ClusterState {
    fn new(program: &Program, index: u32) -> Self {
        let placement = program.placement();
        let block = |rank| {
            let index = placement.block(index, rank);
            let warp = |warp: usize| WarpState {
                threads: Threads::new(WarpId::new(index, warp as u32), program.lanes_of(warp)),
                registers: ProductRegisters::default(),
            };
            BlockState {
                index,
                warps: (0..program.warps_per_block()).map(warp).collect(),
                lifetime: Lifetime::new(program.threads_per_block()),
            }
        };
        let ranks = 0..placement.blocks_per_cluster();
        let [shared, tensor] = [(); 2].map(|()| ranks.clone().map(|_| BlockShadow::default()).collect());
        Self { index, blocks: ranks.map(block).collect(), shared, tensor, ..Self::default() }
    }

    fn rank(&self, block: u32) -> usize {
        self.blocks.iter().position(|it| it.index == block).unwrap_or_default()
    }

    fn threads(&mut self, id: WarpId) -> &mut Threads {
        let rank = self.rank(id.block);
        &mut self.blocks[rank].warps[id.warp as usize].threads
    }
}

impl Check<'_> {
    fn warp(&mut self, id: WarpId) -> &mut WarpState {
        let rank = self.cluster.rank(id.block);
        &mut self.cluster.blocks[rank].warps[id.warp as usize]
    }

    /// `rest` has the step's later events.
    #[inline]
    fn event(&mut self, event: &Event, rest: &[Event]) {
        let (&Event { warp, lanes, .. }, now) = (event, self.now);
        match event.kind {
            EventKind::Executed if self.program.has_warpgroup_products => self.use_registers(event),
            EventKind::Executed => {}
            EventKind::Fenced if self.program.ops[event.pc].order.fences_registers => {
                self.warp(warp).registers.fence(now)
            }
            EventKind::Accessed(ref access) => self.access_lanes(event, access),
            EventKind::Transferred { range, is_write } => self.transfer(event, range, is_write),
            EventKind::TensorAccessed { block, ref cells, is_write } => {
                self.access_cells(event, block, cells, is_write)
            }
            EventKind::Arrived(object) => self.arrive(event, object),
            EventKind::Advanced(object) => self.advance(event, object),
            EventKind::Passed(object) => self.pass(event, object),
            EventKind::Converged => self.cluster.threads(warp).converge(lanes, now),
            EventKind::Fenced => {
                self.cluster.threads(warp).fence(lanes, self.program.ops[event.pc].order, now)
            }
            EventKind::Issued { number, group } => self.issue(event, number, group),
            EventKind::Completed(number) => self.complete(number, rest),
            EventKind::Awaited { group, of, until, has_written } => {
                self.await_group(event, group, of, until, has_written)
            }
            EventKind::Exited => self.exit(event),
        }
    }
}
