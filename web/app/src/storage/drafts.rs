//! The rules by which tabs share drafts: none writes over what another shows as saved.

use ptxplore_web::workspace::{UNTITLED, VERSION, Workspace};
use serde::{Deserialize, Serialize};
use wasm_bindgen::JsValue;

use super::database::{Heading, Shelf, StorageError, Transaction};

/// The characters of a heading's excerpt.
const EXCERPT: usize = 60;

/// Who reads and writes. A tab keeps its name through a reload, and each load of the page is a new visit.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TabIdentity {
    pub tab: String,
    pub visit: String,
}

/// Where a workspace is stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DraftPointer {
    /// The draft that it continues.
    pub draft: Option<String>,
    /// When that was saved, as last seen.
    saved: f64,
    /// The id that it gets if it needs a draft of its own. It is known early, for a save that ends after the page has.
    pub next: String,
}

impl DraftPointer {
    pub fn new() -> Self {
        Self { draft: None, saved: 0.0, next: new_id() }
    }

    fn of(heading: &Heading) -> Self {
        Self { draft: Some(heading.id.clone()), saved: heading.saved, next: new_id() }
    }
}

/// A workspace as it was at one moment, outside the wasm memory.
#[derive(Clone)]
pub struct Snapshot {
    pub heading: Heading,
    pub workspace: JsValue,
}

impl Snapshot {
    pub fn of(workspace: &Workspace<'_>, title: String, edited: bool) -> Self {
        let first_line =
            workspace.text.lines().filter(|_| title == UNTITLED).find(|line| !line.trim().is_empty());
        let heading = Heading {
            version: VERSION,
            excerpt: first_line.unwrap_or_default().trim().chars().take(EXCERPT).collect(),
            title,
            lines: memchr::memchr_iter(b'\n', workspace.text.trim_end().as_bytes()).count() as u32 + 1,
            saved: js_sys::Date::now(),
            edited,
            ..Heading::default()
        };
        Self { heading, workspace: serde_wasm_bindgen::to_value(workspace).unwrap_or_default() }
    }

    pub fn read(self) -> Result<Workspace<'static>, String> {
        serde_wasm_bindgen::from_value(self.workspace).map_err(|error| error.to_string())
    }
}

/// What has become of the draft that a tab shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DraftStatus {
    Intact,
    Deleted,
    Changed,
}

pub fn new_id() -> String {
    format!("{:x}-{:x}", js_sys::Date::now() as u64, (js_sys::Math::random() * 1e15) as u64)
}

impl TabIdentity {
    /// Reads a draft, and from then on holds it.
    pub async fn open(&self, id: &str) -> Result<Option<(Snapshot, DraftPointer)>, StorageError> {
        let transaction = Transaction::begin().await?;
        let (Some(heading), Some(workspace)) =
            (transaction.heading(id).await?, transaction.workspace(id).await?)
        else {
            return Ok(None);
        };
        // Full storage may refuse even this, and must still give its drafts.
        let _ = self.hold(transaction, heading.clone()).await;
        let pointer = DraftPointer::of(&heading);
        Ok(Some((Snapshot { heading, workspace }, pointer)))
    }

    async fn hold(&self, transaction: Transaction, mut heading: Heading) -> Result<(), StorageError> {
        if heading.holders.contains(&self.tab) && heading.shelf == Shelf::Drafts {
            return Ok(());
        }
        heading.holders.retain(|tab| *tab != self.tab);
        heading.holders.push(self.tab.clone());
        transaction.put_heading(&Heading { shelf: Shelf::Drafts, ..heading }).await?;
        transaction.commit().await
    }

    /// Lets other tabs write over a draft that this one no longer shows.
    pub async fn release(&self, id: &str) -> Result<(), StorageError> {
        amend(id, |heading| heading.holders.retain(|tab| *tab != self.tab)).await
    }

    /// The stored version that a pointer goes on from, unless someone else has changed it.
    pub async fn base(
        &self,
        transaction: &Transaction,
        pointer: &DraftPointer,
    ) -> Result<Option<Heading>, StorageError> {
        for id in std::iter::once(&pointer.next).chain(&pointer.draft) {
            let is_known = |heading: &Heading| heading.saved == pointer.saved || heading.writer == self.visit;
            if let Some(heading) = transaction.heading(id).await?.filter(is_known) {
                return Ok(Some(heading));
            }
        }
        Ok(None)
    }

    /// Saves over the pointer's draft if no other tab holds it, and else as a new one.
    pub async fn save(
        &self,
        transaction: Transaction,
        pointer: &DraftPointer,
        snapshot: &Snapshot,
    ) -> Result<DraftPointer, StorageError> {
        let id = match self.base(&transaction, pointer).await? {
            Some(base) if base.holders.iter().all(|tab| *tab == self.tab) => base.id,
            Some(mut base) => {
                base.holders.retain(|tab| *tab != self.tab);
                if base.shelf == Shelf::Drafts {
                    base.shelf = Shelf::Earlier;
                }
                transaction.put_heading(&base).await?;
                free_id(&transaction, pointer).await?
            }
            None => free_id(&transaction, pointer).await?,
        };
        let (writer, holders) = (self.visit.clone(), vec![self.tab.clone()]);
        let heading = Heading { id, writer, holders, shelf: Shelf::Drafts, ..snapshot.heading.clone() };
        transaction.put(&heading, &snapshot.workspace).await?;
        transaction.commit().await?;
        Ok(DraftPointer::of(&heading))
    }

    /// Looks at the draft that this tab shows. Since it is in use, it is no earlier version.
    pub async fn look(&self, pointer: &DraftPointer) -> Result<DraftStatus, StorageError> {
        let transaction = Transaction::begin().await?;
        match transaction.heading(pointer.draft.as_deref().unwrap_or_default()).await? {
            Some(heading) if heading.saved != pointer.saved => Ok(DraftStatus::Changed),
            Some(heading) if heading.shelf != Shelf::Deleted => {
                self.hold(transaction, heading).await.map(|()| DraftStatus::Intact)
            }
            _ => Ok(DraftStatus::Deleted),
        }
    }
}

async fn free_id(transaction: &Transaction, pointer: &DraftPointer) -> Result<String, StorageError> {
    Ok(transaction.heading(&pointer.next).await?.map_or_else(|| pointer.next.clone(), |_| new_id()))
}

/// Newest first.
pub async fn list() -> Result<Vec<Heading>, StorageError> {
    Transaction::begin().await?.headings().await
}

pub async fn shelve(id: &str, shelf: Shelf) -> Result<(), StorageError> {
    amend(id, |heading| heading.shelf = shelf).await
}

pub async fn retitle(id: &str, title: String) -> Result<(), StorageError> {
    amend(id, |heading| heading.title = title).await
}

/// Deletes for good.
pub async fn erase(ids: &[String]) -> Result<(), StorageError> {
    let transaction = Transaction::begin().await?;
    for id in ids {
        transaction.erase(id).await?;
    }
    transaction.commit().await
}

async fn amend(id: &str, change: impl FnOnce(&mut Heading)) -> Result<(), StorageError> {
    let transaction = Transaction::begin().await?;
    let Some(mut heading) = transaction.heading(id).await? else { return Ok(()) };
    change(&mut heading);
    transaction.put_heading(&heading).await?;
    transaction.commit().await
}
