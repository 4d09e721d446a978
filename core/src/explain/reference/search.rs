//! A backtracking search for modifiers that satisfy a form's rules. It finds the version and target that a
//! modifier needs, even when those depend on other modifiers.

use alloc::vec::Vec;

use crate::{
    isa::{
        Architecture, Consequence, Form, MODIFIERS, Needs, Rule,
        condition::{Condition, OperandFlags, SlotValues},
        gate::Gate,
    },
    syntax::Version,
};

/// The modifiers to try first, most common first.
const COMMON_MODIFIERS: [&str; 14] = [
    ".m16n8k16",
    ".m16n16k16",
    ".f32",
    ".s32",
    ".u32",
    ".b32",
    ".f16",
    ".global",
    ".rn",
    ".add",
    ".gpu",
    ".2d",
    ".row",
    ".sync",
];

/// A search among the instructions of a form that meet some conditions. Rules about operands count as met.
pub(super) struct ModifierSearch<'c> {
    form: &'static Form,
    wanted: Vec<&'c Condition>,
    /// For each slot, what to try in it, in order.
    choices: Vec<Vec<u16>>,
    allows_warnings: bool,
}

impl<'c> ModifierSearch<'c> {
    pub fn new(form: &'static Form, wanted: &[&'c Condition]) -> Self {
        let rank = |&id: &u16| match MODIFIERS[usize::from(id)].name {
            "" => 0,
            name => {
                1 + COMMON_MODIFIERS
                    .iter()
                    .position(|&typical| typical == name)
                    .unwrap_or(COMMON_MODIFIERS.len())
            }
        };
        let choices = form.slots.iter().map(|slot| {
            let mut ids: Vec<_> =
                slot.is_optional.then_some(0).into_iter().chain(slot.values.iter().copied()).collect();
            ids.sort_by_key(rank);
            ids
        });
        let mut search =
            Self { form, wanted: wanted.into(), choices: choices.collect(), allows_warnings: false };
        search.allows_warnings = search.find(&|_| true).is_none();
        search
    }

    /// Whether every instruction that it can find gets a warning.
    pub fn has_warning(&self) -> bool {
        self.allows_warnings
    }

    /// A typical instruction, preferring one that has not been removed from PTX.
    pub fn typical(&self) -> Option<SlotValues> {
        self.find(&|gate| matches!(gate, Gate::Since(_))).or_else(|| self.find(&|_| true))
    }

    /// The same among those that `target` has.
    pub fn typical_for(&self, target: Architecture) -> Option<SlotValues> {
        self.find(&|gate| matches!(gate, Gate::Since(_)) && gate.first_version(Some(target)).is_some())
    }

    /// The lowest version and target for any of the instructions, with the extra gate `also`. `None` if there
    /// is no such instruction.
    pub fn needs(&self, also: Option<&Gate>) -> Option<Needs> {
        self.find(&|_| true)?;
        let always = self.form.rules.iter().filter(|rule| matches!(rule.when, Condition::All([])));
        let gates = always.filter_map(Rule::gate).chain(also);
        let first_version = |target| {
            let floor = Gate::first_version_of_all(gates.clone(), target)?;
            Some(self.first_version(target, floor)?.max(floor))
        };
        let needs = Needs::from_first_versions(first_version, gates.clone());
        Architecture::all()
            .any(|(target, _)| needs.allows(target) && first_version(target).is_some())
            .then_some(needs)
    }

    /// Looks for ever older instructions, down to `floor`.
    fn first_version(&self, target: Architecture, floor: Version) -> Option<Version> {
        let mut best: Option<Version> = None;
        while best.is_none_or(|best| best > floor) {
            let is_older = |gate: &Gate| {
                gate.first_version(Some(target)).is_some_and(|first| best.is_none_or(|best| first < best))
            };
            let Some(facts) = self.find(&is_older) else { break };
            let applying =
                self.form.rules.iter().filter(|rule| rule.when.given(&facts, u16::MAX) == Some(true));
            best = Gate::first_version_of_all(applying.filter_map(Rule::gate), target);
        }
        best
    }

    fn find(&self, admits: &dyn Fn(&Gate) -> bool) -> Option<SlotValues> {
        let mut facts = SlotValues::default();
        for (id, choices) in facts.modifiers.iter_mut().zip(&self.choices) {
            *id = choices[0];
        }
        for (traits, operand) in facts.operands.iter_mut().zip(self.form.operands) {
            *traits = if operand.is_optional { OperandFlags::default() } else { OperandFlags::PRESENT };
        }
        let constraint = |rule: &'static Rule| match &rule.then {
            Consequence::Require(needed, _) => Some((rule.when, *needed)),
            Consequence::Gate(gate) => (!admits(gate)).then_some((rule.when, &Condition::Any(&[]))),
            Consequence::Warn(_) => (!self.allows_warnings).then_some((rule.when, &Condition::Any(&[]))),
        };
        let mut constraints: Vec<_> =
            self.wanted.iter().map(|&wanted| (&Condition::All(&[]), wanted)).collect();
        for rule in self.form.rules {
            constraints.extend(constraint(rule));
        }
        self.backtrack(&constraints, facts, 0)
    }

    /// Tries every value for one slot of the first violated constraint, and recurses. The slots in
    /// `fixed_slots` do not change.
    fn backtrack(
        &self,
        constraints: &[(&Condition, &Condition)],
        mut facts: SlotValues,
        fixed_slots: u16,
    ) -> Option<SlotValues> {
        let broken = |slots| {
            constraints.iter().find(|(when, needed)| {
                when.given(&facts, slots) == Some(true) && needed.given(&facts, slots) == Some(false)
            })
        };
        if broken(fixed_slots).is_some() {
            return None;
        }
        let Some((when, needed)) = broken(u16::MAX) else { return Some(facts) };
        let slot = ((when.slots() | needed.slots()) & !fixed_slots).trailing_zeros() as usize;
        self.choices[slot].iter().find_map(|&id| {
            facts.modifiers[slot] = id;
            self.backtrack(constraints, facts, fixed_slots | 1 << slot)
        })
    }
}
