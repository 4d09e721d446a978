//! What a launch gives a kernel: parameters, their members, and the pointers that are stored in buffers.

use core::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use crate::{
    isa::{Modifier, Type},
    sim::ElementType,
};

/// Something that the kernel reads, and the guess must choose.
#[derive(Clone, Debug)]
pub(super) struct KernelInput {
    pub source: Source,
    pub own_type: ElementType,
    /// What is loaded or stored at the addresses made from it.
    pub pointee: Option<ElementType>,
    /// For a stored pointer, the inputs through which it is loaded.
    pub holders: InputSet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    /// A parameter, or a member of one.
    Parameter { position: usize, offset: u32 },
    /// The address of such a member, by which a tensor map is named.
    Address { position: usize, offset: u32 },
    /// What lies at an offset in each record of a buffer. With a stride of 0 there is one record.
    Stored { holder: usize, offset: u32, stride: u32 },
}

/// Some of a kernel's inputs, by index.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct InputSet(u128);

impl InputSet {
    pub const CAPACITY: usize = u128::BITS as usize;

    pub fn of(index: usize) -> Self {
        Self(1 << index)
    }

    pub fn has(self, index: usize) -> bool {
        index < Self::CAPACITY && self.0 >> index & 1 == 1
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Itself, or `other` if it is empty.
    pub fn or(self, other: Self) -> Self {
        if self.is_empty() { other } else { self }
    }

    pub fn members(self) -> impl Iterator<Item = usize> {
        (0..(u128::BITS - self.0.leading_zeros()) as usize).filter(move |&index| self.has(index))
    }
}

impl BitAnd for InputSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for InputSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Sub for InputSet {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl FromIterator<usize> for InputSet {
    fn from_iter<T: IntoIterator<Item = usize>>(indices: T) -> Self {
        indices.into_iter().fold(Self::default(), |all, index| all | Self::of(index))
    }
}

impl BitOrAssign for InputSet {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// How to show a PTX type. Packed types give their element, and untyped bits are unsigned.
pub(super) fn element_type(name: &str) -> Option<ElementType> {
    let unsigned = |bits| match bits {
        0..=8 => Some(ElementType::U8),
        16 => Some(ElementType::U16),
        64 => Some(ElementType::U64),
        _ => Some(ElementType::U32),
    };
    let element = name.trim_start_matches('.').trim_end_matches("x2");
    match Modifier::from_name(name) {
        Some(Modifier::Pred) => None,
        Some(Modifier::Tf32) => Some(ElementType::F32),
        _ => ElementType::from_name(element).or_else(|| unsigned(Type::from_name(name)?.bits())),
    }
}

/// A float says more than a signed integer of its width, and that more than an unsigned one.
pub(super) fn more_specific(known: ElementType, other: ElementType) -> ElementType {
    let is_better = if other.is_float() {
        other.size() <= known.size()
    } else {
        other.size() == known.size() && other > known
    };
    if is_better && !known.is_float() { other } else { known }
}
