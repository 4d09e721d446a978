//! The choices that the code leaves open, and the alternatives to each.

use alloc::{vec, vec::Vec};

use super::usage::Usage;
use crate::{sim::limits::MAX_BLOCK_THREADS, syntax::ast::Function};

const MOST_THREADS: u32 = MAX_BLOCK_THREADS as u32;

/// Blocks along each axis that the kernel asks about, so that there is more than one to look at.
const BLOCKS: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Plan {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    size: Size,
    pub data: Data,
    /// A value for all the integers that are not sizes.
    pub others: Option<u64>,
}

/// One value serves for every length, bound and stride, so that they agree with each other.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Size {
    GridWidth,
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
pub(super) struct Change(Choice);

#[derive(Clone, Copy, Debug)]
enum Choice {
    Block([u32; 3]),
    OneBlock,
    Size(Size),
    Data(Data),
    Others(u64),
}

impl Plan {
    /// The likeliest plan, and the changes to try if it fails, likeliest first.
    pub fn first(kernel: Function<'_>, usage: &Usage) -> (Self, Vec<Change>) {
        let grid = core::array::from_fn(|axis| if usage.axes.blocks >> axis & 1 == 1 { BLOCKS } else { 1 });
        let blocks = blocks(kernel, usage);
        let mut choices: Vec<_> = blocks[1..].iter().copied().map(Choice::Block).collect();
        choices.extend([
            Choice::Size(Size::Fixed(32)),
            Choice::Data(Data::Random),
            Choice::Data(Data::ZeroIntegers),
            Choice::Others(1),
            Choice::Others(32),
            Choice::Others(0),
            Choice::Size(Size::Fixed(8)),
            Choice::Size(Size::Fixed(1024)),
            Choice::OneBlock,
            Choice::Size(Size::Fixed(1)),
        ]);
        let plan = Self { grid, block: blocks[0], size: Size::GridWidth, data: Data::Ramps, others: None };
        (plan, choices.into_iter().map(Change).collect())
    }

    pub fn with(self, change: Change) -> Self {
        match change.0 {
            Choice::Block(block) => Self { block, ..self },
            Choice::OneBlock => Self { grid: [1; 3], ..self },
            Choice::Size(size) => Self { size, ..self },
            Choice::Data(data) => Self { data, ..self },
            Choice::Others(value) => Self { others: Some(value), ..self },
        }
    }

    pub fn size(&self) -> u64 {
        match self.size {
            Size::GridWidth => (self.grid[0] * self.block[0]).into(),
            Size::Fixed(size) => size,
        }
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
        _ => vec![[4, 4, 4], [8, 8, 4], [32, 2, 2]],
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
