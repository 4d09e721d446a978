//! Reading an instruction's types as integers and floats.

use super::{format::Float, int::Int};
use crate::{
    isa::{Resolved, SlotName},
    sim::support::{MALFORMED, Refusal},
};

/// Each method fails if the slot is empty, or holds a type of another kind.
pub(super) trait SlotTypes {
    fn int(&self, slot: SlotName) -> Result<Int, Refusal>;
    fn float(&self, slot: SlotName) -> Result<Float, Refusal>;
}

impl SlotTypes for Resolved<'_> {
    fn int(&self, slot: SlotName) -> Result<Int, Refusal> {
        self.modifier_in(slot).and_then(Int::of).ok_or(MALFORMED)
    }

    fn float(&self, slot: SlotName) -> Result<Float, Refusal> {
        self.modifier_in(slot).and_then(Float::of).ok_or(MALFORMED)
    }
}
