//! Lowering the instructions that reach other blocks of a cluster, or take the work of other clusters.

use alloc::boxed::Box;

use super::{
    function::Lowering,
    instruction::{space_of, type_of},
    linker::LowerResult,
};
use crate::{
    isa::{Modifier, Opcode, OperandName, Resolved, SlotName},
    sim::{
        Space, alu,
        lanes::low_bits,
        program::{Action, AsyncStore, Pointer},
    },
};

impl<'a> Lowering<'_, 'a, '_> {
    pub fn cluster(&mut self, resolved: &Resolved<'a>) -> LowerResult<Action> {
        let space = space_of(resolved);
        Ok(match resolved.opcode() {
            Opcode::BarrierClusterArrive => Action::ArriveInCluster,
            Opcode::BarrierClusterWait => Action::WaitInCluster,
            opcode @ (Opcode::Mapa | Opcode::Getctarank) => {
                self.read(resolved, OperandName::A)?;
                self.write(resolved, OperandName::D)?;
                let window = if space.is_some() { 0 } else { self.linker.windows.base(Space::Shared) };
                if opcode == Opcode::Getctarank {
                    return Ok(Action::RankOf { window });
                }
                self.read(resolved, OperandName::B).map(|()| Action::MapToRank { window })?
            }
            Opcode::StBulk => {
                let pointer = self.pointer(resolved, OperandName::A, space)?;
                self.read(resolved, OperandName::Size)?;
                let bits = self.inputs[1].row().map_or(64, |row| self.registers.bits(row));
                Action::ZeroShared { pointer, size_mask: low_bits(bits) }
            }
            Opcode::ClusterlaunchcontrolTryCancel => Action::TryCancel {
                pointers: [
                    self.pointer(resolved, OperandName::Addr, space)?,
                    self.pointer(resolved, OperandName::Mbar, space)?,
                ],
                is_multicast: resolved.has(Modifier::MulticastClusterAll),
            },
            Opcode::ClusterlaunchcontrolQueryCancel => self.query_cancel(resolved)?,
            _ => Action::StoreAsync(Box::new(self.async_store(resolved)?)),
        })
    }

    /// Takes words out of the answer, whose layout is in `run/async_store.rs`.
    fn query_cancel(&mut self, resolved: &Resolved<'a>) -> LowerResult<Action> {
        self.read(resolved, OperandName::TryCancelResponse)?;
        let words = [
            Modifier::GetFirstCtaidX,
            Modifier::GetFirstCtaidY,
            Modifier::GetFirstCtaidZ,
            Modifier::IsCanceled,
        ];
        self.outputs.resize(words.into_iter().position(|word| resolved.has(word)).unwrap_or(0), None);
        [OperandName::Pred, OperandName::Dims, OperandName::Reg]
            .into_iter()
            .try_for_each(|name| self.write(resolved, name))?;
        Ok(Action::Repack { from: 64, to: 32 })
    }

    fn async_store(&mut self, resolved: &Resolved<'a>) -> LowerResult<AsyncStore> {
        let (space, bits) = (space_of(resolved), type_of(resolved)?.bits());
        let remote = |pointer| Pointer { may_be_remote: true, ..pointer };
        let pointer = self.pointer(resolved, OperandName::A, space).map(remote)?;
        self.read(resolved, OperandName::B)?;
        let count = (resolved.modifier_as(SlotName::Vec).unwrap_or(1u32) * bits.div_ceil(64)) as usize;
        if self.inputs.len() != 1 + count {
            return Err("its operands have the wrong number of elements".into());
        }
        let mbarrier = resolved.operand_in(OperandName::Mbar);
        Ok(AsyncStore {
            pointer,
            size: bits.min(64) as usize / 8,
            count,
            mbarrier: mbarrier
                .map(|_| self.pointer(resolved, OperandName::Mbar, space).map(remote))
                .transpose()?,
            combiner: (resolved.opcode() == Opcode::RedAsync).then(|| alu::combine(resolved)).transpose()?,
        })
    }
}
