//! Calls. The `.param` variables that carry scalars disappear, since each load finds the store before it.

use alloc::{format, string::String, vec::Vec};

use super::{
    Lowering,
    operands::{Element, Named},
};
use crate::{
    isa::{Opcode, OperandName, Resolved},
    lift::{
        ir::{Callee, Id, Op},
        signature::{self, Passed, result_type, type_list},
        ty::{Kind, Ty},
    },
    syntax::ast::{CallPrototype, CallTargets, Operand, Reference, Signature},
};

impl<'a> Lowering<'_, 'a> {
    pub fn function_address(&mut self, name: &str) -> Id {
        let name = format!("&{}", self.unit.function(name));
        let result = Some(Passed::Value(Ty::unsigned(64)));
        self.call_of(Callee { name, result, ..Callee::default() }, &[], false)
    }

    /// The signature of a function, a prototype, or the functions of a list.
    fn signature(&self, name: Reference<'a>) -> Option<Signature<'a>> {
        let declaration = self.item.document().node(self.names.symbol(name.name_node())?.declaration)?;
        let listed = CallTargets::cast(declaration).and_then(|list| list.targets().next());
        let function = self.unit.definition(listed.unwrap_or(name).name());
        CallPrototype::cast(declaration).map(CallPrototype::signature).or(function.map(|it| it.signature()))
    }

    /// The variable that an argument or a result is.
    fn variable_in(&mut self, operand: Operand<'a>) -> Option<usize> {
        let Operand::Reference(name) = operand else { return None };
        match self.named(name.name_node())? {
            Named::Variable(variable) | Named::Cell(variable) if name.selector().is_none() => Some(variable),
            _ => None,
        }
    }

    /// The type of an argument or a result, going by the call alone.
    fn passed(&mut self, operand: Operand<'a>) -> Passed {
        match (self.variable_in(operand), operand) {
            (Some(variable), _) => self.unit.variables[variable].passed(),
            (_, Operand::Reference(name)) => Passed::Value(Ty::unsigned(self.bits_of(name.name_node()))),
            _ => Passed::Value(Ty::UNSIGNED),
        }
    }

    fn argument(&mut self, operand: Operand<'a>, passed: Passed) -> Option<Id> {
        let ty = if let Passed::Value(ty) = passed { ty } else { Ty::unsigned(64) };
        let value = match (self.variable_in(operand), passed, operand) {
            (Some(variable), Passed::Value(_), _) => {
                let stored = self.stored.get(&variable).filter(|stored| stored.1 == self.block);
                let own = self.unit.variables[variable].bytes.unwrap_or(8).clamp(1, 16).ilog2();
                let bits = stored.map_or(8 << own, |stored| self.body[stored.0].bits);
                self.load_variable(variable, 0, Ty::unsigned(ty.bits.min(bits)))
            }
            (Some(variable), ..) => return Some(self.pointer_to(variable)),
            (_, _, Operand::Reference(name)) => match self.named(name.name_node())? {
                Named::Parameter(parameter) => parameter,
                _ => self.reference(name, None)?,
            },
            _ => self.source(operand, ty)?,
        };
        if let Passed::Value(_) = passed {
            return Some(self.resize(value, ty.bits, Kind::Unsigned));
        }
        let cell = self.new_cell("argument", passed);
        self.store_variable(cell, 0, value);
        Some(self.pointer_to(cell))
    }

    pub fn call(&mut self, resolved: &Resolved<'a>) -> Option<()> {
        let name: Reference<'a> =
            resolved.operand_as(OperandName::Callee).filter(|_| resolved.opcode() == Opcode::Call)?;
        let list = |name| match resolved.operand_in(name) {
            Some(Operand::List(list)) => list.elements().collect(),
            other => Vec::from_iter(other),
        };
        let (inputs, outputs) = (list(OperandName::Arguments), list(OperandName::Results));
        let prototype = resolved.operand_as(OperandName::Prototype);
        let declared = self.signature(prototype.unwrap_or(name));
        let (result, parameters) = declared.map(signature::types).unwrap_or_else(|| {
            let parameters = inputs.iter().map(|&input| self.passed(input)).collect();
            (outputs.first().map(|&output| self.passed(output)), parameters)
        });
        let mut callee = Callee { parameters, result, ..Callee::default() };
        let (mut operands, mut returned) = (Vec::new(), Vec::new());
        let input_count = declared.map_or(inputs.len(), |signature| signature.parameters().count());
        for (index, &passed) in callee.parameters.iter().enumerate() {
            operands.push(match inputs.get(index).filter(|_| index < input_count) {
                Some(&input) => self.argument(input, passed)?,
                None => {
                    let cell = self.new_cell("result", passed);
                    returned.extend(
                        index.checked_sub(input_count).and_then(|at| Some((*outputs.get(at)?, cell))),
                    );
                    match passed {
                        Passed::Value(ty) => self.constant(ty.bits, 0),
                        _ => self.pointer_to(cell),
                    }
                }
            });
        }
        if let Some(passed @ Passed::Bytes { .. }) = result {
            let own = outputs.first().and_then(|&output| self.variable_in(output));
            let cell = own.unwrap_or_else(|| self.new_cell("result", passed));
            returned.extend(outputs.first().filter(|_| own.is_none()).map(|&output| (output, cell)));
            self.stored.remove(&cell);
            operands.push(self.pure(Op::Address(cell), 64, &[]));
        }
        if prototype.is_some() {
            operands.push(self.source(Operand::Reference(name), Ty::unsigned(64))?);
        } else {
            callee.name = self.unit.function(name.name());
            if self.unit.definition(name.name()).is_none() {
                let (result, types) = (result_type(result), type_list(&callee.parameters));
                let text: String = format!("extern \"C\" __device__ {result} {}({types});", callee.name);
                self.unit.undeclared.entry(callee.name.clone()).or_insert(text);
            }
        }
        let call = self.call_of(callee, &operands, true);
        if let (Some(Passed::Value(_)), Some(&output)) = (result, outputs.first()) {
            self.receive(output, call);
        }
        for (output, cell) in returned {
            let own = &self.unit.variables[cell];
            let ty = if own.element == Ty::BYTE {
                Ty::unsigned(8 << own.bytes.unwrap_or(1).clamp(1, 8).ilog2())
            } else {
                own.element
            };
            let value = self.load_variable(cell, 0, ty);
            self.receive(output, value);
        }
        Some(())
    }

    fn receive(&mut self, output: Operand<'a>, value: Id) {
        match self.variable_in(output) {
            Some(variable) => self.store_variable(variable, 0, value),
            None => self.assign(Element(output, None), value, Kind::Unsigned),
        }
    }
}
