//! A deterministic interpreter that runs a kernel warp by warp. It shows what PTX means, and makes
//! no claim about timing.
//!
//! ```
//! use ptxplore_core::{Document, sim::{Launch, Machine, Options, Status, Until, WarpId}};
//!
//! let document = Document::parse(".entry k() { mov.u32 %r1, %laneid; shfl.sync.bfly.b32 %r2, %r1, 1, 31, -1; }");
//! let mut launch = Launch::new("k");
//! launch.block = [32, 1, 1];
//! let mut machine = Machine::new(document.modules().next().unwrap(), &launch, Options::default()).unwrap();
//! assert_eq!(machine.run(Until::Step(2), u64::MAX), Status::Reached);
//! assert_eq!(machine.registers(WarpId::new(0, 0))[1].values[..4], [1, 0, 3, 2].map(Some));
//! ```

mod access;
mod address;
mod alu;
mod fault;
mod history;
mod lanes;
mod launch;
mod lower;
mod machine;
mod matrix;
mod program;
mod run;
mod setup;
mod view;

pub use self::{
    access::{Access, BankConflicts, Profile},
    address::Space,
    fault::{Fault, FaultKind, Site},
    launch::{Argument, Buffer, Element, ElementType, Fill, Launch, LaunchError, Member},
    lower::support,
    machine::{Machine, Options, Status, Until, WarpId},
    view::{Executed, LaneState, Region, RegisterView, WarpView},
};

/// How much of an instruction the interpreter can run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Support {
    /// Every form.
    Whole,
    /// Some forms. The text says what is left out.
    Partly(&'static str),
    /// None: a run that reaches the instruction stops there.
    No,
}
