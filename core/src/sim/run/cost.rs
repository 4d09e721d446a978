//! The effort of running an instruction or starting a block, for work that is done in slices.

use super::{block::Block, frame::CallFrame};
use crate::sim::{
    effort::BYTES_PER_EFFORT,
    program::{Action, Op, Program},
};

/// The effort to allocate a block.
pub(in crate::sim) fn block_start_effort(program: &Program) -> usize {
    Block::initial_bytes(program) / BYTES_PER_EFFORT
}

/// The effort of one step, not counting any text that it prints, block that it starts or effort that it reports.
pub(in crate::sim) fn step_effort(program: &Program, op: &Op) -> usize {
    match &op.action {
        Action::Compute(operation, _) => operation.effort(),
        Action::Load(transfer) | Action::Store(transfer) => 3 + transfer.count,
        Action::Atomic(..)
        | Action::Mbarrier(..)
        | Action::Bulk(_)
        | Action::CopyAsync { .. }
        | Action::AwaitGroups { .. }
        | Action::AwaitAll(_) => 8,
        Action::Repack { .. } | Action::Warp { .. } | Action::Barrier { .. } => 2,
        Action::Call(call) => {
            let frame_bytes = |index: usize| CallFrame::bytes(&program.functions[index]);
            let largest = || (1..program.functions.len()).map(frame_bytes).max().unwrap_or(0);
            16 + call.callee.map_or_else(largest, frame_bytes) / BYTES_PER_EFFORT
        }
        _ => 1,
    }
}
