//! Which lanes of each warp may get to each block, and run each instruction of note.

use alloc::{vec, vec::Vec};

use hashbrown::HashMap;

use super::{
    Warps,
    kernel::{Kernel, Site},
    mailbox::Mailbox,
    sampler::Sampler,
};
use crate::{
    isa::WARP_SIZE,
    lanes::{each_lane, lanes_where},
    task::Pace,
};

const MOST_THREADS: u32 = 1024;
const WARPGROUP_THREADS: u32 = 128;

/// Each list is by warp.
#[derive(Default)]
pub(super) struct Reach {
    /// By block.
    blocks: Vec<Vec<u32>>,
    /// By instruction.
    running: HashMap<usize, Vec<u32>>,
}

impl Reach {
    /// A block of no stated size is taken to have the fewest warpgroups that leave no code unreached.
    pub async fn of(kernel: &mut Kernel<'_>, mailbox: Option<&Mailbox>, pace: &Pace) -> Self {
        let (mut reach, [usual, y, z]) = (Self::default(), kernel.block);
        let may_grow = kernel.is_block_assumed
            && kernel.values.block_shape().suggested.is_none()
            && y * z == 1
            && mailbox.is_none();
        if may_grow {
            kernel.block[0] = MOST_THREADS;
            let (mut is_reached, mut needed) = (vec![false; kernel.flow.blocks().len()], usual);
            for warp in kernel.warps().iter() {
                for (lanes, is_reached) in
                    walk(kernel, warp, None, pace).await.into_iter().zip(&mut is_reached)
                {
                    if lanes != 0 && !core::mem::replace(is_reached, true) {
                        needed = needed.max(((warp + 1) * WARP_SIZE) as u32);
                    }
                }
            }
            kernel.block[0] = needed.next_multiple_of(WARPGROUP_THREADS);
        }
        for warp in kernel.warps().iter() {
            let contents = mailbox.and_then(|it| it.contents.get(warp)).map_or(&[][..], Vec::as_slice);
            let mut blocks = walk(kernel, warp, mailbox.zip(contents.first()), pace).await;
            for content in contents.iter().skip(1) {
                let others = walk(kernel, warp, mailbox.zip(Some(content)), pace).await;
                blocks.iter_mut().zip(others).for_each(|(all, own)| *all |= own);
            }
            let mut sampler = Sampler::new(kernel, warp, HashMap::new());
            for site in &kernel.sites {
                reach
                    .running
                    .entry(site.index)
                    .or_default()
                    .push(sampler.guarded(site.index, blocks[site.block]));
                pace.spend(1).await;
            }
            reach.blocks.push(blocks);
        }
        reach
    }

    pub fn warps_in(&self, block: usize) -> Warps {
        (0..self.blocks.len()).filter(|&warp| self.blocks[warp][block] != 0).collect()
    }

    /// By warp.
    pub fn lanes_running(&self, site: &Site<'_>) -> &[u32] {
        &self.running[&site.index]
    }

    pub fn warps_running(&self, site: &Site<'_>) -> Warps {
        (0..).zip(self.lanes_running(site)).filter(|&(_, &lanes)| lanes != 0).map(|(warp, _)| warp).collect()
    }
}

/// The lanes of a warp in each block, while a mailbox holds one value.
async fn walk(kernel: &Kernel<'_>, warp: usize, letter: Option<(&Mailbox, &u64)>, pace: &Pace) -> Vec<u32> {
    let (flow, threads) = (kernel.flow, kernel.block.iter().product::<u32>() as usize);
    let mut sampler = Sampler::new(
        kernel,
        warp,
        letter.map(|(mailbox, &content)| (mailbox.value, content)).into_iter().collect(),
    );
    let (mut lanes, mut pending) = (vec![0; flow.blocks().len()], vec![0]);
    lanes[0] = lanes_where(|lane| warp * WARP_SIZE + lane < threads);
    while let Some(from) = pending.pop() {
        let last = flow.blocks()[from].instructions.end.saturating_sub(1);
        let index =
            flow.indexed_target(from, 0).and(kernel.sources.get(&last)).map(|&term| sampler.evaluate(term));
        let index =
            index.filter(|it| lanes[from] & !it.known == 0 && kernel.values.condition(last).is_none());
        for &to in flow.successors(from) {
            let allowed = match (index, flow.guarded_edge(from, to)) {
                (Some(index), _) => each_lane(lanes[from])
                    .filter(|&lane| flow.indexed_target(from, index.values[lane]) == Some(to))
                    .fold(0, |all, lane| all | 1 << lane),
                (_, Some((branch, truth))) => {
                    kernel.values.condition(branch).map_or(u32::MAX, |it| sampler.lanes_that_may(it, truth))
                }
                _ => u32::MAX,
            };
            if lanes[from] & allowed & !lanes[to] != 0 {
                lanes[to] |= lanes[from] & allowed;
                pending.push(to);
            }
            pace.spend(4).await;
        }
    }
    lanes
}
