//! Grouping a block's warps by the work that they get to.

use alloc::{collections::BTreeSet, string::String, vec, vec::Vec};

use super::{
    Activity, Party, Role, Warps,
    kernel::{Kernel, Site},
    mailbox::Mailbox,
    reach::Reach,
    touches::allocation_loads,
};
use crate::{isa::OperandName, task::Pace};

pub(super) async fn all(
    kernel: &Kernel<'_>,
    reach: &Reach,
    mailbox: Option<&Mailbox>,
    pace: &Pace,
) -> Vec<Role> {
    let addresses: Vec<_> =
        allocation_loads(kernel).into_keys().filter_map(|value| kernel.writer(value)).collect();
    let is_work = |it: &&Site<'_>| {
        it.activity.is_work()
            && !addresses.contains(&it.index)
            && mailbox.is_none_or(|mailbox| !mailbox.has(it.index))
    };
    let work: Vec<_> = kernel.sites.iter().filter(is_work).collect();
    let mut roles = Vec::new();
    for warps in partition(kernel.warps(), &work.iter().map(|site| reach.warps_in(site.block)).collect()) {
        let own = |site| (site, Warps(reach.warps_running(site).0 & warps.0));
        let duties = kernel.parties(work.iter().copied().map(own));
        let sites = work.iter().copied().filter(|&site| !own(site).1.is_empty());
        let busiest = sites.min_by_key(|site| (!kernel.flow.loop_depth(site.index), site.activity));
        roles.push(Role {
            name: name(&duties),
            warps,
            registers: registers(kernel, reach, warps, busiest),
            duties,
        });
        pace.spend(work.len()).await;
    }
    roles
}

/// `work` has the warps that get to each piece of work. A warp whose work is part of just one other's joins that.
fn partition(all: Warps, work: &BTreeSet<Warps>) -> Vec<Warps> {
    // For each warp, those that do at least what it does.
    let above = |warp: usize| {
        work.iter().filter(|it| it.0 >> warp & 1 != 0).fold(all, |common, it| Warps(common.0 & it.0))
    };
    let peers =
        |warp: usize| above(warp).iter().filter(|&other| above(other) == above(warp)).collect::<Warps>();
    let is_idle = |warp: usize| work.iter().all(|it| it.0 >> warp & 1 == 0);
    let mut roles = Vec::<(Warps, Warps)>::new();
    for warp in all.iter() {
        let tops: BTreeSet<_> = above(warp).iter().filter(|&it| above(it) == peers(it)).map(peers).collect();
        let key = tops.first().copied().filter(|_| tops.len() == 1 && !is_idle(warp)).unwrap_or(peers(warp));
        match roles.iter_mut().find(|it| it.0 == key) {
            Some((_, warps)) => *warps = *warps | Warps(1 << warp),
            None => roles.push((key, Warps(1 << warp))),
        }
    }
    roles.into_iter().map(|(_, warps)| warps).collect()
}

fn name(duties: &[Party]) -> String {
    use Activity::*;
    let does = |some: &[Activity]| duties.iter().any(|duty| some.contains(&duty.activity));
    let (multiplies, stores) = (
        does(&[TensorProduct, WarpgroupProduct, WarpProduct]),
        does(&[GlobalStore, BulkStore, GlobalAtomic]),
    );
    let has_products = multiplies || does(&[TensorLoad]);
    let mut words = vec![];
    let loads = [(BulkLoad, "load (TMA)"), (AsyncCopy, "load (cp.async)"), (GlobalLoad, "load")];
    words.extend(loads.into_iter().find(|&(activity, _)| does(&[activity])).map(|(_, word)| word));
    words.extend(multiplies.then_some("multiply"));
    words.extend((has_products && does(&[Exponential])).then_some("exp"));
    words.extend(
        (does(&[Arithmetic, Exponential]) && (!has_products || words.is_empty() && !stores))
            .then_some("compute"),
    );
    words.extend(stores.then_some(if has_products { "epilogue" } else { "store" }));
    match duties.first() {
        None => "idle".into(),
        Some(first) if words.is_empty() => first.activity.name().into(),
        _ => words.join(" + "),
    }
}

/// What the last `setmaxnreg` on the way to their busiest instruction sets. Idle warps have the least that they set.
fn registers(kernel: &Kernel<'_>, reach: &Reach, warps: Warps, busiest: Option<&Site<'_>>) -> Option<u32> {
    let own = || kernel.with(Activity::SetRegisters).filter(|site| reach.warps_running(site).meets(warps));
    let count = |site| kernel.constant(site, OperandName::ImmRegCount)?.try_into().ok();
    let set = match busiest {
        Some(busiest) => {
            let earlier: Vec<_> =
                own().filter(|it| it.block != busiest.block || it.index < busiest.index).collect();
            let last_in = |block| earlier.iter().rfind(|it| it.block == block).copied();
            let mut blocks =
                core::iter::successors(Some(busiest.block), |&it| kernel.flow.blocks()[it].dominator);
            if let Some(site) = earlier.first().and_then(|_| blocks.find_map(last_in)) {
                return count(site);
            }
            // The roles may have met again since.
            let mut counts = own().filter(|it| it.index < busiest.index).map(count);
            if let Some(first) = counts.next() {
                return first.filter(|_| counts.all(|it| it == first));
            }
            None
        }
        None => own().filter_map(count).min(),
    };
    set.or(kernel.directive(".maxnreg"))
}
