//! What an explorer is told by whoever mounts it.

use leptos::prelude::*;
use wasm_bindgen::JsValue;

/// What the host hears of. `ts/ptxplore-app.d.ts` lists the names.
#[derive(Clone, Copy)]
pub enum HostEvent {
    /// The user edited the text.
    Change,
    Select,
    /// What is open is no longer, or never was, just what a link holds.
    Open,
    /// The user asked for the page to be loaded afresh.
    Reload,
}

#[derive(Clone, Copy)]
pub struct Config {
    /// False inside another page, where there is no toolbar and nothing is stored.
    pub is_page: bool,
    pub is_read_only: bool,
    site: StoredValue<String>,
    listener: StoredValue<js_sys::Function, LocalStorage>,
}

impl Config {
    pub fn new(is_page: bool, is_read_only: bool, site: String, listener: js_sys::Function) -> Self {
        Self {
            is_page,
            is_read_only,
            site: StoredValue::new(site),
            listener: StoredValue::new_local(listener),
        }
    }

    /// The whole address of a path on this site.
    pub fn url(self, path: &str) -> String {
        format!("{}{path}", self.site.read_value())
    }

    /// What an empty pane says: the first part, and on the page the second, which names its menus.
    pub fn advice(self, anywhere: &str, on_page: &str) -> String {
        format!("{anywhere}{}.", if self.is_page { on_page } else { "" })
    }

    /// Tells the host once the work in hand is done, so that it may call straight back.
    pub fn announce(self, event: HostEvent) {
        let name = match event {
            HostEvent::Change => "change",
            HostEvent::Select => "select",
            HostEvent::Open => "open",
            HostEvent::Reload => "reload",
        };
        queue_microtask(move || {
            if let Some(listener) = self.listener.try_get_value() {
                let _ = listener.call1(&JsValue::NULL, &name.into());
            }
        });
    }
}
