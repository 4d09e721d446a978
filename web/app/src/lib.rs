//! The PTX Explorer page. It presents what `ptxplore-core` knows, and knows no PTX itself.

mod app;
mod files;
mod model;
mod panes;
mod problems;
mod session;
mod state;
mod storage;
mod toolbar;
mod widgets;

use wasm_bindgen::prelude::wasm_bindgen;
use web_sys::{HtmlElement, Storage};

/// Starts an explorer in `root`. Drafts and settings go to `lasting`, and which draft is open to `per_tab`.
#[wasm_bindgen]
pub fn mount(root: HtmlElement, lasting: Option<Storage>, per_tab: Option<Storage>) {
    let store = storage::Store::new(lasting, per_tab);
    leptos::mount::mount_to(root, move || app::app(store)).forget();
}
