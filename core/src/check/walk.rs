//! Going through the items and statements of a module in order.

use alloc::{boxed::Box, vec::Vec};

use super::{
    body::{BodyReport, BodyReports},
    context::Context,
    debug::ascii_only,
    declaration::Level,
    usage::Usage,
};
use crate::{
    isa::Resolver,
    model::Names,
    syntax::{
        Children, Field, Kind, Node,
        ast::{Alias, Block, BranchTargets, Function, Item, Pragma, Statement},
    },
    task::Pace,
};

/// About so much of a statement is checked for a unit of effort.
const BYTES_PER_EFFORT: usize = 32;

/// So many ordinary statements are checked without a pause.
const STATEMENTS_AT_ONCE: usize = 32;

impl<'a> Context<'a, '_> {
    pub async fn item(
        &mut self,
        item: Node<'a>,
        resolver: &mut Resolver,
        kept: BodyReports<'_>,
        pace: &Pace,
    ) {
        self.state.has_broken_item |= item.is_broken();
        self.header_item(item);
        match Item::new(item) {
            Item::Variable(variable) => {
                // A snippet may have been cut from inside a function.
                let level = if self.state.is_snippet { Level::Unknown } else { Level::Module };
                self.variable_statement(variable, level);
                self.note_variables(item, pace).await;
                pace.spend(item.span().len() as usize / BYTES_PER_EFFORT).await;
            }
            Item::Function(function) => {
                self.function_header(function);
                self.link_function(function);
                // A prototype decides the function's place in the order.
                self.usage_of(item);
            }
            _ if item.kind() == Kind::Section && !item.is_broken() => self.section(item, pace).await,
            _ => self.directive(item, self.state.is_snippet),
        }
        if let Some(body) =
            Block::of_item(item).filter(|_| item.kind() == Kind::Function || self.state.is_snippet)
        {
            match kept(item).map(|slot| (slot, slot.get())) {
                Some((_, Some(report))) => self.repeat(item, report),
                slot => {
                    let report = self.body(body, resolver, pace).await;
                    if let Some(((slot, _), report)) =
                        slot.zip(report).filter(|_| !item.has_module_statement())
                    {
                        slot.get_or_init(|| Box::new(report));
                    }
                }
            }
        }
        pace.report(item.span().end as usize, self.text.len());
        pace.spend(4).await;
    }

    /// Reports what only the whole module shows.
    pub async fn end_of_module(&mut self, pace: &Pace) {
        self.module_names(pace).await;
        self.report_distant_calls(pace).await;
        if !self.state.is_snippet && !self.state.has_broken_item {
            self.end_of_header();
            self.report_undefined_functions();
            self.end_of_debug_info();
            if !self.state.is_newer() {
                self.whole_program(pace).await;
            }
        }
    }

    fn repeat(&mut self, item: Node<'a>, report: &BodyReport) {
        report.diagnostics.iter().for_each(|diagnostic| self.report.push(diagnostic.clone()));
        self.state.debug.references.extend(&report.references);
        self.keep_usage(item, &report.usage);
    }

    fn keep_usage(&mut self, item: Node<'a>, relative: &Usage) {
        if let Some(kept) = self.usage_of(item) {
            *kept = relative.shifted(item.span().start);
        }
    }

    /// Checks a body, and gives all that it found unless the list of diagnostics overflowed.
    async fn body(&mut self, body: Block<'a>, resolver: &mut Resolver, pace: &Pace) -> Option<BodyReport> {
        let (item, count) = (body.node().item(), self.report.count());
        let earlier = core::mem::take(&mut self.state.debug.references);
        let level = if let Some(function) = Function::cast(item) {
            let verdict = self.block_memory(function, pace).await;
            self.report_failure(verdict);
            Level::Body
        } else {
            Level::Unknown
        };
        self.state.debug.start_body();
        let outside = core::mem::replace(&mut self.names, Names::read(item, pace).await);
        let (mut statements, mut outer) = (body.node().child_cursor(), Vec::new());
        self.scope_end = body.node().span().end;
        while let Some(pause) = self.statements(&mut statements, &mut outer, level, resolver) {
            if let Some(list) = BranchTargets::cast(pause).filter(|_| !pause.is_broken()) {
                self.branch_targets(list, pace).await;
            }
            pace.report(pause.span().end as usize, self.text.len());
            pace.spend(STATEMENTS_AT_ONCE + pause.span().len() as usize / BYTES_PER_EFFORT).await;
        }
        self.scope_end = u32::MAX;
        let usage = self.finish_usage(item, pace).await.shifted(item.span().start.wrapping_neg());
        self.keep_usage(item, &usage);
        let own = core::mem::replace(&mut self.names, outside);
        self.local_names(item, &own.locals, pace).await;
        let references = core::mem::replace(&mut self.state.debug.references, earlier);
        self.state.debug.references.extend(&references);
        Some(BodyReport { diagnostics: self.report.since(count)?.to_vec(), references, usage })
    }

    /// Checks some statements, and gives the last. That is left unchecked if it is a `.branchtargets`, which may be long.
    ///
    /// `outer` has the rest of each block around `statements`, with the end of the scope that it is in.
    fn statements(
        &mut self,
        statements: &mut Children<'a>,
        outer: &mut Vec<(Children<'a>, u32)>,
        level: Level,
        resolver: &mut Resolver,
    ) -> Option<Node<'a>> {
        let mut count = 0;
        loop {
            let Some(node) = statements.next() else {
                (*statements, self.scope_end) = outer.pop()?;
                continue;
            };
            match node.kind() {
                Kind::Block => {
                    let end = core::mem::replace(&mut self.scope_end, node.span().end);
                    outer.push((core::mem::replace(statements, node.child_cursor()), end));
                    continue;
                }
                Kind::BranchTargets => return Some(node),
                _ => self.flat_statement(Statement::new(node), level, resolver),
            }
            count += 1;
            if count == STATEMENTS_AT_ONCE
                || node.span().len() as usize > STATEMENTS_AT_ONCE * BYTES_PER_EFFORT
            {
                return Some(node);
            }
        }
    }

    fn flat_statement(&mut self, statement: Statement<'a>, level: Level, resolver: &mut Resolver) {
        match statement {
            Statement::Instruction(instruction) => self.instruction(instruction, resolver),
            Statement::Variable(variable) => self.variable_statement(variable, level),
            Statement::Function(prototype) => {
                self.function_header(prototype);
                self.link_function(prototype);
            }
            Statement::Label(_) => {}
            _ if statement.node().is_broken() => {}
            Statement::Loc(loc) => self.loc(loc),
            Statement::CallTargets(list) => self.call_targets(list),
            Statement::CallPrototype(prototype) => self.call_prototype(prototype),
            _ => self.directive(statement.node(), true),
        }
    }

    fn directive(&mut self, node: Node<'a>, is_in_body: bool) {
        let verdict = match node.kind() {
            _ if node.is_broken() => Ok(()),
            Kind::Target => self.target(node),
            Kind::Pragma => Pragma::cast(node).map_or(Ok(()), |pragma| self.pragma(pragma, is_in_body)),
            Kind::Alias => Alias::cast(node).map_or(Ok(()), |alias| self.alias(alias)),
            Kind::File => self.file(node).and(ascii_only(node.child(Field::Path))),
            Kind::LineMarker => ascii_only(Some(node)),
            Kind::SourceSection => self.source_section(node),
            Kind::DwarfLine => self.directive_gate("@@DWARF", node).and(ascii_only(Some(node))),
            Kind::IntermediateLoc => self.directive_gate(".loc_intermediate", node),
            _ => Ok(()),
        };
        self.report_failure(verdict);
    }
}
