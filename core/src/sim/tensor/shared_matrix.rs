//! From a shared-memory descriptor to the addresses of a matrix's 16-byte pieces, and to its elements.

use alloc::{format, vec, vec::Vec};
use core::ops::Range;

use super::{Misuse, memory::TensorAddress};
use crate::{
    isa::{
        Modifier,
        layout::{Decoder, field},
    },
    sim::{SharedTile, Swizzle, swizzle::PIECE_BYTES},
};

const PIECE_BITS: u32 = 8 * PIECE_BYTES;

/// How elements lie in a piece: side by side from its lowest bit, with any padding after the last.
#[derive(Clone, Copy, Debug)]
pub(super) struct Packing {
    pub name: Modifier,
    pub bits: u32,
    /// The bits of an element with its share of the padding.
    pub room: u32,
}

impl Packing {
    pub fn new(name: Modifier, room: u32) -> Self {
        let bits = match name {
            Modifier::E2m1 | Modifier::B4x16P64 => 4,
            Modifier::E2m3 | Modifier::E3m2 | Modifier::B6x16P32 => 6,
            _ => room,
        };
        Self { name, bits, room }
    }

    /// In tensor memory each element has its own padding, and one of 4 bits lies in the middle of its byte.
    pub fn shift_in_tensor_memory(self) -> u32 {
        if (self.bits, self.room) == (4, 8) { 2 } else { 0 }
    }
}

/// Something that was read before it was written.
#[derive(Clone, Copy, Debug)]
pub(in crate::sim) enum Missing {
    Shared(u64),
    Cell(TensorAddress),
    /// A value that derives from an earlier such read.
    Tainted,
}

/// The contents of 16 bytes of shared memory.
pub(in crate::sim) struct Piece {
    pub bits: u128,
    /// Set if none of its bytes is written.
    pub missing: Option<Missing>,
}

/// The rows of A or the columns of B, each along K.
#[derive(Clone, Debug)]
pub(in crate::sim) struct Lines {
    pub elements: Vec<u32>,
    pub length: usize,
    /// Set for a line of which nothing is written. One that is partly written may have padding.
    pub missing: Vec<Option<Missing>>,
}

impl Lines {
    pub fn append(&mut self, mut other: Self) {
        self.elements.append(&mut other.elements);
        self.missing.append(&mut other.missing);
    }

    pub(super) fn part(&self, lines: Range<u32>) -> Self {
        let (start, end) = (lines.start as usize, lines.end as usize);
        let elements = self.elements[start * self.length..end * self.length].into();
        Self { elements, length: self.length, missing: self.missing[start..end].into() }
    }
}

/// What an instruction reads through a descriptor.
pub(super) struct MatrixRequest {
    /// `A`, `B` or `the source`.
    pub name: &'static str,
    pub packing: Packing,
    /// Whether neighbours in memory are along M or N, and not along K.
    pub is_transposed: bool,
    pub lines: Range<u32>,
    /// The elements that a line stores.
    pub length: u32,
}

/// Some lines of a matrix in a block's shared memory.
#[derive(Clone, Debug)]
pub(in crate::sim) struct SharedMatrix {
    pub name: &'static str,
    /// The offset of each piece in shared memory, row by row. A row is a line, unless the matrix is transposed.
    pub pieces: Vec<u32>,
    row_pieces: usize,
    packing: Packing,
    swizzle: Swizzle,
    is_transposed: bool,
    /// Among the lines that the pieces hold, those that count.
    lines: Range<usize>,
    length: usize,
}

impl SharedMatrix {
    pub(super) fn new(decoder: &Decoder, bits: u64, request: MatrixRequest) -> Result<Self, Misuse> {
        let descriptor = Descriptor::decode(decoder, bits, &request)?;
        let MatrixRequest { name, packing, is_transposed, lines, length } = request;
        let per_piece = PIECE_BITS / packing.room;
        let (rows, along_row, skipped) = if is_transposed {
            (0..length, lines.start / per_piece..lines.end.div_ceil(per_piece), lines.start % per_piece)
        } else {
            (lines.clone(), 0..length / per_piece, 0)
        };
        let mut pieces = Vec::with_capacity(rows.len() * along_row.len());
        for row in rows {
            pieces.extend(along_row.clone().map(|piece| descriptor.address(is_transposed, row, piece)));
        }
        let (lines, swizzle) = (skipped as usize..skipped as usize + lines.len(), descriptor.swizzle);
        let (row_pieces, length) = (along_row.len(), length as usize);
        Ok(Self { name, pieces, row_pieces, packing, swizzle, is_transposed, lines, length })
    }

    pub fn lines(&self, read: impl Fn(u32) -> Piece) -> Lines {
        let (per_piece, length) = ((PIECE_BITS / self.packing.room) as usize, self.length);
        let count = self.pieces.len() * per_piece / length;
        let (mut elements, mut missing) = (vec![0; count * length], vec![None; count]);
        let (width, mask) = (self.packing.bits, u32::MAX >> (32 - self.packing.bits));
        for (row, pieces) in self.pieces.chunks(self.row_pieces).enumerate() {
            for (place, &offset) in (0..).step_by(per_piece).zip(pieces) {
                let (lines, along, step) = if self.is_transposed {
                    (place..place + per_piece, row, length)
                } else {
                    (row..row + 1, place, 1)
                };
                let mut piece = read(offset);
                for element in
                    elements[lines.start * length + along..].iter_mut().step_by(step).take(per_piece)
                {
                    (*element, piece.bits) = (piece.bits as u32 & mask, piece.bits >> width);
                }
                if along == 0 || piece.missing.is_none() {
                    missing[lines].fill(piece.missing);
                }
            }
        }
        let all = Lines { elements, length, missing };
        if self.lines.len() == count { all } else { all.part(self.lines.start as u32..self.lines.end as u32) }
    }

    /// `base` is the shared address at which its block's memory starts.
    pub fn tile(&self, base: u32) -> SharedTile {
        SharedTile {
            element_name: &self.packing.name.name()[1..],
            element_bits: self.packing.room,
            swizzle: self.swizzle,
            row_bytes: self.row_pieces as u32 * PIECE_BYTES,
            pieces: self.pieces.iter().map(|offset| base + offset).collect(),
        }
    }

    pub fn is_transposed(&self) -> bool {
        self.is_transposed
    }
}

struct Descriptor {
    start: u32,
    leading: u32,
    stride: u32,
    swizzle: Swizzle,
    /// Where the swizzle's pattern starts.
    pattern_start: u32,
    /// Whether `leading` is the address at which the lines go on after the end of their 128 bytes.
    is_absolute: bool,
}

impl Descriptor {
    fn decode(decoder: &Decoder, bits: u64, request: &MatrixRequest) -> Result<Self, Misuse> {
        let invalid = |why: &str| {
            let description = format!("has the invalid descriptor {bits:#018x} for {}: {why}", request.name);
            Misuse::undefined(
                description,
                "`ptxas` does not check a descriptor. The Inspector shows its fields.",
            )
        };
        if let Some(mistake) = decoder.mistake(bits) {
            return Err(invalid(&mistake));
        }
        let number = |name| decoder.number(name, bits);
        let this = Self {
            start: number(field::START_ADDRESS),
            leading: number(field::LEADING_OFFSET),
            stride: number(field::STRIDE_OFFSET),
            swizzle: match decoder.word(field::SWIZZLE, bits) {
                Some("32-byte swizzle") => Swizzle::Bytes32,
                Some("64-byte swizzle") => Swizzle::Bytes64,
                Some("128-byte swizzle") => Swizzle::Bytes128,
                Some("128-byte swizzle of 32-byte pieces") => Swizzle::Bytes128Atom32,
                _ => Swizzle::None,
            },
            pattern_start: number(field::BASE_OFFSET) << 7,
            is_absolute: number(field::LEADING_MODE) != 0,
        };
        let (room, has_wide_atoms) = (request.packing.room, this.swizzle == Swizzle::Bytes128Atom32);
        let is_plain = this.swizzle == Swizzle::Bytes128 && this.pattern_start == 0 && !request.is_transposed;
        if request.is_transposed && has_wide_atoms != (room == 32) {
            Err(invalid(
                "a transposed matrix has the swizzle of 32-byte pieces if, and only if, it is `tf32`",
            ))
        } else if this.is_absolute && !is_plain {
            Err(invalid(
                "an absolute leading address needs the 128-byte swizzle, no base offset and no transposing",
            ))
        } else if request.is_transposed || this.swizzle == Swizzle::None {
            Ok(this)
        } else if has_wide_atoms {
            Err(Misuse::unsupported("the swizzle of 32-byte pieces on a matrix that is not transposed"))
        } else if request.length * room > 8 * this.swizzle.span() {
            Err(Misuse::unsupported("a matrix whose rows are longer than its swizzle"))
        } else {
            Ok(this)
        }
    }

    /// The manual's canonical layouts. Eight rows make an atom, or four with the swizzle of 32-byte pieces.
    fn address(&self, is_transposed: bool, row: u32, piece: u32) -> u32 {
        let Self { start, leading, stride, swizzle, pattern_start, is_absolute } = *self;
        let (span, along) = (swizzle.span(), piece * PIECE_BYTES);
        let atom_rows = if swizzle == Swizzle::Bytes128Atom32 { 4 } else { 8 };
        let (atom, within) = (row / atom_rows, row % atom_rows * span);
        let plain = within
            + match (is_transposed, swizzle) {
                (false, Swizzle::None) => start + atom * stride + piece * leading,
                (true, Swizzle::None) => start + atom * leading + piece * stride,
                (true, _) => start + atom * stride + along / span * leading + along % span,
                _ if is_absolute && start % span + along >= span => {
                    leading + atom * stride + (start + along) % span
                }
                _ => start + atom * stride + along,
            };
        swizzle.apply(plain.wrapping_sub(pattern_start)).wrapping_add(pattern_start)
    }
}
