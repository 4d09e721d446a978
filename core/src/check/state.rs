//! What the checker remembers between the items of a module.

use alloc::{collections::BTreeMap, vec::Vec};

use hashbrown::{HashMap, HashSet};

use super::precedents::Precedents;
use crate::{
    Span,
    isa::{Architecture, gate::Platform},
    scope::{Scopes, Symbol},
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

/// A module's functions, which share one set of names wherever they are declared.
#[derive(Debug, Default)]
pub(super) struct Functions {
    /// For each name, its definition or `.alias`, or else its first prototype.
    pub known: Scopes,
    /// The prototypes inside the current item, which stay visible after it.
    pub nested: Vec<Symbol>,
}

/// What the debugging directives have declared and used so far. Most may be used before they are declared.
#[derive(Debug, Default)]
pub(super) struct DebugInfo {
    pub files: HashMap<u64, Span>,
    /// The file numbers that source sections name.
    pub source_files: Vec<(u64, Span)>,
    pub places: Places,
    pub section_labels: Scopes,
    /// The first use of each label after `function_name`.
    pub function_names: Scopes,
    pub has_section: bool,
}

/// The file, line and column of every `.loc`, in a table for each run of lines, since one large table stalls as it grows.
#[derive(Debug, Default)]
pub(super) struct Places(BTreeMap<u64, HashSet<[u64; 3]>>);

impl Places {
    const LINES_PER_TABLE: u64 = 8192;

    pub fn insert(&mut self, place: [u64; 3]) {
        self.0.entry(place[1] / Self::LINES_PER_TABLE).or_default().insert(place);
    }

    pub fn contains(&self, place: &[u64; 3]) -> bool {
        self.0.get(&(place[1] / Self::LINES_PER_TABLE)).is_some_and(|table| table.contains(place))
    }
}
