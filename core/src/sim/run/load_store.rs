//! Moving bytes between registers and memory: loads, stores and atomics.

use alloc::sync::Arc;

use super::{
    block::ByteState,
    locate::LocatedAccess,
    step::Step,
    taint::{Taint, TaintCause},
};
use crate::sim::{
    EventKind, FaultKind, Space,
    address::{shared_offset, shared_rank},
    fault::RunResult,
    lanes::{LaneValues, each_lane, first_lane, from_bytes, has_lane, low_bits, to_bytes},
    program::{Atomic, LoadStore},
};

impl Step<'_> {
    /// Passes each lane's bytes to `take`, and returns the taint of what was read.
    pub fn read(
        &mut self,
        located: &LocatedAccess,
        is_strong: bool,
        mut take: impl FnMut(usize, &[u8]),
    ) -> Taint {
        for target in located.targets() {
            let (bytes, start) = match target.space {
                Space::Shared => {
                    let (rank, start) = target.block();
                    (Some(&self.context.memories[rank].shared.bytes[..]), start)
                }
                Space::Local => (None, target.start),
                space => (
                    Some(&self.context.device.segment(space).contents[target.extent].bytes[..]),
                    target.start,
                ),
            };
            for lane in each_lane(target.lanes) {
                let bytes = bytes.unwrap_or_else(|| &self.warp.stacks[lane].bytes);
                take(lane, &bytes[(located.addresses[lane] - start) as usize..][..located.request.width]);
            }
        }
        self.context.activity.reads_global |= located.lanes_in(Space::Global) != 0;
        self.emit_access(located, is_strong, 0);
        self.taint_in_shared(located).or(self.taint_in_local(located, 0..located.request.width))
    }

    /// Lets `change` modify each lane's bytes, lowest lane first. `taint` is that of the stored values.
    pub fn write(
        &mut self,
        located: &LocatedAccess,
        is_strong: bool,
        taint: Taint,
        mut change: impl FnMut(usize, &mut [u8]),
    ) {
        let (width, mut unchanged) = (located.request.width, 0);
        for target in located.targets() {
            let range = |lane: usize, start: u64| {
                let offset = (located.addresses[lane] - start) as usize;
                offset..offset + width
            };
            self.context.activity.writes |= target.space != Space::Local;
            match target.space {
                Space::Shared => {
                    let (rank, start) = target.block();
                    let shared = &mut self.context.memories[rank].shared;
                    for lane in each_lane(target.lanes) {
                        let (bytes, states) =
                            (&mut shared.bytes[range(lane, start)], &mut shared.states[range(lane, start)]);
                        let mut before = [0; 32];
                        before[..width].copy_from_slice(bytes);
                        change(lane, bytes);
                        let was_written = states
                            .iter()
                            .all(|&state| matches!(state, ByteState::Written | ByteState::Tainted));
                        unchanged |= u32::from(was_written && before[..width] == *bytes) << lane;
                        states.fill(if has_lane(taint.lanes, lane) {
                            ByteState::Tainted
                        } else {
                            ByteState::Written
                        });
                    }
                    shared.taint = taint.within(target.lanes).or(shared.taint);
                }
                Space::Local => {
                    each_lane(target.lanes).for_each(|lane| {
                        change(lane, &mut self.warp.stacks[lane].bytes[range(lane, target.start)])
                    });
                    self.set_local_taint(located, 0..width, taint);
                }
                space => {
                    let bytes = Arc::make_mut(
                        &mut self.context.device.segment_mut(space).contents[target.extent].bytes,
                    );
                    each_lane(target.lanes)
                        .for_each(|lane| change(lane, &mut bytes[range(lane, target.start)]));
                    self.report_taint(taint.within(target.lanes), "is stored in global memory");
                }
            }
        }
        self.emit_access(located, is_strong, unchanged);
    }

    fn taint_in_shared(&self, located: &LocatedAccess) -> Taint {
        let lanes = each_lane(located.lanes_in(Space::Shared));
        let taints =
            lanes.filter_map(|lane| self.taint_at(located.addresses[lane], located.request.width, 1 << lane));
        taints.fold(Taint::NONE, Taint::or)
    }

    /// The taint of a shared read by some lanes. A value with any written byte is clean, since the rest may be padding.
    #[inline]
    pub fn taint_at(&self, address: u64, width: usize, lanes: u32) -> Option<Taint> {
        let shared = &self.context.memories[shared_rank(address)].shared;
        let states = &shared.states[shared_offset(address)..];
        let cause = match states[0] {
            ByteState::Written => return None,
            _ if states[..width].contains(&ByteState::Written) => return None,
            ByteState::Tainted => return Some(Taint { lanes, ..shared.taint }),
            ByteState::CopyPending => TaintCause::PendingCopy,
            ByteState::SignalPending => TaintCause::PendingSignal,
            ByteState::Unwritten => TaintCause::Shared,
        };
        Some(self.new_taint(lanes, cause(address as u32)))
    }

    pub fn load(
        &mut self,
        transfer: &LoadStore,
        inputs: &[LaneValues],
        outputs: &mut [LaneValues],
    ) -> RunResult {
        let &LoadStore { pointer, size, count, is_strong, .. } = transfer;
        let located = self.access(pointer, 0, inputs, size * count, false)?;
        let outputs = &mut outputs[..count];
        if is_strong {
            self.context.emit(EventKind::Acquired);
        }
        let taint = match &mut *outputs {
            [only] => self.read(&located, is_strong, |lane, bytes| only[lane] = from_bytes(bytes)),
            several => self.read(&located, is_strong, |lane, bytes| {
                several
                    .iter_mut()
                    .zip(bytes.chunks(size))
                    .for_each(|(output, bytes)| output[lane] = from_bytes(bytes));
            }),
        };
        if transfer.is_signed {
            let spare = 64 - 8 * size as u32;
            outputs
                .as_flattened_mut()
                .iter_mut()
                .for_each(|value| *value = ((*value << spare) as i64 >> spare) as u64);
        }
        if is_strong {
            self.note_polls(&located, outputs);
        }
        if count == 1 || located.lanes_in(Space::Local) == 0 {
            self.commit(outputs, taint);
        } else {
            // Compilers merge adjacent stack slots into one vector load, so each element has its own taint.
            for (index, values) in outputs.iter().enumerate() {
                let own = self.taint_in_local(&located, index * size..(index + 1) * size);
                self.commit_one(index, values, own.or(taint));
            }
        }
        Ok(())
    }

    pub fn store(&mut self, transfer: &LoadStore, inputs: &[LaneValues]) -> RunResult {
        let &LoadStore { pointer, size, count, skipped, .. } = transfer;
        let located = self.access(pointer, 0, inputs, size * count, true)?;
        self.write(
            &located,
            transfer.is_strong,
            self.common_taint(self.op.inputs[1..].iter()),
            |lane, bytes| {
                for (index, bytes) in bytes.chunks_mut(size).enumerate() {
                    if !has_lane(skipped.into(), index) {
                        to_bytes(bytes, inputs[1 + index][lane]);
                    }
                }
            },
        );
        if count > 1 && located.lanes_in(Space::Local) != 0 {
            for (index, source) in self.op.inputs[1..].iter().enumerate().take(count) {
                self.set_local_taint(&located, index * size..(index + 1) * size, self.taint(source));
            }
        }
        if transfer.releases {
            self.context.emit(EventKind::Released);
        }
        Ok(())
    }

    pub fn atomic(
        &mut self,
        transfer: &LoadStore,
        atomic: &Atomic,
        inputs: &[LaneValues],
        outputs: &mut [LaneValues],
    ) -> RunResult {
        let &LoadStore { pointer, size, count, .. } = transfer;
        let located = self.access(pointer, 0, inputs, size * count, true)?;
        let (global, local) = (located.lanes_in(Space::Global), located.lanes_in(Space::Local));
        if local != 0 {
            let site = self.site(first_lane(local)).at(located.addresses[first_lane(local)]);
            return Err(site.fault(
                FaultKind::Undefined,
                "runs an atomic on local memory, which only global and shared memory allow",
            ));
        }
        let (operands, outputs) = (&inputs[1..], &mut outputs[..count]);
        let (old_taint, operand_taint) = (self.taint_in_shared(&located), self.taint(&self.op.inputs[1]));
        let new_taint =
            if matches!(atomic, Atomic::Exchange) { operand_taint } else { old_taint.or(operand_taint) };
        self.context.emit(EventKind::Acquired);
        self.write(&located, true, new_taint, |lane, bytes| {
            outputs.iter_mut().zip(bytes.chunks(size)).for_each(|(old, bytes)| old[lane] = from_bytes(bytes));
            let is_expected =
                |index: usize| outputs[index][lane] == operands[index][lane] & low_bits(8 * size as u32);
            for (index, bytes) in bytes.chunks_mut(size).enumerate() {
                let (old, operand) = (outputs[index][lane], operands[index][lane]);
                let new = match atomic {
                    Atomic::Exchange => operand,
                    Atomic::CompareAndSwap if (0..count).all(is_expected) => operands[count + index][lane],
                    Atomic::CompareAndSwap => old,
                    Atomic::Combine(combiner) => combiner.apply(old, operand, has_lane(global, lane)),
                };
                to_bytes(bytes, new);
            }
        });
        if transfer.releases {
            self.context.emit(EventKind::Released);
        }
        if !self.op.outputs.is_empty() {
            self.note_polls(&located, outputs);
        }
        self.commit(outputs, old_taint);
        Ok(())
    }

    fn note_polls(&mut self, located: &LocatedAccess, values: &[LaneValues]) {
        self.context.activity.polls_global |= located.lanes_in(Space::Global) != 0;
        values.iter().chain([&located.addresses]).for_each(|values| self.warp.note_poll(values, self.lanes));
    }
}
