//! The tensor cores, and the instructions in which a warp's lanes hold a matrix between them.
//!
//! These are pure functions of registers and bytes. The machine gathers the warp and touches memory.

mod dot;
mod fragment;
mod layout;
mod product;
mod rounding;
mod side_operands;
mod sparse;
mod tensor_core;
mod tile;

pub(super) use self::{
    fragment::Fragment,
    product::Product,
    rounding::Unit,
    sparse::sparse_positions,
    tensor_core::{Factor, Scales, TensorCore},
    tile::{Tile, transpose},
};
