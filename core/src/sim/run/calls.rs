//! Calls, returns, the end of a thread, and its stack.

use alloc::{format, vec::Vec};

use super::{
    call_value::CallValue,
    frame::CallFrame,
    step::Step,
    taint::Taint,
    warp::{Path, Wait},
};
use crate::{
    sim::{
        EventKind, FaultKind, GroupKind,
        address::{FUNCTION_STEP, FUNCTIONS_START, STACK_START},
        fault::RunResult,
        lanes::{LaneValues, each_lane, groups},
        limits::{MAX_CALL_DEPTH, MAX_STACK_BYTES},
        program::{Action, CallSite},
    },
    words::quoted,
};

impl Step<'_> {
    pub fn call(&mut self, call: &CallSite, addresses: &LaneValues) -> RunResult {
        let mut callees = Vec::from_iter(call.callee.map(|callee| (callee, self.lanes)));
        if let Some(pointer) = self.op.inputs.first() {
            self.warn_if_tainted(pointer, "chooses the function to call");
            let caller = &self.program.functions[self.frame().function];
            let is_narrow = pointer.row().is_some_and(|row| caller.registers[row].bits == 32);
            let address =
                |lane: usize| if is_narrow { addresses[lane] & 0xffff_ffff } else { addresses[lane] };
            for (address, lanes) in groups(self.lanes, address) {
                callees.push((self.function_at(address, lanes)?, lanes));
            }
        }
        let arguments: Vec<_> = call.arguments.iter().map(|slot| self.read_slot(slot)).collect();
        callees.into_iter().try_for_each(|(callee, lanes)| self.enter(call, callee, lanes, &arguments))
    }

    fn function_at(&self, address: u64, lanes: u32) -> RunResult<usize> {
        let index = address.wrapping_sub(FUNCTIONS_START) / FUNCTION_STEP;
        if address.is_multiple_of(FUNCTION_STEP) && (1..self.program.functions.len() as u64).contains(&index)
        {
            return Ok(index as usize);
        }
        Err(self.fault(
            FaultKind::Undefined,
            lanes,
            &format!("calls the address {address:#x}, where no function is"),
        ))
    }

    fn enter(&mut self, call: &CallSite, callee: usize, lanes: u32, arguments: &[CallValue]) -> RunResult {
        let function = &self.program.functions[callee];
        if function.code.is_empty() {
            let result = CallValue::of(&self.system_call(&function.name, lanes, arguments)?);
            call.results.iter().for_each(|slot| self.write_slot(self.path.frame, slot, lanes, &result));
            return Ok(());
        }
        if (function.parameters.len(), function.results.len()) != (arguments.len(), call.results.len()) {
            let description =
                format!("calls {}, whose parameters are not those of the call", quoted(&function.name));
            return Err(self.fault(FaultKind::Undefined, lanes, &description));
        }
        if self.path.depth == MAX_CALL_DEPTH {
            let fault =
                self.fault(FaultKind::Limit, lanes, &format!("is {MAX_CALL_DEPTH} calls deep, the limit"));
            return Err(fault.with_help("A recursion may never reach its base case."));
        }
        each_lane(lanes)
            .try_for_each(|lane| self.check_stack(lane, function.locals.end + function.frame_alignment))?;
        self.reserve(CallFrame::bytes(function))?;
        let caller = self.split(lanes);
        let frame = self.warp.enter(self.program, callee, Some((caller.frame, caller.pc)), lanes);
        function
            .parameters
            .iter()
            .zip(arguments)
            .for_each(|(slot, value)| self.write_slot(frame, slot, lanes, value));
        self.warp.add_path(Path {
            lanes,
            pc: function.code.start,
            frame,
            depth: caller.depth + 1,
            rank: 0,
            wait: Wait::Ready,
        });
        Ok(())
    }

    pub fn return_from_call(&mut self) -> RunResult {
        let Some((frame, pc)) = self.frame().caller else { return self.exit() };
        let (program, lanes) = (self.program, self.lanes);
        if let Action::Call(call) = &program.ops[pc].action {
            for (from, to) in program.functions[self.frame().function].results.iter().zip(&call.results) {
                let result = self.read_slot(from);
                self.write_slot(frame, to, lanes, &result);
            }
        }
        let callee = self.split(lanes);
        self.leave_frame(callee.frame);
        self.warp.advance(program, Path { pc, frame, depth: callee.depth - 1, ..callee }, pc + 1);
        Ok(())
    }

    pub fn exit(&mut self) -> RunResult {
        if self.queue.len() > 0 {
            self.await_all(GroupKind::Copy)?;
        }
        let mut index = self.split(self.lanes).frame;
        while let Some((caller, _)) = self.warp.frames[index].caller {
            self.leave_frame(index);
            index = caller;
        }
        self.warp.live &= !self.lanes;
        if self.warp.live == 0 {
            self.context.memories[self.context.origin.rank].registers.release(self.id.warp);
        }
        self.context.emit(EventKind::Exited);
        self.may_release_warpgroup = true;
        (self.may_release_others, self.may_release_cluster) = (true, true);
        Ok(())
    }

    /// Removes the lanes from a frame and pops their stacks. The last lane to leave frees the registers.
    fn leave_frame(&mut self, index: usize) {
        let frame = &mut self.warp.frames[index];
        each_lane(self.lanes)
            .for_each(|lane| self.warp.stacks[lane].truncate(frame.stack_lengths[lane] as usize));
        frame.lanes &= !self.lanes;
        if frame.lanes == 0 {
            frame.rows = Vec::new();
            let function = &self.program.functions[frame.function];
            self.unreserve(CallFrame::bytes(function));
        }
    }

    fn check_stack(&self, lane: usize, more: u64) -> RunResult {
        if more.saturating_add(self.warp.stacks[lane].len() as u64) <= MAX_STACK_BYTES {
            return Ok(());
        }
        Err(self.fault(
            FaultKind::Limit,
            1 << lane,
            &format!("overflows its stack of {MAX_STACK_BYTES} bytes"),
        ))
    }

    pub fn alloca(&mut self, sizes: LaneValues, alignment: u64) -> RunResult {
        let mut addresses = [0; 32];
        for lane in each_lane(self.lanes) {
            self.check_stack(lane, sizes[lane].saturating_add(alignment))?;
            let length = self.warp.stacks[lane].len() + (sizes[lane] + alignment) as usize;
            self.reserve(length.saturating_sub(self.warp.longest_stacks[lane]))?;
            self.warp.longest_stacks[lane] = self.warp.longest_stacks[lane].max(length);
            addresses[lane] = self.warp.push(lane, sizes[lane], alignment);
        }
        self.commit(&[addresses], Taint::NONE);
        Ok(())
    }

    pub fn save_stack(&mut self) {
        let tops = core::array::from_fn(|lane| STACK_START + self.warp.stacks[lane].len() as u64);
        self.commit(&[tops], Taint::NONE);
    }

    pub fn restore_stack(&mut self, tops: &LaneValues) -> RunResult {
        let variables = self.program.functions[self.frame().function].locals.end;
        for lane in each_lane(self.lanes) {
            let (top, lowest) = (tops[lane] & 0xffff_ffff, u64::from(self.frame().bases[lane]) + variables);
            if !(lowest..=STACK_START + self.warp.stacks[lane].len() as u64).contains(&top) {
                let description =
                    format!("restores its stack to {top:#x}, which no `stacksave` of this call gave");
                return Err(self.fault(FaultKind::Undefined, 1 << lane, &description));
            }
            self.warp.stacks[lane].truncate((top - STACK_START) as usize);
        }
        Ok(())
    }
}
