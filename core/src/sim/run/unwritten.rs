//! Propagating taint from unwritten registers and memory, and warning where a tainted value is used.
//!
//! Compilers read unwritten registers and memory all the time, for padding and for results that they
//! then discard. So a warning waits until such a value guards an instruction, is an address, or leaves
//! the block. It then names the first read.

use alloc::format;
use core::ops::Range;

use super::{
    locate::LocatedAccess,
    stack::ShadowByte,
    step::Step,
    taint::{Taint, TaintCause},
};
use crate::{
    sim::{
        FaultKind, Space,
        address::STACK_START,
        lanes::{LaneValues, each_lane, first_lane, has_lane, true_lanes},
        program::{TaintRule, ValueSource},
        tensor::TensorAddress,
    },
    words::quoted,
};

impl Step<'_> {
    /// A taint whose origin is this instruction.
    pub fn new_taint(&self, lanes: u32, cause: TaintCause) -> Taint {
        Taint { lanes, pc: self.path.pc as u32, thread: self.thread(first_lane(lanes)) as u16, cause }
    }

    #[inline]
    pub fn tainted_lanes(&self, source: &ValueSource) -> u32 {
        source.row().map_or(0, |index| self.lanes & !self.row(index).clean_lanes())
    }

    #[inline]
    pub fn taint(&self, source: &ValueSource) -> Taint {
        let Some(index) = source.row().filter(|_| self.tainted_lanes(source) != 0) else {
            return Taint::NONE;
        };
        let row = self.row(index);
        match self.lanes & !row.written {
            0 => row.taint.within(self.lanes),
            lanes => {
                self.new_taint(lanes, TaintCause::Register(index as u32)).or(row.taint.within(self.lanes))
            }
        }
    }

    /// The lanes in which all the sources are tainted.
    pub fn common_taint<'s>(&self, sources: impl Iterator<Item = &'s ValueSource>) -> Taint {
        sources.map(|source| self.taint(source)).reduce(|a, b| a.within(b.lanes)).unwrap_or(Taint::NONE)
    }

    /// The lanes in which all the inputs are tainted. One tainted element of a vector may be padding.
    pub fn common_input_taint(&self) -> Taint {
        self.common_taint(self.op.inputs.iter())
    }

    /// `third` has the values of the third input.
    pub fn propagate_taint(&self, spread: TaintRule, third: &LaneValues) -> Taint {
        let inputs = &self.op.inputs;
        let any = inputs.iter().fold(Taint::NONE, |taint, source| taint.or(self.taint(source)));
        match (spread, &inputs[..]) {
            _ if any.lanes == 0 => any,
            (TaintRule::Chosen, [first, second, choice]) => {
                let takes_first = true_lanes(third);
                self.taint(first)
                    .within(takes_first)
                    .or(self.taint(second).within(!takes_first))
                    .or(self.taint(choice))
            }
            (TaintRule::All, _) => self.common_taint(inputs.iter().filter(|source| source.row().is_some())),
            _ => any,
        }
    }

    /// The taint of the bytes `part` of an access, in the lanes that access local memory.
    pub fn taint_in_local(&self, located: &LocatedAccess, part: Range<usize>) -> Taint {
        let mut taint = Taint::NONE;
        for lane in each_lane(located.lanes_in(Space::Local)) {
            let mark = ShadowByte::of_all(self.warp.stacks[lane].shadow(on_stack(located, lane, &part)));
            if mark != ShadowByte::WRITTEN {
                let cause = TaintCause::Local(located.addresses.of(lane) as u32 + part.start as u32);
                taint =
                    taint.or(self.warp.origins.taint(mark, lane).unwrap_or(self.new_taint(1 << lane, cause)));
            }
        }
        taint
    }

    /// Sets the taint of the bytes `part` of an access, in the lanes that access local memory.
    pub fn set_local_taint(&mut self, located: &LocatedAccess, part: Range<usize>, taint: Taint) {
        let tainted = self.warp.origins.mark(taint);
        for lane in each_lane(located.lanes_in(Space::Local)) {
            let mark = if has_lane(taint.lanes, lane) { tainted } else { ShadowByte::WRITTEN };
            self.warp.stacks[lane].shadow_mut(on_stack(located, lane, &part)).fill(mark);
        }
    }

    /// Warns if a source is tainted. `role` says how the instruction uses the value.
    #[inline]
    pub fn warn_if_tainted(&mut self, source: &ValueSource, role: &str) {
        if self.tainted_lanes(source) != 0 {
            self.warn_of_taint(self.taint(source), role);
        }
    }

    #[inline]
    pub fn report_taint(&mut self, taint: Taint, role: &str) {
        if taint.lanes != 0 {
            self.warn_of_taint(taint, role);
        }
    }

    #[cold]
    fn warn_of_taint(&mut self, taint: Taint, role: &str) {
        let (pc, program) = (taint.pc as usize, self.program);
        let site = program.site(pc, self.id.block, taint.thread.into());
        let (kind, site) = match taint.cause {
            TaintCause::Shared(address)
            | TaintCause::PendingCopy(address)
            | TaintCause::PendingSignal(address) => (FaultKind::UnwrittenShared, site.at(address.into())),
            TaintCause::Local(address) => (FaultKind::UnwrittenLocal, site.at(address.into())),
            TaintCause::Tensor(_) => (FaultKind::UnwrittenTensor, site),
            TaintCause::Param => (FaultKind::UnwrittenLocal, site),
            _ => (FaultKind::UnwrittenRegister, site),
        };
        if !self.context.log.is_new_warning(kind, site, None) {
            return;
        }
        let place = |address: u32| program.describe_shared(address.into());
        let (description, help) = match taint.cause {
            TaintCause::Register(row) => (
                format!(
                    "reads {} before writing it",
                    quoted(&program.function_at(pc).registers[row as usize].name)
                ),
                "A register holds no particular value until it is written, on every path that reads it.",
            ),
            TaintCause::Shared(address) => (
                format!("reads {}, which nothing has written", place(address)),
                "Shared memory does not start as zeros. Write it first, and if another thread does, wait at a barrier.",
            ),
            TaintCause::PendingCopy(address) => (
                format!("reads {} before the `cp.async` to it has been waited for", place(address)),
                "The thread that copies must run `cp.async.wait_group` or `cp.async.wait_all`, and other threads need a barrier after that.",
            ),
            TaintCause::PendingSignal(address) => (
                format!("reads {} before the asynchronous write to it has completed", place(address)),
                "Wait on the mbarrier that the write reports to, for the right phase, and check that it expects all of the bytes.",
            ),
            TaintCause::Local(address) => (
                format!("reads local address {address:#x}, to which no value has been written"),
                "Local memory does not start as zeros, and keeps nothing from an earlier call. Write it first, on every path.",
            ),
            TaintCause::Tensor(address) => (
                format!(
                    "reads {} of tensor memory, which nothing has written",
                    TensorAddress::decode(address)
                ),
                "Tensor memory does not start as zeros, so the first product must not add to it. A product has written its result only once the mbarrier of its `tcgen05.commit` has been waited for.",
            ),
            TaintCause::Param => (
                "passes on a `.param` variable that nothing has written".into(),
                "Store each argument with `st.param` before the `call`, and each result before the `ret`.",
            ),
            TaintCause::Shuffle(lane) => (
                format!("shuffles from lane {lane}, which takes no part"),
                "A lane that has ended, or is not in the member mask, gives no particular value.",
            ),
        };
        let user = self.site(first_lane(taint.lanes));
        let mut warning = site.fault(kind, &description).with_help(help).with_other(user);
        warning.message += &format!(" On line {} the value {role}.", user.line);
        self.context.log.warnings.push(*warning);
    }
}

fn on_stack(located: &LocatedAccess, lane: usize, part: &Range<usize>) -> Range<usize> {
    let start = (located.addresses.of(lane) - STACK_START) as usize;
    start + part.start..start + part.end
}
