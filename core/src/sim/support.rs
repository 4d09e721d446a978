//! What the interpreter can run, and what it refuses.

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

/// The feature of an instruction that cannot be run, as a noun phrase for a message.
pub(super) type Refusal = &'static str;

pub(super) const MALFORMED: Refusal = "operands that do not fit the instruction";
pub(super) const UNDEFINED: Refusal = "modifiers that the manual gives no meaning";
