//! What the interpreter's work costs, in the units of a [`Task`](crate::Task). A plain step is 1.

use super::{
    program::{Action, Matrix, Op, Program},
    run::State,
};

/// For one statement.
pub(super) const EFFORT_TO_LOWER: usize = 4;

/// Of a buffer that is being filled.
pub(super) const ELEMENTS_PER_EFFORT: usize = 16;

/// Of memory that is being cleared, copied or compared.
pub(super) const BYTES_PER_EFFORT: usize = 1024;

/// Of the products in a matrix multiplication.
const PRODUCTS_PER_EFFORT: usize = 16;

pub(super) fn to_start_block(program: &Program) -> usize {
    State::block_bytes(program) / BYTES_PER_EFFORT
}

/// For one step, apart from any text that it prints or block that it starts.
pub(super) fn to_run(program: &Program, op: &Op) -> usize {
    match &op.action {
        Action::Compute(operation, _) => operation.effort(),
        Action::Load(transfer) | Action::Store(transfer) => 3 + transfer.count,
        Action::Atomic(..) | Action::Mbarrier(..) | Action::CopyAsync { .. } | Action::AwaitCopies { .. } => {
            8
        }
        Action::Repack { .. } | Action::Warp { .. } | Action::Barrier { .. } => 2,
        Action::Call(call) => {
            let frame_bytes = |index: usize| State::frame_bytes(&program.functions[index]);
            let largest = || (1..program.functions.len()).map(frame_bytes).max().unwrap_or(0);
            16 + call.callee.map_or_else(largest, frame_bytes) / BYTES_PER_EFFORT
        }
        Action::Matrix(matrix) => match &**matrix {
            Matrix::Multiply(product) => product.weight() / PRODUCTS_PER_EFFORT,
            _ => 16 * (op.inputs.len() + op.outputs.len()),
        },
        _ => 1,
    }
}
