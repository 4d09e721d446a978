//! Going through a module in order, declaring names as they come.

use alloc::vec::Vec;

use super::{context::Context, declaration::Place};
use crate::{
    isa::Resolver,
    scope::{Meaning, Origin, Symbol},
    syntax::{
        Kind, Node,
        ast::{Alias, Block, Function, Item, Pragma, Statement, Variable, Visit},
    },
    task::Pace,
};

/// About so much of a statement is checked for a unit of effort.
const BYTES_PER_EFFORT: usize = 32;

impl<'a> Context<'a, '_> {
    pub async fn item(&mut self, item: Node<'a>, resolver: &mut Resolver, pace: &Pace) {
        self.state.has_broken_item |= item.is_broken();
        self.header_item(item);
        match Item::new(item) {
            Item::Variable(variable) => {
                // A snippet may have been cut from inside a function.
                self.variable(variable, if self.state.is_snippet { Place::Unknown } else { Place::Module });
                pace.spend(item.span().len() as usize / BYTES_PER_EFFORT).await;
            }
            Item::Function(function) => self.function(function, resolver, pace).await,
            Item::Fragment(fragment) if self.state.is_snippet => {
                self.state.scopes.enter();
                self.statements(fragment, Place::Unknown, resolver, pace).await;
            }
            _ if item.kind() == Kind::Section && !item.is_broken() => self.section(item, pace).await,
            _ => self.directive(item, self.state.is_snippet),
        }
        self.publish_prototypes();
        pace.report(item.span().end as usize, self.text.len());
        pace.spend(4).await;
    }

    /// Reports what only the whole module shows.
    pub async fn end_of_module(&mut self, pace: &Pace) {
        self.report_overlaps(pace).await;
        if !self.state.is_snippet && !self.state.has_broken_item {
            self.end_of_header();
            self.report_undefined_functions();
            self.end_of_debug_info();
        }
    }

    async fn function(&mut self, function: Function<'a>, resolver: &mut Resolver, pace: &Pace) {
        self.function_header(function);
        self.declare_function(function);
        let Some(body) = function.body() else { return };
        let verdict = self.block_memory(function, pace).await;
        self.report_failure(verdict);
        self.state.scopes.enter();
        let origin = if function.is_entry() { Origin::KernelParameter } else { Origin::Parameter };
        function.signature().returns().for_each(|result| self.declare_variable(result, Origin::Result));
        function.signature().parameters().for_each(|parameter| self.declare_variable(parameter, origin));
        self.statements(body, Place::Body, resolver, pace).await;
    }

    /// Checks a block whose scope has been entered, and leaves that scope.
    async fn statements(&mut self, body: Block<'a>, place: Place, resolver: &mut Resolver, pace: &Pace) {
        let mut late_labels = Vec::new();
        for visit in body.walk() {
            match visit {
                Visit::Enter(block) => {
                    if block != body {
                        self.state.scopes.enter();
                    }
                    let late = self.declare_labels(block, pace).await;
                    late_labels.extend(late.into_iter().rev());
                }
                Visit::Statement(node) => {
                    if let Some(label) = late_labels.pop_if(|label| label.declaration == node.id()) {
                        self.declare(label);
                    }
                    match Statement::new(node) {
                        Statement::BranchTargets(list) if !node.is_broken() => {
                            self.branch_targets(list, pace).await
                        }
                        statement => self.flat_statement(statement, place, resolver),
                    }
                    pace.report(node.span().end as usize, self.text.len());
                    pace.spend(1 + node.span().len() as usize / BYTES_PER_EFFORT).await;
                }
                Visit::Leave => {
                    self.report_overlaps(pace).await;
                    self.state.scopes.leave_gradually(pace).await;
                }
            }
        }
    }

    fn flat_statement(&mut self, statement: Statement<'a>, place: Place, resolver: &mut Resolver) {
        match statement {
            Statement::Instruction(instruction) => self.instruction(instruction, resolver),
            Statement::Variable(variable) => self.variable(variable, place),
            Statement::Function(prototype) => {
                self.function_header(prototype);
                self.declare_function(prototype);
            }
            Statement::Label(_) => {}
            _ if statement.node().is_broken() => {}
            Statement::Loc(loc) => self.loc(loc),
            Statement::CallTargets(list) => self.call_targets(list),
            Statement::CallPrototype(prototype) => self.call_prototype(prototype),
            _ => self.directive(statement.node(), true),
        }
    }

    /// Declares a block's labels ahead of its statements, since a branch may come before its label.
    ///
    /// Returns those named like something outside, which they hide only from where they stand.
    async fn declare_labels(&mut self, block: Block<'a>, pace: &Pace) -> Vec<Symbol> {
        self.state.scopes.reserve_labels(block, pace).await;
        let mut late = Vec::new();
        for statement in block.node().outline() {
            pace.spend(1).await;
            let Some(label) = Symbol::of_label(statement) else { continue };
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
            Kind::SourceSection => self.source_section(node),
            Kind::DwarfLine => self.directive_gate("@@DWARF", node),
            Kind::IntermediateLoc => self.directive_gate(".loc_intermediate", node),
            _ => Ok(()),
        };
        self.report_failure(verdict);
    }
}
