//! The fragments that the manual leaves open or only draws.
//!
//! Those of `wmma` are the ones in the machine code that `ptxas` makes for each target.

use alloc::{vec, vec::Vec};

use super::fragment::Fragment;
use crate::isa::{Modifier, typed::MatrixName};

/// A move of so many rows down and columns to the right.
type Offset = [u32; 2];

const fn down(rows: u32) -> Offset {
    [rows, 0]
}

const fn right(columns: u32) -> Offset {
    [0, columns]
}

/// An `.f16` A or B of `wmma` has this many elements in a lane, whatever its size. Spare ones repeat the first.
const HALF_FACTOR_ELEMENTS: usize = 16;

/// Each bit of a lane's number, and of an element's number in its lane, moves through the matrix by an offset.
/// With an offset of zero, two places hold the same element.
#[derive(Clone, Debug)]
pub(super) struct Layout {
    lane_bits: [Offset; 5],
    element_bits: Vec<Offset>,
}

impl Layout {
    /// `target` is a number such as 80, and `bits` the width of an element.
    pub fn of_wmma(
        target: u16,
        matrix: MatrixName,
        [m, n, k]: [u32; 3],
        (element, bits): (Modifier, u32),
        is_column_major: bool,
    ) -> Self {
        if target < 75 && matches!(element, Modifier::F16 | Modifier::F32) {
            let quarters = match m {
                8 => [right(8), right(16)],
                16 => [down(8), right(8)],
                _ => [down(8), down(16)],
            };
            let quarters = quarters.map(|[rows, columns]| match matrix {
                MatrixName::A => down(rows),
                MatrixName::B => right(columns),
                _ => [rows, columns],
            });
            return Self::of_volta(matrix, element, is_column_major, quarters, k);
        }
        let parts = (32 / bits).max(1);
        // As for A, with K to the right.
        let factor = |lines: u32, tiles: [Offset; 3]| {
            let mut element_bits: Vec<_> = (0..parts.ilog2()).map(|bit| right(1 << bit)).collect();
            element_bits.extend(tiles.into_iter().filter(|&[row, column]| row < lines && column < k));
            if element == Modifier::F16 {
                element_bits.resize(HALF_FACTOR_ELEMENTS.ilog2() as usize, [0, 0]);
            }
            Self { lane_bits: [right(parts), right(2 * parts), down(1), down(2), down(4)], element_bits }
        };
        let accumulator = |rows: u32, columns: u32| {
            let mut element_bits = vec![right(1), down(8), down(16), right(8), right(16)];
            element_bits.retain(|&[row, column]| row < rows && column < columns);
            Self { lane_bits: [right(2), right(4), down(1), down(2), down(4)], element_bits }
        };
        // With 8 rows and 32 columns, the hardware multiplies the transposes.
        match matrix {
            MatrixName::A => factor(m, [down(8), right(4 * parts), down(16)]),
            MatrixName::B if n == 32 => factor(n, [down(8), right(4 * parts), down(16)]).transposed(),
            MatrixName::B => factor(n, [right(4 * parts), down(8), down(16)]).transposed(),
            _ if n == 32 && (target >= 80 || element != Modifier::S32) => accumulator(n, m).transposed(),
            _ => accumulator(m, n),
        }
    }

    /// `mma.m8n8k4` on `.f16`. Its four products are stacked, those of B side by side.
    pub fn of_four_products(matrix: MatrixName, element: Modifier, is_column_major: bool) -> Self {
        let next = if matrix == MatrixName::B { right } else { down };
        Self::of_volta(matrix, element, is_column_major, [next(8), next(16)], 4)
    }

    /// Eight lanes share each tile of 8 rows or columns. `quarters` leads from one such group to the others.
    fn of_volta(
        matrix: MatrixName,
        element: Modifier,
        is_column_major: bool,
        quarters: [Offset; 2],
        depth: u32,
    ) -> Self {
        let layout = |[first, second]: [Offset; 2], last, element_bits| Self {
            lane_bits: [first, second, quarters[0], quarters[1], last],
            element_bits,
        };
        let factor = |across: fn(u32) -> Offset, along: fn(u32) -> Offset| {
            // A lane holds neighbours in memory.
            let [lanes, elements] = if is_column_major { [right, down] } else { [down, right] };
            let deeper = [4, 8].into_iter().filter(|&step| step < depth).map(along);
            layout(
                [lanes(1), lanes(2)],
                across(4),
                [elements(1), elements(2)].into_iter().chain(deeper).collect(),
            )
        };
        match (matrix, element) {
            (MatrixName::A, _) => factor(down, right),
            (MatrixName::B, _) => factor(right, down),
            (_, Modifier::F16) => layout([down(1), down(2)], down(4), vec![right(1), right(2), right(4)]),
            _ => layout([down(1), right(2)], down(4), vec![right(1), down(2), right(4)]),
        }
    }

    /// `ldmatrix.m16n16` or `stmatrix.m16n8`, of so many rows of 16 bytes in memory.
    pub fn of_transposed_bytes(is_load: bool, rows: u32) -> Self {
        let (lanes, mut element_bits) = if is_load {
            (4, vec![down(1), down(2), right(8), down(16)])
        } else {
            (2, vec![down(1), right(8), down(8), down(16)])
        };
        element_bits.retain(|&[row, _]| row < rows);
        Self { lane_bits: [down(lanes), down(2 * lanes), right(1), right(2), right(4)], element_bits }
    }

    pub fn transposed(mut self) -> Self {
        self.lane_bits.iter_mut().chain(&mut self.element_bits).for_each(|offset| offset.reverse());
        self
    }

    /// How many elements each lane has.
    pub fn elements(&self) -> u32 {
        1 << self.element_bits.len()
    }

    /// How many of a lane's elements at a time are neighbours in a row.
    pub fn run(&self) -> u32 {
        1 << (0..).zip(&self.element_bits).take_while(|&(bit, &offset)| offset == right(1 << bit)).count()
    }

    /// The row and column of one element of a lane.
    pub fn place(&self, lane: u32, element: u32) -> [u32; 2] {
        let number = element << 5 | lane;
        let offsets = (0..).zip(self.lane_bits.iter().chain(&self.element_bits));
        offsets
            .filter(|(bit, _)| number >> bit & 1 == 1)
            .fold([0, 0], |[row, column], (_, offset)| [row + offset[0], column + offset[1]])
    }

    /// The table for elements of so many bits, counted row by row.
    pub fn fragment(&self, bits: u32) -> Fragment {
        let columns = self.place(31, self.elements() - 1)[1] + 1;
        Fragment::new(self.elements(), bits, |lane, element| {
            let [row, column] = self.place(lane, element);
            row * columns + column
        })
    }
}
