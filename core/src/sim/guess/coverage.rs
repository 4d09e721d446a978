//! How much of a kernel a trial ran.

use alloc::{vec, vec::Vec};

use hashbrown::HashSet;

use crate::sim::{
    Profile, WarpId,
    program::{Action, Pc, Program},
    unreached::unreached,
};

/// What a trial left out. Less is better, and instructions count first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Missed {
    pub instructions: usize,
    /// The loops in which no warp came to the end of a second round.
    pub loops: usize,
}

/// Watches the instructions that end a round of a loop.
pub(super) struct Rounds {
    /// For each instruction, the start of the loop whose round it ends, until a warp has run it twice.
    awaited: Vec<Option<Pc>>,
    run_once: HashSet<(Pc, WarpId)>,
}

impl Rounds {
    pub fn new(program: &Program) -> Self {
        let mut awaited = vec![None; program.ops.len()];
        for (pc, op) in program.ops.iter().enumerate() {
            let (target, falls_through) = match op.action {
                Action::Branch(target) => (Some(target), op.guard.is_some()),
                Action::Return { .. } | Action::Exit => (None, op.guard.is_some()),
                _ => (None, true),
            };
            let goes_back = |&next: &Pc| program.ops[next].starts_loop() && program.ops[next].rank <= op.rank;
            awaited[pc] = target.into_iter().chain(falls_through.then_some(pc + 1)).find(goes_back);
        }
        Self { awaited, run_once: HashSet::new() }
    }

    pub fn note(&mut self, warp: WarpId, pc: Pc) {
        if self.awaited[pc].is_some() && !self.run_once.insert((pc, warp)) {
            self.awaited[pc] = None;
        }
    }

    pub fn missed(&self, program: &Program, profiles: &[Profile]) -> Missed {
        let instructions = unreached(program, profiles).iter().map(|run| run.count).sum();
        Missed { instructions, loops: self.awaited.iter().flatten().count() }
    }

    /// The first lines of the loops that had one round and no more, in order.
    pub fn single_rounds(&self, program: &Program, profiles: &[Profile]) -> Vec<u32> {
        let ended = self.awaited.iter().zip(profiles).filter(|(_, profile)| profile.executions > 0);
        let mut lines: Vec<_> = ended.filter_map(|(&start, _)| Some(program.ops[start?].line)).collect();
        lines.sort_unstable();
        lines.dedup();
        lines
    }
}
