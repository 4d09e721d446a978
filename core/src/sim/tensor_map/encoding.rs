//! The 128 bytes of a tensor map. PTX leaves them opaque, so this layout is the interpreter's own.
//!
//! Sizes are stored less one, as on a GPU. So zeroed bytes are a start that `tensormap.replace` can fill in.

use alloc::{format, string::String, vec::Vec};
use core::ops::Range;

use super::{Im2col, Im2colMode, TensorLayout, TensorType, layout::MAX_RANK};
use crate::{
    hardware::TENSOR_MAP_BYTES,
    sim::{
        Swizzle,
        lanes::{from_bytes, to_bytes},
    },
};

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

/// Why bytes cannot serve as a tensor map, as a clause.
#[derive(Debug)]
pub(in crate::sim) enum BadMap {
    Invalid(String),
    Unsupported(&'static str),
}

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
    pub fn place(self, ordinal: usize) -> Range<usize> {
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

    fn read(self, map: &[u8], ordinal: usize) -> u64 {
        from_bytes(&map[self.place(ordinal)]) + self.bias()
    }

    /// Writes a value to the bytes of its [place](Self::place).
    pub fn encode(self, bytes: &mut [u8], value: u64) {
        // A value that is too large for its byte must stay invalid.
        let stored = if bytes.len() == 1 { value.min(0xff) } else { value.wrapping_sub(self.bias()) };
        to_bytes(bytes, stored);
    }
}

impl Descriptor {
    /// Its layout must have passed its check.
    pub fn encode(&self) -> [u8; TENSOR_MAP_BYTES] {
        let (mut map, layout) = ([0; TENSOR_MAP_BYTES], &self.layout);
        let mut write = |field: Field, values: &mut dyn Iterator<Item = u64>| {
            values
                .enumerate()
                .for_each(|(ordinal, value)| field.encode(&mut map[field.place(ordinal)], value));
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
        for (field, value) in [
            (Field::Address, self.address),
            (Field::Rank, layout.dims.len() as u64 - 1),
            (Field::ElementType, self.element_type as u64),
            (Field::Interleave, u64::from(layout.interleave / 16)),
            (Field::SwizzleMode, mode),
            (Field::SwizzleAtomicity, atomicity),
            (Field::Fill, layout.fills_with_nan.into()),
            (Field::Im2colMode, layout.im2col.as_ref().map_or(0, |im2col| im2col.mode as u64 + 1)),
        ] {
            field.encode(&mut map[field.place(0)], value);
        }
        map
    }

    /// Reads and checks a map. Entries beyond its rank may hold anything.
    pub fn decode(map: &[u8]) -> Result<Self, BadMap> {
        if map.iter().all(|&byte| byte == 0) {
            return Err(BadMap::Invalid("all its bytes are zero".into()));
        }
        let code = |field: Field, noun: &str, count: usize| match field.read(map, 0) as usize {
            code if code < count => Ok(code),
            _ => Err(BadMap::Invalid(format!("its {noun} is none that a tensor map can have"))),
        };
        let list = |field: Field, count: usize| (0..count).map(move |ordinal| field.read(map, ordinal));
        let sizes = |field, count| Vec::from_iter(list(field, count).map(|size| size as u32));
        let rank = code(Field::Rank, "rank", MAX_RANK)? + 1;
        let element_type = TensorType::ALL[code(Field::ElementType, "element type", TensorType::ALL.len())?];
        let im2col = code(Field::Im2colMode, "mode", Im2colMode::ALL.len() + 1)?.checked_sub(1).map(|mode| {
            let mode = Im2colMode::ALL[mode];
            let corner = |field| list(field, mode.axes(rank)).map(|offset| (offset as i16).into()).collect();
            Im2col { mode, lower: corner(Field::Lower), upper: corner(Field::Upper) }
        });
        let layout = TensorLayout {
            dims: list(Field::Dim, rank).collect(),
            strides: list(Field::Stride, rank - 1).collect(),
            box_dims: sizes(Field::BoxDim, if im2col.is_some() { 2 } else { rank }),
            element_strides: sizes(Field::ElementStride, rank),
            swizzle: swizzle([Field::SwizzleMode, Field::SwizzleAtomicity].map(|field| field.read(map, 0)))?,
            interleave: 16 * code(Field::Interleave, "interleave", 3)? as u32,
            fills_with_nan: code(Field::Fill, "fill mode", 2)? == 1,
            im2col,
        };
        let address = Field::Address.read(map, 0);
        layout.check(element_type, address).map_err(BadMap::Invalid)?;
        Ok(Self { address, element_type, layout })
    }
}

fn swizzle(codes: [u64; 2]) -> Result<Swizzle, BadMap> {
    match (SWIZZLES.iter().find(|(_, own)| *own == codes), codes) {
        (Some(&(swizzle, _)), _) => Ok(swizzle),
        (_, [0, 1..=3]) => Ok(Swizzle::None),
        (_, [3, 2]) => Err(BadMap::Unsupported("the swizzle that flips 8 bytes")),
        (_, [4, 0]) => Err(BadMap::Unsupported("the 96-byte swizzle")),
        _ => Err(BadMap::Invalid("its swizzle mode and atomicity do not go together".into())),
    }
}
