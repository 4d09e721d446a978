//! Which lanes of each warp may get to each block, and run each instruction of note.

use alloc::{collections::BTreeSet, vec, vec::Vec};

use hashbrown::HashMap;

use super::{
    Warps,
    kernel::{Kernel, Site, Term},
    mailbox::Mailbox,
    sampler::Sampler,
};
use crate::{
    flow::{Definition, ValueId},
    hardware::{MOST_THREADS, WARPGROUP_WARPS},
    isa::WARP_SIZE,
    lanes::{each_lane, lanes_where},
    task::Pace,
    values::{Input, Lanes},
};

const WARPGROUP_THREADS: u32 = WARPGROUP_WARPS * WARP_SIZE as u32;

/// Each list is by warp.
#[derive(Default)]
pub(super) struct Reach {
    /// By block.
    blocks: Vec<Vec<u32>>,
    /// By instruction.
    running: HashMap<usize, Vec<u32>>,
    /// The warps in which only an elected lane runs an instruction.
    elected: HashMap<usize, Warps>,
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
                    walk(kernel, warp, HashMap::new(), pace).await.into_iter().zip(&mut is_reached)
                {
                    if lanes != 0 && !core::mem::replace(is_reached, true) {
                        needed = needed.max(((warp + 1) * WARP_SIZE) as u32);
                    }
                }
            }
            kernel.block[0] = needed.next_multiple_of(WARPGROUP_THREADS);
        }
        let flags = flags(kernel, pace).await;
        let nobody_elected: HashMap<_, _> = kernel.elections.iter().map(|&it| (it, 0)).collect();
        for warp in kernel.warps().iter() {
            let (blocks, running) = survey(kernel, warp, mailbox, &flags, HashMap::new(), pace).await;
            let unelected = if nobody_elected.is_empty() {
                running.clone()
            } else {
                survey(kernel, warp, mailbox, &flags, nobody_elected.clone(), pace).await.1
            };
            for ((site, lanes), others) in kernel.sites.iter().zip(running).zip(unelected) {
                reach.running.entry(site.index).or_default().push(lanes);
                if lanes != 0 && others == 0 {
                    reach.elected.entry(site.index).or_default().0 |= 1 << warp;
                }
            }
            reach.blocks.push(blocks);
        }
        reach
    }

    /// How many threads run an instruction, if every condition that may hold does.
    pub fn threads(&self, site: &Site<'_>) -> u64 {
        let elected = self.elected.get(&site.index).copied().unwrap_or_default();
        let of_warp =
            |(warp, lanes): (u32, &u32)| if elected.0 >> warp & 1 == 1 { 1 } else { lanes.count_ones() };
        (0..).zip(self.lanes_running(site)).map(of_warp).sum::<u32>().into()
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

/// The phis that conditions depend on.
async fn flags(kernel: &Kernel<'_>, pace: &Pace) -> BTreeSet<ValueId> {
    let (ssa, mut found) = (kernel.values.ssa(), BTreeSet::new());
    for condition in (0..kernel.flow.instructions().len()).filter_map(|it| kernel.values.condition(it)) {
        found.extend(kernel.inputs(Term::Expr(condition)).into_iter().filter_map(|input| match input {
            Input::Unknown(value) => matches!(ssa.definition(value), Definition::Phi { .. }).then_some(value),
            _ => None,
        }));
        pace.spend(16).await;
    }
    found
}

/// The lanes of a warp in each block, and at each site. A flag is known if it is the same on all the paths of this warp.
async fn survey(
    kernel: &Kernel<'_>,
    warp: usize,
    mailbox: Option<&Mailbox>,
    flags: &BTreeSet<ValueId>,
    mut known: HashMap<ValueId, u64>,
    pace: &Pace,
) -> (Vec<u32>, Vec<u32>) {
    let letters = mailbox.and_then(|it| Some((it.value, it.contents.get(warp).filter(|it| !it.is_empty())?)));
    let walk_all = async |known: &HashMap<ValueId, u64>| {
        let Some((value, contents)) = letters else { return walk(kernel, warp, known.clone(), pace).await };
        let mut blocks = vec![0; kernel.flow.blocks().len()];
        for &content in contents {
            let known = known.clone().into_iter().chain([(value, content)]).collect();
            blocks.iter_mut().zip(walk(kernel, warp, known, pace).await).for_each(|(all, own)| *all |= own);
        }
        blocks
    };
    let (mut blocks, before) = (walk_all(&known).await, known.len());
    let mut sampler = Sampler::new(kernel, warp, known.clone());
    for &flag in flags {
        let ways =
            kernel.values.ssa().operands(flag).filter(|it| it.from.is_none_or(|from| blocks[from] != 0));
        let all: BTreeSet<_> = ways
            .map(|it| sampler.evaluate(Term::Expr(kernel.values.of_value(it.value))))
            .map(|lanes| lanes.get(0).filter(|&first| lanes == Lanes::uniform(first)))
            .collect();
        known.extend(all.first().copied().flatten().filter(|_| all.len() == 1).map(|value| (flag, value)));
        pace.spend(8).await;
    }
    if known.len() > before {
        blocks = walk_all(&known).await;
    }
    let (mut sampler, mut running) = (Sampler::new(kernel, warp, known), Vec::new());
    for site in &kernel.sites {
        running.push(sampler.guarded(site.index, blocks[site.block]));
        pace.spend(1).await;
    }
    (blocks, running)
}

/// The lanes of a warp in each block, while some values are known.
async fn walk(kernel: &Kernel<'_>, warp: usize, known: HashMap<ValueId, u64>, pace: &Pace) -> Vec<u32> {
    let (flow, threads) = (kernel.flow, kernel.block.iter().product::<u32>() as usize);
    let mut sampler = Sampler::new(kernel, warp, known);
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
