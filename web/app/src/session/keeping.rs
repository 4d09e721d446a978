//! Saving the open workspace as a draft, and knowing whether it is saved.

use std::{cell::Cell, rc::Rc};

use gloo::{
    events::{EventListener, EventListenerOptions},
    timers::callback::Timeout,
};
use leptos::prelude::*;
use ptxplore_web::workspace::{Attachments, Patch, Unchanged, VERSION, Workspace};
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::{JsFuture, future_to_promise};
use web_sys::BroadcastChannel;

use super::{Ledger, Session};
use crate::{
    setting::Happening,
    storage::{
        Current, Parting, StorageError, Transaction,
        drafts::{self, Fate, Lineage, Snapshot},
    },
};

/// Each save writes the whole workspace, so a larger one waits longer for more changes.
const LEAST_SAVE_DELAY_MS: u32 = 100;
const BYTES_PER_MS_OF_DELAY: usize = 10_000;
const MOST_SAVE_DELAY_MS: u32 = 2000;

/// On which a tab tells the others to look at their drafts.
const CHANNEL: &str = "ptx-explorer/drafts";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keeping {
    /// A blank text, or an untouched example or link, needs no draft.
    NotNeeded,
    Pending,
    Saved,
    Failed(StorageError),
    DeletedElsewhere,
}

impl Session {
    /// Saves when the page is left, and notices what other tabs do. That lasts as long as the current owner.
    pub fn keep_watch(self) {
        let channel = BroadcastChannel::new(CHANNEL).ok();
        let asks = EventListenerOptions::enable_prevent_default();
        let listeners = [
            EventListener::new_with_options(&window(), "beforeunload", asks, move |event| {
                if !self.part() {
                    event.prevent_default();
                }
            }),
            EventListener::new(&window(), "pagehide", move |_| {
                self.part();
                self.store.read_value().set_away(true);
            }),
            EventListener::new(&window(), "pageshow", move |_| self.store.read_value().set_away(false)),
            // A phone may end a hidden page with no further event, and a hidden page may miss messages.
            EventListener::new(&document(), "visibilitychange", move |_| {
                if document().hidden() { self.save() } else { self.look_at_draft() }
            }),
        ];
        let messages =
            channel.map(|channel| EventListener::new(&channel, "message", move |_| self.look_at_draft()));
        StoredValue::new_local((listeners, messages));
        // The demangler may arrive after the first save.
        Effect::new(move || {
            let (title, ledger) = (self.title.get(), self.ledger.get_value());
            let is_outdated =
                self.keeping.get() == Keeping::Saved && ledger.title.replace(title.clone()) != title;
            if let Some(id) = ledger.draft().filter(|_| is_outdated) {
                drop(self.in_turn(async move { drafts::retitle(&id, title).await }));
            }
        });
    }

    /// Does some work on storage after all that was asked for before, whether or not its result is awaited.
    pub fn in_turn<T: 'static, F: Future<Output = T> + 'static>(
        self,
        work: F,
    ) -> impl Future<Output = T> + use<T, F> {
        let (before, result) = (self.last_turn.get_value(), Rc::new(Cell::new(None)));
        let slot = result.clone();
        let turn = future_to_promise(async move {
            JsFuture::from(before).await?;
            slot.set(Some(work.await));
            Ok(JsValue::UNDEFINED)
        });
        self.last_turn.set_value(turn.clone());
        async move {
            let _ = JsFuture::from(turn).await;
            result.take().expect("a turn ends with its result")
        }
    }

    /// The id of the draft that is open.
    pub fn open_draft_id(self) -> Option<String> {
        self.ledger.read_value().draft()
    }

    /// Notes a change by the user.
    pub(super) fn changed(self, narrow: impl FnOnce(Unchanged) -> Unchanged) {
        self.undo.maybe_update(|undo| undo.take().is_some());
        let ledger = self.ledger.get_value();
        ledger.unchanged.set(narrow(ledger.unchanged.get()));
        ledger.is_edited.set(true);
        self.save_soon();
    }

    /// Makes a ledger the open one. Unless it is stored already, `save_soon` follows.
    pub(super) fn take_up(self, ledger: Rc<Ledger>) {
        self.unstored.write().retain(|other| !Rc::ptr_eq(other, &ledger));
        self.keeping.set(if ledger.draft().is_some() { Keeping::Saved } else { Keeping::NotNeeded });
        ledger.snapshot.take();
        self.ledger.set_value(ledger);
    }

    pub(super) fn save_soon(self) {
        let (ledger, store) = (self.ledger.get_value(), self.store.get_value());
        if !self.setting.is_page {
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
        self.setting.announce(Happening::Open);
        if is_blank && !ledger.is_kept() {
            return store.set_current(&Current::default());
        }
        ledger.made.update(|made| made + 1);
        let next = Some(ledger.lineage.borrow().next.clone());
        let current = store.current().unwrap_or_default();
        if current.next != next {
            store.set_current(&Current { next, ..current });
        }
        if !matches!(self.keeping.get_untracked(), Keeping::Failed(_) | Keeping::Pending) {
            self.keeping.set(Keeping::Pending);
        }
        let delay = (LEAST_SAVE_DELAY_MS + (bytes / BYTES_PER_MS_OF_DELAY) as u32).min(MOST_SAVE_DELAY_MS);
        self.save_timer.write_value().get_or_insert_with(|| {
            // In its turn, so that a slow disk does not pile up copies.
            Timeout::new(delay, move || drop(self.in_turn(async move { self.save_unless_typing() })))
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
        self.ledger.read_value().unchanged.set(Unchanged::default());
        self.save_soon();
    }

    /// Sends the changes to storage now.
    pub fn save(self) {
        self.editor.catch_up();
        self.save_timer.set_value(None);
        let ledger = self.ledger.get_value();
        if ledger.sent.get() != ledger.made.get() {
            self.send(ledger, self.snapshot());
        }
    }

    /// Does something when storage has had its try at all that is open.
    pub fn once_saved(self, act: impl FnOnce() + 'static) {
        self.save();
        drop(self.in_turn(async { act() }));
    }

    /// Keeps the open workspace, since another is about to take its place.
    pub(super) fn set_aside(self) -> Rc<Ledger> {
        self.save_timer.set_value(None);
        let (ledger, store) = (self.ledger.get_value(), self.store.get_value());
        if self.keeping.get_untracked() == Keeping::DeletedElsewhere {
            // It is not saved again against the user's wish, but Undo can still bring it back.
            ledger.snapshot.replace(Some(self.snapshot()));
            return ledger;
        }
        if !ledger.is_saved() {
            let snapshot = self.snapshot();
            ledger.snapshot.replace(Some(snapshot.clone()));
            self.unstored.write().push(ledger.clone());
            self.send(ledger.clone(), snapshot);
        }
        let released = ledger.clone();
        drop(self.in_turn(async move { store.visitor.release(&released.draft()?).await.ok() }));
        ledger
    }

    /// For when there may be room again.
    pub(super) fn retry_saving(self) {
        for ledger in self.unstored.get_untracked() {
            if let Some(snapshot) = ledger.snapshot.borrow().clone() {
                self.send(ledger.clone(), snapshot);
            }
        }
        if matches!(self.keeping.get_untracked(), Keeping::Failed(_)) {
            self.save_again();
        }
    }

    /// Asks first, if the open workspace has work that storage refuses.
    pub(super) fn may_replace(self) -> bool {
        let cause = match self.keeping.get_untracked() {
            _ if !self.ledger.read_value().is_edited.get() => return true,
            Keeping::Failed(StorageError::Full) => "full",
            Keeping::Failed(StorageError::Blocked) => "blocked",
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
        let (title, edited) = (self.title.get_untracked(), self.ledger.read_value().is_edited.get());
        self.with_workspace(|workspace| Snapshot::of(workspace, title, edited))
    }

    fn send(self, ledger: Rc<Ledger>, snapshot: Snapshot) {
        let (store, made) = (self.store.get_value(), ledger.made.get());
        ledger.sent.set(made);
        drop(self.in_turn(async move {
            let before = ledger.lineage.borrow().clone();
            let save = async {
                if store.is_blocked() {
                    return Err(StorageError::Blocked);
                }
                store.visitor.save(Transaction::begin().await?, &before, &snapshot).await
            };
            let outcome = save.await.map(|lineage| {
                if before.draft.is_some() && before.draft != lineage.draft {
                    tell_other_tabs();
                }
                ledger.lineage.replace(lineage);
                ledger.title.replace(snapshot.heading.title);
                ledger.stored.set(made);
                ledger.import.take().inspect(|key| store.forget_import(key));
            });
            self.settle(&ledger, outcome);
        }));
    }

    fn settle(self, ledger: &Rc<Ledger>, outcome: Result<(), StorageError>) {
        let is_open = Rc::ptr_eq(ledger, &self.ledger.read_value());
        let was_warned = ledger.has_failed.replace(outcome.is_err());
        match outcome {
            Err(error) if is_open => self.keeping.set(Keeping::Failed(error)),
            Err(_) if !was_warned && ledger.is_edited.get() => self.explorer.notice.set(Some(format!(
                "{} could not be stored. It is under Drafts until this tab is closed or reloaded.",
                ledger.snapshot.borrow().as_ref().map_or("Your work", |snapshot| &snapshot.heading.title)
            ))),
            Err(_) => {}
            Ok(()) if is_open => {
                self.remember_draft();
                if ledger.is_saved() {
                    ledger.unchanged.set(Unchanged::ALL);
                    self.store.read_value().forget_parting();
                }
                self.keeping.set(if ledger.is_saved() { Keeping::Saved } else { Keeping::Pending });
            }
            Ok(()) if ledger.is_saved() => {
                ledger.snapshot.take();
                self.unstored.write().retain(|other| !Rc::ptr_eq(other, ledger));
            }
            Ok(()) => {}
        }
    }

    /// Makes the open draft the one that a reload shows.
    pub(super) fn remember_draft(self) {
        let Lineage { draft, next, .. } = self.ledger.read_value().lineage.borrow().clone();
        self.store.read_value().set_current(&Current { next: Some(next), draft, example: None });
    }

    /// Leaves the last changes for the next visit to save, and tells whether all the user's work is then safe.
    fn part(self) -> bool {
        self.editor.catch_up();
        let (ledger, store) = (self.ledger.get_value(), self.store.get_value());
        let leave = |workspace: &Workspace<'_>| {
            store.leave(&Parting {
                version: VERSION,
                visitor: store.visitor.clone(),
                lineage: ledger.lineage.borrow().clone(),
                title: self.title.get_untracked(),
                edited: ledger.is_edited.get(),
                patch: Patch::of(workspace, ledger.unchanged.get()),
            })
        };
        let is_left = ledger.is_saved() || self.with_workspace(leave);
        if is_left {
            ledger.import.take().inspect(|key| store.forget_import(key));
        }
        let is_safe = is_left && !matches!(self.keeping.get_untracked(), Keeping::Failed(_));
        (is_safe || !ledger.is_edited.get())
            && !self.unstored.read_untracked().iter().any(|other| other.is_edited.get())
    }

    /// Makes sure that what the status line calls saved still is.
    pub(super) fn look_at_draft(self) {
        let (ledger, store) = (self.ledger.get_value(), self.store.get_value());
        drop(self.in_turn(async move {
            let lineage = ledger.lineage.borrow().clone();
            let fate = store.visitor.look(&lineage).await;
            let is_at_rest =
                matches!(self.keeping.get_untracked(), Keeping::Saved | Keeping::DeletedElsewhere);
            match fate {
                _ if !is_at_rest || !Rc::ptr_eq(&ledger, &self.ledger.read_value()) => {}
                Ok(Fate::Intact) => {
                    // A page that Back has brought back may find the tab pointing elsewhere.
                    self.remember_draft();
                    self.keeping.set(Keeping::Saved);
                }
                Ok(Fate::Deleted) => {
                    ledger.unchanged.set(Unchanged::default());
                    self.keeping.set(Keeping::DeletedElsewhere);
                }
                Ok(Fate::Changed) | Err(_) => self.save_again(),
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
