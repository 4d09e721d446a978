//! The variables and parameters that a function names.

use alloc::{format, string::String};

use super::Builder;
use crate::{
    isa::{
        Modifier,
        typed::{FromModifier, StateSpace},
    },
    model::{split_number, unmangled},
    syntax::{
        Field, Node,
        ast::{Declarator, Function},
    },
    values::{Bounds, Expr, ExprId, Input, Variable, low_bits},
};

impl<'a> Builder<'a> {
    pub(super) fn note_parameters(&mut self) {
        let parameters = self.function.into_iter().flat_map(Function::parameters);
        for (position, parameter) in parameters.enumerate() {
            let name =
                parameter.declarators().next().and_then(|declarator| declarator.node().child(Field::Name));
            self.parameters.extend(name.map(|name| (name.span().start, position)));
        }
    }

    /// The address of the variable that a name means.
    pub(super) fn variable(&mut self, node: Node<'a>, bits: u32) -> Option<ExprId> {
        let (name, symbol) = (node.text(), self.names.symbol(node));
        let declared_at = symbol.map_or(u32::MAX, |symbol| symbol.name.start);
        let index = *self.variable_indices.entry((declared_at, name)).or_insert(self.variables.len() as u32);
        if index as usize == self.variables.len() {
            let storage = symbol.and_then(|symbol| symbol.meaning.storage());
            let declarator =
                symbol.and_then(|symbol| Declarator::cast(self.document.node(symbol.declaration)?));
            // Two inlined functions may each have a `tile`.
            let short = label(name, self.function.map_or("", |function| function.name()));
            let label = if self.labels.insert(short.clone()) { short } else { name.into() };
            self.variables.push(Variable {
                name: name.into(),
                label,
                declaration: declarator.map(|it| it.node().id()),
                space: storage
                    .and_then(|storage| StateSpace::from_modifier(Modifier::from_name(storage.space)?)),
                alignment: storage.map_or(1, |storage| storage.alignment()),
                parameter: self.parameters.get(&declared_at).copied(),
                bytes: storage.zip(declarator).and_then(|(storage, it)| storage.bytes(it)),
                is_unsized: storage.zip(declarator).is_some_and(|(storage, it)| storage.bytes(it).is_none()),
            });
        }
        let aligned = (self.variables[index as usize].alignment - 1) & low_bits(bits - 1);
        (bits >= 32)
            .then(|| self.arena.input(Input::Variable(index), bits, Bounds::of_bits(aligned, 0, bits), 0))
    }

    /// What lies at an address, if that is a fixed part of one of the function's parameters.
    pub(super) fn parameter_at(&mut self, address: ExprId, bits: u32) -> Option<ExprId> {
        let (base, offset) = match self.arena.expr(address) {
            Expr::Sum { terms: &[term], constant } if term.factor == 1 => (term.expr, constant),
            _ => (address, 0),
        };
        let Expr::Input(Input::Variable(variable)) = self.arena.expr(base) else { return None };
        self.variables[variable as usize].parameter?;
        let offset = i32::try_from(offset).ok()? as u32;
        Some(self.fixed_input(Input::Parameter { variable, offset }, bits))
    }
}

/// A name without what a compiler added to make it unique.
fn label(name: &str, function: &str) -> String {
    if let Some((_, own)) =
        name.strip_prefix("__cudaparm").and_then(|rest| rest.split_once(&format!("_{function}_")))
    {
        return own.into();
    }
    if let Some((_, position)) = split_number(name).filter(|(stem, _)| stem.ends_with("_param_")) {
        return format!("param{position}");
    }
    unmangled(name).into()
}
