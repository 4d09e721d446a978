//! A thread's local memory, and which of its bytes hold a value.

use alloc::vec::Vec;
use core::{mem::discriminant, ops::Range};

use super::lack::{Cause, Lack};

/// What one byte holds: a value, nothing, or a value that comes from one of the warp's [`Origins`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Mark(u8);

impl Mark {
    pub const WRITTEN: Self = Self(u8::MAX);
    pub const UNWRITTEN: Self = Self(u8::MAX - 1);

    /// The mark of a value made of these bytes. If any is written, the rest may be padding.
    pub fn of_all(marks: &[Self]) -> Self {
        if marks.contains(&Self::WRITTEN) {
            return Self::WRITTEN;
        }
        marks.iter().copied().find(|&mark| mark != Self::UNWRITTEN).unwrap_or(Self::UNWRITTEN)
    }
}

/// The reads of something unwritten whose values a warp has put on its stacks.
#[derive(Clone, Debug, Default)]
pub(super) struct Origins(Vec<Lack>);

impl Origins {
    /// The mark for the lanes that `lack` has. Once the marks run out, the value passes for never written.
    pub fn mark(&mut self, lack: Lack) -> Mark {
        if lack.lanes == 0 {
            return Mark::WRITTEN;
        }
        let is_same = |known: &Lack| match (known.cause, lack.cause) {
            _ if known.pc != lack.pc => false,
            (Cause::Register(known), Cause::Register(row)) => known == row,
            (known, cause) => discriminant(&known) == discriminant(&cause),
        };
        match self.0.iter().position(is_same) {
            Some(index) => Mark(index as u8),
            None if self.0.len() == usize::from(Mark::UNWRITTEN.0) => Mark::UNWRITTEN,
            None => {
                self.0.push(lack);
                Mark(self.0.len() as u8 - 1)
            }
        }
    }

    /// The read that a mark blames, as the lack of one lane.
    pub fn lack(&self, mark: Mark, lane: usize) -> Option<Lack> {
        self.0.get(usize::from(mark.0)).map(|&origin| Lack { lanes: 1 << lane, ..origin })
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Stack {
    pub bytes: Vec<u8>,
    /// They go only as far as anything was written.
    marks: Vec<Mark>,
}

impl Stack {
    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    pub fn truncate(&mut self, len: usize) {
        self.bytes.truncate(len);
        self.marks.truncate(len);
    }

    /// The marks of some bytes. Those that it leaves out at the end are unwritten.
    pub fn marks(&self, bytes: Range<usize>) -> &[Mark] {
        self.marks.get(bytes.start..bytes.end.min(self.marks.len())).unwrap_or_default()
    }

    pub fn marks_mut(&mut self, bytes: Range<usize>) -> &mut [Mark] {
        if self.marks.len() < bytes.end {
            self.marks.resize(bytes.end, Mark::UNWRITTEN);
        }
        &mut self.marks[bytes]
    }

    /// The memory that it takes.
    pub fn size(&self) -> usize {
        self.bytes.len() + self.marks.len()
    }
}
