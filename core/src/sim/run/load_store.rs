//! Moving bytes between registers and memory: loads, stores and atomics.

use alloc::sync::Arc;

use super::{
    block::ByteState,
    context::Context,
    frame::CallFrame,
    lane_bytes::{gather, scatter},
    livelock::Poll,
    locate::{LocatedAccess, MemoryTarget},
    step::{OperandBuffers, Step},
    taint::{Taint, TaintCause},
};
use crate::sim::{
    FaultKind, Space,
    address::{shared_offset, shared_rank},
    fault::RunResult,
    footprint::Addresses,
    lanes::{LaneValues, each_lane, first_lane, from_bytes, has_lane, low_bits, to_bytes},
    program::{Atomic, LoadStore, Op},
};

impl Step<'_> {
    /// Passes each lane's bytes to `take`, and returns the taint of what was read.
    pub fn read(&mut self, located: &LocatedAccess, mut take: impl FnMut(usize, &[u8])) -> Taint {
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
                take(lane, &bytes[(located.addresses.of(lane) - start) as usize..][..located.request.width]);
            }
        }
        self.context.activity.reads_global |= located.lanes_in(Space::Global) != 0;
        self.emit_access(located, 0);
        self.taint_in_shared(located).or(self.taint_in_local(located, 0..located.request.width))
    }

    /// Lets `change` modify each lane's bytes, lowest lane first. `taint` is that of the stored values.
    pub fn write(&mut self, located: &LocatedAccess, taint: Taint, mut change: impl FnMut(usize, &mut [u8])) {
        let (width, mut unchanged) = (located.request.width, 0);
        for target in located.targets() {
            let range = |lane: usize, start: u64| {
                let offset = (located.addresses.of(lane) - start) as usize;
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
                        let is_same = is_unchanged(bytes, |it| change(lane, it));
                        let was_written = states
                            .iter()
                            .all(|&state| matches!(state, ByteState::Written | ByteState::Tainted));
                        unchanged |= u32::from(was_written && is_same) << lane;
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
                    for lane in each_lane(target.lanes) {
                        let is_same =
                            is_unchanged(&mut bytes[range(lane, target.start)], |it| change(lane, it));
                        unchanged |= u32::from(is_same) << lane;
                    }
                    self.report_taint(taint.within(target.lanes), "is stored in global memory");
                }
            }
        }
        self.context.activity.repeats = unchanged == located.request.lanes;
        self.emit_access(located, unchanged);
    }

    fn taint_in_shared(&self, located: &LocatedAccess) -> Taint {
        let lanes = each_lane(located.lanes_in(Space::Shared));
        let taints = lanes
            .filter_map(|lane| self.taint_at(located.addresses.of(lane), located.request.width, 1 << lane));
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

    #[inline(always)]
    pub fn load(&mut self, transfer: &LoadStore, buffers: &mut OperandBuffers) -> RunResult {
        let (frame, now) = (self.path.frame, self.warp.steps);
        if let Some((addresses, target)) = self.location_key().and_then(|key| self.locations.get(key))
            && self.context.load_plainly(
                self.op,
                transfer,
                addresses,
                target,
                &mut self.warp.frames[frame],
                now,
            )
        {
            return Ok(());
        }
        self.locate_and_load(transfer, buffers)
    }

    #[inline(never)]
    fn locate_and_load(&mut self, transfer: &LoadStore, buffers: &mut OperandBuffers) -> RunResult {
        let &LoadStore { pointer, size, count, .. } = transfer;
        let located = self.access_first(pointer, size * count, false, &mut buffers.inputs[0])?;
        let (frame, now) = (&mut self.warp.frames[self.path.frame], self.warp.steps);
        let load =
            |target| self.context.load_plainly(self.op, transfer, &located.addresses, target, frame, now);
        if !located.sole_target().is_some_and(load) {
            self.load_apart(transfer, &located, &mut buffers.outputs);
        }
        Ok(())
    }

    fn load_apart(&mut self, transfer: &LoadStore, located: &LocatedAccess, outputs: &mut [LaneValues]) {
        let &LoadStore { size, count, .. } = transfer;
        let outputs = &mut outputs[..count];
        let taint = if let Some(target) = located.sole_target() {
            self.load_from(target, located, size, outputs)
        } else {
            self.read(located, |lane, bytes| {
                let parts = outputs.iter_mut().zip(bytes.chunks(size));
                parts.for_each(|(output, bytes)| output[lane] = from_bytes(bytes));
            })
        };
        if transfer.is_signed {
            let spare = 64 - 8 * size as u32;
            outputs
                .as_flattened_mut()
                .iter_mut()
                .for_each(|value| *value = ((*value << spare) as i64 >> spare) as u64);
        }
        if self.op.order.scope.is_some() {
            self.note_polls(located, outputs);
        }
        if count == 1 || located.lanes_in(Space::Local) == 0 {
            self.commit(outputs, taint);
        } else {
            // Compilers merge adjacent stack slots into one vector load, so each element has its own taint.
            for (index, values) in outputs.iter().enumerate() {
                let own = self.taint_in_local(located, index * size..(index + 1) * size);
                self.commit_one(index, values, own.or(taint));
            }
        }
    }

    /// Reads for the whole warp at once, and returns the taint.
    #[inline]
    fn load_from(
        &mut self,
        target: &MemoryTarget,
        located: &LocatedAccess,
        size: usize,
        outputs: &mut [LaneValues],
    ) -> Taint {
        self.context.activity.reads_global |= target.space == Space::Global;
        let (addresses, footprint) = (&located.addresses, &*located.addresses.footprint);
        let (bytes, start, is_clean) = self.context.readable(target, addresses);
        for (index, values) in outputs.iter_mut().enumerate() {
            let base = addresses.base.wrapping_sub(start).wrapping_add((index * size) as u64);
            gather(bytes, base, footprint, size, values);
        }
        self.context.emit_access(target.space, addresses, false, 0);
        if is_clean { Taint::NONE } else { self.taint_in_shared(located) }
    }

    /// Writes clean values for the whole warp at once, unless that must be done lane by lane. Returns the lanes
    /// that changed nothing.
    #[inline]
    fn store_in(&mut self, located: &LocatedAccess, size: usize, values: &[LaneValues]) -> Option<u32> {
        let (target, addresses, footprint) =
            (located.sole_target()?, &located.addresses, &*located.addresses.footprint);
        let (bytes, start) = if target.space == Space::Shared {
            let (rank, start) = target.block();
            let shared = &mut self.context.memories[rank].shared;
            shared
                .is_plainly_written(addresses.lowest(), footprint.span)
                .then_some((&mut shared.bytes[..], start))?
        } else {
            (self.context.device.bytes_mut(target.space, target.extent), target.start)
        };
        let mut unchanged = footprint.lanes;
        for (index, values) in values.iter().enumerate() {
            let base = addresses.base.wrapping_sub(start).wrapping_add((index * size) as u64);
            unchanged &= scatter(bytes, base, footprint, size, values);
        }
        (self.context.activity.writes, self.context.activity.repeats) = (true, unchanged == footprint.lanes);
        Some(unchanged)
    }

    pub fn store(&mut self, transfer: &LoadStore, buffers: &mut OperandBuffers) -> RunResult {
        let &LoadStore { pointer, size, count, skipped, .. } = transfer;
        let located = self.access_first(pointer, size * count, true, &mut buffers.inputs[0])?;
        self.op
            .inputs
            .iter()
            .zip(&mut buffers.inputs)
            .skip(1)
            .for_each(|(source, value)| self.fetch(source, value));
        let inputs = &buffers.inputs;
        let taint = self.common_taint(self.op.inputs[1..].iter());
        if taint.lanes == 0
            && skipped == 0
            && let Some(&MemoryTarget { space, .. }) = located.sole_target()
            && let Some(unchanged) = self.store_in(&located, size, &inputs[1..=count])
        {
            self.context.emit_access(space, &located.addresses, true, unchanged);
            return Ok(());
        }
        self.write(&located, taint, |lane, bytes| {
            for (index, bytes) in bytes.chunks_mut(size).enumerate() {
                if !has_lane(skipped.into(), index) {
                    to_bytes(bytes, inputs[1 + index][lane]);
                }
            }
        });
        if count > 1 && located.lanes_in(Space::Local) != 0 {
            for (index, source) in self.op.inputs[1..].iter().enumerate().take(count) {
                self.set_local_taint(&located, index * size..(index + 1) * size, self.taint(source));
            }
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
            let site = self.site(first_lane(local)).at(located.addresses.of(first_lane(local)));
            return Err(site.fault(
                FaultKind::Undefined,
                "runs an atomic on local memory, which only global and shared memory allow",
            ));
        }
        let (operands, outputs) = (&inputs[1..], &mut outputs[..count]);
        let (old_taint, operand_taint) = (self.taint_in_shared(&located), self.taint(&self.op.inputs[1]));
        let new_taint =
            if matches!(atomic, Atomic::Exchange) { operand_taint } else { old_taint.or(operand_taint) };
        self.write(&located, new_taint, |lane, bytes| {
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
        if !self.op.outputs.is_empty() {
            self.note_polls(&located, outputs);
        }
        self.commit(outputs, old_taint);
        Ok(())
    }

    fn note_polls(&mut self, located: &LocatedAccess, values: &[LaneValues]) {
        if let Some(target) = located.targets().find(|target| target.space != Space::Local) {
            let (pc, lane, space, step) = (self.path.pc, first_lane(target.lanes), target.space, self.now);
            let (address, value) = (located.addresses.of(lane), values[0][lane]);
            self.warp.poll = Some(Poll { pc, lane, space, address, value, step });
        }
        self.context.activity.polls_global |= located.lanes_in(Space::Global) != 0;
        values
            .iter()
            .chain([&located.addresses.each()])
            .for_each(|values| self.warp.note_poll(values, self.lanes));
    }
}

impl Context<'_> {
    /// The usual load: all lanes read clean values of one buffer or variable, straight into their registers.
    /// Returns whether this is one.
    #[inline(always)]
    fn load_plainly(
        &mut self,
        op: &Op,
        transfer: &LoadStore,
        addresses: &Addresses,
        target: &MemoryTarget,
        frame: &mut CallFrame,
        now: u64,
    ) -> bool {
        let (bytes, start, is_clean) = self.readable(target, addresses);
        if !is_clean || target.lanes != u32::MAX || transfer.is_signed || op.order.scope.is_some() {
            return false;
        }
        for (index, &row) in op.outputs.iter().enumerate() {
            if let Some(row) = row {
                let base = addresses.base.wrapping_sub(start).wrapping_add((index * transfer.size) as u64);
                gather(bytes, base, &addresses.footprint, transfer.size, &mut frame.rows[row].values);
                frame.rows[row].note_write(u32::MAX, Taint::NONE, now);
            }
        }
        self.activity.reads_global |= target.space == Space::Global;
        self.emit_access(target.space, addresses, false, 0);
        true
    }

    /// The memory that holds a target, the address at which that starts, and whether what is read is surely clean.
    #[inline(always)]
    fn readable(&self, target: &MemoryTarget, addresses: &Addresses) -> (&[u8], u64, bool) {
        if target.space != Space::Shared {
            return (&self.device.segment(target.space).contents[target.extent].bytes, target.start, true);
        }
        let (rank, start) = target.block();
        let shared = &self.memories[rank].shared;
        (&shared.bytes, start, shared.is_plainly_written(addresses.lowest(), addresses.footprint.span))
    }
}

/// Applies a change to the bytes of one lane, and says whether they are as before.
#[inline]
fn is_unchanged(bytes: &mut [u8], change: impl FnOnce(&mut [u8])) -> bool {
    let mut before = [0; 32];
    before[..bytes.len()].copy_from_slice(bytes);
    change(bytes);
    before[..bytes.len()] == *bytes
}
