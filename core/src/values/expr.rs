//! What an expression is made of, and what each operator means.

use crate::{flow::ValueId, isa::typed::StateSpace, lanes::low_bits};

/// One expression of a [`Values`](super::Values). Two that are built alike have the same id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ExprId(pub(super) u32);

impl ExprId {
    /// Its place among the function's expressions, for a table of your own. Its parts come before it.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An integer of 1 to 64 [bits](super::Values::bits). Arithmetic wraps at that width, as it does in a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Expr<'a> {
    /// Its bits. It may be those of a floating-point number.
    Constant(u64),
    /// Something that the function does not compute, or not in a way that is followed.
    Input(Input),
    /// A constant plus multiples of other expressions, of which none is a sum or a constant.
    Sum {
        /// In the order of their ids.
        terms: &'a [Term],
        /// What is added to them.
        constant: u64,
    },
    /// An operator and its operands. They have one width, but for the amount of a shift.
    Binary(Operator, ExprId, ExprId),
    /// Every bit inverted.
    Not(ExprId),
    /// The second if the first is true, and otherwise the third.
    Select(ExprId, ExprId, ExprId),
    /// A narrower value, widened.
    Extend(Sign, ExprId),
    /// The low bits of a wider value.
    Truncate(ExprId),
    /// The value that the first has in another lane of the warp, which the second gives.
    AtLane(ExprId, ExprId),
}

impl Expr<'_> {
    /// The expressions directly inside it.
    pub fn parts(self) -> impl Iterator<Item = ExprId> {
        let (terms, others) = match self {
            Self::Constant(_) | Self::Input(_) => (&[][..], [None; 3]),
            Self::Sum { terms, .. } => (terms, [None; 3]),
            Self::Not(a) | Self::Extend(_, a) | Self::Truncate(a) => (&[][..], [Some(a), None, None]),
            Self::Binary(_, a, b) | Self::AtLane(a, b) => (&[][..], [Some(a), Some(b), None]),
            Self::Select(a, b, c) => (&[][..], [a, b, c].map(Some)),
        };
        terms.iter().map(|term| term.expr).chain(others.into_iter().flatten())
    }
}

/// One part of a [sum](Expr::Sum).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Term {
    /// What is multiplied.
    pub expr: ExprId,
    /// By how much. A negative factor is in two's complement, at the sum's width.
    pub factor: u64,
}

/// A leaf of an expression. An axis is 0 for x, 1 for y and 2 for z.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Input {
    /// `%tid`
    ThreadIndex(u8),
    /// `%ctaid`
    BlockIndex(u8),
    /// `%ntid`
    BlockSize(u8),
    /// `%nctaid`
    GridSize(u8),
    /// `%laneid`
    Lane,
    /// Another special register that is the same in the whole block, and does not change.
    Special {
        /// With its `%`.
        name: &'static str,
        /// If it has components.
        axis: Option<u8>,
    },
    /// What a parameter holds, or one field of it.
    Parameter {
        /// An index into [`Values::variables`](super::Values::variables).
        variable: u32,
        /// Bytes from the parameter's start.
        offset: u32,
    },
    /// The address of one of [`Values::variables`](super::Values::variables) in its own state space.
    Variable(u32),
    /// The generic address at which a state space starts.
    Window(StateSpace),
    /// How many rounds of a loop are complete, since it was last entered. It has the loop's index.
    Counter(u32),
    /// A number that goes round as a loop does, such as the stage of a pipeline.
    Cycle(Cycle),
    /// The low bits of what a register was last given at this definition: loaded data, a floating-point result, or
    /// anything else that is not followed.
    Unknown(ValueId),
}

/// `(counter + offset) / divisor % period`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Cycle {
    /// The loop whose [counter](Input::Counter) it follows.
    pub of_loop: u32,
    /// How many rounds it is ahead.
    pub offset: u8,
    /// For how many rounds it keeps each value.
    pub divisor: u8,
    /// How many values it has.
    pub period: u8,
}

impl Cycle {
    /// Its value in a round.
    pub fn at(self, counter: u64) -> u64 {
        counter.wrapping_add(self.offset.into()) / u64::from(self.divisor) % u64::from(self.period)
    }
}

/// How an operator reads its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sign {
    /// From zero upwards.
    Unsigned,
    /// In two's complement.
    Signed,
}

impl Sign {
    /// The number that some bits stand for.
    pub fn read(self, word: u64, bits: u32) -> i128 {
        match self {
            Self::Unsigned => word.into(),
            Self::Signed => ((word << (64 - bits)) as i64 >> (64 - bits)).into(),
        }
    }
}

/// An operator of two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Operator {
    /// The low half of the product. A product with a constant is a [sum](Expr::Sum).
    Mul,
    /// The high half of the product.
    MulHigh(Sign),
    /// The quotient, rounded towards zero.
    Div(Sign),
    /// The signed quotient, rounded up. Only trip counts have it.
    DivCeil,
    /// What [`Div`](Self::Div) leaves.
    Rem(Sign),
    /// The lesser.
    Min(Sign),
    /// The greater.
    Max(Sign),
    /// A shift left. By the width or more, it gives zero.
    Shl,
    /// A shift right. By the width or more, it leaves only the sign.
    Shr(Sign),
    /// Of each bit.
    And,
    /// Of each bit.
    Or,
    /// Of each bit.
    Xor,
    /// Equality, as one bit.
    Eq,
    /// Whether the first is less, as one bit.
    Less(Sign),
}

impl Operator {
    /// Its result for operands of a width. A division by zero has none.
    #[inline]
    pub fn apply(self, a: u64, b: u64, bits: u32) -> Option<u64> {
        let both = |sign: Sign| (sign.read(a, bits), sign.read(b, bits));
        let signed = |word| Sign::Signed.read(word, bits) as i64;
        let result = match self {
            Self::Div(_) | Self::DivCeil | Self::Rem(_) if b == 0 => return None,
            Self::Mul => a.wrapping_mul(b),
            Self::MulHigh(sign) => (both(sign).0.wrapping_mul(both(sign).1) >> bits) as u64,
            Self::Div(Sign::Unsigned) => a / b,
            Self::Rem(Sign::Unsigned) => a % b,
            Self::Div(Sign::Signed) => signed(a).wrapping_div(signed(b)) as u64,
            Self::Rem(Sign::Signed) => signed(a).wrapping_rem(signed(b)) as u64,
            Self::DivCeil => {
                let (a, b) = (signed(a), signed(b));
                let was_rounded_down = a.wrapping_rem(b) != 0 && (a < 0) == (b < 0);
                a.wrapping_div(b).wrapping_add(was_rounded_down.into()) as u64
            }
            Self::Min(sign) => both(sign).0.min(both(sign).1) as u64,
            Self::Max(sign) => both(sign).0.max(both(sign).1) as u64,
            Self::Shl => a.unbounded_shl(b.min(64) as u32),
            Self::Shr(sign) => (sign.read(a, bits) >> b.min(64)) as u64,
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Eq => (a == b).into(),
            Self::Less(sign) => (both(sign).0 < both(sign).1).into(),
        };
        Some(result & low_bits(bits))
    }

    pub(super) fn is_commutative(self) -> bool {
        use Operator::*;
        matches!(self, Mul | MulHigh(_) | Min(_) | Max(_) | And | Or | Xor | Eq)
    }
}

/// A set of the kinds of [`Input`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dependence(u8);

impl Dependence {
    /// The thread's index or lane.
    pub const THREAD: Self = Self(1);
    /// The block's index, the sizes of the launch, or another special register.
    pub const BLOCK: Self = Self(1 << 1);
    /// A parameter.
    pub const PARAMETER: Self = Self(1 << 2);
    /// Where a variable or a state space lies.
    pub const ADDRESS: Self = Self(1 << 3);
    /// The round of a loop.
    pub const COUNTER: Self = Self(1 << 4);
    /// An [unknown](Input::Unknown).
    pub const UNKNOWN: Self = Self(1 << 5);
    /// An unknown that one round of a loop hands to the next.
    pub(super) const CARRIED: Self = Self(1 << 6);

    /// Every kind.
    pub const ANY: Self = Self(u8::MAX);

    /// All that is in either.
    #[must_use]
    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether they have anything in common.
    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}
