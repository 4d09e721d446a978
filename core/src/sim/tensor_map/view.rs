//! A tensor copy as plain data, for a picture.

use alloc::{string::String, vec::Vec};
use core::ops::Range;

use super::{MAX_RANK, TensorBox, TensorLayout, TensorType, Walk};
use crate::sim::SharedTile;

/// A copy between a box of a tensor and a tile in shared memory.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TensorCopy {
    /// Whether it goes from the tile to the tensor, as a reduction does too.
    pub is_store: bool,
    /// The global address of the tensor.
    pub address: u64,
    /// The name of the buffer or variable at that address.
    pub buffer: Option<String>,
    /// The type of the tensor's elements.
    pub element_type: TensorType,
    /// The shapes of the tensor and the box.
    pub layout: TensorLayout,
    /// As the instruction gives them: innermost first, or a column and four rows.
    pub coordinates: Vec<i32>,
    /// The rows of the box, in the order of the tile's. Each has `layout.box_dims[0]` elements.
    pub rows: Vec<BoxRow>,
    /// The tile. A multicast has one at the same offset in each of its blocks, and this is the first.
    pub tile: SharedTile,
    /// The blocks that have a tile, as one bit for each rank in the cluster.
    pub ranks: u32,
}

/// Consecutive elements along a tensor's innermost dimension.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BoxRow {
    /// The coordinates of the first, innermost first. Those beyond the tensor's rank are 0.
    pub start: [i64; MAX_RANK],
    /// Which of them lie inside the tensor. A load fills the others in, and a store leaves them out.
    pub inside: Range<u32>,
}

impl TensorBox {
    /// The copy whose first tile is at this shared address.
    pub fn view(&self, buffer: Option<String>, address: u32, ranks: u32) -> TensorCopy {
        let (request, element_type) = (&self.request, self.map.element_type);
        let given = if request.walk == Walk::FourRows { MAX_RANK } else { request.rank };
        TensorCopy {
            is_store: request.is_store,
            address: self.map.address,
            buffer,
            element_type,
            layout: self.map.layout.clone(),
            coordinates: request.coordinates[..given].into(),
            rows: self.rows().map(|start| BoxRow { start, inside: self.inside(&start) }).collect(),
            tile: SharedTile {
                element_name: element_type.name(),
                element_bits: element_type.shared_bits(),
                swizzle: self.map.layout.swizzle,
                row_bytes: self.shared_row_bytes(),
                pieces: self.piece_offsets(address).map(|offset| address + offset as u32).collect(),
            },
            ranks,
        }
    }
}
