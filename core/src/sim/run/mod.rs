//! The state of a run, and the step that changes it.

mod barrier;
mod block;
mod calls;
mod collective;
mod copies;
mod frame;
mod library;
mod locate;
mod matrix;
mod mbarrier;
mod memory;
mod printf;
mod races;
mod schedule;
mod special;
mod step;
mod transfer;
mod unwritten;
mod warp;

pub(super) use self::{memory::Memory, schedule::State, step::Values, warp::Wait};
