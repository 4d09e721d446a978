//! The state of a run, and the step that changes it.
//!
//! `block`, `warp` and what they hold are plain state. `step` reads one instruction, and the modules that
//! extend it each run one kind. `schedule` chooses whose step is next.

mod barrier;
mod block;
mod calls;
mod collective;
mod copies;
mod frame;
mod lack;
mod library;
mod locate;
mod log;
mod matrix;
mod mbarrier;
mod offers;
mod ordering;
mod passed;
mod pending;
mod printf;
mod races;
mod schedule;
mod special;
mod stack;
mod step;
mod transfer;
mod unwritten;
mod warp;

pub use self::warp::Executed;
pub(super) use self::{schedule::State, step::Values, warp::Wait};
