//! The instructions that cut, insert and mix bits, where what steers them is constant.

use super::{Builder, operand::sign_of};
use crate::{
    isa::{
        OperandName::{A, B, C},
        Resolved, Type, TypeKind,
        typed::{Bfi, PermuteMode, ShiftDirection, ShiftMode, Typed},
    },
    values::{ExprId, Operator, Sign, low_bits},
};

impl<'a> Builder<'a> {
    pub(super) fn bit_fields(&mut self, resolved: &Resolved<'a>) -> Option<ExprId> {
        let typed = resolved.typed();
        let is_followed = matches!(
            typed,
            Typed::Bfe(_)
                | Typed::Szext(_)
                | Typed::Bmsk(_)
                | Typed::Shf(_)
                | Typed::Prmt(_)
                | Typed::Lop3(_)
        );
        let (a, b) = is_followed.then(|| self.operand(resolved, A).zip(self.operand(resolved, B)))??;
        let c = self.operand(resolved, C);
        let [fixed_a, fixed_b, fixed_c] = [Some(a), Some(b), c].map(|it| self.arena.as_constant(it?));
        let amount = |mode, word: u64| if mode == ShiftMode::Clamp { word.min(32) } else { word % 32 } as u32;
        Some(match typed {
            Typed::Bfe(bfe) => {
                let (start, length) = (fixed_b?, fixed_c?);
                (start.saturating_add(length) <= self.arena.bits(a).into()).then_some(())?;
                self.extended_field(a, start as u32, length as u32, sign_of(bfe.value_type()))
            }
            Typed::Szext(szext) => {
                self.extended_field(a, 0, amount(szext.mode(), fixed_b?), sign_of(szext.value_type()))
            }
            Typed::Bmsk(bmsk) => self
                .arena
                .constant(32, low_bits(amount(bmsk.mode(), fixed_b?)) << amount(bmsk.mode(), fixed_a?)),
            Typed::Shf(shf) => {
                let amount = u64::from(amount(shf.mode(), fixed_c?));
                let left = if shf.dir() == ShiftDirection::L { amount } else { 32 - amount };
                let high = self.arena.binary_with(Operator::Shl, b, left);
                let low = self.arena.binary_with(Operator::Shr(Sign::Unsigned), a, 32 - left);
                self.arena.add_multiple(high, 1, low)
            }
            Typed::Prmt(prmt) => self.permute([a, b], fixed_c?, prmt.mode()),
            Typed::Lop3(lop3) => self.look_up(lop3.imm_lut().value()?.as_u64()? & 0xff, &[a, b, c?]),
            _ => return None,
        })
    }

    /// Some bits of a value, moved down and extended to its width.
    pub(super) fn extended_field(&mut self, a: ExprId, start: u32, length: u32, sign: Sign) -> ExprId {
        let (bits, field) = (self.arena.bits(a), self.arena.field(a, start, length));
        if sign == Sign::Unsigned || length == 0 || self.arena.bounds(field).is_non_negative(length) {
            return field;
        }
        if length == 1 {
            return self.arena.scale(field, u64::MAX);
        }
        let at_top = self.arena.binary_with(Operator::Shl, a, (bits - start - length).into());
        self.arena.binary_with(Operator::Shr(sign), at_top, (bits - length).into())
    }

    pub(super) fn insert_field(&mut self, bfi: Bfi<'_, 'a>) -> Option<ExprId> {
        let (of, small) = (bfi.value_type(), Type::of(TypeKind::Unsigned, 32)?);
        let (field, whole) = (self.read(bfi.a(), of)?, self.read(bfi.b(), of)?);
        let [start, length] =
            [bfi.c(), bfi.d()].map(|it| self.read(it, small).and_then(|it| self.arena.as_constant(it)));
        let (start, length) = (start.filter(|&it| it < 64)?, length.filter(|&it| it <= 64)? as u32);
        let field = self.arena.field(field, 0, length);
        let rest = self.arena.binary_with(Operator::And, whole, !(low_bits(length) << start));
        Some(self.arena.add_multiple(rest, 1 << start, field))
    }

    fn permute(&mut self, sources: [ExprId; 2], selector: u64, mode: Option<PermuteMode>) -> ExprId {
        let pattern = mode.map_or(selector as u16, |mode| mode.patterns()[selector as usize % 4]);
        (0..4).fold(self.arena.constant(32, 0), |result, index| {
            let choice = u32::from(pattern >> (4 * index));
            let (source, start) = (sources[choice as usize >> 2 & 1], choice % 4 * 8);
            let (byte, factor) = if choice & 8 == 0 {
                (self.arena.field(source, start, 8), 1)
            } else {
                (self.arena.field(source, start + 7, 1), 0xff)
            };
            self.arena.add_multiple(result, factor << (8 * index), byte)
        })
    }

    /// The function of some operands that has this truth table. The first operand chooses between the table's halves.
    fn look_up(&mut self, table: u64, operands: &[ExprId]) -> ExprId {
        let rows = 1 << operands.len();
        if table == 0 || table == low_bits(rows) {
            return self.arena.constant(32, if table == 0 { 0 } else { u64::MAX });
        }
        // An operand that the rest is simply joined to makes the shortest formula.
        let halves = |index: usize| {
            let weight = operands.len() - 1 - index;
            [0, 1].map(|bit| {
                let own = (0..rows).filter(|row| row >> weight & 1 == bit);
                own.enumerate().fold(0, |half, (at, row)| half | (table >> row & 1) << at)
            })
        };
        let all = low_bits(rows / 2);
        let is_simple =
            |[off, on]: [u64; 2]| [0, all].contains(&off) || [0, all, off, off ^ all].contains(&on);
        let index = (0..operands.len()).find(|&index| is_simple(halves(index))).unwrap_or(0);
        let ([off, on], x) = (halves(index), operands[index]);
        let rest = [&operands[..index], &operands[index + 1..]].concat();
        let (if_off, if_on, not_x) = (self.look_up(off, &rest), self.look_up(on, &rest), self.arena.not(x));
        match (off, on) {
            _ if on == off => if_on,
            _ if on == off ^ all => self.arena.binary(Operator::Xor, x, if_off),
            _ if on == all => self.arena.binary(Operator::Or, x, if_off),
            _ if off == all => self.arena.binary(Operator::Or, not_x, if_on),
            _ => {
                let (a, b) = (
                    self.arena.binary(Operator::And, x, if_on),
                    self.arena.binary(Operator::And, not_x, if_off),
                );
                self.arena.binary(Operator::Or, a, b)
            }
        }
    }
}
