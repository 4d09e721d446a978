//! The 128 bytes of a tensor map. PTX leaves them opaque, so this layout is the interpreter's own.
//!
//! Sizes are stored less one, as on a GPU. So zeroed bytes are a start that `tensormap.replace` can fill in.

use core::ops::Range;

use super::{Im2colMode, TensorLayout, TensorType, layout::MAX_RANK};
use crate::sim::{Swizzle, lanes::to_bytes};

pub(in crate::sim) const TENSOR_MAP_BYTES: usize = 128;
pub(in crate::sim) const TENSOR_MAP_ALIGNMENT: u64 = 64;

/// The numbers of `.swizzle_mode` and `.swizzle_atomicity`.
const SWIZZLES: [(Swizzle, [u64; 2]); 6] = [
    (Swizzle::None, [0, 0]),
    (Swizzle::Bytes32, [1, 0]),
    (Swizzle::Bytes64, [2, 0]),
    (Swizzle::Bytes128, [3, 0]),
    (Swizzle::Bytes128Atom32, [3, 1]),
    (Swizzle::Bytes128Atom64, [3, 3]),
];

/// All that a tensor map holds.
#[derive(Clone, Debug)]
pub(in crate::sim) struct Descriptor {
    pub address: u64,
    pub element_type: TensorType,
    pub layout: TensorLayout,
}

/// A field, whose values are those of `tensormap.replace`.
#[derive(Clone, Copy, Debug)]
pub(in crate::sim) enum Field {
    Address,
    Stride,
    Dim,
    BoxDim,
    ElementStride,
    Lower,
    Upper,
    Rank,
    ElementType,
    Interleave,
    SwizzleMode,
    SwizzleAtomicity,
    Fill,
    /// 0 for a tiled map.
    Im2colMode,
}

impl Field {
    /// The bytes of its entry for one dimension.
    fn place(self, ordinal: usize) -> Range<usize> {
        let (start, size, count) = match self {
            Self::Address => (0, 8, 1),
            Self::Stride => (8, 8, MAX_RANK),
            Self::Dim => (48, 4, MAX_RANK),
            Self::BoxDim => (68, 4, MAX_RANK),
            Self::ElementStride => (88, 4, MAX_RANK),
            Self::Lower => (108, 2, MAX_RANK - 2),
            Self::Upper => (114, 2, MAX_RANK - 2),
            _ => (120 + self as usize - Self::Rank as usize, 1, 1),
        };
        let start = start + size * ordinal.min(count - 1);
        start..start + size
    }

    fn bias(self) -> u64 {
        matches!(self, Self::Dim | Self::BoxDim | Self::ElementStride).into()
    }

    pub fn write(self, map: &mut [u8], ordinal: usize, value: u64) {
        let place = self.place(ordinal);
        // A value that is too large for its byte must stay invalid.
        let value = if place.len() == 1 { value.min(0xff) } else { value.wrapping_sub(self.bias()) };
        to_bytes(&mut map[place], value);
    }
}

impl Descriptor {
    /// Its layout must have passed its check.
    pub fn encode(&self) -> [u8; TENSOR_MAP_BYTES] {
        let (mut map, layout) = ([0; TENSOR_MAP_BYTES], &self.layout);
        let mut write = |field: Field, values: &mut dyn Iterator<Item = u64>| {
            values.enumerate().for_each(|(ordinal, value)| field.write(&mut map, ordinal, value));
        };
        write(Field::Dim, &mut layout.dims.iter().copied());
        write(Field::Stride, &mut layout.strides.iter().copied());
        write(Field::BoxDim, &mut layout.box_dims.iter().map(|&size| size.into()));
        write(Field::ElementStride, &mut layout.element_strides.iter().map(|&step| step.into()));
        if let Some(im2col) = &layout.im2col {
            write(Field::Lower, &mut im2col.lower.iter().map(|&offset| offset as u64));
            write(Field::Upper, &mut im2col.upper.iter().map(|&offset| offset as u64));
        }
        let [mode, atomicity] = SWIZZLES[layout.swizzle as usize].1;
        let im2col_mode: Option<Im2colMode> = layout.im2col.as_ref().map(|im2col| im2col.mode);
        for (field, value) in [
            (Field::Address, self.address),
            (Field::Rank, layout.dims.len() as u64 - 1),
            (Field::ElementType, self.element_type as u64),
            (Field::Interleave, u64::from(layout.interleave / 16)),
            (Field::SwizzleMode, mode),
            (Field::SwizzleAtomicity, atomicity),
            (Field::Fill, layout.fills_with_nan.into()),
            (Field::Im2colMode, im2col_mode.map_or(0, |mode| mode as u64 + 1)),
        ] {
            field.write(&mut map, 0, value);
        }
        map
    }
}
