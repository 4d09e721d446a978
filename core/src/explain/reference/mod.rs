//! All that the description says about an instruction, in words, for a page of reference.
//!
//! ```
//! use ptxplore_core::{explain::reference::Sheet, isa::Opcode};
//!
//! let sheet = Sheet::of(&Opcode::Mad.forms()[0]);
//! assert_eq!(sheet.instance, "mad.lo.s32");
//! assert!(sheet.restrictions.iter().any(|rule| rule == "With `.sat`, it needs `.hi` and `.s32`."));
//! ```

mod listing;
mod notes;
mod operands;
mod rules;
mod search;
mod slots;
mod wording;

use alloc::{format, string::String, vec::Vec};

pub use self::{
    listing::Listing,
    notes::{Example, Notes},
    operands::OperandSheet,
    rules::{Combination, Table},
    slots::{ModifierSheet, SlotSheet},
};
use self::{search::Search, slots::slot, wording::render};
use super::template::{Style, Subject};
use crate::isa::{Form, Needs};

/// One form, in full.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sheet {
    /// The form.
    pub form: &'static Form,
    /// The mnemonic of a usual instruction of this form.
    pub instance: String,
    /// What that instruction does, in a sentence.
    pub summary: String,
    /// The same as a formula, where one helps.
    pub formula: Option<String>,
    /// The lowest version and target that have any instruction of this form.
    pub needs: Needs,
    /// Its slots, in order.
    pub slots: Vec<SlotSheet>,
    /// Its operands, in order.
    pub operands: Vec<OperandSheet>,
    /// What cannot go together, a sentence each.
    pub restrictions: Vec<String>,
    /// The modifiers that only go together in certain ways.
    pub tables: Vec<Table>,
    /// The uses that need more than each of their modifiers does.
    pub combinations: Vec<Combination>,
    /// What `ptxas` takes with a warning from the checker, a sentence each.
    pub oddities: Vec<String>,
}

impl Sheet {
    /// Works out what there is to say about a form. It is slow enough to be worth keeping.
    pub fn of(form: &'static Form) -> Self {
        let any = Search::new(form, &[]);
        let needs = any.needs(None).unwrap_or_else(|| form.needs());
        let on_lowest = needs.targets.first().and_then(|&(target, _)| any.usual_for(target));
        let usual = on_lowest.or_else(|| any.usual()).unwrap_or_default();
        let prose = Subject::of_form(form, &usual).prose();
        let slots: Vec<_> = (0..form.slots.len()).map(|index| slot(form, index)).collect();
        let modifiers: String = (0..form.slots.len()).map(|index| usual.modifier(index as u8).name).collect();
        Self {
            form,
            instance: format!("{}{modifiers}", form.opcode.first_word()),
            summary: render(form, &usual, prose.says, Style::Sentence),
            formula: Some(render(form, &usual, prose.formula, Style::Formula))
                .filter(|text| !text.is_empty()),
            operands: operands::all(form, &usual),
            restrictions: rules::restrictions(form),
            tables: rules::tables(form),
            combinations: rules::combinations(form, &needs, &slots),
            oddities: rules::oddities(form),
            needs,
            slots,
        }
    }
}
