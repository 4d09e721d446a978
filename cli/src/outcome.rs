//! The exit status.

/// How a command ended. The worst outcome over all files is the exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Clean = 0,
    InputHasErrors = 1,
    CannotRun = 2,
}
