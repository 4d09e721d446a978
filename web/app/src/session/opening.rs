//! Opening a workspace in the place of the last.

use std::{ops::ControlFlow, pin::Pin, rc::Rc};

use gloo::timers::future::TimeoutFuture;
use leptos::{prelude::*, task::spawn_local};
use ptxplore_core::{Document, Span, Task, syntax::Loading};
use ptxplore_web::{
    anchor::OffsetMap,
    link::{LinkError, ShareLink, is_link},
    workspace::{Attachments, File, Setup, Workspace},
};

use super::{
    SaveRecord, SaveStatus, Session,
    editing::{Replaced, fingerprint},
    examples,
    reading::fetch_text,
};
use crate::{
    config::HostEvent,
    editor::next_turn,
    jobs::SLICE_MS,
    layout::View,
    lazy::lazy,
    storage::{
        Current, Shelf, StorageError,
        drafts::{self, DraftPointer},
    },
};

/// A frame or two of parsing.
const BYTES_PER_SLICE: usize = 4 << 20;

lazy!(export, link_opener: fn(Session, &str, bool) = Session::unpack_link);

/// A workspace that has been read, or why it could not be.
type Opened = Result<(Workspace<'static>, Origin), String>;

pub(super) enum Origin {
    Example(String),
    /// A draft, or work that could not be stored.
    Kept(Rc<SaveRecord>),
    File,
    /// With what shows the sender's view, once the text is open.
    Link(Box<dyn FnOnce()>),
    /// A blank text, or what the embedding page gave.
    Given,
}

/// One request to open something. A later one takes its place.
#[derive(Clone, Copy)]
pub struct Request(Session, u32);

impl Request {
    pub fn is_wanted(self) -> bool {
        self.0.request.try_get_value() == Some(self.1)
    }

    /// `None` once it is no longer wanted.
    pub async fn parse(self, text: String) -> Option<Document> {
        let text = with_editor_line_ends(text);
        let (length, mut loading) = (text.len() as f64, Loading::new(text));
        while self.is_wanted()
            && let left @ 1.. = loading.advance(BYTES_PER_SLICE)
        {
            self.0.progress.set(Some(1.0 - left as f64 / length));
            TimeoutFuture::new(0).await;
        }
        self.is_wanted().then(|| loading.finish())
    }

    /// Does a task in slices. `None` once it is no longer wanted.
    pub async fn run<T>(self, mut task: Task<'_, T>) -> Option<T> {
        let mut since = js_sys::Date::now();
        while self.is_wanted() {
            match task.advance() {
                ControlFlow::Break(result) => return Some(result),
                ControlFlow::Continue(rest) => task = rest,
            }
            if js_sys::Date::now() - since > SLICE_MS {
                self.0.progress.set(Some(task.progress()));
                next_turn().await;
                since = js_sys::Date::now();
            }
        }
        None
    }

    pub fn end(self) {
        if self.is_wanted() {
            self.0.progress.set(None);
        }
    }
}

impl Session {
    /// Opens what this tab had open. A new tab gets the newest draft, or else the first example.
    pub async fn restore(self) {
        let (request, store) = (self.new_request(), self.store.get_value());
        let stored = self.queue_storage(drafts::list()).await.unwrap_or_default();
        if !request.is_wanted() {
            return;
        }
        // What the database refused is newer than anything in it.
        let refused = self.unstored.get_untracked();
        let heading_of = |record: &Rc<SaveRecord>| Some(record.snapshot.borrow().as_ref()?.heading.clone());
        let headings: Vec<_> = refused.iter().filter_map(heading_of).chain(stored).collect();
        let current = store.current().unwrap_or_else(|| Current {
            next: None,
            draft: headings
                .iter()
                .find(|heading| heading.shelf == Shelf::Drafts)
                .map(|newest| newest.id.clone()),
            example: examples().into_iter().next().map(|first| first.id),
        });
        match (current.find(headings), current.example) {
            (Some(heading), _) => {
                match refused.into_iter().find(|record| heading_of(record).as_ref() == Some(&heading)) {
                    Some(record) => self.open_kept(record).await,
                    None => self.open_draft(heading.id).await,
                }
            }
            (None, Some(example)) => self.open_example(example).await,
            (None, None) => self.open_blank().await,
        }
    }

    /// Moves to the database what earlier visits left in local storage.
    pub fn import(self) {
        let store = self.store.get_value();
        drop(self.queue_storage(async move {
            let refused = store.import().await;
            self.unstored.write().extend(refused.into_iter().map(SaveRecord::of_refused));
        }));
    }

    pub fn open_blank(self) -> impl Future<Output = ()> {
        self.open("a new text".into(), Box::pin(async { Ok((Workspace::default(), Origin::Given)) }))
    }

    /// Opens what the embedding page gives, whatever it is.
    pub fn open_given(
        self,
        name: String,
        read: impl Future<Output = Result<String, String>> + 'static,
        launch: Option<String>,
    ) {
        let setup =
            Setup { name: Some(name.clone()), launches: launch.into_iter().collect(), ..Setup::default() };
        spawn_local(self.open(
            name,
            Box::pin(async {
                Ok((Workspace { text: read.await?.into(), setup, ..Workspace::default() }, Origin::Given))
            }),
        ));
    }

    /// Opens what follows the `#` of an address, and tells whether that was meant as a share link.
    pub fn open_link(self, fragment: &str) -> bool {
        if !is_link(fragment) {
            return false;
        }
        let (fragment, is_first) = (fragment.to_owned(), self.request.get_value() == 0);
        let request = self.new_request();
        spawn_local(async move {
            let open = self.explorer.downloads.fetch(link_opener()).await;
            match open {
                _ if !request.is_wanted() => {}
                Ok(open) => open(self, &fragment, is_first),
                Err(error) => self.explorer.notice.set(Some(format!("Could not open the link. {error}"))),
            }
            request.end();
        });
        true
    }

    /// A bad link that the page starts with shows the user's own text under its message.
    fn unpack_link(self, fragment: &str, is_first: bool) {
        match ShareLink::from_fragment(fragment).unwrap_or(Err(LinkError::Damaged)) {
            Ok(mut shared) => {
                let workspace = shared.take_workspace();
                let origin = Origin::Link(Box::new(move || self.arrange(&shared)));
                spawn_local(self.open("the link".into(), Box::pin(async { Ok((workspace, origin)) })));
            }
            Err(error) => spawn_local(async move {
                if self.config.is_page && is_first {
                    self.restore().await;
                }
                self.explorer.notice.try_set(Some(error.to_string()));
            }),
        }
    }

    pub async fn open_draft(self, id: String) {
        if self.open_draft_id().as_ref() != Some(&id) {
            self.open("the draft".into(), Box::pin(self.read_draft(move || Some(id)))).await;
        }
    }

    /// Opens a workspace that was put aside, whether or not it could be stored.
    pub async fn open_kept(self, record: Rc<SaveRecord>) {
        let snapshot = record.snapshot.borrow().clone();
        let read = async move {
            match snapshot {
                Some(snapshot) => {
                    record.is_edited.set(snapshot.heading.edited);
                    Ok((snapshot.read()?, Origin::Kept(record)))
                }
                None => self.read_draft(move || record.draft()).await,
            }
        };
        self.open("the draft".into(), Box::pin(read)).await;
    }

    async fn read_draft(self, id: impl FnOnce() -> Option<String> + 'static) -> Opened {
        let store = self.store.get_value();
        let read =
            self.queue_storage(async move { store.identity.open(&id().unwrap_or_default()).await }).await;
        let (snapshot, pointer) = read
            .map_err(|_: StorageError| "the browser's storage cannot be read")?
            .ok_or("it has been deleted")?;
        // Changes to it that could not be stored are from now on a draft of their own.
        for other in self.unstored.read_untracked().iter().filter(|other| other.draft() == pointer.draft) {
            other.pointer.replace(DraftPointer::new());
        }
        let record = SaveRecord::of_draft(pointer, &snapshot.heading);
        Ok((snapshot.read()?, Origin::Kept(record)))
    }

    pub fn open_example(self, id: String) -> impl Future<Output = ()> {
        let [ptx, cuda, launch] = ["ptx", "cu", "launch.json"]
            .map(|ending| fetch_text(self.config.url(&format!("examples/{id}.{ending}"))));
        self.open(
            format!("{id}.ptx"),
            Box::pin(async move {
                let (text, name) = (ptx.await?.into(), Some(format!("{id}.ptx")));
                let setup = Setup { name, launches: vec![launch.await?], ..Setup::default() };
                let sources = vec![File { name: format!("{id}.cu"), text: cuda.await?.into() }];
                let attachments = Attachments { sources, ..Attachments::default() };
                Ok((Workspace { text, setup, attachments }, Origin::Example(id)))
            }),
        )
    }

    pub fn new_request(self) -> Request {
        *self.request.write_value() += 1;
        self.progress.set(Some(0.0));
        self.explorer.notice.set(None);
        Request(self, self.request.get_value())
    }

    /// The request is made at once, and carried out when the result is awaited.
    fn open(self, what: String, read: Pin<Box<dyn Future<Output = Opened>>>) -> impl Future<Output = ()> {
        let request = self.new_request();
        async move {
            match read.await {
                _ if !request.is_wanted() => {}
                Ok((Workspace { text, setup, attachments }, origin)) => {
                    if let Some(document) = request.parse(text.into_owned()).await {
                        self.show(request, document, (setup, attachments), origin).await;
                    }
                }
                Err(reason) => self.explorer.notice.set(Some(format!("Could not open {what}: {reason}."))),
            }
            request.end();
        }
    }

    /// Puts the open workspace aside and shows another. It tells whether it did, since the user may be asked.
    pub(super) async fn show(
        self,
        request: Request,
        document: Document,
        mut extras: (Setup, Attachments),
        mut origin: Origin,
    ) -> bool {
        if self.record.read_value().is_edited.get() {
            // Only a try tells whether there is room.
            self.save();
            self.queue_storage(async {}).await;
        }
        if !request.is_wanted() || !self.may_replace() {
            return false;
        }
        self.editor.catch_up();
        let (explorer, title) = (self.explorer, self.title.get_untracked());
        let left = self.record.get_value().is_kept().then(|| self.leave());
        let is_stored = matches!(self.save_status.get_untracked(), SaveStatus::Saved | SaveStatus::Pending);
        let (name, status) = (extras.0.name.clone(), if is_stored { "is in Drafts" } else { "was closed" });
        let rebuilt = left
            .as_ref()
            .filter(|left| matches!(origin, Origin::File) && left.is_rebuilt_as(&document, name.as_deref()));
        if let Some(left) = rebuilt {
            (extras, origin) = self.carry_on(left, &document, name);
        }
        self.replaced.write_value().clear();
        self.undo.set(None);
        explorer.open(document, extras, rebuilt.is_some());
        self.adopt(origin);
        if let Some(Replaced { record, .. }) =
            left.filter(|left| !Rc::ptr_eq(&left.record, &self.record.read_value()))
        {
            self.offer_undo(format!("{title} {status}."), move || {
                spawn_local(self.open_kept(record.clone()))
            });
        }
        true
    }

    /// What a file that was built again takes over from the workspace that it replaces.
    fn carry_on(
        self,
        left: &Replaced,
        document: &Document,
        name: Option<String>,
    ) -> ((Setup, Attachments), Origin) {
        let (is_same_file, record) = (name == left.setup.name, left.record.clone());
        if is_same_file && fingerprint(document.text()) == left.fingerprint {
            return ((left.setup.clone(), left.attachments.clone()), Origin::Kept(record));
        }
        if left.is_blank || is_same_file && !record.is_edited.get() {
            drop(
                self.queue_storage(
                    async move { drafts::shelve(&record.draft()?, Shelf::Earlier).await.ok() },
                ),
            );
        }
        let old = self.explorer.document.read_untracked();
        let shift = OffsetMap::new(old.text(), [(Span::new(0, old.text().len() as u32), document.text())]);
        let breakpoints = left.setup.breakpoints.iter().filter_map(|&offset| shift.apply(offset)).collect();
        (left.inheritance(name, breakpoints), Origin::File)
    }

    fn adopt(self, origin: Origin) {
        // A first visit opens an example, and is kept small until there is a sign of a user.
        if !matches!(origin, Origin::Example(_)) {
            self.explorer.queries.read_value().values.fetch();
        }
        let store = self.store.get_value();
        if !matches!(origin, Origin::Link(_)) {
            self.config.announce(HostEvent::Open);
        }
        let is_stored = matches!(&origin, Origin::Kept(record) if record.is_fresh_from_storage());
        self.make_current(if let Origin::Kept(record) = &origin {
            record.clone()
        } else {
            SaveRecord::new()
        });
        match origin {
            Origin::Example(id) => {
                let view =
                    examples().into_iter().find(|it| it.id == id).and_then(|it| View::from_name(&it.view?));
                store.set_current(&Current { example: Some(id), ..Current::default() });
                self.explorer.select_first_instruction();
                self.explorer.layout.seeks_main_loop.set_value(view.is_some());
                view.into_iter().for_each(|view| self.explorer.layout.show(view));
            }
            Origin::Kept(_) if is_stored => {
                self.remember_draft();
                // If it is the one that was just put aside, that has let go of it.
                self.check_draft();
            }
            Origin::Kept(_) | Origin::File => self.save_again(),
            Origin::Link(arrange) => arrange(),
            Origin::Given => store.set_current(&Current::default()),
        }
    }
}

/// CodeMirror ends every line with LF, and the core must have the very same text.
fn with_editor_line_ends(text: String) -> String {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}
