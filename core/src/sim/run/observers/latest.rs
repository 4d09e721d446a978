//! Keeping the latest access and operation of each instruction, and the latest write to each buffer.

use super::{layout_and_offset, next_extent};
use crate::sim::{
    Event, EventKind, Space, access::KeptAccess, address::shared_rank, memory::DeviceMemory,
    program::Program, run::cluster::Cluster,
};

pub(super) fn record(cluster: &mut Cluster, program: &Program, device: &mut DeviceMemory, event: &Event) {
    let &Event { warp, lanes, instruction, .. } = event;
    let rank = cluster.rank_of(warp.block);
    match &event.kind {
        EventKind::Accessed(access) if !access.is_remainder => {
            let kept = || KeptAccess::new(event);
            cluster.blocks[rank].warps[warp.warp as usize].accesses.insert(instruction, kept());
            let mut left = if access.is_write { lanes } else { 0 };
            while let Some((extent, address)) = next_extent(program, device, access, &mut left) {
                *last_write(cluster, device, access.space, extent, address) = Some(kept());
            }
        }
        // A transfer has no lanes to show, but the write before it is no longer the latest.
        &EventKind::Transferred { range, is_write: true } => {
            let found = layout_and_offset(program, device, range.space, range.address);
            if let Some(extent) = found.and_then(|(layout, offset)| layout.find(offset, range.len)) {
                *last_write(cluster, device, range.space, extent, range.address) =
                    Some(KeptAccess::new(event));
            }
        }
        &EventKind::Issued { number, .. } => {
            let operation = cluster.queue.iter().rfind(|operation| operation.number == number);
            cluster.blocks[rank].latest_operations.extend(operation.map(|it| (instruction, it.clone())));
        }
        _ => {}
    }
}

fn last_write<'a>(
    cluster: &'a mut Cluster,
    device: &'a mut DeviceMemory,
    space: Space,
    extent: usize,
    address: u64,
) -> &'a mut Option<KeptAccess> {
    match space {
        Space::Shared => &mut cluster.memories[shared_rank(address)].shared.last_writes[extent],
        _ => &mut device.segment_mut(space).contents[extent].last_write,
    }
}
