//! Which cell of tensor memory each register of `tcgen05.ld` and `tcgen05.st` stands for.

use super::memory::{CellState, TensorAddress, TensorCells, TensorMemory, WARP_LANES};
use crate::{isa::typed::TensorMemoryShape as Shape, sim::lanes::LaneValues};

/// The shape of a load or store.
#[derive(Clone, Copy, Debug)]
pub(in crate::sim) struct Transfer {
    pub shape: Shape,
    pub registers: u32,
    /// Whether a register stands for the low halves of two neighbouring cells.
    pub is_packed: bool,
}

impl Transfer {
    /// The lanes that it reaches.
    pub fn height(self) -> u32 {
        if self.shape == Shape::_32x32b { WARP_LANES } else { WARP_LANES / 2 }
    }

    /// The cells from one of its starts.
    pub fn cells(self, start: TensorAddress) -> TensorCells {
        let threads_to_a_lane = if self.shape == Shape::_16x32bx2 { 1 } else { WARP_LANES / self.height() };
        TensorCells::rectangle(
            start,
            self.height(),
            (self.registers * threads_to_a_lane) << u32::from(self.is_packed),
        )
    }

    /// `starts` has an address for each half of the warp. They differ only in the shape `.16x32bx2`.
    #[inline]
    fn address(self, starts: [TensorAddress; 2], thread: u32, register: u32) -> TensorAddress {
        let (group, member) = (thread / 4, thread % 4);
        let (lane, word) = match self.shape {
            Shape::_16x64b => (group + 8 * (member % 2), member / 2 + 2 * register),
            Shape::_16x128b => (group + 8 * (register % 2), member + 4 * (register / 2)),
            Shape::_16x256b => {
                (group + 8 * (register / 2 % 2), 2 * member + register % 2 + 8 * (register / 4))
            }
            Shape::_16x32bx2 => (thread % 16, register),
            _ => (thread, register),
        };
        starts[thread as usize / 16].plus(lane, word << u32::from(self.is_packed))
    }

    /// Fills one register. Returns the threads whose cells are not written, and the first of those cells.
    pub fn load(
        self,
        memory: &TensorMemory,
        starts: [TensorAddress; 2],
        register: u32,
        values: &mut LaneValues,
    ) -> Option<(u32, TensorAddress)> {
        let mut missing = None;
        for (thread, value) in (0..).zip(values) {
            let address = self.address(starts, thread, register);
            let (mut word, state) = memory.cell(address);
            let mut is_written = state == CellState::Written;
            if self.is_packed {
                let (high, state) = memory.cell(address.plus(0, 1));
                word = word & 0xffff | high << 16;
                is_written |= state == CellState::Written;
            }
            *value = word.into();
            if !is_written {
                missing.get_or_insert((0, address)).0 |= 1 << thread;
            }
        }
        missing
    }

    /// Stores one register, which is tainted in some threads.
    pub fn store(
        self,
        memory: &mut TensorMemory,
        starts: [TensorAddress; 2],
        register: u32,
        values: &LaneValues,
        tainted: u32,
    ) {
        for (thread, &value) in (0..).zip(values) {
            let (words, states) =
                memory.cells_mut(self.address(starts, thread, register), 1 + usize::from(self.is_packed));
            match words {
                [low, high] => (*low, *high) = (value as u32 & 0xffff, value as u32 >> 16),
                _ => words[0] = value as u32,
            }
            states.fill(if tainted >> thread & 1 == 0 { CellState::Written } else { CellState::Tainted });
        }
    }
}
