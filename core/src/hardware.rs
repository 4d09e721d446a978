//! Sizes that every GPU has, and that several layers need.

/// The most threads in a block.
pub(crate) const MOST_THREADS: u32 = 1024;

#[cfg(feature = "sim")]
pub(crate) const WARPGROUP_WARPS: u32 = 4;

#[cfg(feature = "sim")]
pub(crate) const TENSOR_MAP_BYTES: usize = 128;
