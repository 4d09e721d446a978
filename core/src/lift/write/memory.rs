//! Pointers, and what they point to.

use alloc::{format, vec::Vec};

use super::{
    Writer,
    text::{Precedence, Text, common},
};
use crate::{
    isa::typed::StateSpace,
    lift::{
        ir::{Access, Form, Id, Op},
        ty::{Kind, Ty},
        variables::Shape,
    },
};

/// A number of elements that is added to a pointer, or subtracted from it.
struct Step {
    text: Text,
    is_negative: bool,
    /// Whether it is part of an address of 32 bits, and so may be added to other such parts whatever their size.
    wraps: bool,
    /// A bound, if it is neither negative nor large.
    max: Option<u64>,
}

impl Step {
    fn add_to(self, left: Text, ty: Ty) -> Text {
        left.binary(if self.is_negative { "-" } else { "+" }, self.text, ty)
    }
}

fn space_name(space: StateSpace) -> &'static str {
    match space {
        StateSpace::Local => "local",
        StateSpace::Const => "constant",
        StateSpace::Param => "grid_constant",
        _ => "shared",
    }
}

impl Writer<'_, '_> {
    pub fn memory(&self, id: Id) -> Text {
        let (operation, ty) = (&self.body[id], self.ty(id));
        match operation.op {
            Op::Address(index) => {
                let variable = &self.unit.variables[index];
                let ty = variable.element.pointer();
                let text = match variable.shape {
                    Shape::Scalar => Text::atom(&variable.name, ty).prefix("&", ty),
                    Shape::Array => Text::atom(&variable.name, ty),
                    Shape::Structure => Text::atom(format!("{}.bytes", variable.name), ty),
                };
                if variable.is_grid_constant { text.prefix(&format!("({ty})"), ty) } else { text }
            }
            Op::Pointer(None) => self.converted(operation.operands[0], ty),
            Op::Pointer(Some(space)) => {
                let address = self.number(operation.operands[0], Kind::Unsigned);
                Text::call(&format!("__cvta_{}_to_generic", space_name(space)), &[address], Ty::BOOL).cast(ty)
            }
            Op::InSpace(space) => {
                let name = format!("__cvta_generic_to_{}", space_name(space));
                // It gives a `size_t`, which is no `unsigned long long` to an overloaded function.
                Text::call(&name, &[self.value(operation.operands[0])], Ty::BOOL)
                    .cast(Ty::unsigned(operation.bits))
            }
            Op::Load(Access::ReadOnly) => {
                let place = self.place(operation.operands[0], ty, false);
                let address = match place.text.strip_prefix('*') {
                    Some(pointer) => Text::atom(pointer, ty),
                    None => place.clone().prefix("&", ty),
                };
                Text::call("__ldg", &[address], place.ty)
            }
            Op::Load(access) => self.place(operation.operands[0], ty, access == Access::Volatile),
            _ => {
                let (base, steps) = self.steps(id);
                steps.into_iter().fold(base, |pointer, step| {
                    let ty = pointer.ty;
                    step.add_to(pointer, ty)
                })
            }
        }
    }

    /// What a pointer points to, as a value of this size. It has the pointer's own type if that fits.
    pub fn place(&self, pointer: Id, ty: Ty, is_volatile: bool) -> Text {
        let is_sum =
            matches!(self.body[pointer].op, Op::Advance(_)) && self.body[pointer].form == Form::Folded;
        let (mut base, mut steps) =
            if is_sum { self.steps(pointer) } else { (self.value(pointer), Vec::new()) };
        let own = base.ty.pointee();
        let index = steps.pop_if(|last| !last.is_negative || last.text.is_literal);
        for step in steps {
            base = step.add_to(base, own.pointer());
        }
        let fits =
            !is_volatile && own.bits == ty.bits && own.lanes == ty.lanes && (ty.lanes == 1 || own == ty);
        let place = match (index, base.text.strip_prefix('&')) {
            (Some(index), _) => {
                let sign = if index.is_negative { "-" } else { "" };
                Text::atom(format!("{}[{sign}{}]", base.at_least(Precedence::Postfix), index.text.text), own)
            }
            (None, Some(variable)) if base.precedence == Precedence::Prefix => Text::atom(variable, own),
            (None, _) if fits && base.precedence == Precedence::Postfix => {
                Text::atom(format!("{}[0]", base.text), own)
            }
            (None, _) if fits => base.prefix("*", own),
            (None, _) => {
                return base.prefix(&format!("*({}{ty} *)", if is_volatile { "volatile " } else { "" }), ty);
            }
        };
        if fits {
            place
        } else {
            place.prefix(&format!("*({}{ty} *)&", if is_volatile { "volatile " } else { "" }), ty)
        }
    }

    /// A sum as its base and what is added to that. Steps are joined where their sum cannot overflow.
    fn steps(&self, sum: Id) -> (Text, Vec<Step>) {
        let (mut terms, mut base) = (Vec::new(), sum);
        while let (Op::Advance(factor), true) =
            (self.body[base].op, base == sum || self.body[base].form == Form::Folded)
        {
            let index = self.body[base].operands[1];
            terms.push(self.body.constant(index).map_or((Some(index), factor), |bytes| (None, bytes as i64)));
            base = self.body[base].operands[0];
        }
        let mut base = self.value(base);
        if terms.iter().any(|term| term.1 % base.ty.bytes() as i64 != 0) {
            base = base.cast(Ty::BYTE.pointer());
        }
        let mut steps = Vec::<Step>::new();
        for (index, bytes) in terms.into_iter().rev() {
            let step = self.step(index, bytes / base.ty.bytes() as i64);
            let max = steps
                .last()
                .and_then(|last| last.max?.checked_add(step.max?))
                .filter(|&it| it <= i32::MAX as u64);
            let is_wide = |last: &Step| common(last.text.ty, step.text.ty).bits == 64;
            let joins = |last: &mut Step| {
                !last.is_negative
                    && (max.is_some() || is_wide(last) || last.wraps && (step.wraps || index.is_none()))
            };
            match steps.pop_if(joins) {
                Some(last) => {
                    let (mut left, mut ty) = (last.text, Ty::UNSIGNED);
                    match common(left.ty, step.text.ty) {
                        own if own.bits == 64 || max.is_some() || !own.is_signed() => ty = own,
                        _ => left = left.cast(ty),
                    }
                    steps.push(Step { text: step.add_to(left, ty), max, ..last });
                }
                None => steps.push(step),
            }
        }
        (base, steps)
    }

    fn step(&self, index: Option<Id>, factor: i64) -> Step {
        let (size, is_negative) = (factor.unsigned_abs(), factor < 0);
        let count = Text::constant(size, Ty::unsigned(64));
        let small = |max: Option<u64>| max.filter(|&max| max <= i32::MAX as u64);
        let Some(index) = index else {
            return Step {
                text: count,
                is_negative,
                wraps: false,
                max: small(Some(size)).filter(|_| !is_negative),
            };
        };
        let (wraps, max) = (self.body[index].bits < 64, small(self.body[index].max.checked_mul(size)));
        let text = match self.integer(index) {
            text if size == 1 => text,
            text => {
                let ty = match common(text.ty, Ty::INT) {
                    ty if max.is_some() => ty,
                    _ if wraps => Ty::UNSIGNED,
                    ty => Ty::new(if ty.bits < 64 { Kind::Signed } else { Kind::Unsigned }, 64),
                };
                let count = if common(text.ty, count.ty) == ty { count } else { count.cast(ty) };
                count.binary("*", text, ty)
            }
        };
        Step { text, is_negative, wraps, max: max.filter(|_| !is_negative) }
    }
}
