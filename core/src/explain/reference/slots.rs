//! What each slot of a form takes.

use alloc::{string::String, vec::Vec};

use super::{search::ModifierSearch, wording::render};
use crate::{
    explain::template::{Subject, TextStyle},
    isa::{Form, Needs, Slot, condition::Condition},
};

/// The documentation of one modifier slot of a form.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SlotDoc {
    /// The slot.
    pub slot: &'static Slot,
    /// The modifiers that some instruction of the form can have in it.
    pub modifiers: Vec<ModifierDoc>,
}

/// The documentation of one modifier in a slot.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ModifierDoc {
    /// The modifier, with its dot.
    pub text: &'static str,
    /// What it means in this slot.
    pub meaning: String,
    /// The lowest version and target that have any instruction of the form with it, and with no warning.
    pub needs: Needs,
    /// Whether every instruction with it gets a warning.
    pub has_warning: bool,
}

pub(super) fn slot(form: &'static Form, index: usize) -> SlotDoc {
    let slot = &form.slots[index];
    let modifier = |value: &'static [u16]| {
        let with_it = Condition::Holds(index as u8, value);
        let search = ModifierSearch::new(form, &[&with_it]);
        let facts = search.typical()?;
        let meaning = Subject::of_form(form, &facts).modifier_prose(index as u8)?.meaning;
        Some(ModifierDoc {
            text: facts.modifier(index as u8).name,
            meaning: render(form, &facts, meaning, TextStyle::Sentence),
            needs: search.needs(None)?,
            has_warning: search.has_warning(),
        })
    };
    SlotDoc { slot, modifiers: slot.values.chunks(1).filter_map(modifier).collect() }
}
