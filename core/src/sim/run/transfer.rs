//! Moving bytes between registers and memory: loads, stores and atomics.

use alloc::sync::Arc;

use super::{
    block::Byte,
    lack::{Cause, Lack},
    locate::Located,
    races::Use,
    step::Step,
};
use crate::sim::{
    FaultKind, Space,
    fault::Outcome,
    lanes::{Lanes, each_lane, first_lane, from_bytes, has_lane, low_bits, to_bytes},
    program::{Atomic, Transfer},
};

impl Step<'_> {
    /// Shows each lane its bytes. The result has the lanes that read something unwritten.
    pub fn read(&mut self, located: &Located, is_strong: bool, mut take: impl FnMut(usize, &[u8])) -> Lack {
        for place in located.places() {
            let (bytes, start) = match place.space {
                Space::Shared => (Some(&self.shared.bytes[..]), 0),
                Space::Local => (None, place.start),
                space => (Some(&self.memory.segment(space).contents[place.extent].bytes[..]), place.start),
            };
            for lane in each_lane(place.lanes) {
                let bytes = bytes.unwrap_or_else(|| &self.warp.stacks[lane].bytes);
                take(lane, &bytes[(located.addresses[lane] - start) as usize..][..located.request.width]);
            }
        }
        self.find_races(located, Use { is_write: false, is_strong }, 0);
        self.lack_in_shared(located).or(self.lack_in_local(located, 0..located.request.width))
    }

    /// Lets each lane change its bytes, lowest lane first. `lack` is that of the values stored.
    pub fn write(
        &mut self,
        located: &Located,
        is_strong: bool,
        lack: Lack,
        mut change: impl FnMut(usize, &mut [u8]),
    ) {
        let (width, mut unchanged) = (located.request.width, 0);
        for place in located.places() {
            let range = |lane: usize, start: u64| {
                let offset = (located.addresses[lane] - start) as usize;
                offset..offset + width
            };
            match place.space {
                Space::Shared => {
                    for lane in each_lane(place.lanes) {
                        let (bytes, states) =
                            (&mut self.shared.bytes[range(lane, 0)], &mut self.shared.states[range(lane, 0)]);
                        let mut before = [0; 32];
                        before[..width].copy_from_slice(bytes);
                        change(lane, bytes);
                        let was_written =
                            states.iter().all(|&state| matches!(state, Byte::Written | Byte::Lacking));
                        unchanged |= u32::from(was_written && before[..width] == *bytes) << lane;
                        states.fill(if has_lane(lack.lanes, lane) { Byte::Lacking } else { Byte::Written });
                    }
                    self.shared.lack = lack.within(place.lanes).or(self.shared.lack);
                }
                Space::Local => {
                    each_lane(place.lanes).for_each(|lane| {
                        change(lane, &mut self.warp.stacks[lane].bytes[range(lane, place.start)])
                    });
                    self.mark_local(located, 0..width, lack);
                }
                space => {
                    let bytes =
                        Arc::make_mut(&mut self.memory.segment_mut(space).contents[place.extent].bytes);
                    each_lane(place.lanes)
                        .for_each(|lane| change(lane, &mut bytes[range(lane, place.start)]));
                    self.report_lack(lack.within(place.lanes), "is stored in global memory");
                }
            }
        }
        self.find_races(located, Use { is_write: true, is_strong }, unchanged);
    }

    /// The lanes that have no written byte in shared memory, or one on its way. The rest may be padding.
    fn lack_in_shared(&self, located: &Located) -> Lack {
        let mut lack = Lack::NONE;
        for lane in each_lane(located.lanes_in(Space::Shared)) {
            let address = located.addresses[lane] as usize;
            let states = &self.shared.states[address..];
            if states[0] != Byte::Written && !states[..located.request.width].contains(&Byte::Written) {
                lack = lack.or(match states[0] {
                    Byte::Lacking => Lack { lanes: 1 << lane, ..self.shared.lack },
                    Byte::Awaited => self.new_lack(1 << lane, Cause::Awaited(address as u32)),
                    _ => self.new_lack(1 << lane, Cause::Shared(address as u32)),
                });
            }
        }
        lack
    }

    pub fn load(&mut self, transfer: &Transfer, inputs: &[Lanes], outputs: &mut [Lanes]) -> Outcome {
        let &Transfer { pointer, size, count, is_strong, .. } = transfer;
        let located = self.access(pointer, 0, inputs, size * count, false)?;
        let outputs = &mut outputs[..count];
        if is_strong {
            self.acquire();
        }
        let lack = match &mut *outputs {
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
            self.commit(outputs, lack);
        } else {
            // Compilers join neighbouring slots of a stack into one vector, so each part has its own lack.
            for (index, values) in outputs.iter().enumerate() {
                let own = self.lack_in_local(&located, index * size..(index + 1) * size);
                self.commit_one(index, values, own.or(lack));
            }
        }
        Ok(())
    }

    pub fn store(&mut self, transfer: &Transfer, inputs: &[Lanes]) -> Outcome {
        let &Transfer { pointer, size, count, skipped, .. } = transfer;
        let located = self.access(pointer, 0, inputs, size * count, true)?;
        self.write(
            &located,
            transfer.is_strong,
            self.lack_of_each(self.op.inputs[1..].iter()),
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
                self.mark_local(&located, index * size..(index + 1) * size, self.lack(source));
            }
        }
        if transfer.releases {
            self.publish();
        }
        Ok(())
    }

    pub fn atomic(
        &mut self,
        transfer: &Transfer,
        atomic: &Atomic,
        inputs: &[Lanes],
        outputs: &mut [Lanes],
    ) -> Outcome {
        let &Transfer { pointer, size, count, .. } = transfer;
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
        let (old_lack, given_lack) = (self.lack_in_shared(&located), self.lack(&self.op.inputs[1]));
        let new_lack = if matches!(atomic, Atomic::Exchange) { given_lack } else { old_lack.or(given_lack) };
        self.acquire();
        self.write(&located, true, new_lack, |lane, bytes| {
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
            self.publish();
        }
        if !self.op.outputs.is_empty() {
            self.note_polls(&located, outputs);
        }
        self.commit(outputs, old_lack);
        Ok(())
    }

    fn note_polls(&mut self, located: &Located, values: &[Lanes]) {
        values.iter().chain([&located.addresses]).for_each(|values| self.warp.note_poll(values, self.lanes));
    }
}
