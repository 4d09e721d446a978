//! The sizes of grid and block.

use super::usage::Usage;
use crate::syntax::ast::Function;

/// The most threads in a block, on every GPU.
const MOST_THREADS: u32 = 1024;

/// Two of each, so that there is more than one warp and more than one block to look at.
const ROW_THREADS: u32 = 64;
const BLOCKS: u32 = 2;

pub(super) fn grid(usage: &Usage) -> [u32; 3] {
    core::array::from_fn(|axis| if usage.axes.blocks >> axis & 1 == 1 { BLOCKS } else { 1 })
}

pub(super) fn block(kernel: Function<'_>, usage: &Usage) -> [u32; 3] {
    let bound = |name: &str| {
        let mut sizes = kernel.signature().directives().find(|bound| bound.name() == name)?.numbers();
        Some([(); 3].map(|()| sizes.next().unwrap_or(1).clamp(1, MOST_THREADS.into()) as u32))
    };
    if let Some(required) = bound(".reqntid") {
        return required;
    }
    // A kernel with a bound was most likely written for just that many threads.
    let most = bound(".maxntid");
    let threads = most.map(|sizes| sizes.iter().product::<u32>().min(MOST_THREADS));
    match (usage.axes.threads, most) {
        (_, Some(sizes)) if sizes[1] * sizes[2] > 1 && threads == Some(sizes.iter().product()) => sizes,
        (0, None) if !usage.uses_matrices => [32, 1, 1],
        (0b000..=0b001, _) => [threads.unwrap_or(if usage.uses_matrices { 32 } else { ROW_THREADS }), 1, 1],
        (0b010..=0b011, _) => {
            let threads = threads.unwrap_or(256);
            let height = 1 << (threads.ilog2() / 2);
            [threads / height, height, 1]
        }
        _ => {
            let side = 1 << (threads.unwrap_or(64).ilog2() / 3);
            [side; 3]
        }
    }
}
