//! Going through a module in order, declaring names as they come.

use alloc::vec::Vec;

use super::{context::Context, declaration::Place};
use crate::{
    isa::Resolver,
    scope::{Meaning, Origin, Symbol},
    syntax::{
        Kind, Node,
        ast::{Alias, Block, Function, Item, Pragma, Statement, Variable},
    },
};

impl<'a> Context<'a, '_> {
    pub fn item(&mut self, item: Node<'a>, resolver: &mut Resolver) {
        self.state.has_broken_item |= item.is_broken();
        self.header_item(item);
        match Item::new(item) {
            Item::Variable(variable) => {
                // A snippet may have been cut from inside a function.
                self.variable(variable, if self.state.is_snippet { Place::Unknown } else { Place::Module });
            }
            Item::Function(function) => self.function(function, resolver),
            Item::Fragment(fragment) if self.state.is_snippet => {
                self.block(fragment, Place::Unknown, resolver)
            }
            _ => self.directive(item, self.state.is_snippet),
        }
        self.publish_prototypes();
    }

    /// Reports what only the whole module shows.
    pub fn end_of_module(&mut self) {
        self.report_overlaps();
        if !self.state.is_snippet && !self.state.has_broken_item {
            self.end_of_header();
            self.report_undefined_functions();
            self.end_of_debug_info();
        }
    }

    fn function(&mut self, function: Function<'a>, resolver: &mut Resolver) {
        self.function_header(function);
        self.declare_function(function);
        let Some(body) = function.body() else { return };
        self.state.scopes.enter();
        let origin = if function.is_entry() { Origin::KernelParameter } else { Origin::Parameter };
        function.signature().returns().for_each(|result| self.declare_variable(result, Origin::Result));
        function.signature().parameters().for_each(|parameter| self.declare_variable(parameter, origin));
        self.statements(body, Place::Body, resolver);
        self.leave_scope();
    }

    fn block(&mut self, block: Block<'a>, place: Place, resolver: &mut Resolver) {
        self.state.scopes.enter();
        self.statements(block, place, resolver);
        self.leave_scope();
    }

    fn leave_scope(&mut self) {
        self.report_overlaps();
        self.state.scopes.leave();
    }

    fn statements(&mut self, block: Block<'a>, place: Place, resolver: &mut Resolver) {
        let mut late_labels = self.declare_labels(block).into_iter().peekable();
        for statement in block.statements() {
            let node = statement.node();
            if let Some(label) = late_labels.next_if(|label| label.declaration == node.id()) {
                self.declare(label);
            }
            match statement {
                Statement::Block(inner) => self.block(inner, place, resolver),
                _ => self.flat_statement(statement, place, resolver),
            }
        }
    }

    /// Kept out of the frame that nested blocks repeat, since a wasm engine's stack is small.
    #[inline(never)]
    fn flat_statement(&mut self, statement: Statement<'a>, place: Place, resolver: &mut Resolver) {
        match statement {
            Statement::Instruction(instruction) => self.instruction(instruction, resolver),
            Statement::Variable(variable) => self.variable(variable, place),
            Statement::Function(prototype) => self.function(prototype, resolver),
            Statement::Label(_) => {}
            _ if statement.node().is_broken() => {}
            Statement::Loc(loc) => self.loc(loc),
            Statement::BranchTargets(list) => self.branch_targets(list),
            Statement::CallTargets(list) => self.call_targets(list),
            Statement::CallPrototype(prototype) => self.call_prototype(prototype),
            _ => self.directive(statement.node(), true),
        }
    }

    /// Declares a block's labels ahead of its statements, since a branch may come before its label.
    ///
    /// Returns those named like something outside, which they hide only from where they stand.
    #[inline(never)]
    fn declare_labels(&mut self, block: Block<'a>) -> Vec<Symbol> {
        let mut late = Vec::new();
        for label in block.node().children().filter_map(Symbol::of_label) {
            match self.lookup(&self.text[label.name.range()]).map(|outer| outer.meaning) {
                Some(Meaning::Register(_) | Meaning::Variable(_) | Meaning::Function) => late.push(label),
                _ => self.declare(label),
            }
        }
        late
    }

    fn variable(&mut self, variable: Variable<'a>, place: Place) {
        // An initialiser cannot name what its own statement declares.
        self.variable_statement(variable, place);
        self.declare_variable(variable, Origin::Statement);
    }

    fn declare_variable(&mut self, variable: Variable<'a>, origin: Origin) {
        for symbol in
            variable.declarators().filter_map(|declarator| Symbol::of_variable(variable, declarator, origin))
        {
            self.declare(symbol);
        }
    }

    fn directive(&mut self, node: Node<'a>, is_in_body: bool) {
        let verdict = match node.kind() {
            _ if node.is_broken() => Ok(()),
            Kind::Target => self.target(node),
            Kind::Pragma => Pragma::cast(node).map_or(Ok(()), |pragma| self.pragma(pragma, is_in_body)),
            Kind::Alias => Alias::cast(node).map_or(Ok(()), |alias| self.alias(alias)),
            Kind::File => self.file(node),
            Kind::Section => self.section(node),
            Kind::SourceSection => self.source_section(node),
            Kind::DwarfLine => self.directive_gate("@@DWARF", node),
            Kind::IntermediateLoc => self.directive_gate(".loc_intermediate", node),
            _ => Ok(()),
        };
        self.report_failure(verdict);
    }
}
