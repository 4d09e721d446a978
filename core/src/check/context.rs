//! What every check can see, and where it reports.

use alloc::{boxed::Box, format, string::String, vec::Vec};
use core::cell::Cell;

use super::{
    debug::DebugInfo,
    header::Header,
    linkage::Functions,
    precedents::Precedents,
    symbols::{Scopes, Symbol},
};
use crate::{
    Code, Diagnostic, Severity,
    diagnostic::Report,
    isa::{Architecture, gate::Platform, layout::Part},
    syntax::{Field, Kind, Module, Node, NodeId, Version},
};

/// The first mistake in an operand, or in some other small part.
pub(super) type Verdict<T = ()> = Result<T, Box<Diagnostic>>;

/// The verdict that `node` is a mistake.
pub(super) fn refuse<T>(code: Code, node: Node<'_>, message: impl Into<String>) -> Verdict<T> {
    Err(Box::new(Diagnostic::error(code, node.span(), message)))
}

/// What is carried from one item of a module to the next. It borrows nothing.
#[derive(Debug)]
pub(super) struct ModuleState {
    pub items_done: usize,
    pub platform: Platform,
    pub is_snippet: bool,
    /// The number after `.version`.
    pub version_node: Option<NodeId>,
    /// The architecture after `.target`.
    pub target_node: Option<NodeId>,
    pub scopes: Scopes,
    pub header: Header,
    pub functions: Functions,
    pub debug: DebugInfo,
    pub precedents: Precedents,
    /// Whether a syntax error spoilt an item, which may be the very thing that seems to be missing.
    pub has_broken_item: bool,
}

impl ModuleState {
    pub fn new(module: Module<'_>) -> Self {
        let words = |kind| {
            module.directive(kind).into_iter().flat_map(|directive| directive.children_in(Field::Value))
        };
        Self {
            items_done: 0,
            platform: Platform::of(module),
            is_snippet: module.is_snippet(),
            version_node: words(Kind::Version).next().map(Node::id),
            target_node: words(Kind::Target)
                .find(|word| Architecture::from_name(word.text()).is_some())
                .map(Node::id),
            scopes: Scopes::default(),
            header: Header::default(),
            functions: Functions::default(),
            debug: DebugInfo::default(),
            precedents: Precedents::default(),
            has_broken_item: false,
        }
    }

    /// Whether the module may use what this library has never heard of.
    pub fn is_newer(&self) -> bool {
        self.platform.version.is_some_and(|version| version > Version::LATEST)
    }
}

pub(super) struct Context<'a, 's> {
    pub module: Module<'a>,
    pub text: &'a str,
    pub state: &'s mut ModuleState,
    /// Working memory for the operands of one instruction.
    pub parts: Vec<Part<'a>>,
    /// Set when a check passes over an undeclared name, so that the instruction reports it.
    pub met_undeclared: Cell<bool>,
    report: &'s mut Report,
}

impl<'a, 's> Context<'a, 's> {
    pub fn new(module: Module<'a>, state: &'s mut ModuleState, report: &'s mut Report) -> Self {
        Self {
            module,
            text: module.document().text(),
            state,
            parts: Vec::new(),
            met_undeclared: Cell::new(false),
            report,
        }
    }

    pub fn lookup(&self, name: &str) -> Option<&Symbol> {
        self.state.scopes.lookup(self.text, name)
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
