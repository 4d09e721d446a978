//! A call frame: the registers of the lanes that made one call together.

use alloc::{vec, vec::Vec};

use super::taint::Taint;
use crate::sim::{
    lanes::{LaneValues, blend},
    program::{LoweredFunction, Pc},
};

/// One register in all lanes of a warp.
#[derive(Clone, Debug)]
// No vector of values then straddles two cache lines.
#[repr(C, align(64))]
pub(in crate::sim) struct RegisterRow {
    pub values: LaneValues,
    pub written: u32,
    /// The lanes that were written with a tainted value.
    pub(super) taint: Taint,
    /// The lanes written when the warp had taken `changed_at` steps.
    pub changed: u32,
    pub changed_at: u64,
}

impl RegisterRow {
    /// The lanes that have been written, with values that are not tainted.
    #[inline]
    pub fn clean_lanes(&self) -> u32 {
        self.written & !self.taint.lanes
    }

    #[inline]
    pub(super) fn write(&mut self, values: &LaneValues, lanes: u32, taint: Taint, now: u64) {
        blend(&mut self.values, values, lanes);
        self.note_write(lanes, taint, now);
    }

    #[inline]
    pub(super) fn note_write(&mut self, lanes: u32, taint: Taint, now: u64) {
        self.written |= lanes;
        self.changed = if self.changed_at == now { self.changed | lanes } else { lanes };
        self.changed_at = now;
        self.taint.lanes &= !lanes;
        if taint.lanes & lanes != 0 {
            self.taint = Taint { lanes: self.taint.lanes | taint.lanes & lanes, ..taint };
        }
    }
}

#[derive(Clone, Debug)]
pub(in crate::sim) struct CallFrame {
    pub function: usize,
    pub rows: Vec<RegisterRow>,
    /// The caller's frame and its `call`.
    pub caller: Option<(usize, Pc)>,
    /// The lanes that have not returned. When there are none, another call may reuse the frame.
    pub lanes: u32,
    /// Each lane's local address of the frame's variables.
    pub bases: [u32; 32],
    /// The length of each lane's stack before the call.
    pub stack_lengths: [u32; 32],
}

impl CallFrame {
    pub fn new(index: usize, function: &LoweredFunction, caller: Option<(usize, Pc)>, lanes: u32) -> Self {
        let row = RegisterRow { values: [0; 32], written: 0, taint: Taint::NONE, changed: 0, changed_at: 0 };
        let rows = vec![row; function.registers.len()];
        Self { function: index, rows, caller, lanes, bases: [0; 32], stack_lengths: [0; 32] }
    }

    /// About the memory that a call by a whole warp takes.
    pub fn bytes(function: &LoweredFunction) -> usize {
        let stack = (function.locals.end + function.frame_alignment) as usize;
        size_of::<Self>() + function.registers.len() * size_of::<RegisterRow>() + 32 * stack
    }
}
