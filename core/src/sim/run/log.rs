//! What a run reports.

use alloc::{collections::BTreeMap, string::String, vec::Vec};

use crate::sim::{Fault, FaultKind, Profile, Site, Space, limits::MAX_RUN_WARNINGS};

#[derive(Clone, Debug, Default)]
pub(in crate::sim) struct Log {
    /// One for each instruction.
    pub profiles: Vec<Profile>,
    pub warnings: Vec<Fault>,
    pub printed: String,
    /// If it is kept: the bytes up to the last one touched, by the space and address of each extent.
    pub reaches: Option<BTreeMap<(Space, u64), u64>>,
}

impl Log {
    /// Whether a warning would be listed. Only then is it worth wording.
    pub(super) fn is_news(&self, kind: FaultKind, site: Site, other: Option<Site>) -> bool {
        let is_same = |known: &Fault| {
            let pair = [Some(known.site), known.other].map(|site| site.map(|site| site.instruction));
            known.kind == kind
                && other.map_or(known.site.instruction == site.instruction, |other| {
                    let (a, b) = (Some(site.instruction), Some(other.instruction));
                    pair == [a, b] || pair == [b, a]
                })
        };
        self.warnings.len() < MAX_RUN_WARNINGS && !self.warnings.iter().any(is_same)
    }
}
