//! What the pages say about one instruction, worked out once.

use ptxplore_core::{
    explain::reference::{FormDoc, ModifierDoc},
    isa::{Class, Needs, Opcode},
};

/// An instruction with all its forms worked out.
pub struct InstructionDoc {
    pub opcode: Opcode,
    pub form_docs: Vec<FormDoc>,
    /// The least that any form needs.
    pub needs: Needs,
}

impl InstructionDoc {
    pub fn of(opcode: Opcode) -> Self {
        let form_docs: Vec<_> = opcode.forms().iter().map(FormDoc::of).collect();
        let needs = Needs::least_of(form_docs.iter().map(|form_doc| &form_doc.needs))
            .expect("an instruction has a form");
        Self { opcode, form_docs, needs }
    }

    pub fn has_class(&self, class: Class) -> bool {
        self.form_docs.iter().any(|form_doc| form_doc.form.class() == class)
    }

    /// The class of its first form.
    pub fn class(&self) -> Class {
        self.form_docs[0].form.class()
    }

    /// The modifiers of all forms, with repeats, except those that get a warning.
    pub fn modifiers(&self) -> impl Iterator<Item = &ModifierDoc> + Clone {
        let slots = self.form_docs.iter().flat_map(|form_doc| &form_doc.slots);
        slots.flat_map(|slot| &slot.modifiers).filter(|modifier| !modifier.has_warning)
    }
}
