//! What each instruction may touch of shared and tensor memory, over all warps and rounds.

use alloc::{
    collections::{BTreeMap, BTreeSet},
    vec,
    vec::Vec,
};
use core::ops::Range;

use hashbrown::{HashMap, HashSet};

use super::{
    Activity, Warps,
    kernel::{Kernel, Site, Term},
    layout::MOST_SHARED_BYTES,
    products,
    reach::Reach,
    sampler::Sampler,
};
use crate::{
    accesses::lane_request,
    flow::ValueId,
    hardware::TENSOR_MAP_BYTES,
    isa::{Opcode, OperandName, SlotName, typed::StateSpace},
    sim::{MatrixRole, tensor_extents},
    task::Pace,
    values::Input,
};

const MBARRIER_BYTES: u64 = 8;
const COLUMN_MASK: u64 = 0xffff;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Memory {
    Shared,
    /// It is counted in columns.
    Tensor,
    /// The mbarriers in shared memory.
    Mbarriers,
}

/// One operand of one instruction.
pub(super) struct Touch<'k, 'a> {
    pub site: &'k Site<'a>,
    pub memory: Memory,
    pub is_write: bool,
    pub matrix: Option<MatrixRole>,
    pub warps: Warps,
    /// One for each stage, or for each mbarrier. There are none if its address is not known.
    pub spans: Vec<Range<u64>>,
    /// If not, a span is only the room that it has.
    pub is_exact: bool,
    /// Whether it is part of making a tensor map.
    pub is_of_map: bool,
    operand: OperandName,
    reading: Reading,
}

/// How an operand leads to a span.
#[derive(Clone, Copy)]
enum Reading {
    /// It is an address for each of these lanes, of so many bytes or columns.
    Address { lanes: u32, size: u64 },
    /// It is the descriptor of a matrix.
    Descriptor,
}

impl Touch<'_, '_> {
    pub fn overlaps(&self, other: &Range<u64>) -> bool {
        self.spans.iter().any(|span| span.start < other.end && other.start < span.end)
    }
}

/// The loads of what `tcgen05.alloc` has left in shared memory, each with its first column.
pub(super) fn allocation_loads(kernel: &Kernel<'_>) -> HashMap<ValueId, u64> {
    let (mut sampler, mut slots, mut column) =
        (Sampler::new(kernel, 0, HashMap::new()), BTreeMap::new(), 0u64);
    let mut offset = |site: &Site<'_>| {
        kernel.layout.offset(
            sampler.evaluate(Term::Expr(kernel.values.places_in(site.index).first()?.address)).get(0)?,
        )
    };
    for site in kernel.with(Activity::Allocate) {
        if let Some(slot) = offset(site).filter(|slot| !slots.contains_key(slot)) {
            slots.insert(slot, column);
            column = column.saturating_add(kernel.constant(site, OperandName::NCols).unwrap_or(0));
        }
    }
    let loads = kernel
        .with(Activity::SharedLoad)
        .filter(|site| !slots.is_empty() && kernel.values.ssa().results(site.index).count() == 1);
    loads
        .filter_map(|site| {
            Some((kernel.values.ssa().results(site.index).next()?, *slots.get(&offset(site)?)?))
        })
        .collect()
}

pub(super) async fn all<'k, 'a>(kernel: &'k Kernel<'a>, reach: &Reach, pace: &Pace) -> Vec<Touch<'k, 'a>> {
    let (bases, factors) = (allocation_loads(kernel), products::factor_loads(kernel, pace).await);
    let mut samplers: Vec<_> =
        kernel.warps().iter().map(|warp| Sampler::new(kernel, warp, bases.clone())).collect();
    let mut touches = Vec::new();
    for (done, site) in
        kernel.sites.iter().enumerate().filter(|(_, site)| !reach.warps_running(site).is_empty())
    {
        let warps = reach.warps_running(site);
        let first = warps.0.trailing_zeros() as usize;
        let mut sample = |name| {
            samplers[first]
                .outcomes(site.index, kernel.operand(site, name)?, reach.lanes_running(site)[first])?
                .first()?
                .values()
                .next()
        };
        let descriptors = products::descriptors(site, &mut sample);
        for mut touch in listed(kernel, site, warps, descriptors) {
            touch.matrix =
                touch.matrix.or(factors.get(&site.index).copied().filter(|_| touch.memory == Memory::Shared));
            // Only a copy has something else to give it a size.
            if touch.is_exact || matches!(site.activity, Activity::BulkLoad | Activity::BulkStore) {
                touch.spans =
                    spans(kernel, &touch, descriptors, &mut samplers, reach, pace).await.unwrap_or_default();
            }
            if touch.spans.is_empty() && touch.memory == Memory::Shared {
                touch.spans.extend(whole_variable(kernel, &touch));
            }
            touches.push(touch);
        }
        pace.report(done, kernel.sites.len());
        pace.spend(1).await;
    }
    keep_to_initialised(&mut touches);
    find_map_stores(&mut touches, pace).await;
    size_tensor_copies(kernel, &mut touches, pace).await;
    touches
}

/// The operands of an instruction that lead to shared or tensor memory.
fn listed<'k, 'a>(
    kernel: &Kernel<'a>,
    site: &'k Site<'a>,
    warps: Warps,
    descriptors: [Option<u64>; 3],
) -> Vec<Touch<'k, 'a>> {
    use {Activity as A, OperandName as N};
    let (resolved, mut all) = (&site.resolved, vec![]);
    let mut add = |operand, memory, is_write, matrix, reading, is_exact| {
        all.push(Touch {
            site,
            memory,
            is_write,
            matrix,
            warps,
            spans: Vec::new(),
            is_exact,
            is_of_map: false,
            operand,
            reading,
        });
    };
    let whole = |size| Reading::Address { lanes: u32::MAX, size };
    if site.activity.is_product() || matches!(site.activity, A::TensorLoad | A::TensorStore | A::TensorCopy) {
        let extents = tensor_extents(resolved, descriptors);
        for (operand, matrix) in products::shared_operands(site) {
            add(operand, Memory::Shared, false, matrix, Reading::Descriptor, true);
        }
        for (operand, role) in products::tensor_operands(site) {
            let width = extents
                .as_ref()
                .and_then(|it| it.columns.iter().find(|it| it.0 == role))
                .map(|it| u64::from(it.1));
            let matrix = site.activity.is_product().then_some(role);
            add(
                operand,
                Memory::Tensor,
                matches!(role, MatrixRole::D | MatrixRole::Destination),
                matrix,
                whole(width.unwrap_or(1)),
                width.is_some(),
            );
        }
        return all;
    }
    for operand in resolved.operands() {
        let (name, Some(place)) = (operand.slot.id(), kernel.values.place(operand.operand.node().id()))
        else {
            continue;
        };
        if name == N::Mbar || matches!(site.activity, A::Wait | A::Arrive | A::Initialise) {
            add(name, Memory::Mbarriers, false, None, whole(MBARRIER_BYTES), true);
            continue;
        } else if place.space != Some(StateSpace::Shared) {
            continue;
        }
        let reading = match site.activity {
            A::MapEdit => Some(whole(TENSOR_MAP_BYTES as u64)),
            A::Allocate => Some(whole(4)),
            _ => lane_request(resolved)
                .map(|(lanes, width)| Reading::Address { lanes, size: width.into() })
                .or(kernel.constant(site, N::Size).map(whole)),
        };
        let is_read =
            matches!(name, N::Src | N::SrcMem) || matches!(site.activity, A::SharedLoad | A::MatrixLoad);
        add(name, Memory::Shared, !is_read, None, reading.unwrap_or(whole(1)), reading.is_some());
    }
    all
}

async fn spans(
    kernel: &Kernel<'_>,
    touch: &Touch<'_, '_>,
    descriptors: [Option<u64>; 3],
    samplers: &mut [Sampler<'_, '_>],
    reach: &Reach,
    pace: &Pace,
) -> Option<Vec<Range<u64>>> {
    let (site, term) = (touch.site, kernel.operand(touch.site, touch.operand)?);
    let (mut spans, mut seen) = (BTreeMap::<_, Range<u64>>::new(), HashSet::new());
    let wanted = if let Reading::Address { lanes, .. } = touch.reading { lanes } else { u32::MAX };
    for (sampler, &lanes) in
        samplers.iter_mut().zip(reach.lanes_running(site)).filter(|(_, lanes)| **lanes != 0)
    {
        let outcomes = sampler.outcomes(site.index, term, lanes & wanted);
        pace.spend(sampler.effort()).await;
        for outcome in outcomes? {
            for value in outcome.values() {
                let span = match touch.reading {
                    Reading::Address { size, .. } => {
                        let start = if touch.memory == Memory::Tensor {
                            Some(value & COLUMN_MASK)
                        } else {
                            kernel.layout.offset(value)
                        };
                        // Such a lane is one that a condition keeps away.
                        let Some(start) = start else { continue };
                        start..start + size.min(MOST_SHARED_BYTES)
                    }
                    Reading::Descriptor if !seen.insert((outcome.turn, value)) => continue,
                    Reading::Descriptor => {
                        pace.spend(64).await;
                        let Range { start, end } =
                            products::shared_extent(site, touch.operand, value, descriptors)?;
                        kernel.layout.offset(start)?..kernel.layout.offset(end - 1)? + 1
                    }
                };
                let key =
                    if touch.memory == Memory::Mbarriers { Some(span.start as usize) } else { outcome.turn };
                let known = spans.entry(key).or_insert(span.clone());
                *known = known.start.min(span.start)..known.end.max(span.end);
            }
        }
    }
    let mut spans: Vec<_> = spans.into_values().collect();
    spans.sort_unstable_by_key(|span| (span.start, span.end));
    spans.dedup();
    Some(spans)
}

/// A loop's last round may step past the end of a ring, where nothing is ever used.
fn keep_to_initialised(touches: &mut [Touch<'_, '_>]) {
    let inits = || touches.iter().filter(|it| it.site.activity == Activity::Initialise);
    let known: BTreeSet<_> = inits().flat_map(|it| &it.spans).map(|span| span.start).collect();
    let are_all_known = inits().all(|it| !it.spans.is_empty());
    for touch in touches.iter_mut().filter(|it| it.memory == Memory::Mbarriers && are_all_known) {
        if touch.spans.iter().any(|span| known.contains(&span.start)) {
            touch.spans.retain(|span| known.contains(&span.start));
        }
    }
}

/// A tensor map starts as plain stores, just before its fields are set.
async fn find_map_stores(touches: &mut [Touch<'_, '_>], pace: &Pace) {
    let mut map = None;
    for touch in touches.iter_mut().rev().filter(|it| it.memory == Memory::Shared) {
        map = if touch.site.activity == Activity::MapEdit { touch.spans.first().cloned() } else { map };
        map = map.filter(|map| {
            touch.spans.iter().all(|span| map.start <= span.start && span.end <= map.end)
                && matches!(touch.site.activity, Activity::MapEdit | Activity::SharedStore)
        });
        touch.is_of_map = map.is_some();
        pace.spend(1).await;
    }
}

/// An address that starts from a variable stays inside it.
fn whole_variable(kernel: &Kernel<'_>, touch: &Touch<'_, '_>) -> Option<Range<u64>> {
    let inputs = kernel.inputs(kernel.operand(touch.site, touch.operand)?).into_iter();
    let variables: Vec<_> = inputs
        .filter_map(|it| if let Input::Variable(index) = it { kernel.layout.variable(index) } else { None })
        .collect();
    let first = variables.first().filter(|first| variables.iter().all(|it| it.index == first.index))?;
    Some(first.offset..first.offset + first.bytes?)
}

/// The size of a box is in its tensor map. It ends before the next tile or mbarrier, and within the bytes that are expected.
async fn size_tensor_copies(kernel: &Kernel<'_>, touches: &mut [Touch<'_, '_>], pace: &Pace) {
    let is_open = |it: &Touch<'_, '_>| {
        !it.is_exact && matches!(it.site.activity, Activity::BulkLoad | Activity::BulkStore)
    };
    let starts = |activity| {
        let bounds = touches.iter().filter(|it| {
            it.memory == Memory::Mbarriers || it.memory == Memory::Shared && it.site.activity == activity
        });
        bounds
            .flat_map(|it| &it.spans)
            .map(|span| span.start)
            .chain(kernel.layout.variables.iter().map(|it| it.offset))
            .collect::<BTreeSet<_>>()
    };
    let starts = [Activity::BulkStore, Activity::BulkLoad].map(starts);
    let announcements: Vec<_> = kernel.with(Activity::Arrive).filter(|it| it.announces()).collect();
    let announcement =
        |copy: &Site<'_>| announcements.partition_point(|it| it.index < copy.index).checked_sub(1);
    let loop_of = |site: &Site<'_>| kernel.flow.loops_around(site.block).next();
    let mut copies = BTreeMap::<_, usize>::new();
    kernel.with(Activity::BulkLoad).for_each(|copy| *copies.entry(announcement(copy)).or_default() += 1);
    for touch in touches.iter_mut().filter(|it| is_open(it)) {
        let (site, own) = (touch.site, announcement(touch.site).filter(|_| touch.is_write));
        let own = own.filter(|&it| {
            kernel.operand(announcements[it], OperandName::Addr) == kernel.operand(site, OperandName::Mbar)
        });
        let expected =
            own.and_then(|it| kernel.constant(announcements[it], OperandName::TxCount)).filter(|&it| it > 0);
        // Blocks that multicast a slice each write at addresses of their own.
        let is_sliced = site.resolved.operand_in(OperandName::CtaMask).is_some()
            && touch.spans.iter().any(|span| span.end - span.start > 1);
        let is_shared = is_sliced || site.resolved.modifier_as(SlotName::CtaGroup) == Some(2u32);
        let is_alone = own.is_some_and(|it| copies[&own] == 1 && loop_of(announcements[it]) == loop_of(site));
        touch.is_exact = expected.is_some()
            && is_alone
            && !is_shared
            && site.resolved.opcode() == Opcode::CpAsyncBulkTensor;
        for span in &mut touch.spans {
            let last = span.end - 1;
            let variable_end = kernel.layout.variable_at(last).and_then(|it| Some(it.offset + it.bytes?));
            let limits = [
                starts[usize::from(touch.is_write)].range(span.end..).next().copied(),
                variable_end,
                expected.map(|it| last.saturating_add(it)),
            ];
            span.end = limits.into_iter().flatten().fold(MOST_SHARED_BYTES, u64::min).max(span.end);
        }
        pace.spend(touch.spans.len()).await;
    }
}
