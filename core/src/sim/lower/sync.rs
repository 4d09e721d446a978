//! Lowering warp collectives, barriers and mbarriers.

use alloc::vec::Vec;

use super::{
    function::Lowering,
    instruction::{space_of, type_of},
    linker::LowerResult,
};
use crate::{
    isa::{Modifier, Opcode, OperandName, Resolved, SlotName},
    sim::{
        alu,
        lanes::low_bits,
        program::{Action, Barrier, Mbarrier, Shuffle, Special, ValueSource, WarpOp},
        run::TOKEN_COUNT_SHIFT,
    },
};

impl<'a> Lowering<'_, 'a, '_> {
    pub fn collective(&mut self, resolved: &Resolved<'a>) -> LowerResult<Action> {
        self.read_or(resolved, OperandName::Membermask, ValueSource::Special(Special::ActiveMask))?;
        for name in [OperandName::Src, OperandName::A, OperandName::B, OperandName::C]
            .into_iter()
            .filter(|&name| resolved.operand_in(name).is_some())
        {
            self.read(resolved, name)?;
        }
        [OperandName::Dst, OperandName::D, OperandName::P]
            .into_iter()
            .try_for_each(|name| self.write(resolved, name))?;
        if self.inputs.len() > 4 || self.outputs.len() > 2 {
            return Err("it takes no vectors".into());
        }
        let op = match (resolved.opcode(), resolved.modifier_in(SlotName::Mode)) {
            (Opcode::BarWarpSync, _) => WarpOp::Sync,
            (Opcode::ElectSync, _) => WarpOp::Elect,
            (Opcode::ReduxSync, _) => {
                WarpOp::Reduce { combiner: alu::combine(resolved)?, is_float: resolved.has(Modifier::F32) }
            }
            (Opcode::MatchSync, _) => {
                let value_mask = low_bits(type_of(resolved)?.bits());
                if resolved.has(Modifier::Any) {
                    WarpOp::MatchAny { value_mask }
                } else {
                    WarpOp::MatchAll { value_mask }
                }
            }
            (_, Some(Modifier::Up)) => WarpOp::Shuffle(Shuffle::Up),
            (_, Some(Modifier::Down)) => WarpOp::Shuffle(Shuffle::Down),
            (_, Some(Modifier::Bfly)) => WarpOp::Shuffle(Shuffle::Butterfly),
            (_, Some(Modifier::Idx)) => WarpOp::Shuffle(Shuffle::Index),
            (_, Some(Modifier::All)) => WarpOp::All,
            (_, Some(Modifier::Any)) => WarpOp::Any,
            (_, Some(Modifier::Uni)) => WarpOp::Uniform,
            _ => WarpOp::Ballot,
        };
        let instruction = resolved.instruction();
        let mut words: Vec<_> =
            instruction.modifiers().map(|it| it.text()).chain([instruction.opcode()]).collect();
        words.sort_unstable();
        let next = self.linker.warp_op_kinds.len();
        Ok(Action::Warp { op, kind: *self.linker.warp_op_kinds.entry(words).or_insert(next) })
    }

    pub fn barrier(&mut self, resolved: &Resolved<'a>) -> LowerResult<Action> {
        self.read(resolved, OperandName::A)?;
        [OperandName::B, OperandName::C]
            .into_iter()
            .try_for_each(|name| self.read_or(resolved, name, ValueSource::Constant(0)))?;
        [OperandName::D, OperandName::P].into_iter().try_for_each(|name| self.write(resolved, name))?;
        let operation = match resolved.opcode() {
            Opcode::BarSync | Opcode::BarrierSync => Barrier::Sync,
            Opcode::BarArrive | Opcode::BarrierArrive => Barrier::Arrive,
            _ if resolved.has(Modifier::Popc) => Barrier::Count,
            _ if resolved.has(Modifier::And) => Barrier::All,
            _ => Barrier::Any,
        };
        let is_aligned = matches!(resolved.opcode(), Opcode::BarSync | Opcode::BarArrive | Opcode::BarRed)
            || resolved.has(Modifier::Aligned);
        Ok(Action::Barrier { operation, is_aligned })
    }

    pub fn mbarrier(&mut self, resolved: &Resolved<'a>) -> LowerResult<Action> {
        let opcode = resolved.opcode();
        if opcode == Opcode::MbarrierPendingCount {
            self.read(resolved, OperandName::State)?;
            self.outputs.push(None);
            self.write(resolved, OperandName::Count)?;
            return Ok(Action::Repack { from: 64, to: TOKEN_COUNT_SHIFT });
        } else if resolved.operand_in(OperandName::ReportValue).is_some() {
            return Err("it asks for the value of a report".into());
        }
        let pointer = self.pointer(resolved, OperandName::Addr, space_of(resolved))?;
        let (has_reports, is_multicast) =
            (resolved.has(Modifier::LayoutV1), resolved.operand_in(OperandName::CtaMask).is_some());
        let operation = match opcode {
            Opcode::MbarrierInit => Mbarrier::Init { has_reports },
            Opcode::MbarrierInval => Mbarrier::Invalidate,
            Opcode::MbarrierCheckLayout => Mbarrier::CheckLayout { has_reports },
            Opcode::MbarrierCompleteTx => Mbarrier::CompleteTransactions { is_multicast },
            Opcode::CpAsyncMbarrierArrive => {
                Mbarrier::ArriveAfterCopies { counts: resolved.has(Modifier::Noinc) }
            }
            Opcode::MbarrierTestWait | Opcode::MbarrierTryWait => {
                Mbarrier::Test { may_sleep: opcode == Opcode::MbarrierTryWait }
            }
            _ => Mbarrier::Arrive {
                drops: opcode == Opcode::MbarrierArriveDrop,
                may_complete: !resolved.has(Modifier::NoComplete),
                is_multicast,
            },
        };
        let (first, results): (_, &[_]) = match operation {
            Mbarrier::Test { .. } => (
                if resolved.has(Modifier::Parity) { OperandName::PhaseParity } else { OperandName::State },
                &[OperandName::WaitComplete, OperandName::ReportPredicate],
            ),
            _ => (OperandName::Count, &[OperandName::State, OperandName::P]),
        };
        self.read_or(resolved, first, ValueSource::Constant((opcode != Opcode::MbarrierExpectTx).into()))?;
        self.read_or(resolved, OperandName::TxCount, ValueSource::Constant(0))?;
        self.read_or(resolved, OperandName::CtaMask, ValueSource::Constant(0))?;
        results.iter().try_for_each(|&name| self.write(resolved, name))?;
        Ok(Action::Mbarrier(pointer, operation))
    }
}
