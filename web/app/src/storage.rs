//! What the browser keeps between visits. `docs/architecture.md` describes the format.

use serde::{Deserialize, Serialize};
use web_sys::Storage;

const DRAFT_PREFIX: &str = "ptx-explorer/draft/";
const CURRENT_KEY: &str = "ptx-explorer/current";
const THEME_KEY: &str = "ptx-explorer/theme";
const DRAFT_VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Draft {
    version: u32,
    pub name: String,
    /// Milliseconds since 1970.
    pub saved: f64,
    /// False for an untouched copy of a file, which the next draft may displace.
    pub edited: bool,
    pub text: String,
    /// As JSON.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub launch: Option<String>,
}

/// What a tab had open.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Current {
    Draft(String),
    Example(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SaveError {
    TooLarge,
    Full,
    Blocked,
}

pub struct Store {
    lasting: Option<Storage>,
    per_tab: Option<Storage>,
}

impl Store {
    pub fn new(lasting: Option<Storage>, per_tab: Option<Storage>) -> Self {
        Self { lasting, per_tab }
    }

    pub fn draft(&self, id: &str) -> Option<Draft> {
        let draft: Draft =
            serde_json::from_str(&read(&self.lasting, &format!("{DRAFT_PREFIX}{id}"))?).ok()?;
        (draft.version == DRAFT_VERSION).then_some(draft)
    }

    /// Every draft with its id, newest first.
    pub fn drafts(&self) -> Vec<(String, Draft)> {
        let Some(storage) = &self.lasting else { return Vec::new() };
        let keys = (0..storage.length().unwrap_or(0)).filter_map(|index| storage.key(index).ok()?);
        let ids = keys.filter_map(|key| key.strip_prefix(DRAFT_PREFIX).map(str::to_owned));
        let mut drafts: Vec<_> = ids.filter_map(|id| self.draft(&id).map(|draft| (id, draft))).collect();
        drafts.sort_by(|(_, a), (_, b)| b.saved.total_cmp(&a.saved));
        drafts
    }

    /// Saves a draft and returns its time stamp.
    pub fn save_draft(
        &self,
        id: &str,
        name: &str,
        edited: bool,
        text: &str,
        launch: Option<String>,
    ) -> Result<f64, SaveError> {
        let storage = self.lasting.as_ref().ok_or(SaveError::Blocked)?;
        let draft = Draft {
            version: DRAFT_VERSION,
            name: name.into(),
            saved: js_sys::Date::now(),
            edited,
            text: text.into(),
            launch,
        };
        let json = serde_json::to_string(&draft).map_err(|_| SaveError::Blocked)?;
        storage.set_item(&format!("{DRAFT_PREFIX}{id}"), &json).map_err(|_| SaveError::Full)?;
        Ok(draft.saved)
    }

    pub fn delete_draft(&self, id: &str) {
        if let Some(storage) = &self.lasting {
            let _ = storage.remove_item(&format!("{DRAFT_PREFIX}{id}"));
        }
    }

    pub fn current(&self) -> Option<Current> {
        serde_json::from_str(&read(&self.per_tab, CURRENT_KEY)?).ok()
    }

    pub fn set_current(&self, current: &Current) {
        write(&self.per_tab, CURRENT_KEY, &serde_json::to_string(current).unwrap_or_default());
    }

    pub fn theme(&self) -> Option<String> {
        read(&self.lasting, THEME_KEY)
    }

    pub fn set_theme(&self, theme: &str) {
        write(&self.lasting, THEME_KEY, theme);
    }
}

fn read(storage: &Option<Storage>, key: &str) -> Option<String> {
    storage.as_ref()?.get_item(key).ok()?
}

/// For settings, whose loss is not worth a message.
fn write(storage: &Option<Storage>, key: &str, value: &str) {
    if let Some(storage) = storage {
        let _ = storage.set_item(key, value);
    }
}
