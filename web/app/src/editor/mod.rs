//! The editor, as the rest of the explorer reaches it.

mod bindings;
mod range;

use leptos::prelude::*;
use ptxplore_core::{Span, syntax::NodeId};
use wasm_bindgen::JsValue;

pub use self::{
    bindings::{Editor, adopt_rules, next_turn},
    range::{Range, to_js},
};
use crate::{layout::View, state::Explorer};

/// How other panes act on the text.
#[derive(Clone, Copy)]
pub struct EditorHandle {
    explorer: Explorer,
    pub editor: RwSignal<Option<Editor>, LocalStorage>,
    /// The value of `Explorer::opened` for the text that the editor shows.
    loaded: StoredValue<u32>,
    /// Text to select when the selected node is next revealed.
    wanted: StoredValue<Option<Span>>,
    /// Whether there is an edit to undo, and one to redo.
    pub history: RwSignal<[bool; 2]>,
}

impl EditorHandle {
    pub fn new(explorer: Explorer) -> Self {
        let editor = RwSignal::new_local(None);
        on_cleanup(move || editor.try_get_untracked().flatten().iter().for_each(Editor::destroy));
        Self {
            explorer,
            editor,
            loaded: StoredValue::new(0),
            wanted: StoredValue::new(None),
            history: RwSignal::default(),
        }
    }

    pub fn range(self, span: Span) -> Range {
        Range::of(&self.explorer.document.read_untracked(), span)
    }

    pub fn ranges(self, nodes: &[NodeId]) -> JsValue {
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

    pub fn step_history(self, is_redo: bool) {
        self.editor.get_untracked().inspect(|editor| editor.step_history(is_redo));
    }

    pub fn selected_text(self) -> Option<Span> {
        let [from, to] = self.editor.get_untracked()?.selected_text().try_into().ok()?;
        (from < to).then(|| Range { from, to }.span(&self.explorer.document.read_untracked()))
    }

    pub fn select_text(self, span: Option<Span>) {
        self.wanted.set_value(span);
    }

    /// Scrolls to the selected node, and puts the caret there.
    pub fn reveal(self, editor: &Editor, selected: Span) {
        editor.reveal(self.range(selected).from);
        if let Some(Range { from, to }) = self.wanted.write_value().take().map(|span| self.range(span)) {
            editor.select_text(from, to);
        }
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
    pub fn sync(self, update: impl Fn(&Editor) + 'static) {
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
