//! Which lanes of a value come from something unwritten.

#[derive(Clone, Copy, Debug)]
pub(super) enum Cause {
    Register(u32),
    Shared(u32),
    /// A shared address to which a `cp.async` is under way.
    Awaited(u32),
    Local(u32),
    /// A `.param` variable that a call or return passed on.
    Passed,
    /// The lane that a shuffle read, which took no part.
    Shuffle(u32),
}

/// Lanes that lack a meaningful value, and one read that is to blame.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lack {
    pub lanes: u32,
    pub pc: u32,
    pub thread: u16,
    pub cause: Cause,
}

impl Lack {
    pub const NONE: Self = Self { lanes: 0, pc: 0, thread: 0, cause: Cause::Register(0) };

    pub fn within(self, lanes: u32) -> Self {
        Self { lanes: self.lanes & lanes, ..self }
    }

    pub fn or(self, other: Self) -> Self {
        Self { lanes: self.lanes | other.lanes, ..if self.lanes != 0 { self } else { other } }
    }
}
