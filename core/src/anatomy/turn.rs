//! What one turn of a loop does: its FLOPs, its bytes and the tile that it multiplies.

use alloc::{collections::BTreeMap, format, vec, vec::Vec};

use super::{
    Activity, Region,
    kernel::{Kernel, Site, Term},
    products::{Product, chain_length},
    reach::Reach,
    sampler::Sampler,
};
use crate::{
    accesses::lane_request,
    isa::{Opcode, OperandName, SlotName, Type},
    sim::MatrixRole,
    syntax::ast::Instruction,
    values::Input,
};

/// Only so many of the loops around an instruction are looked at.
pub(super) const DEEPEST_LOOP: usize = 16;

/// The instructions of note in a loop, each with how often a turn runs it, if that is known.
pub(super) type Turn<'k, 'a> = Vec<(&'k Site<'a>, Option<u64>)>;

pub(super) fn constant_trips(kernel: &Kernel<'_>, index: usize) -> Option<u64> {
    let trips = kernel.values.counted_loop(index)?.trips?;
    let counts = Sampler::new(kernel, 0, Default::default()).evaluate(Term::Expr(trips.count));
    counts.get(0)
}

pub(super) fn turn<'k, 'a>(kernel: &'k Kernel<'a>, index: usize) -> Turn<'k, 'a> {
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

/// A turn twice: with every choice between two pieces of work made one way, and the other.
pub(super) fn ways<'k, 'a>(kernel: &Kernel<'a>, reach: &Reach, turn: &Turn<'k, 'a>) -> [Turn<'k, 'a>; 2] {
    let predicates = |site: &'k Site<'a>| {
        kernel.conditions(site).filter_map(|(index, holds)| {
            let guard =
                Instruction::cast(kernel.document.node(kernel.flow.instructions()[index])?)?.guard()?;
            Some((kernel.values.ssa().guard(index)?, holds != guard.is_negated()))
        })
    };
    // By predicate and warp, the lanes that work if it is false, and if it is true.
    let mut working = BTreeMap::<_, Vec<[u32; 2]>>::new();
    for &(site, _) in
        turn.iter().filter(|(site, _)| site.activity.is_work() && site.activity != Activity::Wait)
    {
        let own = reach.lanes_running(site);
        for (predicate, truth) in predicates(site) {
            let warps = working.entry(predicate).or_insert_with(|| vec![[0; 2]; own.len()]);
            warps.iter_mut().zip(own).for_each(|(all, lanes)| all[usize::from(truth)] |= lanes);
        }
    }
    working.retain(|_, warps| warps.iter().any(|[a, b]| a & b != 0));
    [true, false].map(|way| {
        let is_on_way = |site| {
            predicates(site).all(|(predicate, truth)| truth == way || !working.contains_key(&predicate))
        };
        turn.iter().copied().filter(|&(site, _)| is_on_way(site)).collect()
    })
}

/// The FLOPs, the bytes loaded and the bytes stored. Of two ways through it, the larger counts.
pub(super) fn figures(kernel: &Kernel<'_>, reach: &Reach, index: usize) -> [Option<u64>; 3] {
    let [first, second] = ways(kernel, reach, &turn(kernel, index)).map(|turn| {
        let sum = |each: &dyn Fn(&Site<'_>) -> Option<u64>| {
            turn.iter().try_fold(0u64, |all, &(site, times)| match each(site)? {
                0 => Some(all),
                own => all.checked_add(own.checked_mul(times?)?),
            })
        };
        let copies: Vec<_> =
            turn.iter().map(|it| it.0).filter(|it| it.activity == Activity::BulkLoad).collect();
        let is_announced = !copies.is_empty() && turn.iter().any(|(site, _)| site.announces());
        let is_for_pair = copies.iter().any(|it| it.resolved.modifier_as(SlotName::CtaGroup) == Some(2u32));
        let loaded = |site: &Site<'_>| match site.activity {
            Activity::BulkLoad if is_announced => Some(0),
            // The size of a box is not in the text, but what is announced for it is. A pair's leader speaks for both.
            _ if is_announced && site.announces() => {
                let bytes = kernel.constant(site, OperandName::TxCount)?.checked_mul(reach.threads(site))?;
                Some(bytes >> u32::from(is_for_pair && is_for_some_blocks(kernel, site)))
            }
            _ => bytes(kernel, reach, site, false),
        };
        [sum(&|site| flops(kernel, reach, site)), sum(&loaded), sum(&|site| bytes(kernel, reach, site, true))]
    });
    [0, 1, 2].map(|which| Some(first[which]?.max(second[which]?)))
}

fn is_for_some_blocks(kernel: &Kernel<'_>, site: &Site<'_>) -> bool {
    let conditions = kernel.conditions(site).filter_map(|(index, _)| kernel.values.condition(index));
    conditions.flat_map(|it| kernel.inputs(Term::Expr(it))).any(|input| {
        matches!(
            input,
            Input::BlockIndex(_) | Input::Special { name: "%cluster_ctarank" | "%cluster_ctaid", .. }
        )
    })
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
    Some((operations * reach.threads(site)) << u32::from(is_packed))
}

fn bytes(kernel: &Kernel<'_>, reach: &Reach, site: &Site<'_>, is_stored: bool) -> Option<u64> {
    let each = match (site.activity, is_stored) {
        (Activity::Call, _) => return None,
        (Activity::GlobalLoad | Activity::AsyncCopy, false)
        | (Activity::GlobalStore, true)
        | (Activity::GlobalAtomic, _) => lane_request(&site.resolved)?.1.into(),
        (Activity::BulkLoad, false) | (Activity::BulkStore, true) => {
            kernel.constant(site, OperandName::Size)?
        }
        _ => 0,
    };
    each.checked_mul(reach.threads(site))
}

/// K follows from the products on one accumulator, and M from the bytes of a stage of A. B must then agree.
pub(super) fn tile(
    kernel: &Kernel<'_>,
    reach: &Reach,
    turn: &Turn<'_, '_>,
    shared: &[Region],
) -> Option<[u32; 3]> {
    let sites: Vec<_> = turn
        .iter()
        .filter(|(site, _)| site.activity.is_product())
        .map(|&(site, times)| (times == Some(1)).then_some(site))
        .collect::<Option<_>>()?;
    let product = Product::of(kernel, sites.first()?).filter(|it| it.copies() == 1)?;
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
