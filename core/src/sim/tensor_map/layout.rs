//! What a tensor map says of its tensor and of the box that a copy moves.

use alloc::vec::Vec;

use crate::sim::{ElementType, Swizzle};

pub(in crate::sim) const MAX_RANK: usize = 5;

named_enum! {
    /// The type of a tensor's elements. The order is that of the numbers of `tensormap.replace.elemtype`.
    pub enum TensorType {
        /// Any byte.
        U8 = "u8",
        /// Any 16 bits.
        U16 = "u16",
        /// A 32-bit unsigned integer.
        U32 = "u32",
        /// A 32-bit signed integer.
        S32 = "s32",
        /// A 64-bit unsigned integer.
        U64 = "u64",
        /// A 64-bit signed integer.
        S64 = "s64",
        /// An IEEE half-precision float.
        F16 = "f16",
        /// An IEEE single-precision float.
        F32 = "f32",
        /// An `f32` whose reductions flush subnormals.
        F32Ftz = "f32.ftz",
        /// An IEEE double-precision float.
        F64 = "f64",
        /// The upper half of an `f32`.
        Bf16 = "bf16",
        /// An `f32` that a load rounds to `tf32`.
        Tf32 = "tf32",
        /// A `tf32` that flushes subnormals.
        Tf32Ftz = "tf32.ftz",
        /// Four bits, packed in shared memory as in global.
        B4 = "b4x16",
        /// Four bits. In shared memory each 16 elements are followed by 8 bytes of padding.
        B4Padded = "b4x16_p64",
        /// Six bits. A load follows each 16 elements with 4 bytes of padding, and a store takes one from each byte.
        B6Padded = "b6x16_p32",
    }
}

impl TensorType {
    /// The bits of an element in global memory.
    pub fn bits(self) -> u32 {
        match self {
            Self::B4 | Self::B4Padded => 4,
            Self::B6Padded => 6,
            Self::U8 => 8,
            Self::U16 | Self::F16 | Self::Bf16 => 16,
            Self::U32 | Self::S32 | Self::F32 | Self::F32Ftz | Self::Tf32 | Self::Tf32Ftz => 32,
            Self::U64 | Self::S64 | Self::F64 => 64,
        }
    }

    /// The bits of an element in shared memory, with its share of the padding.
    pub fn shared_bits(self) -> u32 {
        if self.is_padded() { 8 } else { self.bits() }
    }

    pub(in crate::sim) fn is_padded(self) -> bool {
        matches!(self, Self::B4Padded | Self::B6Padded)
    }

    pub(in crate::sim) fn is_float(self) -> bool {
        (Self::F16..=Self::Tf32Ftz).contains(&self)
    }
}

impl From<ElementType> for TensorType {
    fn from(element_type: ElementType) -> Self {
        match element_type {
            ElementType::U8 | ElementType::S8 => Self::U8,
            ElementType::U16 | ElementType::S16 => Self::U16,
            ElementType::U32 => Self::U32,
            ElementType::S32 => Self::S32,
            ElementType::U64 => Self::U64,
            ElementType::S64 => Self::S64,
            ElementType::F16 => Self::F16,
            ElementType::Bf16 => Self::Bf16,
            ElementType::F32 => Self::F32,
            ElementType::F64 => Self::F64,
        }
    }
}

/// The shape of a tensor, and of the box that one copy moves. Every list starts with the innermost dimension.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TensorLayout {
    /// The elements along each of one to five dimensions.
    pub dims: Vec<u64>,
    /// The bytes between neighbours along each dimension but the first.
    pub strides: Vec<u64>,
    /// The elements that the box spans along each dimension. For im2col it is the channels, then the pixels.
    pub box_dims: Vec<u32>,
    /// The step between the elements that are copied, along each dimension. Empty means 1 along all.
    pub element_strides: Vec<u32>,
    /// How the box is permuted in shared memory.
    pub swizzle: Swizzle,
    /// The bytes of a slice of channels: 16 or 32, or 0 if the tensor is not interleaved.
    pub interleave: u32,
    /// Whether what lies outside the tensor reads as NaN rather than zero.
    pub fills_with_nan: bool,
    /// Present if the map is for im2col copies.
    pub im2col: Option<Im2col>,
}

/// The part of each image that an im2col copy walks.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Im2col {
    /// The copies that the map is for.
    pub mode: Im2colMode,
    /// The first pixel along W, H and D. The wide modes have only W.
    pub lower: Vec<i32>,
    /// The distance of the last pixel from the image's last, in the same way.
    pub upper: Vec<i32>,
}

named_enum! {
    /// How an im2col copy walks the pixels.
    pub enum Im2colMode {
        /// Along W, H and D, and then to the next image.
        Whd = "whd",
        /// Along W, and then to the next image.
        W = "w",
        /// As `W`, always for 128 pixels.
        W128 = "w128",
    }
}

impl TensorLayout {
    /// A tiled layout that copies every element of its box, and reads zeros outside the tensor.
    pub fn new(dims: Vec<u64>, strides: Vec<u64>, box_dims: Vec<u32>, swizzle: Swizzle) -> Self {
        let element_strides = Vec::new();
        Self {
            dims,
            strides,
            box_dims,
            element_strides,
            swizzle,
            interleave: 0,
            fills_with_nan: false,
            im2col: None,
        }
    }

    pub(in crate::sim) fn element_stride(&self, dimension: usize) -> u32 {
        self.element_strides.get(dimension).copied().unwrap_or(1)
    }
}

impl Im2colMode {
    /// The axes of an image along which it walks, in a tensor of this rank.
    pub(super) fn axes(self, rank: usize) -> usize {
        if self == Self::Whd { rank.saturating_sub(2) } else { 1 }
    }
}

impl Im2col {
    /// The part of an image between two corners.
    pub fn new(mode: Im2colMode, lower: Vec<i32>, upper: Vec<i32>) -> Self {
        Self { mode, lower, upper }
    }
}
