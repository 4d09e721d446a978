//! The contents of a reference page: everything that is known about an instruction form, as text.
//!
//! [`FormDoc::of`] describes one form. [`Opcode::notes`](crate::isa::Opcode::notes) and
//! [`Entry::notes`](crate::isa::Entry::notes) give examples and links. Text has code in backticks, and its
//! wording may change in any release.
//!
//! ```
//! use ptxplore_core::{explain::reference::FormDoc, isa::Opcode};
//!
//! let form_doc = FormDoc::of(&Opcode::Mad.forms()[0]);
//! assert_eq!(form_doc.instance, "mad.lo.s32");
//! assert!(form_doc.restrictions.iter().any(|rule| rule == "With `.sat`, it needs `.hi` and `.s32`."));
//! ```

mod example_module;
mod layouts;
mod notes;
mod operands;
mod rules;
mod search;
mod slots;
mod wording;

use alloc::{format, string::String, vec::Vec};

pub use self::{
    example_module::ExampleModule,
    layouts::{BitFieldDoc, LayoutDoc},
    notes::{Example, Notes},
    operands::OperandDoc,
    rules::{Combination, CombinationTable},
    slots::{ModifierDoc, SlotDoc},
};
use self::{search::ModifierSearch, slots::slot, wording::render};
use super::template::{Subject, TextStyle};
use crate::isa::{Form, Needs};

/// The documentation of one form of an instruction.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FormDoc {
    /// The form.
    pub form: &'static Form,
    /// The mnemonic of a typical instruction of this form, such as `mad.lo.s32`.
    pub instance: String,
    /// What that instruction does, in a sentence.
    pub summary: String,
    /// The same as a formula, where one helps.
    pub formula: Option<String>,
    /// The lowest version and target that have any instruction of this form.
    pub needs: Needs,
    /// Its slots, in order.
    pub slots: Vec<SlotDoc>,
    /// Its operands, in order.
    pub operands: Vec<OperandDoc>,
    /// The bit fields of those operands that pack several.
    pub layouts: Vec<LayoutDoc>,
    /// The rules on which modifiers and operands can be combined, a sentence each.
    pub restrictions: Vec<String>,
    /// Tables of the allowed combinations of modifiers.
    pub tables: Vec<CombinationTable>,
    /// The combinations that need a higher version or target than their modifiers do alone.
    pub combinations: Vec<Combination>,
    /// The uses that `ptxas` accepts and the checker warns about, a sentence each.
    pub warnings: Vec<String>,
}

impl FormDoc {
    /// Documents a form. This searches its rules for every modifier, so keep the result.
    pub fn of(form: &'static Form) -> Self {
        let any = ModifierSearch::new(form, &[]);
        let needs = any.needs(None).unwrap_or_else(|| form.needs());
        let on_lowest = needs.targets.first().and_then(|&(target, _)| any.typical_for(target));
        let typical = on_lowest.or_else(|| any.typical()).unwrap_or_default();
        let prose = Subject::of_form(form, &typical).prose();
        let slots: Vec<_> = (0..form.slots.len()).map(|index| slot(form, index)).collect();
        let modifiers: String =
            (0..form.slots.len()).map(|index| typical.modifier(index as u8).name).collect();
        Self {
            form,
            instance: format!("{}{modifiers}", form.opcode.first_word()),
            summary: render(form, &typical, prose.says, TextStyle::Sentence),
            formula: Some(render(form, &typical, prose.formula, TextStyle::Formula))
                .filter(|text| !text.is_empty()),
            operands: operands::all(form, &typical),
            layouts: layouts::all(form),
            restrictions: rules::restrictions(form),
            tables: rules::tables(form),
            combinations: rules::combinations(form, &needs, &slots),
            warnings: rules::warnings(form),
            needs,
            slots,
        }
    }
}
