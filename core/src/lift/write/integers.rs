//! Integer arithmetic. PTX wraps round, so a C++ operation is unsigned unless it is known not to overflow.

use super::{
    Writer,
    text::{Text, common},
};
use crate::lift::{
    ir::{Form, Id, Op},
    ty::{Kind, Ty, mask, signed},
};

/// A shift to the left by up to so many bits is written as a product, except among other operations on bits.
const LONGEST_PRODUCT: u64 = 12;

impl Writer<'_, '_> {
    /// An integer of any type that has a value's bits, and is no wider than it or than an `int`.
    pub fn integer(&self, id: Id) -> Text {
        let text = Self::as_integer(self.value(id));
        let bits = self.body[id].bits.max(32);
        if text.ty.bits > bits { text.cast(Ty::unsigned(bits)) } else { text }
    }

    /// An expression whose number is that of a value read this way. An integer may have any type that holds it.
    pub fn number(&self, id: Id, kind: Kind) -> Text {
        let (operation, ty) = (&self.body[id], Ty::new(kind, self.body[id].bits));
        if kind == Kind::Float || self.body.constant(id).is_some() {
            return self.converted(id, ty);
        }
        let (text, is_small) = (Self::as_integer(self.value(id)), self.body.is_small(id));
        let is_right = match text.ty.bits.cmp(&ty.bits) {
            core::cmp::Ordering::Equal => text.ty.kind == kind || is_small,
            core::cmp::Ordering::Less => !text.ty.is_signed() || kind == Kind::Signed || is_small,
            core::cmp::Ordering::Greater => {
                let fits = |inner: Id| {
                    self.body[inner].max <= mask(ty.bits) >> u8::from(ty.is_signed())
                        && self.body[inner].bits >= text.ty.bits
                };
                operation.op == Op::Truncate && operation.form == Form::Folded && fits(operation.operands[0])
            }
        };
        if is_right { text } else { text.cast(ty) }
    }

    /// Two numbers that keep their values when C++ converts them to one type.
    pub fn numbers(&self, a: Id, b: Id, kind: Kind) -> [Text; 2] {
        let may_be_negative = kind == Kind::Signed && !(self.body.is_small(a) && self.body.is_small(b));
        [a, b].map(|id| match self.number(id, kind) {
            text if may_be_negative && !text.ty.is_signed() && text.ty.bits >= 32 => {
                text.cast(Ty::new(kind, self.body[id].bits))
            }
            text => text,
        })
    }

    /// Two integers that C++ finds equal if their bits are.
    pub fn alike(&self, a: Id, b: Id) -> [Text; 2] {
        let (bits, [left, right]) = (self.body[a].bits, [a, b].map(|id| self.value(id)));
        if left.ty.is_pointer && left.ty == right.ty {
            return [left, right];
        }
        let [left, right] = [a, b].map(|id| self.integer(id));
        match common(left.ty, right.ty).bits == bits {
            true => [left, right],
            false => self.numbers(
                a,
                b,
                if left.ty.is_signed() && left.ty.bits <= bits { Kind::Signed } else { Kind::Unsigned },
            ),
        }
    }

    pub fn arithmetic(&self, id: Id) -> Text {
        let (operation, bits) = (&self.body[id], self.body[id].bits);
        let Some((&a, &b)) = operation.operands.first().zip(operation.operands.last()) else {
            return Text::atom("0", Ty::INT);
        };
        let wide = Ty::unsigned(bits.max(32));
        match (operation.op, self.body.constant(b)) {
            (Op::Extend(kind), _) => match self.number(a, kind) {
                text if text.ty.bits > bits => text.cast(Ty::new(kind, bits)),
                text => text,
            },
            (Op::Add, Some(value)) if (-0xffffff..0).contains(&signed(value, bits)) => {
                let right = Text::constant(signed(value, bits).unsigned_abs(), Ty::INT);
                self.wrapping(id, self.integer(a), "-", right, self.body.is_small(a))
            }
            (Op::Subtract, _) if self.body.constant(a) == Some(0) => {
                let operand = self.integer(b);
                let is_safe = self.body.is_small(b) && common(operand.ty, Ty::INT).bits == bits
                    || operand.ty.bits < 32 && bits <= 32;
                let operand = if is_safe { operand } else { operand.cast(wide) };
                let ty = common(operand.ty, Ty::INT);
                operand.prefix("-", ty)
            }
            (Op::Add | Op::Subtract | Op::Multiply, _) => {
                let (x, y) = (self.body[a].max, self.body[b].max);
                let (symbol, reach) = match operation.op {
                    Op::Add => ("+", x.checked_add(y)),
                    Op::Subtract => ("-", Some(x.max(y))),
                    _ => ("*", x.checked_mul(y).map(|product| product.max(x).max(y))),
                };
                let is_safe = reach.is_some_and(|reach| reach <= mask(bits) >> 1);
                self.wrapping(id, self.integer(a), symbol, self.integer(b), is_safe)
            }
            (Op::ShiftLeft, Some(distance @ ..=LONGEST_PRODUCT)) => {
                let is_safe = self.body[a].max <= mask(bits) >> (distance + 1);
                self.wrapping(id, self.integer(a), "*", Text::constant(1 << distance, Ty::INT), is_safe)
            }
            (Op::ShiftLeft, _) => self.shift_left(id),
            (Op::ShiftRight(kind), _) => {
                let left = match self.number(a, kind) {
                    text if text.ty.bits.max(32) < bits => text.cast(Ty::new(kind, bits)),
                    text => text,
                };
                let ty = common(left.ty, Ty::INT);
                left.binary(">>", self.number(b, Kind::Unsigned), ty)
            }
            (Op::Divide(kind) | Op::Remainder(kind), _) => {
                let [left, right] = self.numbers(a, b, kind);
                // The least `int` over -1 does not overflow as a wider number.
                let is_narrow = kind == Kind::Signed && common(left.ty, right.ty).bits < bits;
                let left = if is_narrow { left.cast(Ty::new(kind, bits)) } else { left };
                let ty = common(left.ty, right.ty);
                left.binary(if operation.op == Op::Divide(kind) { "/" } else { "%" }, right, ty)
            }
            (Op::And | Op::Or | Op::Xor, _) => {
                let symbol = [(Op::And, "&"), (Op::Or, "|")]
                    .into_iter()
                    .find(|it| it.0 == operation.op)
                    .map_or("^", |it| it.1);
                let [left, right] = [a, b].map(|operand| self.pattern(operand));
                let is_narrow = common(left.ty, right.ty).bits < bits
                    && !(self.body.is_small(a) && self.body.is_small(b));
                let left = if is_narrow { left.cast(wide) } else { left };
                let ty = common(left.ty, right.ty);
                left.binary(symbol, right, ty)
            }
            (Op::Not, _) => {
                let operand = self.pattern(a);
                let operand = if operand.ty.bits.max(32) < bits { operand.cast(wide) } else { operand };
                let ty = common(operand.ty, Ty::INT);
                operand.prefix("~", ty)
            }
            // A truncation is left to whatever needs the very number.
            _ => Self::as_integer(self.value(a)),
        }
    }

    /// An operand of `&`, `|`, `^` or `~`.
    fn pattern(&self, id: Id) -> Text {
        let operation = &self.body[id];
        match operation.op {
            Op::ShiftLeft if operation.form == Form::Folded => self.shift_left(id),
            Op::Constant(value) if (-256..0).contains(&signed(value, operation.bits)) => {
                Text::constant(!value & mask(operation.bits), Ty::INT).prefix("~", Ty::INT)
            }
            Op::Constant(value @ 255..=0x7fff_ffff) => {
                Text { is_literal: true, ..Text::atom(alloc::format!("{value:#x}"), Ty::INT) }
            }
            _ => self.integer(id),
        }
    }

    fn shift_left(&self, id: Id) -> Text {
        let (operands, bits) = (&self.body[id].operands, self.body[id].bits);
        let left = self.integer(operands[0]);
        let reach = self.body[operands[0]].max.checked_mul(1 << self.body[operands[1]].max.min(63));
        let is_safe = bits == 32 && reach.is_some_and(|reach| reach <= i32::MAX as u64);
        let left = if is_safe { left } else { left.cast(Ty::unsigned(bits.max(32))) };
        let ty = common(left.ty, Ty::INT);
        left.binary("<<", self.number(operands[1], Kind::Unsigned), ty)
    }

    /// A sum, a difference or a product. It `is_safe` if it cannot overflow as a signed number of its own width.
    fn wrapping(&self, id: Id, mut left: Text, symbol: &'static str, mut right: Text, is_safe: bool) -> Text {
        let (bits, ty) = (self.body[id].bits, common(left.ty, right.ty));
        let is_short = |side: &Text| side.ty.bits < 32 || side.is_literal && side.text.len() < 5;
        let is_safe = match bits {
            ..32 => is_short(&left) && is_short(&right) && (symbol != "*" || right.is_literal),
            _ => is_safe || self.body[id].is_exact,
        };
        let wanted = match ty.bits {
            // Two numbers of 32 bits cannot overflow 64, if those are signed when one of them is.
            narrow if narrow < bits && (left.ty.is_signed() || right.ty.is_signed() || symbol == "-") => {
                Ty::new(Kind::Signed, bits)
            }
            narrow if narrow >= bits && (is_safe || !ty.is_signed()) => ty,
            _ => Ty::unsigned(bits.max(32)),
        };
        if wanted != ty && right.is_literal && !right.text.starts_with('-') {
            right = right.cast(wanted);
        } else if wanted != ty
            && left.parts.is_none()
            && self.body[self.body[id].operands[0]].variable == self.body[id].variable
        {
            right = right.cast(wanted);
        } else if wanted != ty {
            left = left.cast(wanted);
        }
        left.binary(symbol, right, wanted)
    }
}
