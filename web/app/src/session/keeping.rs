//! Keeping the text as a draft.

use gloo::timers::callback::Timeout;
use leptos::prelude::*;

use super::Session;
use crate::{
    setting::Happening,
    storage::{Current, SaveError},
};

/// Browsers allow a site about five million characters, so there is no point in trying more.
const LONGEST_DRAFT: usize = 5 << 20;

/// A shorter text is saved on every key, and a longer one when the typing pauses.
const LONGEST_SAVED_AT_ONCE: usize = 100_000;
const SAVE_DELAY_MS: u32 = 500;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keeping {
    /// An untouched example or link needs no draft.
    NotNeeded,
    Pending,
    Saved,
    Failed(SaveError),
}

/// The stored draft that the text continues.
#[derive(Clone)]
pub struct Lineage {
    pub id: String,
    pub saved: f64,
}

impl Session {
    pub(super) fn continue_draft(self, lineage: Lineage) {
        self.store.read_value().set_current(&Current::Draft(lineage.id.clone()));
        self.lineage.set_value(Some(lineage));
        self.keeping.set(Keeping::Saved);
    }

    /// Notes an edit by the user. One that replaces the whole text starts a new draft.
    pub fn edited(self, replaces_everything: bool) {
        self.setting.announce(Happening::Change);
        if !self.setting.is_page {
            return;
        }
        self.is_edited.set_value(true);
        if replaces_everything {
            self.explorer.companions.write().clear();
            self.lineage.set_value(None);
            self.name.set("untitled.ptx".into());
        }
        if !matches!(self.keeping.get_untracked(), Keeping::Failed(_)) {
            self.keeping.set(Keeping::Pending);
        }
        if self.explorer.document.read_untracked().text().len() <= LONGEST_SAVED_AT_ONCE {
            self.save(true);
        } else {
            self.save_timer.set_value(Some(Timeout::new(SAVE_DELAY_MS, move || self.flush())));
        }
    }

    /// Notes the user's own launch, which a draft keeps with its text.
    pub fn set_launch(self, launch: Option<String>) {
        self.explorer.running.launch.set(launch);
        if self.lineage.read_value().is_some() {
            self.save(true);
        }
    }

    /// Keeps the user's work, before another text takes its place.
    pub(super) fn set_aside(self) {
        self.flush();
        if self.has_unsaved_edits() {
            let text = self.explorer.document.read_untracked().text().into();
            self.rescued.write_value().push((self.name.get_untracked(), text));
        }
    }

    /// Whether leaving the page would lose work.
    pub fn holds_unsaved_work(self) -> bool {
        self.has_unsaved_edits() || !self.rescued.read_value().is_empty()
    }

    fn has_unsaved_edits(self) -> bool {
        self.is_edited.get_value() && matches!(self.keeping.get_untracked(), Keeping::Failed(_))
    }

    /// For when there may be room again.
    pub fn retry_saving(self) {
        if self.keeping.get_untracked() == Keeping::Failed(SaveError::Full) {
            self.save(self.is_edited.get_value());
        }
    }

    /// Saves now what was to be saved soon.
    pub fn flush(self) {
        if self.save_timer.write_value().take().is_some() {
            self.save(true);
        }
    }

    pub(super) fn save(self, edited: bool) {
        let (store, document) = (self.store.read_value(), self.explorer.document.read_untracked());
        if document.text().len() > LONGEST_DRAFT {
            return self.keeping.set(Keeping::Failed(SaveError::TooLarge));
        }
        // If another tab has saved over this draft, both versions are kept.
        let own = self
            .lineage
            .get_value()
            .filter(|own| store.draft(&own.id).is_none_or(|stored| stored.saved == own.saved));
        let id = own.map(|own| own.id).unwrap_or_else(|| {
            let displaced =
                store.drafts().into_iter().filter(|(_, draft)| !draft.edited || draft.text.trim().is_empty());
            displaced.for_each(|(id, _)| store.delete_draft(&id));
            format!("{:x}-{:x}", js_sys::Date::now() as u64, (js_sys::Math::random() * 1e9) as u64)
        });
        match store.save_draft(
            &id,
            &self.name.read_untracked(),
            edited,
            document.text(),
            self.explorer.running.launch.get_untracked(),
        ) {
            Ok(saved) => self.continue_draft(Lineage { id, saved }),
            Err(error) => self.keeping.set(Keeping::Failed(error)),
        }
    }
}
