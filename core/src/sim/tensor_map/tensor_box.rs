//! Which elements a tensor copy moves, as rows along the innermost dimension.

use alloc::{format, string::String, vec::Vec};
use core::ops::Range;

use super::{Descriptor, Im2col, Im2colMode, MAX_RANK, TensorType, rules::PADDED_ROW};
use crate::{
    sim::{Swizzle, swizzle::PIECE_BYTES},
    words::counted,
};

/// The pixels of an `.im2col::w::128` copy.
const WIDE_PIXELS: u64 = 128;
const MAX_HALO: u16 = 511;
const MAX_WIDE_OFFSET: u16 = 31;

/// The order in which an instruction visits rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::sim) enum Walk {
    Tile,
    /// `.tile::gather4` and `.tile::scatter4`
    FourRows,
    Im2col(Im2colMode),
}

/// What an instruction asks of its tensor map.
#[derive(Clone, Copy, Debug)]
pub(in crate::sim) struct BoxRequest {
    pub walk: Walk,
    pub rank: usize,
    pub is_store: bool,
    /// Innermost first, or a column and four rows.
    pub coordinates: [i32; MAX_RANK],
    /// The im2col offsets along W, H and D, or the halo and the offset along W.
    pub offsets: [u16; 3],
}

/// Why a request does not go with its map. Each text is a clause.
#[derive(Debug)]
pub(in crate::sim) enum BadBox {
    Undefined(String),
    Misaligned(String),
    Unsupported(&'static str),
}

/// The part of one row that lies inside the tensor.
#[derive(Clone, Debug)]
pub(in crate::sim) struct Run {
    /// Its global address.
    pub address: u64,
    /// Its bytes in the box, with the rows laid end to end and packed as in global memory.
    pub bytes: Range<usize>,
}

/// One copy's box over its tensor.
#[derive(Debug)]
pub(in crate::sim) struct TensorBox {
    pub map: Descriptor,
    pub request: BoxRequest,
}

/// The coordinates that a walk visits along one dimension: `start`, then on by `step`, and from `end` back to `first`.
#[derive(Clone, Copy)]
struct Axis {
    start: i64,
    first: i64,
    end: i64,
    step: i64,
}

impl TensorBox {
    pub fn new(map: Descriptor, request: BoxRequest) -> Result<Self, BadBox> {
        let new = Self { map, request };
        new.check_map()?;
        new.check_start()?;
        new.map.layout.im2col.as_ref().map_or(Ok(()), |im2col| new.check_pixels(im2col))?;
        Ok(new)
    }

    pub fn row_count(&self) -> u64 {
        let layout = &self.map.layout;
        let along = |axis: usize| u64::from(layout.box_dims[axis].div_ceil(layout.element_stride(axis)));
        match self.request.walk {
            Walk::Tile => (1..self.request.rank).map(along).product(),
            Walk::FourRows => 4,
            Walk::Im2col(Im2colMode::Whd) => layout.box_dims[1].into(),
            Walk::Im2col(Im2colMode::W) => u64::from(layout.box_dims[1]) + u64::from(self.request.offsets[0]),
            Walk::Im2col(Im2colMode::W128) => WIDE_PIXELS,
        }
    }

    /// The bytes of a row in shared memory.
    pub fn shared_row_bytes(&self) -> u32 {
        self.map.layout.box_dims[0] * self.map.element_type.shared_bits() / 8
    }

    pub fn shared_bytes(&self) -> u64 {
        self.row_count() * u64::from(self.shared_row_bytes())
    }

    /// The bytes of the whole box with no padding, which is what an mbarrier counts.
    pub fn packed_bytes(&self) -> u64 {
        self.row_count() * self.bytes_of(self.map.layout.box_dims[0].into()) as u64
    }

    /// The coordinates of each row's first element, in the order of shared memory.
    pub fn rows(&self) -> impl Iterator<Item = [i64; MAX_RANK]> {
        let BoxRequest { walk, rank, coordinates, .. } = self.request;
        let axes: Vec<_> = (1..rank).map(|dimension| self.axis(dimension)).collect();
        let mut next = [coordinates[0].into(), 0, 0, 0, 0];
        next[1..].iter_mut().zip(&axes).for_each(|(at, axis)| *at = axis.start);
        (0..self.row_count()).map(move |index| {
            if walk == Walk::FourRows {
                return [next[0], coordinates[1 + index as usize].into(), 0, 0, 0];
            }
            let row = next;
            for (at, axis) in next[1..].iter_mut().zip(&axes) {
                *at += axis.step;
                if *at < axis.end {
                    break;
                }
                *at = axis.first;
            }
            row
        })
    }

    fn axis(&self, dimension: usize) -> Axis {
        let (layout, offsets) = (&self.map.layout, self.request.offsets);
        let (start, step) =
            (i64::from(self.request.coordinates[dimension]), layout.element_stride(dimension).into());
        let Some(im2col) = &layout.im2col else {
            return Axis { start, first: start, end: start + i64::from(layout.box_dims[dimension]), step };
        };
        let axis = dimension - 1;
        match im2col.lower.get(axis) {
            Some(&lower) => {
                let offset = i64::from(offsets[if im2col.mode == Im2colMode::Whd { axis } else { 1 }]);
                let end = layout.dims[dimension] as i64 + i64::from(im2col.upper[axis]);
                Axis { start: start + offset, first: i64::from(lower) + offset, end: end + offset, step }
            }
            None if dimension + 1 == self.request.rank => {
                Axis { start, first: start, end: i64::MAX, step: 1 }
            }
            None => Axis { start, first: start, end: start + 1, step: 1 },
        }
    }

    /// The elements of a row that lie inside the tensor.
    pub fn inside(&self, row: &[i64; MAX_RANK]) -> Range<u32> {
        let layout = &self.map.layout;
        let is_inside =
            row.iter().zip(&layout.dims).skip(1).all(|(&at, &size)| (0..size as i64).contains(&at));
        let clip = |bound: i64| (bound - row[0]).clamp(0, layout.box_dims[0].into()) as u32;
        if is_inside { clip(0)..clip(layout.dims[0] as i64) } else { 0..0 }
    }

    /// What lies inside the tensor, row by row. An address beyond 64 bits is given as the largest.
    pub fn runs(&self) -> impl Iterator<Item = Run> {
        let row_bytes = self.bytes_of(self.map.layout.box_dims[0].into());
        self.rows().enumerate().filter_map(move |(index, row)| {
            let inside = Some(self.inside(&row)).filter(|inside| !inside.is_empty())?;
            let column = row[0].max(0) as u64 * u64::from(self.map.element_type.bits()) / 8;
            let steps = row[1..].iter().zip(&self.map.layout.strides);
            let offset = steps
                .fold(column, |sum, (&at, &stride)| sum.saturating_add(stride.saturating_mul(at as u64)));
            let [start, end] =
                [inside.start, inside.end].map(|it| index * row_bytes + self.bytes_of(it.into()));
            Some(Run { address: self.map.address.saturating_add(offset), bytes: start..end })
        })
    }

    fn bytes_of(&self, elements: u64) -> usize {
        (elements * u64::from(self.map.element_type.bits()) / 8) as usize
    }

    fn check_map(&self) -> Result<(), BadBox> {
        let (BoxRequest { walk, rank, is_store, .. }, layout) = (self.request, &self.map.layout);
        let (element_type, own_mode) =
            (self.map.element_type, layout.im2col.as_ref().map(|im2col| im2col.mode));
        let asked_mode = if let Walk::Im2col(mode) = walk { Some(mode) } else { None };
        Err(BadBox::Undefined(if rank != layout.dims.len() {
            format!(
                "the instruction is `.{rank}d`, and the map has {}",
                counted(layout.dims.len(), "dimension")
            )
        } else if own_mode != asked_mode {
            format!(
                "the instruction is for {} copies, and the map for {} ones",
                name(asked_mode),
                name(own_mode)
            )
        } else if walk == Walk::FourRows && layout.box_dims.get(1) != Some(&1) {
            "a copy of four rows needs a map whose box is one row high".into()
        } else if is_store && element_type == TensorType::B4Padded {
            format!("the type `{element_type}` can only be loaded")
        } else if !is_store && element_type.is_padded() && layout.swizzle == Swizzle::Bytes128Atom64 {
            format!("the type `{element_type}` cannot be loaded with atoms of 64 bytes")
        } else if layout.interleave != 0 {
            return Err(BadBox::Unsupported("an interleaved tensor"));
        } else if layout.swizzle != Swizzle::None && self.shared_row_bytes() != layout.swizzle.span() {
            return Err(BadBox::Unsupported("a box whose rows are narrower than its swizzle"));
        } else {
            return Ok(());
        }))
    }

    fn check_start(&self) -> Result<(), BadBox> {
        let (BoxRequest { is_store, coordinates, .. }, element_type) = (self.request, self.map.element_type);
        let unit = if element_type.is_padded() { PADDED_ROW } else { 8 * PIECE_BYTES / element_type.bits() };
        if coordinates[0] % unit as i32 != 0 {
            let column = coordinates[0];
            return Err(BadBox::Misaligned(format!(
                "its first coordinate is {column}, and must be a multiple of {unit} for the type `{element_type}`"
            )));
        }
        match coordinates.iter().find(|&&at| is_store && at < 0) {
            Some(at) => {
                Err(BadBox::Undefined(format!("a store cannot have a negative coordinate, such as {at}")))
            }
            None => Ok(()),
        }
    }

    fn check_pixels(&self, im2col: &Im2col) -> Result<(), BadBox> {
        let (BoxRequest { is_store, offsets, .. }, axes) = (self.request, im2col.lower.len());
        let is_wide = im2col.mode != Im2colMode::Whd;
        let is_outside = |axis: usize| {
            let Axis { start, first, end, .. } = self.axis(axis + 1);
            start >= end || start < first && !is_wide
        };
        let most = if is_wide { [MAX_HALO, MAX_WIDE_OFFSET, 0] } else { [u16::MAX >> (16 - 16 / axes); 3] };
        Err(BadBox::Undefined(if let Some(index) = (0..3).find(|&index| offsets[index] > most[index]) {
            format!("its im2col operand {} is over the limit of {}", offsets[index], most[index])
        } else if (0..axes).any(is_outside) {
            "its first pixel is not between the map's corners".into()
        } else if is_store && (0..axes).any(|axis| im2col.lower[axis] < 0 || im2col.upper[axis] > 0) {
            "a store needs corners that lie inside the image".into()
        } else if im2col.mode == Im2colMode::W128 && offsets[0] != 0 {
            return Err(BadBox::Unsupported("a halo in `.im2col::w::128`"));
        } else {
            return Ok(());
        }))
    }
}

fn name(mode: Option<Im2colMode>) -> &'static str {
    match mode {
        None => "tiled",
        Some(Im2colMode::Whd) => "`.im2col`",
        Some(Im2colMode::W) => "`.im2col::w`",
        Some(Im2colMode::W128) => "`.im2col::w::128`",
    }
}
