//! The syntax tree pane.

use leptos::{
    attr::custom::custom_attribute,
    ev::{KeyboardEvent, MouseEvent},
    html,
    prelude::*,
};
use ptxplore_core::syntax::NodeId;

use crate::{
    editor::EditorHandle,
    files::download,
    layout::{Pane, View},
    lazy::lazy,
    model::{
        markup::Markup,
        tree::{Caption, Row, Subject},
    },
    session::Session,
    state::{Explorer, Focus},
    widgets::{
        code::{fill, node_under},
        tabs::Tabs,
        unsubscribe::{unsubscribing, unsubscribing_memo},
        virtual_list::{Viewport, VirtualList, Visible},
    },
};

/// Rows that lie deeper are indented no further.
const DEEPEST_INDENT: u16 = 16;

#[derive(Clone, Copy)]
struct Tree {
    explorer: Explorer,
    rows: Memo<Vec<Row>>,
    viewport: Viewport,
    /// A module's row is no node, so it holds the keyboard's place without being the selection.
    active_module: RwSignal<Option<usize>>,
    active: Memo<Option<usize>>,
}

impl Tree {
    fn new(explorer: Explorer) -> Self {
        let rows = Memo::new(move |_| {
            explorer.expansion.read().rows(&explorer.document.read(), &explorer.hidden.read())
        });
        let active_module = RwSignal::new(None);
        let active = Memo::new(move |_| {
            let (rows, selected) = (rows.read(), explorer.selected.read());
            let subjects = selected
                .path
                .iter()
                .copied()
                .map(Subject::Node)
                .chain(active_module.get().map(Subject::Module));
            subjects.into_iter().find_map(|subject| rows.iter().position(|row| row.subject == subject))
        });
        Self { explorer, rows, viewport: Viewport::new(move || rows.read().len()), active_module, active }
    }

    fn row(self, index: usize) -> Option<Row> {
        self.rows.read_untracked().get(index).copied()
    }

    fn activate(self, index: usize) {
        let Some(row) = self.row(index) else { return };
        self.active_module.set(if let Subject::Module(module) = row.subject { Some(module) } else { None });
        self.explorer.select(node_of(row), Pane::Tree);
        self.viewport.reveal(index);
    }

    fn set_open(self, row: Row, is_open: bool) {
        if row.is_open.is_some() {
            self.explorer.expansion.write().set(
                &self.explorer.document.read_untracked(),
                row.subject,
                is_open,
            );
        }
    }

    fn toggle(self, row: Row) {
        self.set_open(row, row.is_open == Some(false));
    }

    /// Acts on a key, and tells whether it meant anything.
    fn press(self, key: &str, editor: EditorHandle) -> bool {
        let active = self.active.get_untracked();
        if let Some(next) = self.viewport.row_after_key(key, active) {
            self.activate(next);
            return true;
        }
        let Some((index, row)) = active.and_then(|index| Some((index, self.row(index)?))) else {
            return false;
        };
        match (key, row.is_open) {
            ("ArrowRight", Some(false)) | ("ArrowLeft", Some(true)) | (" ", _) | ("Enter", Some(_)) => {
                self.toggle(row)
            }
            ("ArrowRight", Some(true)) => self.activate(index + 1),
            ("ArrowLeft", _) => {
                let parent =
                    self.rows.read_untracked()[..index].iter().rposition(|other| other.depth < row.depth);
                parent.into_iter().for_each(|parent| self.activate(parent));
            }
            ("Enter", None) => editor.go_to(self.explorer.selected.read_untracked().span.start),
            _ => return false,
        }
        true
    }
}

lazy!(export, json_export: fn(Session) = |session| {
    download(session, "json", |out, document| Ok(serde_json::to_writer(out, document)?));
});

fn node_of(row: Row) -> Option<NodeId> {
    if let Subject::Node(id) = row.subject { Some(id) } else { None }
}

#[component]
pub fn TreePane() -> impl IntoView {
    let (explorer, session, editor) =
        (expect_context::<Explorer>(), expect_context::<Session>(), expect_context::<EditorHandle>());
    let tree = Tree::new(explorer);
    // One effect, so that a link's selection wins over the return to the top.
    Effect::new(move |before: Option<u32>| {
        let opened = explorer.opened.get();
        let is_elsewhere = explorer.selected_in.get().is_some_and(|pane| pane != Pane::Tree);
        if is_elsewhere {
            tree.active_module.set(None);
        }
        let row = tree.active.get_untracked().filter(|_| is_elsewhere);
        row.or((before != Some(opened)).then_some(0)).inspect(|&row| tree.viewport.reveal(row));
        opened
    });
    let on_key = move |event: KeyboardEvent| {
        if !event.alt_key() && tree.press(&event.key(), editor) {
            event.prevent_default();
        }
    };
    let export =
        move |_| session.explorer.downloads.once_arrived(json_export(), move |export| export(session));
    let is_empty = move || tree.rows.read().is_empty();
    view! {
        <section class="pane tree" aria-label="Tree" hidden=move || !explorer.layout.is_chosen(View::Tree)>
            <div class="pane-bar">
                <Tabs pane=Pane::Tree />
                <button class="export" aria-label="Export the tree as JSON" on:click=export>"JSON"</button>
            </div>
            <VirtualList
                viewport=tree.viewport
                row=move |index| tree_row(tree, index)
                preview=move |visible| preview(tree, visible)
                attr:role="tree"
                attr:aria-label="Syntax tree"
                attr:tabindex="0"
                attr:aria-activedescendant=move || tree.active.get().map(|index| format!("tree-row-{index}"))
                on:keydown=on_key
                on:mouseleave=move |_| explorer.hover(None)
            />
            {move || is_empty().then(|| view! { <p class="empty">"Paste PTX into the source pane to see its structure here."</p> })}
        </section>
    }
}

fn preview(Tree { explorer, rows, active, .. }: Tree, visible: Visible) -> Markup {
    let (document, queries, mut markup) =
        (explorer.document.read(), explorer.queries.read_value(), Markup::default());
    let (rows, active) = (rows.read(), active.get());
    let word = |is_so| if is_so { "true" } else { "false" };
    for (index, row) in visible.rows.filter_map(|index| Some((index, rows.get(index)?))) {
        let attributes = [
            ("class", "row"),
            ("aria-expanded", row.is_open.map_or("", word)),
            ("aria-selected", word(active == Some(index))),
        ];
        markup.element("div", &attributes, |markup| {
            // The Content-Security-Policy allows no style in HTML.
            (0..row.depth.min(DEEPEST_INDENT)).for_each(|_| markup.span("indent", ""));
            markup.span("twisty", "");
            if let Some(caption) = Caption::of(&document, &queries, row.subject) {
                caption.write(markup);
            }
        });
    }
    markup
}

fn tree_row(tree: Tree, index: usize) -> AnyView {
    let explorer = tree.explorer;
    let row = unsubscribing_memo(move |_| tree.rows.read().get(index).copied());
    let id = move || row.get().and_then(node_of);
    let caption = unsubscribing_memo(move |_| {
        let (document, queries) = (explorer.document.read(), explorer.queries.read_value());
        let mut markup = Markup::default();
        if let Some(caption) = row.get().and_then(|row| Caption::of(&document, &queries, row.subject)) {
            caption.write(&mut markup);
        }
        markup
    });
    let depth = Memo::new(move |_| row.get().map(|row| row.depth));
    let element = NodeRef::<html::Span>::new();
    fill(explorer, Signal::derive(move || element.get().map(Into::into)), caption, Signal::derive(id));
    // An open row leaves the marking of a part to that part's own row.
    let mark = move |focus: Memo<Focus>| {
        unsubscribing(move || {
            focus
                .read()
                .mark(id()?)
                .filter(|&mark| mark == "exact" || row.get().is_some_and(|row| row.is_open != Some(true)))
        })
    };
    let toggle = move |event: MouseEvent| {
        event.stop_propagation();
        row.get().into_iter().for_each(|row| tree.toggle(row));
    };
    view! {
        <div
            class="row"
            role="treeitem"
            id=format!("tree-row-{index}")
            prop:style=move || depth.get().map(|depth| format!("--depth: {}", depth.min(DEEPEST_INDENT)))
            {..custom_attribute("aria-level", move || depth.get().map(|depth| depth + 1))}
            aria-expanded=move || row.get()?.is_open.map(|is_open| is_open.to_string())
            aria-selected=unsubscribing(move || (tree.active.get() == Some(index)).to_string())
            data-linked=mark(explorer.hovered)
            data-dimmed=unsubscribing(move || id().is_some_and(|id| explorer.is_dimmed(id)))
            on:mouseover=move |event| explorer.hover(node_under(&event, caption).or_else(id))
            on:click=move |_| tree.activate(index)
            on:dblclick=toggle
        >
            <span class="twisty" on:click=toggle on:dblclick=|event: MouseEvent| event.stop_propagation()></span>
            <span class="caption" node_ref=element></span>
        </div>
    }
    .into_any()
}
