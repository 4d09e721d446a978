//! Fitting an instruction's modifiers into the slots of a form.

use super::{Consequence, Form, MODIFIERS, Opcode, Rule, condition::SlotValues};

/// No instruction has more modifiers, even with repeats. The bound keeps the sets below in one word.
pub(crate) const MOST_MODIFIERS: usize = 32;

/// An assignment of the written modifiers to a form's slots, with what did not fit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Binding {
    pub form: &'static Form,
    pub facts: SlotValues,
    /// The slot of each modifier, in the order written.
    pub slot_of: [u8; MOST_MODIFIERS],
    /// The modifiers that found no slot, as bits.
    pub unplaced: u32,
    /// The modifiers that repeat an earlier one harmlessly, as bits.
    pub repeated: u32,
    /// The required slots that stayed empty, as bits.
    pub missing: u16,
}

impl Binding {
    /// `modifiers` are ids, at most [`MOST_MODIFIERS`] of them.
    pub fn new(form: &'static Form, modifiers: &[u16]) -> Self {
        let mut binding = Self {
            form,
            facts: SlotValues::default(),
            slot_of: [0; MOST_MODIFIERS],
            unplaced: 0,
            repeated: 0,
            missing: 0,
        };
        let mut next = 0;
        for (index, slot) in form.slots[..form.head.into()].iter().enumerate() {
            if let Some(&id) = modifiers.get(next).filter(|id| slot.values.contains(id)) {
                binding.fill(next, index, id);
                next += 1;
            }
        }
        for (position, &id) in modifiers.iter().enumerate().skip(next) {
            binding.place(position, id);
        }
        for (index, slot) in form.slots.iter().enumerate() {
            binding.missing |= u16::from(!slot.is_optional && binding.facts.modifiers[index] == 0) << index;
        }
        binding
    }

    fn fill(&mut self, position: usize, slot: usize, id: u16) {
        self.facts.modifiers[slot] = id;
        self.slot_of[position] = slot as u8;
    }

    /// Puts a modifier in the first empty slot that takes it and keeps its group in order.
    fn place(&mut self, position: usize, id: u16) {
        let (info, filled) = (&MODIFIERS[usize::from(id)], &self.facts.modifiers[..self.form.slots.len()]);
        let last_of_group = filled
            .iter()
            .rposition(|&other| info.group.keeps_order_with(MODIFIERS[usize::from(other)].group));
        let first = last_of_group.map_or(0, |last| last + 1).max(self.form.head.into());
        if let Some(slot) = (first..filled.len())
            .find(|&slot| filled[slot] == 0 && self.form.slots[slot].values.contains(&id))
        {
            self.fill(position, slot, id);
        } else if let Some(slot) = filled.iter().position(|&other| other == id).filter(|_| info.is_repeatable)
        {
            self.slot_of[position] = slot as u8;
            self.repeated |= 1 << position;
        } else {
            self.unplaced |= 1 << position;
        }
    }

    /// Whether the modifiers are right for the form, whatever the operands and the module's header.
    pub fn is_valid(&self) -> bool {
        self.unplaced == 0 && self.missing == 0 && self.broken_rule().is_none()
    }

    pub fn broken_rule(&self) -> Option<&'static Rule> {
        self.form.rules.iter().find(|rule| !rule.is_about_operands && rule.is_broken(&self.facts))
    }
}

impl Rule {
    pub fn is_broken(&self, facts: &SlotValues) -> bool {
        matches!(self.then, Consequence::Require(needed, _) if self.when.holds(facts) && !needed.holds(facts))
    }
}

/// The forms of every instruction that starts with `word`.
fn forms(word: &str, modifiers: &[u16]) -> impl Iterator<Item = &'static Form> + use<> {
    let opcodes = if modifiers.len() <= MOST_MODIFIERS { Opcode::starting_with(word) } else { &[] };
    opcodes.iter().flat_map(|opcode| opcode.forms())
}

/// The modifiers in every form of every instruction that starts with `word`.
pub(crate) fn bindings<'a>(word: &str, modifiers: &'a [u16]) -> impl Iterator<Item = Binding> + use<'a> {
    forms(word, modifiers).map(|form| Binding::new(form, modifiers))
}

/// The forms that take these modifiers.
pub(crate) fn valid_bindings<'a>(
    word: &str,
    modifiers: &'a [u16],
) -> impl Iterator<Item = Binding> + use<'a> {
    // Most forms lack one of their required modifiers, which is quicker to see than to bind.
    let has_required = |form: &&Form| {
        form.slots.iter().all(|slot| slot.is_optional || modifiers.iter().any(|id| slot.values.contains(id)))
    };
    forms(word, modifiers)
        .filter(has_required)
        .map(|form| Binding::new(form, modifiers))
        .filter(Binding::is_valid)
}
