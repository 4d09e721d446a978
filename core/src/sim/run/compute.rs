//! Arithmetic and moves, which are most of what a kernel does. They work on the registers where those are.

use super::{
    step::{MAX_ALU_INPUTS, OperandBuffers, Step},
    taint::Taint,
};
use crate::sim::{
    alu::Operation,
    program::{TaintRule, ValueSource},
};

impl Step<'_> {
    #[inline(always)]
    pub fn compute(&mut self, operation: &Operation, spread: TaintRule, buffers: &mut OperandBuffers) {
        if self.compute_in_place(operation, buffers).is_none() {
            self.compute_apart(operation, spread, buffers);
        }
    }

    /// The usual case: all lanes write one register, from other registers that are clean.
    #[inline(always)]
    fn compute_in_place(&mut self, operation: &Operation, buffers: &mut OperandBuffers) -> Option<()> {
        let (&[Some(target)], u32::MAX) = (&*self.op.outputs, self.lanes) else { return None };
        for (source, buffer) in self.op.inputs.iter().zip(&mut buffers.inputs) {
            match *source {
                ValueSource::Register(_) => {}
                ValueSource::Constant(value) => buffer.fill(value),
                _ => return None,
            }
        }
        let (below, rest) = self.warp.frames[self.path.frame].rows.split_at_mut(target);
        let (result, above) = rest.split_first_mut()?;
        let mut inputs = [&[0; 32]; MAX_ALU_INPUTS];
        for ((input, source), buffer) in inputs.iter_mut().zip(&self.op.inputs).zip(&buffers.inputs) {
            *input = match *source {
                ValueSource::Register(row) => {
                    let row = below.get(row).or_else(|| above.get(row.checked_sub(target + 1)?))?;
                    (row.clean_lanes() == u32::MAX).then_some(&row.values)?
                }
                _ => buffer,
            };
        }
        operation.apply(&inputs, core::slice::from_mut(&mut result.values), u32::MAX);
        result.note_write(u32::MAX, Taint::NONE, self.warp.steps);
        Some(())
    }

    #[inline(never)]
    fn compute_apart(&mut self, operation: &Operation, spread: TaintRule, buffers: &mut OperandBuffers) {
        let (mut inputs, mut tainted) = ([&[0; 32]; MAX_ALU_INPUTS], 0);
        for ((input, source), buffer) in inputs.iter_mut().zip(&self.op.inputs).zip(&mut buffers.inputs) {
            *input = self.values_of(source, buffer);
            tainted |= self.tainted_lanes(source);
        }
        let outputs = &mut buffers.outputs[..self.op.outputs.len()];
        operation.apply(&inputs, outputs, self.lanes);
        let taint = if tainted == 0 { Taint::NONE } else { self.propagate_taint(spread, inputs[2]) };
        self.commit(outputs, taint);
    }

    #[inline]
    pub fn copy(&mut self, buffers: &mut OperandBuffers) {
        if let (&[Some(target)], &[ValueSource::Register(source)]) = (&*self.op.outputs, &*self.op.inputs)
            && self.tainted_lanes(&self.op.inputs[0]) == 0
            && let Ok([target, source]) =
                self.warp.frames[self.path.frame].rows.get_disjoint_mut([target, source])
        {
            return target.write(&source.values, self.lanes, Taint::NONE, self.warp.steps);
        }
        self.op.inputs.iter().zip(&mut buffers.inputs).for_each(|(source, value)| self.fetch(source, value));
        self.commit(&buffers.inputs, self.common_input_taint());
    }
}
