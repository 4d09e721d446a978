//! Tensor memory, and the operations of `wgmma` and `tcgen05`, as plain data for pictures.

use alloc::{string::String, vec::Vec};
use core::ops::Range;

use super::{
    SharedMatrix,
    memory::{COLUMNS, CellState, LANES, TensorAddress, TensorCells, TensorMemory},
};
use crate::{
    isa::Modifier,
    sim::{Machine, SharedTile, address::shared_address},
};

/// One block's tensor memory. It shares the cells with the machine, so it is cheap to get.
#[derive(Clone, Debug)]
pub struct TensorMemoryView(TensorMemory);

impl TensorMemoryView {
    /// The number of lanes.
    pub const LANES: u32 = LANES;
    /// The number of columns, each of 32 bits in every lane.
    pub const COLUMNS: u32 = COLUMNS;

    /// The columns of each allocation, in order.
    pub fn allocations(&self) -> impl ExactSizeIterator<Item = Range<u32>> {
        self.0.allocations.iter().map(|allocation| allocation.columns.clone())
    }

    /// The bits of a cell, if it has been written. They stay to be seen after its column is freed.
    pub fn cell(&self, lane: u32, column: u32) -> Option<u32> {
        let (word, state) =
            (lane < LANES && column < COLUMNS).then(|| self.0.cell(TensorAddress { lane, column }))?;
        (state != CellState::Unwritten).then_some(word)
    }
}

impl Machine {
    /// A block's tensor memory, if the block is still kept and has ever allocated any.
    pub fn tensor_memory(&self, block: u32) -> Option<TensorMemoryView> {
        let (cluster, rank) = self.state.cluster_of(block)?;
        cluster.memories[rank].tensor.memory.clone().map(TensorMemoryView)
    }
}

named_enum! {
    /// What some data is to an operation.
    pub enum MatrixRole {
        /// The left factor.
        A = "A",
        /// The right factor.
        B = "B",
        /// The accumulator.
        D = "D",
        /// Where the stored elements of a sparse A belong.
        Metadata = "the metadata",
        /// The scale factors of A.
        ScalesOfA = "the scales of A",
        /// The scale factors of B.
        ScalesOfB = "the scales of B",
        /// What a load, store, copy or shift reads.
        Source = "the source",
        /// What it writes.
        Destination = "the destination",
    }
}

/// Where some data of an operation is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MatrixPlace {
    /// In shared memory.
    Shared {
        /// Its pieces. A row of the tile is a row of A or a column of B, unless it is transposed.
        tile: SharedTile,
        /// Whether a row of the tile is one step along K.
        is_transposed: bool,
    },
    /// In tensor memory.
    Tensor(TensorCells),
    /// In these registers of the warp that issued the operation.
    Registers(Vec<String>),
}

/// One block's share of one operand.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MatrixPart {
    /// Which operand it is. Only D and a destination are written.
    pub role: MatrixRole,
    /// The block's linear index.
    pub block: u32,
    /// Where it is.
    pub place: MatrixPlace,
}

impl MatrixPart {
    pub(in crate::sim) fn shared(role: MatrixRole, block: u32, rank: usize, matrix: &SharedMatrix) -> Self {
        let tile = matrix.tile(shared_address(rank, 0) as u32);
        Self { role, block, place: MatrixPlace::Shared { tile, is_transposed: matrix.is_transposed() } }
    }

    pub(in crate::sim) fn registers(role: MatrixRole, block: u32, names: &[String]) -> Self {
        Self { role, block, place: MatrixPlace::Registers(names.into()) }
    }

    pub(in crate::sim) fn tensor(role: MatrixRole, block: u32, cells: TensorCells) -> Self {
        Self { role, block, place: MatrixPlace::Tensor(cells) }
    }
}

/// A product of `wgmma` or `tcgen05`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProductView {
    /// M, N and K.
    pub shape: [u32; 3],
    /// The types of A, B and D, such as `f16`.
    pub types: [&'static str; 3],
    /// The rows of D that it works out: all of them, or for `wgmma` the 16 of one warp.
    pub rows: Range<u32>,
    /// Whether A stores only half of its elements.
    pub is_sparse: bool,
    /// Whether it adds to D, and so reads it too.
    pub accumulates: bool,
    /// What it reads and writes, in the order of their roles. With a pair of blocks each role has two.
    pub parts: Vec<MatrixPart>,
    /// Which cells hold which elements of D. It is empty if D is in registers.
    pub accumulator: Vec<AccumulatorShare>,
}

/// A rectangle of D in one block's tensor memory, with a row in each lane and an element in each cell.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AccumulatorShare {
    /// The block's linear index.
    pub block: u32,
    /// Its rows of D.
    pub rows: Range<u32>,
    /// Its columns of D.
    pub columns: Range<u32>,
    pub(super) start: TensorAddress,
}

impl AccumulatorShare {
    /// The lane and column of an element's cell, if it has the element.
    pub fn cell(&self, row: u32, column: u32) -> Option<(u32, u32)> {
        (self.rows.contains(&row) && self.columns.contains(&column)).then(|| {
            let cell = self.start.plus(row - self.rows.start, column - self.columns.start);
            (cell.lane, cell.column)
        })
    }
}

impl ProductView {
    pub(super) fn new(
        shape: [u32; 3],
        types: [Modifier; 3],
        rows: Range<u32>,
        is_sparse: bool,
        accumulates: bool,
        parts: Vec<MatrixPart>,
    ) -> Self {
        Self {
            shape,
            types: types.map(|name| &name.name()[1..]),
            rows,
            is_sparse,
            accumulates,
            parts,
            accumulator: Vec::new(),
        }
    }
}
