//! Masks of the lanes of a warp, and of bits.

/// One value for each lane, in the low bits. Bits above the value's width are unspecified.
pub(crate) type LaneValues = [u64; 32];

/// The lanes of a mask, lowest first.
pub(crate) fn each_lane(mut mask: u32) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let lane = (mask != 0).then(|| first_lane(mask));
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// The lowest lane of a non-empty mask.
pub(crate) fn first_lane(mask: u32) -> usize {
    mask.trailing_zeros() as usize % 32
}

pub(crate) fn has_lane(mask: u32, lane: usize) -> bool {
    mask >> lane & 1 != 0
}

/// The mask of the lanes that pass a test.
pub(crate) fn lanes_where(mut test: impl FnMut(usize) -> bool) -> u32 {
    (0..32).fold(0, |mask, lane| mask | u32::from(test(lane)) << lane)
}

/// The mask of the low `count` bits.
pub(crate) const fn low_bits(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}
