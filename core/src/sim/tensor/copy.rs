//! Where `tcgen05.cp` puts each row of a matrix from shared memory.

use alloc::format;

use super::{
    Misuse,
    memory::{CellState, LANES, TensorAddress, TensorCells, TensorMemory, WARP_LANES},
    shared_matrix::{Lines, MatrixRequest, Missing, Packing, SharedMatrix},
};
use crate::isa::{Modifier, layout::Decoder, typed::TensorMemoryShape as Shape};

/// What the modifiers of a `tcgen05.cp` say.
#[derive(Clone, Copy, Debug)]
pub(in crate::sim) struct CopyForm {
    pub shape: Shape,
    pub multicast: Option<Modifier>,
    /// The format that it widens to bytes, or `.b8`.
    pub source_format: Modifier,
    pub decoder: Decoder,
}

#[derive(Debug)]
pub(in crate::sim) struct CellCopy {
    form: CopyForm,
    to: TensorAddress,
    pub from: SharedMatrix,
}

impl CopyForm {
    /// Its rows, and the bytes of each.
    fn size(self) -> (u32, u32) {
        match self.shape {
            Shape::_128x256b => (128, 32),
            Shape::_4x256b => (4, 32),
            Shape::_64x128b => (64, 16),
            Shape::_32x128b => (32, 16),
            _ => (128, 16),
        }
    }

    fn packing(self) -> Packing {
        Packing::new(self.source_format, 8)
    }
}

impl CellCopy {
    pub fn new(form: CopyForm, to: TensorAddress, descriptor: u64) -> Result<Self, Misuse> {
        let (rows, length) = form.size();
        if to.lane >= if form.shape == Shape::_4x256b { WARP_LANES } else { 1 } {
            let help =
                "A copy writes to the lanes of all four warps. The lane is the high half of the address.";
            return Err(Misuse::undefined(
                format!("starts a copy at {to}, from where it would run past the last lane"),
                help,
            ));
        }
        let request = MatrixRequest {
            name: "the source",
            packing: form.packing(),
            is_transposed: false,
            lines: 0..rows,
            length,
        };
        Ok(Self { form, to, from: SharedMatrix::new(&form.decoder, descriptor, request)? })
    }

    pub fn cells(&self) -> TensorCells {
        let height = if self.form.shape == Shape::_4x256b { 1 } else { WARP_LANES };
        TensorCells::in_each_quarter(self.to, height, self.form.size().1 / 4)
    }

    /// The row that goes to a lane which is written.
    fn row(&self, lane: u32) -> u32 {
        let (quarter, within) = (lane / WARP_LANES, lane % WARP_LANES);
        match self.form.multicast {
            Some(Modifier::Warpx2_01_23) => quarter / 2 * WARP_LANES + within,
            _ if self.form.shape == Shape::_4x256b => quarter,
            _ => lane % self.form.size().0,
        }
    }

    /// Returns something unwritten that it read.
    pub fn apply(&self, rows: &Lines, memory: &mut TensorMemory) -> Option<Missing> {
        let (cells, shift) = (self.cells(), self.form.packing().shift_in_tensor_memory());
        for lane in (0..LANES).filter(|lane| cells.lanes >> lane & 1 != 0) {
            let row = self.row(lane) as usize;
            let (words, states) = memory.cells_mut(TensorAddress { lane, ..self.to }, cells.columns.len());
            for (word, bytes) in words.iter_mut().zip(rows.elements[row * rows.length..].chunks(4)) {
                *word = bytes.iter().rfold(0, |word, byte| word << 8 | byte << shift);
            }
            states.fill(if rows.missing[row].is_some() { CellState::Tainted } else { CellState::Written });
        }
        rows.missing.iter().find_map(|&missing| missing)
    }
}
