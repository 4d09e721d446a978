//! The rules that `cuTensorMapEncodeTiled` and its im2col relatives enforce.

use alloc::{format, string::String};
use core::ops::RangeInclusive;

use super::{Im2col, Im2colMode, TensorLayout, TensorType, layout::MAX_RANK};
use crate::{sim::Swizzle, words::counted};

const MAX_DIM: u64 = 1 << 32;
const MAX_STRIDE: u64 = (1 << 40) - 1;
const MAX_BOX_DIM: i64 = 256;
const MAX_PIXELS: i64 = 1024;
const MAX_ELEMENT_STRIDE: i64 = 8;
/// The row of a box of a padded type, in elements.
pub(super) const PADDED_ROW: u32 = 128;

type Checked = Result<(), String>;

impl TensorLayout {
    /// Says which rule is broken, for a tensor at this address.
    pub(in crate::sim) fn check(&self, element_type: TensorType, address: u64) -> Checked {
        self.check_lengths()?;
        self.check_tensor(element_type, address)?;
        self.check_box(element_type)?;
        self.check_modes(element_type)?;
        self.im2col.as_ref().map_or(Ok(()), |im2col| self.check_im2col(im2col))
    }

    fn check_lengths(&self) -> Checked {
        let rank = self.dims.len();
        if !(1..=MAX_RANK).contains(&rank) {
            return Err(format!("a tensor has 1 to {MAX_RANK} dimensions, not {rank}"));
        } else if rank < 3 && (self.im2col.is_some() || self.interleave != 0) {
            return Err("an im2col or interleaved tensor has at least 3 dimensions".into());
        }
        length("strides", self.strides.len(), rank - 1)?;
        length("box", self.box_dims.len(), if self.im2col.is_some() { 2 } else { rank })?;
        if self.element_strides.is_empty() {
            Ok(())
        } else {
            length("element_strides", self.element_strides.len(), rank)
        }
    }

    fn check_tensor(&self, element_type: TensorType, address: u64) -> Checked {
        let alignment = if self.interleave == 32 || element_type.is_padded() { 32 } else { 16 };
        if !address.is_multiple_of(alignment) {
            return Err(format!("the tensor's address is not a multiple of {alignment} bytes"));
        }
        if let Some(index) = self.dims.iter().position(|dim| !(1..=MAX_DIM).contains(dim)) {
            return Err(format!("`dims[{index}]` is {}, and must be from 1 to {MAX_DIM}", self.dims[index]));
        }
        if let Some(index) =
            self.strides.iter().position(|&it| it > MAX_STRIDE || !it.is_multiple_of(alignment))
        {
            let stride = self.strides[index];
            return Err(format!(
                "`strides[{index}]` is {stride} bytes, and must be a multiple of {alignment} below 2⁴⁰"
            ));
        }
        let unit = match element_type {
            TensorType::B4 => 2,
            _ if element_type.is_padded() => PADDED_ROW,
            _ => 1,
        };
        if !self.dims[0].is_multiple_of(unit.into()) {
            return Err(format!("`dims[0]` must be a multiple of {unit} for the type `{element_type}`"));
        }
        Ok(())
    }

    fn check_box(&self, element_type: TensorType) -> Checked {
        for (index, &size) in self.box_dims.iter().enumerate() {
            let most = if self.im2col.is_some() && index == 1 { MAX_PIXELS } else { MAX_BOX_DIM };
            within("box", index, size.into(), 1..=most)?;
        }
        for (index, &step) in self.element_strides.iter().enumerate() {
            within("element_strides", index, step.into(), 1..=MAX_ELEMENT_STRIDE)?;
        }
        let (row_bits, span) = (self.box_dims[0] * element_type.shared_bits(), self.swizzle.span());
        let bytes = || counted(row_bits.div_ceil(8) as usize, "byte");
        if element_type.is_padded() && self.box_dims[0] != PADDED_ROW {
            Err(format!("`box[0]` must be {PADDED_ROW} for the type `{element_type}`"))
        } else if self.interleave != 0 {
            Ok(())
        } else if !row_bits.is_multiple_of(128) {
            Err(format!("a row of the box has {}, which is not a multiple of 16", bytes()))
        } else if self.swizzle != Swizzle::None && row_bits > 8 * span {
            Err(format!("a row of the box has {}, which is more than its swizzle's {span}", bytes()))
        } else {
            Ok(())
        }
    }

    fn check_modes(&self, element_type: TensorType) -> Checked {
        Err(match self.interleave {
            32 if self.swizzle != Swizzle::Bytes32 => "an interleave of 32 needs a swizzle of 32".into(),
            16 | 32 if element_type == TensorType::B6Padded => {
                format!("a tensor of `{element_type}` cannot be interleaved")
            }
            other if !matches!(other, 0 | 16 | 32) => format!("the interleave is 0, 16 or 32, not {other}"),
            _ if self.fills_with_nan && !element_type.is_float() => {
                format!("the type `{element_type}` has no NaN to fill with")
            }
            _ if element_type == TensorType::B4Padded && self.swizzle == Swizzle::Bytes128Atom64 => {
                format!("the type `{element_type}` cannot have a swizzle with atoms of 64 bytes")
            }
            _ => return Ok(()),
        })
    }

    fn check_im2col(&self, im2col: &Im2col) -> Checked {
        let is_wide = im2col.mode != Im2colMode::Whd;
        if is_wide && self.interleave != 0 {
            return Err("a wide im2col map cannot be interleaved".into());
        } else if is_wide
            && !matches!(self.swizzle, Swizzle::Bytes64 | Swizzle::Bytes128 | Swizzle::Bytes128Atom32)
        {
            return Err("a wide im2col map needs the swizzle 64, 128 or `128_atom32`".into());
        }
        // The corners along all axes share 16 bits.
        let axes = im2col.mode.axes(self.dims.len());
        let bound = 1 << (16 / axes - 1);
        for (name, corner) in [("lower", &im2col.lower), ("upper", &im2col.upper)] {
            length(name, corner.len(), axes)?;
            for (index, &offset) in corner.iter().enumerate() {
                within(name, index, offset.into(), -bound..=bound - 1)?;
            }
        }
        let width =
            |axis: usize| self.dims[axis + 1] as i64 + i64::from(im2col.upper[axis] - im2col.lower[axis]);
        match (0..axes).find(|&axis| width(axis) < 1) {
            Some(axis) => Err(format!("no pixel lies between `lower[{axis}]` and `upper[{axis}]`")),
            None => Ok(()),
        }
    }
}

fn length(name: &str, given: usize, wanted: usize) -> Checked {
    if given == wanted {
        Ok(())
    } else {
        Err(format!("`{name}` needs {}, not {given}", counted(wanted, "number")))
    }
}

fn within(name: &str, index: usize, value: i64, range: RangeInclusive<i64>) -> Checked {
    if range.contains(&value) {
        return Ok(());
    }
    Err(format!("`{name}[{index}]` is {value}, and must be from {} to {}", range.start(), range.end()))
}
