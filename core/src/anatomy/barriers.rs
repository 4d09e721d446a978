//! Each barrier and ring of mbarriers, with who arrives and who waits.

use alloc::{
    collections::{BTreeMap, BTreeSet},
    format,
    string::String,
    vec::Vec,
};

use super::{
    Activity, Barrier, BarrierKind, Instructions, Unknown, Warps,
    kernel::{Kernel, Site, Term},
    reach::Reach,
    sampler::Sampler,
    touches::{Memory, Touch},
};
use crate::{
    isa::{Opcode, OperandName},
    task::Pace,
};

const NAMED_BARRIERS: u64 = 16;
/// Each is compared with the others.
const MOST_INSTRUCTIONS: usize = 4096;

/// A barrier's kind, its number, and its count if it states one.
type Key = (BarrierKind, Option<u64>, Option<Option<u64>>);

/// The instructions that use a barrier, if there are too many to sort out.
pub(super) fn excess(kernel: &Kernel<'_>, touches: &[Touch<'_, '_>]) -> Option<Unknown> {
    let named = kernel.with(Activity::BarrierWait).chain(kernel.with(Activity::BarrierArrive));
    let sites = touches.iter().filter(|it| it.memory == Memory::Mbarriers).map(|it| it.site).chain(named);
    let indices: Vec<_> = sites.map(|site| site.index).collect();
    (indices.len() > MOST_INSTRUCTIONS).then(|| Unknown {
        text: format!("The barriers are left out, since over {MOST_INSTRUCTIONS} instructions use them."),
        instructions: kernel.instructions(indices),
    })
}

pub(super) async fn all(
    kernel: &Kernel<'_>,
    reach: &Reach,
    touches: &[Touch<'_, '_>],
    pace: &Pace,
) -> Vec<Barrier> {
    let touches: Vec<_> = touches.iter().filter(|it| it.memory == Memory::Mbarriers).collect();
    let mut barriers = Vec::new();
    for offsets in rings(&touches, pace).await {
        barriers.push(mbarrier(kernel, reach, &touches, offsets));
        pace.spend(touches.len()).await;
    }
    // Triton sets up many that it never uses.
    let is_unused = |it: &Barrier| it.arrivals.is_empty() && it.waits.is_empty();
    let mut unused: Vec<_> = barriers
        .extract_if(.., |it| is_unused(it) && touches.iter().all(|it| !it.spans.is_empty()))
        .collect();
    unused.sort_by_key(|it| it.count);
    for alike in unused.chunk_by(|a, b| a.count == b.count) {
        let offsets = alike.iter().flat_map(|it| it.offsets.iter().copied()).collect();
        barriers.push(Barrier { name: "unused".into(), ..mbarrier(kernel, reach, &touches, offsets) });
    }
    barriers.extend(named(kernel, reach, pace).await);
    barriers
}

/// The mbarriers that one instruction goes round belong together. A loop may initialise several rings.
async fn rings(touches: &[&Touch<'_, '_>], pace: &Pace) -> Vec<BTreeSet<u64>> {
    let mut rings = Vec::<BTreeSet<u64>>::new();
    for touch in touches {
        for spans in
            touch.spans.chunks(if touch.site.activity == Activity::Initialise { 1 } else { usize::MAX })
        {
            let own: BTreeSet<_> = spans.iter().map(|span| span.start).collect();
            let ring = rings
                .extract_if(.., |it| !it.is_disjoint(&own))
                .flatten()
                .chain(own.iter().copied())
                .collect();
            rings.push(ring);
            pace.spend(rings.len()).await;
        }
    }
    rings.sort();
    rings
}

/// The value that all of some instructions give an operand.
fn common<'s>(
    kernel: &Kernel<'_>,
    sites: impl Iterator<Item = &'s Site<'s>>,
    name: OperandName,
) -> Option<u64> {
    let most = |site| match kernel.operand(site, name)? {
        Term::Constant(value) => Some(value),
        Term::Expr(_) => None,
    };
    let all: BTreeSet<_> = sites.map(most).collect();
    all.first().copied().filter(|_| all.len() == 1)?
}

fn mbarrier(
    kernel: &Kernel<'_>,
    reach: &Reach,
    touches: &[&Touch<'_, '_>],
    offsets: BTreeSet<u64>,
) -> Barrier {
    let own: Vec<_> =
        touches.iter().filter(|it| it.spans.iter().any(|span| offsets.contains(&span.start))).collect();
    let with = |activity| own.iter().map(|it| it.site).filter(move |site| site.activity == activity);
    let parties = |is_wait: bool| {
        let chosen = own.iter().filter(|it| {
            it.site.activity != Activity::Initialise && (it.site.activity == Activity::Wait) == is_wait
        });
        kernel.parties(chosen.map(|it| (it.site, it.warps)))
    };
    let first = offsets.first().copied().unwrap_or_default();
    let name = match kernel.layout.variable_at(first).filter(|it| it.bytes.is_some()) {
        Some(variable) if variable.offset == first => variable.label.clone(),
        Some(variable) => format!("{}+{}", variable.label, first - variable.offset),
        None => format!("mbarrier {first}"),
    };
    let count =
        common(kernel, with(Activity::Initialise), OperandName::Count).and_then(|it| it.try_into().ok());
    let announcing: Vec<_> = with(Activity::Arrive).filter(|it| it.announces()).collect();
    // Several instructions may each serve a phase of their own, or all the same one.
    let is_announced_once = matches!(announcing[..], [only] if reach.threads(only) == 1)
        || count == Some(1) && announcing.iter().all(|it| it.resolved.opcode() != Opcode::MbarrierExpectTx);
    Barrier {
        count,
        is_count_known: count.is_some(),
        expected_bytes: common(kernel, announcing.into_iter(), OperandName::TxCount)
            .filter(|_| is_announced_once),
        arrivals: parties(false),
        waits: parties(true),
        initialisers: kernel.instructions(with(Activity::Initialise).map(|site| site.index)),
        offsets: offsets.into_iter().collect(),
        ..empty(name, BarrierKind::Mbarrier)
    }
}

fn empty(name: String, kind: BarrierKind) -> Barrier {
    let (offsets, arrivals, waits, fills, frees) = Default::default();
    Barrier {
        name,
        kind,
        offsets,
        count: None,
        is_count_known: true,
        expected_bytes: None,
        arrivals,
        waits,
        fills,
        frees,
        initialisers: Instructions::default(),
    }
}

/// One number may serve as several barriers, with different counts.
async fn named(kernel: &Kernel<'_>, reach: &Reach, pace: &Pace) -> Vec<Barrier> {
    let mut uses = BTreeMap::<_, Vec<_>>::new();
    for warp in kernel.warps().iter() {
        let mut sampler = Sampler::new(kernel, warp, Default::default());
        for site in kernel
            .sites
            .iter()
            .filter(|it| matches!(it.activity, Activity::BarrierWait | Activity::BarrierArrive))
        {
            let lanes = reach.lanes_running(site)[warp];
            let mut values = |name| {
                let outcomes = sampler.outcomes(site.index, kernel.operand(site, name)?, lanes)?;
                Some(outcomes.iter().filter_map(|it| it.values().next()).collect::<BTreeSet<_>>())
            };
            let count = site
                .resolved
                .operand_in(OperandName::B)
                .map(|_| values(OperandName::B).filter(|it| it.len() == 1)?.first().copied());
            let keys: Vec<_> = match (site.resolved.opcode(), count) {
                _ if lanes == 0 => continue,
                (Opcode::BarrierClusterArrive | Opcode::BarrierClusterWait, _) => {
                    [(BarrierKind::Cluster, None, None)].into()
                }
                (_, count) => match values(OperandName::A) {
                    Some(numbers) => numbers
                        .into_iter()
                        .filter(|&it| it < NAMED_BARRIERS)
                        .map(|it| (BarrierKind::Named, Some(it), count))
                        .collect(),
                    None => [(BarrierKind::Named, None, count)].into(),
                },
            };
            keys.into_iter()
                .for_each(|key| uses.entry(key).or_default().push((site, [warp].into_iter().collect())));
            pace.spend(sampler.effort()).await;
        }
    }
    let barrier = |((kind, number, count), mut sites): (Key, Vec<(&Site<'_>, Warps)>)| {
        let name = match (kind, number) {
            (BarrierKind::Cluster, _) => "cluster barrier".into(),
            (_, Some(number)) => format!("barrier {number}"),
            _ => "a barrier of unknown number".into(),
        };
        // All warps at one instruction make one party.
        sites.sort_by_key(|(site, _)| site.index);
        sites.dedup_by(|next, first| {
            (next.0.index == first.0.index).then(|| first.1 = first.1 | next.1).is_some()
        });
        let waits =
            kernel.parties(sites.iter().copied().filter(|(site, _)| site.activity == Activity::BarrierWait));
        let arrives = |(site, _): &(&Site<'_>, _)| {
            kind == BarrierKind::Named || site.activity == Activity::BarrierArrive
        };
        Barrier {
            count: count.flatten().and_then(|it| it.try_into().ok()),
            is_count_known: count != Some(None),
            waits,
            arrivals: kernel.parties(sites.iter().copied().filter(arrives)),
            ..empty(name, kind)
        }
    };
    uses.into_iter().map(barrier).collect()
}
