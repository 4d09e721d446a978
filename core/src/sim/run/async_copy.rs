//! `cp.async`. The data arrives as late as PTX allows, at the wait, so that a missing wait shows.

use alloc::{format, vec::Vec};

use super::{
    block::ByteState, copy_queue::PendingCopy, locate::AccessRequest, races::AccessKind, step::Step,
};
use crate::sim::{
    FaultKind, Space,
    fault::RunResult,
    lanes::{LaneValues, each_lane, groups, has_lane},
    program::Pointer,
};

const WRITE: AccessKind = AccessKind { is_write: true, is_strong: false };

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
        if let Some(lane) = each_lane(self.lanes).find(|&lane| lengths[lane] > size) {
            return Err(self.fault(
                FaultKind::Undefined,
                1 << lane,
                &format!("reads {} bytes for a copy of {size}", lengths[lane]),
            ));
        }
        let mut data = [[0; 16]; 32];
        let sources = inputs[1].map(|base| base.wrapping_add(from.offset) & from.mask);
        let mut whole = None;
        for (width, lanes) in groups(self.lanes, |lane| lengths[lane]).filter(|&(width, _)| width > 0) {
            let request = AccessRequest { space: from.space, lanes, width, alignment: size, is_write: false };
            let located = self.locate(request, sources)?;
            self.read(&located, false, |lane, bytes| data[lane][..width].copy_from_slice(bytes));
            self.record_high_water(&located);
            whole = whole.filter(|_| width != size).or(Some(located));
        }
        whole.iter().for_each(|located| self.profile_access(located));
        let targets = self.access(Pointer { space: Some(Space::Shared), ..to }, 0, inputs, size, true)?;
        self.reserve(self.lanes.count_ones() as usize * size_of::<PendingCopy>())?;
        for lane in each_lane(self.lanes) {
            let (address, copies) = (targets.addresses[lane] as usize, &mut self.warp.copies);
            copies.pending.push(PendingCopy {
                lane,
                group: copies.committed[lane],
                address,
                size,
                bytes: data[lane],
            });
            // Several threads may copy the same data. A pending copy has no bytes to compare with, so assume
            // that they agree.
            let is_unchanged = self.shared.states[address] == ByteState::CopyPending
                || self.shared.bytes[address..][..size] == data[lane][..size];
            self.shared.states[address..][..size].fill(ByteState::CopyPending);
            self.find_race(lane, address..address + size, WRITE, is_unchanged);
        }
        Ok(())
    }

    pub fn await_copies(&mut self, commits: bool, groups_left: u32) {
        if commits {
            self.warp.copies.commit(self.lanes);
        }
        let committed = self.warp.copies.committed;
        self.finish_copies(|lane, group| group + u64::from(groups_left) < committed[lane]);
    }

    /// Completes those of the lanes' copies whose lane and group pass the test.
    pub fn finish_copies(&mut self, is_due: impl Fn(usize, u64) -> bool) {
        let is_due =
            |copy: &mut PendingCopy| has_lane(self.lanes, copy.lane) && is_due(copy.lane, copy.group);
        let due: Vec<_> = self.warp.copies.pending.extract_if(.., is_due).collect();
        self.unreserve(size_of_val(&due[..]));
        for PendingCopy { lane, address, size, bytes, .. } in due {
            self.shared.bytes[address..][..size].copy_from_slice(&bytes[..size]);
            self.shared.states[address..][..size].fill(ByteState::Written);
            // Earlier accesses were checked when the copy started. Record the write again for later ones.
            self.find_race(lane, address..address + size, WRITE, true);
        }
    }
}
