//! From blocks to nested statements.
//!
//! A block with one way in is written where that is taken. Any other follows its dominator, or the loop which that
//! is in. A jump is then nothing, `break` or `continue` if its target stands in the right place, and else a `goto`.

mod conditions;
mod loops;
mod moves;

use alloc::{vec, vec::Vec};

use super::{
    coalesce::Lifetimes,
    ir::{Body, Exit, Form, Id, Move},
};
use crate::flow::Flow;

/// Loops and other statements nest no deeper. What lies beyond is written with `goto`.
const DEEPEST_LOOP: usize = 12;
const DEEPEST: usize = 32;

#[derive(Debug)]
pub(super) enum Statement {
    /// An effect, or the definition of a value that has a variable.
    Do(Id),
    Assign(Move),
    /// The block is the one whose exit this is, here and below.
    If {
        test: Id,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
        block: usize,
    },
    Switch {
        value: Id,
        cases: Vec<(Vec<usize>, Vec<Statement>)>,
        block: usize,
    },
    Loop(Loop),
    Return(Option<Id>, usize),
    Break(usize),
    Continue(usize),
    Goto {
        to: usize,
        block: usize,
    },
    Label(usize),
}

#[derive(Debug, Default)]
pub(super) struct Loop {
    pub header: usize,
    /// With the block that makes it.
    pub test: Option<(Id, usize)>,
    pub is_tested_first: bool,
    /// Each has one statement at most.
    pub start: Vec<Statement>,
    pub step: Vec<Statement>,
    pub body: Vec<Statement>,
}

/// Where control goes from a list of statements.
#[derive(Clone, Copy, Default)]
struct Context {
    /// At its end, by `break`, and by `continue`.
    next: Option<usize>,
    after: Option<usize>,
    header: Option<usize>,
    depth: usize,
}

#[derive(Clone, Default)]
struct Placement {
    /// Whether it is written at the only edge into it.
    is_inline: bool,
    is_header: bool,
    /// Whether anything but a `return` in its place leads here.
    is_reached: bool,
    has_label: bool,
    /// Whether the edge into it has no moves, if it has just one.
    has_no_moves: bool,
    /// The blocks that follow it, and those that follow its loop.
    followers: Vec<usize>,
    after_loop: Vec<usize>,
    continues: usize,
}

struct Structuring<'b> {
    body: &'b mut Body,
    lifetimes: &'b Lifetimes,
    places: Vec<Placement>,
    /// How many `break`s the loop or switch that is being written has.
    breaks: usize,
}

pub(super) fn structure(body: &mut Body, flow: &Flow, lifetimes: &Lifetimes) -> Vec<Statement> {
    let places = loops::place(body, flow);
    let mut statements = Structuring { body, lifetimes, places, breaks: 0 }.sequence(0, Context::default());
    if let [.., Statement::Return(None, _)] = statements[..] {
        statements.pop();
    }
    statements
}

/// Whether control never gets to the end of a list.
fn ends_in_jump(statements: &[Statement]) -> bool {
    use Statement::*;
    matches!(statements.last(), Some(Return(..) | Break(_) | Continue(_) | Goto { .. }))
}

impl Structuring<'_> {
    fn sequence(&mut self, first: usize, context: Context) -> Vec<Statement> {
        let (mut out, mut pending) = (Vec::new(), vec![first]);
        while let Some(block) = pending.pop() {
            let place = &mut self.places[block];
            let starts_loop = place.is_header && context.header != Some(block);
            let (has_label, is_reached) =
                (place.has_label, place.is_reached || place.is_inline || block == 0);
            let followers =
                core::mem::take(if starts_loop { &mut place.after_loop } else { &mut place.followers });
            pending.extend(followers.into_iter().rev());
            let context = Context { next: pending.last().copied().or(context.next), ..context };
            if starts_loop {
                self.write_loop(block, context, &mut out);
            } else if is_reached || !self.only_returns(block) {
                out.extend((has_label && context.header != Some(block)).then_some(Statement::Label(block)));
                out.extend(self.body.blocks[block].operations.iter().map(|&id| Statement::Do(id)));
                pending.extend(self.exit(block, context, &mut out));
            }
        }
        out
    }

    /// Writes the end of a block. It may give a block to be written next in the same list.
    fn exit(&mut self, block: usize, context: Context, out: &mut Vec<Statement>) -> Option<usize> {
        let value = self.body.blocks[block].value;
        match self.body.blocks[block].exit {
            Exit::Return => out.push(Statement::Return(value, block)),
            Exit::Never => {}
            Exit::Jump => return self.edge(block, 0, context, out),
            Exit::Branch => return self.branch(block, value?, context, out),
            Exit::Switch => {
                let outer = core::mem::take(&mut self.breaks);
                let mut cases = Vec::new();
                for edge in 0..self.body.blocks[block].edges.len() {
                    let mut arm = self.arm(block, edge, Context { after: context.next, ..context });
                    arm.extend((!ends_in_jump(&arm)).then_some(Statement::Break(block)));
                    cases.push((core::mem::take(&mut self.body.blocks[block].edges[edge].cases), arm));
                }
                self.breaks = outer;
                out.push(Statement::Switch { value: value?, cases, block });
            }
        }
        None
    }

    /// All that is written for one edge, inside braces.
    fn arm(&mut self, block: usize, edge: usize, context: Context) -> Vec<Statement> {
        let mut out = Vec::new();
        if let Some(to) = self.edge(block, edge, context, &mut out) {
            out.extend(self.sequence(to, Context { depth: context.depth + 1, ..context }));
        }
        out
    }

    /// Whether the target of an edge is written at the edge. A loop is written only at the way into it.
    fn is_inline(&self, from: usize, to: usize) -> bool {
        self.places[to].is_inline && to > from
    }

    fn only_returns(&self, block: usize) -> bool {
        let own = &self.body.blocks[block];
        let is_short = |value: Id| self.body[value].form == Form::Named || self.body.size(value) <= 2;
        own.exit == Exit::Return && own.operations.is_empty() && own.value.is_none_or(is_short)
    }

    /// Writes the moves of an edge, and a jump unless the target is to be written here.
    fn edge(
        &mut self,
        block: usize,
        edge: usize,
        context: Context,
        out: &mut Vec<Statement>,
    ) -> Option<usize> {
        let own = &mut self.body.blocks[block].edges[edge];
        let (to, moves) = (own.to, core::mem::take(&mut own.moves));
        moves::in_order(self.body, moves, out);
        if self.is_inline(block, to) {
            return Some(to);
        }
        let jump = if context.next == Some(to) {
            None
        } else if context.after == Some(to) {
            self.breaks += 1;
            Some(Statement::Break(block))
        } else if self.only_returns(to) {
            out.push(Statement::Return(self.body.blocks[to].value, block));
            return None;
        } else if context.header == Some(to) {
            self.places[to].continues += 1;
            Some(Statement::Continue(block))
        } else {
            self.places[to].has_label = true;
            Some(Statement::Goto { to, block })
        };
        self.places[to].is_reached = true;
        out.extend(jump);
        None
    }
}
