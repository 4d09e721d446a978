//! Counting what each instruction does, and how far each buffer is used.

use super::{layout_and_offset, next_extent};
use crate::sim::{
    Event, EventKind, Profile, Space, memory::DeviceMemory, program::Program, run::log::HighWaterMarks,
};

#[inline]
pub(in crate::sim::run) fn count_execution(profile: &mut Profile, lanes: u32) {
    profile.executions += 1;
    // Not every processor has an instruction that counts bits.
    profile.active_lanes += if lanes == u32::MAX { 32 } else { lanes.count_ones().into() };
}

#[inline]
pub(super) fn count(profile: &mut Profile, event: &Event) {
    match &event.kind {
        EventKind::Executed => count_execution(profile, event.lanes),
        EventKind::Accessed(access) if access.is_remainder => {}
        EventKind::Accessed(access) if access.space == Space::Global => {
            profile.global_accesses += 1;
            profile.sectors += access.addresses.footprint.sectors;
        }
        EventKind::Accessed(access) if access.space == Space::Shared => {
            let Some(conflicts) = access.addresses.footprint.conflicts else { return };
            profile.shared_accesses += 1;
            profile.conflicts += u64::from(conflicts.passes - conflicts.least_passes);
            profile.worst_ways = profile.worst_ways.max(conflicts.ways);
        }
        _ => {}
    }
}

pub(super) fn raise_marks(
    marks: &mut HighWaterMarks,
    program: &Program,
    device: &DeviceMemory,
    event: &Event,
) {
    let mut raise = |space, address, len: u64| {
        let (layout, offset) = layout_and_offset(program, device, space, address)?;
        let start = layout.extents[layout.find(offset, len)?].address;
        let mark = marks.entry((space, start)).or_default();
        *mark = (offset - start + len).max(*mark);
        Some(())
    };
    match &event.kind {
        EventKind::Accessed(access) => {
            let mut left = event.lanes;
            while let Some((_, highest)) = next_extent(program, device, access, &mut left) {
                raise(access.space, highest, access.width().into());
            }
        }
        EventKind::Transferred { range, .. } => _ = raise(range.space, range.address, range.len),
        _ => {}
    }
}
