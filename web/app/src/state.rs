//! What the panes of one explorer share.
//!
//! Whatever here outlives an edit is an [`Anchor`]. Ids are derived from anchors, since an edit may end any of them.

use std::sync::Arc;

use leptos::prelude::*;
use ptxplore_core::{
    Analysis, Document, Span,
    syntax::{Kind, Module, Node, NodeId, Noise, ast::Function},
};
use ptxplore_web::{
    anchor::{Anchor, OffsetMap},
    workspace::{Attachments, LaunchTarget, Setup},
};

use crate::{
    jobs::Jobs,
    json,
    layout::{Layout, Pane, View},
    lazy::{Downloads, OnDemand},
    model::{
        queries::Queries,
        searches::{self, Searches},
        tree::Expansion,
        uses::Uses,
        values::value_tools,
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
    /// What tells it from the others, and stays the same through an edit.
    pub fn name(self, document: &Document) -> Option<String> {
        match self {
            Self::Module(index) => Some(index.to_string()),
            Self::Function(anchor) => Some(Function::cast(anchor.resolve(document)?)?.name().into()),
        }
    }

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

/// A role of the anatomy, as the other panes know it.
#[derive(Clone, Debug, PartialEq)]
pub struct ChosenRole {
    pub label: String,
    pub warps: Vec<usize>,
    /// The first and last instruction of each stretch that its warps never get to, in text order.
    pub others: Vec<[NodeId; 2]>,
}

/// A kernel with the count of edits, since a run also depends on the text outside its kernel.
pub type KernelVersion = (NodeId, u32);

/// The state of one explorer. There is one hovered node and one selected node for all panes.
#[derive(Clone, Copy)]
pub struct Explorer {
    /// The text, with all that is known of it. Only jobs keep a copy of the pointer, and an edit ends them first.
    pub document: RwSignal<Arc<Analysis>>,
    /// With the text, these two are the workspace. The session changes them.
    pub setup: RwSignal<Setup>,
    pub attachments: RwSignal<Attachments>,
    pub queries: StoredValue<Queries>,
    pub jobs: Jobs,
    pub downloads: Downloads,
    pub searches: OnDemand<Searches>,
    hovered_id: RwSignal<Option<NodeId>>,
    selected_anchor: RwSignal<Option<Anchor>>,
    pub hovered: Memo<Focus>,
    /// The instructions of a hovered source line, in text order.
    pub hovered_group: RwSignal<Vec<NodeId>>,
    pub selected: Memo<Focus>,
    /// Set on every selection, to the pane that made it. The others scroll to it.
    pub selected_in: RwSignal<Option<Pane>>,
    /// The last function, and the last kernel, in which the user has selected something.
    visited: [RwSignal<Option<Anchor>>; 2],
    /// What the picker names, and the views of one function show. It may be the bare statements of a snippet.
    pub function: Memo<Option<NodeId>>,
    /// What Run runs: that function if it is a kernel.
    pub kernel: Memo<Option<NodeId>>,
    /// Of the selection, if it is a name.
    pub uses: Memo<Arc<Uses>>,
    /// What is being traced, and the instructions that it is computed from, once they are known.
    pub trace_start: RwSignal<Option<Anchor>>,
    pub traced: Memo<Option<Arc<Vec<NodeId>>>>,
    /// Set if the function is too large to trace. `traced` is then empty.
    pub is_trace_unknown: Memo<bool>,
    /// In text order.
    pub breakpoints: Memo<Vec<NodeId>>,
    /// The selections that jumps have left, for going back.
    pub trail: RwSignal<Vec<Anchor>>,
    /// The words that the table is filtered by.
    pub filter: RwSignal<String>,
    pub scope: RwSignal<Option<Scope>>,
    /// The figure of the summary that the table is limited to, with its instructions in text order.
    pub picked: RwSignal<Option<(String, Vec<Anchor>)>>,
    /// The role whose code stands out.
    pub role: RwSignal<Option<ChosenRole>>,
    pub hidden: RwSignal<Vec<Noise>>,
    pub expansion: RwSignal<Expansion>,
    /// Counts the changes to the text. An id may outlive one, so it does not tell that the text is the same.
    pub edits: RwSignal<u32>,
    /// Counts the texts that have been opened.
    pub opened: RwSignal<u32>,
    pub layout: Layout,
    pub running: Running,
    /// Something that went wrong, shown until dismissed.
    pub notice: RwSignal<Option<String>>,
}

/// The functions that have a body.
pub fn definitions(document: &Document) -> impl Iterator<Item = Function<'_>> {
    document.modules().flat_map(Module::functions).filter(|function| function.body().is_some())
}

pub fn has_code(item: Node<'_>) -> bool {
    item.kind() == Kind::Fragment || Function::cast(item).is_some_and(|function| function.body().is_some())
}

fn is_kernel(item: Node<'_>) -> bool {
    has_code(item) && Function::cast(item).is_some_and(Function::is_entry)
}

/// What each of [`Explorer::visited`] takes.
const VISITABLE: [fn(Node<'_>) -> bool; 2] = [has_code, is_kernel];

impl Explorer {
    pub fn new(layout: Layout) -> Self {
        let document = RwSignal::new(Arc::new(Analysis::new(Document::parse(""))));
        let (hovered_id, setup) = (RwSignal::new(None), RwSignal::<Setup>::default());
        let [selected_anchor, trace_start] = [(); 2].map(|()| RwSignal::new(None::<Anchor>));
        let jobs = Jobs::new(document);
        let downloads = Downloads::default();
        let launches = Memo::new(move |_| setup.read().launches.as_slice().into());
        let queries = StoredValue::new(Queries::new(jobs, downloads.on_demand(value_tools), launches));
        let selected = Memo::new(move |_| {
            document
                .with(|document| Focus::on(selected_anchor.get().and_then(|anchor| anchor.resolve(document))))
        });
        let visited = [(); 2].map(|()| RwSignal::new(None::<Anchor>));
        let [function, kernel] = [0, 1].map(|index| {
            Memo::new(move |_| {
                let document = document.read();
                let last = visited[index].get().and_then(|anchor| anchor.resolve(&document));
                let items = || document.modules().flat_map(Module::nodes);
                let mut likeliest =
                    last.into_iter().chain(items().filter(|&item| is_kernel(item))).chain(items());
                likeliest.find(|&item| VISITABLE[index](item)).map(Node::id)
            })
        });
        let searches = downloads.on_demand(searches::searches);
        let uses = jobs.memo(move || {
            let document = document.read();
            // A text opens with an instruction selected, which is no reason to download anything.
            let node =
                document.node(selected.read().node()?).filter(|node| node.kind() != Kind::Instruction)?;
            (searches.get()?.uses)(node, &queries.read_value())
        });
        let trace = jobs.memo(move || {
            let start = trace_start.get()?;
            (searches.get()?.trace)(start.resolve(&document.read())?, &queries.read_value())
        });
        Self {
            document,
            setup,
            attachments: RwSignal::default(),
            queries,
            jobs,
            downloads,
            searches,
            hovered_id,
            selected_anchor,
            hovered: Memo::new(move |_| {
                document.with(|document| Focus::on(hovered_id.get().and_then(|id| document.node(id))))
            }),
            selected,
            visited,
            function,
            kernel,
            uses: Memo::new(move |_| uses.get().unwrap_or_default()),
            trace_start,
            traced: Memo::new(move |_| Some(Option::clone(&*trace.get()?).unwrap_or_default())),
            is_trace_unknown: Memo::new(move |_| trace.get().is_some_and(|trace| trace.is_none())),
            breakpoints: Memo::new(move |_| {
                let (document, setup) = (document.read(), setup.read());
                let resolve = |&offset| Anchor::instruction_at(offset).resolve(&document).map(Node::id);
                setup.breakpoints.iter().filter_map(resolve).collect()
            }),
            trail: RwSignal::default(),
            hovered_group: RwSignal::default(),
            filter: RwSignal::default(),
            picked: RwSignal::default(),
            role: RwSignal::default(),
            hidden: RwSignal::default(),
            selected_in: RwSignal::new(None),
            expansion: RwSignal::default(),
            scope: RwSignal::new(None),
            edits: RwSignal::new(0),
            opened: RwSignal::new(0),
            layout,
            running: Running::default(),
            notice: RwSignal::new(None),
        }
    }

    pub fn kernel_version(self) -> Option<KernelVersion> {
        Some((self.kernel.get()?, self.edits.get()))
    }

    pub fn hover(self, id: Option<NodeId>) {
        if self.hovered_id.get_untracked() != id {
            self.hovered_id.set(id);
        }
    }

    pub fn hover_all(self, instructions: &[NodeId]) {
        if self.hovered_group.try_with_untracked(|group| group != instructions) == Some(true) {
            self.hovered_group.set(instructions.to_vec());
        }
    }

    pub fn select(self, id: Option<NodeId>, pane: Pane) {
        self.select_in_passing(id, pane);
        let document = self.document.read_untracked();
        id.and_then(|id| document.node(id)).inspect(|node| self.visit(node.item()));
    }

    /// Selects, and leaves the current function as it is. A paste may put the caret in one that the user never chose.
    pub fn select_in_passing(self, id: Option<NodeId>, pane: Pane) {
        let document = self.document.read_untracked();
        let node = id.and_then(|id| document.node(id));
        if let Some(node) = node.filter(|_| pane != Pane::Tree) {
            self.expansion.write().reveal(node);
        }
        self.layout.is_as_shared.set_value(false);
        self.selected_anchor.set(node.map(Anchor::of));
        self.selected_in.set(Some(pane));
    }

    /// Makes an item the current function and kernel, as far as it is one.
    pub fn visit(self, item: Node<'_>) {
        if has_code(item) && self.function.get_untracked() != Some(item.id()) {
            self.role.maybe_update(|role| role.take().is_some());
        }
        for (visited, _) in self.visited.into_iter().zip(VISITABLE).filter(|(_, takes)| takes(item)) {
            let anchor = Some(Anchor::of(item));
            visited.maybe_update(|visited| std::mem::replace(visited, anchor) != anchor);
        }
    }

    /// Visits the function of a name, and tells whether there is one.
    pub fn visit_named(self, name: &str) -> bool {
        let document = self.document.read_untracked();
        let found = definitions(&document).find(|function| function.name() == name);
        found.inspect(|function| self.visit(function.node())).is_some()
    }

    /// Makes the kernel of the latest launch the current one.
    fn turn_to_launch(self) {
        let target = self.setup.read_untracked().launches.last().and_then(|launch| json::parse(launch));
        target.map(|LaunchTarget { kernel }| self.visit_named(&kernel));
    }

    /// Brings the code into view in every pane, past the compiler's preamble.
    pub fn select_first_instruction(self) {
        let document = self.document.read_untracked();
        let function = self.function.get_untracked().and_then(|id| document.node(id));
        let first = function.and_then(|function| function.instructions().next());
        self.select(first.map(|first| first.node().id()), Pane::Details);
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
        self.traced.read().as_ref().is_some_and(|traced| traced.binary_search(&instruction).is_ok())
    }

    /// Whether a node is in code that the chosen role never runs.
    pub fn is_dimmed(self, id: NodeId) -> bool {
        self.role.read().as_ref().is_some_and(|role| {
            let document = self.document.read_untracked();
            let id = document
                .node(id)
                .and_then(|it| it.ancestors().find(|it| it.kind() == Kind::Instruction))
                .map_or(id, Node::id);
            role.others.get(role.others.partition_point(|it| it[1] < id)).is_some_and(|it| it[0] <= id)
        })
    }

    /// The offsets of the breakpoints, with one set or cleared on the instruction around a node.
    pub fn breakpoints_toggled(self, id: NodeId) -> Option<Vec<u32>> {
        let (document, mut breakpoints) = (self.document.read_untracked(), self.breakpoints.get_untracked());
        let instruction = document.node(id)?.ancestors().find(|node| node.kind() == Kind::Instruction)?.id();
        breakpoints.dedup();
        match breakpoints.binary_search(&instruction) {
            Ok(index) => _ = breakpoints.remove(index),
            Err(index) => breakpoints.insert(index, instruction),
        }
        Some(breakpoints.into_iter().filter_map(|id| Some(Anchor::of(document.node(id)?).offset())).collect())
    }

    /// Shows the table with just the rows that some words, or else a figure's instructions, let through.
    pub fn list(self, filter: &str, figure: Option<(String, &[NodeId])>) {
        let document = self.document.read_untracked();
        self.picked.set(figure.map(|(name, instructions)| {
            let mut anchors: Vec<_> =
                instructions.iter().filter_map(|&id| document.node(id)).map(Anchor::of).collect();
            tiny_sort::stable::sort(&mut anchors);
            (name, anchors)
        }));
        self.filter.set(filter.into());
        self.scope.set(None);
        self.layout.show(View::Table);
    }

    /// Changes the document, and first ends all work on it.
    fn change_document(self, change: impl FnOnce(&mut Analysis)) {
        self.jobs.clear();
        self.queries.read_value().profiles.maybe_update(|profiles| profiles.take().is_some());
        self.running.stop();
        self.role.maybe_update(|role| role.take().is_some());
        self.running.commands.maybe_update(|commands| !std::mem::take(commands).is_empty());
        self.hover(None);
        self.hover_all(&[]);
        *self.edits.write() += 1;
        change(Arc::get_mut(&mut self.document.write()).expect("only jobs share the document"));
    }

    /// Puts another parse in the place of the document.
    pub fn replace(self, document: Document) {
        self.change_document(|old| old.replace(document));
    }

    /// Shows another workspace. If it is the last one built again, the current function and the filter stay.
    pub fn open(self, document: Document, (setup, attachments): (Setup, Attachments), is_rebuilt: bool) {
        let name =
            self.function.get_untracked().filter(|_| is_rebuilt).and_then(|id| {
                Some(Function::cast(self.document.read_untracked().node(id)?)?.name().to_owned())
            });
        for anchor in [self.selected_anchor, self.trace_start].into_iter().chain(self.visited) {
            anchor.set(None);
        }
        self.selected_in.set(None);
        self.expansion.set(Expansion::default());
        self.scope.set(None);
        self.picked.set(None);
        self.trail.set(Vec::new());
        if !is_rebuilt {
            self.filter.set(String::new());
        }
        self.setup.set(setup);
        self.attachments.set(attachments);
        self.replace(document);
        if !name.is_some_and(|name| self.visit_named(&name)) {
            self.turn_to_launch();
        }
        *self.opened.write() += 1;
    }

    /// Edits the text, and moves everything that is anchored in it by the `changes` that make up the edit.
    ///
    /// [`Document::check_edit`] must have passed it.
    pub fn edit<'a>(self, removed: Span, inserted: &str, changes: impl Iterator<Item = (Span, &'a str)>) {
        let changes: Vec<_> = changes.collect();
        self.document.with_untracked(|document| {
            // The function that is shown stays, even if it was only the first and another is put before it.
            for (visited, shown) in self.visited.into_iter().zip([self.function, self.kernel]) {
                let shown = shown.get_untracked().and_then(|id| document.node(id)).map(Anchor::of);
                visited.update_untracked(|visited| *visited = visited.or(shown));
            }
            self.follow(&OffsetMap::new(document.text(), changes));
        });
        self.change_document(|document| document.edit(removed, inserted).expect("the edit was checked"));
        let document = self.document.read_untracked();
        self.scope.maybe_update(|scope| scope.take_if(|scope| scope.span(&document).is_none()).is_some());
    }

    fn follow(self, shift: &OffsetMap<'_>) {
        let follow_all = |anchors: &mut Vec<Anchor>| {
            *anchors = anchors.iter().filter_map(|anchor| anchor.shifted(shift)).collect();
        };
        for anchor in [self.selected_anchor, self.trace_start].into_iter().chain(self.visited) {
            anchor.update(|anchor| *anchor = anchor.and_then(|anchor| anchor.shifted(shift)));
        }
        self.trail.update(follow_all);
        self.picked.maybe_update(|picked| picked.as_mut().map(|(_, anchors)| follow_all(anchors)).is_some());
        self.expansion.write().follow(shift);
        self.setup.maybe_update(|Setup { breakpoints, .. }| {
            let before = std::mem::take(breakpoints);
            breakpoints.extend(before.iter().filter_map(|&offset| shift.apply(offset)));
            *breakpoints != before
        });
        if let Some(Scope::Function(anchor)) = self.scope.get_untracked() {
            self.scope.set(anchor.shifted(shift).map(Scope::Function));
        }
    }
}
