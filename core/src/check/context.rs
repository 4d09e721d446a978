//! What every check can see, and where it reports.

use alloc::{boxed::Box, format, string::String, vec::Vec};
use core::cell::Cell;

use super::state::ModuleState;
use crate::{
    Code, Diagnostic, Severity,
    diagnostic::DiagnosticList,
    isa::operand_match::OperandPart,
    model::Names,
    syntax::{Module, Node, NodeId, Version},
};

/// The first mistake in an operand, or in some other small part.
pub(super) type Verdict<T = ()> = Result<T, Box<Diagnostic>>;

/// The verdict that `node` is a mistake.
pub(super) fn refuse<T>(code: Code, node: Node<'_>, message: impl Into<String>) -> Verdict<T> {
    Err(Box::new(Diagnostic::error(code, node.span(), message)))
}

pub(super) struct Context<'a, 's> {
    pub module: Module<'a>,
    pub text: &'a str,
    pub state: &'s mut ModuleState,
    /// Those of the item that is being checked.
    pub names: Names<'a>,
    /// The offset at which the innermost scope ends.
    pub scope_end: u32,
    /// Working memory for the operands of one instruction.
    pub parts: Vec<OperandPart<'a>>,
    /// Set when a check passes over an undeclared name, so that the instruction reports it.
    pub met_undeclared: Cell<bool>,
    pub report: &'s mut DiagnosticList,
}

impl<'a, 's> Context<'a, 's> {
    pub fn new(module: Module<'a>, state: &'s mut ModuleState, report: &'s mut DiagnosticList) -> Self {
        Self {
            module,
            text: module.document().text(),
            state,
            names: Names::outside_functions(module),
            scope_end: u32::MAX,
            parts: Vec::new(),
            met_undeclared: Cell::new(false),
            report,
        }
    }

    pub fn node(&self, id: NodeId) -> Option<Node<'a>> {
        self.module.document().node(id)
    }

    /// Whether further diagnostics are only counted, so that their wording is not worth working out.
    pub fn is_report_full(&self) -> bool {
        self.report.is_full()
    }

    pub fn report_failure(&mut self, verdict: Verdict) {
        if let Err(diagnostic) = verdict {
            self.report(*diagnostic);
        }
    }

    pub fn report(&mut self, mut diagnostic: Diagnostic) {
        let may_be_new = matches!(
            diagnostic.code,
            Code::UnknownInstruction
                | Code::BadModifier
                | Code::MissingModifier
                | Code::OperandCount
                | Code::UnknownWord
                | Code::NeedsTarget
        );
        if may_be_new && self.state.is_newer() {
            diagnostic.severity = Severity::Warning;
            diagnostic.help = Some(format!("it may be new since PTX {}", Version::LATEST));
        }
        self.report.push(diagnostic);
    }
}
