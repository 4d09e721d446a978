//! Resolving a warp's addresses to buffers and variables, with the bounds and alignment checks.

use alloc::{boxed::Box, format, string::String, sync::Arc, vec::Vec};

use super::step::Step;
use crate::{
    accesses::count_sectors,
    sim::{
        Access, BankConflicts, Fault, FaultKind, Space,
        address::{AddressMap, STACK_START},
        fault::RunResult,
        lanes::{LaneValues, each_lane, first_lane, has_lane},
        program::Pointer,
    },
    words::counted,
};

/// A warp's memory access, before its addresses are checked.
#[derive(Clone, Copy)]
pub(super) struct AccessRequest {
    /// `None` if the addresses are generic.
    pub space: Option<Space>,
    pub lanes: u32,
    /// The bytes for each lane.
    pub width: usize,
    /// A power of two.
    pub alignment: usize,
    pub is_write: bool,
}

/// The memory that some of the lanes access: one buffer or variable, or each lane's own stack.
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
    pub addresses: LaneValues,
    first: MemoryTarget,
    /// Nearly always empty.
    others: Vec<MemoryTarget>,
}

impl LocatedAccess {
    pub fn targets(&self) -> impl Iterator<Item = &MemoryTarget> {
        core::iter::once(&self.first).chain(&self.others)
    }

    pub fn lanes_in(&self, space: Space) -> u32 {
        self.targets().filter(|target| target.space == space).fold(0, |lanes, target| lanes | target.lanes)
    }
}

impl Step<'_> {
    /// Locates and profiles an access whose address is the input with this index. It must be aligned to its
    /// width.
    pub fn access(
        &mut self,
        pointer: Pointer,
        input: usize,
        inputs: &[LaneValues],
        width: usize,
        is_write: bool,
    ) -> RunResult<LocatedAccess> {
        self.warn_if_tainted(&self.op.inputs[input], "is used as an address");
        let request =
            AccessRequest { space: pointer.space, lanes: self.lanes, width, alignment: width, is_write };
        let located =
            self.locate(request, inputs[input].map(|base| base.wrapping_add(pointer.offset) & pointer.mask))?;
        self.profile_access(&located);
        Ok(located)
    }

    /// Checks each lane's address and finds its target. The request must have at least one lane.
    pub fn locate(&self, request: AccessRequest, mut addresses: LaneValues) -> RunResult<LocatedAccess> {
        let first = self.target(request, request.lanes, &mut addresses)?;
        let (mut left, mut others) = (request.lanes & !first.lanes, Vec::new());
        while left != 0 {
            let target = self.target(request, left, &mut addresses)?;
            left &= !target.lanes;
            others.push(target);
        }
        let is_misaligned = |address: u64| address & (request.alignment as u64 - 1) != 0;
        let located = LocatedAccess { request, addresses, first, others };
        if is_misaligned(addresses.iter().fold(0, |all, address| all | address)) {
            for target in located.targets() {
                if let Some(lane) = each_lane(target.lanes).find(|&lane| is_misaligned(addresses[lane])) {
                    return Err(self.misaligned(request, lane, target.space, addresses[lane]));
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
        let (lane, windows, width) = (first_lane(lanes), self.program.windows, request.width as u64);
        let (mut space, base) = match (request.space, windows.space_of(addresses[lane])) {
            // Constants and parameters lie in global memory, so a pointer to them can be used as a global one.
            (None, found) | (Some(Space::Global), found @ (Space::Const | Space::Param)) => {
                (found, windows.base(found))
            }
            (Some(space), _) => (space, 0),
        };
        let address = addresses[lane] - base;
        if space == Space::Param && address >= STACK_START {
            space = Space::Local;
        }
        let outside = || self.out_of_bounds(request, lane, space, address);
        let (extent, start, found) = if space == Space::Local {
            let is_there = |&lane: &usize| self.is_on_stack(lane, addresses[lane].wrapping_sub(base), width);
            (0, STACK_START, each_lane(lanes).filter(is_there).fold(0, |found, lane| found | 1 << lane))
        } else {
            let layout = self.layout(space);
            let is_allowed = !request.is_write || matches!(space, Space::Global | Space::Shared);
            let index = layout.find(address, width).filter(|_| is_allowed).ok_or_else(outside)?;
            let extent = &layout.extents[index];
            (
                index,
                extent.address,
                lanes_within(addresses, lanes, base + extent.address, extent.size - width),
            )
        };
        if !has_lane(found, lane) {
            return Err(outside());
        }
        if base != 0 {
            each_lane(found).for_each(|lane| addresses[lane] -= base);
        }
        Ok(MemoryTarget { space, lanes: found, extent, start })
    }

    fn layout(&self, space: Space) -> &AddressMap {
        if space == Space::Shared { &self.program.shared } else { &self.memory.segment(space).layout }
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

    /// Adds an access to the instruction's profile, and records it if history is kept.
    pub fn profile_access(&mut self, located: &LocatedAccess) {
        let LocatedAccess { request, addresses, .. } = located;
        let profile = &mut self.log.profiles[self.path.pc];
        let (global, shared) = (located.lanes_in(Space::Global), located.lanes_in(Space::Shared));
        if global != 0 {
            profile.global_accesses += 1;
            profile.sectors += count_sectors(addresses, global);
        }
        if shared != 0 {
            let conflicts = BankConflicts::of(addresses, shared, request.width as u32);
            profile.shared_accesses += 1;
            profile.conflicts += u64::from(conflicts.passes - conflicts.least_passes);
            profile.worst_ways = profile.worst_ways.max(conflicts.ways);
        }
        if self.keeps_history {
            self.record_access(located);
        }
        self.record_high_water(located);
    }

    pub fn record_high_water(&mut self, located: &LocatedAccess) {
        let Some(high_water_marks) = &mut self.log.high_water_marks else { return };
        for target in located.targets() {
            let last =
                each_lane(target.lanes).map(|lane| located.addresses[lane]).fold(target.start, u64::max);
            let high_water = high_water_marks.entry((target.space, target.start)).or_default();
            *high_water = (last - target.start + located.request.width as u64).max(*high_water);
        }
    }

    fn record_access(&mut self, located: &LocatedAccess) {
        let mut latest: Option<Arc<Access>> = None;
        for target in located.targets() {
            let access = latest.filter(|access| access.space == target.space).unwrap_or_else(|| {
                let lanes = located.lanes_in(target.space);
                Arc::new(Access {
                    instruction: self.op.node,
                    step: self.now,
                    warp: self.id,
                    space: target.space,
                    is_write: located.request.is_write,
                    width: located.request.width as u32,
                    addresses: core::array::from_fn(|lane| {
                        has_lane(lanes, lane).then_some(located.addresses[lane])
                    }),
                })
            });
            match target.space {
                _ if !access.is_write => {}
                Space::Shared => self.shared.last_writes[target.extent] = Some(access.clone()),
                Space::Global => {
                    self.memory.segment_mut(target.space).contents[target.extent].last_write =
                        Some(access.clone())
                }
                _ => {}
            }
            latest = Some(access);
        }
        self.warp.accesses.extend(latest.map(|access| (self.op.node, access)));
    }

    /// ``shared address 0x480 (at byte 128 of `tile`, which has 256 bytes)``
    pub fn describe_shared(&self, address: u64) -> String {
        self.describe(0, Space::Shared, address)
    }

    fn describe(&self, lane: usize, space: Space, address: u64) -> String {
        let (layout, base) =
            if space == Space::Local { self.locals_around(lane, address) } else { (self.layout(space), 0) };
        let near = address.checked_sub(base).and_then(|offset| layout.describe(offset));
        format!("{space} address {address:#x}{}", near.map(|near| format!(" ({near})")).unwrap_or_default())
    }

    fn bad_access(
        &self,
        kind: FaultKind,
        request: AccessRequest,
        lane: usize,
        (space, address): (Space, u64),
        why: &str,
    ) -> Box<Fault> {
        let verb = if request.is_write { "writes" } else { "reads" };
        let description = format!(
            "{verb} {} at {}, {why}",
            counted(request.width, "byte"),
            self.describe(lane, space, address)
        );
        self.site(lane).at(address).fault(kind, &description)
    }

    #[cold]
    fn misaligned(&self, request: AccessRequest, lane: usize, space: Space, address: u64) -> Box<Fault> {
        let why = format!("which is not a multiple of {}", request.alignment);
        self.bad_access(FaultKind::Misaligned, request, lane, (space, address), &why).with_help(
            "An address must be a multiple of the whole access's size. Addresses count bytes, so scale an index by the element's size.",
        )
    }

    #[cold]
    fn out_of_bounds(&self, request: AccessRequest, lane: usize, space: Space, address: u64) -> Box<Fault> {
        let is_read_only = request.is_write && matches!(space, Space::Const | Space::Param);
        let window = self.program.windows.space_of(self.program.windows.base(space) & !0xfff_ffff | address);
        let help = match space {
            _ if is_read_only => "Only the host can write constant memory and a kernel's parameters.",
            _ if window != Space::Global && address >> 24 != 0 => {
                "The address is a generic one. Convert it with `cvta.to`, or leave the state space out of the instruction."
            }
            Space::Global if self.memory.is_on_heap(space, address) => {
                "Memory from `malloc` has only the size asked for, and is gone after `free`."
            }
            Space::Global if self.layout(space).describe(address).is_none() => {
                "No buffer is near. The pointer may be null, cut to 32 bits, or an address in another state space that needs `cvta`."
            }
            _ => {
                "Check the index against the length, and remember that a launch often has more threads than elements."
            }
        };
        let why = if is_read_only { "which is read-only" } else { "which is out of bounds" };
        self.bad_access(FaultKind::OutOfBounds, request, lane, (space, address), why).with_help(help)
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
