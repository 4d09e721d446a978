//! The instructions in which a warp's lanes hold a matrix between them.
//!
//! These are pure functions of registers and bytes. The machine gathers the warp and touches memory.

mod fragment;
mod product;
mod tile;

pub(super) use self::{
    product::Product,
    tile::{Tile, transpose},
};
