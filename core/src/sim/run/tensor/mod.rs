//! `wgmma` and `tcgen05`, and what their instructions have in common.
//!
//! `wgmma`, `tcgen05.ld` and `tcgen05.st` take effect when they are issued, since compilers move their registers
//! before the wait. The other operations of `tcgen05` are checked then, and take effect when they complete.

mod allocation;
mod operations;
mod reach;
mod register_pool;
mod transfer;
mod warpgroup;

use alloc::{boxed::Box, format};

pub(super) use self::{allocation::TensorState, register_pool::RegisterPool};
use super::{context::Context, step::Step};
use crate::sim::{
    EventKind, Fault, FaultKind,
    fault::RunResult,
    lanes::{LaneValues, lanes_where, low_bits},
    tensor::{Misuse, TensorAction},
};

impl Step<'_> {
    pub fn tensor(
        &mut self,
        action: &TensorAction,
        inputs: &[LaneValues],
        outputs: &mut [LaneValues],
    ) -> RunResult {
        use TensorAction::*;
        let is_of_one_thread = matches!(action, Copy { .. } | Shift { .. } | Product { .. } | Commit { .. });
        if !is_of_one_thread && !self.gather_warp()? {
            return Ok(());
        }
        match action {
            WarpgroupProduct { form, a, d } => self.warpgroup_product(form, [a, d], inputs, outputs),
            &SetRegisters { count, is_increase, at_start } => {
                self.set_registers(count, is_increase, at_start)
            }
            &Allocate { to, blocks, is_exclusive } => self.allocate_columns(to, blocks, is_exclusive, inputs),
            &Free { is_exclusive } => self.free_columns(is_exclusive, inputs),
            Relinquish => {
                self.tensor_state().has_relinquished = true;
                Ok(())
            }
            Load { transfer, registers, reduction } => {
                self.load_cells(*transfer, registers, reduction.as_ref(), inputs, outputs)
            }
            Store { transfer, registers } => self.store_cells(*transfer, registers, inputs),
            &Copy { form, blocks } => {
                self.in_each_thread(inputs, |step, it| step.start_copy_to_cells(form, blocks, it))
            }
            &Shift { blocks } => self.in_each_thread(inputs, |step, it| step.start_shift(blocks, it)),
            Product { form, collector } => {
                self.in_each_thread(inputs, |step, it| step.start_product(form, *collector, it))
            }
            &Commit { mbarrier, mask_bits } => {
                self.in_each_thread(inputs, |step, it| step.commit_to_mbarrier(mbarrier, mask_bits, it))
            }
        }
    }

    /// Whether all 32 lanes are here. If not, those that are try again later.
    fn gather_warp(&mut self) -> RunResult<bool> {
        if !self.converge() {
            return Ok(false);
        } else if self.lanes != u32::MAX {
            let description = format!(
                "runs an instruction for a whole warp with {} lanes, not all 32",
                self.lanes.count_ones()
            );
            let help = "Launch whole warps, and let no thread end early.";
            return Err(self.context.fault(FaultKind::Undefined, &description).with_help(help));
        }
        self.context.emit(EventKind::Converged);
        Ok(true)
    }

    /// The low bits of an input that all lanes must agree on.
    fn common_input(&mut self, inputs: &[LaneValues], index: usize, bits: u32, what: &str) -> RunResult<u64> {
        self.warn_if_tainted(&self.op.inputs[index], "controls a tensor core");
        let value = |lane: usize| inputs[index][lane] & low_bits(bits);
        match lanes_where(|lane| value(lane) != value(0)) {
            0 => Ok(value(0)),
            odd => Err(self.fault(
                FaultKind::Undefined,
                odd,
                &format!("does not give the same {what} as lane 0"),
            )),
        }
    }

    fn require_warpgroup(&self) -> RunResult {
        if self.program.lanes_of(self.id.warp as usize | 3) == u32::MAX {
            return Ok(());
        }
        let description =
            format!("needs a whole warpgroup, in a block of {} threads", self.program.threads_per_block());
        let help = "A warpgroup is 128 threads, from a multiple of 128. Launch blocks of whole warpgroups.";
        Err(self.context.fault(FaultKind::Undefined, &description).with_help(help))
    }

    /// Warns of something that the manual forbids, but that a GPU is known to survive.
    fn warn_of_undefined(&mut self, description: &str, help: &str) {
        if self.context.log.is_new_warning(FaultKind::Undefined, self.context.site(), None) {
            let warning = self.context.fault(FaultKind::Undefined, description).with_help(help);
            self.context.log.warnings.push(*warning);
        }
    }

    fn tensor_state(&mut self) -> &mut TensorState {
        &mut self.context.memories[self.context.origin.rank].tensor
    }
}

impl Context<'_> {
    fn misuse(&self, misuse: Misuse) -> Box<Fault> {
        let mut fault = self.fault(misuse.kind, &misuse.description);
        fault.help = misuse.help.map(Into::into);
        fault
    }
}
