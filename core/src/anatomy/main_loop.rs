//! The loop in which each role does most of its work.

use alloc::{collections::BTreeMap, format, vec::Vec};
use core::cmp::Reverse;

use super::{
    Activity, MainLoop, Region, Role, Warps,
    kernel::{Kernel, Site},
    reach::Reach,
    turn::{DEEPEST_LOOP, Turn, constant_trips, figures, tile, turn, ways},
};
use crate::{
    isa::{Modifier, SlotName},
    task::Pace,
    values::Printer,
};

/// Less is more: the most telling activity of a loop, its depth and its instructions of note.
type Weight = (Activity, Reverse<usize>, Reverse<usize>);

/// The main loop first, and the tile of its products.
pub(super) async fn all(
    kernel: &Kernel<'_>,
    reach: &Reach,
    roles: &[Role],
    shared: &[Region],
    pace: &Pace,
) -> (Vec<MainLoop>, Option<[u32; 3]>) {
    let dispatcher =
        kernel.mailbox_load.and_then(|it| kernel.flow.loops_around(kernel.flow.block_of(it)).next());
    let mut chosen = BTreeMap::new();
    for role in roles {
        if let Some((weight, index)) = busiest_loop(kernel, reach, role.warps, dispatcher) {
            chosen.insert(widened(kernel, index, dispatcher), weight);
        }
        pace.spend(kernel.sites.len()).await;
    }
    let mut chosen: Vec<_> = chosen.into_iter().collect();
    chosen.sort_by_key(|&(index, weight)| (weight, index));
    let mut loops = Vec::new();
    for (index, _) in chosen {
        loops.push(describe(kernel, reach, index));
        pace.spend(kernel.flow.instructions().len()).await;
    }
    let multiplies = |turn: &Turn<'_, '_>| turn.iter().any(|(site, _)| site.activity.is_product());
    let mut turns: Turn<'_, '_> =
        loops.iter().map(|it| turn(kernel, it.index)).filter(multiplies).flatten().collect();
    turns.sort_by_key(|(site, _)| site.index);
    turns.dedup_by_key(|(site, _)| site.index);
    if turns.is_empty() {
        turns.extend(kernel.sites.iter().map(|site| (site, Some(1))));
    }
    let tiles = ways(kernel, reach, &turns).map(|turn| tile(kernel, reach, &turn, shared));
    (loops, tiles.into_iter().max().flatten())
}

/// The innermost loop with the most telling work of some warps, and of those the deepest and the fullest.
fn busiest_loop(
    kernel: &Kernel<'_>,
    reach: &Reach,
    warps: Warps,
    dispatcher: Option<usize>,
) -> Option<(Weight, usize)> {
    let mut loops = BTreeMap::<usize, (Activity, usize)>::new();
    let own = || {
        kernel.sites.iter().filter(|it| it.activity <= Activity::Call && reach.warps_running(it).meets(warps))
    };
    let polls = |site: &Site<'_>| {
        let is_strong = site.resolved.modifier_in(SlotName::Sem).is_some_and(|it| it != Modifier::Weak);
        site.activity == Activity::Wait || site.activity == Activity::GlobalLoad && is_strong
    };
    for site in own().filter(|it| !polls(it)) {
        if let Some(index) = kernel.flow.loops_around(site.block).next().filter(|&it| Some(it) != dispatcher)
        {
            // Among plain instructions, none says more than another.
            let class = site.activity.min(Activity::TensorLoad);
            let known = loops.entry(index).or_insert((class, 0));
            *known = (known.0.min(class), known.1 + 1);
        }
    }
    // Beside products that are in no loop, a loop only sets them up.
    let multiplies = own().any(|it| it.activity.is_product());
    loops
        .into_iter()
        .filter(|(_, (class, _))| class.is_product() || !multiplies)
        .map(|(index, (class, count))| {
            ((class, Reverse(kernel.flow.loops()[index].depth), Reverse(count)), index)
        })
        .min()
}

/// A short loop that only works on what its parent has fetched is part of that one's turn.
fn widened(kernel: &Kernel<'_>, mut index: usize, dispatcher: Option<usize>) -> usize {
    let fetches = |site: &Site<'_>| {
        site.activity.is_copy_in() || matches!(site.activity, Activity::GlobalLoad | Activity::Wait)
    };
    for _ in 0..DEEPEST_LOOP {
        match kernel.flow.loops()[index].parent.filter(|&it| Some(it) != dispatcher) {
            Some(parent)
                if constant_trips(kernel, index).is_some()
                    && !turn(kernel, index).iter().any(|(site, _)| fetches(site)) =>
            {
                index = parent
            }
            _ => break,
        }
    }
    index
}

fn describe(kernel: &Kernel<'_>, reach: &Reach, index: usize) -> MainLoop {
    let flow = kernel.flow;
    let header = flow.loops()[index].header;
    let inside = (0..flow.blocks().len())
        .filter(|&it| it != header && flow.loops_around(it).take(DEEPEST_LOOP).any(|it| it == index));
    let nodes: Vec<_> = [header]
        .into_iter()
        .chain(inside)
        .flat_map(|it| &flow.instructions()[flow.blocks()[it].instructions.clone()])
        .copied()
        .collect();
    let line =
        |id: Option<&_>| id.and_then(|&id| kernel.document.node(id)).map_or(0, |node| node.position().line);
    let printer =
        Printer::new(kernel.values, kernel.document).with_parameter_names(&kernel.setting.parameter_names);
    let trips = kernel.values.counted_loop(index).and_then(|it| it.trips).map(|trips| {
        let mut text =
            format!("{}{}", if trips.may_leave_early { "at most " } else { "" }, printer.expr(trips.count));
        text.extend(
            printer
                .names_in([trips.count])
                .iter()
                .take(3)
                .map(|it| format!(", where {} = {}", it.name, it.text)),
        );
        text
    });
    let [flops, bytes_loaded, bytes_stored] = figures(kernel, reach, index);
    MainLoop {
        index,
        warps: reach.warps_in(header),
        lines: [line(nodes.iter().min()), line(nodes.iter().max())],
        nodes,
        trips,
        flops,
        bytes_loaded,
        bytes_stored,
    }
}
