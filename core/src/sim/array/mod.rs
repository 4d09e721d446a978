//! Arrays of numbers with a shape: what buffers are loaded from, compared with and drawn as.

mod compare;
mod heat_map;
mod npy;

use alloc::{
    format,
    string::{String, ToString},
    sync::Arc,
    vec::Vec,
};

pub use self::{
    compare::{Comparison, Expected, Mismatch, Tolerance},
    heat_map::{Cell, HeatMap},
};
use super::{Element, ElementType, lanes::from_bytes};

/// Numbers of one type, in row-major order. A copy shares them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Array {
    /// The type of each element.
    pub element_type: ElementType,
    /// The extent along each dimension, outermost first.
    pub shape: Vec<u64>,
    /// The elements, little-endian.
    pub bytes: Arc<Vec<u8>>,
}

/// An array that a launch names by its file. [`Launch::attach`](super::Launch::attach) supplies it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ArrayFile {
    /// The name in the launch.
    pub name: String,
    /// Its contents, once they are known.
    pub array: Option<Array>,
}

impl ArrayFile {
    /// A file that has yet to be read.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), array: None }
    }
}

impl Array {
    /// The whole elements in some memory. Unless `shape` has just that many, they form one row.
    pub fn new(element_type: ElementType, shape: &[u64], bytes: Arc<Vec<u8>>) -> Self {
        let len = (bytes.len() / element_type.size()) as u64;
        let fits = !shape.is_empty() && element_count(shape) == Some(len);
        Self { element_type, shape: if fits { shape.into() } else { [len].into() }, bytes }
    }

    /// Whether its bits are those of this type. NumPy has no `bfloat16`, so that is often saved as integers.
    pub(super) fn holds(&self, element_type: ElementType) -> bool {
        self.element_type == element_type
            || element_type == ElementType::Bf16
                && matches!(self.element_type, ElementType::U16 | ElementType::S16)
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.bytes.len() / self.element_type.size()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The element with this index in row-major order.
    pub fn get(&self, index: usize) -> Option<Element> {
        let size = self.element_type.size();
        let bytes = self.bytes.get(index.checked_mul(size)?..)?.get(..size)?;
        Some(Element { element_type: self.element_type, bits: from_bytes(bytes) })
    }

    /// An index in row-major order as one for each dimension: `[3, 14]`.
    pub fn subscript(&self, index: usize) -> String {
        subscript(&self.shape, index as u64)
    }
}

pub(super) fn element_count(shape: &[u64]) -> Option<u64> {
    shape.iter().try_fold(1u64, |count, &extent| count.checked_mul(extent))
}

pub(super) fn subscript(shape: &[u64], mut index: u64) -> String {
    let mut parts = Vec::new();
    for &extent in shape.iter().skip(1).rev() {
        parts.push((index % extent.max(1)).to_string());
        index /= extent.max(1);
    }
    parts.push(index.to_string());
    parts.reverse();
    format!("[{}]", parts.join(", "))
}

/// `64 × 32`
pub(super) fn shape_in_words(shape: &[u64]) -> String {
    shape.iter().map(u64::to_string).collect::<Vec<_>>().join(" × ")
}
