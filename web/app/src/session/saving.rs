//! Saving the open workspace as a draft, and knowing whether it is saved.

use std::{cell::Cell, pin::Pin, rc::Rc};

use gloo::{
    events::{EventListener, EventListenerOptions},
    timers::callback::Timeout,
};
use js_sys::Promise;
use leptos::prelude::*;
use ptxplore_web::workspace::{Attachments, Patch, Unchanged, VERSION, Workspace};
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::{JsFuture, future_to_promise};
use web_sys::BroadcastChannel;

use super::{SaveRecord, Session};
use crate::{
    config::HostEvent,
    storage::{
        Current, StorageError, Transaction, UnsavedChanges,
        drafts::{self, DraftPointer, DraftStatus, Snapshot},
    },
};

/// Each save writes the whole workspace, so a larger one waits longer for more changes.
const LEAST_SAVE_DELAY_MS: u32 = 100;
const BYTES_PER_MS_OF_DELAY: usize = 10_000;
const MOST_SAVE_DELAY_MS: u32 = 2000;

/// On which a tab tells the others to look at their drafts.
const CHANNEL: &str = "ptx-explorer/drafts";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SaveStatus {
    /// A blank text, or an untouched example or link, needs no draft.
    NotNeeded,
    Pending,
    Saved,
    Failed(StorageError),
    DeletedElsewhere,
}

impl Session {
    /// Saves when the page is left, and notices what other tabs do. That lasts as long as the current owner.
    pub fn watch_page(self) {
        let channel = BroadcastChannel::new(CHANNEL).ok();
        let asks = EventListenerOptions::enable_prevent_default();
        let listeners = [
            EventListener::new_with_options(&window(), "beforeunload", asks, move |event| {
                if !self.stash_unsaved() {
                    event.prevent_default();
                }
            }),
            EventListener::new(&window(), "pagehide", move |_| {
                self.stash_unsaved();
                self.store.read_value().set_away(true);
            }),
            EventListener::new(&window(), "pageshow", move |_| self.store.read_value().set_away(false)),
            // A phone may end a hidden page with no further event, and a hidden page may miss messages.
            EventListener::new(&document(), "visibilitychange", move |_| {
                if document().hidden() { self.save() } else { self.check_draft() }
            }),
        ];
        let messages =
            channel.map(|channel| EventListener::new(&channel, "message", move |_| self.check_draft()));
        StoredValue::new_local((listeners, messages));
        // The demangler may arrive after the first save.
        Effect::new(move || {
            let (title, record) = (self.title.get(), self.record.get_value());
            let is_outdated =
                self.save_status.get() == SaveStatus::Saved && record.title.replace(title.clone()) != title;
            if let Some(id) = record.draft().filter(|_| is_outdated) {
                drop(self.queue_storage(async move { drafts::retitle(&id, title).await }));
            }
        });
    }

    /// Does some work on storage after all that was asked for before, whether or not its result is awaited.
    pub fn queue_storage<T: 'static, F: Future<Output = T> + 'static>(
        self,
        work: F,
    ) -> impl Future<Output = T> + use<T, F> {
        let result = Rc::new(Cell::new(None));
        let slot = result.clone();
        let done = self.enqueue(Box::pin(async move { slot.set(Some(work.await)) }));
        async move {
            let _ = JsFuture::from(done).await;
            result.take().expect("the work ends with its result")
        }
    }

    /// The part that is the same for every type of work, and so is compiled once.
    fn enqueue(self, work: Pin<Box<dyn Future<Output = ()>>>) -> Promise {
        let before = self.storage_queue.get_value();
        let done = future_to_promise(async move {
            JsFuture::from(before).await?;
            work.await;
            Ok(JsValue::UNDEFINED)
        });
        self.storage_queue.set_value(done.clone());
        done
    }

    /// The id of the draft that is open.
    pub fn open_draft_id(self) -> Option<String> {
        self.record.read_value().draft()
    }

    /// Notes a change by the user.
    pub(super) fn changed(self, narrow: impl FnOnce(Unchanged) -> Unchanged) {
        self.undo.maybe_update(|undo| undo.take().is_some());
        let record = self.record.get_value();
        record.unchanged.set(narrow(record.unchanged.get()));
        record.is_edited.set(true);
        self.save_soon();
    }

    /// Makes a record that of the open workspace. Unless it is stored already, `save_soon` follows.
    pub(super) fn make_current(self, record: Rc<SaveRecord>) {
        self.unstored.write().retain(|other| !Rc::ptr_eq(other, &record));
        self.save_status.set(if record.draft().is_some() {
            SaveStatus::Saved
        } else {
            SaveStatus::NotNeeded
        });
        record.snapshot.take();
        self.record.set_value(record);
    }

    pub(super) fn save_soon(self) {
        let (record, store) = (self.record.get_value(), self.store.get_value());
        if !self.config.is_page {
            return;
        }
        let (bytes, is_blank) = self.with_workspace(|workspace| {
            let has_extras =
                !workspace.setup.launches.is_empty() || workspace.attachments != Attachments::default();
            (
                workspace.text.len() + workspace.attachments.bytes(),
                workspace.text.trim().is_empty() && !has_extras,
            )
        });
        self.config.announce(HostEvent::Open);
        if is_blank && !record.is_kept() {
            return store.set_current(&Current::default());
        }
        record.made.update(|made| made + 1);
        let next = Some(record.pointer.borrow().next.clone());
        let current = store.current().unwrap_or_default();
        if current.next != next {
            store.set_current(&Current { next, ..current });
        }
        if !matches!(self.save_status.get_untracked(), SaveStatus::Failed(_) | SaveStatus::Pending) {
            self.save_status.set(SaveStatus::Pending);
        }
        let delay = (LEAST_SAVE_DELAY_MS + (bytes / BYTES_PER_MS_OF_DELAY) as u32).min(MOST_SAVE_DELAY_MS);
        self.save_timer.write_value().get_or_insert_with(|| {
            // Behind the earlier saves, so that a slow disk does not pile up copies.
            Timeout::new(delay, move || drop(self.queue_storage(async move { self.save_unless_typing() })))
        });
    }

    /// Copying a long text would hold up the next key, so that waits for a pause.
    fn save_unless_typing(self) {
        if self.is_held_back.get_untracked() {
            self.save_timer.set_value(None);
            self.save_soon();
        } else {
            self.save();
        }
    }

    /// Saves all of it again: for when there may be room, or its draft is gone.
    pub fn save_again(self) {
        self.record.read_value().unchanged.set(Unchanged::default());
        self.save_soon();
    }

    /// Sends the changes to storage now.
    pub fn save(self) {
        self.editor.catch_up();
        self.save_timer.set_value(None);
        let record = self.record.get_value();
        if record.sent.get() != record.made.get() {
            self.send(record, self.snapshot());
        }
    }

    /// Does something when storage has had its try at all that is open.
    pub fn once_saved(self, act: impl FnOnce() + 'static) {
        self.save();
        drop(self.queue_storage(async { act() }));
    }

    /// Keeps the open workspace, since another is about to take its place.
    pub(super) fn set_aside(self) -> Rc<SaveRecord> {
        self.save_timer.set_value(None);
        let (record, store) = (self.record.get_value(), self.store.get_value());
        if self.save_status.get_untracked() == SaveStatus::DeletedElsewhere {
            // It is not saved again against the user's wish, but Undo can still bring it back.
            record.snapshot.replace(Some(self.snapshot()));
            return record;
        }
        if !record.is_saved() {
            let snapshot = self.snapshot();
            record.snapshot.replace(Some(snapshot.clone()));
            self.unstored.write().push(record.clone());
            self.send(record.clone(), snapshot);
        }
        let released = record.clone();
        drop(self.queue_storage(async move { store.identity.release(&released.draft()?).await.ok() }));
        record
    }

    /// For when there may be room again.
    pub(super) fn retry_saving(self) {
        for record in self.unstored.get_untracked() {
            if let Some(snapshot) = record.snapshot.borrow().clone() {
                self.send(record.clone(), snapshot);
            }
        }
        if matches!(self.save_status.get_untracked(), SaveStatus::Failed(_)) {
            self.save_again();
        }
    }

    /// Asks first, if the open workspace has work that storage refuses.
    pub(super) fn may_replace(self) -> bool {
        let cause = match self.save_status.get_untracked() {
            _ if !self.record.read_value().is_edited.get() => return true,
            SaveStatus::Failed(StorageError::Full) => "full",
            SaveStatus::Failed(StorageError::Blocked) => "blocked",
            _ => return true,
        };
        let title = self.title.get_untracked();
        confirm(&format!(
            "Storage is {cause}, so {title} is not saved. It will stay under Drafts only until this tab is closed or reloaded. Replace it?"
        ))
    }

    fn with_workspace<T>(self, read: impl FnOnce(&Workspace<'_>) -> T) -> T {
        let (explorer, document) = (self.explorer, self.explorer.document.read_untracked());
        let (setup, attachments) = (explorer.setup.get_untracked(), explorer.attachments.get_untracked());
        read(&Workspace { text: document.text().into(), setup, attachments })
    }

    fn snapshot(self) -> Snapshot {
        let (title, edited) = (self.title.get_untracked(), self.record.read_value().is_edited.get());
        self.with_workspace(|workspace| Snapshot::of(workspace, title, edited))
    }

    fn send(self, record: Rc<SaveRecord>, snapshot: Snapshot) {
        let (store, made) = (self.store.get_value(), record.made.get());
        record.sent.set(made);
        drop(self.queue_storage(async move {
            let before = record.pointer.borrow().clone();
            let save = async {
                if store.is_blocked() {
                    return Err(StorageError::Blocked);
                }
                store.identity.save(Transaction::begin().await?, &before, &snapshot).await
            };
            let outcome = save.await.map(|pointer| {
                if before.draft.is_some() && before.draft != pointer.draft {
                    tell_other_tabs();
                }
                record.pointer.replace(pointer);
                record.title.replace(snapshot.heading.title);
                record.stored.set(made);
                record.import.take().inspect(|key| store.forget_import(key));
            });
            self.settle(&record, outcome);
        }));
    }

    fn settle(self, record: &Rc<SaveRecord>, outcome: Result<(), StorageError>) {
        let is_open = Rc::ptr_eq(record, &self.record.read_value());
        let was_warned = record.has_failed.replace(outcome.is_err());
        match outcome {
            Err(error) if is_open => self.save_status.set(SaveStatus::Failed(error)),
            Err(_) if !was_warned && record.is_edited.get() => self.explorer.notice.set(Some(format!(
                "{} could not be stored. It is under Drafts until this tab is closed or reloaded.",
                record.snapshot.borrow().as_ref().map_or("Your work", |snapshot| &snapshot.heading.title)
            ))),
            Err(_) => {}
            Ok(()) if is_open => {
                self.remember_draft();
                if record.is_saved() {
                    record.unchanged.set(Unchanged::ALL);
                    self.store.read_value().forget_unsaved();
                }
                self.save_status.set(if record.is_saved() { SaveStatus::Saved } else { SaveStatus::Pending });
            }
            Ok(()) if record.is_saved() => {
                record.snapshot.take();
                self.unstored.write().retain(|other| !Rc::ptr_eq(other, record));
            }
            Ok(()) => {}
        }
    }

    /// Makes the open draft the one that a reload shows.
    pub(super) fn remember_draft(self) {
        let DraftPointer { draft, next, .. } = self.record.read_value().pointer.borrow().clone();
        self.store.read_value().set_current(&Current { next: Some(next), draft, example: None });
    }

    /// Leaves the last changes for the next visit to save, and tells whether all the user's work is then safe.
    fn stash_unsaved(self) -> bool {
        self.editor.catch_up();
        let (record, store) = (self.record.get_value(), self.store.get_value());
        let leave = |workspace: &Workspace<'_>| {
            store.stash(&UnsavedChanges {
                version: VERSION,
                identity: store.identity.clone(),
                pointer: record.pointer.borrow().clone(),
                title: self.title.get_untracked(),
                edited: record.is_edited.get(),
                patch: Patch::of(workspace, record.unchanged.get()),
            })
        };
        let is_left = record.is_saved() || self.with_workspace(leave);
        if is_left {
            record.import.take().inspect(|key| store.forget_import(key));
        }
        let is_safe = is_left && !matches!(self.save_status.get_untracked(), SaveStatus::Failed(_));
        (is_safe || !record.is_edited.get())
            && !self.unstored.read_untracked().iter().any(|other| other.is_edited.get())
    }

    /// Makes sure that what the status line calls saved still is.
    pub(super) fn check_draft(self) {
        let (record, store) = (self.record.get_value(), self.store.get_value());
        drop(self.queue_storage(async move {
            let pointer = record.pointer.borrow().clone();
            let status = store.identity.look(&pointer).await;
            let is_at_rest =
                matches!(self.save_status.get_untracked(), SaveStatus::Saved | SaveStatus::DeletedElsewhere);
            match status {
                _ if !is_at_rest || !Rc::ptr_eq(&record, &self.record.read_value()) => {}
                Ok(DraftStatus::Intact) => {
                    // A page that Back has brought back may find the tab pointing elsewhere.
                    self.remember_draft();
                    self.save_status.set(SaveStatus::Saved);
                }
                Ok(DraftStatus::Deleted) => {
                    record.unchanged.set(Unchanged::default());
                    self.save_status.set(SaveStatus::DeletedElsewhere);
                }
                Ok(DraftStatus::Changed) | Err(_) => self.save_again(),
            }
        }));
    }
}

pub(super) fn tell_other_tabs() {
    if let Ok(channel) = BroadcastChannel::new(CHANNEL) {
        let _ = channel.post_message(&JsValue::NULL);
        channel.close();
    }
}

pub(super) fn confirm(question: &str) -> bool {
    window().confirm_with_message(question).unwrap_or(false)
}
