//! What went wrong in a run, and where.

use alloc::{boxed::Box, format, string::String, vec::Vec};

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
        /// A hazard: two threads used the same memory with nothing to order them, and one wrote.
        Race = "race",
        /// A hazard: the lanes of a warp met at different instructions of an aligned barrier.
        DivergentBarrier = "divergent-barrier",
        /// A warning: the value of local memory, or of a call's `.param` variable, that was never written mattered.
        UnwrittenLocal = "unwritten-local",
        /// An mbarrier is used before it is initialised, its counts leave their range, or a phase goes unseen.
        Mbarrier = "mbarrier",
        /// A hazard: memory or a register was used while an asynchronous operation owned it, or with no proxy fence.
        AsyncRace = "async-race",
        /// A warning: the value of tensor memory that was never written mattered.
        UnwrittenTensor = "unwritten-tensor",
        /// A hazard: memory was used after its block ended or freed it, or tensor memory was never freed.
        Lifetime = "lifetime",
    }
}

impl FaultKind {
    /// Whether a warning of this kind is a fault of synchronisation, with which a GPU may give other results or
    /// hang. The other warnings are about values that were never written.
    pub fn is_hazard(self) -> bool {
        matches!(
            self,
            Self::Race | Self::AsyncRace | Self::Mbarrier | Self::Lifetime | Self::DivergentBarrier
        )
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
    /// More that explains it, such as where each warp of a deadlock waits.
    pub notes: Vec<Note>,
    /// The number of steps before the one in which it was found.
    pub step: u64,
}

/// A part of the explanation of a [`Fault`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Note {
    /// Whole sentences, with code in backticks.
    pub text: String,
    /// The instruction that it is about, and one of the threads.
    pub site: Option<Site>,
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
    /// The number of steps before it, if it is a site of a hazard.
    pub step: Option<u64>,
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
        Box::new(Fault { kind, message, help: None, site: self, other: None, notes: Vec::new(), step: 0 })
    }
}

impl Fault {
    /// Whether it is of this kind and instruction, or if there are two, of that pair in either order.
    pub(super) fn is_about(&self, kind: FaultKind, site: Site, other: Option<Site>) -> bool {
        let pair = [Some(self.site), self.other].map(|site| site.map(|site| site.instruction));
        self.kind == kind
            && other.map_or(self.site.instruction == site.instruction, |other| {
                let (a, b) = (Some(site.instruction), Some(other.instruction));
                pair == [a, b] || pair == [b, a]
            })
    }

    pub(super) fn with_help(mut self: Box<Self>, help: &str) -> Box<Self> {
        self.help = Some(help.into());
        self
    }

    pub(super) fn with_other(mut self: Box<Self>, other: Site) -> Box<Self> {
        self.other = Some(other);
        self
    }
}
