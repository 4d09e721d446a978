//! Barriers, shuffles, votes and reductions.

use alloc::{format, vec};

use super::Lowering;
use crate::{
    isa::{
        Modifier, Opcode,
        OperandName::{A, B, C, D, Dst, Membermask, P, Src},
        Resolved, SlotName,
    },
    lift::{ir::Op, ty::Ty},
};

impl<'a> Lowering<'_, 'a> {
    pub fn warp(&mut self, resolved: &Resolved<'a>) -> Option<()> {
        let choose =
            |names: &[(Modifier, &'static str)]| names.iter().find(|it| resolved.has(it.0)).map(|it| it.1);
        match resolved.opcode() {
            Opcode::BarrierSync | Opcode::BarrierRed if !resolved.has(Modifier::Aligned) => None,
            Opcode::BarSync | Opcode::BarrierSync | Opcode::BarRed | Opcode::BarrierRed => {
                let barrier = self.read(resolved, A)?;
                if self.body.constant(barrier) != Some(0) || resolved.operand_in(B).is_some() {
                    return None;
                }
                let Some(name) =
                    choose(&[(Modifier::Popc, "count"), (Modifier::And, "and"), (Modifier::Or, "or")])
                else {
                    self.library("__syncthreads", None, &[], true);
                    return Some(());
                };
                let test = self.typed(resolved, C)?;
                let result = self.library(&format!("__syncthreads_{name}"), Some(Ty::INT), &[test], true);
                self.write(resolved, D, result).and(self.write(resolved, P, result))
            }
            Opcode::ShflSync if !self.is_needed(resolved, P) => self.shuffle(resolved),
            Opcode::VoteSync => {
                use Modifier::{All, Any, Ballot, Uni};
                let name = choose(&[(All, "all"), (Any, "any"), (Uni, "uni"), (Ballot, "ballot")])?;
                let arguments = [self.typed(resolved, Membermask)?, self.typed(resolved, A)?];
                let ty = if resolved.has(Ballot) { Ty::UNSIGNED } else { Ty::INT };
                let result = self.library(&format!("__{name}_sync"), Some(ty), &arguments, true);
                self.write(resolved, D, result)
            }
            Opcode::MatchSync if resolved.has(Modifier::Any) => {
                let arguments = [self.typed(resolved, Membermask)?, self.typed(resolved, A)?];
                let result = self.library("__match_any_sync", Some(Ty::UNSIGNED), &arguments, true);
                self.write(resolved, D, result)
            }
            Opcode::ReduxSync => {
                let arguments = [self.typed(resolved, Membermask)?, self.typed(resolved, Src)?];
                let ty = Some(arguments[1].1).filter(|ty| !ty.is_float())?;
                let name = format!("__reduce_{}_sync", &resolved.modifier_in(SlotName::Op)?.name()[1..]);
                let result = self.library(&name, Some(ty), &arguments, true);
                self.write(resolved, Dst, result)
            }
            _ => None,
        }
    }

    fn shuffle(&mut self, resolved: &Resolved<'a>) -> Option<()> {
        let (name, clamp) = match resolved.modifier_in(SlotName::Mode)? {
            Modifier::Up => ("__shfl_up_sync", 0),
            Modifier::Down => ("__shfl_down_sync", 31),
            Modifier::Bfly => ("__shfl_xor_sync", 31),
            _ => ("__shfl_sync", 31),
        };
        let packed = self.read(resolved, C)?;
        let packed = self.body.constant(packed)?;
        let width = 32 - (packed >> 8 & 31);
        // The bits of the clamp that the segment's mask covers do not count.
        if !width.is_power_of_two() || (packed ^ clamp) & (width - 1) != 0 {
            return None;
        }
        let mut operands =
            vec![self.read(resolved, Membermask)?, self.read(resolved, A)?, self.read(resolved, B)?];
        operands.extend((width < 32).then(|| self.constant(32, width)));
        let result = self.effect(Op::Shuffle(name), 32, &operands);
        self.write(resolved, D, result)
    }
}
