//! A button that takes files for one pane.

use leptos::prelude::*;

use crate::session::{Session, Target};

#[component]
pub fn FileChooser(name: &'static str, target: Target, children: Children) -> impl IntoView {
    let session = expect_context::<Session>();
    let on_change = move |event| {
        let input = event_target::<web_sys::HtmlInputElement>(&event);
        if let Some(files) = input.files() {
            session.open_files(gloo::file::FileList::from(files).to_vec(), target);
        }
        // Otherwise choosing the same file again, after rebuilding it, would do nothing.
        input.set_value("");
    };
    view! {
        <label class="chooser action" hidden=!session.config.is_page>
            <span>{children()}</span>
            <input type="file" multiple aria-label=name on:change=on_change />
        </label>
    }
}
