//! What the pages say about one instruction, worked out once.

use ptxplore_core::{
    explain::reference::{ModifierSheet, Sheet},
    isa::{Class, Needs, Opcode},
};

/// An instruction with all its forms worked out.
pub struct InstructionDoc {
    pub opcode: Opcode,
    pub sheets: Vec<Sheet>,
    /// The least that any form needs.
    pub needs: Needs,
}

impl InstructionDoc {
    pub fn of(opcode: Opcode) -> Self {
        let sheets: Vec<_> = opcode.forms().iter().map(Sheet::of).collect();
        let needs =
            Needs::least_of(sheets.iter().map(|sheet| &sheet.needs)).expect("an instruction has a form");
        Self { opcode, sheets, needs }
    }

    pub fn has_class(&self, class: Class) -> bool {
        self.sheets.iter().any(|sheet| sheet.form.class() == class)
    }

    /// The class of its first form.
    pub fn class(&self) -> Class {
        self.sheets[0].form.class()
    }

    /// The modifiers of all forms, with repeats, except those that get a warning.
    pub fn modifiers(&self) -> impl Iterator<Item = &ModifierSheet> + Clone {
        let slots = self.sheets.iter().flat_map(|sheet| &sheet.slots);
        slots.flat_map(|slot| &slot.modifiers).filter(|modifier| !modifier.is_odd)
    }
}
