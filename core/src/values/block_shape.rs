//! What a kernel's directives say of the blocks that it runs in.

use super::{Bounds, Input};
use crate::{hardware::MOST_THREADS, isa::WARP_SIZE, syntax::ast::Function};

/// The most threads of a block along each axis.
const LARGEST_BLOCK: [u32; 3] = [1024, 1024, 64];
const LARGEST_GRID: [u64; 3] = [(1 << 31) - 1, 65535, 65535];

/// The blocks that a function can run in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BlockShape {
    /// The sizes in its `.reqntid`.
    pub required: Option<[u32; 3]>,
    /// The sizes in its `.maxntid`. Only their product binds a launch.
    pub suggested: Option<[u32; 3]>,
}

impl BlockShape {
    pub(crate) fn of(function: Option<Function<'_>>) -> Self {
        let sizes = |name: &str| {
            let mut numbers = function?.signature().directives().find(|it| it.name() == name)?.numbers();
            let sizes = [(); 3].map(|()| numbers.next().unwrap_or(1).min(u16::MAX.into()));
            (1..=u64::from(MOST_THREADS))
                .contains(&sizes.iter().product())
                .then(|| sizes.map(|size| size as u32))
        };
        Self { required: sizes(".reqntid"), suggested: sizes(".maxntid") }
    }

    /// Whether each warp is known to have 32 successive values of `%tid.x`, from a multiple of 32, or all that are left.
    pub fn has_warps_along_x(self) -> bool {
        self.required.is_some_and(|[x, y, z]| x.is_multiple_of(WARP_SIZE as u32) || y * z == 1)
    }

    /// The values that an index or a size can have.
    pub(super) fn bounds(self, input: Input) -> Option<Bounds> {
        let most = self.suggested.map_or(MOST_THREADS, |sizes| sizes.iter().product());
        let size = |axis: u8| match self.required {
            Some(sizes) => Bounds::exactly(sizes[usize::from(axis)].into()),
            None => Bounds::range(1, LARGEST_BLOCK[usize::from(axis)].min(most).into()),
        };
        Some(match input {
            Input::ThreadIndex(axis) => Bounds::range(0, size(axis).max - 1),
            Input::BlockSize(axis) => size(axis),
            Input::BlockIndex(axis) => Bounds::range(0, LARGEST_GRID[usize::from(axis)] - 1),
            Input::GridSize(axis) => Bounds::range(1, LARGEST_GRID[usize::from(axis)]),
            Input::Lane => Bounds::range(0, WARP_SIZE as u64 - 1),
            _ => return None,
        })
    }
}
