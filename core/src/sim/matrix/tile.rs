//! A matrix on its way between memory and registers.

use alloc::{vec, vec::Vec};

use super::old_fragment::Fragment;
use crate::sim::support::{NARROW_TILES, Refusal};
use crate::{
    isa::{
        FragmentMap, Modifier, Opcode, OperandName, Resolved, SlotName,
        fragments::Pattern,
        typed::{MatrixLayout, MatrixName},
    },
    sim::lanes::{LaneValues, from_bytes},
};

/// The widest access of one lane. Each line of a matrix must be aligned at least this well.
const MOST_PIECE_BYTES: usize = 16;

/// How `ldmatrix`, `stmatrix`, `wmma.load` or `wmma.store` lays a matrix out.
///
/// In memory it is lines, which are its rows or its columns. Its image is those lines end to end, and
/// is moved in pieces of equal size.
#[derive(Debug)]
pub(in crate::sim) struct Tile {
    fragment: Fragment,
    is_column_major: bool,
    /// If not, each line's address comes from a lane of its own.
    is_strided: bool,
}

impl Tile {
    pub fn of(resolved: &Resolved<'_>) -> Result<Self, Refusal> {
        let is_strided = matches!(resolved.opcode(), Opcode::WmmaLoad | Opcode::WmmaStore);
        if !is_strided && resolved.modifier_in(SlotName::Type) != Some(Modifier::B16) {
            return Err(NARROW_TILES);
        }
        let matrix = resolved.modifier_as(SlotName::Matrix).unwrap_or(MatrixName::D);
        let is_column_major = resolved.modifier_as(SlotName::Layout) == Some(MatrixLayout::Col);
        Ok(Self { fragment: Fragment::of(resolved, matrix)?, is_column_major, is_strided })
    }

    pub fn registers(&self) -> usize {
        self.fragment.registers
    }

    pub fn is_strided(&self) -> bool {
        self.is_strided
    }

    /// The elements in one line, which is also the stride if none is given.
    pub fn line_length(&self) -> u32 {
        if self.is_column_major { self.fragment.map.rows } else { self.fragment.map.columns }
    }

    pub fn piece_bytes(&self) -> usize {
        self.line_bytes().min(MOST_PIECE_BYTES)
    }

    pub fn image_bytes(&self) -> usize {
        (self.fragment.map.rows * self.fragment.map.columns * self.fragment.bits / 8) as usize
    }

    /// The address of each piece. The stride counts elements.
    pub fn addresses(&self, bases: &LaneValues, stride: u32) -> Vec<u64> {
        let stride_bytes = u64::from(stride) * u64::from(self.fragment.bits) / 8;
        let address = |start: usize| match (start / self.line_bytes(), start % self.line_bytes()) {
            (line, within) if self.is_strided => {
                bases[0].wrapping_add(line as u64 * stride_bytes + within as u64)
            }
            (line, _) => bases[line],
        };
        (0..self.image_bytes()).step_by(self.piece_bytes()).map(address).collect()
    }

    pub fn load(&self, image: &[u8], registers: &mut [LaneValues]) {
        let size = self.fragment.bits.div_ceil(8) as usize;
        self.fragment.scatter(registers, |row, column| {
            let bit = self.first_bit(row, column);
            from_bytes(&image[bit / 8..][..size]) >> (bit % 8)
        });
    }

    /// Only matrices of whole bytes are ever stored.
    pub fn store(&self, registers: &[&LaneValues]) -> Vec<u8> {
        let (size, columns) = (self.fragment.bits as usize / 8, self.fragment.map.columns as usize);
        let mut image = vec![0; self.image_bytes()];
        for (index, element) in self.fragment.gather(registers).into_iter().enumerate() {
            let start = self.first_bit(index / columns, index % columns) / 8;
            image[start..][..size].copy_from_slice(&element.to_le_bytes()[..size]);
        }
        image
    }

    fn line_bytes(&self) -> usize {
        (self.line_length() * self.fragment.bits / 8) as usize
    }

    fn first_bit(&self, row: usize, column: usize) -> usize {
        let (line, along) = if self.is_column_major { (column, row) } else { (row, column) };
        (line * self.line_length() as usize + along) * self.fragment.bits as usize
    }
}

/// What `movmatrix` does.
pub(in crate::sim) fn transpose(inputs: &[&LaneValues], outputs: &mut [LaneValues]) {
    let fragment = Fragment::new(FragmentMap::of_warp(OperandName::A, [8, 8], 1, Pattern::Rows), 32);
    let elements = fragment.gather(inputs);
    fragment.scatter(outputs, |row, column| elements[column * 8 + row]);
}
