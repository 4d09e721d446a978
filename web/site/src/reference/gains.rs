//! What a target adds: to the one before it, or for `sm_90a` and `sm_100f` to the plain one of their number.

use ptxplore_core::isa::{self, Architecture, Class, Needs};

use super::Described;

pub enum Gain {
    /// The instruction is new.
    Whole,
    /// It was there, and gets these forms, modifiers and combinations, as phrases.
    Parts(Vec<String>),
}

impl Gain {
    /// What is new in an instruction that was there already.
    pub fn parts(&self) -> Option<String> {
        let Self::Parts(parts) = self else { return None };
        Some(format!("Gains {}", parts.join(" · ")))
    }
}

pub fn architectures() -> impl Iterator<Item = Architecture> {
    isa::targets().iter().filter_map(|target| Architecture::from_name(target.name()))
}

pub fn adds(target: Architecture, needs: &Needs) -> bool {
    match target.portable() {
        plain if plain == target => needs.targets.iter().any(|&(lowest, _)| lowest == target),
        plain => needs.allows(target) && !needs.allows(plain),
    }
}

/// Whether today's PTX has it for `target`.
pub fn has(target: Architecture, needs: &Needs) -> bool {
    needs.allows(target) && needs.removed.is_none_or(|(_, from)| !target.includes(from))
}

/// What the instruction gains in its forms of one class, or in all.
pub fn gain(target: Architecture, described: &Described, class: Option<Class>) -> Option<Gain> {
    if adds(target, &described.needs) {
        return Some(Gain::Whole);
    }
    let mut parts = Vec::new();
    for sheet in described.sheets.iter().filter(|sheet| class.is_none_or(|class| sheet.form.class() == class))
    {
        let new: Vec<_> = if adds(target, &sheet.needs) {
            vec![format!("the form of `{}`", sheet.instance)]
        } else {
            let modifiers = sheet.slots.iter().flat_map(|slot| &slot.modifiers);
            let modifiers = modifiers.filter(|modifier| !modifier.is_odd && adds(target, &modifier.needs));
            let combinations =
                sheet.combinations.iter().filter(|combination| adds(target, &combination.needs));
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
    (!parts.is_empty()).then_some(Gain::Parts(parts))
}
