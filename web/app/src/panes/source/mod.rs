//! The source pane: CodeMirror, and the effects that keep it in step with the explorer.

mod assist;
mod host;
mod range;
mod view_menu;

use leptos::{html, prelude::*};
use ptxplore_core::{Diagnostic, Document, Span, syntax::NodeId};
use serde::Serialize;
use wasm_bindgen::prelude::*;

pub use self::range::{Range, to_js};
use self::{host::Host, view_menu::ViewMenu};
use crate::{
    layout::{Pane, View},
    model::uses::Relation,
    problems::Problems,
    session::Session,
    state::{Explorer, Focus},
};

#[wasm_bindgen(raw_module = "./editor.js")]
extern "C" {
    #[derive(Clone)]
    type Editor;

    #[wasm_bindgen(constructor)]
    fn new(parent: &web_sys::HtmlElement, host: Host, is_read_only: bool) -> Editor;
    #[wasm_bindgen(method, js_name = isWritable)]
    fn is_writable(this: &Editor) -> bool;
    #[wasm_bindgen(method, js_name = catchUp)]
    fn catch_up(this: &Editor);
    #[wasm_bindgen(method)]
    fn load(this: &Editor, text: &str);
    #[wasm_bindgen(method)]
    fn replace(this: &Editor, from: u32, to: u32, insert: &str);
    #[wasm_bindgen(method, js_name = showLinked)]
    fn show_linked(this: &Editor, ranges: JsValue);
    #[wasm_bindgen(method, js_name = showSelected)]
    fn show_selected(this: &Editor, ranges: JsValue);
    #[wasm_bindgen(method, js_name = showUses)]
    fn show_uses(this: &Editor, reads: JsValue, writes: JsValue);
    #[wasm_bindgen(method, js_name = showTraced)]
    fn show_traced(this: &Editor, ranges: JsValue);
    #[wasm_bindgen(method, js_name = showCurrent)]
    fn show_current(this: &Editor, ranges: JsValue);
    #[wasm_bindgen(method, js_name = showBreakpoints)]
    fn show_breakpoints(this: &Editor, positions: Vec<u32>);
    #[wasm_bindgen(method)]
    fn hide(this: &Editor, bounds: Vec<u32>);
    #[wasm_bindgen(method, js_name = showProblems)]
    fn show_problems(this: &Editor, problems: JsValue);
    #[wasm_bindgen(method)]
    fn reveal(this: &Editor, position: u32);
    #[wasm_bindgen(method)]
    fn focus(this: &Editor);
    #[wasm_bindgen(method)]
    fn destroy(this: &Editor);
}

/// How other panes act on the text.
#[derive(Clone, Copy)]
pub struct EditorHandle {
    explorer: Explorer,
    editor: RwSignal<Option<Editor>, LocalStorage>,
    /// The value of `Explorer::opened` for the text that the editor shows.
    loaded: StoredValue<u32>,
}

impl EditorHandle {
    pub fn new(explorer: Explorer) -> Self {
        let editor = RwSignal::new_local(None);
        on_cleanup(move || editor.try_get_untracked().flatten().iter().for_each(Editor::destroy));
        Self { explorer, editor, loaded: StoredValue::new(0) }
    }

    fn range(self, span: Span) -> Range {
        Range::of(&self.explorer.document.read_untracked(), span)
    }

    fn ranges(self, nodes: &[NodeId]) -> JsValue {
        let document = self.explorer.document.read_untracked();
        to_js(&nodes.iter().filter_map(|&id| Some(self.range(document.node(id)?.span()))).collect::<Vec<_>>())
    }

    pub fn is_writable(self) -> bool {
        self.editor.read().as_ref().is_some_and(Editor::is_writable)
    }

    /// Takes in the keystrokes that the editor is holding back.
    pub fn catch_up(self) {
        self.editor.get_untracked().inspect(|editor| editor.catch_up());
    }

    /// Makes an edit that the user can undo.
    pub fn replace(self, span: Span, text: &str) {
        let Range { from, to } = self.range(span);
        self.editor.get_untracked().inspect(|editor| editor.replace(from, to, text));
    }

    /// Shows the source with the caret at `offset`, ready for typing.
    pub fn go_to(self, offset: u32) {
        self.explorer.layout.show(View::Source);
        // On a narrow screen the editor is hidden until the next frame.
        request_animation_frame(move || {
            if let Some(editor) = self.editor.try_get_untracked().flatten() {
                editor.reveal(self.range(Span::at(offset)).from);
                editor.focus();
            }
        });
    }

    /// Runs `update` on the editor once it exists, and again when what `update` reads changes.
    fn keep(self, update: impl Fn(&Editor) + 'static) {
        Effect::new(move || {
            let (Some(editor), opened) = (self.editor.get(), self.explorer.opened.get()) else { return };
            // Effects run in no fixed order, so whichever is first hands over a new text.
            if std::mem::replace(&mut *self.loaded.write_value(), opened) != opened {
                editor.load(self.explorer.document.read_untracked().text());
            }
            update(&editor);
        });
    }
}

#[derive(Serialize)]
struct Problem<'a> {
    from: u32,
    to: u32,
    severity: &'static str,
    message: &'a str,
    help: Option<&'a str>,
    fix: Option<Fix<'a>>,
}

#[derive(Serialize)]
struct Fix<'a> {
    from: u32,
    to: u32,
    title: &'a str,
    insert: &'a str,
}

impl<'a> Problem<'a> {
    fn of(document: &Document, diagnostic: &'a Diagnostic) -> Self {
        let Range { from, to } = Range::of(document, diagnostic.span);
        let fix = diagnostic.fix.as_ref().map(|fix| {
            let Range { from, to } = Range::of(document, fix.span);
            Fix { from, to, title: &fix.title, insert: &fix.replacement }
        });
        Self {
            from,
            to,
            severity: diagnostic.severity.name(),
            message: &diagnostic.message,
            help: diagnostic.help.as_deref(),
            fix,
        }
    }
}

#[component]
pub fn SourcePane() -> impl IntoView {
    let (explorer, session) = (expect_context::<Explorer>(), expect_context::<Session>());
    let (handle, problems) = (expect_context::<EditorHandle>(), expect_context::<Problems>());
    let parent = NodeRef::<html::Div>::new();
    parent.on_load(move |parent| {
        handle.editor.set(Some(Editor::new(&parent, Host::new(session), session.setting.is_read_only)))
    });

    let range = move |focus: Memo<Focus>| {
        to_js(&focus.with(|focus| Vec::from_iter(focus.node().map(|_| handle.range(focus.span)))))
    };
    handle.keep(move |editor| {
        let group = explorer.hovered_group.read();
        editor.show_linked(if group.is_empty() { range(explorer.hovered) } else { handle.ranges(&group) });
    });
    handle.keep(move |editor| {
        // Like the checker, this waits for a pause in the typing.
        if problems.is_current.get() {
            // Hiding also draws the readable names again, so it must follow the demangler.
            explorer
                .knowledge
                .with_value(|knowledge| knowledge.demangles.get().then(|| knowledge.demangler()));
            let (hidden, document) = (explorer.hidden.read(), explorer.document.read_untracked());
            let spans = if hidden.is_empty() { Vec::new() } else { document.noise(&hidden) };
            editor.hide(
                spans
                    .into_iter()
                    .map(|span| handle.range(span))
                    .flat_map(|Range { from, to }| [from, to])
                    .collect(),
            );
        }
    });
    handle.keep(move |editor| editor.show_selected(range(explorer.selected)));
    handle.keep(move |editor| {
        let uses = explorer.uses.read();
        let ranges = |relation| {
            to_js(
                &uses
                    .all
                    .iter()
                    .filter(|found| found.relation == relation)
                    .map(|found| handle.range(found.span))
                    .collect::<Vec<_>>(),
            )
        };
        editor.show_uses(ranges(Relation::Read), ranges(Relation::Written));
    });
    handle.keep(move |editor| editor.show_current(handle.ranges(explorer.running.current.read().as_slice())));
    handle.keep(move |editor| {
        let (anchors, document) = (explorer.running.breakpoints.read(), explorer.document.read_untracked());
        editor.show_breakpoints(
            anchors
                .iter()
                .filter_map(|anchor| Some(handle.range(anchor.resolve(&document)?.span()).from))
                .collect(),
        );
    });
    handle.keep(move |editor| editor.show_traced(handle.ranges(&explorer.traced.read())));
    handle.keep(move |editor| {
        explorer.layout.front.track();
        let selected = explorer.selected.get_untracked();
        if explorer.selected_in.get().is_some_and(|pane| pane != Pane::Source) && selected.node().is_some() {
            editor.reveal(handle.range(selected.span).from);
        }
    });
    handle.keep(move |editor| {
        let (list, document) = (problems.list.read(), explorer.document.read_untracked());
        editor.show_problems(to_js(
            &list.iter().map(|diagnostic| Problem::of(&document, diagnostic)).collect::<Vec<_>>(),
        ));
    });

    view! {
        <section class="pane source" aria-label="Source">
            <div class="pane-bar">
                <h2>"Source"</h2>
                <span class="file-name">{session.name}</span>
                <ViewMenu />
            </div>
            <div class="editor" node_ref=parent></div>
        </section>
    }
}
