//! What is known of a register's value without running the kernel.

use core::ops::{BitAnd, BitOr, BitOrAssign};

use crate::{sim::ElementType, syntax::ast::Reference};

/// Some of a kernel's inputs, by index.
#[derive(Clone, Copy, Debug, Default)]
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

impl BitOrAssign for InputSet {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// Which components of `%tid` and `%ctaid` play a part, as bits for x, y and z.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Axes {
    pub threads: u8,
    pub blocks: u8,
}

impl Axes {
    pub fn of(name: Reference<'_>) -> Self {
        let axis = [".x", ".y", ".z"].iter().position(|&axis| name.selector() == Some(axis));
        let bit = |register| axis.filter(|_| name.name() == register).map_or(0, |axis| 1 << axis);
        Self { threads: bit("%tid"), blocks: bit("%ctaid") }
    }

    pub fn is_empty(self) -> bool {
        self.threads | self.blocks == 0
    }
}

impl BitOrAssign for Axes {
    fn bitor_assign(&mut self, other: Self) {
        self.threads |= other.threads;
        self.blocks |= other.blocks;
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct AbstractValue {
    /// It may be one of these inputs, plus or minus something.
    pub bases: InputSet,
    pub depends_on: InputSet,
    /// These were multiplied by something that is not constant.
    pub factors: InputSet,
    /// It may be just what was loaded through one of these.
    pub loaded_through: InputSet,
    pub axes: Axes,
    /// It is the address of this parameter.
    pub place: Option<usize>,
    /// The type of the instruction that computed it.
    pub made_as: Option<ElementType>,
}

impl AbstractValue {
    /// What is known of a value that may be either.
    pub fn join(mut self, other: Self) -> Self {
        self.bases |= other.bases;
        self.depends_on |= other.depends_on;
        self.factors |= other.factors;
        self.loaded_through |= other.loaded_through;
        self.axes |= other.axes;
        // Floats come last among the types, and say the most.
        Self { place: self.place.or(other.place), made_as: self.made_as.max(other.made_as), ..self }
    }
}
