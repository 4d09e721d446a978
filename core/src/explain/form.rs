//! The explanation of a form by itself, with its operands called by their names.

use alloc::string::String;

use super::template::{Subject, TextStyle};
use crate::isa::{
    Form,
    condition::{OperandFlags, SlotValues},
};

impl Form {
    /// One sentence on what it does, with the first modifier of each required slot.
    pub fn summary(&'static self) -> String {
        let facts = self.plainest();
        let subject = Subject::of_form(self, &facts);
        subject.render(subject.prose().says, TextStyle::Sentence)
    }

    /// The form with nothing optional.
    fn plainest(&self) -> SlotValues {
        let mut facts = SlotValues::default();
        for (id, slot) in facts.modifiers.iter_mut().zip(self.slots).filter(|(_, slot)| !slot.is_optional) {
            *id = slot.values[0];
        }
        for (traits, _) in
            facts.operands.iter_mut().zip(self.operands).filter(|(_, operand)| !operand.is_optional)
        {
            *traits = OperandFlags::PRESENT;
        }
        facts
    }
}
