//! `setmaxnreg`. It changes no value, but it has rules, and it can wait for ever.

use alloc::format;

use crate::sim::{
    FaultKind,
    fault::RunResult,
    run::{step::Step, warp::Wait},
};

/// The registers of a multiprocessor, which a block's threads share at the start.
const REGISTER_FILE: u32 = 1 << 16;
/// A thread gets registers so many at a time.
const REGISTER_UNIT: u32 = 8;
const MOST_REGISTERS: u32 = 256;

/// How many registers the threads of each warp have. `None` is as many as at the start.
#[derive(Clone, Debug, Default)]
pub(in crate::sim) struct RegisterPool([Option<u16>; 32]);

impl RegisterPool {
    /// Gives back the registers of a warp that has ended.
    pub(in crate::sim::run) fn release(&mut self, warp: u32) {
        self.0[warp as usize] = Some(0);
    }
}

impl Step<'_> {
    /// With no `.maxnreg`, `ptxas` chooses the count at the start. Then only changes from a known count are checked.
    pub(super) fn set_registers(
        &mut self,
        count: u32,
        is_increase: bool,
        at_start: Option<u32>,
    ) -> RunResult {
        self.require_warpgroup()?;
        let (warp, warps) = (self.id.warp as usize, self.program.warps_per_block());
        let share = REGISTER_FILE / (32 * warps.next_multiple_of(4) as u32) / REGISTER_UNIT * REGISTER_UNIT;
        let at_start =
            at_start.map(|most| most.min(MOST_REGISTERS).next_multiple_of(REGISTER_UNIT).min(share));
        let RegisterPool(counts) = &self.context.memories[self.context.origin.rank].registers;
        let count_of = |warp: usize| counts[warp].map(u32::from).or(at_start);
        if let Some(now) = count_of(warp).filter(|&now| now != count && (now < count) != is_increase) {
            let verb = if is_increase { "raises" } else { "lowers" };
            let description = format!("{verb} its registers to {count}, when it has {now}");
            let help = "`setmaxnreg.inc` cannot lower the count, and `.dec` cannot raise it. A warp starts with the kernel's `.maxnreg`.";
            return Err(self.context.fault(FaultKind::Undefined, &description).with_help(help));
        }
        // A warp draws on the warps that have the same place in the other warpgroups.
        let rivals = || (warp % 4..warps).step_by(4);
        let taken: u32 = rivals().filter(|&other| other != warp).filter_map(count_of).sum();
        if at_start.is_some_and(|each| taken + count > each * rivals().count() as u32) {
            self.suspend(Wait::ForRegisters);
        } else {
            self.context.memories[self.context.origin.rank].registers.0[warp] = Some(count as u16);
            self.may_release_cluster |= !is_increase;
        }
        Ok(())
    }
}
