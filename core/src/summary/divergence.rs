//! Where differences between the threads of a block start, and the branches that they reach.

use alloc::vec::Vec;

use hashbrown::HashSet;

use super::body::{Body, names, space, special_registers};
use crate::{
    flow::Varies,
    isa::{Class, Effect, Form, Opcode, Resolved},
    paced::filled,
    syntax::{NodeId, ast::Instruction},
    task::Pace,
};

/// How the names start of the special registers that tell the threads of a block apart.
const THREAD_INDICES: [&str; 4] = ["%tid", "%laneid", "%warpid", "%lanemask_"];
/// The same for those that change while a thread runs.
const COUNTERS: [&str; 4] = ["%clock", "%globaltimer", "%pm", "%smid"];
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
        if resolved.instruction().guard().is_some() || resolved.operand("index").is_some() {
            branches
                .push(Branch { instruction: body.id(index), is_uniform: resolved.modifier("uni").is_some() });
            indices.push(index);
        }
    })
    .await;
    if branches.is_empty() {
        return Vec::new();
    }
    // Each thread passes a device function its own arguments.
    let parameters = body.function.signature().parameters().filter(|_| !body.function.is_entry());
    let arguments: HashSet<_> = parameters
        .flat_map(|parameter| parameter.declarators())
        .map(|declarator| declarator.name())
        .collect();
    let is_source = |index, form: &Form, instruction: Instruction<'_>| {
        may_vary(form, instruction)
            || form.has_effect(Effect::Load) && !body.resolve(index).is_some_and(|load| is_steady(&load))
            || !arguments.is_empty() && names(instruction).any(|name| arguments.contains(name))
    };
    let spread = body.flow.spread(&sources(body, &is_source).await, &|_, _| false, pace).await;
    // What an unknown instruction writes is unknown too.
    let is_sure = spread.is_complete && body.forms.iter().all(Option::is_some);
    for (branch, index) in branches.iter_mut().zip(indices) {
        branch.is_uniform |= is_sure && !spread.differs[index];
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
        let is_assertion = resolved.operand("callee").is_some_and(|callee| callee.node().text() == ASSERTION);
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
    let sources = sources(body, &|_, _, instruction| reads_any(instruction, &THREAD_INDICES)).await;
    flow.spread(&sources, &is_listed, body.pace).await.split_by
}

async fn sources(body: &Body<'_>, is_source: &dyn Fn(usize, &Form, Instruction<'_>) -> bool) -> Vec<Varies> {
    let mut sources = Vec::with_capacity(body.forms.len());
    for (index, form) in body.forms.iter().enumerate() {
        sources.push(match form.zip(body.instruction(index)) {
            Some((form, _)) if matches!(form.opcode(), Opcode::BarRed | Opcode::BarrierRed) => Varies::Never,
            Some((form, instruction)) if is_source(index, form, instruction) => Varies::Always,
            _ => Varies::WithInputs,
        });
        body.pace.spend(2).await;
    }
    sources
}

fn reads_any(instruction: Instruction<'_>, prefixes: &[&str]) -> bool {
    special_registers(instruction)
        .any(|register| prefixes.iter().any(|prefix| register.entry().name().starts_with(prefix)))
}

/// Whether equal operands may give threads unequal results, loads aside.
fn may_vary(form: &Form, instruction: Instruction<'_>) -> bool {
    matches!(form.class(), Class::Atomic | Class::Sync | Class::Warp | Class::Tensor)
        || form.has_effect(Effect::Call)
        || form.has_effect(Effect::Collective)
        // The carry flag is no operand, so nothing follows it.
        || matches!(form.opcode(), Opcode::Addc | Opcode::Subc | Opcode::Madc)
        || reads_any(instruction, &THREAD_INDICES)
        || reads_any(instruction, &COUNTERS)
}

/// Whether a load gives equal results for equal addresses.
fn is_steady(load: &Resolved<'_>) -> bool {
    let is_racing = load.modifier("sem").is_some_and(|semantics| semantics != ".weak");
    !is_racing && space(load).is_some_and(|space| space != ".local")
}
