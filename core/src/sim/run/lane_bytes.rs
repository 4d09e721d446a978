//! Moving one value for each lane between a register and memory. Each size has a loop of its own.

use crate::sim::{
    footprint::Footprint,
    lanes::{LaneValues, each_lane},
};

/// Reads a value of `size` bytes for each lane, at its offset from `base`.
#[inline]
pub(super) fn gather(memory: &[u8], base: u64, footprint: &Footprint, size: usize, values: &mut LaneValues) {
    let gather = match size {
        1 => gather_sized::<1>,
        2 => gather_sized::<2>,
        4 => gather_sized::<4>,
        _ => gather_sized::<8>,
    };
    gather(memory, base as usize, &footprint.offsets, values);
}

/// Writes them, lowest lane first. Returns the lanes that found their values there already.
#[inline]
pub(super) fn scatter(
    memory: &mut [u8],
    base: u64,
    footprint: &Footprint,
    size: usize,
    values: &LaneValues,
) -> u32 {
    let scatter = match size {
        1 => scatter_sized::<1>,
        2 => scatter_sized::<2>,
        4 => scatter_sized::<4>,
        _ => scatter_sized::<8>,
    };
    scatter(memory, base as usize, footprint, values)
}

/// The lanes that take no part read too, which is faster than to leave them out.
fn gather_sized<const N: usize>(memory: &[u8], base: usize, offsets: &LaneValues, values: &mut LaneValues) {
    let Some(last) = memory.len().checked_sub(N) else { return };
    for (value, &offset) in values.iter_mut().zip(offsets) {
        let (start, mut bytes) = (base.wrapping_add(offset as usize), [0; 8]);
        if start > last {
            return;
        }
        bytes[..N].copy_from_slice(&memory[start..start + N]);
        *value = u64::from_le_bytes(bytes);
    }
}

fn scatter_sized<const N: usize>(
    memory: &mut [u8],
    base: usize,
    footprint: &Footprint,
    values: &LaneValues,
) -> u32 {
    let mut unchanged = 0;
    for lane in each_lane(footprint.lanes) {
        let bytes = &mut memory[base.wrapping_add(footprint.offsets[lane] as usize)..][..N];
        let mut old = [0; 8];
        old[..N].copy_from_slice(bytes);
        unchanged |= u32::from((u64::from_le_bytes(old) ^ values[lane]) << (64 - 8 * N) == 0) << lane;
        bytes.copy_from_slice(&values[lane].to_le_bytes()[..N]);
    }
    unchanged
}
