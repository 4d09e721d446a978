//! An anatomy in words.

use alloc::{
    collections::BTreeSet,
    format,
    string::{String, ToString},
    vec,
    vec::Vec,
};

use super::{
    Activity, Barrier, BarrierKind, MainLoop, Region, Role, Unknown,
    kernel::Kernel,
    products::Product,
    touches::{Memory, Touch},
};
use crate::words::{counted, list};

const MOST_TITLE_WORDS: usize = 3;

pub(super) fn headline(
    kernel: &Kernel<'_>,
    roles: &[Role],
    shared: &[Region],
    main: Option<&MainLoop>,
    tile: Option<[u32; 3]>,
) -> String {
    let does = |activity| roles.iter().flat_map(|role| &role.duties).any(|duty| duty.activity == activity);
    let is_in_main = |index| {
        main.is_some_and(|main| {
            kernel.flow.loops_around(kernel.flow.block_of(index)).any(|it| it == main.index)
        })
    };
    let first = kernel
        .sites
        .iter()
        .filter(|it| it.activity.is_product())
        .min_by_key(|it| (it.activity, !is_in_main(it.index)));
    let stages = shared.iter().map(|region| region.stages).max().filter(|&stages| stages > 1);
    let loader = [(Activity::BulkLoad, "TMA"), (Activity::AsyncCopy, "cp.async")]
        .into_iter()
        .find(|&(it, _)| does(it));
    let mut parts = vec![];
    if let Some(site) = first {
        let product = Product::of(kernel, site);
        let what = match (tile, &product) {
            (Some([m, n, k]), _) => format!("A {m} × {n} × {k} tile"),
            (_, Some(Product { shape: [m, n, k], .. })) => format!("Products of {m} × {n} × {k}"),
            _ => "Products of unknown shape".into(),
        };
        let types = product.as_ref().map(|it| format!(", {}", it.signature())).unwrap_or_default();
        let pair = if product.is_some_and(|it| it.blocks == 2) { " in a pair of blocks" } else { "" };
        parts.push(format!("{what}{types}, by {}{pair}", site.activity));
        parts.extend(does(Activity::Exponential).then(|| "with exponentials, as in a softmax".into()));
    } else {
        let deeds = [
            (does(Activity::GlobalLoad) || loader.is_some(), "loads"),
            (does(Activity::Arithmetic) || does(Activity::Exponential), "computes on floats"),
            (
                does(Activity::SharedLoad) || does(Activity::SharedAtomic) || does(Activity::MatrixLoad),
                "works in shared memory",
            ),
            (does(Activity::Call), "calls functions"),
            (does(Activity::GlobalAtomic), "updates atomically"),
            (does(Activity::GlobalStore) || does(Activity::BulkStore), "stores"),
        ];
        let deeds = list(deeds.into_iter().filter(|it| it.0).map(|it| it.1.into()), "and");
        parts.push(if deeds.is_empty() {
            "It moves no data".into()
        } else {
            format!("It {deeds}, with no matrix product")
        });
    }
    parts.extend(match (loader, stages) {
        (Some((_, loader)), Some(stages)) => Some(format!("fed by {loader} through {stages} stages")),
        (Some((_, loader)), None) => Some(format!("fed by {loader}")),
        (None, _) => None,
    });
    let specialised =
        if roles.len() > 1 { format!(" Its warps have {} roles.", roles.len()) } else { String::new() };
    format!("{}.{specialised}", parts.join(", "))
}

pub(super) fn title(activities: impl Iterator<Item = Activity>) -> String {
    let mut firsts = Vec::new();
    activities.for_each(|it| firsts.extend((!firsts.contains(&it)).then_some(it)));
    let telling: BTreeSet<_> = firsts.iter().copied().collect();
    firsts.retain(|it| telling.iter().take(MOST_TITLE_WORDS).any(|other| other == it));
    firsts.iter().map(|it| it.name()).collect::<Vec<_>>().join(", ")
}

pub(super) fn list_unknown(kernel: &Kernel<'_>, touches: &[Touch<'_, '_>], all: &mut Vec<Unknown>) {
    let mut add = |indices: &mut dyn Iterator<Item = usize>, words: &dyn Fn(String) -> String| {
        let instructions = kernel.instructions(indices);
        all.extend((!instructions.nodes.is_empty()).then(|| Unknown {
            text: words(counted(instructions.nodes.len(), "instruction")),
            instructions,
        }));
    };
    for (memory, place) in [
        (Memory::Shared, "place in shared memory"),
        (Memory::Tensor, "place in tensor memory"),
        (Memory::Mbarriers, "mbarrier"),
    ] {
        let mut lost =
            touches.iter().filter(|it| it.memory == memory && it.spans.is_empty()).map(|it| it.site.index);
        add(&mut lost, &|count| format!("The {place} of {count} is not known."));
    }
    let is_generic =
        |index: &usize| kernel.values.places_in(*index).first().is_some_and(|it| it.space.is_none());
    let accesses = kernel.sites.iter().filter(|it| {
        matches!(it.activity, Activity::GlobalLoad | Activity::GlobalStore | Activity::GlobalAtomic)
    });
    let mut generic =
        accesses.map(|it| it.index).filter(|it| !kernel.layout.variables.is_empty() && is_generic(it));
    add(&mut generic, &|count| {
        format!("The generic address of {count} is taken to be global, and may be shared.")
    });
    add(&mut kernel.with(Activity::Call).map(|it| it.index), &|_| {
        "What the functions that it calls do is left out.".into()
    });
}

impl Barrier {
    /// What completes a phase, such as `1 arrival and 24576 bytes`.
    pub fn need(&self) -> String {
        let arrivals = match (self.kind, self.count) {
            (BarrierKind::Mbarrier, Some(count)) => counted(count as usize, "arrival"),
            _ if !self.is_count_known => "an unknown count".into(),
            (_, Some(count)) => counted(count as usize, "thread"),
            (_, None) => "all threads".into(),
        };
        self.expected_bytes.map_or_else(
            || arrivals.to_string(),
            |bytes| format!("{arrivals} and {}", counted(bytes as usize, "byte")),
        )
    }

    /// What passing it means, such as `A and B are full`. `None` if no region is known to depend on it.
    pub fn meaning(&self) -> Option<String> {
        let say = |names: &[String], state| {
            (!names.is_empty()).then(|| {
                format!(
                    "{} {} {state}",
                    list(names.iter().cloned(), "and"),
                    if names.len() == 1 { "is" } else { "are" }
                )
            })
        };
        match (say(&self.fills, "full"), say(&self.frees, "free")) {
            (Some(full), Some(_)) if self.fills == self.frees => Some(format!("{full} or free, in turn")),
            (Some(full), Some(free)) => Some(format!("{full}; {free}")),
            (full, free) => full.or(free),
        }
    }
}

impl MainLoop {
    /// What one turn does, such as `524288 FLOPs, 24576 bytes loaded`. `number` writes a figure.
    pub fn figures(&self, number: fn(u64) -> String) -> String {
        let all =
            [(self.flops, "FLOPs"), (self.bytes_loaded, "bytes loaded"), (self.bytes_stored, "bytes stored")];
        let figure = |(count, what): (Option<u64>, &str)| {
            count.map_or(format!("{what} not known"), |count| format!("{} {what}", number(count)))
        };
        let figures: Vec<_> = all.into_iter().filter(|it| it.0 != Some(0)).map(figure).collect();
        if figures.is_empty() { "no FLOPs, and no global memory".into() } else { figures.join(", ") }
    }
}
