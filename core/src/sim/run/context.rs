//! What an instruction or an asynchronous operation reaches beyond its own warp.

use alloc::{boxed::Box, vec::Vec};

use super::{block::BlockMemory, log::Log, warp::Path};
use crate::sim::{
    Event, EventKind, Fault, FaultKind, LaneAccess, Site, Space, WarpId,
    footprint::Addresses,
    lanes::first_lane,
    memory::DeviceMemory,
    program::{Pc, Program},
};

/// Some lanes at an instruction.
#[derive(Clone, Copy, Debug)]
pub(super) struct Origin {
    pub warp: WarpId,
    /// The rank of the warp's block in its cluster.
    pub rank: usize,
    pub lanes: u32,
    pub pc: Pc,
    /// The number of their operation that is completing, if any.
    pub operation: Option<u64>,
}

impl Origin {
    /// The first of its lanes.
    pub fn site(self, program: &Program) -> Site {
        program.site(self.pc, self.warp.block, 32 * self.warp.warp as usize + first_lane(self.lanes))
    }

    /// The same warp, with the lanes and instruction of one of its paths.
    pub fn at(self, path: Path) -> Self {
        Self { lanes: path.lanes, pc: path.pc, ..self }
    }

    /// Its step is filled in later.
    #[inline(always)]
    pub fn event(self, program: &Program, kind: EventKind) -> Event {
        let Self { warp, lanes, pc, operation, .. } = self;
        Event { warp, lanes, instruction: program.ops[pc].node, operation, step: 0, kind, pc }
    }
}

/// What a step has done that decides what runs next.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Activity {
    /// It changed global or shared memory, or issued an operation.
    pub writes: bool,
    /// It was a store or atomic that left every byte as it was.
    pub repeats: bool,
    pub reads_global: bool,
    /// It read global memory in a way that is meant to see another block's writes.
    pub polls_global: bool,
    pub advances_mbarrier: bool,
    /// What it cost beyond a plain step.
    pub effort: usize,
}

pub(super) struct Context<'a> {
    pub program: &'a Program,
    /// Who acts. Events and faults are theirs.
    pub origin: Origin,
    pub device: &'a mut DeviceMemory,
    /// By rank in the cluster.
    pub memories: &'a mut [BlockMemory],
    pub log: &'a mut Log,
    pub events: &'a mut Vec<Event>,
    pub activity: &'a mut Activity,
}

impl Context<'_> {
    pub fn emit(&mut self, kind: EventKind) {
        self.emit_for(self.origin.lanes, kind);
    }

    /// Emits an event that is about other lanes of the warp than those that act.
    #[inline]
    pub fn emit_for(&mut self, lanes: u32, kind: EventKind) {
        self.events.push(Origin { lanes, ..self.origin }.event(self.program, kind));
    }

    /// Emits an access of all lanes that act. It is so frequent that it is built where it is to stay.
    #[inline(always)]
    pub fn emit_access(&mut self, space: Space, addresses: &Addresses, is_write: bool, unchanged: u32) {
        let (origin, program) = (self.origin, self.program);
        self.events.extend(core::iter::once_with(|| {
            let access =
                LaneAccess { space, addresses: addresses.clone(), is_write, unchanged, is_remainder: false };
            origin.event(program, EventKind::Accessed(access))
        }));
    }

    /// Counts work that takes much longer than a plain step, so that slices and limits allow for it.
    pub fn spend(&mut self, effort: usize) {
        self.activity.effort += effort;
    }

    pub fn site(&self) -> Site {
        self.origin.site(self.program)
    }

    pub fn fault(&self, kind: FaultKind, description: &str) -> Box<Fault> {
        self.site().fault(kind, description)
    }
}
