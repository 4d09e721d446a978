//! What a target adds to the previous one. Targets such as `sm_90a` and `sm_100f` are compared with the plain
//! target of their number.

use ptxplore_core::isa::{self, Architecture, Class};

use super::instruction_doc::InstructionDoc;

pub enum TargetAddition {
    /// The instruction is new.
    Whole,
    /// It was there, and gets these forms, modifiers and combinations, as phrases.
    Parts(Vec<String>),
}

impl TargetAddition {
    /// What is new in an instruction that was there already.
    pub fn parts(&self) -> Option<String> {
        let Self::Parts(parts) = self else { return None };
        Some(format!("Gains {}", parts.join(" · ")))
    }
}

pub fn architectures() -> impl Iterator<Item = Architecture> {
    isa::targets().iter().filter_map(|target| Architecture::from_name(target.name()))
}

/// What the instruction gains in its forms of one class, or in all.
pub fn gain(
    target: Architecture,
    instruction: &InstructionDoc,
    class: Option<Class>,
) -> Option<TargetAddition> {
    if instruction.needs.is_added_by(target) {
        return Some(TargetAddition::Whole);
    }
    let mut parts = Vec::new();
    for form_doc in instruction
        .form_docs
        .iter()
        .filter(|form_doc| class.is_none_or(|class| form_doc.form.class() == class))
    {
        let new: Vec<_> = if form_doc.needs.is_added_by(target) {
            vec![format!("the form of `{}`", form_doc.instance)]
        } else {
            let modifiers = form_doc.slots.iter().flat_map(|slot| &slot.modifiers);
            let modifiers =
                modifiers.filter(|modifier| !modifier.has_warning && modifier.needs.is_added_by(target));
            let combinations =
                form_doc.combinations.iter().filter(|combination| combination.needs.is_added_by(target));
            modifiers
                .map(|modifier| format!("`{}`", modifier.text))
                .chain(combinations.map(|combination| combination.when.clone()))
                .collect()
        };
        for part in new {
            if !parts.contains(&part) {
                parts.push(part);
            }
        }
    }
    (!parts.is_empty()).then_some(TargetAddition::Parts(parts))
}
