//! Which lanes hold the sparsity metadata and the block scales of an `mma`.

use alloc::{format, string::String, vec::Vec};

use super::sparse::{chunk_length, sparse_positions};
use crate::sim::lanes::LaneValues;

/// The positions of a sparse A's elements, from the registers of the metadata and the selector.
pub(super) fn positions(
    [metadata, selector]: &[LaneValues; 2],
    element_bits: u32,
    depth: usize,
    is_ordered: bool,
) -> Result<Vec<u16>, String> {
    // Four lanes share two rows, which take as many of the four registers as they fill.
    let row_nibbles = depth / chunk_length(element_bits);
    let lanes = row_nibbles / 4;
    let first = lanes * choice(selector, "sparsity selector", 4 / lanes, 1)?;
    let nibble = |index: usize| {
        let (row, along) = (index / row_nibbles, index % row_nibbles);
        let (lane, nibble) = if element_bits >= 16 {
            (along / 4, row / 8 * 4 + along % 4)
        } else {
            (along / 8 * 2 + row / 8, along % 8)
        };
        (metadata[row % 8 * 4 + first + lane] >> (4 * nibble)) as u8
    };
    sparse_positions((0..16 * row_nibbles).map(nibble), element_bits, depth, is_ordered)
}

/// The `count` scales of each of A's 16 rows or B's 8 columns, from the registers of the data and its two selectors.
pub(super) fn scales(
    [data, byte, thread]: &[LaneValues; 3],
    lines: usize,
    count: usize,
) -> Result<Vec<u8>, String> {
    let (first_byte, lanes) = (choice(byte, "byte selector", 4, count)?, lines / 8);
    let first_lane = lanes * choice(thread, "thread selector", 4 / lanes, 1)?;
    let scale = |index: usize| {
        let (line, byte) = (index / count, first_byte + index % count);
        (data[line % 8 * 4 + first_lane + line / 8] >> (8 * byte)) as u8
    };
    Ok((0..lines * count).map(scale).collect())
}

/// A selector, which must be a multiple of `step` below `end`.
fn choice(selector: &LaneValues, name: &str, end: usize, step: usize) -> Result<usize, String> {
    let values = selector.map(|value| value as u16);
    let value = usize::from(values[0]);
    if values != [values[0]; 32] {
        Err(format!("gives a {name} that differs between the lanes"))
    } else if value >= end || value % step != 0 {
        let allowed: Vec<_> = (0..end).step_by(step).map(|value| format!("{value}")).collect();
        Err(format!("gives the {name} {value}, but this form takes only {}", allowed.join(" or ")))
    } else {
        Ok(value)
    }
}
