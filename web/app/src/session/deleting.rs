//! Deleting drafts, and bringing them back.

use gloo::timers::future::TimeoutFuture;
use leptos::{prelude::*, task::spawn_local};
use ptxplore_web::words::grouped_count;

use super::{
    SaveRecord, SaveStatus, Session,
    saving::{confirm, tell_other_tabs},
};
use crate::storage::{Heading, Shelf, StorageError, drafts};

/// In a private window, the room of a large record is freed some time after it is deleted.
const RETRY_PAUSES_MS: [u32; 4] = [0, 1000, 3000, 6000];

impl Session {
    /// Moves a draft among the deleted. That makes no room, so with storage full it goes for good, if the user agrees.
    pub async fn delete(self, Heading { mut id, title, .. }: Heading) {
        let is_open = self.open_draft_id().as_ref() == Some(&id);
        self.save();
        self.queue_storage(async {}).await;
        id = self.open_draft_id().filter(|_| is_open).unwrap_or(id);
        let is_full = self.save_status.get_untracked() == SaveStatus::Failed(StorageError::Full)
            || !self.unstored.read_untracked().is_empty();
        let is_shelved = !is_full && self.shelve(id.clone(), Shelf::Deleted).await;
        let question = format!("Storage is full, so this cannot be undone. Delete {title} for good?");
        if !is_shelved && !confirm(&question) {
            return;
        }
        if is_open {
            // Or else it would be put aside, and saved again.
            self.make_current(SaveRecord::new());
            self.open_blank().await;
        }
        if is_shelved {
            self.offer_undo(format!("Deleted {title}."), move || {
                spawn_local(self.restore_draft(id.clone(), is_open))
            });
        } else {
            self.erase(vec![id]).await;
        }
    }

    /// Takes a draft back from among the deleted.
    pub async fn restore_draft(self, id: String, opens: bool) {
        self.undo.set(None);
        self.shelve(id.clone(), Shelf::Drafts).await;
        if opens {
            self.open_draft(id).await;
        }
    }

    /// Deletes drafts for good, if the user agrees.
    pub async fn erase_if_sure(self, ids: Vec<String>) {
        if confirm(&format!("Delete {} for good? This cannot be undone.", grouped_count(ids.len(), "draft")))
        {
            self.undo.set(None);
            self.erase(ids).await;
        }
    }

    async fn shelve(self, id: String, shelf: Shelf) -> bool {
        let outcome = self.queue_storage(async move { drafts::shelve(&id, shelf).await }).await;
        tell_other_tabs();
        outcome.is_ok()
    }

    async fn erase(self, ids: Vec<String>) {
        if self.queue_storage(async move { drafts::erase(&ids).await }).await.is_err() {
            self.explorer.notice.set(Some("The browser refused to delete it.".into()));
        }
        tell_other_tabs();
        spawn_local(async move {
            for pause in RETRY_PAUSES_MS {
                TimeoutFuture::new(pause).await;
                self.retry_saving();
            }
        });
    }
}
