//! Lowering warp collectives, barriers and mbarriers.

use alloc::vec::Vec;

use super::{
    function::Lowering,
    instruction::{space_of, type_of},
    linker::Lowered,
};
use crate::{
    isa::{Opcode, Resolved},
    sim::{
        alu,
        lanes::low_bits,
        program::{Action, Barrier, Mbarrier, Shuffle, Source, Special, WarpOp},
    },
};

impl<'a> Lowering<'_, 'a, '_> {
    pub fn collective(&mut self, resolved: &Resolved<'a>) -> Lowered<Action> {
        self.read_or(resolved, "membermask", Source::Special(Special::ActiveMask))?;
        for name in ["src", "a", "b", "c"].into_iter().filter(|name| resolved.operand(name).is_some()) {
            self.read(resolved, name)?;
        }
        ["dst", "d", "p"].into_iter().try_for_each(|name| self.write(resolved, name))?;
        if self.inputs.len() > 4 || self.outputs.len() > 2 {
            return Err("it takes no vectors".into());
        }
        let op = match (resolved.opcode(), resolved.modifier("mode")) {
            (Opcode::BarWarpSync, _) => WarpOp::Sync,
            (Opcode::ElectSync, _) => WarpOp::Elect,
            (Opcode::ReduxSync, _) => {
                WarpOp::Reduce { combiner: alu::combine(resolved)?, is_float: resolved.has(".f32") }
            }
            (Opcode::MatchSync, _) => {
                let value_mask = low_bits(type_of(resolved)?.bits());
                if resolved.has(".any") {
                    WarpOp::MatchAny { value_mask }
                } else {
                    WarpOp::MatchAll { value_mask }
                }
            }
            (_, Some(".up")) => WarpOp::Shuffle(Shuffle::Up),
            (_, Some(".down")) => WarpOp::Shuffle(Shuffle::Down),
            (_, Some(".bfly")) => WarpOp::Shuffle(Shuffle::Butterfly),
            (_, Some(".idx")) => WarpOp::Shuffle(Shuffle::Index),
            (_, Some(".all")) => WarpOp::All,
            (_, Some(".any")) => WarpOp::Any,
            (_, Some(".uni")) => WarpOp::Uniform,
            _ => WarpOp::Ballot,
        };
        let instruction = resolved.instruction();
        let mut words: Vec<_> =
            instruction.modifiers().map(|it| it.text()).chain([instruction.opcode()]).collect();
        words.sort_unstable();
        let next = self.linker.warp_op_kinds.len();
        Ok(Action::Warp { op, kind: *self.linker.warp_op_kinds.entry(words).or_insert(next) })
    }

    pub fn barrier(&mut self, resolved: &Resolved<'a>) -> Lowered<Action> {
        self.read(resolved, "a")?;
        ["b", "c"].into_iter().try_for_each(|name| self.read_or(resolved, name, Source::Constant(0)))?;
        ["d", "p"].into_iter().try_for_each(|name| self.write(resolved, name))?;
        let operation = match resolved.opcode() {
            Opcode::BarSync | Opcode::BarrierSync => Barrier::Sync,
            Opcode::BarArrive | Opcode::BarrierArrive => Barrier::Arrive,
            _ if resolved.has(".popc") => Barrier::Count,
            _ if resolved.has(".and") => Barrier::All,
            _ => Barrier::Any,
        };
        let is_aligned = resolved.instruction().opcode() == "bar" || resolved.has(".aligned");
        Ok(Action::Barrier { operation, is_aligned })
    }

    pub fn mbarrier(&mut self, resolved: &Resolved<'a>) -> Lowered<Action> {
        let is_beyond = [".layout::v1", ".phase_type::conditional"].iter().any(|word| resolved.has(word))
            || ["ctaMask", "reportPredicate", "reportValue"]
                .iter()
                .any(|name| resolved.operand(name).is_some());
        if is_beyond {
            return Err("only an mbarrier of one block, in the first layout, is modelled".into());
        }
        let (opcode, pointer) = (resolved.opcode(), self.pointer(resolved, "addr", space_of(resolved))?);
        let operation = match opcode {
            Opcode::MbarrierInval => return Ok(Action::Nothing),
            Opcode::MbarrierInit => self.read(resolved, "count").map(|()| Mbarrier::Init)?,
            Opcode::MbarrierCompleteTx => {
                self.read(resolved, "txCount").map(|()| Mbarrier::CompleteTransactions)?
            }
            Opcode::CpAsyncMbarrierArrive => Mbarrier::ArriveAfterCopies { counts: resolved.has(".noinc") },
            Opcode::MbarrierTestWait | Opcode::MbarrierTryWait => {
                let by_parity = resolved.has(".parity");
                self.read(resolved, if by_parity { "phaseParity" } else { "state" })?;
                self.write(resolved, "waitComplete")?;
                Mbarrier::Test { by_parity }
            }
            _ => {
                self.read_or(
                    resolved,
                    "count",
                    Source::Constant((opcode != Opcode::MbarrierExpectTx).into()),
                )?;
                self.read_or(resolved, "txCount", Source::Constant(0))?;
                self.write(resolved, "state")?;
                Mbarrier::Arrive { drops: opcode == Opcode::MbarrierArriveDrop }
            }
        };
        Ok(Action::Mbarrier(pointer, operation))
    }
}
