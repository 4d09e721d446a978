//! What keeps an item the same item through edits of other items.

use alloc::{boxed::Box, vec::Vec};
use core::{
    any::Any,
    fmt::Debug,
    ops::Range,
    panic::{RefUnwindSafe, UnwindSafe},
};

use once_cell::race::OnceBox;

/// The gap between the order keys of two items, so that later edits can put new items between them.
const GAP: u32 = 1 << 12;

/// What a [`NodeId`](super::NodeId) says of its item.
#[derive(Debug)]
pub(crate) struct ItemIdentity {
    /// Ascends through the document, so that ids sort in text order.
    pub order: u32,
    /// The revision of the document in which the item got this identity.
    pub revision: u32,
    pub side_table: SideTable,
}

/// The items that lost their identities in an edit, and how many stand in their place.
pub(crate) struct Splice {
    pub removed: Range<usize>,
    pub added: usize,
}

/// Gives `count` freshly parsed items the place of those at `replaced`.
///
/// If their keys do not fit between those of their neighbours, every item gets a new identity.
pub(super) fn splice(
    identities: &mut Vec<ItemIdentity>,
    replaced: Range<usize>,
    count: usize,
    revision: u32,
) -> Splice {
    let low = replaced.start.checked_sub(1).map_or(0, |before| identities[before].order);
    let high = identities.get(replaced.end).map_or(u32::MAX, |after| after.order);
    let step = GAP.min((high - low) / (count as u32 + 1));
    if step == 0 {
        let (all, count) = (identities.len(), identities.len() - replaced.len() + count);
        return splice(identities, 0..all, count, revision);
    }
    let fresh = |at| ItemIdentity { order: low + step * at, revision, side_table: SideTable::default() };
    identities.splice(replaced.clone(), (1..=count as u32).map(fresh));
    Splice { removed: replaced, added: count }
}

/// Room for one table that a later layer works out from an item or a module. It goes when they change.
#[derive(Debug, Default)]
pub(crate) struct SideTable(OnceBox<Box<dyn SideData>>);

pub(crate) trait SideData: Any + Debug + Send + Sync + UnwindSafe + RefUnwindSafe {}

impl SideTable {
    pub fn get<T: SideData>(&self) -> Option<&T> {
        (&**self.0.get()? as &dyn Any).downcast_ref()
    }

    pub fn get_or_init<T: SideData>(&self, build: impl FnOnce() -> T) -> &T {
        let table = self.0.get_or_init(|| Box::new(Box::new(build())));
        (&**table as &dyn Any).downcast_ref().expect("a side table has one type")
    }
}
