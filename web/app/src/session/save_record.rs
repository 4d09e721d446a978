//! How much of one workspace has been saved, and where.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use ptxplore_web::workspace::Unchanged;

use crate::storage::{
    Heading, Refused,
    drafts::{DraftPointer, Snapshot},
};

/// It outlives the workspace's time on screen, until the last of its changes is stored.
pub struct SaveRecord {
    pub(super) pointer: RefCell<DraftPointer>,
    /// How many changes have been made, sent to storage, and stored.
    pub(super) made: Cell<u32>,
    pub(super) sent: Cell<u32>,
    pub(super) stored: Cell<u32>,
    pub(super) unchanged: Cell<Unchanged>,
    /// Whether it holds anything that the user could not open again from a file.
    pub(super) is_edited: Cell<bool>,
    /// Whether the last save was refused, which the user has then been told.
    pub(super) has_failed: Cell<bool>,
    /// The key under which an older copy waits in local storage, until a newer one is safe.
    pub(super) import: Cell<Option<String>>,
    /// The title that its draft is listed by.
    pub(super) title: RefCell<String>,
    /// The workspace, from when it is put aside until it is stored.
    pub snapshot: RefCell<Option<Snapshot>>,
}

impl SaveRecord {
    /// Of a workspace that has no draft yet.
    pub(super) fn new() -> Rc<Self> {
        Self::with(DraftPointer::new(), Unchanged::default(), &Heading::default())
    }

    pub(super) fn of_draft(pointer: DraftPointer, heading: &Heading) -> Rc<Self> {
        Self::with(pointer, Unchanged::ALL, heading)
    }

    /// It is safe where it is, so it counts as edited only once it is opened.
    pub(super) fn of_refused(Refused { key, pointer, snapshot }: Refused) -> Rc<Self> {
        let record = Self::with(pointer, Unchanged::default(), &Heading::default());
        record.snapshot.replace(Some(snapshot));
        record.import.set(Some(key));
        record
    }

    fn with(pointer: DraftPointer, unchanged: Unchanged, heading: &Heading) -> Rc<Self> {
        Rc::new(Self {
            pointer: pointer.into(),
            made: 0.into(),
            sent: 0.into(),
            stored: 0.into(),
            unchanged: unchanged.into(),
            is_edited: heading.edited.into(),
            has_failed: false.into(),
            import: None.into(),
            title: heading.title.clone().into(),
            snapshot: None.into(),
        })
    }

    pub fn draft(&self) -> Option<String> {
        self.pointer.borrow().draft.clone()
    }

    pub(super) fn is_saved(&self) -> bool {
        self.stored.get() == self.made.get()
    }

    /// Whether it has just been read from its draft.
    pub(super) fn is_fresh_from_storage(&self) -> bool {
        self.made.get() == 0 && self.draft().is_some() && self.snapshot.borrow().is_none()
    }

    /// Whether it is, or is about to be, a draft.
    pub(super) fn is_kept(&self) -> bool {
        !self.is_saved() || self.draft().is_some()
    }
}
