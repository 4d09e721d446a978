//! Copying the arguments and results of a call between frames, with their taint.

use alloc::{vec, vec::Vec};

use super::{
    stack::ShadowByte,
    step::Step,
    taint::{Taint, TaintCause},
};
use crate::sim::{
    address::STACK_START,
    lanes::{LaneValues, each_lane, from_bytes, has_lane, to_bytes},
    program::{CallSlot, ValueSource},
};

/// An argument or result: the same number of bytes for each lane, one lane after another.
pub(super) struct CallValue {
    bytes: Vec<u8>,
    /// The taint state of each byte.
    shadow: Vec<ShadowByte>,
    pub size: usize,
}

impl CallValue {
    pub fn of(values: &LaneValues) -> Self {
        let bytes = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        Self { bytes, shadow: vec![ShadowByte::WRITTEN; 32 * 8], size: 8 }
    }

    fn empty(size: usize, mark: ShadowByte) -> Self {
        Self { bytes: vec![0; 32 * size], shadow: vec![mark; 32 * size], size }
    }

    /// The range of some of a lane's bytes, cut to the value's size.
    fn part(&self, lane: usize, offset: usize, size: usize) -> core::ops::Range<usize> {
        lane * self.size + offset.min(self.size)..lane * self.size + (offset + size).min(self.size)
    }

    /// Up to 8 bytes of a lane, as a number.
    pub fn number(&self, lane: usize, offset: usize, size: usize) -> u64 {
        from_bytes(&self.bytes[self.part(lane, offset, size)])
    }
}

impl Step<'_> {
    pub fn read_slot(&mut self, slot: &CallSlot) -> CallValue {
        match *slot {
            CallSlot::Stack { offset, size } => self.read_variable(offset, size as usize),
            CallSlot::Values { ref sources, size } => self.read_values(sources, size),
        }
    }

    fn read_variable(&mut self, offset: u64, size: usize) -> CallValue {
        let mut value = CallValue::empty(size, ShadowByte::UNWRITTEN);
        for lane in each_lane(self.lanes) {
            let start = (u64::from(self.frame().bases[lane]) + offset - STACK_START) as usize;
            let (stack, own) = (&self.warp.stacks[lane], value.part(lane, 0, size));
            value.bytes[own.clone()].copy_from_slice(&stack.bytes[start..][..size]);
            let (known, shadow) = (stack.shadow(start..start + size), &mut value.shadow[own]);
            shadow[..known.len()].copy_from_slice(known);
            if shadow.contains(&ShadowByte::UNWRITTEN) {
                let blamed = self.warp.origins.mark(self.new_taint(1 << lane, TaintCause::Param));
                shadow
                    .iter_mut()
                    .filter(|mark| **mark == ShadowByte::UNWRITTEN)
                    .for_each(|mark| *mark = blamed);
            }
        }
        value
    }

    fn read_values(&mut self, sources: &[ValueSource], each: usize) -> CallValue {
        let (mut value, mut values) = (CallValue::empty(each * sources.len(), ShadowByte::WRITTEN), [0; 32]);
        for (index, source) in sources.iter().enumerate() {
            self.fetch(source, &mut values);
            let taint = self.taint(source);
            let tainted = self.warp.origins.mark(taint);
            for (lane, &bits) in values.iter().enumerate() {
                let own = value.part(lane, index * each, each);
                to_bytes(&mut value.bytes[own.clone()], bits);
                if has_lane(taint.lanes, lane) {
                    value.shadow[own].fill(tainted);
                }
            }
        }
        value
    }

    pub fn write_slot(&mut self, frame: usize, slot: &CallSlot, lanes: u32, value: &CallValue) {
        match *slot {
            CallSlot::Stack { offset, size } => {
                for lane in each_lane(lanes) {
                    let start =
                        (u64::from(self.warp.frames[frame].bases[lane]) + offset - STACK_START) as usize;
                    let (stack, own) = (&mut self.warp.stacks[lane], value.part(lane, 0, size as usize));
                    stack.bytes[start..][..own.len()].copy_from_slice(&value.bytes[own.clone()]);
                    stack.shadow_mut(start..start + own.len()).copy_from_slice(&value.shadow[own]);
                }
            }
            CallSlot::Values { ref sources, size } => {
                for (index, row) in sources.iter().filter_map(ValueSource::row).enumerate() {
                    let values = core::array::from_fn(|lane| value.number(lane, index * size, size));
                    let taint_of = |lane| {
                        let mark = ShadowByte::of_all(&value.shadow[value.part(lane, index * size, size)]);
                        self.warp.origins.taint(mark, lane)
                    };
                    let taint = each_lane(lanes).filter_map(taint_of).fold(Taint::NONE, Taint::or);
                    self.warp.frames[frame].rows[row].write(&values, lanes, taint, self.warp.steps);
                }
            }
        }
    }
}
