//! What a form takes as each operand.

use super::{
    OperandName, TYPES, Type, TypeKind,
    condition::{Condition, Number, SlotValues},
};

named_enum! {
    /// What an instruction does with the registers of an operand. An address is always read.
    pub enum Role {
        /// It reads them.
        Read = "read",
        /// It writes them.
        Write = "write",
        /// It reads them and writes them.
        Update = "read-write",
    }
}

impl Role {
    /// What happens to the operand: `read`, `written` or `updated`.
    pub fn participle(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "written",
            Self::Update => "updated",
        }
    }
}

/// A named place for an operand.
#[derive(Debug)]
pub struct OperandSlot {
    pub(crate) name: &'static str,
    pub(crate) id: OperandName,
    pub(crate) place: OperandPosition,
    pub(crate) is_optional: bool,
    /// The first whose condition holds applies. The last always holds.
    pub(crate) variants: &'static [Variant],
}

impl OperandSlot {
    /// Its name in the form's syntax.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Its name as an enum.
    pub fn id(&self) -> OperandName {
        self.id
    }

    /// Whether it may be left out.
    pub fn is_optional(&self) -> bool {
        self.is_optional
    }

    pub(crate) fn variant(&self, facts: &SlotValues) -> &'static Variant {
        let (usual, special) =
            (&self.variants[self.variants.len() - 1], &self.variants[..self.variants.len() - 1]);
        special.iter().find(|variant| variant.when.holds(facts)).unwrap_or(usual)
    }
}

/// Where an operand stands: by itself, or in a pair or tuple.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OperandPosition {
    Alone,
    /// The `p` of `d|p`.
    AfterBar,
    /// The `a` of `[a, b, c]`.
    TupleBase,
    TupleElement,
}

/// One `NAME = …` line of an operand.
#[derive(Debug)]
pub(crate) struct Variant {
    pub when: &'static Condition,
    pub role: Role,
    /// Alternatives.
    pub shapes: &'static [Shape],
}

#[derive(Debug)]
pub(crate) enum Shape {
    Scalar(&'static Scalar),
    Vector {
        length: &'static Number,
        elements: &'static [Shape],
        /// Whether a single element needs no braces.
        may_be_bare: bool,
    },
    /// `[base+offset]`. The scalar describes a register as its base.
    Address(&'static Spaces, &'static Scalar),
    /// A variable's name, for its address.
    Variable(&'static Spaces, &'static Scalar),
    /// A texture, sampler or surface variable, with an index into `TYPES`.
    Opaque(u8),
    Sink,
    Label,
    BranchTargets,
    Function,
    /// The label of a `.callprototype` or `.calltargets`, or a table of functions.
    Prototype,
    List,
}

impl Shape {
    /// Whether `ptxas` takes it although the manual does not.
    pub fn is_odd(&self) -> bool {
        match *self {
            Self::Scalar(details) | Self::Address(_, details) | Self::Variable(_, details) => {
                details.flags.has(Flags::ODD)
            }
            Self::Vector { elements, .. } => elements[0].is_odd(),
            _ => false,
        }
    }

    /// The type of a scalar, or of a vector's elements. `None` if any will do, or it has none.
    pub fn value_type(&self, facts: &SlotValues) -> Option<&'static Type> {
        match self {
            Self::Scalar(scalar) => scalar.type_of.resolve(facts),
            Self::Vector { elements, .. } => elements.iter().find_map(|element| element.value_type(facts)),
            _ => None,
        }
    }

    /// Whether it names a place in the code, as opposed to data.
    pub fn is_code(&self) -> bool {
        matches!(self, Self::Label | Self::BranchTargets | Self::Function | Self::Prototype)
    }
}

/// The state spaces in which a named variable may be.
#[derive(Debug)]
pub(crate) struct Spaces {
    pub slot: Option<u8>,
    /// For when there is no slot, or it is empty.
    pub otherwise: &'static [&'static str],
}

#[derive(Debug)]
pub(crate) struct Scalar {
    pub type_of: TypeOf,
    pub flags: Flags,
    /// Patterns for the selector of a video operand, in which `H` and `B` stand for digits.
    pub selectors: &'static [&'static str],
    /// If there are any, a constant must be in one.
    pub ranges: &'static [ValueRange],
}

#[derive(Debug)]
pub(crate) struct ValueRange {
    pub low: Number,
    pub high: Number,
    pub step: u32,
}

/// `docs/isa.md` says what each means.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Flags(u16);

impl Flags {
    pub const NONE: Self = Self(0);
    pub const REGISTER: Self = Self(1);
    pub const CONSTANT: Self = Self(1 << 1);
    pub const WIDER: Self = Self(1 << 2);
    pub const EXACT: Self = Self(1 << 3);
    pub const SPECIAL: Self = Self(1 << 4);
    pub const MINUS: Self = Self(1 << 5);
    pub const LAX: Self = Self(1 << 6);
    pub const UNIFIED: Self = Self(1 << 7);
    pub const ABSOLUTE: Self = Self(1 << 8);
    pub const BARE: Self = Self(1 << 9);
    pub const SELECTED: Self = Self(1 << 10);
    pub const INDEXED: Self = Self(1 << 11);
    pub const ODD: Self = Self(1 << 12);
    pub const STRICT: Self = Self(1 << 13);

    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

#[derive(Debug)]
pub(crate) enum TypeOf {
    Any,
    /// An index into `TYPES`.
    Fixed(u8),
    Slot(u8),
    /// Of the same kind, and twice the size.
    Wide(&'static TypeOf),
    Bits(&'static Number),
}

impl TypeOf {
    /// `None` if any type will do.
    pub fn resolve(&self, facts: &SlotValues) -> Option<&'static Type> {
        match *self {
            Self::Any => None,
            Self::Fixed(index) => Some(&TYPES[usize::from(index)]),
            Self::Slot(slot) => facts.modifier(slot).as_type(),
            Self::Wide(narrow) => {
                narrow.resolve(facts).and_then(|narrow| Type::of(narrow.holds, 2 * narrow.bits))
            }
            Self::Bits(bits) => Type::of(TypeKind::Bits, bits.value(facts).try_into().ok()?),
        }
    }
}
