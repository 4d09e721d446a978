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

/// What about an instruction cannot be run, as a noun phrase.
type Refusal = &'static str;

const MALFORMED: Refusal = "operands that do not fit the instruction";
pub(super) const NARROW_TILES: Refusal = "matrices of 8-bit or narrower elements";
