//! `st.async`, `red.async` and `st.bulk`, and the answers of cluster launch control.

use alloc::{format, sync::Arc, vec, vec::Vec};

use super::{
    block::ByteState,
    context::Context,
    queue::{Completion, Work},
    step::Step,
};
use crate::sim::{
    ByteRange, FaultKind, OperationDetail, Signal, Space,
    address::shared_rank,
    alu::Combiner,
    fault::RunResult,
    lanes::{LaneValues, each_lane, first_lane, from_bytes, groups, low_bits, to_bytes},
    placement::coordinates,
    program::{AsyncStore, Pointer},
};

/// The answer of `clusterlaunchcontrol.try_cancel` is opaque. Ours has the x, y and z of the cancelled cluster's
/// first block in its first three words, and in the last whether there is one.
const ANSWER_BYTES: u64 = 16;

/// The same few bytes, on their way to one or more places.
#[derive(Debug)]
struct Message {
    targets: Vec<ByteRange>,
    bytes: Vec<u8>,
    combiner: Option<Combiner>,
}

impl Work for Message {
    fn complete(&self, context: &mut Context<'_>) -> RunResult {
        for &target in &self.targets {
            let bytes = context.write_range(target)?;
            match &self.combiner {
                Some(combiner) => {
                    let is_global = target.space == Space::Global;
                    to_bytes(bytes, combiner.apply(from_bytes(bytes), from_bytes(&self.bytes), is_global));
                }
                None => bytes.copy_from_slice(&self.bytes),
            }
        }
        Ok(())
    }

    fn detail(&self, _: u32) -> OperationDetail {
        OperationDetail::Write((self.targets.len() * self.bytes.len()) as u64)
    }
}

impl Step<'_> {
    /// The inputs are the address, the values, and the mbarrier's address if there is one.
    pub fn store_async(&mut self, store: &AsyncStore, inputs: &[LaneValues]) -> RunResult {
        let &AsyncStore { pointer, size, count, mbarrier, ref combiner } = store;
        self.warn_if_tainted(&self.op.inputs[0], "is used as an address");
        let len = (size * count) as u64;
        for lane in each_lane(self.lanes) {
            self.context.origin.lanes = 1 << lane;
            let target = self.context.range(pointer, inputs[0][lane], len, len, true)?;
            let mbarrier =
                mbarrier.map(|it| self.locate_mbarrier(it, inputs[1 + count][lane])).transpose()?;
            let is_beside =
                |it| target.space == Space::Shared && shared_rank(it) == shared_rank(target.address);
            if !mbarrier.map_or(target.space == Space::Global, is_beside) {
                let help = "A store to shared memory reports to an mbarrier in the same block. Only one to global memory has none.";
                let description = "stores asynchronously, with no mbarrier in the block that it writes to";
                return Err(self.context.fault(FaultKind::Undefined, description).with_help(help));
            }
            let values =
                inputs[1..][..count].iter().flat_map(|it| it[lane].to_le_bytes().into_iter().take(size));
            let message =
                Message { targets: vec![target], bytes: values.collect(), combiner: combiner.clone() };
            self.send(message, mbarrier)?;
        }
        Ok(())
    }

    /// The inputs are the addresses of the answer and of the mbarrier.
    pub fn try_cancel(
        &mut self,
        [to, mbarrier]: [Pointer; 2],
        is_multicast: bool,
        inputs: &[LaneValues],
    ) -> RunResult {
        let placement = self.program.placement();
        let blocks = if is_multicast {
            low_bits(placement.blocks_per_cluster() as u32) as u32
        } else {
            1 << self.context.origin.rank
        };
        for lane in each_lane(self.lanes) {
            self.context.origin.lanes = 1 << lane;
            let own = self.context.range(to, inputs[0][lane], ANSWER_BYTES, ANSWER_BYTES, true)?;
            self.require_shared(own)?;
            let mbarriers =
                self.multicast_targets(self.locate_mbarrier(mbarrier, inputs[1][lane])?, blocks)?;
            let targets = self.multicast_targets(own.address, blocks)?;
            let mut answer = [0; 4];
            if *self.started_clusters < placement.cluster_count() {
                let [x, y, z] = coordinates(placement.block(*self.started_clusters, 0), placement.grid);
                (answer, *self.started_clusters) = ([x, y, z, 1], *self.started_clusters + 1);
            }
            let message = Message {
                targets: targets.into_iter().map(|address| ByteRange { address, ..own }).collect(),
                bytes: answer.into_iter().flat_map(u32::to_le_bytes).collect(),
                combiner: None,
            };
            self.send(message, mbarriers)?;
        }
        Ok(())
    }

    fn send(&mut self, message: Message, mbarriers: impl IntoIterator<Item = u64>) -> RunResult {
        if message.combiner.is_none() {
            message.targets.iter().for_each(|&it| self.context.set_states(it, ByteState::SignalPending));
        }
        let signal = |mbarrier| Signal { mbarrier, arrivals: 0, bytes: message.bytes.len() as u32 };
        let signals = mbarriers.into_iter().map(signal).collect();
        self.issue(self.context.origin.lanes, Completion::InOrder, signals, Arc::new(message))
    }

    /// `st.bulk`. The inputs are the address and the size.
    pub fn zero_shared(&mut self, pointer: Pointer, size_mask: u64, inputs: &[LaneValues]) -> RunResult {
        let key = |lane: usize| (inputs[0][lane], inputs[1][lane] & size_mask);
        for ((base, len), lanes) in groups(self.lanes, key) {
            self.context.origin.lanes = 1 << first_lane(lanes);
            if !len.is_multiple_of(8) {
                let description = format!("zeroes {len} bytes, which is not a multiple of 8");
                return Err(self.context.fault(FaultKind::Undefined, &description));
            }
            let range = self.context.range(pointer, base, len, 8, true)?;
            self.require_shared(range)?;
            self.context.write_range(range)?.fill(0);
        }
        Ok(())
    }

    fn require_shared(&self, range: ByteRange) -> RunResult {
        if range.space == Space::Shared && shared_rank(range.address) == self.context.origin.rank {
            return Ok(());
        }
        let site = self.context.site().at(range.address);
        Err(site.fault(FaultKind::Undefined, "gives an address that is not in its block's shared memory"))
    }
}
