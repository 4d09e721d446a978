//! The registers of a `wgmma` belong to it until it has been waited for, and need `wgmma.fence` before it.

use alloc::{format, string::String, vec::Vec};

use super::{
    Check,
    clock::{Agent, Channel},
    record::Record,
};
use crate::{
    sim::{
        Event, FaultKind,
        lanes::first_lane,
        program::{Action, Op, Pc, Program, RowIndex, ValueSource},
    },
    words::quoted,
};

/// An instruction of the warp, and its step.
#[derive(Clone, Copy)]
struct Moment {
    time: u32,
    pc: Pc,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Accumulator,
    /// Compilers move accumulators about, and `ptxas` takes such moves out.
    CopyOfAccumulator,
    Factor,
}

#[derive(Clone, Copy, Default)]
struct Register {
    /// The latest product that used it.
    owner: Option<(Moment, Part)>,
    /// What gave it its value, unless that was a product.
    writer: Option<Moment>,
}

#[derive(Default)]
pub(super) struct ProductRegisters {
    /// By row. It is empty before the first product.
    registers: Vec<Register>,
    /// The products before this step have been waited for.
    awaited: u32,
    /// The steps of the latest wait and fence.
    wait: u32,
    fence: Option<u32>,
}

impl ProductRegisters {
    pub fn is_used(&self) -> bool {
        !self.registers.is_empty()
    }

    pub fn fence(&mut self, now: u32) {
        self.fence = Some(now);
    }

    pub fn free(&mut self, until: u32, now: u32) {
        (self.awaited, self.wait) = (self.awaited.max(until), now);
    }

    /// What is known of a register of the function that has this instruction.
    fn get(&self, program: &Program, row: RowIndex, pc: Pc) -> Register {
        let Register { owner, writer } = self.registers.get(row).copied().unwrap_or_default();
        // Another function's registers have the same numbers.
        let is_here = |it: &Moment| program.function_at(it.pc).code.contains(&pc);
        Register {
            owner: owner.filter(|(product, _)| product.time >= self.awaited && is_here(product)),
            writer: writer.filter(is_here),
        }
    }

    fn set(&mut self, row: RowIndex, register: Register) {
        self.registers.resize(self.registers.len().max(row + 1), Register::default());
        self.registers[row] = register;
    }
}

/// The registers of D and of A, if the instruction is a `wgmma`.
fn operands(op: &Op) -> Option<impl Iterator<Item = (RowIndex, Part)>> {
    let form = op.action.warpgroup_form()?;
    let a = op.inputs[3..op.inputs.len() - op.outputs.len()].iter().filter(|_| form.is_a_in_registers());
    let d = op.outputs.iter().flatten().map(|&row| (row, Part::Accumulator));
    Some(d.chain(a.filter_map(|source| Some((source.row()?, Part::Factor)))))
}

const WAIT_HELP: &str = "A product's registers belong to it until `wgmma.commit_group` and a `wgmma.wait_group` that covers its group.";
const FENCE_HELP: &str = "Run `wgmma.fence` before the first product, and again when other instructions have written its registers.";

impl Check<'_> {
    /// Gives a `wgmma` its registers.
    pub(super) fn occupy_registers(&mut self, event: &Event) {
        let (program, now) = (self.program, Moment { time: self.now, pc: event.pc });
        let Some(operands) = operands(&program.ops[event.pc]) else { return };
        let (all, mut unfenced) = (&mut self.warp(event.warp).registers, None);
        // A compiler may move arithmetic past the fence, so any fence since the last wait will do.
        let (fence, wait) = (all.fence, all.wait);
        for (row, part) in operands {
            let writer =
                all.get(program, row, now.pc).writer.filter(|it| it.time > wait && fence < Some(wait));
            unfenced = unfenced.or(writer.map(|writer| (row, writer)));
            all.set(row, Register { owner: Some((now, part)), writer: None });
        }
        if fence.is_none() {
            self.report_register(event, now, |_| {
                ("starts a `wgmma` before any `wgmma.fence`".into(), FENCE_HELP)
            });
        } else if let Some((row, writer)) = unfenced {
            self.report_register(event, writer, |line| {
                let name = name(program, row, now.pc);
                (format!("starts a `wgmma` on {name}, which line {line} wrote, with no `wgmma.fence` in between"), FENCE_HELP)
            });
        }
    }

    pub(super) fn use_registers(&mut self, event: &Event) {
        let (program, now) = (self.program, Moment { time: self.now, pc: event.pc });
        let (op, all) = (&program.ops[event.pc], &mut self.warp(event.warp).registers);
        if !all.is_used() || event.lanes == 0 || operands(op).is_some() {
            return;
        }
        let inputs =
            || op.inputs.iter().filter_map(ValueSource::row).map(|row| (row, all.get(program, row, now.pc)));
        let read = inputs().find_map(|(row, it)| Some((row, it.owner.filter(|it| it.1 != Part::Factor)?.0)));
        let rows = op.outputs.iter().flatten().copied();
        let is_overwritten =
            |row| matches!(all.get(program, row, now.pc).owner, Some((_, Part::Accumulator)));
        if matches!(op.action, Action::Move | Action::Repack { .. })
            && (inputs().next().is_some() || !rows.clone().any(is_overwritten))
        {
            let writer = inputs().next().map_or(Some(now), |(_, source)| source.writer);
            let owner = read.map(|(_, product)| (product, Part::CopyOfAccumulator));
            return rows.for_each(|row| all.set(row, Register { owner, writer }));
        }
        let mut clash = read.map(|(row, product)| (row, product, "reads", "writing"));
        for row in rows {
            clash = clash.or(match all.get(program, row, now.pc).owner {
                Some((product, Part::Accumulator)) => Some((row, product, "writes", "writing")),
                Some((product, Part::Factor)) => Some((row, product, "writes", "reading")),
                _ => None,
            });
            all.set(row, Register { owner: None, writer: Some(now) });
        }
        let Some((row, product, does, doing)) = clash else { return };
        self.report_register(event, product, |line| {
            let name = name(program, row, now.pc);
            (format!("{does} {name}, which the `wgmma` on line {line} may still be {doing}"), WAIT_HELP)
        });
    }

    /// `words` gets the line of `other`.
    fn report_register(
        &mut self,
        event: &Event,
        other: Moment,
        words: impl FnOnce(u32) -> (String, &'static str),
    ) {
        let record = |pc, time| {
            Record::new(Agent::new(event.warp, Channel::Thread), event.warp, event.lanes, pc, time)
        };
        let records = [&record(event.pc, self.now), &record(other.pc, other.time)];
        self.report(FaultKind::AsyncRace, records, [first_lane(event.lanes); 2], None, |_, line| words(line));
    }
}

fn name(program: &Program, row: RowIndex, pc: Pc) -> String {
    quoted(&program.function_at(pc).registers[row].name)
}
