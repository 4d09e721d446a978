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
        program::{Action, Barrier, Mbarrier, Meeting, Shuffle, Source, Special},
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
        let meeting = match (resolved.opcode(), resolved.modifier("mode")) {
            (Opcode::BarWarpSync, _) => Meeting::Sync,
            (Opcode::ElectSync, _) => Meeting::Elect,
            (Opcode::ReduxSync, _) => {
                Meeting::Reduce { combiner: alu::combine(resolved)?, is_float: resolved.has(".f32") }
            }
            (Opcode::MatchSync, _) => {
                let value_mask = low_bits(type_of(resolved)?.bits());
                if resolved.has(".any") {
                    Meeting::MatchAny { value_mask }
                } else {
                    Meeting::MatchAll { value_mask }
                }
            }
            (_, Some(".up")) => Meeting::Shuffle(Shuffle::Up),
            (_, Some(".down")) => Meeting::Shuffle(Shuffle::Down),
            (_, Some(".bfly")) => Meeting::Shuffle(Shuffle::Butterfly),
            (_, Some(".idx")) => Meeting::Shuffle(Shuffle::Index),
            (_, Some(".all")) => Meeting::All,
            (_, Some(".any")) => Meeting::Any,
            (_, Some(".uni")) => Meeting::Uniform,
            _ => Meeting::Ballot,
        };
        let instruction = resolved.instruction();
        let mut words: Vec<_> =
            instruction.modifiers().map(|it| it.text()).chain([instruction.opcode()]).collect();
        words.sort_unstable();
        let next = self.linker.meetings.len();
        Ok(Action::Meet { meeting, kind: *self.linker.meetings.entry(words).or_insert(next) })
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
