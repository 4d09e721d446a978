//! Following values that come from something unwritten, to where they matter.
//!
//! Compilers read unwritten registers and memory all the time, for padding and for results that they
//! then discard. So a warning waits until such a value guards an instruction, is an address, or leaves
//! the block. It then names the first read.

use alloc::format;
use core::ops::Range;

use super::{
    lack::{Cause, Lack},
    locate::Located,
    stack::Mark,
    step::Step,
};
use crate::{
    sim::{
        FaultKind, Space,
        address::STACK_START,
        lanes::{Lanes, each_lane, first_lane, has_lane, lanes_where},
        program::{Source, Spread},
    },
    words::quoted,
};

impl Step<'_> {
    /// A lack that starts at this instruction.
    pub fn new_lack(&self, lanes: u32, cause: Cause) -> Lack {
        Lack { lanes, pc: self.path.pc as u32, thread: self.thread(first_lane(lanes)) as u16, cause }
    }

    pub fn lack(&self, source: &Source) -> Lack {
        let Some(index) = source.row() else { return Lack::NONE };
        let row = self.row(index);
        match self.lanes & !row.written {
            0 => row.lack.within(self.lanes),
            lanes => self.new_lack(lanes, Cause::Register(index as u32)).or(row.lack.within(self.lanes)),
        }
    }

    /// The lanes in which every one of the sources lacks a value.
    pub fn lack_of_each<'s>(&self, sources: impl Iterator<Item = &'s Source>) -> Lack {
        sources.map(|source| self.lack(source)).reduce(|a, b| a.within(b.lanes)).unwrap_or(Lack::NONE)
    }

    /// The lanes in which every input lacks a value. One part of a vector may be mere padding.
    pub fn lack_of_all(&self) -> Lack {
        self.lack_of_each(self.op.inputs.iter())
    }

    pub fn spread(&self, spread: Spread, values: &[Lanes]) -> Lack {
        let inputs = &self.op.inputs;
        let any = inputs.iter().fold(Lack::NONE, |lack, source| lack.or(self.lack(source)));
        match (spread, &inputs[..]) {
            _ if any.lanes == 0 => any,
            (Spread::Chosen, [first, second, choice]) => {
                let takes_first = lanes_where(|lane| values[2][lane] & 1 != 0);
                self.lack(first)
                    .within(takes_first)
                    .or(self.lack(second).within(!takes_first))
                    .or(self.lack(choice))
            }
            (Spread::All, _) => self.lack_of_each(inputs.iter().filter(|source| source.row().is_some())),
            _ => any,
        }
    }

    /// The lanes that have no value in `part` of the bytes that they access, of those that access their stacks.
    pub fn lack_in_local(&self, located: &Located, part: Range<usize>) -> Lack {
        let mut lack = Lack::NONE;
        for lane in each_lane(located.lanes_in(Space::Local)) {
            let mark = Mark::of_all(self.warp.stacks[lane].marks(on_stack(located, lane, &part)));
            if mark != Mark::WRITTEN {
                let cause = Cause::Local(located.addresses[lane] as u32 + part.start as u32);
                lack = lack.or(self.warp.origins.lack(mark, lane).unwrap_or(self.new_lack(1 << lane, cause)));
            }
        }
        lack
    }

    /// Notes that `part` of the bytes that lanes access on their stacks now holds a value with this lack.
    pub fn mark_local(&mut self, located: &Located, part: Range<usize>, lack: Lack) {
        let lacking = self.warp.origins.mark(lack);
        for lane in each_lane(located.lanes_in(Space::Local)) {
            let mark = if has_lane(lack.lanes, lane) { lacking } else { Mark::WRITTEN };
            self.warp.stacks[lane].marks_mut(on_stack(located, lane, &part)).fill(mark);
        }
    }

    /// Warns if a source lacks a value. `role` says what the value does here.
    pub fn require(&mut self, source: &Source, role: &str) {
        self.report_lack(self.lack(source), role);
    }

    #[inline]
    pub fn report_lack(&mut self, lack: Lack, role: &str) {
        if lack.lanes != 0 {
            self.warn_of(lack, role);
        }
    }

    #[cold]
    fn warn_of(&mut self, lack: Lack, role: &str) {
        let (pc, program) = (lack.pc as usize, self.program);
        let site = program.site(pc, self.id.block, lack.thread.into());
        let (kind, site) = match lack.cause {
            Cause::Shared(address) | Cause::Awaited(address) => {
                (FaultKind::UnwrittenShared, site.at(address.into()))
            }
            Cause::Local(address) => (FaultKind::UnwrittenLocal, site.at(address.into())),
            Cause::Passed => (FaultKind::UnwrittenLocal, site),
            _ => (FaultKind::UnwrittenRegister, site),
        };
        if !self.log.is_news(kind, site, None) {
            return;
        }
        let place = |address: u32| self.describe_shared(address.into());
        let (deed, help) = match lack.cause {
            Cause::Register(row) => (
                format!(
                    "reads {} before writing it",
                    quoted(&program.function_at(pc).registers[row as usize].name)
                ),
                "A register holds no particular value until it is written, on every path that reads it.",
            ),
            Cause::Shared(address) => (
                format!("reads {}, which nothing has written", place(address)),
                "Shared memory does not start as zeros. Write it first, and if another thread does, wait at a barrier.",
            ),
            Cause::Awaited(address) => (
                format!("reads {} before the `cp.async` to it has been waited for", place(address)),
                "The thread that copies must run `cp.async.wait_group` or `cp.async.wait_all`, and other threads need a barrier after that.",
            ),
            Cause::Local(address) => (
                format!("reads local address {address:#x}, to which no value has been written"),
                "Local memory does not start as zeros, and keeps nothing from an earlier call. Write it first, on every path.",
            ),
            Cause::Passed => (
                "passes on a `.param` variable that nothing has written".into(),
                "Store each argument with `st.param` before the `call`, and each result before the `ret`.",
            ),
            Cause::Shuffle(lane) => (
                format!("shuffles from lane {lane}, which takes no part"),
                "A lane that has ended, or is not in the member mask, gives no particular value.",
            ),
        };
        let user = self.site(first_lane(lack.lanes));
        let mut warning = site.fault(kind, &deed).with_help(help).with_other(user);
        warning.message += &format!(" On line {} the value {role}.", user.line);
        self.log.warnings.push(*warning);
    }
}

fn on_stack(located: &Located, lane: usize, part: &Range<usize>) -> Range<usize> {
    let start = (located.addresses[lane] - STACK_START) as usize;
    start + part.start..start + part.end
}
