//! Which instructions a line stands for.

use alloc::{vec, vec::Vec};

use super::rows::Content;
use crate::{
    flow::{Definition, Flow, Ssa, Vertex},
    lift::{
        ir::{Body, Form, Op},
        structure::Statement,
    },
    syntax::NodeId,
};

/// The most instructions that one line gets for the values that it reads.
const MOST_FOLDED: usize = 96;

pub(super) struct Links<'l> {
    flow: &'l Flow,
    ssa: Option<Ssa<'l>>,
    /// By instruction: whether its result is a variable, so that its users do not stand for it.
    has_own_line: Vec<bool>,
}

impl<'l> Links<'l> {
    pub fn new(body: &Body, flow: &'l Flow, ssa: Option<Ssa<'l>>) -> Self {
        let mut has_own_line = vec![false; flow.instructions().len()];
        for operation in &body.operations {
            let is_incidental =
                operation.is_pointer && !operation.is_kept || matches!(operation.op, Op::InSpace(_));
            if let (Some(index), Form::Named, false) = (operation.instruction, operation.form, is_incidental)
            {
                has_own_line[index] = true;
            }
        }
        Self { flow, ssa, has_own_line }
    }

    /// The instructions that a row is written for.
    fn own(body: &Body, content: Content<'_>, list: &mut Vec<usize>) {
        let mut exit = |block: usize| list.extend(&body.blocks[block].instructions);
        match content {
            Content::Simple(&Statement::Do(id)) => list.extend(body[id].instruction),
            Content::Simple(Statement::Assign(it)) => {
                list.extend(it.instruction.iter().chain(&body[it.from].joined))
            }
            Content::Simple(
                &(Statement::Return(_, block)
                | Statement::Break(block)
                | Statement::Continue(block)
                | Statement::Goto { block, .. }),
            )
            | Content::If(_, block, _)
            | Content::Switch(_, block) => exit(block),
            Content::LoopStart(own) if !own.is_tested_first => {}
            Content::LoopStart(own) | Content::LoopEnd(own) => {
                own.test.into_iter().for_each(|test| exit(test.1));
                list.extend(&body.blocks[own.header].loop_instructions);
                own.start.iter().chain(&own.step).for_each(|it| Self::own(body, Content::Simple(it), list));
            }
            _ => {}
        }
    }

    pub fn of(&self, body: &Body, content: Content<'_>) -> Vec<NodeId> {
        let mut list = Vec::new();
        Self::own(body, content, &mut list);
        let mut done = 0;
        while let (Some(&index), Some(ssa)) = (list.get(done), self.ssa) {
            for input in ssa.inputs(Vertex::Instruction(index)) {
                if let Vertex::Value(value) = input
                    && let Definition::Result { instruction, .. } = ssa.definition(value)
                    && list.len() < MOST_FOLDED
                    && !self.has_own_line[instruction]
                    && !list.contains(&instruction)
                {
                    list.push(instruction);
                }
            }
            done += 1;
        }
        self.nodes(list)
    }

    pub fn nodes(&self, mut list: Vec<usize>) -> Vec<NodeId> {
        list.sort_unstable();
        list.dedup();
        list.into_iter().map(|index| self.flow.instructions()[index]).collect()
    }
}
