//! Running a stretch of plain instructions in one go.
//!
//! Most steps only compute, load, store or branch, in a warp whose lanes stay together. Such a step cannot end the
//! turn or release anyone, so it needs none of the work that lies between other steps. The run is the same either way.

use super::{
    context::Activity,
    observers::count_execution,
    schedule::{Progress, TURN_STEPS},
    state::State,
    step::{OperandBuffers, Scratch, Step},
    warp::{Executed, Wait},
};
use crate::sim::{
    EventKind, Options,
    lanes::true_lanes,
    program::{Action, Pc, Program},
};

impl State {
    /// Takes at most `most` steps, and none that is not plain.
    pub fn run_stretch(&mut self, program: &Program, options: &Options, scratch: &mut Scratch, most: u64) {
        scratch.events.clear();
        let most = most
            .min((TURN_STEPS - 1 - self.turn.steps).into())
            .min(self.steps_left(options).saturating_sub(1));
        let warp = &self.running[self.turn.cluster].blocks[self.turn.rank].warps[self.turn.warp];
        if most == 0 || warp.is_spinning || !matches!(warp.paths[..], [only] if only.wait == Wait::Ready) {
            return;
        }
        let (start, mut activity) = (self.steps, Activity::default());
        let Some((mut step, buffers, progress)) = self.begin_step(program, scratch, &mut activity) else {
            return;
        };
        let ends_stall = step.run_stretch(buffers, progress, start + most);
        step.warp.paths.push(step.path);
        self.steps = step.now;
        self.turn.steps += (self.steps - start) as u32;
        if ends_stall {
            self.running[self.turn.cluster].stall.end();
        }
        self.observe(program, options, &scratch.events);
    }
}

impl Step<'_> {
    /// Returns whether any step read global memory or wrote.
    fn run_stretch(&mut self, buffers: &mut OperandBuffers, progress: &mut Progress, end: u64) -> bool {
        let (mut last, mut ends_stall) = (None, false);
        while self.now < end {
            (self.op, self.context.origin.pc) = (&self.program.ops[self.path.pc], self.path.pc);
            self.warp.steps += 1;
            let seen = self.context.events.len();
            let Some(next) = self.run_plain(buffers) else {
                self.warp.steps -= 1;
                break;
            };
            let counted =
                if matches!(self.op.action, Action::Branch(_)) { self.path.lanes } else { self.lanes };
            if self.context.activity.writes {
                progress.note(core::mem::take(self.context.activity), self.now + 1);
                ends_stall = true;
            }
            if self.program.has_warpgroup_products {
                self.context.emit_for(counted, EventKind::Executed);
            } else {
                count_execution(&mut self.context.log.profiles[self.path.pc], counted);
            }
            self.context.events[seen..].iter_mut().for_each(|event| event.step = self.now);
            (last, self.path.pc, self.now) = (Some((self.path.pc, self.lanes)), next, self.now + 1);
        }
        if let Some((pc, lanes)) = last {
            self.warp.last =
                Some(Executed { instruction: self.program.ops[pc].node, step: self.now - 1, lanes });
            self.path.rank = self.program.rank_after(pc, self.path.pc);
        }
        ends_stall || self.context.activity.reads_global
    }

    /// Runs the instruction and returns the next, unless it might split the warp, warn or fault.
    #[inline]
    fn run_plain(&mut self, buffers: &mut OperandBuffers) -> Option<Pc> {
        let op = self.op;
        self.lanes = self.path.lanes;
        if let Some(guard) = &op.guard {
            if self.tainted_lanes(guard) != 0 {
                return None;
            }
            self.lanes &= true_lanes(self.values_of(guard, &mut buffers.inputs[0]));
        }
        self.context.origin.lanes = self.lanes;
        let next = match op.action {
            Action::Branch(target) if self.lanes == self.path.lanes => target,
            Action::Branch(_) if self.lanes != 0 => return None,
            _ => self.path.pc + 1,
        };
        if self.program.ops.get(next)?.rank <= op.rank && !self.warp.loops_plainly() {
            return None;
        }
        let is_plain =
            |step: &Self| op.order.scope.is_none() && op.inputs.iter().all(|it| step.tainted_lanes(it) == 0);
        match &op.action {
            Action::Branch(_) => {}
            Action::Compute(..) | Action::Move | Action::Load(_) | Action::Store(_) if self.lanes == 0 => {}
            Action::Compute(operation, spread) => self.compute(operation, *spread, buffers),
            Action::Move => self.copy(buffers),
            Action::Load(transfer) if is_plain(self) => self.load(transfer, buffers).ok()?,
            Action::Store(transfer) if is_plain(self) => self.store(transfer, buffers).ok()?,
            _ => return None,
        }
        Some(next)
    }
}
