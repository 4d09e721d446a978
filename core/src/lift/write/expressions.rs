//! Operations as expressions, and the conversions between types.

use alloc::{format, string::String, vec::Vec};

use super::{
    Writer,
    text::{Precedence, Text, common},
};
use crate::lift::{
    ir::{Form, Id, Op, Relation},
    signature::{Passed, result_type, type_list},
    ty::{Kind, Ty},
};

impl Writer<'_, '_> {
    pub fn ty(&self, id: Id) -> Ty {
        self.body[id].ty.unwrap_or(Ty::unsigned(self.body[id].bits))
    }

    /// A use of a value, in whatever type comes naturally.
    pub fn value(&self, id: Id) -> Text {
        match self.names.get(&self.body[id].variable) {
            Some(name) if self.body[id].form == Form::Named => Text::atom(name, self.ty(id)),
            _ => self.definition(id),
        }
    }

    /// The operation itself, even if it has a name.
    pub fn definition(&self, id: Id) -> Text {
        let (operation, ty) = (&self.body[id], self.ty(id));
        let (operands, float) = (&operation.operands[..], Ty::new(Kind::Float, operation.bits));
        match operation.op {
            Op::Constant(value) if operation.bits == 1 => Text::constant(value, Ty::BOOL),
            Op::Constant(value) => Text::bits(value, operation.bits),
            Op::Builtin(name, axis) => {
                Text::atom(format!("{name}.{}", char::from(b'x' + axis)), Ty::UNSIGNED)
            }
            Op::Copy => self.converted(operands[0], ty),
            Op::Compare(..) | Op::Not | Op::And | Op::Or | Op::Xor if operation.bits == 1 => {
                self.test(id, false)
            }
            Op::Float(symbol) => {
                self.exactly(operands[0], float).binary(symbol, self.exactly(operands[1], float), float)
            }
            Op::FloatNegate => self.exactly(operands[0], float).prefix("-", float),
            Op::Convert(from, _) => self.number(operands[0], from).cast(float),
            Op::Select => self.choice(id),
            Op::Vector => {
                let lanes: Vec<_> =
                    operands.iter().map(|&lane| self.converted(lane, Ty { lanes: 1, ..ty })).collect();
                Text::call(&format!("make_{ty}"), &lanes, ty)
            }
            Op::Lane(lane) => {
                let vector = self.value(operands[0]);
                let text = format!(
                    "{}.{}",
                    vector.at_least(Precedence::Postfix),
                    ["x", "y", "z", "w"][usize::from(lane % 4)]
                );
                Text::atom(text, Ty { lanes: 1, ..vector.ty })
            }
            Op::Call(index) => self.call(index, operands),
            Op::Shuffle(name) => {
                let mut arguments =
                    alloc::vec![self.converted(operands[0], Ty::UNSIGNED), self.exactly(operands[1], ty)];
                arguments.extend(operands[2..].iter().map(|&operand| self.converted(operand, Ty::UNSIGNED)));
                Text::call(name, &arguments, ty)
            }
            Op::Address(_) | Op::Advance(_) | Op::Pointer(_) | Op::InSpace(_) | Op::Load(_) => {
                self.memory(id)
            }
            _ => self.arithmetic(id),
        }
    }

    /// The bits of an expression as an integer.
    pub fn as_integer(text: Text) -> Text {
        match text.ty {
            ty if ty.is_pointer => text.cast(Ty::unsigned(64)),
            Ty { kind: Kind::Float, bits: 32, .. } => Text::call("__float_as_uint", &[text], Ty::UNSIGNED),
            Ty { kind: Kind::Float, .. } => {
                Text::call("__double_as_longlong", &[text], Ty::new(Kind::Signed, 64))
            }
            _ => text,
        }
    }

    /// An expression as something that an assignment converts to this type with its bits unchanged.
    pub fn convert(text: Text, ty: Ty) -> Text {
        match ty {
            _ if text.ty == ty || ty.lanes > 1 && !ty.is_pointer => text,
            _ if ty.is_pointer && text.ty.is_pointer => text.cast(ty),
            _ if ty.is_pointer => Self::as_integer(text).cast(Ty::unsigned(64)).cast(ty),
            Ty { kind: Kind::Float, bits: 32, .. } => {
                Text::call("__uint_as_float", &[Self::as_integer(text)], ty)
            }
            Ty { kind: Kind::Float, .. } => Text::call("__longlong_as_double", &[Self::as_integer(text)], ty),
            _ => Self::as_integer(text),
        }
    }

    pub fn converted(&self, id: Id, ty: Ty) -> Text {
        match (self.body.constant(id), self.body[id].op) {
            (Some(value), _) if !ty.is_pointer => Text::constant(value, ty),
            // The arms of a choice between constants are best written in the type that is wanted.
            (_, Op::Select) if self.body[id].form == Form::Folded && ty.is_float() => self.choice_as(id, ty),
            _ => Self::convert(self.value(id), ty),
        }
    }

    pub fn exactly(&self, id: Id, ty: Ty) -> Text {
        self.converted(id, ty).cast(ty)
    }

    fn choice(&self, id: Id) -> Text {
        self.choice_as(id, self.ty(id))
    }

    fn choice_as(&self, id: Id, ty: Ty) -> Text {
        let operands = &self.body[id].operands;
        let is_integer = !ty.is_float() && !ty.is_pointer && ty.lanes == 1 && ty.bits > 1;
        let [mut a, b] = [operands[1], operands[2]].map(|arm| self.converted(arm, ty));
        let is_narrow = is_integer && common(a.ty, b.ty).bits < ty.bits && !(a.is_literal && b.is_literal);
        if is_narrow {
            a = a.cast(ty);
        }
        let test = self.condition(operands[0], false);
        let own = if is_integer { common(a.ty, b.ty) } else { ty };
        if (&*a.text, &*b.text) == ("1", "0") {
            return test;
        }
        let parts = [&test, &a].map(|part| part.at_least(Precedence::LogicalOr));
        Text::new(format!("{} ? {} : {}", parts[0], parts[1], b.text), Precedence::Conditional, own)
    }

    /// A use of a predicate, or its opposite.
    pub fn condition(&self, id: Id, is_negated: bool) -> Text {
        let is_logic = matches!(self.body[id].op, Op::Compare(..) | Op::Not | Op::And | Op::Or | Op::Xor);
        match self.body[id].form {
            Form::Folded if is_logic => self.test(id, is_negated),
            _ if is_negated => self.value(id).prefix("!", Ty::BOOL),
            _ => self.value(id),
        }
    }

    fn test(&self, id: Id, is_negated: bool) -> Text {
        let operands = &self.body[id].operands;
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        let (relation, kind) = match self.body[id].op {
            Op::Compare(relation, kind) => (relation, kind),
            Op::Not => return self.condition(a, !is_negated),
            Op::Xor => {
                let symbol = if is_negated { "==" } else { "!=" };
                return self.condition(a, false).binary(symbol, self.condition(b, false), Ty::BOOL);
            }
            op => {
                let symbol = if (op == Op::And) == is_negated { "||" } else { "&&" };
                return self.condition(a, is_negated).binary(symbol, self.condition(b, is_negated), Ty::BOOL);
            }
        };
        let is_equality = matches!(relation, Relation::Equal | Relation::NotEqual);
        // No order holds for a NaN, so an order has no opposite.
        if kind == Kind::Float && is_negated && !is_equality {
            return self.test(id, false).prefix("!", Ty::BOOL);
        }
        let symbol = match if is_negated { relation.negated() } else { relation } {
            Relation::Equal => "==",
            Relation::NotEqual => "!=",
            Relation::Less => "<",
            Relation::LessOrEqual => "<=",
            Relation::Greater => ">",
            Relation::GreaterOrEqual => ">=",
        };
        let [left, right] = match kind {
            Kind::Float => [a, b].map(|side| self.number(side, kind)),
            _ if is_equality => self.alike(a, b),
            _ => self.numbers(a, b, kind),
        };
        left.binary(symbol, right, Ty::BOOL)
    }

    /// One of CUDA's functions, past any name of the module or the function that hides it.
    pub fn library(&self, name: &str) -> String {
        if self.unit.has(name) || self.scope.has(name) { format!("::{name}") } else { name.into() }
    }

    /// The variable that a pointer points to, as a structure or as a reference.
    pub fn whole(&self, pointer: Id, passed: Passed) -> String {
        let Op::Address(index) = self.body[pointer].op else { return self.value(pointer).text };
        let variable = &self.unit.variables[index];
        match passed {
            Passed::Bytes { .. }
                if variable.shape != crate::lift::variables::Shape::Structure
                    || variable.passed() != passed =>
            {
                format!("*({} *)&{}", passed.declare(""), variable.name)
            }
            _ => variable.name.clone(),
        }
    }

    fn call(&self, index: usize, operands: &[Id]) -> Text {
        let callee = &self.body.callees[index];
        let argument = |(&passed, &operand): (&Passed, &Id)| match passed {
            Passed::Value(ty) if callee.is_overloaded => self.exactly(operand, ty),
            Passed::Value(ty) => self.converted(operand, ty),
            _ => Text::atom(self.whole(operand, passed), Ty::BYTE),
        };
        let arguments: Vec<_> = callee.parameters.iter().zip(operands).map(argument).collect();
        let ty = if let Some(Passed::Value(ty)) = callee.result { ty } else { Ty::BYTE };
        let name = match (&*callee.name, operands.last()) {
            ("", Some(&address)) => {
                let (result, types) = (result_type(callee.result), type_list(&callee.parameters));
                let address = self.exactly(address, Ty::unsigned(64)).at_least(Precedence::Prefix);
                format!("(({result} (*)({types})){address})")
            }
            (name, _) if name.starts_with('&') => return Text::atom(&name[1..], Ty::BYTE).cast(ty),
            (name, _) if callee.is_library => self.library(name),
            (name, _) => name.into(),
        };
        let call = Text::call(&name, &arguments, ty);
        match (callee.result, operands.get(arguments.len())) {
            (Some(passed @ Passed::Bytes { .. }), Some(&target)) => {
                Text::atom(format!("{} = {}", self.whole(target, passed), call.text), ty)
            }
            _ => call,
        }
    }
}
