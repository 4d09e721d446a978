//! Carrying the arguments and results of a call from one frame to another.

use alloc::{vec, vec::Vec};

use super::{
    lack::{Cause, Lack},
    stack::Mark,
    step::Step,
};
use crate::sim::{
    address::STACK_START,
    lanes::{Lanes, each_lane, from_bytes, has_lane, to_bytes},
    program::{Slot, Source},
};

/// An argument or result: the same number of bytes for each lane, one lane after another.
pub(super) struct Passed {
    bytes: Vec<u8>,
    /// One for each byte.
    marks: Vec<Mark>,
    pub size: usize,
}

impl Passed {
    pub fn of(values: &Lanes) -> Self {
        let bytes = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        Self { bytes, marks: vec![Mark::WRITTEN; 32 * 8], size: 8 }
    }

    fn empty(size: usize, mark: Mark) -> Self {
        Self { bytes: vec![0; 32 * size], marks: vec![mark; 32 * size], size }
    }

    /// Where some of a lane's bytes are, as far as it has them.
    fn part(&self, lane: usize, offset: usize, size: usize) -> core::ops::Range<usize> {
        lane * self.size + offset.min(self.size)..lane * self.size + (offset + size).min(self.size)
    }

    /// Up to 8 bytes of a lane, as a number.
    pub fn number(&self, lane: usize, offset: usize, size: usize) -> u64 {
        from_bytes(&self.bytes[self.part(lane, offset, size)])
    }
}

impl Step<'_> {
    pub fn read_slot(&mut self, slot: &Slot) -> Passed {
        match *slot {
            Slot::Stack { offset, size } => self.read_variable(offset, size as usize),
            Slot::Values { ref sources, size } => self.read_values(sources, size),
        }
    }

    fn read_variable(&mut self, offset: u64, size: usize) -> Passed {
        let mut passed = Passed::empty(size, Mark::UNWRITTEN);
        for lane in each_lane(self.lanes) {
            let start = (u64::from(self.frame().bases[lane]) + offset - STACK_START) as usize;
            let (stack, own) = (&self.warp.stacks[lane], passed.part(lane, 0, size));
            passed.bytes[own.clone()].copy_from_slice(&stack.bytes[start..][..size]);
            let (known, marks) = (stack.marks(start..start + size), &mut passed.marks[own]);
            marks[..known.len()].copy_from_slice(known);
            if marks.contains(&Mark::UNWRITTEN) {
                let blamed = self.warp.origins.mark(self.new_lack(1 << lane, Cause::Passed));
                marks.iter_mut().filter(|mark| **mark == Mark::UNWRITTEN).for_each(|mark| *mark = blamed);
            }
        }
        passed
    }

    fn read_values(&mut self, sources: &[Source], each: usize) -> Passed {
        let (mut passed, mut values) = (Passed::empty(each * sources.len(), Mark::WRITTEN), [0; 32]);
        for (index, source) in sources.iter().enumerate() {
            self.fetch(source, &mut values);
            let lack = self.lack(source);
            let lacking = self.warp.origins.mark(lack);
            for (lane, &value) in values.iter().enumerate() {
                let own = passed.part(lane, index * each, each);
                to_bytes(&mut passed.bytes[own.clone()], value);
                if has_lane(lack.lanes, lane) {
                    passed.marks[own].fill(lacking);
                }
            }
        }
        passed
    }

    pub fn write_slot(&mut self, frame: usize, slot: &Slot, lanes: u32, value: &Passed) {
        match *slot {
            Slot::Stack { offset, size } => {
                for lane in each_lane(lanes) {
                    let start =
                        (u64::from(self.warp.frames[frame].bases[lane]) + offset - STACK_START) as usize;
                    let (stack, own) = (&mut self.warp.stacks[lane], value.part(lane, 0, size as usize));
                    stack.bytes[start..][..own.len()].copy_from_slice(&value.bytes[own.clone()]);
                    stack.marks_mut(start..start + own.len()).copy_from_slice(&value.marks[own]);
                }
            }
            Slot::Values { ref sources, size } => {
                for (index, row) in sources.iter().filter_map(Source::row).enumerate() {
                    let values = core::array::from_fn(|lane| value.number(lane, index * size, size));
                    let lack_of = |lane| {
                        let mark = Mark::of_all(&value.marks[value.part(lane, index * size, size)]);
                        self.warp.origins.lack(mark, lane)
                    };
                    let lack = each_lane(lanes).filter_map(lack_of).fold(Lack::NONE, Lack::or);
                    self.warp.frames[frame].rows[row].write(&values, lanes, lack, self.warp.steps);
                }
            }
        }
    }
}
