//! Taint: which lanes of a value derive from unwritten registers or memory.

/// What was read before it was written.
#[derive(Clone, Copy, Debug)]
pub(super) enum TaintCause {
    Register(u32),
    Shared(u32),
    /// A shared address to which a `cp.async` is under way.
    PendingCopy(u32),
    /// A shared address to which a write that reports to an mbarrier is under way.
    PendingSignal(u32),
    Local(u32),
    /// An address in tensor memory.
    Tensor(u32),
    /// A `.param` variable that a call or return passed on.
    Param,
    /// The lane that a shuffle read, which took no part.
    Shuffle(u32),
}

/// The tainted lanes of a value, with the read to name in a warning.
#[derive(Clone, Copy, Debug)]
pub(super) struct Taint {
    pub lanes: u32,
    pub pc: u32,
    pub thread: u16,
    pub cause: TaintCause,
}

impl Taint {
    pub const NONE: Self = Self { lanes: 0, pc: 0, thread: 0, cause: TaintCause::Register(0) };

    pub fn within(self, lanes: u32) -> Self {
        Self { lanes: self.lanes & lanes, ..self }
    }

    pub fn or(self, other: Self) -> Self {
        Self { lanes: self.lanes | other.lanes, ..if self.lanes != 0 { self } else { other } }
    }
}
