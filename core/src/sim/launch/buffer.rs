//! Global memory that a launch provides, and what it starts with.

use alloc::{boxed::Box, string::String, vec, vec::Vec};

use super::Member;
use crate::{
    sim::{ArrayFile, ElementType, Expected, effort::ELEMENTS_PER_EFFORT},
    task::Pace,
};

/// Random integers are below this, and below the buffer's length, so that they can serve as indices.
pub(in crate::sim) const RANDOM_INTEGERS: u64 = 256;

/// Random floats are whole quarters from -8 up to 8, which every float type holds exactly.
const RANDOM_QUARTERS: u64 = 64;

/// The elements that are filled before the task may yield.
const ELEMENTS_AT_ONCE: usize = 1024;

/// A named array in global memory.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Buffer {
    /// The name under which it is reported.
    pub name: String,
    /// The type of each element.
    pub element_type: ElementType,
    /// The number of elements.
    pub len: u64,
    /// Their initial values.
    pub fill: Fill,
    /// Pointers and tensor maps that replace some of those values, in the order of their offsets. A buffer that has
    /// any is of `u64`, and a tensor map in it names its memory with a pointer.
    pub stored: Vec<Member>,
    /// The extent along each dimension, outermost first, or none. It only says how elements are named and drawn.
    pub shape: Vec<u64>,
    /// What it should hold in the end.
    pub expected: Option<Box<Expected>>,
}

/// The contents of a [`Buffer`] at the start. Stored launches rely on these values never changing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fill {
    /// All zero.
    Zeros,
    /// 0, 1, 2, …, starting again where the type cannot count further.
    Ramp,
    /// Quarters from -8 up to 8, or integers from 0 that are below both 256 and the length.
    Random {
        /// The same seed gives the same values.
        seed: u32,
    },
    /// The bits of the first elements. The rest are zero.
    Values(Vec<u64>),
    /// The elements of an array, which gives the buffer its length.
    File(ArrayFile),
}

impl Buffer {
    /// A buffer of `len` elements.
    pub fn new(name: impl Into<String>, element_type: ElementType, len: u64, fill: Fill) -> Self {
        Self {
            name: name.into(),
            element_type,
            len,
            fill,
            stored: Vec::new(),
            shape: Vec::new(),
            expected: None,
        }
    }

    /// Its length in bytes, or `u64::MAX` if it is more than that.
    pub fn size(&self) -> u64 {
        self.len.saturating_mul(self.element_type.size() as u64)
    }

    /// Its contents at the start, little-endian, without what is [`stored`](Self::stored). It allocates all
    /// [`size`](Self::size) bytes.
    pub fn bytes(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.size() as usize];
        if self.fill != Fill::Zeros {
            self.write(0, &mut bytes);
        }
        bytes
    }

    /// Fills `bytes` with its initial contents.
    pub(in crate::sim) async fn write_all(&self, bytes: &mut [u8], pace: &Pace) {
        for (index, part) in bytes.chunks_mut(ELEMENTS_AT_ONCE * self.element_type.size()).enumerate() {
            self.write(index * ELEMENTS_AT_ONCE, part);
            pace.spend(ELEMENTS_AT_ONCE / ELEMENTS_PER_EFFORT).await;
        }
    }

    /// Writes the elements from the index `first` on.
    fn write(&self, first: usize, bytes: &mut [u8]) {
        let size = self.element_type.size();
        for (index, element) in (first..).zip(bytes.chunks_exact_mut(size)) {
            element.copy_from_slice(&self.element(index).to_le_bytes()[..size]);
        }
    }

    pub(super) fn element(&self, index: usize) -> u64 {
        let (element_type, counted) = (self.element_type, self.element_type.exact_integer_count());
        match self.fill {
            Fill::Zeros => 0,
            Fill::Ramp => element_type.encode((index as u64 % counted) as f64),
            Fill::Random { seed } if element_type.is_float() => {
                let quarters = (random(seed, index) % RANDOM_QUARTERS) as f64;
                element_type.encode((quarters - RANDOM_QUARTERS as f64 / 2.0) / 4.0)
            }
            Fill::Random { seed } => random(seed, index) % self.len.min(counted).min(RANDOM_INTEGERS),
            Fill::Values(ref values) => values.get(index).copied().unwrap_or(0),
            Fill::File(ref file) => file.array.as_ref().and_then(|it| it.get(index)).map_or(0, |it| it.bits),
        }
    }
}

/// One output of SplitMix64. It is written out because it is part of the stored format.
fn random(seed: u32, index: usize) -> u64 {
    let state = u64::from(seed).wrapping_add((index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let state = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let state = (state ^ state >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    state ^ state >> 31
}
