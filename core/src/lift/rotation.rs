//! Compilers turn `for (…; c; …) …` into `if (c) do … while (c)`. This turns it back.

use alloc::vec::Vec;

use super::{
    coalesce::Lifetimes,
    ir::{Body, Edge, Exit, Form, Id, Op, Relation},
    ty::{Kind, mask, signed},
};
use crate::task::Pace;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Side {
    Value(Id),
    Number(i128),
}

/// A comparison of integers, written so that two which mean the same are mostly equal.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Claim {
    Less(Kind, Side, Side),
    AtMost(Kind, Side, Side),
    Differs(Side, Side),
    Known(bool),
}

/// A test with its negations applied.
#[derive(Clone, Copy)]
struct Comparison {
    relation: Relation,
    kind: Kind,
    sides: [Id; 2],
}

impl Comparison {
    /// What holds when a block takes one of its two edges.
    fn on(body: &Body, block: usize, edge: usize) -> Option<Self> {
        let test = body.blocks[block].value.filter(|_| body.blocks[block].exit == Exit::Branch)?;
        let is_not = body[test].op == Op::Not && body[test].form == Form::Folded;
        let test = &body[if is_not { body[test].operands[0] } else { test }];
        let (Op::Compare(relation, kind @ (Kind::Signed | Kind::Unsigned)), &[a, b]) =
            (test.op, &test.operands[..])
        else {
            return None;
        };
        let relation = if is_not == (edge == 0) { relation.negated() } else { relation };
        Some(Self { relation, kind, sides: [a, b] })
    }

    fn claim(self, body: &Body) -> Option<Claim> {
        use {Claim::*, Side::*};
        let (bits, is_order) = (body[self.sides[0]].bits, self.relation != Relation::NotEqual);
        let [a, b] = self.sides.map(|id| match body.constant(id) {
            Some(value) if self.kind == Kind::Signed && is_order => Number(signed(value, bits).into()),
            Some(value) => Number(value.into()),
            None => Value(id),
        });
        let (is_strict, a, b) = match self.relation {
            Relation::Equal => return None,
            Relation::NotEqual if matches!((a, b), (Number(_), Number(_))) => return Some(Known(a != b)),
            Relation::NotEqual => return Some(Differs(a.min(b), a.max(b))),
            Relation::Less => (true, a, b),
            Relation::LessOrEqual => (false, a, b),
            Relation::Greater => (true, b, a),
            Relation::GreaterOrEqual => (false, b, a),
        };
        let (a, b) = match (is_strict, a, b) {
            (true, ..) => (a, b),
            (_, Number(a), _) => (Number(a - 1), b),
            (_, _, Number(b)) => (a, Number(b + 1)),
            _ => return Some(AtMost(self.kind, a, b)),
        };
        Some(match (a, b) {
            (Number(a), Number(b)) => Known(a < b),
            (Number(0), _) if self.kind == Kind::Unsigned => Differs(b, a),
            _ => Less(self.kind, a, b),
        })
    }
}

pub(super) async fn undo(body: &mut Body, lifetimes: &Lifetimes, pace: &Pace) {
    let predecessors = body.predecessors();
    for header in 0..body.blocks.len() {
        if let (true, &[entry, latch]) = (body.blocks[header].is_header, &predecessors[header][..])
            && entry < header
        {
            test_first(body, lifetimes, &predecessors, [entry, header, latch]);
        }
        pace.spend(1).await;
    }
}

fn test_first(
    body: &mut Body,
    lifetimes: &Lifetimes,
    predecessors: &[Vec<usize>],
    blocks: [usize; 3],
) -> Option<()> {
    let [entry, header, latch] = blocks;
    let back = body.blocks[latch].edges.iter().position(|edge| edge.to == header && edge.moves.is_empty())?;
    let (last, test) = (Comparison::on(body, latch, back)?, body.blocks[latch].value?);
    let is_folded = |id: Id| {
        body[id].form == Form::Folded
            && (body[id].op != Op::Not || body[body[id].operands[0]].form == Form::Folded)
    };
    is_folded(test).then_some(())?;

    // One side is the counter's next value. The test is made on entry with its first.
    let phi_of = |next: Id| {
        let is_phi = |&it: &Id| {
            body[it].op == Op::Phi && body[it].block == header && body[it].operands.contains(&next)
        };
        body[next]
            .operands
            .iter()
            .copied()
            .find(is_phi)
            .filter(|&phi| body[phi].variable == body[next].variable)
    };
    let (side, phi) = (0..2).find_map(|side| Some((side, phi_of(last.sides[side])?)))?;
    let (next, bound) = (last.sides[side], last.sides[1 - side]);
    let mut first = last;
    first.sides[side] = body[phi].operands.iter().copied().find(|&operand| operand != next)?;
    let needed = first.claim(body)?;
    let is_by_one = body[next].op == Op::Add && body.constant(body[next].operands[1]) == Some(1);

    let (guard, inside) = match predecessors[entry][..] {
        [above] if body.blocks[entry].exit == Exit::Jump => (above, entry),
        _ => (entry, header),
    };
    let taken = body.blocks[guard].edges.iter().position(|edge| edge.to == inside)?;
    let given = Comparison::on(body, guard, taken).and_then(|it| it.claim(body));
    let counting_up = [Kind::Signed, Kind::Unsigned].into_iter().find_map(|kind| {
        let sides = [first.sides[side], bound];
        let claim = Comparison { relation: Relation::Less, kind, sides }.claim(body);
        (is_by_one && (claim == given || claim == Some(Claim::Known(true)))).then_some((kind, claim?))
    });
    let needed = match (counting_up, last.relation) {
        // Counting up by one from below a bound, `!=` is `<`.
        (Some((kind, claim)), Relation::NotEqual) => {
            let relation = if back == 0 { Relation::Less } else { Relation::GreaterOrEqual };
            body.blocks[latch].value =
                Some(body.push_folded(Op::Compare(relation, kind), test, &[next, bound]));
            body[next].is_exact = kind == Kind::Signed;
            claim
        }
        _ if needed == Claim::Known(true) || Some(needed) == given => {
            let is_below = last.relation == if side == 0 { Relation::Less } else { Relation::Greater };
            body[next].is_exact = is_by_one && is_below && last.kind == Kind::Signed
                || last.kind == Kind::Signed && is_below && stays_below(body, next, bound);
            needed
        }
        _ => return None,
    };
    body.blocks[header].is_tested_first = true;
    if Some(needed) == given {
        drop_guard(
            body,
            lifetimes,
            [guard, entry, header],
            taken,
            &body.blocks[latch].edges[1 - back].clone(),
        );
    }
    Some(())
}

/// Whether a constant step from below a constant bound cannot overflow.
fn stays_below(body: &Body, next: Id, bound: Id) -> bool {
    let step =
        body[next].operands.get(1).and_then(|&step| body.constant(step)).filter(|_| body[next].op == Op::Add);
    let reach = step.zip(body.constant(bound)).and_then(|(step, bound)| step.checked_add(bound));
    reach.is_some_and(|reach| reach <= mask(body[next].bits) >> 1)
}

/// Removes the test before a loop, if a loop of no rounds does the same as skipping it.
fn drop_guard(body: &mut Body, lifetimes: &Lifetimes, blocks: [usize; 3], taken: usize, exit: &Edge) {
    let [guard, entry, header] = blocks;
    let (skip, before) = (&body.blocks[guard].edges[1 - taken], &body.blocks[entry]);
    let Some(start) = before.edges.iter().find(|edge| edge.to == header) else { return };
    let is_live = |id: Id| lifetimes.is_live_at(body[id].variable, exit.to);
    let is_harmless = |id: Id| body[id].form == Form::Named || body.is_harmless(id);
    let statements = if entry == guard { &[][..] } else { &before.operations };
    let kept = Edge {
        to: exit.to,
        moves: start.moves.iter().copied().filter(|it| is_live(it.to)).collect(),
        cases: Vec::new(),
    };
    let moves = |edge: &Edge| {
        let mut pairs: Vec<_> = edge.moves.iter().map(|it| (body[it.to].variable, it.from)).collect();
        pairs.sort_unstable();
        pairs
    };
    let is_same = skip.to == exit.to && exit.moves.is_empty() && moves(skip) == moves(&kept);
    if is_same
        && (entry == guard || body.blocks[guard].edges[taken].moves.is_empty())
        && body.blocks[guard].value.is_some_and(is_harmless)
        && start.moves.iter().all(|it| is_harmless(it.from))
        && statements.iter().all(|&id| body.is_harmless(id) && !is_live(id))
    {
        let own = &mut body.blocks[guard];
        own.edges.remove(1 - taken);
        (own.exit, own.value) = (Exit::Jump, None);
        let instructions = core::mem::take(&mut own.instructions);
        body.blocks[header].loop_instructions = instructions;
    }
}
