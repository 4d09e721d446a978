//! Barriers that live in shared memory. Their 64 bits are opaque in PTX, so the encoding is ours.

use super::{step::Step, taint::Taint};
use crate::sim::{
    FaultKind, Space,
    fault::RunResult,
    lanes::{LaneValues, first_lane, from_bytes, low_bits, to_bytes},
    program::{Mbarrier, Pointer},
};

const FIELD_BITS: u32 = 21;

/// The state of an mbarrier. The counts use wrapping arithmetic, so transactions can complete before they are
/// expected.
#[derive(Clone, Copy)]
struct MbarrierState {
    pending: u64,
    expected: u64,
    transactions: u64,
    phase: u64,
}

impl MbarrierState {
    fn decode(bits: u64) -> Self {
        let [pending, expected, transactions, phase] =
            [0, 1, 2, 3].map(|field| bits >> (field * FIELD_BITS) & low_bits(FIELD_BITS));
        Self { pending, expected, transactions, phase }
    }

    fn encode(self) -> u64 {
        let fields = [self.pending, self.expected, self.transactions, self.phase];
        fields.iter().rfold(0, |bits, field| bits << FIELD_BITS | field & low_bits(FIELD_BITS))
    }

    fn after(mut self, operation: Mbarrier, first: u64, second: u64) -> Self {
        let mut arrivals = 0;
        match operation {
            Mbarrier::Init => return Self { pending: first, expected: first, transactions: 0, phase: 0 },
            Mbarrier::Test { .. } => return self,
            Mbarrier::CompleteTransactions => self.transactions = self.transactions.wrapping_sub(first),
            Mbarrier::ArriveAfterCopies { counts } => arrivals = counts.into(),
            Mbarrier::Arrive { drops } => {
                arrivals = first;
                self.transactions = self.transactions.wrapping_add(second);
                self.expected = self.expected.wrapping_sub(if drops { first } else { 0 });
            }
        }
        self.pending = self.pending.wrapping_sub(arrivals);
        let is_complete = (self.pending | self.transactions) & low_bits(FIELD_BITS) == 0;
        if is_complete { Self { pending: self.expected, phase: self.phase ^ 1, ..self } } else { self }
    }
}

impl Step<'_> {
    pub fn mbarrier(&mut self, pointer: Pointer, operation: Mbarrier, inputs: &[LaneValues]) -> RunResult {
        let located = self.access(pointer, 0, inputs, 8, !matches!(operation, Mbarrier::Test { .. }))?;
        let elsewhere = self.lanes & !located.lanes_in(Space::Shared);
        if elsewhere != 0 {
            let site = self.site(first_lane(elsewhere)).at(located.addresses[first_lane(elsewhere)]);
            return Err(site.fault(FaultKind::Undefined, "uses an mbarrier that is not in shared memory"));
        }
        let mut results = [0; 32];
        self.acquire();
        if let Mbarrier::Test { by_parity } = operation {
            let taint = self.read(&located, true, |lane, bytes| {
                let awaited = if by_parity {
                    inputs[1][lane] & 1
                } else {
                    MbarrierState::decode(inputs[1][lane]).phase
                };
                results[lane] = (MbarrierState::decode(from_bytes(bytes)).phase != awaited).into();
            });
            self.warp.note_poll(&results, self.lanes);
            self.commit(&[results], taint);
            return Ok(());
        }
        if matches!(operation, Mbarrier::ArriveAfterCopies { .. }) {
            self.finish_copies(|_, _| true);
        }
        self.write(&located, true, Taint::NONE, |lane, bytes| {
            results[lane] = from_bytes(bytes);
            to_bytes(
                bytes,
                MbarrierState::decode(results[lane])
                    .after(operation, inputs[1][lane], inputs[2][lane])
                    .encode(),
            );
        });
        self.publish();
        self.commit(&[results], Taint::NONE);
        Ok(())
    }
}
