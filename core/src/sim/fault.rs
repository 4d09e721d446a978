//! What went wrong in a run, and where.

use alloc::{boxed::Box, format, string::String};

use super::WarpId;
use crate::syntax::NodeId;

named_enum! {
    /// The kind of a [`Fault`].
    pub enum FaultKind {
        /// An access outside every buffer and variable, or a write to constant memory.
        OutOfBounds = "out-of-bounds",
        /// An address that is no multiple of the access's size.
        Misaligned = "misaligned",
        /// Threads wait for each other for ever.
        Deadlock = "deadlock",
        /// A `trap`, or a failed assertion.
        Trap = "trap",
        /// Something that the interpreter cannot run.
        Unsupported = "unsupported",
        /// Something else to which PTX gives no meaning, such as a call through a bad pointer.
        Undefined = "undefined",
        /// Too many steps or calls, or too much memory.
        Limit = "limit",
        /// A warning: the value of a register that was never written mattered.
        UnwrittenRegister = "unwritten-register",
        /// A warning: the value of shared memory that was never written mattered.
        UnwrittenShared = "unwritten-shared",
        /// A warning: two threads used the same shared memory with no barrier in between, and one wrote.
        Race = "race",
        /// A warning: the lanes of a warp met at different instructions of an aligned barrier.
        DivergentBarrier = "divergent-barrier",
        /// A warning: the value of local memory, or of a call's `.param` variable, that was never written mattered.
        UnwrittenLocal = "unwritten-local",
        /// An mbarrier is used before it is initialised, or its counts leave their range.
        Mbarrier = "mbarrier",
        /// A warning: the value of tensor memory that was never written mattered.
        UnwrittenTensor = "unwritten-tensor",
        /// A warning: a block ended with tensor memory still allocated.
        Lifetime = "lifetime",
    }
}

/// Something that stopped a run, or a warning.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// What kind it is.
    pub kind: FaultKind,
    /// Whole sentences that name the thread, the line and any address, with code in backticks.
    pub message: String,
    /// Advice on the likely cause and how to fix it.
    pub help: Option<String>,
    /// Where it happened.
    pub site: Site,
    /// A second site: the earlier access of a race, the use of an unwritten value, or another thread at a
    /// barrier.
    pub other: Option<Site>,
}

/// One thread at one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Site {
    /// The instruction.
    pub instruction: NodeId,
    /// Its line, from 1.
    pub line: u32,
    /// The thread's warp.
    pub warp: WarpId,
    /// The thread's `%ctaid`.
    pub block: [u32; 3],
    /// The thread's `%tid`.
    pub thread: [u32; 3],
    /// The address that it used.
    pub address: Option<u64>,
}

/// A value, or the fault that stops the run.
pub(super) type RunResult<T = ()> = Result<T, Box<Fault>>;

impl Site {
    pub(super) fn at(self, address: u64) -> Self {
        Self { address: Some(address), ..self }
    }

    /// `5`, or `(5, 1, 0)` where more than the first coordinate is needed.
    pub(super) fn coordinates([x, y, z]: [u32; 3]) -> String {
        if (y, z) == (0, 0) { format!("{x}") } else { format!("({x}, {y}, {z})") }
    }

    /// A fault whose message is "On line 7, thread 5 of block 0" followed by `description`.
    pub(super) fn fault(self, kind: FaultKind, description: &str) -> Box<Fault> {
        let (thread, block) = (Self::coordinates(self.thread), Self::coordinates(self.block));
        let message = format!("On line {}, thread {thread} of block {block} {description}.", self.line);
        Box::new(Fault { kind, message, help: None, site: self, other: None })
    }
}

impl Fault {
    pub(super) fn with_help(mut self: Box<Self>, help: &str) -> Box<Self> {
        self.help = Some(help.into());
        self
    }

    pub(super) fn with_other(mut self: Box<Self>, other: Site) -> Box<Self> {
        self.other = Some(other);
        self
    }
}
