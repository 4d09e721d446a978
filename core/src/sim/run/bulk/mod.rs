//! Bulk and tensor copies. Each is checked when it is issued, and moves its data when it completes.

mod copy;
mod maps;
mod tensor_copy;

use alloc::{sync::Arc, vec, vec::Vec};

use super::{
    block::ByteState,
    context::Context,
    queue::{Completion, Work},
    step::Step,
};
use crate::sim::{
    ByteRange, FaultKind, GroupKind, Signal,
    address::{shared_address, shared_offset, shared_rank},
    bulk::{Bulk, Delivery, Reducer},
    effort::BYTES_PER_EFFORT,
    fault::RunResult,
    lanes::{LaneValues, each_lane, from_bytes, to_bytes},
};

/// The elements that can be combined in the time of one step.
const REDUCTIONS_PER_EFFORT: usize = 4;

/// Where a copy to shared memory goes, and the mbarriers that it reports to.
struct Route {
    targets: Vec<ByteRange>,
    mbarriers: Vec<u64>,
}

impl Step<'_> {
    pub fn bulk(&mut self, bulk: &Bulk, inputs: &[LaneValues]) -> RunResult {
        let op = self.op;
        op.inputs.iter().for_each(|source| self.warn_if_tainted(source, "decides what is copied"));
        match bulk {
            &Bulk::Publish { to, from } => self.publish_map(to, from, inputs),
            &Bulk::Replace { map, field, ordinal, value_mask } => self
                .for_each_thread(inputs, |step, [base, value]| {
                    step.replace_field(map, base, field, ordinal, value & value_mask)
                }),
            Bulk::Copy(copy) => {
                self.for_each_thread(inputs, |step, operands| step.start_bulk_copy(copy, operands))
            }
            Bulk::TensorCopy(copy) => {
                self.for_each_thread(inputs, |step, operands| step.start_tensor_copy(copy, operands))
            }
        }
    }

    fn for_each_thread<const N: usize>(
        &mut self,
        inputs: &[LaneValues],
        mut run: impl FnMut(&mut Self, [u64; N]) -> RunResult,
    ) -> RunResult {
        for lane in each_lane(self.lanes) {
            self.context.origin.lanes = 1 << lane;
            run(self, core::array::from_fn(|input| inputs[input][lane]))?;
        }
        self.context.origin.lanes = self.lanes;
        Ok(())
    }

    fn route(&self, delivery: Delivery, [mbarrier, mask]: [u64; 2], target: ByteRange) -> RunResult<Route> {
        let mbarrier = self.locate_mbarrier(delivery.mbarrier, mbarrier)?;
        // The mbarrier that goes with a target is in its block, or in the block of its pair that has the same parity.
        let beside = |target: u64| {
            let parity = usize::from(delivery.is_paired);
            let rank = shared_rank(target) & !parity | shared_rank(mbarrier) & parity;
            shared_address(rank, shared_offset(mbarrier) as u64)
        };
        let addresses = match delivery.multicast {
            Some(bits) => self.multicast_targets(target.address, mask as u32 & bits)?,
            None if beside(target.address) == mbarrier => vec![target.address],
            None => {
                let help = "A copy reports to an mbarrier in the block that it writes to, or with `.cta_group::2` in that block's pair.";
                return Err(self.context.mbarrier_fault(
                    mbarrier,
                    "has a copy to another block report to",
                    "",
                    help,
                ));
            }
        };
        let mbarriers: Vec<_> = addresses.iter().map(|&address| beside(address)).collect();
        if mbarriers.iter().any(|&mbarrier| shared_rank(mbarrier) >= self.context.memories.len()) {
            return Err(self
                .context
                .fault(FaultKind::Undefined, "uses `.cta_group::2` for a block that has no pair"));
        }
        Ok(Route {
            targets: addresses.into_iter().map(|address| ByteRange { address, ..target }).collect(),
            mbarriers,
        })
    }

    /// Issues a copy that reports `bytes` to each mbarrier, or with none is part of a bulk group.
    fn issue_copy(&mut self, mbarriers: Option<&[u64]>, bytes: u64, work: impl Work + 'static) -> RunResult {
        let completion = mbarriers.map_or(Completion::Group(GroupKind::BulkCopy), |_| Completion::InOrder);
        let signal = |&mbarrier: &u64| Signal { mbarrier, arrivals: 0, bytes: bytes as u32 };
        let signals = mbarriers.unwrap_or_default().iter().map(signal).collect();
        self.issue(self.context.origin.lanes, completion, signals, Arc::new(work))
    }

    /// Marks what a copy will overwrite, so that reading it too early shows.
    fn mark_pending(&mut self, targets: &[ByteRange]) {
        for &target in targets {
            self.context.set_states(target, ByteState::SignalPending);
            self.context.spend(target.len as usize / BYTES_PER_EFFORT);
        }
    }

    /// Warns if one of these runs of shared memory, given by address and length, has no written byte.
    fn warn_if_unwritten(&mut self, mut pieces: impl Iterator<Item = (u64, usize)>) {
        let lanes = self.context.origin.lanes;
        let taint = pieces.find_map(|(address, len)| self.taint_at(address, len, lanes));
        taint.into_iter().for_each(|taint| self.report_taint(taint, "is copied to global memory"));
    }
}

/// Writes data to its destination, or combines the two.
fn deliver(context: &mut Context<'_>, to: ByteRange, from: &[u8], reducer: Option<&Reducer>) -> RunResult {
    let Some(Reducer { combiner, size, flushes }) = reducer else {
        return context.write_range(to).map(|to| to.copy_from_slice(from));
    };
    context.spend(from.len() / size / REDUCTIONS_PER_EFFORT);
    for (to, from) in context.write_range(to)?.chunks_exact_mut(*size).zip(from.chunks_exact(*size)) {
        to_bytes(to, combiner.apply(from_bytes(to), from_bytes(from), *flushes));
    }
    Ok(())
}
