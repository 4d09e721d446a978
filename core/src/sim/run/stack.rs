//! A thread's local memory, and which of its bytes hold a value.

use alloc::vec::Vec;
use core::{mem::discriminant, ops::Range};

use super::taint::{Taint, TaintCause};

/// The state of one stack byte: written, unwritten, or tainted, as an index into the warp's [`TaintOrigins`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct ShadowByte(u8);

impl ShadowByte {
    pub const WRITTEN: Self = Self(u8::MAX);
    pub const UNWRITTEN: Self = Self(u8::MAX - 1);

    /// The state of a value made of these bytes. If any is written, so is the value, since the rest may be
    /// padding.
    pub fn of_all(shadow: &[Self]) -> Self {
        if shadow.contains(&Self::WRITTEN) {
            return Self::WRITTEN;
        }
        shadow.iter().copied().find(|&mark| mark != Self::UNWRITTEN).unwrap_or(Self::UNWRITTEN)
    }
}

/// The origins of the tainted values that a warp has stored on its stacks.
#[derive(Clone, Debug, Default)]
pub(super) struct TaintOrigins(Vec<Taint>);

impl TaintOrigins {
    /// The state of a byte with this taint. If the table is full, the byte counts as unwritten.
    pub fn mark(&mut self, taint: Taint) -> ShadowByte {
        if taint.lanes == 0 {
            return ShadowByte::WRITTEN;
        }
        let is_same = |known: &Taint| match (known.cause, taint.cause) {
            _ if known.pc != taint.pc => false,
            (TaintCause::Register(known), TaintCause::Register(row)) => known == row,
            (known, cause) => discriminant(&known) == discriminant(&cause),
        };
        match self.0.iter().position(is_same) {
            Some(index) => ShadowByte(index as u8),
            None if self.0.len() == usize::from(ShadowByte::UNWRITTEN.0) => ShadowByte::UNWRITTEN,
            None => {
                self.0.push(taint);
                ShadowByte(self.0.len() as u8 - 1)
            }
        }
    }

    /// The taint that a byte's state stands for, in one lane.
    pub fn taint(&self, mark: ShadowByte, lane: usize) -> Option<Taint> {
        self.0.get(usize::from(mark.0)).map(|&origin| Taint { lanes: 1 << lane, ..origin })
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Stack {
    pub bytes: Vec<u8>,
    /// The state of each byte, up to the last one written.
    shadow: Vec<ShadowByte>,
}

impl Stack {
    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    pub fn truncate(&mut self, len: usize) {
        self.bytes.truncate(len);
        self.shadow.truncate(len);
    }

    /// The states of some bytes. The result may be shorter than the range, and the rest are unwritten.
    pub fn shadow(&self, bytes: Range<usize>) -> &[ShadowByte] {
        self.shadow.get(bytes.start..bytes.end.min(self.shadow.len())).unwrap_or_default()
    }

    pub fn shadow_mut(&mut self, bytes: Range<usize>) -> &mut [ShadowByte] {
        if self.shadow.len() < bytes.end {
            self.shadow.resize(bytes.end, ShadowByte::UNWRITTEN);
        }
        &mut self.shadow[bytes]
    }

    /// The memory that it takes.
    pub fn size(&self) -> usize {
        self.bytes.len() + self.shadow.len()
    }
}
