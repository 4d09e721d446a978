//! Building an expression again, with something else in the place of some inputs.

use hashbrown::HashMap;

use super::{Arena, sum::Linear};
use crate::values::{Dependence, Expr, ExprId, Sign};

/// Replacements for inputs, and all that has been built from them so far.
pub(in crate::values) struct Substitution {
    /// An expression without this has nothing to replace.
    concerns: Dependence,
    done: HashMap<ExprId, Option<ExprId>>,
}

impl Substitution {
    pub fn new(concerns: Dependence) -> Self {
        Self { concerns, done: HashMap::new() }
    }

    /// They have the same width.
    pub fn replace(&mut self, old: ExprId, new: ExprId) {
        self.done.insert(old, Some(new));
    }

    /// `None` if the result would be too large.
    pub fn apply(&mut self, arena: &mut Arena, id: ExprId) -> Option<ExprId> {
        if !arena.dependence(id).has(self.concerns) {
            return Some(id);
        }
        if let Some(&known) = self.done.get(&id) {
            return known;
        }
        let new = self.rebuild(arena, id).filter(|&new| arena.is_within_limit(new));
        let is_choice = |id| matches!(arena.expr(id), Expr::Select(..) | Expr::Binary(..));
        let new = new.filter(|&new| is_choice(new)).and_then(|new| arena.as_other_cycle(new)).or(new);
        self.done.insert(id, new);
        new
    }

    fn rebuild(&mut self, arena: &mut Arena, id: ExprId) -> Option<ExprId> {
        let bits = arena.bits(id);
        Some(match arena.expr(id) {
            Expr::Constant(_) | Expr::Input(_) => id,
            Expr::Sum { .. } => {
                let (old, mut sum) = (arena.linear(id), Linear::zero(bits));
                sum.add_constant(old.constant);
                for term in old.terms {
                    let new = self.apply(arena, term.expr)?;
                    sum.add(arena, new, term.factor);
                }
                arena.sum(sum)
            }
            Expr::Binary(operator, a, b) => {
                let (a, b) = (self.apply(arena, a)?, self.apply(arena, b)?);
                arena.binary(operator, a, b)
            }
            Expr::Not(a) => self.apply(arena, a).map(|a| arena.not(a))?,
            Expr::Select(condition, a, b) => {
                let (condition, a, b) =
                    (self.apply(arena, condition)?, self.apply(arena, a)?, self.apply(arena, b)?);
                arena.select(condition, a, b)
            }
            Expr::Extend(sign, a) => self.apply(arena, a).map(|a| arena.resize(a, sign, bits))?,
            Expr::Truncate(a) => self.apply(arena, a).map(|a| arena.resize(a, Sign::Unsigned, bits))?,
            Expr::AtLane(a, lane) => {
                let (a, lane) = (self.apply(arena, a)?, self.apply(arena, lane)?);
                arena.at_lane(a, lane)
            }
        })
    }
}

impl Arena {
    /// Whether a test holds of each input that has some dependence. A shared one is tested each time.
    pub fn all_inputs(&self, id: ExprId, concerns: Dependence, test: &mut dyn FnMut(ExprId) -> bool) -> bool {
        match self.expr(id) {
            _ if !self.dependence(id).has(concerns) => true,
            Expr::Input(_) => test(id),
            expr => expr.parts().all(|part| self.all_inputs(part, concerns, test)),
        }
    }
}
