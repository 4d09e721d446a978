//! What a run could not check, so that its silence is not taken for an all-clear.

use core::fmt;

use super::GridState;
use crate::sim::limits::{MAX_RUN_WARNINGS, MAX_SHADOW_BYTES};

/// A kind of hazard that a run may have had without a warning. It displays as a sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unchecked {
    /// The options turned the checker off.
    Everything,
    /// An access on this line met too many earlier ones to keep apart, and may race with one of them.
    CrowdedAccess {
        /// The line, from 1.
        line: u32,
    },
    /// More global memory was touched than can be tracked.
    LargeMemory,
    /// The run took more steps than the checker can count.
    LateSteps,
    /// `tcgen05` ran, whose own fences are not checked.
    TensorFences,
    /// There were more hazards than are listed.
    FurtherHazards,
}

impl fmt::Display for Unchecked {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Everything => formatter.write_str("Races and the other hazards were not looked for."),
            Self::CrowdedAccess { line } => write!(
                formatter,
                "The access on line {line} was not checked against all earlier ones, since too many warps had used the same memory."
            ),
            Self::LargeMemory => write!(
                formatter,
                "Global memory was checked for races only until its records took {} MiB.",
                MAX_SHADOW_BYTES >> 20
            ),
            Self::LateSteps => {
                write!(formatter, "Only the first {} steps were checked for hazards.", u32::MAX)
            }
            Self::TensorFences => formatter.write_str("A missing `tcgen05.fence` is not looked for."),
            Self::FurtherHazards => {
                write!(formatter, "Only the first {MAX_RUN_WARNINGS} hazards are listed.")
            }
        }
    }
}

impl GridState {
    pub(super) fn leave_unchecked(&mut self, step: u64, unchecked: Unchecked) {
        if !self.unchecked.iter().any(|&(_, known)| known == unchecked) {
            self.unchecked.push((step, unchecked));
        }
    }
}
