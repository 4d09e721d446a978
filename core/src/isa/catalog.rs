//! Types, state spaces, targets, special registers and directives.

use super::{
    DIRECTIVES, Modifier, RegisterVariation, SPACES, SPECIAL_REGISTERS, TARGETS, TYPES,
    gate::{Gate, Needs},
};
use crate::syntax::Constant;

/// A named part of PTX that is not an instruction.
#[derive(Debug)]
pub struct Entry {
    pub(crate) name: &'static str,
    pub(crate) gates: &'static [Gate],
    #[cfg_attr(not(feature = "explain"), expect(dead_code, reason = "an index into the prose"))]
    pub(crate) prose: u16,
}

impl Entry {
    /// Its name as PTX writes it, with any `.` or `%`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The version and target that it needs.
    pub fn needs(&self) -> Needs {
        Needs::of(self.gates.iter())
    }
}

/// Every state space, with the sub-spaces such as `.shared::cluster`.
pub fn state_spaces() -> &'static [Entry] {
    &SPACES
}

/// Every architecture and option that `.target` takes.
pub fn targets() -> &'static [Entry] {
    &TARGETS
}

/// Every directive.
pub fn directives() -> &'static [Entry] {
    &DIRECTIVES
}

/// Every type, including those that only an instruction can name.
pub fn types() -> &'static [Type] {
    &TYPES
}

/// Every special register.
pub fn special_registers() -> &'static [SpecialRegister] {
    &SPECIAL_REGISTERS
}

/// Which registers and literals can stand for a value of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TypeKind {
    Bits,
    Unsigned,
    Signed,
    Float,
    /// Two 16-bit values, in a `.b32` or `.f16x2` register.
    Halves,
    /// Only an untyped register, as for `.bf16`.
    Raw,
    Predicate,
    Opaque,
}

/// A type, such as `.f32` or `.e4m3x2`.
#[derive(Debug)]
pub struct Type {
    pub(crate) entry: Entry,
    pub(crate) index: u8,
    pub(crate) bits: u16,
    pub(crate) holds: TypeKind,
    pub(crate) is_declarable: bool,
    pub(crate) noun: &'static str,
    #[cfg_attr(not(feature = "explain"), expect(dead_code, reason = "only explanations use it"))]
    pub(crate) plural: &'static str,
}

impl Type {
    /// The type with this name, which includes the dot.
    pub fn from_name(name: &str) -> Option<&'static Self> {
        TYPES.iter().find(|known| known.entry.name == name)
    }

    pub(crate) fn of(holds: TypeKind, bits: u16) -> Option<&'static Self> {
        TYPES.iter().find(|known| known.holds == holds && known.bits == bits)
    }

    /// Its name and needs.
    pub fn entry(&self) -> &Entry {
        &self.entry
    }

    /// Its name, with the dot.
    pub fn name(&self) -> &'static str {
        self.entry.name
    }

    /// The modifier that names it, to match on. `None` if no instruction takes it.
    pub fn modifier(&self) -> Option<Modifier> {
        Modifier::from_name(self.name())
    }

    /// The size of one value.
    pub fn bits(&self) -> u32 {
        self.bits.into()
    }

    /// Whether a variable can have this type.
    pub fn is_declarable(&self) -> bool {
        self.is_declarable
    }

    /// The bits of a constant as a value of this type. Those of an integer are not cut to its size.
    pub(crate) fn encode(&self, constant: Constant) -> Option<u64> {
        constant.encode(self.bits(), self.holds == TypeKind::Float)
    }

    /// Whether it is signed, unsigned or untyped bits.
    pub(crate) fn is_integer_or_bits(&self) -> bool {
        matches!(self.holds, TypeKind::Bits | TypeKind::Unsigned | TypeKind::Signed)
    }
}

impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl Eq for Type {}

/// A read-only register that the hardware provides, such as `%tid`.
#[derive(Debug)]
pub struct SpecialRegister {
    pub(crate) entry: Entry,
    pub(crate) type_index: u8,
    /// The narrowest type that old code may read it as.
    pub(crate) narrowest: u8,
    pub(crate) has_components: bool,
    pub(crate) variation: RegisterVariation,
    #[cfg_attr(not(feature = "explain"), expect(dead_code, reason = "only prose names it"))]
    pub(crate) in_cuda: Option<&'static str>,
}

impl SpecialRegister {
    /// The register with this name, which includes the `%` and no selector.
    pub fn from_name(name: &str) -> Option<&'static Self> {
        SPECIAL_REGISTERS.iter().find(|known| known.entry.name == name)
    }

    /// Its name and needs.
    pub fn entry(&self) -> &Entry {
        &self.entry
    }

    /// The type of its value, or of each component.
    pub fn value_type(&self) -> &'static Type {
        &TYPES[usize::from(self.type_index)]
    }

    /// Whether it is read as `.x`, `.y` and `.z`.
    pub fn has_components(&self) -> bool {
        self.has_components
    }

    /// How its value differs between the threads of a block.
    pub fn variation(&self) -> RegisterVariation {
        self.variation
    }
}
