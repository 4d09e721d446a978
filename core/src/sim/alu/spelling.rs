//! Reading an instruction's types.

use super::{format::Float, int::Int};
use crate::{
    isa::{Resolved, ResolvedOperand, Type, operand::Shape},
    sim::support::{MALFORMED, Refusal},
};

/// What the families ask about an instruction.
pub(super) trait Spelling {
    fn int(&self, slot: &str) -> Result<Int, Refusal>;
    fn float(&self, slot: &str) -> Result<Float, Refusal>;
    fn scalar_type(&self, operand: &ResolvedOperand<'_>) -> Result<&'static Type, Refusal>;
}

impl Spelling for Resolved<'_> {
    fn int(&self, slot: &str) -> Result<Int, Refusal> {
        self.modifier(slot).and_then(Int::named).ok_or(MALFORMED)
    }

    fn float(&self, slot: &str) -> Result<Float, Refusal> {
        self.modifier(slot).and_then(Float::named).ok_or(MALFORMED)
    }

    fn scalar_type(&self, operand: &ResolvedOperand<'_>) -> Result<&'static Type, Refusal> {
        let of_shape = |shape: &Shape| match shape {
            Shape::Scalar(scalar) => scalar.type_of.resolve(self.facts()),
            _ => None,
        };
        operand.slot.variant(self.facts()).shapes.iter().find_map(of_shape).ok_or(MALFORMED)
    }
}
