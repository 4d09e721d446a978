//! The types of C++ that values get.

use alloc::{format, string::String};
use core::fmt;

use crate::isa::{Type, TypeKind};

/// How bits are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Unsigned,
    Signed,
    Float,
}

/// A number, a vector of numbers, or a pointer to either. A `bool` is an unsigned number of one bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Ty {
    pub kind: Kind,
    pub bits: u8,
    pub lanes: u8,
    pub is_pointer: bool,
}

impl Ty {
    pub const BOOL: Self = Self::unsigned(1);
    pub const BYTE: Self = Self::unsigned(8);
    pub const INT: Self = Self::new(Kind::Signed, 32);
    pub const UNSIGNED: Self = Self::unsigned(32);

    pub const fn new(kind: Kind, bits: u8) -> Self {
        let kind = match (kind, bits) {
            (Kind::Float, 32 | 64) | (Kind::Signed, 8..=64) => kind,
            _ => Kind::Unsigned,
        };
        Self { kind, bits, lanes: 1, is_pointer: false }
    }

    pub const fn unsigned(bits: u8) -> Self {
        Self::new(Kind::Unsigned, bits)
    }

    /// What holds a value of PTX. Halves, packed values and handles are unsigned integers.
    pub fn of(value_type: &Type) -> Self {
        let bits = value_type.bits().clamp(8, 128).next_power_of_two() as u8;
        match value_type.holds {
            TypeKind::Predicate => Self::BOOL,
            TypeKind::Opaque => Self::unsigned(64),
            TypeKind::Signed => Self::new(Kind::Signed, bits),
            TypeKind::Float => Self::new(Kind::Float, bits),
            _ => Self::unsigned(bits),
        }
    }

    pub fn pointer(self) -> Self {
        Self { is_pointer: true, ..self }
    }

    pub fn pointee(self) -> Self {
        Self { is_pointer: false, ..self }
    }

    pub fn is_float(self) -> bool {
        self.kind == Kind::Float && !self.is_pointer
    }

    pub fn is_signed(self) -> bool {
        self.kind == Kind::Signed
    }

    /// The size of a value, or of what a pointer points to.
    pub fn bytes(self) -> u64 {
        u64::from(self.bits.div_ceil(8)) * u64::from(self.lanes)
    }

    /// `float x` or `float *x`.
    pub fn declare(self, name: &str) -> String {
        format!("{self}{}{name}", if self.is_pointer { "" } else { " " })
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (scalar, vector) = match (self.kind, self.bits) {
            (Kind::Float, 32) => ("float", "float"),
            (Kind::Float, _) => ("double", "double"),
            (Kind::Signed, 8) => ("signed char", "char"),
            (Kind::Signed, 16) => ("short", "short"),
            (Kind::Signed, 32) => ("int", "int"),
            (Kind::Signed, _) => ("long long", "longlong"),
            (_, 1) => ("bool", "uchar"),
            (_, 8) => ("unsigned char", "uchar"),
            (_, 16) => ("unsigned short", "ushort"),
            (_, 32) => ("unsigned", "uint"),
            (_, 64) => ("unsigned long long", "ulonglong"),
            _ => ("unsigned __int128", "ulonglong"),
        };
        match self.lanes {
            1 => formatter.write_str(scalar)?,
            lanes => write!(formatter, "{vector}{lanes}")?,
        }
        formatter.write_str(if self.is_pointer { " *" } else { "" })
    }
}

/// The greatest unsigned number of so many bits, as far as 64 bits hold it.
pub(super) fn mask(bits: u8) -> u64 {
    crate::lanes::low_bits(bits.max(1).into())
}

/// The low bits of a value, read as signed.
pub(super) fn signed(value: u64, bits: u8) -> i64 {
    let unused = 64 - bits.clamp(1, 64);
    (value as i64) << unused >> unused
}
