//! What each barrier guards: the regions that are used just before an arrival, and just after a wait.

use alloc::{
    collections::{BTreeMap, BTreeSet},
    vec,
    vec::Vec,
};

use super::{
    Activity, Barrier, BarrierKind, Party, Region,
    kernel::{Kernel, Site},
    reach::Reach,
};
use crate::{isa::Opcode, task::Pace};

/// The most blocks, and instructions of note, that are searched from one instruction.
const MOST_BLOCKS: usize = 256;
const MOST_SITES: usize = 8192;

/// A region's index, and whether it is written.
type Use = (usize, bool);

struct Search<'k, 'a> {
    kernel: &'k Kernel<'a>,
    reach: &'k Reach,
    /// By instruction.
    uses: BTreeMap<usize, Vec<Use>>,
}

pub(super) async fn explain(
    kernel: &Kernel<'_>,
    reach: &Reach,
    barriers: &mut [Barrier],
    regions: [&[Region]; 2],
    pace: &Pace,
) {
    let (regions, mut search) =
        (regions.into_iter().flatten().collect::<Vec<_>>(), Search { kernel, reach, uses: BTreeMap::new() });
    for (index, region) in regions.iter().enumerate() {
        for (parties, is_write) in [(&region.writers, true), (&region.readers, false)] {
            search
                .indices(parties)
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|it| search.uses.entry(it).or_default().push((index, is_write)));
        }
        pace.spend(16).await;
    }
    for barrier in barriers {
        let stop = if barrier.kind == BarrierKind::Mbarrier { Activity::Wait } else { Activity::BarrierWait };
        let reports = |activity| matches!(activity, Activity::BulkLoad | Activity::RemoteStore);
        let (mut before, mut after) = (BTreeSet::new(), BTreeSet::new());
        // A copy vouches for its own bytes, and the arrival beside it only announces them.
        let has_copies = barrier.arrivals.iter().any(|it| reports(it.activity));
        for arrival in search.indices(&barrier.arrivals).filter_map(|it| kernel.site_at(it)) {
            let is_for_copies = arrival.resolved.opcode() == Opcode::CpAsyncMbarrierArrive;
            let counts = |site: &Site<'_>, is_write: bool| match (arrival.activity, site.activity) {
                (Activity::Commit, own) => matches!(own, Activity::TensorProduct | Activity::TensorCopy),
                (_, own) if is_for_copies => own == Activity::AsyncCopy,
                (_, Activity::AsyncCopy) => kernel.waits_for_copies,
                (_, Activity::BulkLoad | Activity::TensorProduct) => !is_write,
                _ => true,
            };
            if reports(arrival.activity) {
                before.extend(search.uses.get(&arrival.index).into_iter().flatten());
            } else if is_for_copies || !has_copies {
                before.extend(search.nearest(arrival.index, false, stop, &counts, pace).await);
            }
        }
        for index in search.indices(&barrier.waits) {
            after.extend(search.nearest(index, true, stop, &|_, _| true, pace).await);
        }
        let names = |is_filled: bool| {
            let guarded = before.iter().filter(|&&(region, is_write)| {
                is_write == is_filled && after.contains(&(region, !is_filled))
            });
            guarded.map(|&(region, _)| regions[region].name.clone()).collect()
        };
        (barrier.fills, barrier.frees) = (names(true), names(false));
    }
}

impl Search<'_, '_> {
    fn indices(&self, parties: &[Party]) -> impl Iterator<Item = usize> {
        parties
            .iter()
            .flat_map(|it| &it.instructions.nodes)
            .filter_map(|&node| self.kernel.flow.index_of(node))
    }

    /// The uses that count from an instruction up to the next wait, on the paths of its warps. Waits on mbarriers with
    /// no use between them are as one.
    async fn nearest(
        &self,
        start: usize,
        is_forward: bool,
        stop: Activity,
        counts: &dyn Fn(&Site<'_>, bool) -> bool,
        pace: &Pace,
    ) -> Vec<Use> {
        let (flow, mut seen, mut found) = (self.kernel.flow, BTreeSet::new(), Vec::new());
        let warps = self.reach.warps_in(flow.block_of(start));
        let mut pending = vec![(flow.block_of(start), Some(start), false)];
        let mut sites_left = MOST_SITES;
        'paths: while let Some((block, from, mut has_use)) = pending.pop() {
            let sites = self.kernel.sites_in(block);
            let sites = match from {
                Some(from) if is_forward => &sites[sites.partition_point(|it| it.index <= from)..],
                Some(from) => &sites[..sites.partition_point(|it| it.index < from)],
                None => sites,
            };
            for place in 0..sites.len().min(sites_left) {
                let site = &sites[if is_forward { place } else { sites.len() - 1 - place }];
                sites_left -= 1;
                pace.spend(1).await;
                if site.activity == stop && (has_use || stop == Activity::BarrierWait) {
                    continue 'paths;
                }
                let own = self.uses.get(&site.index).map_or(&[][..], Vec::as_slice);
                found.extend(own.iter().filter(|it| counts(site, it.1)));
                has_use |= !own.is_empty();
            }
            for &next in if is_forward { flow.successors(block) } else { flow.predecessors(block) } {
                if self.reach.warps_in(next).meets(warps)
                    && seen.len() < MOST_BLOCKS
                    && seen.insert((next, has_use))
                {
                    pending.push((next, None, has_use));
                }
            }
        }
        found
    }
}
