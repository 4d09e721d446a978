//! One block's tensor memory: its cells, and which of its columns are allocated.

use alloc::{sync::Arc, vec, vec::Vec};
use core::{fmt, ops::Range};

use crate::sim::Site;

/// The lanes of tensor memory.
pub(in crate::sim) const LANES: u32 = 128;
/// The 32-bit cells of a lane.
pub(in crate::sim) const COLUMNS: u32 = 512;
/// Columns are allocated so many at a time.
pub(in crate::sim) const ALLOCATION_UNIT: u32 = 32;
/// The lanes that one warp can reach, which are a quarter of all.
pub(in crate::sim) const WARP_LANES: u32 = 32;
/// The width of what a shift moves.
pub(in crate::sim) const SHIFTED_COLUMNS: u32 = 8;

/// The place of one cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::sim) struct TensorAddress {
    pub lane: u32,
    pub column: u32,
}

impl TensorAddress {
    pub fn decode(bits: u32) -> Self {
        Self { lane: bits >> 16, column: bits & 0xffff }
    }

    pub fn encode(self) -> u32 {
        self.lane << 16 | self.column
    }

    pub fn plus(self, lanes: u32, columns: u32) -> Self {
        Self { lane: self.lane + lanes, column: self.column + columns }
    }

    fn span(self, count: usize) -> Range<usize> {
        let start = (self.lane * COLUMNS + self.column) as usize;
        start..start + count
    }
}

impl fmt::Display for TensorAddress {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "lane {}, column {}", self.lane, self.column)
    }
}

/// Some cells of tensor memory: the same columns in each of a set of lanes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TensorCells {
    /// A bit for each of the 128 lanes.
    pub lanes: u128,
    /// The columns.
    pub columns: Range<u32>,
}

impl TensorCells {
    /// `height` lanes from `start`, which must all exist.
    pub(in crate::sim) fn rectangle(start: TensorAddress, height: u32, width: u32) -> Self {
        let lanes = (u128::MAX >> (LANES - height)) << start.lane;
        Self { lanes, columns: start.column..start.column + width }
    }

    /// The same `height` lanes in each warp's quarter. `start` gives those of the first.
    pub(in crate::sim) fn in_each_quarter(start: TensorAddress, height: u32, width: u32) -> Self {
        let first = Self::rectangle(start, height, width);
        Self {
            lanes: (0..4).fold(0, |lanes, quarter| lanes | first.lanes << (WARP_LANES * quarter)),
            ..first
        }
    }

    /// Whether a cell is one of them.
    pub fn contains(&self, lane: u32, column: u32) -> bool {
        self.lanes.unbounded_shr(lane) & 1 != 0 && self.columns.contains(&column)
    }
}

/// Whether a cell has been written since its column was allocated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::sim) enum CellState {
    Unwritten,
    /// Its value derives from something unwritten.
    Tainted,
    Written,
}

#[derive(Clone, Debug)]
struct Cells {
    words: Vec<u32>,
    states: Vec<CellState>,
}

/// The columns that one `tcgen05.alloc` took.
#[derive(Clone, Debug)]
pub(in crate::sim) struct Allocation {
    pub columns: Range<u32>,
    pub is_exclusive: bool,
    pub site: Site,
}

/// Callers check with [`Self::first_unallocated`] before they reach a cell.
#[derive(Clone, Debug)]
pub(in crate::sim) struct TensorMemory {
    /// Shared with checkpoints until it is written.
    cells: Arc<Cells>,
    /// In the order of their columns.
    pub allocations: Vec<Allocation>,
}

impl TensorMemory {
    pub const BYTES: usize = (LANES * COLUMNS) as usize * (size_of::<u32>() + size_of::<CellState>());

    pub fn new() -> Self {
        let count = (LANES * COLUMNS) as usize;
        let cells = Cells { words: vec![0; count], states: vec![CellState::Unwritten; count] };
        Self { cells: Arc::new(cells), allocations: Vec::new() }
    }

    /// Whether these columns could be allocated now.
    pub fn has_room(&self, wanted: &Allocation) -> bool {
        let is_apart = |own: &Allocation| {
            !own.is_exclusive
                && !wanted.is_exclusive
                && (own.columns.end <= wanted.columns.start || wanted.columns.end <= own.columns.start)
        };
        wanted.columns.end <= COLUMNS && self.allocations.iter().all(is_apart)
    }

    /// What the columns held before is lost, since another block may have had them in between.
    pub fn allocate(&mut self, allocation: Allocation) {
        for lane in 0..LANES {
            let start = TensorAddress { lane, column: allocation.columns.start };
            let (words, states) = self.cells_mut(start, allocation.columns.len());
            words.fill(0);
            states.fill(CellState::Unwritten);
        }
        let index = self.allocations.partition_point(|own| own.columns.start < allocation.columns.start);
        self.allocations.insert(index, allocation);
    }

    /// The first of these columns that lies in no allocation.
    pub fn first_unallocated(&self, columns: &Range<u32>) -> Option<u32> {
        let reach =
            |column, own: &Allocation| if own.columns.contains(&column) { own.columns.end } else { column };
        Some(self.allocations.iter().fold(columns.start, reach)).filter(|&column| column < columns.end)
    }

    /// So many cells along a lane.
    pub fn cells(&self, start: TensorAddress, count: usize) -> (&[u32], &[CellState]) {
        (&self.cells.words[start.span(count)], &self.cells.states[start.span(count)])
    }

    pub fn cells_mut(&mut self, start: TensorAddress, count: usize) -> (&mut [u32], &mut [CellState]) {
        let Cells { words, states } = Arc::make_mut(&mut self.cells);
        (&mut words[start.span(count)], &mut states[start.span(count)])
    }

    pub fn cell(&self, address: TensorAddress) -> (u32, CellState) {
        let (words, states) = self.cells(address, 1);
        (words[0], states[0])
    }

    /// In the quarter that starts at `start`, each lane takes 32 bytes from the next, and the last keeps its own.
    pub fn shift_down(&mut self, start: TensorAddress) {
        let Cells { words, states } = Arc::make_mut(&mut self.cells);
        for lane in 1..WARP_LANES {
            let (from, to) =
                (start.plus(lane, 0).span(SHIFTED_COLUMNS as usize), start.plus(lane - 1, 0).span(0));
            words.copy_within(from.clone(), to.start);
            states.copy_within(from, to.start);
        }
    }
}
