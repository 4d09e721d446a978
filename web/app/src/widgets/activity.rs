//! The progress of long work, with a way to cancel it.

use leptos::prelude::*;

use crate::state::Explorer;

/// For the status line.
#[component]
pub fn Activity() -> impl IntoView {
    let explorer = expect_context::<Explorer>();
    let activity = explorer.jobs.activity;
    // The button must outlive each step of progress, or it would lose a click.
    let shown = Memo::new(move |_| activity.get().map(|activity| (activity.name, activity.is_cancelled)));
    let toggle = move |cancels| {
        explorer.running.commands.write().clear();
        explorer.jobs.set_cancelled(cancels);
    };
    let is_cancelled = move || shown.get().is_some_and(|(_, is_cancelled)| is_cancelled);
    view! {
        <span class="activity" hidden=move || shown.read().is_none()>
            {move || shown.get().map(|(name, is_cancelled)| match is_cancelled {
                true => format!("{name} was cancelled").into_any(),
                false => view! { {name}"…" <progress aria-label=name value=move || activity.get().map(|now| now.progress)></progress> }.into_any(),
            })}
            <button class="action" on:click=move |_| toggle(!is_cancelled())>{move || if is_cancelled() { "Resume" } else { "Cancel" }}</button>
        </span>
    }
}

/// Stands in a pane for what is being worked out.
#[component]
pub fn Waiting() -> impl IntoView {
    let activity = expect_context::<Explorer>().jobs.activity;
    let text = Memo::new(move |_| match activity.get() {
        Some(activity) if activity.is_cancelled => {
            "Cancelled. Resume, in the status line, takes it up again.".into()
        }
        Some(activity) => format!("{}…", activity.name),
        None => String::new(),
    });
    view! { <p class="empty" aria-busy="true">{text}</p> }
}
