//! Going through a module in order, declaring names as they come.

use alloc::format;

use super::{
    context::Context,
    symbols::{Meaning, Origin, Symbol},
};
use crate::{
    Code, Diagnostic,
    isa::Resolver,
    syntax::{
        Kind, Node,
        ast::{Block, Function, Item, Statement, Variable},
    },
    words::quoted,
};

impl<'a> Context<'a, '_> {
    pub fn item(&mut self, item: Node<'a>, resolver: &mut Resolver) {
        match Item::new(item) {
            Item::Variable(variable) => self.variable(variable, Origin::Statement),
            Item::Function(function) => self.function(function, resolver),
            Item::Fragment(fragment) if self.state.is_snippet => self.block(fragment, resolver),
            _ => {}
        }
    }

    fn function(&mut self, function: Function<'a>, resolver: &mut Resolver) {
        if let Some(symbol) = Symbol::of_function(function) {
            self.state.scopes.declare(self.text, symbol);
        }
        let Some(body) = function.body() else { return };
        self.state.scopes.enter();
        let origin = if function.is_entry() { Origin::KernelParameter } else { Origin::Parameter };
        function.signature().returns().for_each(|result| self.variable(result, Origin::Result));
        function.signature().parameters().for_each(|parameter| self.variable(parameter, origin));
        self.statements(body, resolver);
        self.state.scopes.leave();
    }

    fn block(&mut self, block: Block<'a>, resolver: &mut Resolver) {
        self.state.scopes.enter();
        self.statements(block, resolver);
        self.state.scopes.leave();
    }

    fn statements(&mut self, block: Block<'a>, resolver: &mut Resolver) {
        // A label can be used before it is defined, anywhere in its block.
        for statement in block.node().children() {
            let meaning = match statement.kind() {
                Kind::Label => Meaning::Label,
                Kind::BranchTargets => Meaning::BranchTargets,
                Kind::CallTargets => Meaning::CallTargets,
                Kind::CallPrototype => Meaning::CallPrototype,
                _ => continue,
            };
            self.declare(Symbol::named_by(statement, meaning));
        }
        for statement in block.statements() {
            match statement {
                Statement::Instruction(instruction) => self.instruction(instruction, resolver),
                Statement::Variable(variable) => self.variable(variable, Origin::Statement),
                Statement::Block(inner) => self.block(inner, resolver),
                Statement::Function(prototype) => self.function(prototype, resolver),
                _ => {}
            }
        }
    }

    fn variable(&mut self, variable: Variable<'a>, origin: Origin) {
        for declarator in variable.declarators() {
            self.declare(Symbol::of_variable(variable, declarator, origin));
        }
    }

    fn declare(&mut self, symbol: Option<Symbol>) {
        let Some(symbol) = symbol else { return };
        if let Some(rival) = self
            .state
            .scopes
            .declare(self.text, symbol)
            .filter(|rival| !matches!(rival.meaning, Meaning::Unknown))
        {
            let message =
                format!("{} is already declared in this scope", quoted(&self.text[symbol.name.range()]));
            self.report(
                Diagnostic::error(Code::Duplicate, symbol.name, message)
                    .with_related(rival.name, "declared here"),
            );
        }
    }
}
