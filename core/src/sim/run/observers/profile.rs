//! Counting what each instruction does, and how far each buffer is used.

use super::{layout_and_offset, touched_extents};
use crate::{
    accesses::count_sectors,
    sim::{
        BankConflicts, Event, EventKind, Profile, Space, memory::DeviceMemory, program::Program,
        run::log::HighWaterMarks,
    },
};

#[inline]
pub(super) fn count(profile: &mut Profile, event: &Event) {
    match &event.kind {
        EventKind::Executed => {
            profile.executions += 1;
            profile.active_lanes += u64::from(event.lanes.count_ones());
        }
        EventKind::Accessed(access) if access.is_remainder => {}
        EventKind::Accessed(access) if access.space == Space::Global => {
            profile.global_accesses += 1;
            profile.sectors += count_sectors(&access.addresses, event.lanes);
        }
        EventKind::Accessed(access) if access.space == Space::Shared => {
            let conflicts = BankConflicts::of(&access.addresses, event.lanes, access.width);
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
            for (_, highest) in touched_extents(program, device, access.space, &access.addresses, event.lanes)
            {
                raise(access.space, highest, access.width.into());
            }
        }
        EventKind::Transferred { range, .. } => _ = raise(range.space, range.address, range.len),
        _ => {}
    }
}
