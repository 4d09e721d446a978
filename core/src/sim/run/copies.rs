//! `cp.async`. The data arrives as late as PTX allows, at the wait, so that a missing wait shows.

use alloc::{format, vec::Vec};

use super::{block::Byte, locate::Request, pending::Pending, races::Use, step::Step};
use crate::sim::{
    FaultKind, Space,
    fault::Outcome,
    lanes::{Lanes, each_lane, groups, has_lane},
    program::Pointer,
};

const WRITE: Use = Use { is_write: true, is_strong: false };

impl Step<'_> {
    pub fn start_copies(
        &mut self,
        [to, from]: [Pointer; 2],
        size: u32,
        may_ignore: bool,
        inputs: &[Lanes],
    ) -> Outcome {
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
            let request = Request { space: from.space, lanes, width, alignment: size, is_write: false };
            let located = self.locate(request, sources)?;
            self.read(&located, false, |lane, bytes| data[lane][..width].copy_from_slice(bytes));
            self.note_reach(&located);
            whole = whole.filter(|_| width != size).or(Some(located));
        }
        whole.iter().for_each(|located| self.count(located));
        let targets = self.access(Pointer { space: Some(Space::Shared), ..to }, 0, inputs, size, true)?;
        self.reserve(self.lanes.count_ones() as usize * size_of::<Pending>())?;
        for lane in each_lane(self.lanes) {
            let (address, copies) = (targets.addresses[lane] as usize, &mut self.warp.copies);
            copies.pending.push(Pending {
                lane,
                group: copies.committed[lane],
                address,
                size,
                bytes: data[lane],
            });
            // Several threads may copy the same data, which is not there yet to compare with.
            let is_unchanged = self.shared.states[address] == Byte::Awaited
                || self.shared.bytes[address..][..size] == data[lane][..size];
            self.shared.states[address..][..size].fill(Byte::Awaited);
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
        let is_due = |copy: &mut Pending| has_lane(self.lanes, copy.lane) && is_due(copy.lane, copy.group);
        let due: Vec<_> = self.warp.copies.pending.extract_if(.., is_due).collect();
        self.unreserve(size_of_val(&due[..]));
        for Pending { lane, address, size, bytes, .. } in due {
            self.shared.bytes[address..][..size].copy_from_slice(&bytes[..size]);
            self.shared.states[address..][..size].fill(Byte::Written);
            // Earlier accesses were judged when the copy started. Later ones are judged against its arrival.
            self.find_race(lane, address..address + size, WRITE, true);
        }
    }
}
