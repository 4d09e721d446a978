//! The metadata of a sparse A, as `wgmma` and `tcgen05` keep it.

use alloc::vec::Vec;

use super::{Misuse, shared_matrix::Lines};
use crate::sim::matrix::sparse_positions;

/// Metadata that is valid for every type.
const FIRST_OF_EACH: u64 = 0x4444_4444_4444_4444;

/// The metadata of a row of 16- or 32-bit elements. Rows `r` and `r + 8` share two words: the first has the first
/// half of each, and the second the rest.
pub(super) fn interleaved_metadata(words: [u32; 2], row: u32) -> u64 {
    let [low, high] = words.map(|word| word >> ((row & 8) * 2) & 0xffff);
    (high << 16 | low).into()
}

/// The position along K of each element of `a`, whose rows start at `first_row` and have elements of `room` bits.
///
/// The metadata of a row of zeros or of unwritten elements does not matter, since it may be padding.
pub(super) fn positions(
    a: &Lines,
    metadata: impl Fn(u32) -> u64,
    room: u32,
    first_row: u32,
) -> Result<Vec<u16>, Misuse> {
    let (depth, nibbles) = (2 * a.length, if room > 8 { 8 } else { 16 });
    let rows = (0..).zip(a.elements.chunks(a.length).zip(&a.missing)).map(|(row, (elements, missing))| {
        let matters = missing.is_none() && elements.iter().any(|&bits| bits != 0);
        if matters { metadata(row) } else { FIRST_OF_EACH }
    });
    let after = |skipped: u32| {
        let rows = core::iter::repeat_n(FIRST_OF_EACH, skipped as usize).chain(rows.clone());
        let nibbles = rows.flat_map(|bits| (0..nibbles).map(move |index| (bits >> (4 * index)) as u8));
        sparse_positions(nibbles, room, depth, false)
    };
    // The second call only makes the message count rows from the top of the matrix.
    after(0).or_else(|_| after(first_row)).map_err(|description| {
        Misuse::undefined(description, "Each four bits of metadata say which elements of a group are stored.")
    })
}
