//! The error of a launch that cannot be read or started.

use alloc::{string::String, vec::Vec};
use core::fmt;

use crate::Span;

/// Why a launch cannot be read or started.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LaunchError {
    /// What is wrong, with code in backticks.
    pub message: String,
    /// The PTX that it is about, if any.
    pub span: Option<Span>,
    part: Option<LaunchPart>,
}

/// A part of a [`Launch`](super::Launch) that an error is about.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LaunchPart {
    /// The kernel's name.
    Kernel,
    /// The number of blocks.
    Grid,
    /// The threads of a block.
    Block,
    /// The blocks of a cluster.
    Cluster,
    /// The size of dynamic shared memory.
    SharedBytes,
    /// The index of an argument, and then of a member at each level. With no index, it is their number.
    Argument(Vec<usize>),
    /// The module variable with this index.
    Variable(usize),
    /// The buffer with this index among those that no parameter names.
    ExtraBuffer(usize),
}

impl LaunchError {
    /// The part of the launch to change, unless the code or the launch's JSON is at fault.
    pub fn part(&self) -> Option<&LaunchPart> {
        self.part.as_ref()
    }

    /// An error that is about no part of the PTX.
    pub(super) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), span: None, part: None }
    }

    /// An error that is about this part of the PTX.
    pub(super) fn at(span: Span, message: String) -> Self {
        Self { message, span: Some(span), part: None }
    }

    /// Sets the part of the launch that caused the error.
    pub(super) fn of(self, part: LaunchPart) -> Self {
        Self { part: Some(part), ..self }
    }

    /// Prefixes the message with a path in the launch, such as `args[2].len`.
    pub(super) fn within(self, place: &str) -> Self {
        Self::new(alloc::format!("`{place}`: {}", self.message))
    }
}

impl fmt::Display for LaunchError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl core::error::Error for LaunchError {}
