//! The open workspace: where it comes from, and how it is kept.

mod batch;
mod deleting;
mod editing;
mod linking;
mod opening;
mod reading;
mod routing;
mod save_record;
mod saving;

use std::rc::Rc;

use gloo::timers::callback::Timeout;
use js_sys::Promise;
use leptos::prelude::*;
use ptxplore_core::syntax::{NodeId, ast::Function};
use ptxplore_web::workspace::{Attachments, Setup, UNTITLED};
use wasm_bindgen::JsValue;

use self::editing::Replaced;
pub use self::{
    batch::Found,
    editing::{Cause, Edit},
    opening::Request,
    reading::{Example, examples, fetch_text, read_file},
    routing::Target,
    save_record::SaveRecord,
    saving::SaveStatus,
};
use crate::{
    config::Config,
    editor::EditorHandle,
    intake::Dialog,
    state::{Explorer, definitions},
    storage::Store,
};

/// The characters of a function's name that a title takes.
const LONGEST_TITLE: usize = 40;

/// A way back from what has just replaced or deleted some work.
#[derive(Clone)]
pub struct Undo {
    pub message: String,
    pub act: Rc<dyn Fn()>,
}

#[derive(Clone, Copy)]
pub struct Session {
    pub explorer: Explorer,
    pub editor: EditorHandle,
    pub config: Config,
    pub store: StoredValue<Rc<Store>, LocalStorage>,
    /// The file's name, or for a pasted text that of its first kernel.
    pub title: Memo<String>,
    pub save_status: RwSignal<SaveStatus>,
    /// Set while the editor has keystrokes that the document lacks.
    pub is_held_back: RwSignal<bool>,
    /// The share that is done, while a text is being opened.
    pub progress: RwSignal<Option<f64>>,
    pub undo: RwSignal<Option<Undo>, LocalStorage>,
    /// What stands in front of the page.
    pub dialog: RwSignal<Option<Dialog>, LocalStorage>,
    /// The name of the last binary with several modules, and the list of them.
    pub library: RwSignal<Option<(String, Dialog)>, LocalStorage>,
    /// Of the open workspace.
    record: StoredValue<Rc<SaveRecord>, LocalStorage>,
    /// Of those that were put aside and are not stored.
    pub unstored: RwSignal<Vec<Rc<SaveRecord>>, LocalStorage>,
    /// Those that edits of the whole text have put aside, and that the editor's undo may bring back.
    replaced: StoredValue<Vec<Replaced>, LocalStorage>,
    save_timer: StoredValue<Option<Timeout>, LocalStorage>,
    /// Settles when storage has done all that it was asked to.
    storage_queue: StoredValue<Promise, LocalStorage>,
    is_routing: StoredValue<bool>,
    /// Counts requests to open something, so that a slow one cannot overtake a later one.
    request: StoredValue<u32>,
}

impl Session {
    pub fn new(explorer: Explorer, store: Store, config: Config) -> Self {
        Self {
            explorer,
            editor: EditorHandle::new(explorer),
            config,
            store: StoredValue::new_local(Rc::new(store)),
            title: Memo::new(move |_| title(explorer)),
            save_status: RwSignal::new(SaveStatus::NotNeeded),
            is_held_back: RwSignal::new(false),
            progress: RwSignal::new(None),
            undo: RwSignal::new_local(None),
            dialog: RwSignal::new_local(None),
            library: RwSignal::new_local(None),
            record: StoredValue::new_local(SaveRecord::new()),
            unstored: RwSignal::new_local(Vec::new()),
            replaced: StoredValue::new_local(Vec::new()),
            save_timer: StoredValue::new_local(None),
            storage_queue: StoredValue::new_local(Promise::resolve(&JsValue::UNDEFINED)),
            is_routing: StoredValue::new(false),
            request: StoredValue::new(0),
        }
    }

    /// Changes the launches or the breakpoints.
    pub fn change_setup<T>(self, change: impl FnOnce(&mut Setup) -> T) -> T {
        let result = change(&mut self.explorer.setup.write());
        self.changed(|unchanged| unchanged);
        result
    }

    pub fn change_attachments<T>(self, change: impl FnOnce(&mut Attachments) -> T) -> T {
        let result = change(&mut self.explorer.attachments.write());
        self.changed(|unchanged| unchanged.after_attaching());
        result
    }

    /// Makes a change of the launches or attachments. If it returns a message, that comes with a way to undo it.
    pub fn undoably(self, change: impl FnOnce() -> Option<String>) {
        let launches = self.explorer.setup.read_untracked().launches.clone();
        let attachments = self.explorer.attachments.get_untracked();
        if let Some(message) = change() {
            self.offer_undo(message, move || {
                self.change_setup(|setup| setup.launches.clone_from(&launches));
                self.change_attachments(|now| now.clone_from(&attachments));
            });
        }
    }

    /// The offer stands until the next change, which undoing would lose.
    fn offer_undo(self, message: String, act: impl Fn() + 'static) {
        self.undo.set(Some(Undo { message, act: Rc::new(act) }));
    }

    pub fn toggle_breakpoint(self, node: NodeId) {
        if let Some(breakpoints) = self.explorer.breakpoints_toggled(node) {
            self.change_setup(|setup| setup.breakpoints = breakpoints);
        }
    }
}

fn title(explorer: Explorer) -> String {
    explorer.setup.read().name.clone().unwrap_or_else(|| {
        let document = explorer.document.read();
        let first = definitions(&document).find(|function| function.is_entry());
        let name = first.or_else(|| definitions(&document).next()).map_or("", Function::name);
        let readable = explorer.queries.read_value().readable(name);
        let bare = readable.short.split('<').next().and_then(|path| path.rsplit("::").next());
        match bare.unwrap_or_default().chars().take(LONGEST_TITLE).collect::<String>() {
            stem if stem.is_empty() => UNTITLED.into(),
            stem => format!("{stem}.ptx"),
        }
    })
}
