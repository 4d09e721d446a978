//! What the panes of one explorer share.

use leptos::{prelude::*, task::spawn_local};
use ptxplore_core::{
    Document, Span,
    syntax::{EditError, Module, Node, NodeId, Noise},
};

use crate::{
    analysis::Analyses,
    later::Unavailable,
    layout::{Layout, Pane, View},
    model::{
        anchor::{Anchor, Shift},
        knowledge::Knowledge,
        lines::Companions,
        tree::Expansion,
        uses::{Uses, trace},
    },
    running::Running,
};

/// The part of the document that the table is limited to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Module(usize),
    Function(Anchor),
}

impl Scope {
    pub fn span(self, document: &Document) -> Option<Span> {
        match self {
            Self::Module(index) => document.modules().nth(index).map(|module| module.span()),
            Self::Function(anchor) => anchor.resolve(document).map(Node::span),
        }
    }
}

/// A hovered or selected node, as the panes compare themselves with it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Focus {
    /// The node and its ancestors, innermost first. Empty if there is no node.
    pub path: Vec<NodeId>,
    pub span: Span,
}

impl Focus {
    fn on(node: Option<Node<'_>>) -> Self {
        node.map_or_else(Self::default, |node| Self {
            path: node.ancestors().map(Node::id).collect(),
            span: node.span(),
        })
    }

    pub fn node(&self) -> Option<NodeId> {
        self.path.first().copied()
    }

    /// The value of `data-linked` or `data-selected` on a row that stands for all of `id`.
    pub fn mark(&self, id: NodeId) -> Option<&'static str> {
        self.path.iter().position(|&step| step == id).map(|depth| if depth == 0 { "exact" } else { "part" })
    }
}

/// The state of one explorer. There is one hovered node and one selected node for all panes.
#[derive(Clone, Copy)]
pub struct Explorer {
    pub document: RwSignal<Document>,
    pub knowledge: StoredValue<Knowledge>,
    pub analyses: Analyses,
    hovered_id: RwSignal<Option<NodeId>>,
    selected_anchor: RwSignal<Option<Anchor>>,
    pub hovered: Memo<Focus>,
    /// The instructions of a hovered source line, in text order.
    pub hovered_group: RwSignal<Vec<NodeId>>,
    pub selected: Memo<Focus>,
    /// Set on every selection, to the pane that made it. The others scroll to it.
    pub selected_in: RwSignal<Option<Pane>>,
    /// Of the selection, if it is a name.
    pub uses: Memo<Uses>,
    /// What is being traced, and the instructions that it is computed from.
    pub trace_start: RwSignal<Option<Anchor>>,
    pub traced: Memo<Vec<NodeId>>,
    /// The selections that jumps have left, for going back.
    pub trail: RwSignal<Vec<Anchor>>,
    /// The figure of the summary that the table is limited to, with its instructions in text order.
    pub picked: RwSignal<Option<(String, Vec<NodeId>)>>,
    pub is_comparing: RwSignal<bool>,
    pub hidden: RwSignal<Vec<Noise>>,
    /// Source files that came with the text.
    pub companions: RwSignal<Companions>,
    pub expansion: RwSignal<Expansion>,
    pub scope: RwSignal<Option<Scope>>,
    /// Counts the texts that have been opened.
    pub opened: RwSignal<u32>,
    pub layout: Layout,
    pub running: Running,
    /// Something that went wrong, shown until dismissed.
    pub notice: RwSignal<Option<String>>,
}

impl Explorer {
    pub fn new(layout: Layout) -> Self {
        let document = RwSignal::new(Document::parse(""));
        let hovered_id = RwSignal::new(None);
        let selected_anchor = RwSignal::new(None::<Anchor>);
        let trace_start = RwSignal::new(None::<Anchor>);
        let knowledge = StoredValue::<Knowledge>::default();
        let analyses = Analyses::new(document, knowledge);
        let selected = Memo::new(move |_| {
            document
                .with(|document| Focus::on(selected_anchor.get().and_then(|anchor| anchor.resolve(document))))
        });
        Self {
            document,
            knowledge,
            analyses,
            hovered_id,
            selected_anchor,
            hovered: Memo::new(move |_| {
                document.with(|document| Focus::on(hovered_id.get().and_then(|id| document.node(id))))
            }),
            selected,
            uses: Memo::new(move |_| {
                document.with(|document| {
                    selected
                        .read()
                        .node()
                        .and_then(|id| document.node(id))
                        .filter(|&node| analyses.is_at_hand(node))
                        .map(|node| Uses::of(node, &knowledge.read_value()))
                        .unwrap_or_default()
                })
            }),
            trace_start,
            traced: Memo::new(move |_| {
                document.with(|document| {
                    trace_start
                        .get()
                        .and_then(|anchor| anchor.resolve(document))
                        .map(|node| trace(node, &knowledge.read_value()))
                        .unwrap_or_default()
                })
            }),
            trail: RwSignal::default(),
            hovered_group: RwSignal::default(),
            picked: RwSignal::default(),
            is_comparing: RwSignal::default(),
            hidden: RwSignal::default(),
            companions: RwSignal::default(),
            selected_in: RwSignal::new(None),
            expansion: RwSignal::default(),
            scope: RwSignal::new(None),
            opened: RwSignal::new(0),
            layout,
            running: Running::default(),
            notice: RwSignal::new(None),
        }
    }

    /// Uses a function that is downloaded on first use, or says that it could not be.
    pub fn once_arrived<T>(
        self,
        download: impl Future<Output = Result<T, Unavailable>> + 'static,
        act: impl FnOnce(T) + 'static,
    ) {
        spawn_local(async move {
            match download.await {
                _ if self.notice.is_disposed() => {}
                Ok(function) => act(function),
                Err(error) => self.notice.set(Some(error.to_string())),
            }
        });
    }

    pub fn hover(self, id: Option<NodeId>) {
        if self.hovered_id.get_untracked() != id {
            self.hovered_id.set(id);
        }
    }

    pub fn select(self, id: Option<NodeId>, pane: Pane) {
        let document = self.document.read_untracked();
        let node = id.and_then(|id| document.node(id));
        if let Some(node) = node.filter(|_| pane != Pane::Tree) {
            self.expansion.write().reveal(node);
        }
        self.selected_anchor.set(node.map(Anchor::of));
        self.selected_in.set(Some(pane));
    }

    /// Brings the code into view in every pane, past the compiler's preamble.
    pub fn select_first_instruction(self) {
        let first = self.document.read_untracked().instructions().next().map(|first| first.node().id());
        self.select(first, Pane::Details);
    }

    pub fn hover_all(self, instructions: &[NodeId]) {
        if self.hovered_group.try_with_untracked(|group| group != instructions) == Some(true) {
            self.hovered_group.set(instructions.to_vec());
        }
    }

    /// The function that holds the selection. A selection outside any leaves the last one.
    pub fn current_function(self) -> Memo<Option<NodeId>> {
        Memo::new(move |before: Option<&Option<NodeId>>| {
            let (document, knowledge) = (self.document.read(), self.knowledge.read_value());
            let recent = [self.selected.read().path.last().copied(), before.copied().flatten()];
            let mut items = recent
                .into_iter()
                .filter_map(|id| document.node(id?))
                .chain(document.modules().flat_map(Module::nodes));
            items.find(|&item| knowledge.flow(item).is_some()).map(Node::id)
        })
    }

    /// Selects a node elsewhere, remembering the way back.
    pub fn jump(self, id: NodeId) {
        self.trail.write().extend(self.selected_anchor.get_untracked());
        self.select(Some(id), Pane::Details);
    }

    pub fn go_back(self) {
        let anchor = self.trail.write().pop();
        let id = anchor.and_then(|anchor| anchor.resolve(&self.document.read_untracked()).map(Node::id));
        self.select(id, Pane::Details);
    }

    pub fn is_traced(self, instruction: NodeId) -> bool {
        self.traced.read().binary_search(&instruction).is_ok()
    }

    /// Limits the table to the instructions behind a figure.
    pub fn pick(self, figure: String, mut instructions: Vec<NodeId>) {
        instructions.sort_unstable();
        self.picked.set(Some((figure, instructions)));
        self.layout.show(View::Table);
    }

    /// Drops all that names nodes by their ids, which no change of the text leaves true.
    fn forget_node_ids(self) {
        self.knowledge.read_value().forget_analyses();
        self.running.stop();
        self.hover(None);
        self.hover_all(&[]);
        self.picked.maybe_update(|picked| picked.take().is_some());
    }

    /// Puts another parse in the place of the document.
    pub fn replace(self, document: Document) {
        self.forget_node_ids();
        self.document.set(document);
    }

    pub fn open(self, document: Document) {
        self.selected_anchor.set(None);
        self.selected_in.set(None);
        self.expansion.set(Expansion::default());
        self.scope.set(None);
        self.trace_start.set(None);
        self.trail.set(Vec::new());
        self.running.breakpoints.set(Vec::new());
        self.replace(document);
        *self.opened.write() += 1;
    }

    /// Edits the text, and moves everything that is anchored in it.
    pub fn edit(self, removed: Span, replacement: &str) -> Result<(), EditError> {
        self.document.write().edit(removed, replacement)?;
        let shift = Shift { removed, inserted: replacement.len() as u32 };
        self.forget_node_ids();
        self.trace_start.update(|start| *start = start.and_then(|anchor| anchor.shifted(shift)));
        self.trail.update(|trail| *trail = trail.iter().filter_map(|anchor| anchor.shifted(shift)).collect());
        self.selected_anchor.update(|selected| *selected = selected.and_then(|anchor| anchor.shifted(shift)));
        self.expansion.write().follow(shift);
        self.running.follow(shift);
        self.scope.update(|scope| {
            if let Some(Scope::Function(anchor)) = *scope {
                *scope = anchor.shifted(shift).map(Scope::Function);
            }
            scope.take_if(|scope| scope.span(&self.document.read_untracked()).is_none());
        });
        Ok(())
    }
}
