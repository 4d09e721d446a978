//! Resolving a warp's addresses to buffers and variables, with the bounds and alignment checks.

use alloc::{boxed::Box, vec, vec::Vec};

use super::{
    bad_access::{BadAccess, Problem},
    step::Step,
};
use crate::sim::{
    ByteRange, EventKind, Fault, LaneAccess, Space, WarpId,
    address::{AddressMap, STACK_START, shared_address, shared_rank},
    fault::RunResult,
    footprint::Addresses,
    lanes::{LaneValues, each_lane, first_lane, has_lane},
    program::{Pc, Pointer, ValueSource},
};

/// A warp's memory access, before its addresses are checked.
#[derive(Clone, Copy)]
pub(super) struct AccessRequest {
    /// `None` if the addresses are generic.
    pub space: Option<Space>,
    pub may_be_remote: bool,
    pub lanes: u32,
    /// The bytes for each lane.
    pub width: usize,
    /// A power of two.
    pub alignment: usize,
    pub is_write: bool,
    /// See [`LaneAccess::is_remainder`].
    pub is_remainder: bool,
}

impl AccessRequest {
    /// An access that must be aligned to its width.
    pub fn new(pointer: Pointer, lanes: u32, width: usize, is_write: bool) -> Self {
        let Pointer { space, may_be_remote, .. } = pointer;
        Self { space, may_be_remote, lanes, width, alignment: width, is_write, is_remainder: false }
    }
}

/// The memory that some of the lanes access: one buffer or variable, or each lane's own stack.
#[derive(Clone, Copy, Debug)]
pub(super) struct MemoryTarget {
    pub space: Space,
    pub lanes: u32,
    /// The index of the extent in its layout.
    pub extent: usize,
    /// The address at which the extent starts.
    pub start: u64,
}

/// An access whose addresses are all in bounds and aligned.
pub(super) struct LocatedAccess {
    pub request: AccessRequest,
    /// Each lane's address in its own state space, never a generic one.
    pub addresses: Addresses,
    first: MemoryTarget,
    /// Nearly always empty.
    others: Vec<MemoryTarget>,
}

/// An instruction of a warp, its lanes and frame, and the warp's step at which its address register was last written.
type LocationKey = (Pc, WarpId, u32, usize, u64);

/// Where recent loads from shared memory went. One that repeats with the same register need not be located again.
#[derive(Debug)]
pub(super) struct Locations(Vec<Option<(LocationKey, Addresses, MemoryTarget)>>);

const LOCATION_SLOTS: usize = 1024;

impl Locations {
    #[inline(always)]
    pub fn get(&self, (slot, key): (usize, LocationKey)) -> Option<(&Addresses, &MemoryTarget)> {
        self.0[slot].as_ref().filter(|it| it.0 == key).map(|(_, addresses, target)| (addresses, target))
    }
}

impl Default for Locations {
    fn default() -> Self {
        Self(vec![None; LOCATION_SLOTS])
    }
}

impl MemoryTarget {
    /// The block that it is in, and the address at which that block's memory starts, if it is shared.
    pub fn block(&self) -> (usize, u64) {
        (shared_rank(self.start), shared_address(shared_rank(self.start), 0))
    }
}

impl LocatedAccess {
    pub fn targets(&self) -> impl Iterator<Item = &MemoryTarget> {
        core::iter::once(&self.first).chain(&self.others)
    }

    /// Its target, if all lanes have the same and that is not their stacks.
    #[inline]
    pub fn sole_target(&self) -> Option<&MemoryTarget> {
        (self.others.is_empty() && self.first.space != Space::Local).then_some(&self.first)
    }

    pub fn lanes_in(&self, space: Space) -> u32 {
        self.targets().filter(|target| target.space == space).fold(0, |lanes, target| lanes | target.lanes)
    }
}

impl Step<'_> {
    /// Locates an access whose address is the input with this index. It must be aligned to its
    /// width.
    #[inline]
    pub fn access(
        &mut self,
        pointer: Pointer,
        input: usize,
        inputs: &[LaneValues],
        width: usize,
        is_write: bool,
    ) -> RunResult<LocatedAccess> {
        self.warn_if_tainted(&self.op.inputs[input], "is used as an address");
        let request = AccessRequest::new(pointer, self.lanes, width, is_write);
        self.locate(request, &pointer.addresses(&inputs[input]))
    }

    /// Where [`Locations`] may have this access, if its address is in a register.
    #[inline(always)]
    pub fn location_key(&self) -> Option<(usize, LocationKey)> {
        let ValueSource::Register(row) = self.op.inputs[0] else { return None };
        let slot = (self.path.pc * self.program.warps_per_block() + self.id.warp as usize) % LOCATION_SLOTS;
        Some((slot, (self.path.pc, self.id, self.lanes, self.path.frame, self.row(row).changed_at)))
    }

    /// Locates an access whose address is the first input, which need not have been fetched.
    #[inline]
    pub fn access_first(
        &mut self,
        pointer: Pointer,
        width: usize,
        is_write: bool,
        buffer: &mut LaneValues,
    ) -> RunResult<LocatedAccess> {
        let (source, request) =
            (&self.op.inputs[0], AccessRequest::new(pointer, self.lanes, width, is_write));
        self.warn_if_tainted(source, "is used as an address");
        let addresses = pointer.addresses(self.values_of(source, buffer));
        let located = self.locate(request, &addresses)?;
        // Global memory may be freed.
        if let Some(&target) =
            located.sole_target().filter(|target| target.space == Space::Shared && !is_write)
            && let Some((slot, key)) = self.location_key()
        {
            self.locations.0[slot] = Some((key, located.addresses.clone(), target));
        }
        Ok(located)
    }

    /// Checks each lane's address and finds its target. The request must have at least one lane.
    #[inline]
    pub fn locate(&mut self, request: AccessRequest, given: &LaneValues) -> RunResult<LocatedAccess> {
        let (space, window) = self.program.windows.resolve(request.space, given[first_lane(request.lanes)]);
        let mut addresses = self.find_footprint(space, request.lanes, request.width, given);
        addresses.base -= window;
        match self.target_of_all(request, space, &addresses) {
            Some(first) => Ok(LocatedAccess { request, addresses, first, others: Vec::new() }),
            None => self.locate_each(request, *given),
        }
    }

    #[inline]
    fn find_footprint(
        &mut self,
        space: Space,
        lanes: u32,
        width: usize,
        addresses: &LaneValues,
    ) -> Addresses {
        let key = 32 * self.path.pc as u64 + u64::from(self.id.warp);
        self.footprints.find(key, space, lanes, width as u32, addresses)
    }

    /// The usual case: one buffer or variable holds what all lanes access, and nothing is wrong.
    #[inline]
    fn target_of_all(
        &self,
        request: AccessRequest,
        space: Space,
        addresses: &Addresses,
    ) -> Option<MemoryTarget> {
        let block = match space {
            Space::Global => 0,
            Space::Shared => shared_address(self.context.origin.rank, 0),
            Space::Const | Space::Param if !request.is_write => 0,
            _ => return None,
        };
        let (layout, footprint) = (self.context.layout(space), &*addresses.footprint);
        let extent = layout.find(addresses.lowest().checked_sub(block)?, footprint.span)?;
        let start = block + layout.extents[extent].address;
        (footprint.bits & (request.alignment as u64 - 1) == 0).then_some(MemoryTarget {
            space,
            lanes: request.lanes,
            extent,
            start,
        })
    }

    #[inline(never)]
    fn locate_each(&mut self, request: AccessRequest, mut addresses: LaneValues) -> RunResult<LocatedAccess> {
        let first = self.target(request, request.lanes, &mut addresses)?;
        let (mut left, mut others) = (request.lanes & !first.lanes, Vec::new());
        while left != 0 {
            let target = self.target(request, left, &mut addresses)?;
            left &= !target.lanes;
            others.push(target);
        }
        let is_misaligned = |address: u64| address & (request.alignment as u64 - 1) != 0;
        let found = self.find_footprint(first.space, request.lanes, request.width, &addresses);
        let located = LocatedAccess { request, addresses: found, first, others };
        if is_misaligned(addresses.iter().fold(0, |all, address| all | address)) {
            for target in located.targets() {
                if let Some(lane) = each_lane(target.lanes).find(|&lane| is_misaligned(addresses[lane])) {
                    let problem = Problem::Misaligned(request.alignment as u64);
                    return Err(self.bad_access(request, lane, target.space, addresses[lane], problem));
                }
            }
        }
        Ok(located)
    }

    /// Finds the target of the first of `lanes`, and the other lanes that share it. Their generic addresses are
    /// converted to that state space.
    fn target(
        &self,
        request: AccessRequest,
        lanes: u32,
        addresses: &mut LaneValues,
    ) -> RunResult<MemoryTarget> {
        let (lane, width) = (first_lane(lanes), request.width as u64);
        let (mut space, base) = self.program.windows.resolve(request.space, addresses[lane]);
        let address = addresses[lane] - base;
        if space == Space::Param && address >= STACK_START {
            space = Space::Local;
        }
        let outside = || self.bad_access(request, lane, space, address, Problem::OutOfBounds);
        let (extent, start, found) = if space == Space::Local {
            let is_there = |&lane: &usize| self.is_on_stack(lane, addresses[lane].wrapping_sub(base), width);
            (0, STACK_START, each_lane(lanes).filter(is_there).fold(0, |found, lane| found | 1 << lane))
        } else {
            let rank = if space == Space::Shared { shared_rank(address) } else { 0 };
            let is_allowed = !request.is_write || matches!(space, Space::Global | Space::Shared);
            if !is_allowed || rank >= self.context.memories.len() {
                return Err(outside());
            }
            let (layout, block) = (self.context.layout(space), shared_address(rank, 0));
            let index = layout.find(address - block, width).ok_or_else(outside)?;
            if space == Space::Shared && !request.may_be_remote && rank != self.context.origin.rank {
                return Err(self.bad_access(request, lane, space, address, Problem::Remote));
            }
            let (start, size) = (block + layout.extents[index].address, layout.extents[index].size);
            (index, start, lanes_within(addresses, lanes, base + start, size - width))
        };
        if !has_lane(found, lane) {
            return Err(outside());
        }
        if base != 0 {
            each_lane(found).for_each(|lane| addresses[lane] -= base);
        }
        Ok(MemoryTarget { space, lanes: found, extent, start })
    }

    /// The variables of the frame in which a local address lies, and the address of that frame.
    fn locals_around(&self, lane: usize, address: u64) -> (&AddressMap, u64) {
        let mut frame = self.frame();
        while let Some((caller, _)) = frame.caller.filter(|_| address < frame.bases[lane].into()) {
            frame = &self.warp.frames[caller];
        }
        (&self.program.functions[frame.function].locals, frame.bases[lane].into())
    }

    fn is_on_stack(&self, lane: usize, address: u64, width: u64) -> bool {
        let top = STACK_START + self.warp.stacks[lane].len() as u64;
        let (locals, base) = self.locals_around(lane, address);
        // What lies above a frame's variables comes from `alloca`.
        (base..=top - width).contains(&address)
            && (address - base >= locals.end || locals.find(address - base, width).is_some())
    }

    /// Tells the observers of an access. `unchanged` has the lanes that wrote what was there already.
    pub fn emit_access(&mut self, located: &LocatedAccess, unchanged: u32) {
        let AccessRequest { width, is_write, is_remainder, .. } = located.request;
        let mut left = located.request.lanes;
        for &MemoryTarget { space, .. } in located.targets() {
            let lanes = located.lanes_in(space) & left;
            if lanes != 0 {
                let addresses = if lanes == located.request.lanes {
                    located.addresses.clone()
                } else {
                    self.find_footprint(space, lanes, width, &located.addresses.each())
                };
                let access = LaneAccess { space, addresses, is_write, unchanged, is_remainder };
                self.context.emit_for(lanes, EventKind::Accessed(access));
                left &= !lanes;
            }
        }
    }

    #[cold]
    fn bad_access(
        &self,
        request: AccessRequest,
        lane: usize,
        space: Space,
        address: u64,
        problem: Problem,
    ) -> Box<Fault> {
        let range = ByteRange { space, address, len: request.width as u64 };
        let access = BadAccess { range, is_write: request.is_write, problem };
        self.context.bad_access(self.site(lane), access, Some(self.locals_around(lane, address)))
    }
}

/// Those of `lanes` whose addresses are at most `max_offset` past `start`.
fn lanes_within(addresses: &LaneValues, lanes: u32, start: u64, max_offset: u64) -> u32 {
    // A sign bit in either difference shows an address outside, and this form of the test vectorises.
    let signs = |address: u64| address.wrapping_sub(start) | (start + max_offset).wrapping_sub(address);
    if addresses.iter().fold(0, |all, &address| all | signs(address)) >> 63 == 0 {
        return lanes;
    }
    each_lane(lanes)
        .filter(|&lane| signs(addresses[lane]) >> 63 == 0)
        .fold(0, |found, lane| found | 1 << lane)
}
