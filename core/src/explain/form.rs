//! Explanations of a form by itself, with its operands called by their names.

use alloc::string::String;

use super::template::{Style, Subject};
use crate::isa::{
    Form,
    condition::{Facts, Traits},
};

impl Form {
    /// One sentence on what it does, with the first modifier of each required slot.
    pub fn summary(&'static self) -> String {
        let subject = Subject { form: self, facts: &self.plainest(), resolved: None };
        subject.render(subject.prose().says, Style::Sentence)
    }

    /// What `modifier` means in the slot with this name, if the slot takes it.
    pub fn modifier_meaning(&'static self, slot: &str, modifier: &str) -> Option<String> {
        let (index, value) = self.slots.iter().enumerate().find_map(|(index, known)| {
            Some((index, known.modifiers().position(|name| name == modifier).filter(|_| known.name == slot)?))
        })?;
        let mut facts = self.plainest();
        facts.modifiers[index] = self.slots[index].values[value];
        let subject = Subject { form: self, facts: &facts, resolved: None };
        Some(subject.render(subject.modifier_prose(index as u8)?.meaning, Style::Sentence))
    }

    /// What the operand with this name is for.
    pub fn operand_meaning(&'static self, operand: &str) -> Option<String> {
        let index = self.operands.iter().position(|known| known.name == operand)?;
        let subject = Subject { form: self, facts: &self.plainest(), resolved: None };
        Some(subject.render(subject.prose().operands[index], Style::Sentence))
    }

    /// The form with nothing optional.
    fn plainest(&self) -> Facts {
        let mut facts = Facts::default();
        for (id, slot) in facts.modifiers.iter_mut().zip(self.slots).filter(|(_, slot)| !slot.is_optional) {
            *id = slot.values[0];
        }
        for (traits, _) in
            facts.operands.iter_mut().zip(self.operands).filter(|(_, operand)| !operand.is_optional)
        {
            *traits = Traits::PRESENT;
        }
        facts
    }
}
