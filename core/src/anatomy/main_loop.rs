//! The loop in which each role does most of its work, and what one turn of it does.

use alloc::{collections::BTreeMap, format, vec::Vec};
use core::cmp::Reverse;

use super::{
    Activity, MainLoop, Region, Role, Warps,
    kernel::{Kernel, Site, Term},
    products::{Product, chain_length},
    reach::Reach,
    sampler::Sampler,
};
use crate::{
    accesses::lane_request,
    isa::{Opcode, OperandName, Type},
    sim::MatrixRole,
    task::Pace,
    values::Printer,
};

/// Only so many of the loops around an instruction are looked at.
const DEEPEST_LOOP: usize = 16;

/// The instructions of note in a loop, each with how often a turn runs it, if that is known.
type Turn<'k, 'a> = Vec<(&'k Site<'a>, Option<u64>)>;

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
    let tile = tile(kernel, reach, &turns, shared);
    (loops, tile)
}

/// The innermost loop with the most telling work of some warps, and of those the deepest and the fullest.
fn busiest_loop(
    kernel: &Kernel<'_>,
    reach: &Reach,
    warps: Warps,
    dispatcher: Option<usize>,
) -> Option<(Weight, usize)> {
    let mut loops = BTreeMap::<usize, (Activity, usize)>::new();
    for site in kernel.sites.iter().filter(|it| {
        it.activity != Activity::Wait && it.activity <= Activity::Call && reach.warps_running(it).meets(warps)
    }) {
        if let Some(index) = kernel.flow.loops_around(site.block).next().filter(|&it| Some(it) != dispatcher)
        {
            // Among plain instructions, none says more than another.
            let class = site.activity.min(Activity::TensorLoad);
            let known = loops.entry(index).or_insert((class, 0));
            *known = (known.0.min(class), known.1 + 1);
        }
    }
    loops
        .into_iter()
        .map(|(index, (class, count))| {
            ((class, Reverse(kernel.flow.loops()[index].depth), Reverse(count)), index)
        })
        .min()
}

fn constant_trips(kernel: &Kernel<'_>, index: usize) -> Option<u64> {
    let trips = kernel.values.counted_loop(index)?.trips?;
    let counts = Sampler::new(kernel, 0, Default::default()).evaluate(Term::Expr(trips.count));
    counts.get(0)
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

fn turn<'k, 'a>(kernel: &'k Kernel<'a>, index: usize) -> Turn<'k, 'a> {
    let mut trips = BTreeMap::new();
    let of_site = |site: &'k Site<'a>| {
        let around = || kernel.flow.loops_around(site.block).take(DEEPEST_LOOP);
        let mut inner = around().take(around().position(|it| it == index)?);
        Some((
            site,
            inner.try_fold(1u64, |all, it| {
                all.checked_mul((*trips.entry(it).or_insert_with(|| constant_trips(kernel, it)))?)
            }),
        ))
    };
    kernel.sites.iter().filter_map(of_site).collect()
}

fn describe(kernel: &Kernel<'_>, reach: &Reach, index: usize) -> MainLoop {
    let (flow, turn) = (kernel.flow, turn(kernel, index));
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
    let sum = |each: &dyn Fn(&Site<'_>) -> Option<u64>| {
        turn.iter().try_fold(0u64, |all, &(site, times)| match each(site)? {
            0 => Some(all),
            own => all.checked_add(own.checked_mul(times?)?),
        })
    };
    MainLoop {
        index,
        warps: reach.warps_in(header),
        lines: [line(nodes.iter().min()), line(nodes.iter().max())],
        nodes,
        trips,
        flops: sum(&|site| flops(kernel, reach, site)),
        bytes_loaded: sum(&|site| bytes(kernel, reach, site, false, &turn)),
        bytes_stored: sum(&|site| bytes(kernel, reach, site, true, &turn)),
    }
}

fn threads(reach: &Reach, site: &Site<'_>) -> u64 {
    reach.lanes_running(site).iter().map(|lanes| u64::from(lanes.count_ones())).sum()
}

fn warps(reach: &Reach, site: &Site<'_>) -> u32 {
    reach.warps_running(site).0.count_ones()
}

fn flops(kernel: &Kernel<'_>, reach: &Reach, site: &Site<'_>) -> Option<u64> {
    let operations = match (site.activity, site.resolved.opcode()) {
        (Activity::Call, _) => return None,
        (activity, _) if activity.is_product() => {
            return Some(Product::of(kernel, site)?.flops(warps(reach, site)));
        }
        (Activity::Arithmetic, Opcode::Fma | Opcode::Mad) => 2,
        (Activity::Arithmetic, Opcode::Add | Opcode::Sub | Opcode::Mul) => 1,
        _ => 0,
    };
    let is_packed = site.resolved.first_type().is_some_and(|it| it.name().ends_with("x2"));
    Some((operations * threads(reach, site)) << u32::from(is_packed))
}

/// One thread of a warp starts a bulk copy. What tensor copies load is what is announced for them.
fn bytes(
    kernel: &Kernel<'_>,
    reach: &Reach,
    site: &Site<'_>,
    is_stored: bool,
    turn: &Turn<'_, '_>,
) -> Option<u64> {
    let announces = |site: &Site<'_>| {
        site.activity == Activity::Arrive && site.resolved.operand_in(OperandName::TxCount).is_some()
    };
    let is_announced = || turn.iter().any(|(site, _)| announces(site));
    let once = |name| kernel.constant(site, name)?.checked_mul(warps(reach, site).into());
    match (site.activity, is_stored) {
        (Activity::Call, _) => None,
        (Activity::GlobalLoad | Activity::AsyncCopy, false)
        | (Activity::GlobalStore, true)
        | (Activity::GlobalAtomic, _) => {
            Some(u64::from(lane_request(&site.resolved)?.1) * threads(reach, site))
        }
        (Activity::BulkLoad, false) if is_announced() => Some(0),
        (Activity::BulkLoad, false) | (Activity::BulkStore, true) => once(OperandName::Size),
        (_, false) if announces(site) && turn.iter().any(|(it, _)| it.activity == Activity::BulkLoad) => {
            once(OperandName::TxCount)
        }
        _ => Some(0),
    }
}

/// K follows from the products on one accumulator, and M from the bytes of a stage of A. B must then agree.
fn tile(kernel: &Kernel<'_>, reach: &Reach, turn: &Turn<'_, '_>, shared: &[Region]) -> Option<[u32; 3]> {
    let sites: Vec<_> = turn
        .iter()
        .filter(|(site, _)| site.activity.is_product())
        .map(|&(site, times)| (times == Some(1)).then_some(site))
        .collect::<Option<_>>()?;
    let product = Product::of(kernel, sites.first()?)?;
    let is_one_product = sites.iter().all(|site| Product::of(kernel, site).as_ref() == Some(&product))
        && turn.iter().all(|(site, _)| site.activity != Activity::Exponential);
    let ([m, n, k], length) = (product.shape, chain_length(kernel, &sites).filter(|_| is_one_product)?);
    let (depth, issues) =
        (k.checked_mul(length)?, sites.iter().map(|site| u64::from(warps(reach, site))).sum::<u64>());
    let accumulators = issues / u64::from(product.warps * length);
    if accumulators == 1 {
        return Some([m, n, depth]);
    }
    let lines = |which: usize, role| {
        let is_read = |region: &&Region| {
            let mut readers = region
                .readers
                .iter()
                .flat_map(|it| &it.instructions.nodes)
                .filter_map(|&it| kernel.flow.index_of(it));
            region.matrix == Some(role)
                && readers.any(|index| turn.binary_search_by_key(&index, |(site, _)| site.index).is_ok())
        };
        let bytes: u64 = shared.iter().filter(is_read).map(|it| it.size / u64::from(it.stages)).sum();
        let bits = Type::from_name(&format!(".{}", product.types[which])).map(Type::bits)?;
        let stored = u64::from(depth) >> u32::from(which == 0 && product.is_sparse);
        (8 * bytes * u64::from(product.blocks)).checked_div(stored * u64::from(bits))
    };
    let (rows, columns) = (lines(0, MatrixRole::A)?, lines(1, MatrixRole::B)?);
    (rows * columns == accumulators * u64::from(m) * u64::from(n)).then_some([
        rows as u32,
        columns as u32,
        depth,
    ])
}
