//! Where each block is written, and the three kinds of loop.

use alloc::{vec, vec::Vec};

use super::{Context, DEEPEST, DEEPEST_LOOP, Loop, Placement, Statement, Structuring};
use crate::{
    flow::Flow,
    lift::ir::{Body, Exit, Id, Op},
};

pub(super) fn place(body: &Body, flow: &Flow) -> Vec<Placement> {
    let (count, loops) = (body.blocks.len(), flow.loops());
    let mut places = vec![Placement::default(); count];
    // By loop: its header. One that is too deep counts as part of the loop around it.
    let (mut headers, mut stands_for) = (vec![0; loops.len()], (0..loops.len()).collect::<Vec<_>>());
    for (index, block) in body.blocks.iter().enumerate() {
        match block.in_loop.filter(|_| block.is_header).map(|own| (own, loops[own].parent)) {
            Some((own, Some(parent))) if loops[own].depth > DEEPEST_LOOP => {
                stands_for[own] = stands_for[parent]
            }
            Some((own, _)) => (headers[own], places[index].is_header) = (index, true),
            None => {}
        }
    }
    let around = |block: usize| {
        core::iter::successors(body.blocks[block].in_loop.map(|own| stands_for[own]), |&own| {
            loops[own].parent
        })
    };
    let left = |from: usize, to: usize| around(from).take_while(move |&own| !around(to).any(|it| it == own));

    // By block: the edges into it that are written as jumps or in place, and one that they leave.
    let (mut entries, mut exits) = (vec![(0, 0); count], vec![0usize; loops.len()]);
    for (from, block) in body.blocks.iter().enumerate() {
        for edge in &block.edges {
            let is_back =
                edge.to <= from && places[edge.to].is_header && around(from).any(|it| headers[it] == edge.to);
            if !is_back {
                entries[edge.to] = (entries[edge.to].0 + 1, from);
                places[edge.to].has_label |= edge.to <= from;
                places[edge.to].has_no_moves = edge.moves.is_empty();
            }
            if !body.blocks[edge.to].edges.is_empty() {
                left(from, edge.to).for_each(|own| exits[own] += 1);
            }
        }
    }
    let mut depths = vec![0; count];
    for block in (1..count).filter(|&block| !body.blocks[block].is_dropped) {
        let (ways, from) = entries[block];
        let above = if ways == 1 { from } else { body.blocks[block].dominator };
        let outermost = left(above, block).last();
        // With several ways out of a loop, each is written where it is taken, so that `break` can mean their join.
        let is_sole_exit = outermost.is_some_and(|own| match body.blocks[block].edges.is_empty() {
            true => exits[own] == 0 && body.blocks[above].edges.iter().any(|edge| edge.to == headers[own]),
            false => exits[own] == 1,
        });
        let nests = body.blocks[above].exit != Exit::Jump;
        let is_inline = ways == 1 && !is_sole_exit && !(nests && depths[above] >= DEEPEST);
        depths[block] = depths[above] + usize::from(is_inline && nests);
        match outermost {
            _ if is_inline => places[block].is_inline = true,
            Some(own) => places[headers[own]].after_loop.push(block),
            None => places[above].followers.push(block),
        }
    }
    places
}

impl Structuring<'_> {
    pub fn write_loop(&mut self, header: usize, context: Context, out: &mut Vec<Statement>) {
        let outer = core::mem::take(&mut self.breaks);
        let inside = Context {
            next: Some(header),
            after: context.next,
            header: Some(header),
            depth: context.depth + 1,
        };
        let mut own = Loop { header, body: self.sequence(header, inside), ..Loop::default() };
        let breaks = core::mem::replace(&mut self.breaks, outer);
        let (has_label, has_continue) = (self.places[header].has_label, self.places[header].continues > 0);

        let mut after = Vec::new();
        if let Some(test) = own.body.first().and_then(|first| self.way_out(first, breaks)) {
            (own.test, own.is_tested_first) = (Some(test), true);
            after = leaving(own.body.remove(0));
        } else if let Some(test) =
            own.body.last().filter(|_| !has_continue).and_then(|last| self.way_out(last, breaks))
        {
            let is_latch = self.body.blocks[test.1].edges.iter().any(|edge| edge.to == header);
            (own.test, own.is_tested_first) =
                (Some(test), is_latch && self.body.blocks[header].is_tested_first);
            after.extend(own.body.pop().into_iter().flat_map(leaving));
        }
        let counter = own.body.last().and_then(|last| self.assigned(last));
        if let (Some((test, _)), Some(counter)) = (own.test, counter)
            && own.is_tested_first
            && !has_continue
            && self.body.reads(test, counter)
        {
            own.step.extend(own.body.pop());
            own.start.extend(self.start_of(counter, out).filter(|_| !has_label).map(|at| out.remove(at)));
        }
        out.extend(has_label.then_some(Statement::Label(header)));
        out.push(Statement::Loop(own));
        out.append(&mut after);
    }

    /// The condition for going on, if a statement is `if (…) break;` or can be made that.
    fn way_out(&mut self, statement: &Statement, breaks: usize) -> Option<(Id, usize)> {
        let Statement::If { test, then, otherwise, block } = statement else { return None };
        let (last, before) = then.split_last().filter(|_| otherwise.is_empty())?;
        let is_plain =
            before.iter().all(|statement| matches!(statement, Statement::Assign(_) | Statement::Do(_)));
        let fits = match last {
            Statement::Break(_) => before.is_empty() || is_plain && breaks == 1,
            Statement::Return(..) | Statement::Goto { .. } => is_plain && breaks == 0,
            _ => false,
        };
        fits.then(|| (self.body.negated(*test), *block))
    }

    /// The variable that a statement gives a value.
    fn assigned(&self, statement: &Statement) -> Option<Id> {
        match *statement {
            Statement::Assign(it) => Some(self.body[it.to].variable),
            Statement::Do(id) if self.body[id].bits > 0 && !matches!(self.body[id].op, Op::Asm(_)) => {
                Some(self.body[id].variable)
            }
            _ => None,
        }
    }

    /// Where the statements before a loop give its counter its first value, if that can be done last.
    fn start_of(&self, counter: Id, before: &[Statement]) -> Option<usize> {
        let mut later = Vec::new();
        for (at, statement) in before.iter().enumerate().rev().take(16) {
            let (variable, sources) = match statement {
                Statement::Assign(it) => (self.assigned(statement)?, core::slice::from_ref(&it.from)),
                Statement::Do(id) => (self.assigned(statement)?, &self.body[*id].operands[..]),
                _ => return None,
            };
            let reads = |variable: Id| sources.iter().any(|&source| self.body.reads(source, variable));
            let is_harmless = match *statement {
                Statement::Do(id) => self.body.is_harmless(id),
                _ => sources.iter().all(|&id| {
                    self.body.size(id) == 1 && !self.body.is_pinned(id) || self.body.is_harmless(id)
                }),
            };
            if variable == counter {
                return (later.is_empty() || is_harmless && !later.into_iter().any(reads)).then_some(at);
            } else if reads(counter) {
                return None;
            }
            later.push(variable);
        }
        None
    }
}

/// What a way out of a loop does, for writing it after the loop.
fn leaving(statement: Statement) -> Vec<Statement> {
    let Statement::If { mut then, .. } = statement else { return Vec::new() };
    then.pop_if(|last| matches!(last, Statement::Break(_)));
    then
}
