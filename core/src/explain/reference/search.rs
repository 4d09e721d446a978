//! Finding modifiers that meet a form's rules. It tells what a modifier needs even where a table or a chain
//! of rules ties that to other modifiers.

use alloc::vec::Vec;

use crate::{
    isa::{
        Architecture, Form, MODIFIERS, Needs, Rule, Then,
        condition::{Condition, Facts, Traits},
        gate::Gate,
    },
    syntax::Version,
};

/// What people write most, the likeliest first.
const USUAL: [&str; 14] = [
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
pub(super) struct Search<'c> {
    form: &'static Form,
    wanted: Vec<&'c Condition>,
    /// For each slot, what to try in it, in order.
    choices: Vec<Vec<u16>>,
    allows_warnings: bool,
}

impl<'c> Search<'c> {
    pub fn new(form: &'static Form, wanted: &[&'c Condition]) -> Self {
        let rank = |&id: &u16| match MODIFIERS[usize::from(id)].name {
            "" => 0,
            name => 1 + USUAL.iter().position(|&usual| usual == name).unwrap_or(USUAL.len()),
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
    pub fn is_odd(&self) -> bool {
        self.allows_warnings
    }

    /// The plainest instruction, and one that is still in PTX if there is any.
    pub fn usual(&self) -> Option<Facts> {
        self.find(&|gate| matches!(gate, Gate::Since(_))).or_else(|| self.find(&|_| true))
    }

    /// The same among those that `target` has.
    pub fn usual_for(&self, target: Architecture) -> Option<Facts> {
        self.find(&|gate| matches!(gate, Gate::Since(_)) && gate.first_version(Some(target)).is_some())
    }

    /// The least that any of the instructions needs, with `also`. `None` if there is no such instruction.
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

    fn find(&self, admits: &dyn Fn(&Gate) -> bool) -> Option<Facts> {
        let mut facts = Facts::default();
        for (id, choices) in facts.modifiers.iter_mut().zip(&self.choices) {
            *id = choices[0];
        }
        for (traits, operand) in facts.operands.iter_mut().zip(self.form.operands) {
            *traits = if operand.is_optional { Traits::default() } else { Traits::PRESENT };
        }
        let demand = |rule: &'static Rule| match &rule.then {
            Then::Require(needed, _) => Some((rule.when, *needed)),
            Then::Gate(gate) => (!admits(gate)).then_some((rule.when, &Condition::Any(&[]))),
            Then::Warn(_) => (!self.allows_warnings).then_some((rule.when, &Condition::Any(&[]))),
        };
        let mut demands: Vec<_> = self.wanted.iter().map(|&wanted| (&Condition::All(&[]), wanted)).collect();
        for rule in self.form.rules {
            demands.extend(demand(rule));
        }
        self.mend(&demands, facts, 0)
    }

    /// Changes a slot of the first broken demand, in every way. The slots in `settled` stay as they are.
    fn mend(&self, demands: &[(&Condition, &Condition)], mut facts: Facts, settled: u16) -> Option<Facts> {
        let broken = |slots| {
            demands.iter().find(|(when, needed)| {
                when.given(&facts, slots) == Some(true) && needed.given(&facts, slots) == Some(false)
            })
        };
        if broken(settled).is_some() {
            return None;
        }
        let Some((when, needed)) = broken(u16::MAX) else { return Some(facts) };
        let slot = ((when.slots() | needed.slots()) & !settled).trailing_zeros() as usize;
        self.choices[slot].iter().find_map(|&id| {
            facts.modifiers[slot] = id;
            self.mend(demands, facts, settled | 1 << slot)
        })
    }
}
