//! The state of a run, and the execution of one instruction.
//!
//! `state` holds clusters, which hold blocks, which hold warps. `step` dispatches one instruction, and other
//! modules extend `Step` with one family of instructions each. Work that outlasts its step goes in a cluster's
//! `queue`. `schedule` chooses the next warp, and `observers` read the events that a step leaves.

mod async_copy;
mod async_store;
mod bad_access;
mod barrier;
mod block;
mod bulk;
mod call_value;
mod calls;
mod cluster;
mod collective;
mod compute;
mod context;
mod cost;
mod deadlock;
mod frame;
mod lane_bytes;
mod livelock;
mod load_store;
mod locate;
mod log;
mod matrix;
mod mbarrier;
mod mbarrier_state;
mod observers;
mod printf;
mod queue;
mod ranges;
mod schedule;
mod special;
mod stack;
mod stall;
mod state;
mod step;
mod stretch;
mod sync_operands;
mod system_calls;
mod taint;
mod tensor;
mod unwritten;
mod warp;
mod warpgroup_wait;

pub use self::warp::Executed;
pub(super) use self::{
    block::SharedMemory,
    cost::{block_start_effort, step_effort},
    frame::CallFrame,
    mbarrier::TOKEN_COUNT_SHIFT,
    state::State,
    step::Scratch,
    warp::Wait,
};
