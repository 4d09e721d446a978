//! Barriers that only part of a block came to. A run can get past one, since it does not wait for threads that have ended.

use ptxplore_core::{
    Document,
    isa::{self, Modifier, Opcode, OperandName},
    sim::{Launch, Machine},
    syntax::ast::Instruction,
};

/// The line of the first barrier for the whole block that some threads of a finished run went round.
pub(super) fn first_missed(machine: &Machine, document: &Document, launch: &Launch) -> Option<u32> {
    let threads: u64 = launch.block.into_iter().map(u64::from).product();
    let (mut aligned, mut unaligned) = (Vec::new(), Vec::new());
    for (id, profile) in machine.profiles() {
        let Some(resolved) = document.node(id).and_then(Instruction::cast).and_then(isa::resolve) else {
            continue;
        };
        let kind = match resolved.opcode() {
            Opcode::BarrierSync | Opcode::BarrierRed if !resolved.has(Modifier::Aligned) => &mut unaligned,
            Opcode::BarSync | Opcode::BarRed | Opcode::BarrierSync | Opcode::BarrierRed => &mut aligned,
            _ => continue,
        };
        // One with a count of threads is meant for only some.
        if resolved.operand_in(OperandName::B).is_none() {
            kind.push((resolved.instruction().node().position().line, profile.active_lanes));
        }
    }
    let is_partial = |arrivals: u64| !arrivals.is_multiple_of(threads);
    // Threads may meet at different instructions if none of them is aligned.
    if !is_partial(unaligned.iter().map(|&(_, arrivals)| arrivals).sum()) {
        unaligned.clear();
    }
    let missed = aligned.into_iter().chain(unaligned).filter(|&(_, arrivals)| is_partial(arrivals));
    missed.map(|(line, _)| line).min()
}
