//! The state of a run, and the execution of one instruction.
//!
//! `block`, `warp` and the types that they hold are plain state. `step` dispatches one instruction, and other
//! modules extend `Step` with one family of instructions each. `schedule` chooses the next warp.

mod async_copy;
mod barrier;
mod block;
mod call_value;
mod calls;
mod collective;
mod copy_queue;
mod cost;
mod frame;
mod load_store;
mod locate;
mod log;
mod matrix;
mod mbarrier;
mod printf;
mod race_reports;
mod races;
mod schedule;
mod special;
mod stack;
mod step;
mod sync_operands;
mod system_calls;
mod taint;
mod unwritten;
mod warp;

pub use self::warp::Executed;
pub(super) use self::{
    cost::{block_start_effort, step_effort},
    schedule::State,
    step::OperandBuffers,
    warp::Wait,
};
