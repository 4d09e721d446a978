//! Warp ids, and work on the values of many lanes.

pub(super) use crate::lanes::{LaneValues, each_lane, first_lane, has_lane, lanes_where, low_bits};

/// One warp of the grid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct WarpId {
    /// The block's linear index, in which x changes fastest.
    pub block: u32,
    /// The warp's index in its block.
    pub warp: u32,
}

impl WarpId {
    /// A warp of a block.
    pub const fn new(block: u32, warp: u32) -> Self {
        Self { block, warp }
    }
}

/// Splits a mask into the sets of lanes that have the same key.
pub(super) fn groups<K: PartialEq>(
    mut mask: u32,
    key: impl Fn(usize) -> K,
) -> impl Iterator<Item = (K, u32)> {
    core::iter::from_fn(move || {
        let wanted = key(each_lane(mask).next()?);
        let group = mask & lanes_where(|lane| key(lane) == wanted);
        mask &= !group;
        Some((wanted, group))
    })
}

/// The lanes in which a predicate is true.
#[inline]
pub(super) fn true_lanes(values: &LaneValues) -> u32 {
    let (any, all) = values.iter().fold((0, 1), |(any, all), value| (any | value, all & value));
    // Most predicates are the same in all lanes, which vector instructions tell quickly.
    if any & 1 == all { (all as u32).wrapping_neg() } else { lanes_where(|lane| values[lane] & 1 != 0) }
}

/// Copies the values of some lanes.
#[inline]
pub(super) fn blend(to: &mut LaneValues, from: &LaneValues, mask: u32) {
    if mask == u32::MAX {
        *to = *from;
    } else {
        each_lane(mask).for_each(|lane| to[lane] = from[lane]);
    }
}

/// The number in up to 8 little-endian bytes.
#[inline]
pub(super) fn from_bytes(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
        _ => bytes.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte)),
    }
}

/// Fills up to 8 bytes with the low bytes of a number.
#[inline]
pub(super) fn to_bytes(bytes: &mut [u8], value: u64) {
    match bytes.len() {
        4 => bytes.copy_from_slice(&(value as u32).to_le_bytes()),
        _ => bytes.iter_mut().zip(value.to_le_bytes()).for_each(|(byte, value)| *byte = value),
    }
}
