//! A typed view of each instruction, generated from the instruction set's records.
//!
//! [`Resolved::typed`] gives a [`Typed`] to match on. Each variant holds a view, which only borrows the
//! [`Resolved`] and has a method for each modifier and operand.
//!
//! ```
//! use ptxplore_core::{Document, isa::{self, typed::{Semantics, StateSpace, Typed}}};
//!
//! let document = Document::parse("ld.acquire.gpu.global.v2.f32 {%f1, %f2}, [%rd1+8];");
//! let resolved = isa::resolve(document.instructions().next().unwrap()).unwrap();
//! let Typed::Ld(ld) = resolved.typed() else { panic!("it is a load") };
//! assert_eq!((ld.space(), ld.sem()), (Some(StateSpace::Global), Some(Semantics::Acquire)));
//! assert_eq!((ld.vec(), ld.value_type().bits()), (Some(2), 32));
//! assert_eq!(ld.address().base().unwrap().name(), "%rd1");
//! assert_eq!(ld.address().byte_offset(), Some(8));
//! assert!(!ld.has_mmio() && ld.cache_policy().is_none());
//! ```
//!
//! | In a form | Method | Gives |
//! |---|---|---|
//! | A fixed modifier, as `{.sat}` | `has_sat` | `bool` |
//! | A slot of types | `value_type` for `.type`, or `dtype`, `atype` and so on | [`Type`] |
//! | A slot of state spaces | `space`, or `dst_space` and `src_space` | [`StateSpace`] |
//! | A slot that counts, as `.vec` | `vec` | `u32` |
//! | A matrix's `.shape` | `shape` | [`MatrixShape`] |
//! | Any other slot, as `.sem` | `sem` | An enum, here [`Semantics`] |
//! | An address | `address` for `a` or `addr`, or else its name | [`MemoryOperand`] |
//! | An operand that must be a constant | Its name | [`Expression`] |
//! | A label or a prototype | Its name | [`Reference`] |
//! | Any other operand | Its name | [`Operand`] |
//!
//! The result is an `Option` unless every form of the instruction requires that part. No default is filled in.
//! Where the meaning of a part depends on other modifiers, its documentation gives the plainest case.
//!
//! Code that serves many instructions at once can ask a [`Resolved`] directly, with [`has`](Resolved::has),
//! [`modifier_in`](Resolved::modifier_in), [`modifier_as`](Resolved::modifier_as) and
//! [`operand_in`](Resolved::operand_in).

use super::{Modifier, Opcode, OperandName, Resolved, SlotName, Type};
use crate::syntax::ast::{Address, Element, Expression, Operand, Reference};

/// Declares [`Typed`], and a view for each of its variants.
macro_rules! views {
    ($(#[$doc:meta] $name:ident = $variant_doc:literal,)*) => {
        /// An instruction as its typed view. There is a variant for each [`Opcode`], of the same name.
        #[derive(Clone, Copy, Debug)]
        #[non_exhaustive]
        pub enum Typed<'r, 'a> {
            $(#[doc = $variant_doc] $name($name<'r, 'a>),)*
            /// Its operands do not fit its form: there are too few or too many, or one has the wrong shape.
            Malformed,
        }

        $(
            #[$doc]
            #[derive(Clone, Copy, Debug)]
            pub struct $name<'r, 'a>(#[allow(dead_code, reason = "some have no accessor")] &'r Resolved<'a>);
        )*

        impl<'a> Resolved<'a> {
            /// The view that has a typed method for each of its modifiers and operands.
            #[inline]
            pub fn typed(&self) -> Typed<'_, 'a> {
                if !self.operands_fit() {
                    return Typed::Malformed;
                }
                match self.opcode() {
                    $(Opcode::$name => Typed::$name($name(self)),)*
                }
            }
        }
    };
}

/// Declares an enum of some of the modifiers.
macro_rules! modifier_enum {
    (#[$doc:meta] $name:ident { $(#[$variant_doc:meta] $variant:ident,)* }) => {
        #[$doc]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[allow(non_camel_case_types, reason = "a `_` parts two numbers")]
        pub enum $name {
            $(#[$variant_doc] $variant,)*
        }

        impl FromModifier for $name {
            #[inline]
            fn from_modifier(modifier: Modifier) -> Option<Self> {
                match modifier {
                    $(Modifier::$variant => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }

        impl From<$name> for Modifier {
            #[inline]
            fn from(value: $name) -> Self {
                match value {
                    $($name::$variant => Self::$variant,)*
                }
            }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/typed.rs"));

/// A view exists only for an instruction that has all that its form requires, in the right shapes.
#[inline]
fn required<T>(part: Option<T>) -> T {
    part.expect("the form requires it")
}

/// What a modifier can be read as. See [`Resolved::modifier_as`].
pub trait FromModifier: Sized {
    /// `None` if the modifier is of another kind.
    fn from_modifier(modifier: Modifier) -> Option<Self>;
}

impl FromModifier for &'static Type {
    fn from_modifier(modifier: Modifier) -> Option<Self> {
        modifier.info().as_type()
    }
}

/// The first number in a modifier such as `.v4`, `.x2`, `.3d` or `.cta_group::2`.
impl FromModifier for u32 {
    fn from_modifier(modifier: Modifier) -> Option<Self> {
        super::modifier::first_number(modifier.name())
    }
}

impl StateSpace {
    /// The space without any `::` part: [`Shared`](Self::Shared) for `.shared::cta`.
    pub fn base(self) -> Self {
        match self {
            Self::Shared | Self::SharedCta | Self::SharedCluster => Self::Shared,
            Self::Param | Self::ParamEntry | Self::ParamFunc => Self::Param,
            Self::Const | Self::Global | Self::Local => self,
        }
    }
}

impl PermuteMode {
    /// The four ordinary selectors of `prmt` that a mode stands for. The low two bits of its operand pick one.
    pub fn patterns(self) -> [u16; 4] {
        match self {
            Self::F4e => [0x3210, 0x4321, 0x5432, 0x6543],
            Self::B4e => [0x5670, 0x6701, 0x7012, 0x0123],
            Self::Rc8 => [0x0000, 0x1111, 0x2222, 0x3333],
            Self::Ecl => [0x3210, 0x3211, 0x3222, 0x3333],
            Self::Ecr => [0x0000, 0x1110, 0x2210, 0x3210],
            Self::Rc16 => [0x1010, 0x3232, 0x1010, 0x3232],
        }
    }
}

/// The sizes in a modifier such as `.m16n8k32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MatrixShape {
    /// The rows of the result.
    pub m: u32,
    /// The columns of the result.
    pub n: u32,
    /// The columns of A and rows of B. The shape of a lone matrix, as for `ldmatrix`, has none.
    pub k: Option<u32>,
}

impl FromModifier for MatrixShape {
    fn from_modifier(modifier: Modifier) -> Option<Self> {
        let size = |letter| modifier.info().dimension(letter);
        Some(Self { m: size('m')?, n: size('n')?, k: size('k') })
    }
}

/// An operand that names a place in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryOperand<'a> {
    /// `[%rd1+4]`, `[table]` or `[256]`
    Address(Address<'a>),
    /// `table[%r1+1]`
    Element(Element<'a>),
    /// Anything else. In a few places, such as the bulk copies, `ptxas` takes `%rd1` for `[%rd1]`.
    Bare(Operand<'a>),
}

impl<'a> MemoryOperand<'a> {
    /// The register or variable that it starts from. An absolute address has none, nor has a bare sum.
    pub fn base(self) -> Option<Reference<'a>> {
        match self {
            Self::Address(address) => address.base(),
            Self::Element(element) => element.array(),
            Self::Bare(operand) => Reference::from_operand(operand),
        }
    }

    /// The bytes added to the base. `None` if they are not known, as for an element, whose size is in a declaration.
    pub fn byte_offset(self) -> Option<i64> {
        match self {
            Self::Address(address) => address.offset(),
            Self::Bare(Operand::Reference(_)) => Some(0),
            Self::Element(_) | Self::Bare(_) => None,
        }
    }
}

impl<'a> From<MemoryOperand<'a>> for Operand<'a> {
    fn from(operand: MemoryOperand<'a>) -> Self {
        match operand {
            MemoryOperand::Address(address) => Self::Address(address),
            MemoryOperand::Element(element) => Self::Element(element),
            MemoryOperand::Bare(operand) => operand,
        }
    }
}

/// What an operand can be read as. See [`Resolved::operand_as`].
pub trait FromOperand<'a>: Sized {
    /// `None` if the operand has another shape.
    fn from_operand(operand: Operand<'a>) -> Option<Self>;
}

impl<'a> FromOperand<'a> for Operand<'a> {
    fn from_operand(operand: Operand<'a>) -> Option<Self> {
        Some(operand)
    }
}

impl<'a> FromOperand<'a> for MemoryOperand<'a> {
    fn from_operand(operand: Operand<'a>) -> Option<Self> {
        Some(match operand {
            Operand::Address(address) => Self::Address(address),
            Operand::Element(element) => Self::Element(element),
            _ => Self::Bare(operand),
        })
    }
}

impl<'a> FromOperand<'a> for Expression<'a> {
    fn from_operand(operand: Operand<'a>) -> Option<Self> {
        Self::cast(operand.node())
    }
}

impl<'a> FromOperand<'a> for Reference<'a> {
    fn from_operand(operand: Operand<'a>) -> Option<Self> {
        Self::cast(operand.node())
    }
}
