//! How much of a kernel a trial ran.

use alloc::{vec, vec::Vec};

use hashbrown::HashSet;

use crate::sim::{
    Profile, WarpId,
    program::{Action, Mbarrier, Pc, Program},
    unreached::unreached,
};

/// A loop that tests an mbarrier and has no more instructions only waits, so a second round shows nothing new.
const LONGEST_WAIT: usize = 6;

/// The code that a trial did not cover. Less is better, and instructions compare first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Uncovered {
    pub instructions: usize,
    /// The loops in which no warp finished a second iteration.
    pub loops: usize,
}

/// Tracks which loops have run twice, by watching their back edges.
pub(super) struct LoopCoverage {
    /// For each instruction with a back edge, the loop's header. It is cleared once one warp has run the
    /// instruction twice.
    pending_header: Vec<Option<Pc>>,
    run_once: HashSet<(Pc, WarpId)>,
}

impl LoopCoverage {
    pub fn new(program: &Program) -> Self {
        let mut pending_header = vec![None; program.ops.len()];
        for (pc, op) in program.ops.iter().enumerate() {
            let (target, falls_through) = match op.action {
                Action::Branch(target) => (Some(target), op.guard.is_some()),
                Action::Return { .. } | Action::Exit => (None, op.guard.is_some()),
                _ => (None, true),
            };
            let goes_back = |&next: &Pc| program.ops[next].starts_loop() && program.ops[next].rank <= op.rank;
            pending_header[pc] = target.into_iter().chain(falls_through.then_some(pc + 1)).find(goes_back);
            let only_waits = |&mut header: &mut Pc| {
                let body =
                    program.ops.get(header..pc).filter(|body| body.len() <= LONGEST_WAIT).unwrap_or_default();
                body.iter().any(|op| matches!(op.action, Action::Mbarrier(_, Mbarrier::Test { .. })))
            };
            pending_header[pc].take_if(only_waits);
        }
        Self { pending_header, run_once: HashSet::new() }
    }

    pub fn note(&mut self, warp: WarpId, pc: Pc) {
        if self.pending_header[pc].is_some() && !self.run_once.insert((pc, warp)) {
            self.pending_header[pc] = None;
        }
    }

    pub fn uncovered(&self, program: &Program, profiles: &[Profile]) -> Uncovered {
        let instructions = unreached(program, profiles).iter().map(|run| run.count).sum();
        Uncovered { instructions, loops: self.pending_header.iter().flatten().count() }
    }

    /// The first lines of the loops that ran exactly one iteration, in order.
    pub fn single_iteration_loops(&self, program: &Program, profiles: &[Profile]) -> Vec<u32> {
        let ended = self.pending_header.iter().zip(profiles).filter(|(_, profile)| profile.executions > 0);
        let mut lines: Vec<_> = ended.filter_map(|(&start, _)| Some(program.ops[start?].line)).collect();
        lines.sort_unstable();
        lines.dedup();
        lines
    }
}
