//! What the checker remembers between the items of a module.

use super::{debug::DebugInfo, names::Undeclared, passed::PassedInstructions, usage::Usages};
use crate::{
    Span,
    isa::{Architecture, gate::Platform},
    model::NameMap,
    syntax::{Field, Kind, Module, Node, NodeId, Version},
};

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
    pub undeclared: Undeclared,
    pub header: Header,
    /// For each function so far, wherever it is declared: its definition or `.alias`, or else its first prototype.
    pub functions: NameMap<NodeId>,
    pub debug: DebugInfo,
    pub passed: PassedInstructions,
    pub usages: Usages,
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
            undeclared: Undeclared::default(),
            header: Header::default(),
            functions: NameMap::default(),
            debug: DebugInfo::default(),
            passed: PassedInstructions::default(),
            usages: Usages::default(),
            has_broken_item: false,
        }
    }

    /// Whether the module may use what this library has never heard of.
    pub fn is_newer(&self) -> bool {
        self.platform.version.is_some_and(|version| version > Version::LATEST)
    }
}

/// What the header has said so far.
#[derive(Debug, Default)]
pub(super) struct Header {
    /// The item before this one, wrappers and the like aside.
    pub previous: Option<(Kind, Span)>,
    pub first_target: Option<Span>,
    pub address_size: Option<Span>,
    /// One directive out of place displaces the others, which are not reported.
    pub is_out_of_order: bool,
    pub texture_mode: Option<Span>,
    /// The `debug` option.
    pub debug: Option<Span>,
}
