//! A few rows of a shared tile, in their logical order and as they lie in memory.

use std::ops::Range;

use ptxplore_core::{accesses::WarpAccess, sim::SharedTile};

/// The pieces of a line of shared memory. A window is as wide.
pub const SLOTS: u32 = SharedTile::LINE_BYTES / SharedTile::PIECE_BYTES;
/// Every swizzle repeats after so many rows.
const ROWS: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    pub row: u32,
    /// Its place in the row, in pieces.
    pub column: u32,
    pub address: u32,
}

impl Piece {
    pub fn line(self) -> u32 {
        self.address - self.address % SharedTile::LINE_BYTES
    }

    pub fn slot(self) -> u32 {
        self.address % SharedTile::LINE_BYTES / SharedTile::PIECE_BYTES
    }
}

/// The banks under a slot of any line.
pub fn banks(slot: u32) -> Range<u32> {
    let start = u64::from(slot * SharedTile::PIECE_BYTES);
    WarpAccess::bank(start)..WarpAccess::bank(start + u64::from(SharedTile::PIECE_BYTES) - 1) + 1
}

/// As much of a tile as is drawn at once.
#[derive(Clone, Debug, PartialEq)]
pub struct Window {
    pub rows: Range<u32>,
    pub columns: Range<u32>,
    /// Row by row.
    pub pieces: Vec<Piece>,
}

fn shape(tile: &SharedTile) -> (u32, u32) {
    (tile.rows().len() as u32, (tile.row_bytes / SharedTile::PIECE_BYTES).max(1))
}

impl Window {
    /// How many cover a tile.
    pub fn count(tile: &SharedTile) -> u32 {
        let (height, width) = shape(tile);
        height.div_ceil(ROWS) * width.div_ceil(SLOTS)
    }

    /// They are numbered down the tile, and then across.
    pub fn of(tile: &SharedTile, number: u32) -> Self {
        let (height, width) = shape(tile);
        let down = height.div_ceil(ROWS).max(1);
        let (top, left) = (number % down * ROWS, number / down * SLOTS);
        let (rows, columns) = (top..height.min(top + ROWS), left..width.min(left + SLOTS));
        let piece = |row, column| {
            Some(Piece { row, column, address: *tile.pieces.get((row * width + column) as usize)? })
        };
        let pieces =
            rows.clone().flat_map(|row| columns.clone().filter_map(move |column| piece(row, column)));
        Self { pieces: pieces.collect(), rows, columns }
    }

    /// The addresses of the lines that hold its pieces, ascending.
    pub fn lines(&self) -> Vec<u32> {
        let mut lines: Vec<_> = self.pieces.iter().map(|piece| piece.line()).collect();
        lines.sort_unstable();
        lines.dedup();
        lines
    }

    /// The most pieces of one column that lie in the same banks.
    pub fn ways(&self) -> usize {
        let alike = |one: &Piece| {
            self.pieces
                .iter()
                .filter(|other| (other.column, other.slot()) == (one.column, one.slot()))
                .count()
        };
        self.pieces.iter().map(alike).max().unwrap_or(1)
    }
}
