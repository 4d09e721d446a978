//! Inspecting a machine: its warps, registers, memory and profile.

use alloc::{string::String, sync::Arc, vec::Vec};

use super::{
    Access, Array, ElementType, Executed, Machine, Profile, Space, WarpId,
    access::KeptAccess,
    address::{Extent, shared_address, shared_offset},
    array::element_count,
    lanes::{each_lane, has_lane, low_bits},
    program::{Action, ValueSource},
    run::{SharedMemory, Wait},
};
use crate::syntax::NodeId;

named_enum! {
    /// What one lane of a warp is doing.
    pub enum LaneState {
        /// It runs the warp's next instruction.
        Active = "active",
        /// It is on another path, which runs later.
        Waiting = "waiting",
        /// It waits for other threads at a barrier or warp collective.
        Blocked = "blocked",
        /// Its thread has ended.
        Done = "done",
        /// The block has too few threads to fill the warp.
        Absent = "absent",
    }
}

/// What keeps a warp from running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Awaited {
    /// Its other lanes.
    Lanes,
    /// The other warps, at the block's barrier of this number.
    Barrier(u32),
    /// The other warps of its warpgroup, to commit their `wgmma`.
    Warpgroup,
    /// The other threads of the cluster, at its barrier.
    Cluster,
    /// Free columns of tensor memory.
    Columns,
    /// Registers that other warps have yet to give up.
    Registers,
    /// The end of an mbarrier's phase.
    Mbarrier {
        /// Its shared address.
        address: u64,
        /// The phase's number.
        phase: u32,
    },
}

impl Awaited {
    fn of(wait: Wait) -> Option<Self> {
        Some(match wait {
            Wait::Ready | Wait::Yielded => return None,
            Wait::ForLanes | Wait::ForWarp => Self::Lanes,
            Wait::ForBlock(barrier) => Self::Barrier(barrier.into()),
            Wait::ForWarpgroup => Self::Warpgroup,
            Wait::ForCluster => Self::Cluster,
            Wait::ForColumns => Self::Columns,
            Wait::ForRegisters => Self::Registers,
            Wait::ForMbarrier { address, phase } => Self::Mbarrier { address: address.into(), phase },
        })
    }
}

/// Where the lanes of a warp are.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WarpView {
    /// The state of each lane.
    pub lanes: [LaneState; 32],
    /// What its active lanes run next, or the barrier at which they wait.
    pub next: Option<NodeId>,
    /// What the lanes at that instruction wait for, if none of its lanes can run.
    pub awaited: Option<Awaited>,
    /// The instruction at which each lane stands.
    pub positions: [Option<NodeId>; 32],
    /// What it ran last.
    pub last: Option<Executed>,
}

/// One register in all lanes of a warp.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RegisterView {
    /// Its name, with the selector if it is part of a vector.
    pub name: String,
    /// Its width, which is 1 for a predicate.
    pub bits: u32,
    /// The type to display it as: its declared type, else the type with which it or a copy of it is used, else
    /// unsigned. It is `None` for predicates, packed values and 128 bits.
    pub shown_as: Option<ElementType>,
    /// Each lane's bits, unless the lane has not written it.
    pub values: [Option<u128>; 32],
    /// The lanes that the warp's last step wrote.
    pub changed: u32,
}

/// A buffer or variable.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Region {
    /// Its name.
    pub name: String,
    /// Its state space.
    pub space: Space,
    /// Its address in that space. A shared address has the block's rank in its cluster from bit 24.
    pub address: u64,
    /// Its size in bytes.
    pub size: u64,
    /// The type that was given or declared or, for untyped bytes, that of the instructions that write it.
    pub element_type: ElementType,
    /// Whether the launch names it.
    pub is_reported: bool,
    /// The extent of its elements along each dimension, outermost first.
    pub shape: Vec<u64>,
    /// The block whose shared memory it is in.
    pub(super) block: u32,
}

impl Machine {
    /// Where a warp's lanes are. A block that has not started is at its first instruction.
    pub fn warp(&self, id: WarpId) -> WarpView {
        let mut view = WarpView {
            lanes: [LaneState::Absent; 32],
            next: None,
            awaited: None,
            positions: [None; 32],
            last: None,
        };
        let mut set = |lanes, state, position| {
            each_lane(lanes).for_each(|lane| (view.lanes[lane], view.positions[lane]) = (state, position));
        };
        let present = if id.block < self.blocks() { self.program.lanes_of(id.warp as usize) } else { 0 };
        set(present, LaneState::Done, None);
        if let Some(warp) = self.state.warp(id) {
            for path in &warp.paths {
                let state = match path.wait {
                    Wait::Ready if Some(path) == warp.current() => LaneState::Active,
                    Wait::Ready | Wait::Yielded => LaneState::Waiting,
                    _ => LaneState::Blocked,
                };
                set(path.lanes, state, self.program.ops[path.pc].instruction());
            }
            view.next = warp.current().and_then(|path| self.program.ops[path.pc].instruction());
            view.awaited = warp.current().and_then(|path| Awaited::of(path.wait));
            view.last = warp.last;
        } else if present != 0 && !self.state.is_done(id) {
            let first = self.program.ops[0].instruction();
            set(present, LaneState::Active, first);
            view.next = first;
        }
        view
    }

    /// The registers that the warp's current function names, in the order of their first writes in the text.
    pub fn registers(&self, id: WarpId) -> Vec<RegisterView> {
        let warp = self.state.warp(id);
        let frame = warp.map(|warp| &warp.frames[warp.current().map_or(0, |path| path.frame)]);
        let registers = &self.program.functions[frame.map_or(0, |frame| frame.function)].registers;
        let mut rows: Vec<_> = (0..registers.len()).filter(|&row| registers[row].order.is_some()).collect();
        rows.sort_by_key(|&row| registers[row].order);
        let view = |row: usize| {
            let register = &registers[row];
            let value = |lane| {
                let frame = frame.filter(|frame| has_lane(frame.rows[row].written, lane))?;
                let upper = register.upper.map_or(0, |upper| frame.rows[upper].values[lane]);
                Some(
                    u128::from(upper) << 64
                        | u128::from(frame.rows[row].values[lane] & low_bits(register.bits)),
                )
            };
            let written = frame
                .map(|frame| &frame.rows[row])
                .filter(|row| Some(row.changed_at) == warp.map(|it| it.steps));
            RegisterView {
                name: register.name.clone(),
                bits: register.bits,
                shown_as: register.shown_as,
                values: core::array::from_fn(value),
                changed: written.map_or(0, |row| row.changed),
            }
        };
        rows.into_iter().map(view).collect()
    }

    /// The launch's buffers, the global and constant variables that it or the kernel names, and a block's
    /// shared memory.
    pub fn regions(&self, block: u32) -> Vec<Region> {
        let memory = &self.state.memory;
        let mut regions = Vec::new();
        for space in [Space::Global, Space::Const, Space::Shared] {
            let layout =
                if space == Space::Shared { &self.program.shared } else { &memory.segment(space).layout };
            for (index, extent) in layout.extents.iter().enumerate() {
                let is_reported = memory.reported.contains(&(space, index));
                if is_reported || extent.size > 0 && !memory.is_on_heap(space, extent.address) {
                    let Extent { mut address, size, .. } = *extent;
                    if space == Space::Shared {
                        address = shared_address(self.program.placement().cluster_and_rank(block).1, address);
                    }
                    let element_type =
                        extent.element_type.unwrap_or_else(|| self.likely_type(space, extent, block, index));
                    let len = size / element_type.size() as u64;
                    let given = self.shapes.iter().find(|it| is_reported && it.0 == *extent.name);
                    let shape = given.map(|it| &it.1[..]).filter(|it| element_count(it) == Some(len));
                    regions.push(Region {
                        shape: shape.unwrap_or(&[len]).into(),
                        name: (*extent.name).into(),
                        space,
                        address,
                        size,
                        element_type,
                        is_reported,
                        block,
                    });
                }
            }
        }
        regions
    }

    /// The type of the values that were last stored in untyped memory.
    fn likely_type(&self, space: Space, extent: &Extent, block: u32, index: usize) -> ElementType {
        let stored = self.written(space, block, index).and_then(|access| {
            let pc = self.program.ops.iter().position(|op| op.node == access.instruction)?;
            let op = &self.program.ops[pc];
            let (Action::Store(transfer) | Action::Atomic(transfer, _)) = &op.action else { return None };
            let register = op
                .inputs
                .get(1)
                .and_then(ValueSource::row)
                .map(|row| &self.program.function_at(pc).registers[row]);
            let by_size = ElementType::unsigned(transfer.size);
            let candidates = [transfer.element_type, register.and_then(|register| register.shown_as)];
            candidates.into_iter().flatten().chain(by_size).find(|it| it.size() == transfer.size)
        });
        let fits = |candidate: &ElementType| extent.size.is_multiple_of(candidate.size() as u64);
        stored.into_iter().chain([ElementType::U32]).find(fits).unwrap_or(ElementType::U8)
    }

    fn shared(&self, block: u32) -> Option<&SharedMemory> {
        self.state.cluster_of(block).map(|(cluster, rank)| &cluster.memories[rank].shared)
    }

    fn written(&self, space: Space, block: u32, index: usize) -> Option<&Access> {
        match space {
            Space::Shared => self.shared(block)?.last_writes[index].as_ref().map(KeptAccess::get),
            _ => self.state.memory.segment(space).contents[index].last_write.as_ref().map(KeptAccess::get),
        }
    }

    fn index_of(&self, region: &Region) -> Option<usize> {
        match region.space {
            Space::Shared => self.program.shared.find(shared_offset(region.address) as u64, region.size),
            space => self.state.memory.segment(space).layout.find(region.address, region.size),
        }
    }

    /// A region's current bytes. It is empty for the shared memory of a block that has not started or is no
    /// longer kept.
    pub fn bytes(&self, region: &Region) -> &[u8] {
        let bytes = self.index_of(region).and_then(|index| match region.space {
            Space::Shared => Some(
                &self.shared(region.block)?.bytes[shared_offset(region.address)..][..region.size as usize],
            ),
            space => Some(&self.state.memory.segment(space).contents[index].bytes[..]),
        });
        bytes.unwrap_or_default()
    }

    /// A region's current contents, as elements of some type. That of a buffer is not copied.
    pub fn array(&self, region: &Region, element_type: ElementType) -> Array {
        let index = self.index_of(region).filter(|_| region.space != Space::Shared);
        let shared = index.map(|index| self.state.memory.segment(region.space).contents[index].bytes.clone());
        Array::new(element_type, &region.shape, shared.unwrap_or_else(|| Arc::new(self.bytes(region).into())))
    }

    /// The latest write to a region. That of a bulk copy has no lanes. It needs [history](super::Options::keep_history).
    pub fn last_write(&self, region: &Region) -> Option<&Access> {
        self.written(region.space, region.block, self.index_of(region)?)
    }

    /// A warp's latest access by an instruction. It needs [history](super::Options::keep_history).
    pub fn latest_access(&self, warp: WarpId, instruction: NodeId) -> Option<&Access> {
        self.state.warp(warp)?.accesses.get(&instruction).map(KeptAccess::get)
    }

    /// The counts of each instruction that has run, in text order.
    pub fn profiles(&self) -> impl Iterator<Item = (NodeId, Profile)> {
        let all = self.program.ops.iter().zip(&self.state.log.profiles);
        let run = all.filter(|(_, profile)| profile.executions > 0);
        let mut profiles: Vec<_> =
            run.filter_map(|(op, profile)| Some((op.instruction()?, *profile))).collect();
        profiles.sort_unstable_by_key(|&(instruction, _)| instruction);
        profiles.into_iter()
    }
}
