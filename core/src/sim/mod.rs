//! A deterministic interpreter that runs a kernel warp by warp. It shows what PTX means, and makes
//! no claim about timing.

#[allow(dead_code, unused_imports, reason = "until the machine calls it")]
mod alu;
mod launch;

pub use self::launch::{Argument, Buffer, Element, ElementType, Fill, Launch, LaunchError, Member};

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
