//! `cp.async`. The data is read at once and arrives at the wait, so that a missing wait shows.

use alloc::{format, sync::Arc, vec::Vec};

use super::{
    block::ByteState,
    context::Context,
    locate::AccessRequest,
    queue::{Completion, Work},
    step::Step,
};
use crate::sim::{
    EventKind, FaultKind, GroupKind, LaneAccess, OperationDetail, Space,
    address::shared_offset,
    fault::RunResult,
    footprint::Addresses,
    lanes::{LaneValues, each_lane, groups},
    program::Pointer,
};

/// The copies that the lanes of a warp started with one instruction.
#[derive(Debug)]
struct LaneCopies {
    addresses: Addresses,
    size: usize,
    data: [[u8; 16]; 32],
}

impl LaneCopies {
    fn write_event(&self, unchanged: u32, is_remainder: bool) -> EventKind {
        let (space, addresses) = (Space::Shared, self.addresses.clone());
        EventKind::Accessed(LaneAccess { space, addresses, is_write: true, unchanged, is_remainder })
    }
}

impl Work for LaneCopies {
    fn complete(&self, context: &mut Context<'_>) -> RunResult {
        let shared = &mut context.memories[context.origin.rank].shared;
        for lane in each_lane(context.origin.lanes) {
            let offset = shared_offset(self.addresses.of(lane));
            shared.bytes[offset..][..self.size].copy_from_slice(&self.data[lane][..self.size]);
            shared.states[offset..][..self.size].fill(ByteState::Written);
        }
        // The copy was counted and checked when it started.
        context.emit(self.write_event(u32::MAX, true));
        context.activity.writes = true;
        Ok(())
    }

    fn detail(&self, lanes: u32) -> OperationDetail {
        OperationDetail::Write(self.size as u64 * u64::from(lanes.count_ones()))
    }
}

impl Step<'_> {
    pub fn start_copies(
        &mut self,
        [to, from]: [Pointer; 2],
        size: u32,
        may_ignore: bool,
        inputs: &[LaneValues],
    ) -> RunResult {
        let size = size as usize;
        let lengths = inputs[2].map(|given| match may_ignore {
            true if given & 1 != 0 => 0,
            true => size,
            false => given as u32 as usize,
        });
        let longest = each_lane(self.lanes).max_by_key(|&lane| lengths[lane]).unwrap_or_default();
        if lengths[longest] > size {
            let description = format!("reads {} bytes for a copy of {size}", lengths[longest]);
            return Err(self.fault(FaultKind::Undefined, 1 << longest, &description));
        }
        let mut data = [[0; 16]; 32];
        for (width, lanes) in groups(self.lanes, |lane| lengths[lane]).filter(|&(width, _)| width > 0) {
            let request = AccessRequest {
                alignment: size,
                is_remainder: width != lengths[longest],
                ..AccessRequest::new(from, lanes, width, false)
            };
            let located = self.locate(request, &from.addresses(&inputs[1]))?;
            self.read(&located, |lane, bytes| data[lane][..width].copy_from_slice(bytes));
        }
        let targets = self.access(Pointer { space: Some(Space::Shared), ..to }, 0, inputs, size, true)?;
        let (copies, mut unchanged) = (LaneCopies { addresses: targets.addresses, size, data }, 0);
        let shared = &mut self.context.memories[self.context.origin.rank].shared;
        shared.pending.resize(shared.bytes.len(), 0);
        for lane in each_lane(self.lanes) {
            let (offset, data) = (shared_offset(copies.addresses.of(lane)), &data[lane][..size]);
            // Several threads may copy the same data.
            let is_pending = shared.states[offset] == ByteState::CopyPending;
            let old = if is_pending { &shared.pending } else { &shared.bytes };
            unchanged |= u32::from(old[offset..][..size] == *data) << lane;
            shared.pending[offset..][..size].copy_from_slice(data);
            shared.states[offset..][..size].fill(ByteState::CopyPending);
        }
        self.context.emit(copies.write_event(unchanged, false));
        self.issue(self.lanes, Completion::Group(GroupKind::Copy), Vec::new(), Arc::new(copies))
    }
}
