//! What the browser keeps between visits. `docs/architecture.md` describes the formats.

mod database;
pub mod drafts;
mod imports;

use serde::{Deserialize, Serialize};
use web_sys::Storage;

use self::drafts::{TabIdentity, new_id};
pub use self::{
    database::{Heading, Shelf, StorageError, Transaction},
    imports::{Refused, UnsavedChanges},
};
use crate::json;

const CURRENT_KEY: &str = "ptx-explorer/current";
const TAB_KEY: &str = "ptx-explorer/tab";
const HINTS_KEY: &str = "ptx-explorer/hints";
const THEME_KEY: &str = "ptx-explorer/theme";

/// What a tab shows again on a reload: the first of these that exists, or else a blank text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Current {
    /// The draft that a save under way may make.
    pub next: Option<String>,
    pub draft: Option<String>,
    pub example: Option<String>,
}

impl Current {
    pub fn find(&self, headings: Vec<Heading>) -> Option<Heading> {
        let is_it = |id: &str, heading: &Heading| {
            heading.id == id || heading.id.starts_with(&imports::imported_prefix(id))
        };
        self.next
            .iter()
            .chain(&self.draft)
            .find_map(|id| headings.iter().find(|heading| is_it(id, heading)))
            .cloned()
    }
}

pub struct Store {
    lasting: Keys,
    per_tab: Keys,
    pub identity: TabIdentity,
}

impl Store {
    pub fn new(lasting: Option<Storage>, per_tab: Option<Storage>) -> Self {
        let (lasting, per_tab) = (Keys(lasting), Keys(per_tab));
        let identity = TabIdentity { tab: per_tab.get(TAB_KEY).unwrap_or_else(new_id), visit: new_id() };
        let store = Self { lasting, per_tab, identity };
        store.set_away(false);
        store
    }

    /// Without both, a reload could not find its way back to a draft.
    pub fn is_blocked(&self) -> bool {
        self.lasting.0.is_none() || self.per_tab.0.is_none()
    }

    /// The tab's name is stored only between two visits, so that a duplicate of the tab does not get it too.
    pub fn set_away(&self, is_away: bool) {
        if is_away {
            self.per_tab.set(TAB_KEY, &self.identity.tab);
        } else {
            self.per_tab.remove(TAB_KEY);
        }
    }

    /// `None` in a new tab.
    pub fn current(&self) -> Option<Current> {
        json::parse(&self.per_tab.get(CURRENT_KEY)?)
    }

    pub fn set_current(&self, current: &Current) {
        self.per_tab.set(CURRENT_KEY, &json::stringify(current).unwrap_or_default());
    }

    pub fn shows_hints(&self) -> bool {
        self.lasting.get(HINTS_KEY).as_deref() != Some("off")
    }

    pub fn set_shows_hints(&self, shows_hints: bool) {
        self.lasting.set(HINTS_KEY, if shows_hints { "on" } else { "off" });
    }

    pub fn theme(&self) -> Option<String> {
        self.lasting.get(THEME_KEY)
    }

    pub fn set_theme(&self, theme: &str) {
        self.lasting.set(THEME_KEY, theme);
    }
}

/// Local or session storage, which may be blocked.
struct Keys(Option<Storage>);

impl Keys {
    fn get(&self, key: &str) -> Option<String> {
        self.0.as_ref()?.get_item(key).ok()?
    }

    /// Tells whether it was stored.
    fn set(&self, key: &str, value: &str) -> bool {
        self.0.as_ref().is_some_and(|storage| storage.set_item(key, value).is_ok())
    }

    fn remove(&self, key: &str) {
        self.0.as_ref().map(|storage| storage.remove_item(key));
    }

    fn entries(&self, prefix: &str) -> Vec<(String, String)> {
        let Some(storage) = &self.0 else { return Vec::new() };
        let keys = (0..storage.length().unwrap_or(0)).filter_map(|index| storage.key(index).ok()?);
        keys.filter(|key| key.starts_with(prefix))
            .filter_map(|key| Some((key.clone(), self.get(&key)?)))
            .collect()
    }
}
