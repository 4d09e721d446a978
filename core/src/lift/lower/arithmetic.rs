//! The instructions that are operators in C++.

use alloc::vec::Vec;

use super::{Lowering, operands::Element};
use crate::{
    isa::{
        Modifier, Opcode,
        OperandName::{A, B, C, D, P, Q},
        Resolved, SlotName, TypeKind,
    },
    lift::{
        ir::{Id, Op, Relation},
        ty::{Kind, Ty, mask},
    },
    syntax::ast::Operand,
};

/// log₂ e, by which `__expf` multiplies.
const LOG2_E: u64 = core::f32::consts::LOG2_E.to_bits() as u64;

/// Whether an instruction has no modifiers but these, types and state spaces.
pub(super) fn has_only(resolved: &Resolved<'_>, allowed: &[Modifier]) -> bool {
    let own = allowed.iter().filter(|&&modifier| resolved.has(modifier)).count();
    own + resolved.types().count() + resolved.spaces().count() == resolved.modifiers().count()
}

/// The type of a number that C++ has operators for.
fn plain(written: &crate::isa::Type) -> Option<Ty> {
    let ty = Ty::of(written);
    let is_number = written.is_integer_or_bits() && ty.bits <= 64 && !written.name().contains('x');
    (is_number || ty.is_float() || written.holds == TypeKind::Predicate).then_some(ty)
}

impl<'a> Lowering<'_, 'a> {
    pub fn arithmetic(&mut self, resolved: &Resolved<'a>) -> Option<()> {
        if resolved.opcode() == Opcode::Mov {
            return self.mov(resolved);
        }
        let ty = plain(resolved.first_type()?)?;
        let result = match resolved.opcode() {
            Opcode::Cvt => self.convert(resolved, ty)?,
            _ if resolved.types().count() != 1 => return None,
            Opcode::Setp => return self.setp(resolved, ty),
            Opcode::Selp => {
                let (then, otherwise) = (self.read(resolved, A)?, self.read(resolved, B)?);
                let test = self.read(resolved, C)?;
                self.select(test, then, otherwise)
            }
            _ if ty.is_float() => self.float(resolved, ty)?,
            _ => self.integer(resolved, ty)?,
        };
        self.write(resolved, D, result)
    }

    fn mov(&mut self, resolved: &Resolved<'a>) -> Option<()> {
        let (to, from) = (self.elements(resolved.operand_in(D)?), self.elements(resolved.operand_in(A)?));
        let ty = Ty::of(resolved.first_type()?);
        let part = |count: usize| matches!(count, 2 | 4).then(|| Ty::unsigned(ty.bits / count as u8));
        let part = |count| part(count).filter(|part| part.bits >= 8 && ty.bits <= 64);
        let values: Vec<_> = match (&to[..], &from[..]) {
            _ if to.len() == from.len() => {
                from.iter().map(|&it| self.element(it, ty)).collect::<Option<_>>()?
            }
            (_, &[whole]) => {
                let (part, whole) = (part(to.len())?, self.element(whole, ty)?);
                let shifts = (0..ty.bits).step_by(part.bits.into());
                let field = |shift: u8| {
                    let shifted = self.binary_with(Op::ShiftRight(Kind::Unsigned), whole, shift.into());
                    self.resize(shifted, part.bits, Kind::Unsigned)
                };
                shifts.map(field).collect()
            }
            ([_], _) => {
                let (part, mut whole) = (part(from.len())?, self.constant(ty.bits, 0));
                for (&element, shift) in from.iter().zip((0..).step_by(part.bits.into())) {
                    let value = self.element(element, part)?;
                    let value = self.resize(value, ty.bits, Kind::Unsigned);
                    let value = self.binary_with(Op::ShiftLeft, value, shift);
                    whole = self.binary(Op::Or, whole, value);
                }
                alloc::vec![whole]
            }
            _ => return None,
        };
        to.into_iter().zip(values).for_each(|(element, value)| self.assign(element, value, ty.kind));
        Some(())
    }

    fn integer(&mut self, resolved: &Resolved<'a>, ty: Ty) -> Option<Id> {
        if !has_only(resolved, &[Modifier::Lo, Modifier::Wide]) {
            return None;
        }
        let op = match resolved.opcode() {
            Opcode::Not => return self.read(resolved, A).map(|a| self.not(a)),
            Opcode::Neg => {
                let (zero, a) = (self.constant(ty.bits, 0), self.read(resolved, A)?);
                return Some(self.binary(Op::Subtract, zero, a));
            }
            Opcode::Bfe => return self.bit_field(resolved, ty),
            opcode @ (Opcode::Min | Opcode::Max) => {
                let wide = Ty::new(ty.kind, ty.bits.max(32));
                let mut widened =
                    |name| self.read(resolved, name).map(|it| (self.resize(it, wide.bits, ty.kind), wide));
                let arguments = [widened(A)?, widened(B)?];
                let result = self.library(opcode.name(), Some(wide), &arguments, false);
                return Some(self.resize(result, ty.bits, ty.kind));
            }
            Opcode::Add => Op::Add,
            Opcode::Sub => Op::Subtract,
            Opcode::Mul | Opcode::Mad => Op::Multiply,
            Opcode::Div => Op::Divide(ty.kind),
            Opcode::Rem => Op::Remainder(ty.kind),
            Opcode::And => Op::And,
            Opcode::Or => Op::Or,
            Opcode::Xor => Op::Xor,
            Opcode::Shl => Op::ShiftLeft,
            Opcode::Shr => Op::ShiftRight(ty.kind),
            _ => return None,
        };
        let (mut a, mut b) = (self.read(resolved, A)?, self.read(resolved, B)?);
        // PTX clamps the distance, and C++ leaves a long shift undefined.
        if matches!(op, Op::ShiftLeft | Op::ShiftRight(_)) && self.body[b].max >= ty.bits.into() {
            return None;
        }
        if resolved.has(Modifier::Wide) {
            let bits = ty.bits.checked_mul(2).filter(|&bits| bits <= 64)?;
            (a, b) = (self.resize(a, bits, ty.kind), self.resize(b, bits, ty.kind));
        }
        let result = self.binary(op, a, b);
        if resolved.opcode() != Opcode::Mad {
            return Some(result);
        }
        let addend = self.read(resolved, C)?;
        Some(self.binary(Op::Add, result, addend))
    }

    fn bit_field(&mut self, resolved: &Resolved<'a>, ty: Ty) -> Option<Id> {
        let (a, start, length) = (self.read(resolved, A)?, self.read(resolved, B)?, self.read(resolved, C)?);
        let (start, length) = (self.body.constant(start)? & 0xff, self.body.constant(length)? & 0xff);
        if length == 0 || start + length > ty.bits.into() || ty.is_signed() && !matches!(length, 8 | 16 | 32)
        {
            return None;
        }
        let shifted = self.binary_with(Op::ShiftRight(Kind::Unsigned), a, start);
        if !ty.is_signed() {
            return Some(self.binary_with(Op::And, shifted, mask(length as u8)));
        }
        let field = self.resize(shifted, length as u8, Kind::Unsigned);
        Some(self.resize(field, ty.bits, Kind::Signed))
    }

    fn float(&mut self, resolved: &Resolved<'a>, ty: Ty) -> Option<Id> {
        let is_rounded = resolved.has(Modifier::Rn);
        let symbol = match resolved.opcode() {
            Opcode::Ex2 if has_only(resolved, &[Modifier::Approx]) => {
                let power = self.read(resolved, A)?;
                let (Op::Float("*"), &[a, b]) = (self.body[power].op, &self.body[power].operands[..]) else {
                    return None;
                };
                let is_natural = self.body.constant(b) == Some(LOG2_E);
                return is_natural.then(|| self.library("__expf", Some(ty), &[(a, ty)], false));
            }
            _ if !has_only(resolved, &[Modifier::Rn]) => return None,
            Opcode::Neg => return self.read(resolved, A).map(|a| self.pure(Op::FloatNegate, ty.bits, &[a])),
            // nvcc may fuse a `*` with a `+`, which PTX allows only if neither has a rounding.
            Opcode::Add | Opcode::Sub if is_rounded && self.has_loose_product => return None,
            Opcode::Add => "+",
            Opcode::Sub => "-",
            Opcode::Mul if !is_rounded => "*",
            Opcode::Div if is_rounded => "/",
            _ => return None,
        };
        let operands = [self.read(resolved, A)?, self.read(resolved, B)?];
        Some(self.pure(Op::Float(symbol), ty.bits, &operands))
    }

    fn convert(&mut self, resolved: &Resolved<'a>, to: Ty) -> Option<Id> {
        let from = plain(resolved.operand_type(A)?)?;
        let is_exact = !to.is_float() || from.is_float() && from.bits <= to.bits;
        let is_cast = match (from.is_float(), to.is_float()) {
            // A cast of a number that does not fit is undefined, and `cvt` saturates.
            (true, false) => false,
            _ if is_exact => has_only(resolved, &[]),
            _ => resolved.has(Modifier::Rn) && has_only(resolved, &[Modifier::Rn]),
        };
        let a = is_cast.then(|| self.read(resolved, A))??;
        Some(match to.is_float() {
            true if from != to => self.pure(Op::Convert(from.kind, to.kind), to.bits, &[a]),
            _ => self.resize(a, to.bits, from.kind),
        })
    }

    fn setp(&mut self, resolved: &Resolved<'a>, ty: Ty) -> Option<()> {
        use Modifier::{
            And, Eq, Equ, Ftz, Ge, Geu, Gt, Gtu, Hi, Hs, Le, Leu, Lo, Ls, Lt, Ltu, Nan, Ne, Neu, Num, Or, Xor,
        };
        let written = resolved.modifier_in(SlotName::CmpOp).filter(|_| !resolved.has(Ftz))?;
        let (a, b) = (self.read(resolved, A)?, self.read(resolved, B)?);
        let relation = match written {
            Eq => Relation::Equal,
            Ne | Neu => Relation::NotEqual,
            Lt | Lo | Geu => Relation::Less,
            Le | Ls | Gtu => Relation::LessOrEqual,
            Gt | Hi | Leu => Relation::Greater,
            Ge | Hs | Ltu => Relation::GreaterOrEqual,
            _ => Relation::NotEqual,
        };
        let kind = if matches!(written, Lo | Ls | Hi | Hs) { Kind::Unsigned } else { ty.kind };
        let mut either = |first: (Relation, Id, Id), second: (Relation, Id, Id)| {
            let [first, second] = [first, second].map(|(relation, a, b)| self.compare(relation, kind, a, b));
            if first == second { first } else { self.binary(Op::Or, first, second) }
        };
        let test = match written {
            Ne | Equ if ty.is_float() => either((Relation::Less, a, b), (Relation::Greater, a, b)),
            Nan | Num => either((relation, a, a), (relation, b, b)),
            _ => self.compare(relation, kind, a, b),
        };
        let test = if matches!(written, Equ | Ltu | Leu | Gtu | Geu | Num) { self.not(test) } else { test };
        let mut results = [test, self.not(test)];
        if let Some(op) = resolved.modifier_in(SlotName::BoolOp) {
            let other = self.read(resolved, C)?;
            let op = [(And, Op::And), (Or, Op::Or), (Xor, Op::Xor)].into_iter().find(|it| it.0 == op)?.1;
            results = results.map(|result| self.binary(op, result, other));
        }
        for (name, result) in [P, Q].into_iter().zip(results) {
            if let Some(operand @ Operand::Reference(_)) = resolved.operand_in(name) {
                self.assign(Element(operand, None), result, Kind::Unsigned);
            }
        }
        Some(())
    }
}
