//! A map of shared or tensor memory, and who writes and reads each region.

use leptos::prelude::*;
use ptxplore_core::{
    anatomy::{Region, Warps},
    syntax::NodeId,
};
use ptxplore_web::words::grouped;

use super::Sheet;

/// A smaller share of the whole would not be seen.
const LEAST_SHARE: f64 = 0.6;
const LEAST_LABELLED_SHARE: f64 = 4.0;
/// With more regions than this, the small ones are folded away.
const MOST_ROWS: usize = 3;
const MOST_REGIONS: usize = 200;

impl Sheet {
    fn nodes(&self, region: &Region) -> Vec<NodeId> {
        let mbarriers = self.anatomy.barriers.iter().filter(|it| {
            region.writers.is_empty()
                && region.readers.is_empty()
                && it.offsets.iter().any(|it| (region.start..region.start + region.size).contains(it))
        });
        let parties = region.writers.iter().chain(&region.readers).map(|it| &it.instructions);
        parties.chain(mbarriers.map(|it| &it.initialisers)).flat_map(|it| &it.nodes).copied().collect()
    }

    /// `units` has the word for one, and for more.
    pub fn memory(&self, regions: &[Region], units: [&str; 2]) -> AnyView {
        let amount = |count: u64| format!("{} {}", grouped(count as usize), units[usize::from(count != 1)]);
        let end = regions.iter().map(|it| it.start + it.size).max().unwrap_or(1);
        let mut by_size: Vec<_> = regions.iter().take(MOST_REGIONS).collect();
        by_size.sort_by_key(|it| (it.matrix.is_none(), std::cmp::Reverse(it.size)));
        // What is used again for something else goes on a track below.
        let mut tracks = Vec::<Vec<&Region>>::new();
        for &region in &by_size {
            let is_free = |track: &&mut Vec<&Region>| {
                track
                    .iter()
                    .all(|it| it.start + it.size <= region.start || region.start + region.size <= it.start)
            };
            match tracks.iter_mut().find(is_free) {
                Some(track) => track.push(region),
                None => tracks.push(vec![region]),
            }
        }
        let is_small = |it: &Region| 100.0 * it.size as f64 / (end as f64) < LEAST_SHARE;
        let piece = |region: &&Region| {
            let share = |bytes: u64| 100.0 * bytes as f64 / end as f64;
            let (left, width) =
                (share(region.start).min(100.0 - LEAST_SHARE), share(region.size).max(LEAST_SHARE));
            let label = |stage| match region.stages {
                count if width / f64::from(count) < LEAST_LABELLED_SHARE => String::new(),
                1 => region.name.clone(),
                _ => format!("{} · {stage}", region.name),
            };
            let stages = (0..region.stages).map(|stage| view! { <i>{label(stage)}</i> });
            let link = self
                .link("stages", &self.nodes(region), Warps::default(), stages.collect_view().into_any())
                .attr("tabindex", "-1");
            view! { <span style:left=format!("{left}%") style:width=format!("{width}%") data-matrix=region.matrix.map(|it| it.name()) title=region.name.clone()>{link}</span> }
        };
        let tracks = tracks
            .iter()
            .enumerate()
            .filter(|(index, track)| *index == 0 || !track.iter().all(|it| is_small(it)));
        let tracks = tracks
            .map(|(_, track)| view! { <div class="track">{track.iter().map(piece).collect_view()}</div> })
            .collect_view();
        let row = |region: &Region| {
            let (each, bound) = (
                amount(region.size / u64::from(region.stages)),
                if region.is_size_known { "" } else { "up to " },
            );
            let size = if region.stages > 1 {
                format!("{} × {each}", region.stages)
            } else {
                format!("{bound}{each}")
            };
            let is_used = !region.writers.is_empty() || !region.readers.is_empty();
            view! {
                <li>
                    {self.link("name", &self.nodes(region), Warps::default(), region.name.clone().into_any())}
                    <span class="size">{format!("{size} at {}", grouped(region.start as usize))}</span>
                    {is_used.then(|| view! {
                        <span class="flow">
                            <span class="unseen">"written by"</span>{self.parties(&region.writers)}
                            <i class="arrow"></i>
                            <span class="unseen">"read by"</span>{self.parties(&region.readers)}
                        </span>
                    })}
                </li>
            }
        };
        let (rest, mut main): (Vec<_>, Vec<_>) = regions
            .iter()
            .take(MOST_REGIONS)
            .partition(|it| regions.len() > MOST_ROWS && is_small(it) && it.matrix.is_none());
        main.sort_by_key(|it| it.matrix.is_none());
        let names = rest
            .iter()
            .take(4)
            .map(|it| it.name.as_str())
            .chain((rest.len() > 4).then_some("…"))
            .collect::<Vec<_>>()
            .join(", ");
        view! {
            <div class="map" aria-hidden="true"><div>{tracks}</div><span>{amount(end)}</span></div>
            <ul class="regions">{main.into_iter().map(row).collect_view()}</ul>
            {(!rest.is_empty()).then(|| view! { <details><summary>{format!("Small: {names}")}</summary><ul class="regions">{rest.into_iter().map(row).collect_view()}</ul></details> })}
            {(regions.len() > MOST_REGIONS).then(|| view! { <p class="note">{format!("Only the first {MOST_REGIONS} regions are shown.")}</p> })}
        }
        .into_any()
    }
}
