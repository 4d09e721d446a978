//! How a kernel is run.

use crate::limits::MAX_STEPS;

/// How a kernel is run. None of these changes what it computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// Whether to look for races and the other hazards. It is on by default.
    pub detect_races: bool,
    /// Whether to keep checkpoints, finished blocks and the latest accesses. It is off by default.
    pub keep_history: bool,
    /// The steps after which the run is stopped, by default [`MAX_STEPS`]. With that default it is also stopped
    /// when no block has ended for 20 million steps.
    pub most_steps: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self { detect_races: true, keep_history: false, most_steps: MAX_STEPS }
    }
}
