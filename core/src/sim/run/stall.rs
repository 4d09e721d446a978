//! Getting a cluster going again when its warps all wait, or finding that nothing can.

use alloc::{format, vec::Vec};

use super::{
    cluster::Cluster,
    context::{Activity, Context, Origin},
    log::Log,
    queue::Queue,
    taint::Taint,
    warp::{Wait, Warp},
};
use crate::sim::{
    Event, WarpId, fault::RunResult, limits::MAX_VAIN_WAITS, memory::DeviceMemory, program::Program,
};

/// Only so many rounds of time-outs are compared, since that takes long. A loop with a counter never repeats.
const COMPARED_ROUNDS: u32 = 4;

/// How long a cluster has not changed any memory.
#[derive(Clone, Debug, Default)]
pub(super) struct Stall {
    /// How often its waits on mbarriers have timed out.
    rounds: u32,
    /// Its warps at the last of those rounds.
    warps: Option<Vec<Warp>>,
    /// The consecutive turns that ended with a spinning warp.
    pub idle_turns: usize,
}

impl Stall {
    pub fn end(&mut self) {
        (self.rounds, self.warps) = (0, None);
    }
}

/// What is outside a cluster, and its operations can change.
pub(super) struct Surroundings<'a> {
    pub program: &'a Program,
    pub device: &'a mut DeviceMemory,
    pub log: &'a mut Log,
    pub events: &'a mut Vec<Event>,
    pub activity: &'a mut Activity,
}

type Completer = fn(&mut Queue, &mut Context<'_>) -> RunResult<bool>;

impl Cluster {
    /// Makes sure that a warp can run, unless all have ended. `is_spinning` says that those that can only poll.
    pub(super) fn go_on(&mut self, around: &mut Surroundings<'_>, is_spinning: bool) -> RunResult {
        if self.is_done() {
            while self.complete(around, Queue::complete_oldest)? {}
            self.report_leaks(around.log);
            return Ok(());
        } else if is_spinning
            && !self.complete(around, Queue::complete_next)?
            && !self.complete(around, Queue::complete_oldest)?
        {
            self.time_out(around.program);
        }
        while !self.warps().any(Warp::can_run) {
            if !self.complete(around, Queue::complete_next)?
                && (self.is_stuck() || !self.time_out(around.program))
            {
                let in_vain = format!("has waited in vain {MAX_VAIN_WAITS} times");
                let how_long = if self.stall.rounds == MAX_VAIN_WAITS { &in_vain } else { "waits for ever" };
                return Err(self.deadlock(around.program, how_long));
            }
        }
        Ok(())
    }

    fn complete(&mut self, around: &mut Surroundings<'_>, completer: Completer) -> RunResult<bool> {
        let Surroundings { program, device, log, events, activity } = around;
        // The operation puts its own origin in.
        let origin = Origin { warp: WarpId::default(), rank: 0, lanes: 0, pc: 0, operation: None };
        let memories = &mut self.memories;
        let mut context = Context { program, origin, device, memories, log, events, activity };
        let has_completed = completer(&mut self.queue, &mut context)?;
        if has_completed {
            self.stall.end();
            self.wake_on_mbarriers(program, events);
        }
        Ok(has_completed)
    }

    /// Whether another time-out would be in vain: the last changed nothing, or there have been too many.
    fn is_stuck(&mut self) -> bool {
        let repeats = self.stall.warps.take().is_some_and(|before| {
            before.iter().zip(self.warps()).all(|(before, now)| before.has_same_values(now))
        });
        if repeats || self.stall.rounds == MAX_VAIN_WAITS {
            return true;
        }
        // Most time-outs lead somewhere, so the first copies nothing.
        if (1..=COMPARED_ROUNDS).contains(&self.stall.rounds) {
            self.stall.warps = Some(self.warps().cloned().collect());
        }
        self.stall.rounds += 1;
        false
    }

    /// Ends every wait on an mbarrier with a false result. Returns whether there was any.
    fn time_out(&mut self, program: &Program) -> bool {
        let mut has_woken = false;
        for (_, warp) in Self::warps_mut(&mut self.blocks) {
            while let Some(path) = warp.path_where(|wait| matches!(wait, Wait::ForMbarrier { .. })) {
                warp.resume(program, path, &[([0; 32], Taint::NONE); 2]);
                has_woken = true;
            }
        }
        has_woken
    }
}
