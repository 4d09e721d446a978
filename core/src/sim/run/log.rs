//! What a run reports.

use alloc::{collections::BTreeMap, string::String, vec::Vec};

use crate::sim::{Fault, FaultKind, Profile, Site, Space, limits::MAX_RUN_WARNINGS};

/// How many bytes of each extent reach up to the last one accessed, by the extent's space and address.
pub(in crate::sim) type HighWaterMarks = BTreeMap<(Space, u64), u64>;

#[derive(Clone, Debug, Default)]
pub(in crate::sim) struct Log {
    /// One for each instruction.
    pub profiles: Vec<Profile>,
    pub warnings: Vec<Fault>,
    pub printed: String,
    /// Only trial runs keep them.
    pub high_water_marks: Option<HighWaterMarks>,
}

impl Log {
    /// Whether a warning is neither a duplicate nor over the limit. Ask before building its message.
    pub(super) fn is_new_warning(&self, kind: FaultKind, site: Site, other: Option<Site>) -> bool {
        self.warnings.len() < MAX_RUN_WARNINGS
            && !self.warnings.iter().any(|known| known.is_about(kind, site, other))
    }
}
