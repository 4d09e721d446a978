//! The function's own parameters and results.

use alloc::{format, string::String, vec::Vec};

use hashbrown::HashMap;

use super::Lowering;
use crate::{
    lift::{
        ir::{Exit, Id, Op, Parameter},
        signature::{self, Passed},
        variables::{Home, Variable},
    },
    model::split_number,
    syntax::{Field, ast::Function},
};

/// A parameter's name, unless a compiler has only numbered it.
fn meaningful(name: &str) -> Option<String> {
    let is_numbered =
        split_number(name).is_some_and(|(stem, _)| stem.ends_with("param_") || stem.starts_with('%'));
    (!is_numbered && !name.is_empty()).then(|| name.rsplit("__cudaparm_").next().unwrap_or(name).into())
}

impl Lowering<'_, '_> {
    pub fn new_parameter(&mut self, bits: u8) -> Id {
        let id = self.body.push(Op::Parameter, bits, &[]);
        self.ranks.push(if bits == 64 { 2 } else { 0 });
        id
    }

    pub fn declare_parameters(&mut self) {
        let Some(function) = Function::cast(self.item) else { return };
        let (signature, document) = (function.signature(), self.item.document());
        // What the body does with each, by its declaration: whether it takes its address, writes it, or hides it from SSA.
        let mut uses = HashMap::new();
        for name in 0..self.flow.name_count() {
            let node = self.flow.first_mention(name).and_then(|node| document.node(node));
            if let Some(symbol) =
                node.and_then(|node| self.names.symbol(node)).filter(|it| it.count.is_none())
            {
                uses.insert(
                    symbol.declaration,
                    (self.uses[name], self.flow.writes_above(name, usize::MAX) > 0),
                );
            }
        }
        let (result, types) = signature::types(signature);
        self.body.result = result.filter(|_| !function.is_entry());
        let inputs = signature.parameters().count();
        let all: Vec<_> = signature.parameters().chain(signature.returns()).collect();
        for (index, variable) in all.into_iter().enumerate() {
            let passed = types.get(index).copied().unwrap_or_else(|| Passed::of(variable));
            let name = variable.declarators().next().and_then(|it| it.node().child(Field::Name));
            let (text, symbol) =
                (name.map_or("", |name| name.text()), name.and_then(|it| self.names.symbol(it)));
            let (used, is_written) =
                symbol.and_then(|it| uses.get(&it.declaration)).copied().unwrap_or_default();
            let is_value = match variable.space() {
                Some(".reg") => self.ssa.is_some() && !used.is_opaque,
                _ => !used.is_taken && !is_written,
            };
            if let (Passed::Value(ty), true) = (passed, is_value && index < inputs) {
                let id = self.new_parameter(ty.bits);
                self.body[id].ty = (!function.is_entry()).then_some(ty);
                self.body[id].float_uses = ty.is_float().into();
                self.ranks[id] += u8::from(variable.pointer().is_some());
                self.parameters.extend(symbol.map(|symbol| (symbol.declaration, id)));
                self.body.parameters.push(Parameter::Value(id, meaningful(text)));
                continue;
            }
            let known = symbol.and_then(|it| self.unit.variable(it, it.meaning.storage()?, text));
            let cell = known.unwrap_or_else(|| self.new_cell("", passed));
            let stem = if index < inputs { format!("arg{index}") } else { "result".into() };
            let name = meaningful(text).filter(|name| !name.contains("retval")).unwrap_or(stem);
            let own = &mut self.unit.variables[cell];
            *own = Variable { space: own.space, ..Variable::cell(&name, passed) };
            if index < types.len() {
                (own.home, own.is_read) = (Home::Parameter, true);
                own.is_grid_constant = function.is_entry() && used.is_taken && !is_written;
                self.body.parameters.push(Parameter::Variable(cell, passed));
            } else {
                self.results.push(cell);
            }
        }
    }

    pub fn new_cell(&mut self, name: &str, passed: Passed) -> usize {
        self.unit.variables.push(Variable::cell(name, passed));
        self.unit.variables.len() - 1
    }

    /// Ends the current block by returning.
    pub fn return_results(&mut self) {
        let value = self.results.first().copied().zip(self.body.result).map(|(cell, passed)| match passed {
            Passed::Value(ty) => self.load_variable(cell, 0, ty),
            _ => self.pointer_to(cell),
        });
        let block = &mut self.body.blocks[self.block];
        (block.exit, block.value) = (Exit::Return, value);
    }
}
