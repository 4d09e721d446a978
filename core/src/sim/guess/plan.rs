//! The choices that the code leaves open, and the alternatives to each.

use alloc::{vec, vec::Vec};

use super::usage::Usage;
use crate::{sim::limits::MAX_BLOCK_THREADS, syntax::ast::Function};

const MOST_THREADS: u32 = MAX_BLOCK_THREADS as u32;

/// Blocks along each axis that the kernel asks about, so that there is more than one to look at.
const BLOCKS: u32 = 2;

/// The first value of an integer that only bounds a loop or picks a case.
const REPEATS: u64 = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Plan {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    size: Size,
    pub data: Data,
    /// The value of the integers that only bound a loop or pick a case.
    pub repeats: u64,
    /// A value for all the integers that are not sizes.
    pub others: Option<u64>,
}

/// One value serves for every length, bound and stride, so that they agree with each other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Size {
    GridWidth,
    /// Some widths of a block, which is often that of a tile, and some elements more.
    Blocks(u64, u64),
    Fixed(u64),
}

/// What the kernel's inputs hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Data {
    Ramps,
    Random,
    /// For locks, counters and offsets.
    ZeroIntegers,
}

/// One choice, made in another way.
#[derive(Clone, Copy, Debug)]
pub(super) enum Change {
    Block([u32; 3]),
    OneBlock,
    Size(Size),
    Data(Data),
    Repeats(u64),
    Others(u64),
}

/// What to try after other shapes of block if a plan goes wrong, likeliest first.
pub(super) const REPAIRS: [Change; 10] = [
    Change::Size(Size::Fixed(32)),
    Change::Data(Data::Random),
    Change::Data(Data::ZeroIntegers),
    Change::Others(1),
    Change::Others(32),
    Change::Others(0),
    Change::Size(Size::Fixed(8)),
    Change::Size(Size::Fixed(1024)),
    Change::OneBlock,
    Change::Size(Size::Fixed(1)),
];

/// What to try if a plan works but leaves code out, cheapest first.
///
/// A compiler unrolls a loop by 2 or 4, and adds another for the rounds that are left over. To go round both
/// twice takes 5 or 11 rounds.
pub(super) const WIDENINGS: [Change; 9] = [
    Change::Data(Data::Random),
    Change::Repeats(11),
    Change::Size(Size::Blocks(1, 0)),
    Change::Size(Size::Blocks(2, 0)),
    Change::Size(Size::Blocks(2, 11)),
    Change::Size(Size::Blocks(3, 0)),
    Change::Size(Size::Blocks(5, 0)),
    Change::Size(Size::Blocks(11, 0)),
    Change::Repeats(67),
];

impl Plan {
    /// The likeliest plan, and the other shapes of block, likeliest first.
    pub fn first(kernel: Function<'_>, usage: &Usage) -> (Self, Vec<Change>) {
        let grid = core::array::from_fn(|axis| if usage.axes.blocks >> axis & 1 == 1 { BLOCKS } else { 1 });
        let blocks = blocks(kernel, usage);
        let (size, data) = (Size::GridWidth, Data::Ramps);
        let plan = Self { grid, block: blocks[0], size, data, repeats: REPEATS, others: None };
        (plan, blocks[1..].iter().copied().map(Change::Block).collect())
    }

    pub fn with(self, change: Change) -> Self {
        match change {
            Change::Block(block) => Self { block, ..self },
            Change::OneBlock => Self { grid: [1; 3], ..self },
            Change::Size(size) => Self { size, ..self },
            Change::Data(data) => Self { data, ..self },
            Change::Repeats(repeats) => Self { repeats, ..self },
            Change::Others(value) => Self { others: Some(value), ..self },
        }
    }

    pub fn size(&self) -> u64 {
        match self.size {
            Size::GridWidth => (self.grid[0] * self.block[0]).into(),
            Size::Blocks(blocks, more) => blocks * u64::from(self.block[0]) + more,
            Size::Fixed(size) => size,
        }
    }

    /// The threads of a block.
    pub fn threads(&self) -> u32 {
        self.block.iter().product()
    }

    pub fn has_one_warp(&self) -> bool {
        self.threads() <= 32
    }

    /// How much it asks of the kernel, in the choice that `change` makes.
    pub fn amount(&self, change: Change) -> u64 {
        match change {
            Change::Block(_) => self.threads().into(),
            Change::OneBlock => self.grid.iter().product::<u32>().into(),
            Change::Size(_) => self.size(),
            Change::Data(_) => (self.data != Data::ZeroIntegers).into(),
            Change::Repeats(_) | Change::Others(_) => self.others.unwrap_or(self.repeats),
        }
    }

    /// Whether a change gives the kernel less to do.
    pub fn shrinks_by(&self, change: Change) -> bool {
        self.with(change).amount(change) < self.amount(change)
    }
}

/// At least one shape for a block, likeliest first.
fn blocks(kernel: Function<'_>, usage: &Usage) -> Vec<[u32; 3]> {
    let bound = |name: &str| {
        let mut sizes = kernel.signature().directives().find(|bound| bound.name() == name)?.numbers();
        Some([(); 3].map(|()| sizes.next().unwrap_or(1).clamp(1, MOST_THREADS.into()) as u32))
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
        let limit = threads(&most).min(MOST_THREADS);
        shapes.retain(|shape| threads(shape) <= limit);
        shapes.sort_by_key(|shape| threads(shape) != limit);
        let has_its_own_shape = most[0] < threads(&most) && threads(&most) == limit;
        if has_its_own_shape || shapes.first().is_none_or(|shape| threads(shape) < limit && shape[1] == 1) {
            shapes.insert(0, if has_its_own_shape { most } else { [limit, 1, 1] });
        }
    }
    shapes
}
