//! The observers whose records are a part of the state. They read the events of a step after it has run.

mod latest;
mod profile;

pub(super) use self::profile::count_execution;
use super::state::State;
use crate::sim::{
    Event, EventKind, LaneAccess, Options, Space,
    address::{AddressMap, shared_offset},
    lanes::{each_lane, first_lane},
    memory::DeviceMemory,
    program::Program,
};

impl State {
    /// Marks some events as those of the step that was just taken, and shows them to the observers.
    #[inline]
    pub(super) fn observe_step(&mut self, program: &Program, options: &Options, events: &mut [Event]) {
        events.iter_mut().for_each(|event| event.step = self.steps - 1);
        self.observe(program, options, events);
    }

    /// Shows each observer some events of the cluster whose turn it is.
    #[inline]
    pub(super) fn observe(&mut self, program: &Program, options: &Options, events: &[Event]) {
        for event in events {
            profile::count(&mut self.log.profiles[event.pc], event);
            if matches!(event.kind, EventKind::Executed) {
                continue;
            }
            if let Some(marks) = &mut self.log.high_water_marks {
                profile::raise_marks(marks, program, &self.memory, event);
            }
            if options.keep_history {
                latest::record(&mut self.running[self.turn.cluster], program, &mut self.memory, event);
            }
        }
    }
}

/// The buffers and variables of a space, and where an address lies among them. Local memory has none.
fn layout_and_offset<'a>(
    program: &'a Program,
    device: &'a DeviceMemory,
    space: Space,
    address: u64,
) -> Option<(&'a AddressMap, u64)> {
    match space {
        Space::Local => None,
        Space::Shared => Some((&program.shared, shared_offset(address) as u64)),
        _ => Some((&device.segment(space).layout, address)),
    }
}

/// The index of a buffer or variable that some of `lanes` access, and the highest of their addresses. It takes
/// them out of `lanes`.
fn next_extent(
    program: &Program,
    device: &DeviceMemory,
    access: &LaneAccess,
    lanes: &mut u32,
) -> Option<(usize, u64)> {
    let address = access.address(first_lane(Some(*lanes).filter(|&lanes| lanes != 0)?));
    let (layout, offset) = layout_and_offset(program, device, access.space, address)?;
    let index = layout.find(offset, 1)?;
    let (start, size) = (address - (offset - layout.extents[index].address), layout.extents[index].size);
    let (footprint, lowest) = (&access.addresses.footprint, access.addresses.lowest());
    if lowest >= start && lowest - start + footprint.span <= size {
        *lanes = 0;
        return Some((index, lowest + footprint.span - u64::from(footprint.width)));
    }
    let mut highest = address;
    for lane in each_lane(*lanes).filter(|&lane| access.address(lane).wrapping_sub(start) < size) {
        (highest, *lanes) = (highest.max(access.address(lane)), *lanes & !(1 << lane));
    }
    Some((index, highest))
}
