//! A deterministic interpreter that runs a kernel warp by warp. It shows what the code computes, and does not
//! model timing.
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
mod array;
mod bulk;
mod effort;
mod element;
mod error;
mod event;
mod fault;
mod footprint;
mod guess;
mod hazards;
mod history;
mod lanes;
mod launch;
mod limits;
mod location;
mod lower;
mod machine;
mod matrix;
mod mechanisms;
mod memory;
mod memory_order;
mod number;
mod operation;
mod options;
mod placement;
mod program;
mod run;
mod setup;
mod stop;
mod support;
mod swizzle;
mod tensor;
mod tensor_map;
mod timeline;
mod unreached;
mod view;

pub(crate) use self::lower::{placement_rank, tensor_extents};
pub use self::{
    access::{Access, Profile},
    array::{Array, ArrayFile, Cell, Comparison, Expected, HeatMap, Mismatch, Tolerance},
    element::{Element, ElementType},
    error::{LaunchError, LaunchPart},
    event::{Event, EventKind, LaneAccess, SyncObject},
    fault::{Fault, FaultKind, Note, Site},
    guess::{Guess, ParameterUse},
    hazards::Unchecked,
    lanes::WarpId,
    launch::{Argument, Buffer, Fill, Launch, Member, TensorMap},
    location::Location,
    lower::{FormSupport, RefusedUse, form_support, support},
    machine::{Machine, Status, Until},
    mechanisms::Mechanisms,
    operation::{ByteRange, GroupKind, MbarrierView, Operation, OperationDetail, Signal},
    options::Options,
    run::Executed,
    stop::{Hit, Stop, WriteSearch},
    support::Support,
    swizzle::{SharedTile, Swizzle},
    tensor::{
        AccumulatorShare, MatrixPart, MatrixPlace, MatrixRole, ProductView, TensorCells, TensorMemoryView,
    },
    tensor_map::{BoxRow, Im2col, Im2colMode, TensorCopy, TensorLayout, TensorType},
    timeline::{Arrow, Bar, BarKind, MAX_TIMELINE_BARS, Timeline, Track, Unit, Worker},
    unreached::Unreached,
    view::{Awaited, LaneState, Region, RegisterView, WarpView},
};
pub use crate::accesses::{BankConflicts, Space};
