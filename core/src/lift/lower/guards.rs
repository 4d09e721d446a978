//! A run of instructions under one guard becomes one block, and what they write becomes phis after it.

use alloc::{vec, vec::Vec};

use hashbrown::HashMap;

use super::Lowering;
use crate::{
    flow::{Definition, ValueId, Vertex},
    lift::{
        ir::{Edge, Exit, Id, Op},
        ty::{Kind, Ty},
    },
    syntax::ast::{Instruction, Operand},
};

pub(super) struct GuardedRun {
    test: Id,
    /// The block that ends with the test.
    before: usize,
    /// In order.
    pub written: Vec<ValueId>,
}

impl<'a> Lowering<'_, 'a> {
    /// The guard of an instruction.
    pub fn condition(&mut self, instruction: Instruction<'a>) -> Option<Id> {
        let guard = instruction.guard()?;
        let test = self.source(Operand::Reference(guard.predicate()?), Ty::BOOL)?;
        Some(if guard.is_negated() { self.not(test) } else { test })
    }

    /// Goes to the block in which an instruction belongs, and tells whether it can run at all.
    pub fn guard(&mut self, instruction: Instruction<'a>) -> bool {
        if let Some(run) = &self.run {
            let known = |value: ValueId| self.operations[value.index()];
            let own = self.instruction.and_then(|index| self.ssa?.guard(index)).and_then(known);
            let is_negated = instruction.guard().is_some_and(|guard| guard.is_negated());
            let is_opposite = |a: Id, b: Id| self.body[a].op == Op::Not && self.body[a].operands[0] == b;
            let is_same = |own| match is_negated {
                true => is_opposite(own, run.test) || is_opposite(run.test, own),
                false => own == run.test,
            };
            if own.is_some_and(is_same) {
                return true;
            }
            self.end_run();
        }
        let Some(test) = self.condition(instruction) else { return true };
        if let Some(value) = self.body.constant(test) {
            return value != 0;
        }
        self.run = Some(GuardedRun { test, before: self.block, written: Vec::new() });
        self.block = self.add_piece(self.block, true);
        true
    }

    fn previous(&self, value: ValueId) -> Option<ValueId> {
        match self.ssa?.definition(value) {
            Definition::Result { previous, .. } => previous,
            _ => None,
        }
    }

    /// For an instruction that never runs.
    pub fn keep_previous_values(&mut self, index: usize) {
        let Some(ssa) = self.ssa else { return };
        for result in ssa.users(Vertex::Instruction(index)) {
            if let Vertex::Value(value) = result
                && let Some(previous) = self.previous(value)
            {
                let bits = ssa.mention(value).map_or(1, |access| self.uses[access.name].bits);
                self.operations[value.index()] = (bits > 0).then(|| self.value(previous, bits));
            }
        }
    }

    pub fn end_run(&mut self) {
        let Some(run) = self.run.take() else { return };
        let (inside, after, instruction) = (self.block, self.add_piece(run.before, false), self.instruction);
        let edge = |to| Edge { to, ..Edge::default() };
        let before = &mut self.body.blocks[run.before];
        (before.exit, before.value) = (Exit::Branch, Some(run.test));
        before.edges = vec![edge(inside), edge(after)];
        (self.body.blocks[inside].exit, self.body.blocks[inside].edges) = (Exit::Jump, vec![edge(after)]);
        if let Some((first, ssa)) = self.body.blocks[inside].operations.first().zip(self.ssa) {
            let guard = self.body[*first].instruction.and_then(|index| ssa.guard(index));
            let writer = guard.and_then(|guard| self.writer_of(guard));
            self.body.blocks[run.before].instructions.extend(writer);
        }

        // For each write: the value, its operation, and what the register holds if the run is skipped.
        let (mut writes, mut skipped) = (Vec::new(), HashMap::new());
        self.block = run.before;
        for value in run.written {
            let Some(new) = self.operations[value.index()] else { continue };
            let (bits, previous) = (self.body[new].bits, self.previous(value));
            let old = match previous {
                Some(previous) => {
                    skipped.get(&previous).copied().unwrap_or_else(|| self.value(previous, bits))
                }
                None => self.constant(bits, 0),
            };
            let old = self.resize(old, bits, Kind::Unsigned);
            skipped.insert(value, old);
            writes.push((value, new, old));
        }
        let mut rest = &writes[..];
        while let Some(&(value, new, old)) = rest.first() {
            self.instruction = self.writer_of(value);
            let vector = self.vector_in(rest.iter().map(|write| write.1));
            let (group, new, old) = match vector {
                Some(vector) => {
                    let group = &rest[..usize::from(self.body[vector].lanes)];
                    self.block = run.before;
                    (group, vector, self.vector(&group.iter().map(|write| write.2).collect::<Vec<_>>()))
                }
                None => (&rest[..1], new, old),
            };
            let phi = self.new_phi(after, self.body[new].bits);
            (self.body[phi].lanes, self.ranks[phi]) = (self.body[new].lanes, self.ranks[new]);
            self.body[phi].max = self.body[new].max.max(self.body[old].max);
            self.add_source(phi, new, (inside, 0), self.instruction);
            self.add_source(
                phi,
                old,
                (run.before, 1),
                self.previous(value).and_then(|it| self.writer_of(it)),
            );
            self.block = after;
            for (lane, write) in group.iter().enumerate() {
                let merged = if vector.is_some() { self.lane(phi, lane) } else { phi };
                self.operations[write.0.index()] = Some(merged);
            }
            rest = &rest[group.len()..];
        }
        (self.block, self.instruction) = (after, instruction);
    }

    /// The vector whose lanes are the first of these values, in order.
    pub fn vector_in(&self, mut values: impl Iterator<Item = Id> + Clone) -> Option<Id> {
        let first = values.clone().next().filter(|&first| self.body[first].op == Op::Lane(0))?;
        let vector = self.body[first].operands[0];
        let is_lane =
            |value: Id, lane| self.body[value].op == Op::Lane(lane) && self.body[value].operands == [vector];
        (0..self.body[vector].lanes)
            .all(|lane| values.next().is_some_and(|it| is_lane(it, lane)))
            .then_some(vector)
    }

    pub fn vector(&mut self, lanes: &[Id]) -> Id {
        let same = self.vector_in(lanes.iter().copied());
        same.filter(|&same| usize::from(self.body[same].lanes) == lanes.len()).unwrap_or_else(|| {
            let id = self.add(Op::Vector, self.body[lanes[0]].bits, lanes);
            self.body[id].lanes = lanes.len() as u8;
            id
        })
    }

    pub fn lane(&mut self, vector: Id, lane: usize) -> Id {
        self.pure(Op::Lane(lane as u8), self.body[vector].bits, &[vector])
    }
}
