//! Where differences between the threads of a block start, and the branches that they reach.

use alloc::vec::Vec;

use hashbrown::HashSet;

use super::{Body, names, space, special_registers};
use crate::{
    flow::Varies,
    isa::{Class, Effect, Opcode, Resolved},
    syntax::NodeId,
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

pub(super) fn branches(body: &Body<'_>) -> Vec<Branch> {
    let has_choice = |resolved: &Resolved<'_>| {
        let jumps = [Effect::Branch, Effect::Exit].iter().any(|&effect| resolved.form().has_effect(effect));
        jumps && (resolved.instruction().guard().is_some() || resolved.operand("index").is_some())
    };
    let branches: Vec<_> = body.known().filter(|(_, resolved)| has_choice(resolved)).collect();
    if branches.is_empty() {
        return Vec::new();
    }
    // Each thread passes a device function its own arguments.
    let parameters = body.function.signature().parameters().filter(|_| !body.function.is_entry());
    let arguments: HashSet<_> = parameters
        .flat_map(|parameter| parameter.declarators())
        .map(|declarator| declarator.name())
        .collect();
    let is_source = |resolved: &Resolved<'_>| {
        may_vary(resolved) || names(resolved.instruction()).any(|name| arguments.contains(name))
    };
    let spread = body.flow.spread(&sources(body, is_source), |_, _| false);
    // What an unknown instruction writes is unknown too.
    let is_sure = spread.is_complete && body.resolved.iter().all(Option::is_some);
    let branch = |(index, resolved): (usize, &Resolved<'_>)| Branch {
        instruction: body.flow.instructions()[index],
        is_uniform: resolved.modifier("uni").is_some() || is_sure && !spread.differs[index],
    };
    branches.into_iter().map(branch).collect()
}

/// By block: a branch that sends threads there or not by their index.
pub(super) fn split_by_thread(body: &Body<'_>) -> Vec<Option<usize>> {
    let flow = &body.flow;
    let mut aborts = alloc::vec![false; flow.blocks().len()];
    for (index, resolved) in body.known() {
        let is_assertion = resolved.operand("callee").is_some_and(|callee| callee.node().text() == ASSERTION);
        aborts[flow.block_of(index)] |= is_assertion || resolved.opcode() == Opcode::Trap;
    }
    // Compilers offset both a loop's counter and its bound by the index, which only looks divergent.
    let leaves_loop = |from: usize, to: usize| {
        // An edge enters at most one loop, through its header.
        flow.blocks()[from]
            .innermost_loop
            .is_some_and(|own| flow.loops_around(to).take(2).all(|around| around != own))
    };
    let is_listed =
        |from, successors: &[usize]| !successors.iter().any(|&to| aborts[to] || leaves_loop(from, to));
    flow.spread(&sources(body, |resolved| reads_any(resolved, &THREAD_INDICES)), is_listed).split_by
}

fn sources(body: &Body<'_>, is_source: impl Fn(&Resolved<'_>) -> bool) -> Vec<Varies> {
    let varies = |resolved: &Option<Resolved<'_>>| match resolved {
        Some(resolved) if matches!(resolved.opcode(), Opcode::BarRed | Opcode::BarrierRed) => Varies::Never,
        Some(resolved) if is_source(resolved) => Varies::Always,
        _ => Varies::WithInputs,
    };
    body.resolved.iter().map(varies).collect()
}

fn reads_any(resolved: &Resolved<'_>, prefixes: &[&str]) -> bool {
    special_registers(resolved.instruction())
        .any(|register| prefixes.iter().any(|prefix| register.entry().name().starts_with(prefix)))
}

/// Whether equal operands may give threads unequal results.
fn may_vary(resolved: &Resolved<'_>) -> bool {
    let form = resolved.form();
    let is_steady_load = || {
        let is_racing = resolved.modifier("sem").is_some_and(|semantics| semantics != ".weak");
        !is_racing && space(resolved).is_some_and(|space| space != ".local")
    };
    matches!(form.class(), Class::Atomic | Class::Sync | Class::Warp | Class::Tensor)
        || form.has_effect(Effect::Call)
        || form.has_effect(Effect::Collective)
        || form.has_effect(Effect::Load) && !is_steady_load()
        // The carry flag is no operand, so nothing follows it.
        || matches!(resolved.opcode(), Opcode::Addc | Opcode::Subc | Opcode::Madc)
        || reads_any(resolved, &THREAD_INDICES)
        || reads_any(resolved, &COUNTERS)
}
