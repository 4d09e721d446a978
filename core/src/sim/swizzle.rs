//! How tensor copies and matrix instructions permute a tile in shared memory.

use alloc::vec::Vec;

/// The bytes that every swizzle keeps together.
pub(super) const PIECE_BYTES: u32 = 16;

named_enum! {
    /// A permutation of the pieces of each 128-byte line of shared memory, which spreads a tile's columns over
    /// the banks. It depends on the address alone, and not on where the tile starts.
    pub enum Swizzle {
        /// Nothing moves.
        None = "0",
        /// Pieces of 16 bytes move within 32 bytes.
        Bytes32 = "32",
        /// Pieces of 16 bytes move within 64 bytes.
        Bytes64 = "64",
        /// Pieces of 16 bytes move within 128 bytes.
        Bytes128 = "128",
        /// Atoms of 32 bytes move within 128 bytes.
        Bytes128Atom32 = "128_atom32",
        /// Atoms of 64 bytes move within 128 bytes.
        Bytes128Atom64 = "128_atom64",
    }
}

impl Swizzle {
    /// The bytes within which atoms move. It is one atom if nothing moves.
    pub const fn span(self) -> u32 {
        match self {
            Self::None => PIECE_BYTES,
            Self::Bytes32 => 32,
            Self::Bytes64 => 64,
            Self::Bytes128 | Self::Bytes128Atom32 | Self::Bytes128Atom64 => 128,
        }
    }

    /// The bytes that move together.
    pub const fn atom(self) -> u32 {
        match self {
            Self::Bytes128Atom32 => 32,
            Self::Bytes128Atom64 => 64,
            _ => PIECE_BYTES,
        }
    }

    /// Where the byte lies that would be at this shared address with no swizzle. It is its own inverse.
    ///
    /// ```
    /// use ptxplore_core::sim::Swizzle;
    ///
    /// // The pieces of the third line.
    /// let pieces = [0, 1, 2, 3].map(|piece| (Swizzle::Bytes128.apply(256 + 16 * piece) - 256) / 16);
    /// assert_eq!(pieces, [2, 3, 0, 1]);
    /// ```
    #[inline]
    pub const fn apply(self, address: u32) -> u32 {
        address ^ ((address >> 7) * self.atom()) & (self.span() - 1)
    }
}

/// A tile in shared memory, for a picture.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SharedTile {
    /// The name of its elements' type, such as `f16` or `e4m3`.
    pub element_name: &'static str,
    /// The bits that one element takes in shared memory, with its share of any padding.
    pub element_bits: u32,
    /// How its pieces are permuted.
    pub swizzle: Swizzle,
    /// The bytes of one logical row: a multiple of 16.
    pub row_bytes: u32,
    /// The shared address of each 16-byte piece, after the swizzle, row by row.
    pub pieces: Vec<u32>,
}

impl SharedTile {
    /// The size of a piece.
    pub const PIECE_BYTES: u32 = PIECE_BYTES;
    /// The bytes after which the banks repeat. No swizzle moves a piece out of its line.
    pub const LINE_BYTES: u32 = 128;

    /// The addresses of each row's pieces.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[u32]> {
        self.pieces.chunks((self.row_bytes / PIECE_BYTES).max(1) as usize)
    }
}
