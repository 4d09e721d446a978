//! Which parts of a function's expressions get a name, so that none is long to read.

use alloc::{format, string::String, vec::Vec};

use hashbrown::HashMap;

use super::{Arena, Cycle, Dependence, Expr, ExprId, Input, Values, descriptors::Packed};
use crate::{
    paced::{filled, sort},
    task::Pace,
};

/// A part of so many words is named if several expressions have it, and one of so many more in any case.
const LONG_IF_SHARED: u16 = 10;
const LONG: u16 = 20;

#[derive(Clone, Debug, Default)]
pub(super) struct NamedParts {
    /// With the first instruction that needs each.
    names: HashMap<ExprId, (String, usize)>,
    cycles: HashMap<Cycle, (String, usize)>,
    /// How many cycles there are of each kind and offset.
    cycle_counts: HashMap<(bool, u8), usize>,
    /// For a sum with several terms that differ by thread, the sum of just those. Many addresses share one.
    stems: HashMap<ExprId, ExprId>,
    /// The loops that have a trip count, or a counter that something depends on, ascending. A loop that only waits has neither.
    counted_loops: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct Usage {
    /// How many expressions have it as a part, up to 2.
    users: u8,
    is_counted: bool,
    /// Its length as it is written, or 0 if that is not known yet.
    words: u16,
}

struct Chooser<'a> {
    arena: &'a mut Arena,
    parts: NamedParts,
    usage: Vec<Usage>,
}

impl NamedParts {
    pub async fn choose(values: &mut Values, pace: &Pace) {
        let mut roots = Vec::new();
        for instruction in 0..values.flow.instructions().len() {
            let results = values.ssa().results(instruction).map(|value| values.of_value(value));
            let offsets =
                values.places_in(instruction).iter().map(|place| place.index.unwrap_or(place.offset));
            let fields = values.packed_in(instruction).iter().flat_map(Packed::exprs);
            let all = fields.chain(offsets).chain(results).chain(values.condition(instruction));
            roots.extend(all.map(|root| (root, instruction)));
            pace.spend(1).await;
        }
        let usage = filled(Usage::default(), values.arena.len(), pace).await;
        let mut chooser = Chooser { arena: &mut values.arena, parts: Self::default(), usage };
        for &(root, _) in &roots {
            chooser.count(root);
            pace.spend(1).await;
        }
        for &(root, instruction) in &roots {
            chooser.measure(root, instruction);
            pace.spend(1).await;
        }
        let mut parts = chooser.parts;
        let has_count = |of_loop: &u32| values.loops[*of_loop as usize].trips.is_some();
        parts.counted_loops.extend((0..values.loops.len() as u32).filter(has_count));
        sort(&mut parts.counted_loops, pace).await;
        parts.counted_loops.dedup();
        values.parts = parts;
    }

    pub fn has_counter(&self, of_loop: usize) -> bool {
        self.counted_loops.binary_search(&(of_loop as u32)).is_ok()
    }

    /// What tells a loop's counter from the others, unless it is the only one.
    pub fn counter_number(&self, of_loop: usize) -> Option<usize> {
        match self.counted_loops.binary_search(&(of_loop as u32)) {
            Ok(index) => (self.counted_loops.len() > 1).then_some(index + 1),
            Err(_) => Some(self.counted_loops.len() + of_loop + 1),
        }
    }

    fn entry(&self, arena: &Arena, id: ExprId) -> Option<&(String, usize)> {
        match arena.expr(id) {
            Expr::Input(Input::Cycle(cycle)) => self.cycles.get(&cycle),
            _ => self.names.get(&id),
        }
    }

    pub fn name(&self, arena: &Arena, id: ExprId) -> Option<&str> {
        Some(&self.entry(arena, id)?.0)
    }

    /// The first instruction in the text that has a named part.
    pub fn first_use(&self, arena: &Arena, id: ExprId) -> Option<usize> {
        Some(self.entry(arena, id)?.1)
    }

    /// The named sum of those terms of a sum that differ by thread.
    pub fn named_stem(&self, sum: ExprId) -> Option<ExprId> {
        self.stems.get(&sum).copied().filter(|stem| self.names.contains_key(stem))
    }

    /// The parts of an expression, with a stem in the place of its terms.
    fn parts_of(&self, arena: &Arena, id: ExprId) -> Vec<ExprId> {
        let stem = matches!(arena.expr(id), Expr::Sum { terms: [_, _, ..], .. })
            .then(|| self.stems.get(&id).copied())
            .flatten();
        let is_own = |&part: &ExprId| stem.is_none() || !arena.dependence(part).has(Dependence::THREAD);
        arena.expr(id).parts().filter(is_own).chain(stem).map(|part| unextended(arena, part)).collect()
    }
}

/// Widening is not written, so it is no part of its own.
fn unextended(arena: &Arena, id: ExprId) -> ExprId {
    if let Expr::Extend(_, narrow) = arena.expr(id) { narrow } else { id }
}

impl Chooser<'_> {
    fn count(&mut self, id: ExprId) {
        let id = unextended(self.arena, id);
        if core::mem::replace(&mut self.usage[id.index()].is_counted, true)
            || self.arena.expr(id).parts().next().is_none()
        {
            return;
        }
        let by_thread = |arena: &Arena, part| arena.dependence(part).has(Dependence::THREAD);
        if let Expr::Sum { terms, .. } = self.arena.expr(id)
            && terms.iter().filter(|term| by_thread(self.arena, term.expr)).count() > 1
        {
            let stem = self.arena.linear(id).take(|term| by_thread(self.arena, term.expr));
            let stem = self.arena.sum(stem);
            self.usage.resize(self.arena.len(), Usage::default());
            self.parts.stems.extend((stem != id).then_some((id, stem)));
        }
        for part in self.parts.parts_of(self.arena, id) {
            self.usage[part.index()].users = 2.min(self.usage[part.index()].users + 1);
            self.count(part);
        }
    }

    /// The words that an expression takes inside another. On the way it names what is long.
    fn measure(&mut self, id: ExprId, instruction: usize) -> u16 {
        let id = unextended(self.arena, id);
        let Usage { users, words, .. } = self.usage[id.index()];
        if words > 0 {
            return words;
        }
        let own = match self.arena.expr(id) {
            Expr::Sum { terms, constant } => {
                let is_own = |part| {
                    !self.parts.stems.contains_key(&id)
                        || !self.arena.dependence(part).has(Dependence::THREAD)
                };
                terms.iter().filter(|term| term.factor != 1 && is_own(term.expr)).count() as u16
                    + u16::from(constant != 0)
            }
            Expr::Input(Input::Cycle(cycle)) => {
                self.name_cycle(cycle, instruction);
                self.parts.counted_loops.push(cycle.of_loop);
                1
            }
            Expr::Input(Input::Counter(of_loop)) => {
                self.parts.counted_loops.push(of_loop);
                1
            }
            Expr::Constant(_) | Expr::Input(_) => return 1,
            Expr::Binary(..) | Expr::Not(_) => 0,
            _ => 1,
        };
        let parts = self.parts.parts_of(self.arena, id);
        let mut words =
            parts.into_iter().fold(own, |words, part| words.saturating_add(self.measure(part, instruction)));
        if words >= LONG_IF_SHARED && users > 1 || words >= LONG && users > 0 {
            self.parts.names.insert(id, (format!("t{}", self.parts.names.len() + 1), instruction));
            words = 1;
        }
        self.usage[id.index()].words = words;
        words
    }

    fn name_cycle(&mut self, cycle: Cycle, instruction: usize) {
        let NamedParts { cycles, cycle_counts, .. } = &mut self.parts;
        cycles.entry(cycle).or_insert_with(|| {
            let (is_phase, offset) = (cycle.divisor > 1, cycle.offset);
            let count = *cycle_counts.entry((is_phase, offset)).and_modify(|count| *count += 1).or_insert(1);
            let mut name = String::from(if is_phase { "phase" } else { "stage" });
            name.extend((offset > 0).then(|| format!("{offset}")));
            name.extend((count > 1).then(|| format!("_{count}")));
            (name, instruction)
        });
    }
}
