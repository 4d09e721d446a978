//! What a `tcgen05.mma` does to one block's tensor memory.

use alloc::{vec, vec::Vec};
use core::ops::Range;

use super::{
    AccumulatorShare, MatrixPart, MatrixRole, Misuse, ProductView,
    data_path::DataPath,
    instruction_descriptor::{InstructionDescriptor, ProductKind, ZeroColumns},
    memory::{CellState, TensorAddress, TensorCells, TensorMemory, WARP_LANES},
    shared_matrix::{Lines, Missing, SharedMatrix},
    sparse::{interleaved_metadata, positions},
};
use crate::sim::matrix::{Factor, Scales, TensorCore};

/// Where A is.
#[derive(Debug)]
pub(super) enum Source {
    Shared(SharedMatrix),
    Tensor { start: TensorAddress, width: u32 },
}

/// The scale factors of A or B. Each quarter has its own copy, in which 32 lines fill a column.
#[derive(Clone, Copy, Debug)]
pub(super) struct ScaleFactors {
    pub start: TensorAddress,
    pub first_byte: u32,
    /// For each line.
    pub count: u32,
    /// The columns from the end of a line's word to the word in which it goes on.
    pub stride: u32,
}

impl ScaleFactors {
    pub fn cells(self, lines: u32) -> TensorCells {
        let last_word = (self.first_byte + self.count - 1) / 4 * self.stride;
        TensorCells::in_each_quarter(
            self.start,
            lines.min(WARP_LANES),
            last_word + lines.div_ceil(WARP_LANES),
        )
    }

    /// The factors of some lines. Those whose factors are unwritten are marked in `missing`.
    fn read(
        self,
        memory: &TensorMemory,
        quarter: u32,
        lines: Range<u32>,
        missing: &mut [Option<Missing>],
    ) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(lines.len() * self.count as usize);
        for (line, missing) in lines.zip(missing) {
            for byte in self.first_byte..self.first_byte + self.count {
                let lane = quarter * WARP_LANES + line % WARP_LANES;
                let address = self.start.plus(lane, line / WARP_LANES + byte / 4 * self.stride);
                let (word, state) = memory.cell(address);
                bytes.push((word >> (byte % 4 * 8)) as u8);
                *missing = missing.or(lack(address, state));
            }
        }
        bytes
    }
}

fn lack(address: TensorAddress, state: CellState) -> Option<Missing> {
    match state {
        CellState::Written => None,
        CellState::Tainted => Some(Missing::Tainted),
        CellState::Unwritten => Some(Missing::Cell(address)),
    }
}

/// A product whose descriptors are valid. Its addresses are the same in both blocks of a pair.
#[derive(Debug)]
pub(in crate::sim) struct TensorProduct {
    pub(super) kind: ProductKind,
    pub(super) descriptor: InstructionDescriptor,
    pub(super) path: DataPath,
    pub(super) core: TensorCore,
    pub(super) d: TensorAddress,
    pub(super) a: Source,
    /// One block's share of the columns.
    pub b: SharedMatrix,
    pub(super) metadata: Option<TensorAddress>,
    pub(super) scales: Option<[ScaleFactors; 2]>,
    pub(super) zero_columns: ZeroColumns,
    pub(super) accumulates: bool,
    pub(super) disabled_lanes: [u32; 8],
    pub(super) shifts_a: bool,
}

impl TensorProduct {
    pub fn shared_a(&self) -> Option<&SharedMatrix> {
        if let Source::Shared(matrix) = &self.a { Some(matrix) } else { None }
    }

    /// The scalar products that it takes.
    pub fn weight(&self) -> usize {
        let InstructionDescriptor { m, n, k, .. } = self.descriptor;
        (m * n * k) as usize
    }

    pub fn writes(&self, role: MatrixRole) -> bool {
        role == MatrixRole::D || role == MatrixRole::A && self.shifts_a
    }

    /// Does the share of block 0 or 1 of a pair, given its rows of [`Self::shared_a`] and all columns of B.
    ///
    /// Returns something unwritten that it read, if it is the first to do so.
    pub fn apply(
        &self,
        block: usize,
        memory: &mut TensorMemory,
        shared_a: Option<&Lines>,
        all_b: &Lines,
    ) -> Result<Option<Missing>, Misuse> {
        let (path, mut first_missing) = (self.path, None);
        for quarter in 0..4 {
            let (rows, first_lane) = (path.rows(quarter), quarter * WARP_LANES);
            let mut a = shared_a.map_or_else(|| self.a_from(memory, first_lane), |a| a.part(rows.clone()));
            let mut b = self.b_for(quarter, all_b);
            let scales = self.scales.map(|[of_a, of_b]| {
                [
                    of_a.read(memory, quarter, rows.clone(), &mut a.missing),
                    of_b.read(memory, quarter, 0..path.width, &mut b.missing),
                ]
            });
            let disabled = self.disabled_lanes[4 * block + quarter as usize] >> self.d.lane;
            let first_row = block as u32 * self.descriptor.m / 2 + rows.start;
            let positions = self
                .metadata
                .map(|start| self.positions(memory, start.plus(first_lane, 0), &mut a, first_row));
            let positions = positions.transpose()?;

            let (width, start) = (path.width as usize, self.d.plus(first_lane, 0));
            let mut d = vec![0; rows.len() * width];
            if self.accumulates {
                (0..).zip(d.chunks_mut(width)).for_each(|(row, words)| {
                    words.copy_from_slice(memory.cells(start.plus(row, 0), width).0)
                });
            }
            let factor = |which: usize, elements, positions| Factor {
                elements,
                positions,
                is_negated: self.descriptor.is_negated[which],
                scales: scales
                    .as_ref()
                    .map(|bytes| Scales { bytes: &bytes[which], is_ue4m3: self.descriptor.has_ue4m3_scales }),
            };
            let shape = [rows.len(), width, b.length];
            self.core.accumulate(
                shape,
                factor(0, &a.elements, positions.as_deref()),
                factor(1, &b.elements, None),
                &mut d,
            );

            for (row, results) in (0..).zip(d.chunks(width)).filter(|(row, _)| disabled >> row & 1 == 0) {
                let (words, states) = memory.cells_mut(start.plus(row, 0), width);
                words.copy_from_slice(results);
                for ((column, state), of_b) in (0..).zip(states).zip(&b.missing) {
                    let of_d = lack(start.plus(row, column), *state).filter(|_| self.accumulates);
                    let missing = of_d.or(a.missing[row as usize]).or(*of_b);
                    *state = if missing.is_some() { CellState::Tainted } else { CellState::Written };
                    first_missing = first_missing.or(missing.filter(|it| !matches!(it, Missing::Tainted)));
                }
            }
            if let (Source::Tensor { start, .. }, true) = (&self.a, self.shifts_a) {
                memory.shift_down(start.plus(first_lane, 0));
            }
        }
        Ok(first_missing)
    }

    /// The rows of A in the quarter that starts at this lane.
    fn a_from(&self, memory: &TensorMemory, first_lane: u32) -> Lines {
        let packing = self.descriptor.packings[0];
        let length = (self.descriptor.k >> u32::from(self.kind.is_sparse)) as usize;
        let mut lines = Lines { elements: Vec::new(), length, missing: Vec::new() };
        let Source::Tensor { start, width } = self.a else { return lines };
        let (shift, mask) = (packing.shift_in_tensor_memory(), u32::MAX >> (32 - packing.bits));
        for row in 0..self.path.height {
            let address = start.plus(first_lane + row, 0);
            let (words, states) = memory.cells(address, width as usize);
            for word in words {
                lines
                    .elements
                    .extend((shift..32).step_by(packing.room as usize).map(|bit| word >> bit & mask));
            }
            lines.missing.push(lack(address, states[0]).filter(|_| !states.contains(&CellState::Written)));
        }
        lines
    }

    fn b_for(&self, quarter: u32, all: &Lines) -> Lines {
        let columns = self.path.columns(quarter);
        let (part, mut lines) = (columns.start / self.path.width, all.part(columns));
        for (column, (elements, missing)) in
            (0..).zip(lines.elements.chunks_mut(all.length).zip(&mut lines.missing))
        {
            if self.zero_columns.is_zeroed(part, column) {
                elements.fill(0);
                *missing = None;
            }
        }
        lines
    }

    /// Reads the metadata of a quarter's rows, and marks those for which it is unwritten.
    fn positions(
        &self,
        memory: &TensorMemory,
        start: TensorAddress,
        a: &mut Lines,
        first_row: u32,
    ) -> Result<Vec<u16>, Misuse> {
        let is_interleaved = self.kind.room() > 8;
        let cells = |row: u32| match is_interleaved {
            true => [start.plus(row & !8, 0), start.plus(row | 8, 0)],
            false => [start.plus(row, 0), start.plus(row, 1)],
        };
        for (row, missing) in (0..).zip(&mut a.missing) {
            *missing = missing.or(cells(row).into_iter().find_map(|cell| lack(cell, memory.cell(cell).1)));
        }
        let metadata = |row| {
            let [first, second] = cells(row).map(|cell| memory.cell(cell).0);
            if is_interleaved {
                interleaved_metadata([first, second], row)
            } else {
                u64::from(second) << 32 | u64::from(first)
            }
        };
        positions(a, metadata, self.kind.room(), first_row)
    }

    /// `blocks` has the index and the rank of each block that takes part.
    pub fn view(&self, blocks: impl Iterator<Item = (u32, usize)>) -> ProductView {
        let InstructionDescriptor { m, n, k, types, .. } = self.descriptor;
        let (mut parts, mut accumulator) = (Vec::new(), Vec::new());
        for ((block, rank), first_row) in blocks.zip([0, m / 2]) {
            accumulator.extend((0..4).map(|quarter| {
                let (rows, columns) = (self.path.rows(quarter), self.path.columns(quarter));
                let start = self.d.plus(quarter * WARP_LANES, 0);
                AccumulatorShare { block, rows: first_row + rows.start..first_row + rows.end, columns, start }
            }));
            parts.extend(self.shared_a().map(|a| MatrixPart::shared(MatrixRole::A, block, rank, a)));
            parts.push(MatrixPart::shared(MatrixRole::B, block, rank, &self.b));
            parts
                .extend(self.cells().into_iter().map(|(role, cells)| MatrixPart::tensor(role, block, cells)));
        }
        parts.sort_by_key(|part| part.role);
        ProductView {
            accumulator,
            ..ProductView::new([m, n, k], types, 0..m, self.kind.is_sparse, self.accumulates, parts)
        }
    }
}
