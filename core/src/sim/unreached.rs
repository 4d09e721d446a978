//! The code that a run has not reached.

use alloc::vec::Vec;

use super::{
    Machine, Profile,
    program::{Action, Op, Program},
};
use crate::syntax::NodeId;

/// Consecutive instructions of one function that no thread has executed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unreached {
    /// The first of them.
    pub first: NodeId,
    /// Its line, from 1.
    pub first_line: u32,
    /// The line on which the last one starts.
    pub last_line: u32,
    /// The number of instructions.
    pub count: usize,
}

impl Machine {
    /// What no thread has executed so far, of the kernel and the functions that it names, in text order.
    ///
    /// An instruction whose guard was always false is among them, unless it is a branch, `ret` or `exit`.
    pub fn unreached(&self) -> Vec<Unreached> {
        unreached(&self.program, &self.state.log.profiles)
    }
}

pub(super) fn unreached(program: &Program, profiles: &[Profile]) -> Vec<Unreached> {
    let (mut runs, mut open) = (Vec::new(), None);
    // Each function ends with an implicit return, which closes its last range.
    for (op, profile) in program.ops.iter().zip(profiles) {
        match op.instruction().filter(|_| !was_executed(op, profile)) {
            Some(first) => {
                let run =
                    open.get_or_insert(Unreached { first, first_line: op.line, last_line: 0, count: 0 });
                (run.last_line, run.count) = (op.line, run.count + 1);
            }
            None => runs.extend(open.take()),
        }
    }
    runs.sort_unstable_by_key(|run: &Unreached| run.first);
    runs
}

fn was_executed(op: &Op, profile: &Profile) -> bool {
    let only_decides = matches!(op.action, Action::Return { .. } | Action::Exit);
    profile.active_lanes > 0 || only_decides && profile.executions > 0
}
