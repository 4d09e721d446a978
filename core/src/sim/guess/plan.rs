//! The settings of a launch that the code does not determine, and the alternatives to try for each.

use alloc::vec::Vec;

use super::{box_bytes::BoxBytes, rounds::LEAST_BOUND, usage::Usage};
use crate::syntax::ast::Function;

/// The blocks along each grid axis that the kernel reads, so that there is more than one to inspect.
const BLOCKS: u32 = 2;

/// The least size for a kernel that works in tiles, which no product's tile exceeds.
const TILED_SIZE: u64 = 256;

/// The least extent of a tensor map's matrix.
const TENSOR_SIZE: u64 = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct LaunchPlan {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub cluster: Option<[u32; 3]>,
    size: ProblemSize,
    /// The extent of a tensor map's matrix.
    pub tensor_size: u64,
    pub data: InputData,
    /// The value of the integers that only bound a loop or pick a case.
    pub trip_count: u64,
    /// A value for all the integers that are not sizes.
    pub other_integers: Option<u64>,
    /// Whether the pointers from which the kernel counts down start inside their buffers.
    pub starts_inside: bool,
    /// Whether a box that is multicast, or loaded for a pair of blocks, comes from one block and not from each.
    pub has_one_sender: bool,
}

/// The one value that every length, bound and stride gets, so that they agree with each other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum ProblemSize {
    GridWidth,
    /// A multiple of the block's width, which is often the tile size, plus a remainder.
    Blocks(u64, u64),
    Fixed(u64),
}

/// What the kernel's inputs hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum InputData {
    Ramps,
    Random,
    /// For locks, counters and offsets.
    ZeroIntegers,
}

/// A new value for one setting of a plan.
#[derive(Clone, Copy, Debug)]
pub(super) enum PlanChange {
    Block([u32; 3]),
    Cluster([u32; 3]),
    /// Or one cluster.
    OneBlock,
    Size(ProblemSize),
    Data(InputData),
    TripCount(u64),
    OtherIntegers(u64),
    StartInside,
    OtherSenders,
}

/// The changes to try when a plan fails, after the other block shapes, likeliest first.
pub(super) const REPAIRS: [PlanChange; 13] = [
    PlanChange::StartInside,
    PlanChange::OtherSenders,
    PlanChange::Size(ProblemSize::Fixed(32)),
    PlanChange::Data(InputData::Random),
    PlanChange::Data(InputData::ZeroIntegers),
    PlanChange::OtherIntegers(1),
    PlanChange::OtherIntegers(32),
    PlanChange::OtherIntegers(0),
    PlanChange::Size(ProblemSize::Fixed(8)),
    PlanChange::Size(ProblemSize::Fixed(1024)),
    PlanChange::OneBlock,
    PlanChange::Size(ProblemSize::Fixed(1)),
    PlanChange::Block([4, 1, 1]),
];

/// The same for a kernel that works in tiles, whose sizes must be whole tiles.
pub(super) const TILED_REPAIRS: [PlanChange; 8] = [
    PlanChange::OtherSenders,
    PlanChange::Size(ProblemSize::Fixed(128)),
    PlanChange::Size(ProblemSize::Fixed(64)),
    PlanChange::TripCount(4),
    PlanChange::OtherIntegers(1),
    PlanChange::OtherIntegers(64),
    PlanChange::Data(InputData::ZeroIntegers),
    PlanChange::OtherIntegers(0),
];

/// The changes to try when a plan works but leaves code uncovered, cheapest first.
///
/// A compiler unrolls a loop by 2 or 4 and adds a remainder loop. Running both twice takes 5 or 11 iterations.
pub(super) const WIDENINGS: [PlanChange; 9] = [
    PlanChange::Data(InputData::Random),
    PlanChange::TripCount(11),
    PlanChange::Size(ProblemSize::Blocks(1, 0)),
    PlanChange::Size(ProblemSize::Blocks(2, 0)),
    PlanChange::Size(ProblemSize::Blocks(2, 11)),
    PlanChange::Size(ProblemSize::Blocks(3, 0)),
    PlanChange::Size(ProblemSize::Blocks(5, 0)),
    PlanChange::Size(ProblemSize::Blocks(11, 0)),
    PlanChange::TripCount(67),
];

pub(super) const TILED_WIDENINGS: [PlanChange; 2] =
    [PlanChange::TripCount(TILED_SIZE), PlanChange::Size(ProblemSize::Fixed(2 * TILED_SIZE))];

impl LaunchPlan {
    /// The likeliest plan, and the other shapes of block and cluster, likeliest first.
    pub fn first(kernel: Function<'_>, usage: &Usage) -> (Self, Vec<PlanChange>) {
        let (needs, is_tiled) = (&usage.needs, usage.is_tiled());
        let (blocks, clusters) = (needs.blocks(kernel), needs.clusters(kernel, usage.tiles.named_blocks));
        let is_read = |axis: usize| needs.block_axes >> axis & 1 == 1 && !is_tiled;
        let tiled_size = usage.loop_bound.max(TILED_SIZE);
        let mut plan = Self {
            grid: core::array::from_fn(|axis| if is_read(axis) { BLOCKS } else { 1 }),
            block: blocks[0],
            cluster: None,
            size: if is_tiled { ProblemSize::Fixed(tiled_size) } else { ProblemSize::GridWidth },
            tensor_size: if is_tiled { tiled_size } else { usage.loop_bound.max(TENSOR_SIZE) },
            data: if is_tiled { InputData::Random } else { InputData::Ramps },
            trip_count: usage.loop_bound.max(LEAST_BOUND),
            other_integers: None,
            starts_inside: false,
            has_one_sender: false,
        };
        if let Some(&cluster) = clusters.first() {
            plan = plan.with(PlanChange::Cluster(cluster));
        }
        let is_exact = |senders| BoxBytes::of(&usage.tiles, senders).is_exact;
        plan.has_one_sender = !is_exact(plan.senders()) && is_exact(None);
        let other_blocks = blocks.into_iter().skip(1).map(PlanChange::Block);
        (plan, other_blocks.chain(clusters.into_iter().skip(1).map(PlanChange::Cluster)).collect())
    }

    pub fn with(self, change: PlanChange) -> Self {
        match change {
            PlanChange::Block(block) => Self { block, ..self },
            PlanChange::Cluster(cluster) => {
                let blocks = |axis: usize| self.grid[axis].min(BLOCKS).next_multiple_of(cluster[axis]);
                Self { cluster: Some(cluster), grid: core::array::from_fn(blocks), ..self }
            }
            PlanChange::OneBlock => Self { grid: self.cluster.unwrap_or([1; 3]), ..self },
            PlanChange::StartInside => Self { starts_inside: true, ..self },
            PlanChange::OtherSenders => Self { has_one_sender: !self.has_one_sender, ..self },
            PlanChange::Size(size) => Self { size, ..self },
            PlanChange::Data(data) => Self { data, ..self },
            PlanChange::TripCount(trip_count) => Self { trip_count, ..self },
            PlanChange::OtherIntegers(value) => Self { other_integers: Some(value), ..self },
        }
    }

    pub fn size(&self) -> u64 {
        match self.size {
            ProblemSize::GridWidth => (self.grid[0] * self.block[0]).into(),
            ProblemSize::Blocks(blocks, more) => blocks * u64::from(self.block[0]) + more,
            ProblemSize::Fixed(size) => size,
        }
    }

    /// The blocks that each send their part of a multicast box, unless one sends it all.
    pub fn senders(&self) -> Option<u32> {
        (!self.has_one_sender).then(|| self.cluster.map_or(1, |cluster| cluster.iter().product()))
    }

    /// The threads of a block.
    pub fn threads(&self) -> u32 {
        self.block.iter().product()
    }

    pub fn has_one_warp(&self) -> bool {
        self.threads() <= 32
    }

    /// The magnitude of the setting that `change` alters. A larger one gives the kernel more to do.
    pub fn amount(&self, change: PlanChange) -> u64 {
        match change {
            PlanChange::Block(_) => self.threads().into(),
            PlanChange::OneBlock => self.grid.iter().product::<u32>().into(),
            PlanChange::Cluster(_) => {
                self.cluster.map_or(1, |cluster| cluster.iter().product::<u32>()).into()
            }
            PlanChange::StartInside | PlanChange::OtherSenders => 0,
            PlanChange::Size(_) => self.size(),
            PlanChange::Data(_) => (self.data != InputData::ZeroIntegers).into(),
            PlanChange::TripCount(_) | PlanChange::OtherIntegers(_) => {
                self.other_integers.unwrap_or(self.trip_count)
            }
        }
    }

    /// Whether a change gives the kernel less to do.
    pub fn shrinks_by(&self, change: PlanChange) -> bool {
        self.with(change).amount(change) < self.amount(change)
    }
}
