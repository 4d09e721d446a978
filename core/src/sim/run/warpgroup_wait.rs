//! `wgmma.wait_group`. The four warps of a warpgroup make each product together, so when one has waited for it, it
//! is complete for all. Libraries count on that: one thread releases a tile for its whole warpgroup.

use super::{
    block::Block,
    context::{Context, Origin},
    queue::Queue,
    warp::{Wait, Warp},
};
use crate::sim::{GroupKind, WarpId, fault::RunResult, lanes::first_lane, program::Action};

const WARPS: usize = 4;

fn committed(warp: &Warp) -> u64 {
    warp.committed.of(GroupKind::Wgmma)[first_lane(warp.live)]
}

impl Block {
    /// Sends on each warp of the acting warpgroup that waits for groups which all four have committed.
    pub(super) fn release_warpgroup(&mut self, queue: &mut Queue, context: &mut Context<'_>) -> RunResult {
        let (program, last) = (context.program, context.origin);
        let first = last.warp.warp as usize / WARPS * WARPS;
        let members = first..self.warps.len().min(first + WARPS);
        let origin = |warp: usize| Origin { warp: WarpId::new(last.warp.block, warp as u32), ..last };
        for index in members.clone() {
            let Some(path) = self.warps[index].path_where(|wait| wait == Wait::ForWarpgroup) else {
                continue;
            };
            let Action::AwaitGroups { groups_left, .. } = program.ops[path.pc].action else { continue };
            let groups = committed(&self.warps[index]).saturating_sub(groups_left.into());
            if self.warps[members.clone()].iter().all(|warp| warp.live == 0 || committed(warp) >= groups) {
                context.origin = origin(index).at(path);
                for member in members.clone() {
                    queue.await_groups(origin(member).warp, GroupKind::Wgmma, [groups; 32], true, context)?;
                }
                self.warps[index].resume(program, path, &[]);
            }
        }
        Ok(())
    }
}
