//! A choice between the views that share one pane.

use leptos::prelude::*;

use crate::{
    layout::{Pane, View},
    problems::Problems,
    state::Explorer,
};

#[component]
pub fn Tabs(pane: Pane) -> impl IntoView {
    let (explorer, problems) = (expect_context::<Explorer>(), expect_context::<Problems>());
    let tab = move |view: View| {
        let label = move || match view {
            View::Problems => format!("{} ({})", view.label(), problems.list.read().len()),
            View::Uses => format!("{} ({})", view.label(), explorer.uses.read().all.len()),
            _ => view.label().into(),
        };
        view! {
            <button class="tab" aria-pressed=move || explorer.layout.is_chosen(view).to_string() on:click=move |_| explorer.layout.choose(view)>
                {label}
            </button>
        }
    };
    explorer.layout.views_in(pane).into_iter().map(tab).collect_view()
}
