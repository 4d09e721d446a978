//! `cp.async.bulk` and `cp.reduce.async.bulk`.

use alloc::{format, vec, vec::Vec};

use super::deliver;
use crate::sim::{
    ByteRange, FaultKind, OperationDetail, Space,
    address::{shared_offset, shared_rank},
    bulk::{BulkCopy, Reducer},
    fault::RunResult,
    lanes::{each_lane, has_lane},
    run::{block::ByteState, context::Context, queue::Work, step::Step},
};

/// What addresses and sizes are multiples of.
const UNIT: u64 = 16;

#[derive(Debug)]
struct RangeCopy {
    from: ByteRange,
    /// Each is as long as the source.
    targets: Vec<ByteRange>,
    /// Which of every 16 bytes are written.
    byte_mask: u16,
    reducer: Option<Reducer>,
}

impl Work for RangeCopy {
    fn complete(&self, context: &mut Context<'_>) -> RunResult {
        let data = context.read_range(self.from)?.to_vec();
        for &target in &self.targets {
            if self.byte_mask == u16::MAX {
                deliver(context, target, &data, self.reducer.as_ref())?;
            } else {
                let bytes = context.write_range(target)?;
                let is_chosen = |index: &usize| has_lane(self.byte_mask.into(), index % UNIT as usize);
                (0..data.len()).filter(is_chosen).for_each(|index| bytes[index] = data[index]);
            }
            if self.from.space == target.space {
                pass_on_unwritten(context, self.from, target);
            }
        }
        Ok(())
    }

    fn detail(&self, _: u32) -> OperationDetail {
        OperationDetail::Copy { from: self.from, to: self.targets.clone() }
    }
}

/// What was not written in one block is not written in the other either.
fn pass_on_unwritten(context: &mut Context<'_>, from: ByteRange, to: ByteRange) {
    let states = &context.memories[shared_rank(from.address)].shared.states;
    let sent = states[shared_offset(from.address)..][..from.len as usize].to_vec();
    let states = &mut context.memories[shared_rank(to.address)].shared.states;
    for (state, sent) in states[shared_offset(to.address)..].iter_mut().zip(sent) {
        *state = if sent == ByteState::Written { sent } else { ByteState::Unwritten };
    }
}

impl Step<'_> {
    pub(super) fn start_bulk_copy(&mut self, copy: &BulkCopy, operands: [u64; 8]) -> RunResult {
        let [mbarrier, blocks, to, from, size, byte_mask, left, right] = operands;
        let [size, left, right] = [size, left, right].map(|operand| u64::from(operand as u32));
        if !size.is_multiple_of(UNIT) {
            let description = format!("copies {size} bytes in bulk, which is not a multiple of {UNIT}");
            return Err(self.context.fault(FaultKind::Undefined, &description));
        } else if left.max(right) >= UNIT {
            let description =
                format!("ignores {} bytes at one end of a copy, which is more than 15", left.max(right));
            return Err(self.context.fault(FaultKind::Undefined, &description));
        } else if size == 0 {
            return Ok(());
        }
        let whole = self.context.range(copy.to, to, size, UNIT, true)?;
        // With `.ignore_oob`, only the middle has to exist.
        let (len, byte_mask) = (size.saturating_sub(left + right), byte_mask as u16);
        let from = self.context.range(
            copy.from,
            from.wrapping_add(left),
            len,
            if left == 0 { UNIT } else { 1 },
            false,
        )?;
        if from.address % UNIT != left {
            let site = self.context.site().at(from.address - left);
            return Err(site.fault(
                FaultKind::Misaligned,
                "copies in bulk from an address that is not a multiple of 16",
            ));
        }
        let route =
            copy.delivery.map(|delivery| self.route(delivery, [mbarrier, blocks], whole)).transpose()?;
        let (mut targets, mbarriers) =
            route.map_or((vec![whole], None), |it| (it.targets, Some(it.mbarriers)));
        for target in targets.iter_mut().filter(|_| len != size) {
            self.context.set_states(*target, ByteState::Unwritten);
            *target = ByteRange { address: target.address + left, len, ..*target };
        }
        if whole.space == Space::Global {
            let first = each_lane(byte_mask.into()).next().into_iter();
            let starts =
                first.flat_map(|first| (0..len).step_by(UNIT as usize).map(move |start| (start, first)));
            self.warn_if_unwritten(
                starts.map(|(start, first)| (from.address + start + first as u64, UNIT as usize - first)),
            );
        } else if copy.reducer.is_none() {
            self.mark_pending(&targets);
        }
        let work = RangeCopy { from, targets, byte_mask, reducer: copy.reducer.clone() };
        self.issue_copy(mbarriers.as_deref(), size, work)
    }
}
