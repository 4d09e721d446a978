//! Gathering what instructions touch into regions, each with one use.
//!
//! Kernels use the same bytes for one thing after another, so overlap alone does not make a region. Each reader is
//! joined to the writers that it most likely reads from.

use alloc::{collections::BTreeSet, format, string::String, vec, vec::Vec};
use core::{cmp::Reverse, ops::Range};

use super::{
    Activity, Barrier, Region, Warps,
    kernel::Kernel,
    layout::SharedVariable,
    touches::{Memory, Touch},
};
use crate::{sim::MatrixRole, task::Pace};

/// Touches that belong together.
#[derive(Clone)]
struct Group<'t, 'k, 'a> {
    touches: Vec<&'t Touch<'k, 'a>>,
    hull: Range<u64>,
    /// For loads, the kind of store that last wrote their bytes. Loads of one kind may read different things there.
    source: Option<Activity>,
}

impl<'t, 'k, 'a> Group<'t, 'k, 'a> {
    fn new(touch: &'t Touch<'k, 'a>) -> Option<Self> {
        Some(Self {
            touches: vec![touch],
            hull: touch.spans.first()?.start..touch.spans.iter().map(|it| it.end).max()?,
            source: None,
        })
    }

    fn absorb(&mut self, mut other: Self) {
        self.hull = self.hull.start.min(other.hull.start)..self.hull.end.max(other.hull.end);
        self.touches.append(&mut other.touches);
    }

    fn is_exact(&self) -> bool {
        self.touches.iter().any(|it| it.is_exact)
    }

    fn warps(&self) -> Warps {
        self.touches.iter().fold(Warps::default(), |all, it| all | it.warps)
    }

    fn kinds(&self) -> BTreeSet<Kind> {
        self.touches.iter().map(|it| kind(it)).collect()
    }

    fn loops(&self, kernel: &Kernel<'_>) -> BTreeSet<usize> {
        self.touches.iter().filter_map(|it| kernel.flow.loops_around(it.site.block).next()).collect()
    }

    fn indices(&self) -> impl Iterator<Item = usize> {
        self.touches.iter().map(|it| it.site.index)
    }

    /// Where it starts and ends. What only has room counts from its start, if anything else has a size.
    fn extent(&self) -> (Range<u64>, bool) {
        let is_known = self.is_exact();
        let ends = self.touches.iter().flat_map(|it| {
            it.spans.iter().map(move |span| if it.is_exact || !is_known { span.end } else { span.start + 1 })
        });
        (self.hull.start..ends.max().unwrap_or(self.hull.end), is_known)
    }

    /// The count and the size of its stages: the most places at even steps that one instruction goes round.
    fn stages(&self, extent: &Range<u64>) -> Option<(u32, u64)> {
        let of_touch = |touch: &&Touch<'_, '_>| {
            let (count, step) = (touch.spans.len() as u64, touch.spans.get(1)?.start - touch.spans[0].start);
            let is_even = touch
                .spans
                .windows(2)
                .all(|it| it[1].start == it[0].start + step && it[0].end <= it[1].start);
            (is_even && step > 0 && (extent.end - extent.start).div_ceil(step) == count)
                .then_some((count as u32, step))
        };
        self.touches.iter().filter_map(of_touch).max()
    }
}

type Kind = (bool, Activity, Option<MatrixRole>, bool);

fn kind(touch: &Touch<'_, '_>) -> Kind {
    (touch.is_write, touch.site.activity, touch.matrix, touch.is_of_map)
}

fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start < b.end && b.start < a.end
}

/// The groups have one touch each, and are in the order of the text.
async fn find_sources(groups: &mut [Group<'_, '_, '_>], pace: &Pace) {
    /// Only so many of the latest are looked at.
    const MOST_STORES: usize = 64;
    let mut stores = Vec::new();
    for group in groups {
        match group.touches[0].site.activity {
            store @ (Activity::SharedStore | Activity::MatrixStore) => {
                stores.push((store, group.hull.clone()))
            }
            Activity::SharedLoad | Activity::MatrixLoad => {
                let mut latest = stores.iter().rev().take(MOST_STORES);
                group.source = latest.find(|(_, hull)| overlap(hull, &group.hull)).map(|it| it.0);
            }
            _ => {}
        }
        pace.spend(2).await;
    }
}

/// Merges each group into an earlier one that it fits. They must be in the order of their starts.
async fn merged<'t, 'k, 'a>(
    groups: Vec<Group<'t, 'k, 'a>>,
    fits: impl Fn(&Group<'t, 'k, 'a>, &Group<'t, 'k, 'a>) -> bool,
    pace: &Pace,
) -> Vec<Group<'t, 'k, 'a>> {
    /// Only so many of the latest can still reach a later start.
    const MOST_OPEN: usize = 64;
    let mut all = Vec::<Group<'_, '_, '_>>::new();
    for group in groups {
        let found = all
            .iter_mut()
            .rev()
            .take(MOST_OPEN)
            .find(|it| it.hull.end >= group.hull.start && fits(it, &group));
        pace.spend(8 + found.as_ref().map_or(0, |it| it.touches.len() / 16)).await;
        match found {
            Some(earlier) => earlier.absorb(group),
            None => all.push(group),
        }
    }
    all
}

pub(super) async fn of(
    kernel: &Kernel<'_>,
    touches: &[Touch<'_, '_>],
    memory: Memory,
    pace: &Pace,
) -> Vec<Region> {
    let mut groups: Vec<_> = touches.iter().filter(|it| it.memory == memory).filter_map(Group::new).collect();
    find_sources(&mut groups, pace).await;
    groups.sort_by_key(|it| it.hull.start);
    let mut regions = Vec::new();
    let variables = kernel.layout.variables.iter().filter(|_| memory == Memory::Shared);
    for (variable, bytes) in variables.filter_map(|it| Some((it, it.offset..it.offset + it.bytes?))) {
        let is_own = |it: &Group<'_, '_, '_>| bytes.contains(&it.hull.start);
        let matrices: BTreeSet<_> =
            groups.iter().filter(|it| is_own(it)).filter_map(|it| it.touches[0].matrix).collect();
        // Otherwise it is a structure of several things.
        if matrices.len() <= 1
            && !touches.iter().any(|it| it.memory == Memory::Mbarriers && it.overlaps(&bytes))
        {
            let whole = groups.extract_if(.., |it| is_own(it)).reduce(|mut all, next| {
                all.absorb(next);
                all
            });
            regions.extend(whole.map(|whole| region(kernel, &whole, Some(variable), memory)));
        }
        pace.spend(1 + touches.len() / 8).await;
    }
    let is_alike = |a: &Group<'_, '_, '_>, b: &Group<'_, '_, '_>| {
        let is_plain = |it: &Touch<'_, '_>| {
            it.is_exact && it.spans.len() == 1 && it.site.activity > Activity::TensorCopy
        };
        let abut = is_plain(a.touches[0]) && is_plain(b.touches[0]) && a.warps() == b.warps();
        (kind(a.touches[0]), a.source) == (kind(b.touches[0]), b.source)
            && (overlap(&a.hull, &b.hull) || abut)
    };
    let mut groups = link(kernel, merged(groups, is_alike, pace).await, pace).await;
    groups.sort_by_key(|it| it.hull.start);
    let is_same_use = |a: &Group<'_, '_, '_>, b: &Group<'_, '_, '_>| {
        let (first, second) = (a.extent().0, b.extent().0);
        let abut = memory == Memory::Shared
            && first.end == second.start
            && a.stages(&first).or(b.stages(&second)).is_none()
            && a.warps() == b.warps();
        (overlap(&first, &second) || abut) && a.kinds() == b.kinds()
    };
    regions.extend(merged(groups, is_same_use, pace).await.iter().map(|it| region(kernel, it, None, memory)));
    regions.sort_by_key(|it| (it.start, Reverse(it.size)));
    number_namesakes(&mut regions);
    regions
}

/// Joins each reader to its writers. A group has touches of one kind.
async fn link<'t, 'k, 'a>(
    kernel: &Kernel<'_>,
    groups: Vec<Group<'t, 'k, 'a>>,
    pace: &Pace,
) -> Vec<Group<'t, 'k, 'a>> {
    let mut leaders: Vec<_> = (0..groups.len()).collect();
    let leader = |leaders: &[usize], mut index: usize| {
        while leaders[index] != index {
            index = leaders[index];
        }
        index
    };
    // A copy of unknown size may reach anywhere in its room, but hardly into bytes that are written and read as a unit.
    let ends = |it: &Group<'_, '_, '_>, is_write| (it.hull.start, it.hull.end, is_write);
    let exact: BTreeSet<_> =
        groups.iter().filter(|it| it.is_exact()).map(|it| ends(it, it.touches[0].is_write)).collect();
    let is_apart = |unit: &Group<'_, '_, '_>, copy: &Group<'_, '_, '_>| {
        !copy.is_exact()
            && exact.contains(&ends(unit, true))
            && exact.contains(&ends(unit, false))
            && !copy.touches.iter().flat_map(|it| &it.spans).any(|span| unit.hull.contains(&span.start))
    };
    for (index, group) in groups.iter().enumerate() {
        let first = group.touches[0];
        // What is written to tensor memory before a product may be what it adds to.
        let accumulates = first.matrix == Some(MatrixRole::D) || first.site.activity == Activity::MapEdit;
        if first.is_write && !accumulates && first.site.activity != Activity::SharedAtomic {
            continue;
        }
        let writers = groups.iter().enumerate().filter(|&(other, it)| {
            other != index
                && it.touches[0].is_write
                && overlap(&it.hull, &group.hull)
                && !is_apart(it, group)
                && !is_apart(group, it)
        });
        let ranked: Vec<_> =
            writers.filter_map(|(other, it)| Some((likelihood(kernel, it, group)?, other))).collect();
        let best = ranked.iter().min().map(|&((rank, _), other)| (rank, kind(groups[other].touches[0])));
        for &((rank, _), other) in &ranked {
            if best
                .is_some_and(|(least, best)| kind(groups[other].touches[0]) == best && rank <= least.max(2))
            {
                let (own, other) = (leader(&leaders, index), leader(&leaders, other));
                leaders[own.max(other)] = own.min(other);
            }
        }
        pace.spend(groups.len() / 8 + ranked.len() * group.touches.len()).await;
    }
    let mut joined = Vec::<Option<Group<'_, '_, '_>>>::new();
    for (index, group) in groups.into_iter().enumerate() {
        joined.push(None);
        match &mut joined[leader(&leaders, index)] {
            Some(known) => known.absorb(group),
            none => *none = Some(group),
        }
    }
    joined.into_iter().flatten().collect()
}

/// How surely a reader reads what a writer writes. Less is surer.
fn likelihood(
    kernel: &Kernel<'_>,
    writer: &Group<'_, '_, '_>,
    reader: &Group<'_, '_, '_>,
) -> Option<(u8, Reverse<usize>)> {
    let (writes, reads) = (writer.touches[0].site.activity, reader.touches[0].site.activity);
    let (is_own, start) = (writer.warps().meets(reader.warps()), reader.indices().min()?);
    let latest = writer.indices().filter(|&index| index < start).max();
    let rank = match writes {
        Activity::Allocate if reads != Activity::SharedLoad => return None,
        _ if writer.touches[0].is_of_map != reader.touches[0].is_of_map => return None,
        _ if reader.touches[0].is_of_map => return Some((0, Reverse(usize::from(writes == reads)))),
        Activity::TensorStore if reader.touches[0].matrix == Some(MatrixRole::D) => 1,
        _ if is_own && !writer.loops(kernel).is_disjoint(&reader.loops(kernel)) => 0,
        _ if !is_own
            && (writes.is_copy_in() && reader.touches[0].matrix.is_some() || writes.is_product()) =>
        {
            1
        }
        _ if is_own && latest.is_some() => 2,
        _ if reader.touches[0].is_write => return None,
        _ => 3 + u8::from(!writes.is_copy_in()),
    };
    Some((rank, Reverse(latest.unwrap_or(0))))
}

fn region(
    kernel: &Kernel<'_>,
    group: &Group<'_, '_, '_>,
    variable: Option<&SharedVariable>,
    memory: Memory,
) -> Region {
    let (extent, is_size_known) = variable
        .and_then(|it| Some((it.offset..it.offset + it.bytes?, true)))
        .unwrap_or_else(|| group.extent());
    let (stages, size) = match group.stages(&extent) {
        Some((count, step)) if variable.is_none() => (count, u64::from(count) * step),
        stages => (
            stages
                .filter(|&(count, step)| u64::from(count) * step == extent.end - extent.start)
                .map_or(1, |it| it.0),
            extent.end - extent.start,
        ),
    };
    let parties = |is_write| {
        kernel
            .parties(group.touches.iter().filter(|it| it.is_write == is_write).map(|it| (it.site, it.warps)))
    };
    let matrix = group.touches.iter().filter_map(|it| it.matrix).min();
    let name = variable.map_or_else(
        || name(group, matrix, memory, group.indices().any(|it| Some(it) == kernel.mailbox_load)),
        |it| it.label.clone(),
    );
    Region {
        name,
        start: extent.start,
        size,
        is_size_known,
        stages,
        matrix,
        writers: parties(true),
        readers: parties(false),
    }
}

fn name(group: &Group<'_, '_, '_>, matrix: Option<MatrixRole>, memory: Memory, is_mailbox: bool) -> String {
    let has = |activity| group.touches.iter().any(|it| it.site.activity == activity);
    String::from(match matrix {
        Some(MatrixRole::D) => "accumulator",
        Some(MatrixRole::A) if group.touches.iter().any(|it| it.matrix == Some(MatrixRole::B)) => "A and B",
        Some(role) => role.name().trim_start_matches("the "),
        None if memory == Memory::Tensor => "columns",
        None if has(Activity::Allocate) => "tensor-memory address",
        None if has(Activity::MapEdit) => "tensor map",
        None if has(Activity::BulkStore) => "output",
        None if has(Activity::BulkLoad) || has(Activity::AsyncCopy) => "input",
        None if is_mailbox => "table of roles",
        None => "scratch",
    })
}

fn number_namesakes(regions: &mut [Region]) {
    let names: Vec<_> = regions.iter().map(|it| it.name.clone()).collect();
    let mut sorted: Vec<_> = names.iter().zip(0..).collect();
    sorted.sort_unstable();
    for namesakes in sorted.chunk_by(|a, b| a.0 == b.0).filter(|it| it.len() > 1) {
        (1..)
            .zip(namesakes)
            .for_each(|(number, &(name, index))| regions[index].name = format!("{name} {number}"));
    }
}

/// A barrier names what it guards, so no name may be in both memories.
pub(super) fn tell_apart(tensor: &mut [Region], shared: &[Region]) {
    let taken: BTreeSet<_> = shared.iter().map(|it| &it.name).collect();
    tensor.iter_mut().filter(|it| taken.contains(&it.name)).for_each(|it| it.name += " in tensor memory");
}

/// Adds a region for each run of mbarriers that has no other region between.
pub(super) fn add_mbarriers(regions: &mut Vec<Region>, barriers: &[Barrier]) {
    let offsets: BTreeSet<_> = barriers.iter().flat_map(|it| it.offsets.iter().copied()).collect();
    let (offsets, starts) =
        (Vec::from_iter(offsets), regions.iter().map(|it| it.start).collect::<BTreeSet<_>>());
    for run in offsets.chunk_by(|&a, &b| b - a <= 128 && starts.range(a..b).next().is_none()) {
        let (name, size) =
            (if run.len() == 1 { "mbarrier" } else { "mbarriers" }.into(), run[run.len() - 1] + 8 - run[0]);
        regions.push(Region {
            name,
            start: run[0],
            size,
            is_size_known: true,
            stages: 1,
            matrix: None,
            writers: vec![],
            readers: vec![],
        });
    }
    regions.sort_by_key(|it| (it.start, Reverse(it.size)));
}
