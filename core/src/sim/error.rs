//! The error of a launch that cannot be read or started.

use alloc::string::String;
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
}

impl LaunchError {
    /// An error that is about no part of the PTX.
    pub(super) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), span: None }
    }

    /// An error that is about this part of the PTX.
    pub(super) fn at(span: Span, message: String) -> Self {
        Self { message, span: Some(span) }
    }

    /// The same error, said of a place in the launch such as `args[2].len`.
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
