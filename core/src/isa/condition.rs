//! Conditions and numbers over the modifiers and operands of one instruction.

use core::cmp::Ordering;

use super::{
    MODIFIERS,
    modifier::{ModifierInfo, first_number},
};

/// The most slots, and the most operands, that a form may have.
pub(crate) const MOST_PARTS: usize = 16;

/// The properties of an operand that conditions can test, as bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct OperandFlags(pub u16);

impl OperandFlags {
    pub const PRESENT: Self = Self(1);
    pub const CONST: Self = Self(2);
    pub const SINK: Self = Self(4);
    pub const MINUS: Self = Self(8);
    pub const SELECTED: Self = Self(16);
    pub const VECTOR: Self = Self(32);
    pub const ADDRESS: Self = Self(64);
    /// This and the next two need the declarations or a constant's value, so only prose may test them.
    #[cfg(feature = "explain")]
    pub const SPECIAL: Self = Self(128);
    #[cfg(feature = "explain")]
    pub const NAME: Self = Self(256);
    #[cfg(feature = "explain")]
    pub const KNOWN: Self = Self(512);
}

/// What conditions are evaluated on: the modifier in each slot of a form, and the shape of each operand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct SlotValues {
    /// The id of the modifier in each slot, or 0.
    pub modifiers: [u16; MOST_PARTS],
    pub operands: [OperandFlags; MOST_PARTS],
}

impl SlotValues {
    pub fn modifier(&self, slot: u8) -> &'static ModifierInfo {
        &MODIFIERS[usize::from(self.modifiers[usize::from(slot)])]
    }
}

#[derive(Debug)]
pub(crate) enum Condition {
    /// The slot holds one of these modifiers.
    Holds(u8, &'static [u16]),
    Same(u8, u8),
    Operand(u8, OperandFlags),
    Compare(&'static Number, Ordering, &'static Number),
    Not(&'static Condition),
    All(&'static [Condition]),
    Any(&'static [Condition]),
}

impl Condition {
    pub fn holds(&self, facts: &SlotValues) -> bool {
        self.holds_with(facts, &[])
    }

    /// The same for prose, which may also ask about the bits of each constant operand.
    pub fn holds_with(&self, facts: &SlotValues, constants: &[u64]) -> bool {
        match *self {
            Self::Holds(slot, values) => values.contains(&facts.modifiers[usize::from(slot)]),
            Self::Same(first, second) => {
                facts.modifiers[usize::from(first)] == facts.modifiers[usize::from(second)]
            }
            Self::Operand(operand, wanted) => facts.operands[usize::from(operand)].0 & wanted.0 != 0,
            Self::Compare(left, ordering, right) => {
                left.value_with(facts, constants).cmp(&right.value_with(facts, constants)) == ordering
            }
            Self::Not(inner) => !inner.holds_with(facts, constants),
            Self::All(parts) => parts.iter().all(|part| part.holds_with(facts, constants)),
            Self::Any(parts) => parts.iter().any(|part| part.holds_with(facts, constants)),
        }
    }

    /// Whether it holds however the empty slots and the operands are filled. `None` if that depends.
    #[cfg(feature = "explain")]
    pub fn so_far(&self, facts: &SlotValues) -> Option<bool> {
        let filled = (0..MOST_PARTS).filter(|&slot| facts.modifiers[slot] != 0);
        self.given(facts, filled.fold(0, |slots, slot| slots | 1 << slot))
    }

    /// Whether it holds whatever is in the operands, and in the slots outside the bits `known`.
    #[cfg(any(feature = "explain", feature = "sim"))]
    pub fn given(&self, facts: &SlotValues, known: u16) -> Option<bool> {
        let combined = |parts: &[Self], decisive: bool| {
            let mut outcome = Some(!decisive);
            for part in parts {
                match part.given(facts, known) {
                    Some(value) if value == decisive => return Some(decisive),
                    Some(_) => {}
                    None => outcome = None,
                }
            }
            outcome
        };
        match *self {
            Self::Operand(..) => None,
            Self::Not(inner) => inner.given(facts, known).map(|value| !value),
            Self::All(parts) => combined(parts, false),
            Self::Any(parts) => combined(parts, true),
            _ => (self.slots() & !known == 0).then(|| self.holds(facts)),
        }
    }

    /// The first operand that it asks about.
    pub fn first_operand(&self) -> Option<usize> {
        match *self {
            Self::Operand(operand, _) => Some(operand.into()),
            Self::Not(inner) => inner.first_operand(),
            Self::All(parts) | Self::Any(parts) => parts.iter().find_map(Self::first_operand),
            _ => None,
        }
    }

    /// The slots that it asks about, as bits.
    pub fn slots(&self) -> u16 {
        match *self {
            Self::Holds(slot, _) => 1 << slot,
            Self::Same(first, second) => 1 << first | 1 << second,
            Self::Operand(..) => 0,
            Self::Compare(left, _, right) => left.slots() | right.slots(),
            Self::Not(inner) => inner.slots(),
            Self::All(parts) | Self::Any(parts) => parts.iter().fold(0, |slots, part| slots | part.slots()),
        }
    }
}

#[derive(Debug)]
pub(crate) enum Number {
    Fixed(u32),
    /// The first number in a slot's modifier, as in `.v4` or `.3d`, or else 1.
    Count(u8),
    /// The bits of a slot's type.
    Size(u8),
    /// The number after a letter in a shape such as `.m16n8k32`.
    Dimension(u8, u8),
    Sum(&'static Number, &'static Number),
    Difference(&'static Number, &'static Number),
    Product(&'static Number, &'static Number),
    Quotient(&'static Number, &'static Number),
    Larger(&'static Number, &'static Number),
    /// The bits that are set in both.
    #[cfg_attr(not(feature = "explain"), expect(dead_code, reason = "only prose uses it"))]
    Masked(&'static Number, &'static Number),
    /// The bits of a constant operand, from a lowest to a highest.
    #[cfg_attr(not(feature = "explain"), expect(dead_code, reason = "only prose uses it"))]
    Field(u8, u8, u8),
}

impl Number {
    pub fn value(&self, facts: &SlotValues) -> i64 {
        self.value_with(facts, &[])
    }

    /// The same for prose, which may also ask about the bits of each constant operand.
    pub fn value_with(&self, facts: &SlotValues, constants: &[u64]) -> i64 {
        let value = |part: &Self| part.value_with(facts, constants);
        match *self {
            Self::Fixed(value) => value.into(),
            Self::Count(slot) => first_number(facts.modifier(slot).name).unwrap_or(1).into(),
            Self::Size(slot) => facts.modifier(slot).as_type().map_or(0, |of| of.bits.into()),
            Self::Dimension(slot, letter) => {
                facts.modifier(slot).dimension(letter.into()).unwrap_or(0).into()
            }
            Self::Sum(left, right) => value(left) + value(right),
            Self::Difference(left, right) => value(left) - value(right),
            Self::Product(left, right) => value(left) * value(right),
            Self::Quotient(left, right) => value(left).checked_div(value(right)).unwrap_or(0),
            Self::Larger(left, right) => value(left).max(value(right)),
            Self::Masked(left, right) => value(left) & value(right),
            Self::Field(operand, low, high) => {
                let bits = constants.get(usize::from(operand)).copied().unwrap_or(0);
                ((bits & u64::MAX >> (63 - high)) >> low) as i64
            }
        }
    }

    pub fn slots(&self) -> u16 {
        match *self {
            Self::Fixed(_) | Self::Field(..) => 0,
            Self::Count(slot) | Self::Size(slot) | Self::Dimension(slot, _) => 1 << slot,
            Self::Sum(left, right)
            | Self::Difference(left, right)
            | Self::Product(left, right)
            | Self::Quotient(left, right)
            | Self::Larger(left, right)
            | Self::Masked(left, right) => left.slots() | right.slots(),
        }
    }
}
