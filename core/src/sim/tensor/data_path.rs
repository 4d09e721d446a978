//! How a product of `tcgen05.mma` is spread over the lanes of tensor memory.

use core::ops::Range;

use super::memory::{TensorAddress, TensorCells, WARP_LANES};

/// The manual's layouts A to G, for one block. Each quarter of the lanes works out a rectangle of D, and finds in
/// its own lanes all that it needs from tensor memory.
#[derive(Clone, Copy, Debug)]
pub(super) struct DataPath {
    /// The lanes in use in each quarter, each for one row.
    pub height: u32,
    /// Into how many parts the columns of D are cut. The parts lie one below the other.
    pub parts: u32,
    /// The columns of one part.
    pub width: u32,
}

impl DataPath {
    /// `rows` is one block's share of M. If it is less than 128, D is either cut into parts that fill the other
    /// lanes, or leaves half of each quarter unused.
    pub fn new(rows: u32, n: u32, fills_lanes: bool) -> Self {
        let (height, parts) = if fills_lanes { (WARP_LANES, 128 / rows) } else { (rows / 4, 1) };
        Self { height, parts, width: n / parts }
    }

    /// The rows of the block's share that a quarter works out.
    pub fn rows(self, quarter: u32) -> Range<u32> {
        let first = quarter % (4 / self.parts) * self.height;
        first..first + self.height
    }

    pub fn columns(self, quarter: u32) -> Range<u32> {
        let first = quarter / (4 / self.parts) * self.width;
        first..first + self.width
    }

    /// Whether a matrix can start in this lane.
    pub fn can_start_at(self, lane: u32) -> bool {
        lane < WARP_LANES && lane.is_multiple_of(self.height)
    }

    /// The cells of a matrix that has a row in each lane in use.
    pub fn cells(self, start: TensorAddress, width: u32) -> TensorCells {
        TensorCells::in_each_quarter(start, self.height, width)
    }
}
