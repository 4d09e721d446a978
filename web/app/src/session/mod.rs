//! Where the text comes from.

mod keeping;
mod reading;

use gloo::timers::{callback::Timeout, future::TimeoutFuture};
use leptos::{prelude::*, task::spawn_local};
use ptxplore_core::{
    Span,
    syntax::{Loading, ast},
};
use ptxplore_web::link::Shared;

pub use self::{
    keeping::Keeping,
    reading::{Example, examples, read_file},
};
use self::{keeping::Lineage, reading::fetch_text};
use crate::{
    layout::{Pane, View},
    model::lines::base_name,
    setting::{Happening, Setting},
    state::Explorer,
    storage::{Current, Store},
};

/// A frame or two of parsing.
const BYTES_PER_SLICE: usize = 4 << 20;

/// A text, and the launch that comes with it.
type Contents = (String, Option<String>);

enum Origin {
    Example(String),
    Draft(Lineage),
    File,
    Link(Shared),
    /// Edits that could not be stored.
    Rescued,
    /// A blank text, or what the embedding page gave.
    Given,
}

#[derive(Clone, Copy)]
pub struct Session {
    pub explorer: Explorer,
    pub store: StoredValue<Store, LocalStorage>,
    pub setting: Setting,
    pub name: RwSignal<String>,
    /// The names and texts of edited work that storage refused, and that something else then replaced.
    pub rescued: StoredValue<Vec<(String, js_sys::JsString)>, LocalStorage>,
    is_edited: StoredValue<bool>,
    pub keeping: RwSignal<Keeping>,
    /// The share that is done, while a text is being opened.
    pub progress: RwSignal<Option<f64>>,
    lineage: StoredValue<Option<Lineage>>,
    save_timer: StoredValue<Option<Timeout>, LocalStorage>,
    /// Counts requests to open something, so that a slow one cannot overtake a later one.
    request: StoredValue<u32>,
}

impl Session {
    pub fn new(explorer: Explorer, store: Store, setting: Setting) -> Self {
        Self {
            explorer,
            store: StoredValue::new_local(store),
            setting,
            name: RwSignal::default(),
            rescued: StoredValue::new_local(Vec::new()),
            is_edited: StoredValue::new(false),
            keeping: RwSignal::new(Keeping::NotNeeded),
            progress: RwSignal::new(None),
            lineage: StoredValue::new(None),
            save_timer: StoredValue::new_local(None),
            request: StoredValue::new(0),
        }
    }

    /// Opens what this tab had open, or else the newest draft, or else the first example.
    pub fn restore(self) {
        let store = self.store.read_value();
        let current = store
            .current()
            .filter(|current| !matches!(current, Current::Draft(id) if store.draft(id).is_none()));
        let current = current
            .or_else(|| store.drafts().into_iter().next().map(|(id, _)| Current::Draft(id)))
            .or_else(|| examples().into_iter().next().map(|example| Current::Example(example.id)));
        match current {
            Some(Current::Draft(id)) => self.open_draft(id),
            Some(Current::Example(id)) => self.open_example(id),
            None => self.open_blank(),
        }
    }

    pub fn open_blank(self) {
        self.open_text("untitled.ptx".into(), String::new(), None);
    }

    pub fn open_text(self, name: String, text: String, launch: Option<String>) {
        self.open(name, Origin::Given, async { Ok((text, launch)) });
    }

    pub fn open_file(self, file: gloo::file::File, launch: impl Future<Output = Option<String>> + 'static) {
        self.open(file.name(), Origin::File, async { Ok((read_file(file).await?, launch.await)) });
    }

    /// Opens what follows the `#` of an address, and tells whether that was meant as a share link.
    pub fn open_link(self, fragment: &str) -> bool {
        match Shared::from_fragment(fragment) {
            Some(Ok(mut shared)) => {
                let contents = (std::mem::take(&mut shared.text), shared.launch.take());
                self.open(shared.name.clone(), Origin::Link(shared), async { Ok(contents) });
            }
            Some(Err(error)) => {
                if self.setting.is_page && self.request.get_value() == 0 {
                    self.restore();
                }
                self.explorer.notice.set(Some(error.to_string()));
            }
            None => return false,
        }
        true
    }

    pub fn open_rescued(self, index: usize) {
        let (name, text) = self.rescued.write_value().remove(index);
        self.open(name, Origin::Rescued, async move { Ok((text.into(), None)) });
    }

    pub fn open_draft(self, id: String) {
        self.flush();
        if let Some(draft) = self.store.read_value().draft(&id) {
            self.open(draft.name, Origin::Draft(Lineage { id, saved: draft.saved }), async {
                Ok((draft.text, draft.launch))
            });
        }
    }

    pub fn open_example(self, id: String) {
        let [ptx, cuda, launch] = ["ptx", "cu", "launch.json"]
            .map(|ending| fetch_text(self.setting.url(&format!("examples/{id}.{ending}"))));
        self.open(format!("{id}.ptx"), Origin::Example(id.clone()), async {
            Ok((ptx.await?, launch.await.ok()))
        });
        self.attach(format!("{id}.cu"), cuda);
    }

    /// Opens one of some files, with any launch among them, and keeps those that are its source to show beside it.
    pub fn open_files(self, files: web_sys::FileList) {
        let mut files = gloo::file::FileList::from(files).to_vec();
        let launch =
            files.iter().position(|file| file.name().ends_with(".json")).map(|index| files.remove(index));
        let launch = async { read_file(launch?).await.ok() };
        let is_named_in_text = |file: &gloo::file::File| {
            let document = self.explorer.document.read_untracked();
            let mut paths = document
                .modules()
                .flat_map(|module| module.nodes())
                .filter_map(|item| ast::File::cast(item)?.path());
            paths.any(|path| base_name(path) == file.name())
        };
        let main = files
            .iter()
            .position(|file| file.name().ends_with(".ptx"))
            .or_else(|| files.iter().position(|file| !is_named_in_text(file)));
        match main.map(|index| files.remove(index)) {
            Some(file) => self.open_file(file, launch),
            None => spawn_local(async move {
                if let Some(launch) = launch.await {
                    self.set_launch(Some(launch));
                    self.explorer.layout.show(View::Run);
                }
            }),
        }
        files.into_iter().for_each(|file| self.attach(file.name(), read_file(file)));
    }

    fn attach(self, name: String, read: impl Future<Output = Result<String, String>> + 'static) {
        spawn_local(async move {
            match read.await {
                Ok(text) => drop(self.explorer.companions.write().insert(name, text)),
                Err(reason) => self.explorer.notice.set(Some(format!("Could not open {name}: {reason}."))),
            }
        });
    }

    fn open(
        self,
        name: String,
        origin: Origin,
        read: impl Future<Output = Result<Contents, String>> + 'static,
    ) {
        *self.request.write_value() += 1;
        let request = self.request.get_value();
        let is_wanted = move || self.request.try_get_value() == Some(request);
        self.progress.set(Some(0.0));
        self.explorer.notice.set(None);
        self.explorer.companions.write().clear();
        spawn_local(async move {
            let (text, launch) = match read.await {
                _ if !is_wanted() => return,
                Ok((text, launch)) => (with_editor_line_ends(text), launch),
                Err(reason) => {
                    self.progress.set(None);
                    return self.explorer.notice.set(Some(format!("Could not open {name}: {reason}.")));
                }
            };
            let length = text.len() as f64;
            let mut loading = Loading::new(text);
            while let left @ 1.. = loading.advance(BYTES_PER_SLICE) {
                self.progress.set(Some(1.0 - left as f64 / length));
                TimeoutFuture::new(0).await;
                if !is_wanted() {
                    return;
                }
            }
            self.set_aside();
            self.explorer.open(loading.finish());
            self.explorer.running.launch.set(launch);
            self.adopt(name, origin);
        });
    }

    fn adopt(self, name: String, origin: Origin) {
        self.progress.set(None);
        self.name.set(name);
        self.is_edited.set_value(matches!(origin, Origin::Rescued));
        if !matches!(origin, Origin::Link(_)) {
            self.setting.announce(Happening::Open);
        }
        self.lineage.set_value(None);
        self.keeping.set(Keeping::NotNeeded);
        match origin {
            Origin::Example(id) => {
                self.store.read_value().set_current(&Current::Example(id));
                self.explorer.select_first_instruction();
            }
            Origin::Draft(lineage) => self.continue_draft(lineage),
            Origin::File if self.setting.is_page => self.save(false),
            Origin::Link(shared) => arrange(self.explorer, &shared),
            Origin::Rescued => self.save(true),
            Origin::File | Origin::Given => {}
        }
    }
}

/// CodeMirror ends every line with LF, and the core must have the very same text.
fn with_editor_line_ends(text: String) -> String {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}

/// Restores the panes and the selection of a link whose text is open.
fn arrange(explorer: Explorer, shared: &Shared) {
    shared.panes.iter().filter_map(|name| View::from_name(name)).for_each(|view| explorer.layout.show(view));
    let document = explorer.document.read_untracked();
    let selected = shared.selection.and_then(|(start, end)| {
        document.node_at(start)?.ancestors().find(|node| node.span().covers(Span::new(start, end.max(start))))
    });
    match selected {
        Some(node) => explorer.select(Some(node.id()), Pane::Details),
        None => explorer.select_first_instruction(),
    }
}
