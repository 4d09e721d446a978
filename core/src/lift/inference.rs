//! Chooses types. Values that flow into each other form a class, and their uses vote on how it is read.

use alloc::{vec, vec::Vec};

use super::{
    ir::{Body, Form, Id, Op, Relation},
    signature::Passed,
    ty::{Kind, Ty},
    variables::Variable,
};
use crate::task::Pace;

#[derive(Clone, Copy, Default)]
struct Class {
    float: u32,
    /// Uses as an integer of either sign.
    integer: u32,
    signed: u32,
    unsigned: u32,
    /// For pointers, in bytes: the smallest scalar that is accessed, and what divides all accesses and steps. 0 for none.
    element: u8,
    unit: u8,
}

/// A pointer's class is also that of what it points to.
struct Classes {
    parents: Vec<Id>,
    classes: Vec<Class>,
}

fn least(a: u8, b: u8) -> u8 {
    if a == 0 || b == 0 { a | b } else { a.min(b) }
}

/// The greatest power of two up to 16 that divides a number.
fn divisor(bytes: u64) -> u8 {
    1 << (bytes | 16).trailing_zeros()
}

impl Class {
    fn kind(self) -> Kind {
        match self {
            _ if self.float > 0 && self.float >= self.integer => Kind::Float,
            _ if self.signed > self.unsigned => Kind::Signed,
            _ => Kind::Unsigned,
        }
    }

    fn pointee(self) -> Ty {
        match (self.element, self.unit) {
            (0, 0 | 16) => Ty::BYTE,
            (0, unit) => Ty::unsigned(8 * unit),
            (element, unit) if unit < element => Ty::unsigned(8 * unit),
            (element, unit) => Ty { lanes: unit / element, ..Ty::new(self.kind(), 8 * element) },
        }
    }
}

impl Classes {
    fn root(&mut self, mut id: Id) -> Id {
        while self.parents[id] != id {
            self.parents[id] = self.parents[self.parents[id]];
            id = self.parents[id];
        }
        id
    }

    fn of(&mut self, id: Id) -> &mut Class {
        let root = self.root(id);
        &mut self.classes[root]
    }

    fn join(&mut self, a: Id, b: Id) {
        let (a, b) = (self.root(a), self.root(b));
        if a != b {
            let (other, own) = (self.classes[b], &mut self.classes[a]);
            own.float = own.float.saturating_add(other.float);
            own.integer = own.integer.saturating_add(other.integer);
            own.signed = own.signed.saturating_add(other.signed);
            own.unsigned = own.unsigned.saturating_add(other.unsigned);
            (own.element, own.unit) = (least(own.element, other.element), least(own.unit, other.unit));
            self.parents[b] = a;
        }
    }

    fn narrow(&mut self, pointer: Id, element: u8, unit: u64) {
        let class = self.of(pointer);
        (class.element, class.unit) = (least(class.element, element), least(class.unit, divisor(unit)));
    }

    /// Joins two numbers, unless one is a constant or a pointer, which any class can use.
    fn flow(&mut self, body: &Body, a: Id, b: Id) {
        if [a, b].iter().all(|&id| !body[id].is_pointer && body.constant(id).is_none()) {
            self.join(a, b);
        }
    }

    /// `None` is an integer of either sign.
    fn vote(&mut self, body: &Body, id: Id, kind: Option<Kind>) {
        if !body[id].is_pointer {
            let class = self.of(id);
            class.float += u32::from(kind == Some(Kind::Float));
            class.integer += u32::from(kind != Some(Kind::Float));
            class.signed += u32::from(kind == Some(Kind::Signed));
            class.unsigned += u32::from(kind == Some(Kind::Unsigned));
        }
    }

    /// Notes the sizes that a pointer is used with.
    fn measure(&mut self, body: &Body, variables: &[Variable<'_>], id: Id) {
        let operands = &body[id].operands;
        match body[id].op {
            Op::Phi if body[id].is_pointer => operands.iter().for_each(|&operand| self.join(id, operand)),
            Op::Advance(factor) => {
                self.join(id, operands[0]);
                self.narrow(id, 0, body.constant(operands[1]).unwrap_or(factor as u64));
            }
            Op::Address(index) => match &variables[index] {
                own if own.is_untyped => self.narrow(id, 0, own.bytes.unwrap_or(0)),
                own => self.narrow(id, own.element.bits.div_ceil(8), own.element.bytes()),
            },
            Op::Load(_) | Op::Store(_) => {
                let value = &body[operands.get(1).copied().unwrap_or(id)];
                let element = value.bits.div_ceil(8);
                self.narrow(operands[0], element, (element * value.lanes).into());
            }
            Op::Call(index) => {
                if let Some(&Passed::Value(ty @ Ty { is_pointer: true, .. })) =
                    body.callees[index].parameters.first()
                {
                    self.narrow(operands[0], ty.bits / 8, ty.bytes());
                }
            }
            _ => {}
        }
    }

    fn count(&mut self, body: &Body, variables: &[Variable<'_>], id: Id) {
        let operands = &body[id].operands[..];
        let mut all = |ids: &[Id], kind| ids.iter().for_each(|&id| self.vote(body, id, kind));
        match body[id].op {
            Op::Parameter => {
                body[id].ty.into_iter().for_each(|ty| all(&[id], ty.is_float().then_some(Kind::Float)))
            }
            // A product of two `int`s would need a cast, since it may overflow.
            Op::Multiply if operands.iter().all(|&it| body.constant(it).is_none()) => {
                let factor =
                    operands.iter().find(|&&it| body[it].op != Op::Parameter).unwrap_or(&operands[0]);
                all(&[*factor], Some(Kind::Unsigned));
                all(&[id], None);
            }
            Op::Add
            | Op::Subtract
            | Op::Multiply
            | Op::And
            | Op::Or
            | Op::Xor
            | Op::Not
            | Op::ShiftLeft
            | Op::Truncate => {
                all(operands, None);
                all(&[id], None);
            }
            Op::Compare(Relation::Equal | Relation::NotEqual, kind) if kind != Kind::Float => {
                all(operands, None)
            }
            Op::Compare(_, kind) => all(operands, Some(kind)),
            Op::Divide(kind) | Op::Remainder(kind) | Op::ShiftRight(kind) | Op::Extend(kind) => {
                all(&[operands[0], id], Some(kind));
            }
            Op::Float(_) | Op::FloatNegate => {
                all(operands, Some(Kind::Float));
                all(&[id], Some(Kind::Float));
            }
            Op::Convert(from, to) => {
                all(operands, Some(from));
                all(&[id], Some(to));
            }
            Op::Advance(_) => all(&operands[1..], None),
            Op::Call(index) => {
                let callee = &body.callees[index];
                let results = callee.result.iter().zip([&id]);
                for (passed, &value) in callee.parameters.iter().zip(operands).chain(results) {
                    match *passed {
                        Passed::Value(ty) if ty.is_pointer => self.flow_through(body, value, id),
                        Passed::Value(ty) if ty.is_float() || callee.is_library => {
                            self.vote(body, value, Some(ty.kind))
                        }
                        _ => {}
                    }
                }
            }
            Op::Asm(index) => {
                let assembly = &body.assemblies[index];
                let outputs = assembly.outputs.iter().map(|output| (&output.is_float, &output.value));
                for (is_float, &value) in assembly.inputs.iter().zip(operands).chain(outputs) {
                    is_float.iter().for_each(|&it| self.vote(body, value, it.then_some(Kind::Float)));
                }
                for output in &assembly.outputs {
                    output.before.into_iter().for_each(|before| self.join(before, output.value));
                }
            }
            Op::Address(index) if !variables[index].is_untyped => {
                let (kind, class) = (variables[index].element.kind, self.of(id));
                class.float += u32::from(kind == Kind::Float);
                class.signed += u32::from(kind == Kind::Signed);
            }
            Op::Phi | Op::Copy | Op::Vector | Op::Lane(_) => {
                operands.iter().for_each(|&it| self.flow(body, id, it))
            }
            Op::Select => operands[1..].iter().for_each(|&operand| self.flow(body, id, operand)),
            Op::Shuffle(_) => self.flow(body, id, operands[1]),
            Op::Load(_) => self.flow_through(body, operands[0], id),
            Op::Store(_) => self.flow_through(body, operands[0], operands[1]),
            _ => {}
        }
        if !body[id].is_pointer {
            let class = self.of(id);
            class.float = class.float.saturating_add(body[id].float_uses);
        }
    }

    /// Joins a value with what a pointer points to, if they have one size.
    fn flow_through(&mut self, body: &Body, pointer: Id, value: Id) {
        if self.of(pointer).pointee().bits != body[value].bits || body[value].is_pointer {
            return;
        }
        match body.constant(value) {
            Some(_) => self.of(pointer).float += u32::from(body[value].float_uses > 0),
            None => self.join(pointer, value),
        }
    }
}

pub(super) async fn infer(body: &mut Body, variables: &mut [Variable<'_>], pace: &Pace) {
    let count = body.operations.len();
    let mut classes = Classes { parents: (0..count).collect(), classes: vec![Class::default(); count] };
    let used: Vec<_> = (0..count).filter(|&id| body[id].form != Form::Unused).collect();
    let mut pointees = vec![Class::default(); count];
    for pass in 0..4 {
        for &id in &used {
            match pass {
                0 => classes.measure(body, variables, id),
                // Classes of pointers to different sizes may be joined by a value, and each keeps its own size.
                1 => pointees[id] = *classes.of(id),
                2 => classes.count(body, variables, id),
                _ => {
                    let class =
                        Class { element: pointees[id].element, unit: pointees[id].unit, ..*classes.of(id) };
                    choose(body, variables, id, class);
                }
            }
            pace.spend(1).await;
        }
    }
    for index in 0..body.assemblies.len() {
        for at in 0..body.assemblies[index].outputs.len() {
            let output = body.assemblies[index].outputs[at];
            let ty = body[output.value].ty.map(|ty| match output.is_float {
                Some(true) => Ty::new(Kind::Float, ty.bits),
                Some(false) if ty.is_float() => Ty::unsigned(ty.bits),
                _ => ty,
            });
            [output.value].into_iter().chain(output.before).for_each(|id| body[id].ty = ty);
        }
    }
}

fn choose(body: &mut Body, variables: &mut [Variable<'_>], id: Id, class: Class) {
    let operation = &mut body[id];
    if let Op::Address(index) = operation.op
        && core::mem::take(&mut variables[index].is_untyped)
        && class.element > 0
    {
        variables[index].element = class.pointee();
    }
    operation.ty.get_or_insert(match operation.is_pointer {
        true => class.pointee().pointer(),
        false => Ty { lanes: operation.lanes, ..Ty::new(class.kind(), operation.bits) },
    });
}
