//! Where the stored half of a sparse A belongs.

use alloc::{format, string::String, vec::Vec};

/// The position along K of each stored element, row by row, or what is wrong with the metadata.
///
/// `nibbles` has the metadata of each row in turn, in the low four bits of each item. `element_bits` is the room of
/// an element: a nibble places one of 32 bits, two of 16 or 8, or two pairs of 4. `depth` is K.
pub(in crate::sim) fn sparse_positions(
    nibbles: impl IntoIterator<Item = u8>,
    element_bits: u32,
    depth: usize,
    is_ordered: bool,
) -> Result<Vec<u16>, String> {
    let chunk = chunk_length(element_bits);
    let (mut positions, chunks) = (Vec::with_capacity(8 * depth), depth / chunk);
    for (index, nibble) in nibbles.into_iter().enumerate() {
        let (start, nibble) = ((index % chunks * chunk) as u16, u16::from(nibble & 15));
        let (first, second) = (nibble & 3, nibble >> 2);
        let broken_rule = match chunk {
            2 if !matches!(nibble, 0b0100 | 0b1110) => Some("`.tf32` takes only 0b0100 and 0b1110"),
            _ if first == second => Some("its two indices must differ"),
            _ if is_ordered && first > second => Some("its low index must be the smaller"),
            _ => None,
        };
        if let Some(rule) = broken_rule {
            let (row, last) = (index / chunks, usize::from(start) + chunk - 1);
            return Err(format!(
                "has the sparsity metadata {nibble:#06b} for row {row}, columns {start} to {last}, but {rule}"
            ));
        }
        match chunk {
            2 => positions.push(start + first / 2),
            4 => positions.extend([first, second].map(|within| start + within)),
            _ => positions
                .extend([2 * first, 2 * first + 1, 2 * second, 2 * second + 1].map(|within| start + within)),
        }
    }
    Ok(positions)
}

/// The columns of a row that one nibble describes.
pub(super) fn chunk_length(element_bits: u32) -> usize {
    match element_bits {
        32 => 2,
        4 => 8,
        _ => 4,
    }
}
