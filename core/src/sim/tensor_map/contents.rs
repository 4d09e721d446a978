//! A box's bytes on their way between global memory, where they are packed, and their tile in shared memory.

use alloc::vec::Vec;

use super::{TensorBox, TensorType};
use crate::sim::{
    alu::Format,
    lanes::{from_bytes, to_bytes},
    swizzle::PIECE_BYTES,
};

const PIECE: usize = PIECE_BYTES as usize;

/// The NaN that fills a box. The manual does not give its bits; GPUs repeat these two bytes for every type.
const OUTSIDE_NAN: [u8; 2] = 0x7ff7u16.to_le_bytes();

/// The low bits of an `f32` that a `tf32` lacks.
const TF32_SPARE_BITS: u32 = 13;

impl TensorBox {
    /// The packed box as if all of it lay outside the tensor.
    pub fn filled(&self) -> Vec<u8> {
        let fill = if self.map.layout.fills_with_nan { OUTSIDE_NAN } else { [0; 2] };
        fill.repeat(self.packed_bytes() as usize / 2)
    }

    /// Copies elements of the tensor to the packed box.
    pub fn load(&self, from: &[u8], to: &mut [u8]) {
        to.copy_from_slice(from);
        if let element_type @ (TensorType::Tf32 | TensorType::Tf32Ftz) = self.map.element_type {
            for element in to.chunks_exact_mut(4) {
                let bits = Format::F32.flush_if(element_type == TensorType::Tf32Ftz, from_bytes(element));
                to_bytes(element, round_to_tf32(bits as u32).into());
            }
        }
    }

    /// Writes the packed box to its tile, which is at this shared address.
    pub fn spread(&self, packed: &[u8], address: u32, tile: &mut [u8]) {
        let used =
            if self.map.element_type.is_padded() { 2 * self.map.element_type.bits() as usize } else { PIECE };
        for (offset, piece) in self.piece_offsets(address).zip(packed.chunks_exact(used)) {
            tile[offset..][..used].copy_from_slice(piece);
        }
    }

    /// The packed box of the tile at this shared address.
    pub fn collect(&self, address: u32, tile: &[u8]) -> Vec<u8> {
        let mut packed = Vec::with_capacity(tile.len());
        for piece in self.piece_offsets(address).map(|offset| &tile[offset..][..PIECE]) {
            if self.map.element_type == TensorType::B6Padded {
                let bits = piece.iter().rfold(0u128, |bits, &byte| bits << 6 | u128::from(byte & 0x3f));
                packed.extend(&bits.to_le_bytes()[..12]);
            } else {
                packed.extend(piece);
            }
        }
        packed
    }

    /// Where each piece of the box is, from the start of a tile at this shared address.
    pub fn piece_offsets(&self, address: u32) -> impl Iterator<Item = usize> + use<> {
        let (swizzle, pieces) = (self.map.layout.swizzle, (self.shared_bytes() / PIECE as u64) as u32);
        (0..pieces).map(move |piece| (swizzle.apply(address + piece * PIECE_BYTES) - address) as usize)
    }
}

/// To the nearest, with ties to even. An infinity or a NaN stays as it is.
fn round_to_tf32(bits: u32) -> u32 {
    if !f32::from_bits(bits).is_finite() {
        return bits;
    }
    let below_half = (1 << (TF32_SPARE_BITS - 1)) - 1;
    (bits + below_half + (bits >> TF32_SPARE_BITS & 1)) >> TF32_SPARE_BITS << TF32_SPARE_BITS
}
