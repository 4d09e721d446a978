//! The lowered form of bulk copies, tensor copies and the instructions on tensor maps.

use alloc::vec::Vec;

use super::{
    TensorType,
    alu::Combiner,
    program::Pointer,
    tensor_map::{Field, Walk},
};

#[derive(Debug)]
pub(super) enum Bulk {
    Copy(BulkCopy),
    TensorCopy(TensorInstruction),
    /// `tensormap.replace`. The inputs are the address and the value.
    Replace {
        map: Pointer,
        field: Field,
        ordinal: usize,
        value_mask: u64,
    },
    /// `tensormap.cp_fenceproxy`. The inputs are both addresses.
    Publish {
        to: Pointer,
        from: Pointer,
    },
}

/// The mbarrier that a copy to shared memory reports to. Its address and the mask of blocks are the first two
/// inputs of every copy, and are 0 where there is none.
#[derive(Clone, Copy, Debug)]
pub(super) struct Delivery {
    pub mbarrier: Pointer,
    /// The bits of the mask that count, if it is a multicast.
    pub multicast: Option<u32>,
    /// Whether the mbarrier may be in the other block of a pair.
    pub is_paired: bool,
}

/// After those of its delivery, the inputs are both addresses, the size, the mask of the bytes to write, and the
/// bytes to ignore at each end.
#[derive(Debug)]
pub(super) struct BulkCopy {
    /// A copy with none is part of a bulk group.
    pub delivery: Option<Delivery>,
    pub to: Pointer,
    pub from: Pointer,
    pub reducer: Option<Reducer>,
}

/// After those of its delivery, the inputs are the addresses of the tile, the map and the tensor, five coordinates
/// and three im2col offsets.
#[derive(Debug)]
pub(super) struct TensorInstruction {
    /// A store has none.
    pub delivery: Option<Delivery>,
    pub tile: Pointer,
    pub map: Pointer,
    /// Whether the tensor's address is the input rather than the map's.
    pub overrides_address: bool,
    pub rank: usize,
    pub walk: Walk,
    /// If it is a reduction, its operation on each type that has it.
    pub reducers: Option<Vec<(TensorType, Reducer)>>,
}

/// How a reduction combines one element.
#[derive(Clone, Debug)]
pub(super) struct Reducer {
    pub combiner: Combiner,
    pub size: usize,
    /// Whether a sum of `f32` flushes subnormals, as an atomic in global memory does.
    pub flushes: bool,
}
