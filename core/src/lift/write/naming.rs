//! Names for parameters and variables, from what they are used for.

use alloc::{format, string::String, vec, vec::Vec};

use super::{Writer, rows::Content};
use crate::lift::{
    ir::{Body, Form, Id, Op, Parameter},
    schedule::LARGEST_FOLDED,
    structure::Statement,
    variables::Home,
};

/// What a variable is used for.
#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    is_index: bool,
    is_counter: bool,
    is_loaded_from: bool,
    is_stored_to: bool,
    /// A word for what is worked out in it.
    stem: Option<&'static str>,
}

/// By variable.
pub(super) fn usages(body: &Body, rows: &mut dyn Iterator<Item = Content<'_>>) -> Vec<Usage> {
    let mut usages = vec![Usage::default(); body.operations.len()];
    // The pointer that each is derived from. A phi is taken to come from its first operand.
    let base = |pointer: Id| {
        let inner = |&id: &Id| {
            body[id].operands.first().copied().filter(|_| matches!(body[id].op, Op::Advance(_) | Op::Phi))
        };
        core::iter::successors(Some(pointer), inner)
            .take(LARGEST_FOLDED)
            .last()
            .map_or(pointer, |it| body[it].variable)
    };
    for (id, operation) in body.operations.iter().enumerate().filter(|it| it.1.form != Form::Unused) {
        let (own, operands) = (operation.variable, &operation.operands);
        let name = if let Op::Call(index) = operation.op { &*body.callees[index].name } else { "" };
        match operation.op {
            Op::Load(_) => usages[base(operands[0])].is_loaded_from = true,
            Op::Store(_) => usages[base(operands[0])].is_stored_to = true,
            Op::Call(_) if name.starts_with("atomic") => usages[base(operands[0])].is_stored_to = true,
            Op::Advance(_) => {
                let index = if let Op::Extend(_) = body[operands[1]].op {
                    body[operands[1]].operands[0]
                } else {
                    operands[1]
                };
                usages[body[index].variable].is_index = true;
            }
            _ => {}
        }
        let is_continued = operands.iter().any(|&operand| operand != id && body[operand].variable == own);
        let stem = match (operation.op, name) {
            (Op::Float("+"), _) | (_, "fmaf" | "fma") if is_continued => "sum",
            (Op::Add, _) if is_continued && operands.iter().any(|&it| body.is_pinned(it)) => "sum",
            (_, "fmaxf" | "fmax" | "max") => "hi",
            (_, "fminf" | "fmin" | "min") => "lo",
            (_, "__expf" | "exp2f") => "e",
            (_, "__ballot_sync" | "__activemask") => "mask",
            (_, "laneid") => "lane",
            _ if name.starts_with("atomic") => "old",
            (Op::InSpace(_), _) => "address",
            (Op::Load(_), _) => "v",
            _ => continue,
        };
        if usages[own].stem.is_none_or(|known| known == "v") {
            usages[own].stem = Some(stem);
        }
    }
    for content in rows {
        if let Content::LoopStart(own) = content {
            match own.step.first() {
                Some(&Statement::Do(id)) => usages[body[id].variable].is_counter = true,
                Some(Statement::Assign(it)) => usages[body[it.to].variable].is_counter = true,
                _ => {}
            }
        }
    }
    usages
}

impl Writer<'_, '_> {
    fn fresh(&mut self, stem: &str) -> String {
        let unit = &*self.unit;
        self.scope.fresh(stem, &|name| unit.has(name))
    }

    /// A parameter that the PTX only numbers keeps its number.
    pub fn name_parameters(&mut self, usages: &[Usage]) {
        for (index, parameter) in self.body.parameters.iter().enumerate() {
            match parameter {
                Parameter::Value(id, name) => {
                    let stem = match (self.ty(*id), usages[*id]) {
                        (ty, _) if ty.is_float() => "a",
                        (ty, _) if !ty.is_pointer => {
                            if ty.bits == 64 {
                                "arg"
                            } else {
                                "n"
                            }
                        }
                        (_, Usage { is_loaded_from: true, is_stored_to: false, .. }) => "in",
                        (_, Usage { is_loaded_from: false, is_stored_to: true, .. }) => "out",
                        _ => "data",
                    };
                    let name = self.fresh(&name.clone().unwrap_or_else(|| format!("{stem}{index}")));
                    self.names.insert(*id, name);
                }
                &Parameter::Variable(index, _) => self.name_memory(index),
            }
        }
    }

    pub fn name_memory(&mut self, index: usize) {
        if self.unit.variables[index].home != Home::Module {
            let stem = core::mem::take(&mut self.unit.variables[index].name);
            self.unit.variables[index].name =
                self.fresh(if stem.starts_with("__local_depot") { "local" } else { &stem });
        }
    }

    pub fn name_variable(&mut self, variable: Id, usage: Usage) {
        let ty = self.ty(variable);
        let stem = match usage.stem {
            _ if ty.is_pointer => "p",
            _ if ty.bits == 1 => "c",
            _ if usage.is_counter => "k",
            Some(stem) if stem != "v" || !usage.is_index => stem,
            _ if usage.is_index => "i",
            _ if ty.lanes > 1 => "v",
            _ if ty.is_float() => "f",
            _ => "t",
        };
        let name = self.fresh(stem);
        self.names.insert(variable, name);
    }
}
