//! A layout for each tensor map that the host gives a kernel.

use alloc::{vec, vec::Vec};

use super::{
    tiles::{BulkCopy, Factor, Tiles},
    usage::Usage,
};
use crate::{
    isa::typed::TensorCopyMode,
    sim::{ElementType, Im2col, Im2colMode, Swizzle, TensorLayout, limits::MAX_SHARED_BYTES},
};

/// The most elements of a box along a dimension.
const MOST_BOX: u64 = 256;

/// The bytes of a row, if nothing tells.
const DEFAULT_ROW_BYTES: u64 = 128;

/// The pixels of an image along each axis, for an im2col copy.
const IMAGE_SIZE: u64 = 8;

/// The type of a tensor's elements and its layout, for a box of some bytes. A matrix spans `size` elements each way.
pub(super) fn layout(usage: &Usage, map: usize, bytes: u64, size: u64) -> (ElementType, TensorLayout) {
    let tiles = &usage.tiles;
    let copy = tiles.copies.iter().find(|copy| copy.maps.has(map));
    let bytes = bytes.clamp(16, MAX_SHARED_BYTES) / 16 * 16;
    let factor = tiles.factor_in(map, bytes);
    let element_type =
        factor.and_then(|it| it.element_type).or(usage.inputs[map].pointee).unwrap_or(ElementType::U32);
    let (rank, mode) = copy.map_or((2, TensorCopyMode::Tile), |copy| (copy.rank.clamp(1, 5), copy.mode));
    let element_bytes = element_type.size() as u64;
    let is_by_rows = matches!(mode, TensorCopyMode::TileGather4 | TensorCopyMode::TileScatter4);
    let bytes = if is_by_rows { (bytes / 64 * 16).max(16) } else { bytes };

    let mut swizzle = factor.and_then(|it| it.swizzle).unwrap_or(Swizzle::None);
    let row_bytes = match swizzle {
        _ if rank == 1 || is_by_rows => bytes,
        Swizzle::None => copy.and_then(|copy| tiles.row_bytes(copy, bytes)).unwrap_or_else(|| {
            let least = if rank == 2 { bytes.div_ceil(MOST_BOX) } else { 0 };
            let fits = |row: &u64| bytes.is_multiple_of(*row);
            let short = (least.next_multiple_of(16).max(16)..=DEFAULT_ROW_BYTES)
                .rev()
                .find(|row| row % 16 == 0 && fits(row));
            short
                .or_else(|| (DEFAULT_ROW_BYTES..=bytes).step_by(16).find(|row| *row >= least && fits(row)))
                .unwrap_or(16)
        }),
        _ => u64::from(swizzle.span()).min(bytes),
    };
    let row_bytes = row_bytes.min(MOST_BOX * element_bytes);
    if row_bytes > swizzle.span().into() {
        swizzle = Swizzle::None;
    }
    let (width, rows) = (row_bytes / element_bytes, if is_by_rows { 1 } else { bytes / row_bytes });

    let im2col = im2col(mode, rank);
    let box_dims = if im2col.is_some() {
        vec![width, rows.min(1024)]
    } else {
        box_dims(width, rows, rank, factor.is_some())
    };
    let extent = |dimension: usize| match dimension {
        0 | 1 if rank <= 2 => size.next_multiple_of(box_dims[dimension]),
        0 => (2 * width).max(size.min(MOST_BOX).next_multiple_of(width)),
        _ if im2col.is_some() && dimension + 1 < rank => IMAGE_SIZE,
        _ if im2col.is_some() => 2,
        1 if box_dims[1] > 16 => size.next_multiple_of(box_dims[1]),
        _ => 2 * box_dims[dimension],
    };
    let dims: Vec<_> = (0..rank).map(extent).collect();
    let strides =
        (1..rank).map(|dimension| dims[..dimension].iter().product::<u64>() * element_bytes).collect();
    let mut layout =
        TensorLayout::new(dims, strides, box_dims.into_iter().map(|it| it as u32).collect(), swizzle);
    layout.im2col = im2col;
    (element_type, layout)
}

/// A matrix has its rows in the second dimension as far as they fit. Any other box spreads them evenly.
fn box_dims(width: u64, mut rows: u64, rank: usize, is_matrix: bool) -> Vec<u64> {
    let outer = (1..rank).map(|dimension| {
        let mut divisors = (1..=rows.min(MOST_BOX)).filter(|&own| rows.is_multiple_of(own));
        let even = divisors.clone().find(|own| !is_matrix && own.pow((rank - dimension) as u32) >= rows);
        let own = even.or(divisors.next_back()).unwrap_or(1);
        rows /= own;
        own
    });
    core::iter::once(width).chain(outer).collect()
}

fn im2col(mode: TensorCopyMode, rank: usize) -> Option<Im2col> {
    let (mode, axes) = match mode {
        _ if rank < 3 => return None,
        TensorCopyMode::Im2col | TensorCopyMode::Im2colNoOffs => (Im2colMode::Whd, rank - 2),
        TensorCopyMode::Im2colW | TensorCopyMode::Im2colNoOffsW => (Im2colMode::W, 1),
        TensorCopyMode::Im2colW128 => (Im2colMode::W128, 1),
        _ => return None,
    };
    Some(Im2col::new(mode, vec![0; axes], vec![0; axes]))
}

impl Tiles {
    /// The matrix of a product that lies in a box that the map loads, or else any that may.
    fn factor_in(&self, map: usize, bytes: u64) -> Option<&Factor> {
        let loads = || self.copies.iter().filter(|copy| copy.maps.has(map) && copy.mbarrier.is_some());
        let distance = |factor: &Factor, BulkCopy { tile, .. }: &BulkCopy| match factor.tile {
            Some(own)
                if own.variable.is_some() && tile.variable.is_some() && own.variable != tile.variable =>
            {
                None
            }
            Some(own) => Some(own.offset.checked_sub(tile.offset).filter(|&it| it < bytes).unwrap_or(bytes)),
            None => Some(bytes),
        };
        let pairs = self
            .factors
            .iter()
            .flat_map(|factor| loads().filter_map(move |copy| Some((distance(factor, copy)?, factor))));
        pairs.min_by_key(|&(distance, _)| distance).map(|(_, factor)| factor)
    }

    /// The bytes of a row, by the steps in which threads read or write the tile.
    fn row_bytes(&self, copy: &BulkCopy, bytes: u64) -> Option<u64> {
        let accesses = self.row_accesses.iter().filter(|access| access.variable == copy.tile.variable);
        let is_row = |&step: &u64| {
            step.is_multiple_of(16) && bytes.is_multiple_of(step) && (2..=MOST_BOX).contains(&(bytes / step))
        };
        accesses.map(|access| access.largest_step).find(is_row)
    }
}
