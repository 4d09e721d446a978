//! What reads the events of a step after it has run. An observer changes no result.

mod latest;
mod profile;
mod race_reports;
mod races;

pub(super) use self::races::RaceDetector;
use super::state::State;
use crate::sim::{
    Event, EventKind, Options, Space,
    address::{AddressMap, shared_offset},
    lanes::{LaneValues, each_lane, first_lane},
    memory::DeviceMemory,
    program::Program,
};

impl State {
    /// Shows each observer some events of the cluster whose turn it is.
    #[inline]
    pub(super) fn observe(&mut self, program: &Program, options: &Options, events: &[Event]) {
        for event in events {
            profile::count(&mut self.log.profiles[event.pc], event);
            if matches!(event.kind, EventKind::Executed) {
                continue;
            }
            let cluster = &mut self.running[self.turn.cluster];
            race_reports::observe(cluster, program, &mut self.log, event);
            if let Some(marks) = &mut self.log.high_water_marks {
                profile::raise_marks(marks, program, &self.memory, event);
            }
            if options.keep_history {
                latest::record(cluster, program, &mut self.memory, self.steps - 1, event);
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

/// For each buffer or variable that some lanes access, its index and the highest of their addresses.
fn touched_extents<'a>(
    program: &'a Program,
    device: &'a DeviceMemory,
    space: Space,
    addresses: &'a LaneValues,
    mut lanes: u32,
) -> impl Iterator<Item = (usize, u64)> + 'a {
    core::iter::from_fn(move || {
        let address = addresses[first_lane(Some(lanes).filter(|&lanes| lanes != 0)?)];
        let (layout, offset) = layout_and_offset(program, device, space, address)?;
        let index = layout.find(offset, 1)?;
        let (start, size) = (address - (offset - layout.extents[index].address), layout.extents[index].size);
        let mut highest = address;
        for lane in each_lane(lanes).filter(|&lane| addresses[lane].wrapping_sub(start) < size) {
            (highest, lanes) = (highest.max(addresses[lane]), lanes & !(1 << lane));
        }
        Some((index, highest))
    })
}
