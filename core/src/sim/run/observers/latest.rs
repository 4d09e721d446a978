//! Keeping the latest access and operation of each instruction, and the latest write to each buffer.

use alloc::{sync::Arc, vec::Vec};

use super::{layout_and_offset, touched_extents};
use crate::sim::{
    Access, Event, EventKind, Space, address::shared_rank, lanes::has_lane, memory::DeviceMemory,
    program::Program, run::cluster::Cluster,
};

pub(super) fn record(
    cluster: &mut Cluster,
    program: &Program,
    device: &mut DeviceMemory,
    step: u64,
    event: &Event,
) {
    let &Event { warp, lanes, instruction, .. } = event;
    let rank = cluster.rank_of(warp.block);
    let (space, written, access): (_, Vec<_>, _) = match &event.kind {
        EventKind::Accessed(access) if !access.is_remainder => {
            let addresses =
                core::array::from_fn(|lane| has_lane(lanes, lane).then_some(access.addresses[lane]));
            let (space, is_write, width) = (access.space, access.is_write, access.width);
            let kept = Arc::new(Access { instruction, step, warp, space, is_write, width, addresses });
            cluster.blocks[rank].warps[warp.warp as usize].accesses.insert(instruction, kept.clone());
            let writers = if is_write { lanes } else { 0 };
            (space, touched_extents(program, device, space, &access.addresses, writers).collect(), kept)
        }
        // A transfer has no lanes to show, but the write before it is no longer the latest.
        &EventKind::Transferred { range, is_write: true } => {
            let found = layout_and_offset(program, device, range.space, range.address);
            let extent = found.and_then(|(layout, offset)| layout.find(offset, range.len));
            let Some(extent) = extent else { return };
            let latest = last_write(cluster, device, range.space, extent, range.address);
            // A tile has a transfer for each row.
            if latest.as_ref().is_none_or(|it| (it.step, it.instruction) != (step, instruction)) {
                let (space, addresses) = (range.space, [None; 32]);
                *latest = Some(Arc::new(Access {
                    instruction,
                    step,
                    warp,
                    space,
                    is_write: true,
                    width: 1,
                    addresses,
                }));
            }
            return;
        }
        &EventKind::Issued(number) => {
            let operation = cluster.queue.iter().rfind(|operation| operation.number == number);
            cluster.blocks[rank].latest_operations.extend(operation.map(|it| (instruction, it.clone())));
            return;
        }
        _ => return,
    };
    for (extent, address) in written {
        *last_write(cluster, device, space, extent, address) = Some(access.clone());
    }
}

fn last_write<'a>(
    cluster: &'a mut Cluster,
    device: &'a mut DeviceMemory,
    space: Space,
    extent: usize,
    address: u64,
) -> &'a mut Option<Arc<Access>> {
    match space {
        Space::Shared => &mut cluster.memories[shared_rank(address)].shared.last_writes[extent],
        _ => &mut device.segment_mut(space).contents[extent].last_write,
    }
}
