//! What is offered when a part of the explorer cannot be downloaded.

use leptos::prelude::*;

use crate::{config::HostEvent, session::Session};

#[component]
pub fn RetryButtons() -> impl IntoView {
    let session = expect_context::<Session>();
    let reload = move |_| session.once_saved(move || session.config.announce(HostEvent::Reload));
    view! {
        <span class="retry">
            <button class="action" on:click=move |_| session.explorer.downloads.try_again()>"Try again"</button>
            {session.config.is_page.then(|| view! { <button class="action" on:click=reload>"Reload, keeping my work"</button> })}
        </span>
    }
}
