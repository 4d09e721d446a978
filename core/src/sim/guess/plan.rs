//! The settings of a launch that the code does not determine, and the alternatives to try for each.

use alloc::{vec, vec::Vec};

use super::usage::Usage;
use crate::{sim::limits::MAX_BLOCK_THREADS, syntax::ast::Function};

const MAX_THREADS: u32 = MAX_BLOCK_THREADS as u32;

/// The blocks along each grid axis that the kernel reads, so that there is more than one to inspect.
const BLOCKS: u32 = 2;

/// The initial value of an integer that only bounds a loop or selects a case.
const DEFAULT_TRIP_COUNT: u64 = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct LaunchPlan {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    size: ProblemSize,
    pub data: InputData,
    /// The value of the integers that only bound a loop or pick a case.
    pub trip_count: u64,
    /// A value for all the integers that are not sizes.
    pub other_integers: Option<u64>,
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
    OneBlock,
    Size(ProblemSize),
    Data(InputData),
    TripCount(u64),
    OtherIntegers(u64),
}

/// The changes to try when a plan fails, after the other block shapes, likeliest first.
pub(super) const REPAIRS: [PlanChange; 10] = [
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

impl LaunchPlan {
    /// The likeliest plan, and the other shapes of block, likeliest first.
    pub fn first(kernel: Function<'_>, usage: &Usage) -> (Self, Vec<PlanChange>) {
        let grid = core::array::from_fn(|axis| if usage.axes.blocks >> axis & 1 == 1 { BLOCKS } else { 1 });
        let blocks = blocks(kernel, usage);
        let (size, data) = (ProblemSize::GridWidth, InputData::Ramps);
        let plan =
            Self { grid, block: blocks[0], size, data, trip_count: DEFAULT_TRIP_COUNT, other_integers: None };
        (plan, blocks[1..].iter().copied().map(PlanChange::Block).collect())
    }

    pub fn with(self, change: PlanChange) -> Self {
        match change {
            PlanChange::Block(block) => Self { block, ..self },
            PlanChange::OneBlock => Self { grid: [1; 3], ..self },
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

/// At least one shape for a block, likeliest first.
fn blocks(kernel: Function<'_>, usage: &Usage) -> Vec<[u32; 3]> {
    let bound = |name: &str| {
        let mut sizes = kernel.signature().directives().find(|bound| bound.name() == name)?.numbers();
        Some([(); 3].map(|()| sizes.next().unwrap_or(1).clamp(1, MAX_THREADS.into()) as u32))
    };
    if let Some(required) = bound(".reqntid") {
        return vec![required];
    }
    let threads = |block: &[u32; 3]| block.iter().product::<u32>();
    let mut shapes = match usage.axes.threads {
        0b000 => vec![[32, 1, 1], [1, 1, 1]],
        0b001 if usage.uses_matrices => vec![[32, 1, 1], [128, 1, 1], [256, 1, 1]],
        0b001 => vec![[64, 1, 1], [256, 1, 1], [128, 1, 1], [32, 1, 1], [1024, 1, 1]],
        0b010 | 0b011 => vec![[16, 16, 1], [32, 8, 1], [32, 32, 1], [8, 8, 1], [32, 4, 1], [32, 2, 1]],
        // Library code reads all three axes just to number the threads of a flat block.
        _ => vec![[4, 4, 4], [128, 1, 1], [8, 8, 4], [32, 2, 2], [256, 1, 1]],
    };
    if let Some(most) = bound(".maxntid") {
        // A kernel with a bound was most likely written for just that many threads.
        let limit = threads(&most).min(MAX_THREADS);
        shapes.retain(|shape| threads(shape) <= limit);
        shapes.sort_by_key(|shape| threads(shape) != limit);
        let has_its_own_shape = most[0] < threads(&most) && threads(&most) == limit;
        if has_its_own_shape || shapes.first().is_none_or(|shape| threads(shape) < limit && shape[1] == 1) {
            shapes.insert(0, if has_its_own_shape { most } else { [limit, 1, 1] });
        }
    }
    shapes
}
