//! `if`, `else` and `?:`.

use alloc::vec::Vec;

use super::{Context, Statement, Structuring, ends_in_jump};
use crate::lift::{
    ir::{Form, Id, Move, Op},
    schedule::LARGEST_FOLDED,
};

/// From this depth on, a jump to the end of the function is a `return`, and not one more level.
const DEEP: usize = 3;

impl Structuring<'_> {
    pub fn branch(
        &mut self,
        block: usize,
        test: Id,
        context: Context,
        out: &mut Vec<Statement>,
    ) -> Option<usize> {
        let targets = [0, 1].map(|edge| self.body.blocks[block].edges[edge].to);
        let leaves = |to: usize| match self.is_inline(block, to) {
            true => self.body.blocks[to].edges.is_empty() && self.body.blocks[to].operations.len() <= 4,
            false => context.next != Some(to) || context.depth >= DEEP && self.only_returns(to),
        };
        // `if (…) break;` and the like, with the rest after it.
        let early = [0, 1]
            .into_iter()
            .find(|&edge| leaves(targets[edge]) && self.is_inline(block, targets[1 - edge]));
        if let Some(edge) = early {
            let then = self.arm(block, edge, Context { next: None, ..context });
            let test = if edge == 0 { test } else { self.body.negated(test) };
            out.push(Statement::If { test, then, otherwise: Vec::new(), block });
            return self.edge(block, 1 - edge, context, out);
        }

        let [mut then, mut otherwise] = [0, 1].map(|edge| self.arm(block, edge, context));
        let swaps = match (ends_in_jump(&then), ends_in_jump(&otherwise)) {
            _ if then.is_empty() || otherwise.is_empty() => then.is_empty(),
            (true, true) => otherwise.len() < then.len(),
            (false, false) if self.is_inline(block, targets[0]) == self.is_inline(block, targets[1]) => {
                targets[1] < targets[0]
            }
            (false, false) => self.is_inline(block, targets[1]),
            (_, other) => other,
        };
        let (mut test, mut inside) = (test, targets[0]);
        if swaps {
            (then, otherwise, test, inside) = (otherwise, then, self.body.negated(test), targets[1]);
        }
        if let Some(choice) = self.choice(test, &then, &otherwise, block) {
            out.push(Statement::Assign(choice));
            return None;
        }
        if self.is_inline(block, inside) && self.are_defaults(&otherwise, test, inside) {
            out.append(&mut otherwise);
        }
        let rest = if ends_in_jump(&then) { core::mem::take(&mut otherwise) } else { Vec::new() };
        if !then.is_empty() || !self.body.is_harmless(test) {
            out.push(Statement::If { test, then, otherwise, block });
        }
        out.extend(rest);
        None
    }

    /// `v = test ? a : b`, if that is all that the two arms do.
    fn choice(
        &mut self,
        test: Id,
        then: &[Statement],
        otherwise: &[Statement],
        block: usize,
    ) -> Option<Move> {
        let ([Statement::Assign(a)], [Statement::Assign(b)]) = (then, otherwise) else { return None };
        let body = &mut *self.body;
        // What is loaded or worked out comes first, and the default last.
        let swaps = body.constant(a.from).is_some() && body.constant(b.from).is_none();
        let (test, a, b) = if swaps { (body.negated(test), b, a) } else { (test, a, b) };
        let size = body.size(test) + body.size(a.from) + body.size(b.from);
        let is_plain = |id: Id| body[id].op != Op::Select || body[id].form != Form::Folded;
        (body[a.to].variable == body[b.to].variable && size <= 2 * LARGEST_FOLDED && is_plain(a.from))
            .then_some(())?;
        let from = body.push_folded(Op::Select, a.to, &[test, a.from, b.from]);
        body[from].joined = body.blocks[block]
            .instructions
            .iter()
            .copied()
            .chain(b.instruction)
            .chain(body[b.from].joined.clone())
            .collect();
        Some(Move { from, ..*a })
    }

    /// Whether an arm only gives variables constants, and can do that before the test.
    fn are_defaults(&self, arm: &[Statement], test: Id, other: usize) -> bool {
        let is_default = |it: &Move| {
            let is_needed =
                self.lifetimes.is_live_at(self.body[it.to].variable, other) || self.body.reads(test, it.to);
            self.body.constant(it.from).is_some() && !is_needed
        };
        // Moves on the way to the other arm could read what is not needed in it.
        self.places[other].has_no_moves
            && arm.iter().all(|statement| matches!(statement, Statement::Assign(it) if is_default(it)))
    }
}
