//! Finding that the running warps only go round loops for ever.
//!
//! While no memory changes, a warp that comes back to the same instructions with the same registers will do so again.

use alloc::{boxed::Box, format, sync::Arc, vec, vec::Vec};

use super::{
    state::State,
    warp::{Wait, Warp},
};
use crate::sim::{Fault, FaultKind, Space, address::describe_address, lanes::first_lane, program::Program};

/// The warps are first copied after this many steps that changed no memory, and again whenever that has doubled.
const QUIET_STEPS: u64 = 1 << 14;

/// A warp's latest read through which another thread could have told it something.
#[derive(Clone, Copy, Debug)]
pub(super) struct Poll {
    pub pc: usize,
    pub lane: usize,
    pub space: Space,
    pub address: u64,
    pub value: u64,
    pub step: u64,
}

#[derive(Clone, Debug, Default)]
pub(super) struct LoopWatch {
    /// The step at which memory last changed, or a cluster started or ended.
    pub change: u64,
    /// The step since which `copies` has been gathered.
    start: u64,
    /// Each running warp at the end of its first turn since, and whether it has come back to that state.
    copies: Vec<Option<(Arc<Warp>, bool)>>,
}

impl State {
    fn running_warps(&self) -> impl Iterator<Item = &Warp> {
        self.running.iter().flat_map(|cluster| cluster.warps())
    }

    /// Looks at the warp whose turn has ended. Returns whether no warp will ever do anything new.
    #[inline]
    pub(super) fn is_livelocked(&mut self, program: &Program) -> bool {
        self.steps - self.progress.loops.change >= QUIET_STEPS
            && !program.reads_clock
            && self.compare_warps(program)
    }

    fn compare_warps(&mut self, program: &Program) -> bool {
        let (change, turn) = (self.progress.loops.change, self.turn);
        if self.running.iter().any(|cluster| cluster.queue.len() > 0) {
            self.progress.loops.change = self.steps;
            return false;
        }
        let (warps, watch) = (program.warps_per_block(), &mut self.progress.loops);
        let per_cluster = self.placement.blocks_per_cluster() * warps;
        if watch.start <= change || self.steps - change >= 2 * (watch.start - change) {
            (watch.start, watch.copies) = (self.steps, vec![None; self.running.len() * per_cluster]);
        }
        let warp = &self.running[turn.cluster].blocks[turn.rank].warps[turn.warp];
        match &mut watch.copies[turn.cluster * per_cluster + turn.rank * warps + turn.warp] {
            Some((copy, has_returned @ false)) if copy.will_do_the_same_as(warp) => *has_returned = true,
            Some(_) => return false,
            none => {
                *none = Some((Arc::new(warp.clone()), false));
                return false;
            }
        }
        let is_settled = |(warp, copy): (&Warp, &Option<(_, bool)>)| {
            // A wait on an mbarrier may yet time out.
            let may_wake = || warp.path_where(|wait| matches!(wait, Wait::ForMbarrier { .. })).is_some();
            copy.as_ref().map_or_else(|| !warp.can_run() && !may_wake(), |it| it.1)
        };
        self.running_warps().zip(&self.progress.loops.copies).all(is_settled)
    }

    /// The fault of warps that are [livelocked](Self::is_livelocked).
    #[cold]
    pub(super) fn livelock(&self, program: &Program) -> Box<Fault> {
        let since = self.progress.loops.start;
        let blocks =
            self.running.iter().flat_map(|cluster| cluster.blocks.iter().map(move |block| (cluster, block)));
        let mut polls = blocks.flat_map(|(cluster, block)| {
            let own = block.warps.iter().enumerate().filter_map(|(index, warp)| Some((index, warp.poll?)));
            own.filter(|(_, poll)| poll.step >= since)
                .map(move |(index, poll)| (cluster, block.index, index, poll))
        });
        let (cluster, mut fault) = if let Some((cluster, block, warp, poll)) = polls.next() {
            let place = match poll.space {
                Space::Shared => program.describe_shared(poll.address),
                space => describe_address(
                    space,
                    poll.address,
                    self.memory.segment(space).layout.describe(poll.address),
                ),
            };
            let description = format!(
                "spins for ever on {place}, which holds {} and which no thread is left to change",
                poll.value
            );
            let help = "Check the value that the loop waits for against what the other threads write, and that every path releases a lock or raises the flag.";
            let site = program.site(poll.pc, block, 32 * warp + poll.lane).at(poll.address);
            (cluster, site.fault(FaultKind::Deadlock, &description).with_help(help))
        } else {
            let (cluster, warp) = (&self.running[self.turn.cluster], self.turn.warp);
            let block = &cluster.blocks[self.turn.rank];
            let (pc, lanes) = block.warps[warp].current().map_or((0, 1), |path| (path.pc, path.lanes));
            let site = program.site(pc, block.index, 32 * warp + first_lane(lanes));
            let help = "Each round leaves the registers and memory as they were. Check the loop's counter and its test.";
            (cluster, site.fault(FaultKind::Deadlock, "goes round a loop for ever").with_help(help))
        };
        fault.notes = cluster.whereabouts(program);
        fault
    }
}
