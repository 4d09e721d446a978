//! Work that waits in local storage to be moved to the database: a page's last changes, and drafts of version 1.

use ptxplore_web::workspace::{DraftV1, Patch, VERSION, Workspace};
use serde::{Deserialize, Serialize};

use super::{
    Store,
    database::{Heading, StorageError, Transaction},
    drafts::{DraftPointer, Snapshot, TabIdentity},
};
use crate::json;

const FIRST_DRAFT_PREFIX: &str = "ptx-explorer/draft/";
const UNSAVED_PREFIX: &str = "ptx-explorer/parting/";

/// Local storage holds about five million characters, so there is no point in trying more.
const LONGEST_UNSAVED: usize = 5 << 20;

/// The changes that a page had yet to save when it was left. The database cannot be written in that instant.
#[derive(Serialize, Deserialize)]
pub struct UnsavedChanges<'a> {
    pub version: u32,
    #[serde(rename = "visitor")]
    pub identity: TabIdentity,
    #[serde(rename = "lineage")]
    pub pointer: DraftPointer,
    pub title: String,
    pub edited: bool,
    pub patch: Patch<'a>,
}

/// Work that the database would not take.
pub struct Refused {
    pub key: String,
    pub pointer: DraftPointer,
    pub snapshot: Snapshot,
}

impl Store {
    /// Tells whether there was room.
    pub fn stash(&self, unsaved: &UnsavedChanges<'_>) -> bool {
        let json = (unsaved.patch.bytes() < LONGEST_UNSAVED).then(|| json::stringify(unsaved)).flatten();
        json.is_some_and(|json| {
            self.lasting.set(&format!("{UNSAVED_PREFIX}{}", unsaved.identity.visit), &json)
        })
    }

    /// For a page that was not left after all, and has saved since.
    pub fn forget_unsaved(&self) {
        self.lasting.remove(&format!("{UNSAVED_PREFIX}{}", self.identity.visit));
    }

    pub fn forget_import(&self, key: &str) {
        self.lasting.remove(key);
    }

    /// Moves all that waits. What the database refuses stays where it is, and is returned.
    pub async fn import(&self) -> Vec<Refused> {
        let mut refused = Vec::new();
        for (key, json) in self.lasting.entries(UNSAVED_PREFIX) {
            let Some(unsaved @ UnsavedChanges { version: VERSION, .. }) = json::parse(&json) else {
                continue;
            };
            let Some(snapshot) = unsaved.snapshot().await else { continue };
            let save = async {
                unsaved.identity.save(Transaction::begin().await?, &unsaved.pointer, &snapshot).await
            };
            match save.await {
                Ok(_) => self.lasting.remove(&key),
                Err(_) => refused.push(Refused { key, pointer: unsaved.pointer, snapshot }),
            }
        }
        for (key, json) in self.lasting.entries(FIRST_DRAFT_PREFIX) {
            let Some(draft) = json::parse(&json).filter(DraftV1::is_valid) else { continue };
            let (title, saved, edited) = (draft.name.clone(), draft.saved, draft.edited);
            let mut snapshot = Snapshot::of(&draft.into_workspace(), title, edited);
            let id = format!("{}{saved}", imported_prefix(&key[FIRST_DRAFT_PREFIX.len()..]));
            snapshot.heading = Heading { id, saved, ..snapshot.heading };
            match add(&snapshot).await {
                Err(_) => refused.push(Refused { key, pointer: DraftPointer::new(), snapshot }),
                // A tab that still runs the first release may have saved again.
                Ok(()) if self.lasting.get(&key).as_ref() != Some(&json) => {}
                Ok(()) => self.lasting.remove(&key),
            }
        }
        refused
    }
}

impl UnsavedChanges<'_> {
    async fn snapshot(&self) -> Option<Snapshot> {
        let stored = async {
            let transaction = Transaction::begin().await.ok()?;
            let heading = self.identity.base(&transaction, &self.pointer).await.ok()??;
            Snapshot { workspace: transaction.workspace(&heading.id).await.ok()??, heading }.read().ok()
        };
        let workspace = self.patch.clone().apply(stored.await.unwrap_or_else(Workspace::default))?;
        let mut snapshot = Snapshot::of(&workspace, self.title.clone(), self.edited);
        snapshot.heading.id.clone_from(&self.pointer.next);
        Some(snapshot)
    }
}

/// How the ids start that the versions of a draft of version 1 get.
pub fn imported_prefix(id: &str) -> String {
    format!("{id}@")
}

/// Another tab may have imported it first, and edited it since.
async fn add(snapshot: &Snapshot) -> Result<(), StorageError> {
    let transaction = Transaction::begin().await?;
    if transaction.heading(&snapshot.heading.id).await?.is_none() {
        transaction.put(&snapshot.heading, &snapshot.workspace).await?;
    }
    transaction.commit().await
}
