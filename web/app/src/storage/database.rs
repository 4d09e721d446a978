//! Drafts in IndexedDB. Each operation is one transaction, so tabs never see half of another's work.

use idb::{DatabaseEvent, Factory, ObjectStore, ObjectStoreParams, TransactionMode};
use ptxplore_web::workspace::VERSION;
use serde::{Deserialize, Serialize};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{DomException, IdbTransaction};

const NAME: &str = "ptx-explorer";

/// Both are keyed by a draft's id. Listing the drafts reads only the first.
const STORES: [&str; 2] = ["headings", "workspaces"];

/// What is known of a draft without reading its workspace.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Heading {
    pub version: u32,
    pub id: String,
    pub title: String,
    /// The start of the text, to tell untitled drafts apart.
    pub excerpt: String,
    pub lines: u32,
    /// Milliseconds since 1970.
    pub saved: f64,
    /// False for an untouched copy of a file.
    pub edited: bool,
    pub shelf: Shelf,
    /// The visit that saved it.
    pub writer: String,
    /// The tabs that would show it again on a reload.
    pub holders: Vec<String>,
}

/// Where a draft is listed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shelf {
    #[default]
    Drafts,
    /// A later version carries on from it.
    Earlier,
    Deleted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StorageError {
    Full,
    Blocked,
}

impl StorageError {
    fn of(exception: Option<&DomException>) -> Self {
        if exception.is_some_and(|exception| exception.name() == "QuotaExceededError") {
            Self::Full
        } else {
            Self::Blocked
        }
    }
}

impl From<idb::Error> for StorageError {
    fn from(error: idb::Error) -> Self {
        Self::of(match &error {
            idb::Error::DomException(exception) => Some(exception),
            idb::Error::UpdateFailed(thrown) => thrown.dyn_ref(),
            _ => None,
        })
    }
}

/// An open transaction. Waiting for anything else in between its requests would end it.
pub struct Transaction {
    headings: ObjectStore,
    workspaces: ObjectStore,
}

impl Transaction {
    /// Each has a connection of its own, so none is held while site data is cleared or a later release upgrades.
    pub async fn begin() -> Result<Self, StorageError> {
        let mut request = Factory::new()?.open(NAME, Some(1))?;
        request.on_upgrade_needed(|event| {
            for store in STORES {
                let _ = event.database().map(|new| new.create_object_store(store, ObjectStoreParams::new()));
            }
        });
        let database = request.await?;
        let transaction = database.transaction(&STORES, TransactionMode::ReadWrite);
        // It closes once the transaction is over.
        database.close();
        let transaction = transaction?;
        Ok(Self {
            headings: transaction.object_store(STORES[0])?,
            workspaces: transaction.object_store(STORES[1])?,
        })
    }

    /// Settles when all that was written is stored, or none of it.
    pub async fn commit(self) -> Result<(), StorageError> {
        let outcome = self.headings.transaction().await;
        let ended = IdbTransaction::from(self.headings.transaction());
        // An abort follows an error, and would call a closure that is gone.
        ended.set_onabort(None);
        match outcome {
            Ok(outcome) if outcome.is_committed() => Ok(()),
            _ => Err(StorageError::of(ended.error().as_ref())),
        }
    }

    /// Newest first.
    pub async fn headings(&self) -> Result<Vec<Heading>, StorageError> {
        let mut all: Vec<Heading> =
            self.headings.get_all(None, None)?.await?.into_iter().filter_map(read).collect();
        tiny_sort::stable::sort_by(&mut all, |first, second| second.saved.total_cmp(&first.saved));
        Ok(all)
    }

    pub async fn heading(&self, id: &str) -> Result<Option<Heading>, StorageError> {
        Ok(self.headings.get(JsValue::from(id))?.await?.and_then(read))
    }

    pub async fn workspace(&self, id: &str) -> Result<Option<JsValue>, StorageError> {
        Ok(self.workspaces.get(JsValue::from(id))?.await?)
    }

    pub async fn put_heading(&self, heading: &Heading) -> Result<(), StorageError> {
        let value = serde_wasm_bindgen::to_value(heading).map_err(|_| StorageError::Blocked)?;
        self.put_into(&self.headings, &heading.id, &value).await
    }

    pub async fn put(&self, heading: &Heading, workspace: &JsValue) -> Result<(), StorageError> {
        self.put_into(&self.workspaces, &heading.id, workspace).await?;
        self.put_heading(heading).await
    }

    async fn put_into(&self, store: &ObjectStore, id: &str, value: &JsValue) -> Result<(), StorageError> {
        // A request that fails undoes the others by itself. One that is refused outright does not.
        let request = store.put(value, Some(&id.into())).inspect_err(|_| drop(store.transaction().abort()));
        Ok(request?.await.map(drop)?)
    }

    pub async fn erase(&self, id: &str) -> Result<(), StorageError> {
        self.workspaces.delete(JsValue::from(id))?.await?;
        Ok(self.headings.delete(JsValue::from(id))?.await?)
    }
}

/// A draft of a later release is left alone.
fn read(value: JsValue) -> Option<Heading> {
    serde_wasm_bindgen::from_value::<Heading>(value).ok().filter(|heading| heading.version == VERSION)
}
