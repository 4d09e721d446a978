//! Where differences between the threads of a block start, and the branches that they reach.

use alloc::vec::Vec;

use super::body::{Body, special_registers};
use crate::{
    isa::{Effect, Form, Modifier, Opcode, OperandName, RegisterVariation},
    paced::filled,
    syntax::{NodeId, ast::Instruction},
    task::Pace,
};

/// The system call of a failed assertion, which ends the kernel.
const ASSERTION: &str = "__assertfail";

/// A branch, return or exit that can go more than one way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Branch {
    /// The instruction.
    pub instruction: NodeId,
    /// Whether the threads that reach it together all go the same way. If not, they possibly diverge.
    pub is_uniform: bool,
}

pub(super) async fn branches(body: &Body<'_>, pace: &Pace) -> Vec<Branch> {
    let (mut branches, mut indices) = (Vec::new(), Vec::new());
    let jumps = |form: &Form| form.has_effect(Effect::Branch) || form.has_effect(Effect::Exit);
    body.for_each(jumps, &mut |index, resolved| {
        if resolved.instruction().guard().is_some() || resolved.operand_in(OperandName::Index).is_some() {
            branches.push(Branch { instruction: body.id(index), is_uniform: resolved.has(Modifier::Uni) });
            indices.push(index);
        }
    })
    .await;
    if branches.is_empty() {
        return Vec::new();
    }
    let uniformity = body.flow.thread_uniformity(body.function.node(), pace).await;
    for (branch, index) in branches.iter_mut().zip(indices) {
        branch.is_uniform |= uniformity.is_uniform(index);
        pace.spend(1).await;
    }
    branches
}

/// By block: a branch that sends threads there or not by their index.
pub(super) async fn split_by_thread(body: &Body<'_>) -> Vec<Option<usize>> {
    let flow = body.flow;
    let mut aborts = filled(false, flow.blocks().len(), body.pace).await;
    let may_abort = |form: &Form| form.has_effect(Effect::Call) || form.opcode() == Opcode::Trap;
    body.for_each(may_abort, &mut |index, resolved| {
        let is_assertion =
            resolved.operand_in(OperandName::Callee).is_some_and(|callee| callee.node().text() == ASSERTION);
        aborts[flow.block_of(index)] |= is_assertion || resolved.opcode() == Opcode::Trap;
    })
    .await;
    // Compilers offset both a loop's counter and its bound by the index, which only looks divergent.
    let leaves_loop = |from: usize, to: usize| {
        // An edge enters at most one loop, through its header.
        flow.blocks()[from]
            .innermost_loop
            .is_some_and(|own| flow.loops_around(to).take(2).all(|around| around != own))
    };
    let is_listed =
        |from, successors: &[usize]| !successors.iter().any(|&to| aborts[to] || leaves_loop(from, to));
    let reads_index = |_, instruction: Instruction<'_>| {
        special_registers(instruction).any(|register| register.variation() == RegisterVariation::ThreadIndex)
    };
    flow.uniformity(&sources(body, &reads_index).await, &is_listed, body.pace).await.split_by
}

/// The instructions at which differences start.
async fn sources(body: &Body<'_>, is_source: &dyn Fn(usize, Instruction<'_>) -> bool) -> Vec<usize> {
    let mut sources = Vec::new();
    for (index, form) in body.forms.iter().enumerate() {
        if form.and(body.instruction(index)).is_some_and(|instruction| is_source(index, instruction)) {
            sources.push(index);
        }
        body.pace.spend(2).await;
    }
    sources
}
