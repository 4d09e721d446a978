//! A choice between the views that share one pane.

use leptos::{html, prelude::*};

use crate::{
    config::Config,
    layout::{Pane, View},
    problems::Problems,
    state::Explorer,
};

#[component]
pub fn Tabs(pane: Pane) -> impl IntoView {
    let (explorer, problems) = (expect_context::<Explorer>(), expect_context::<Problems>());
    let tab = move |view: View| {
        let label = move || match view {
            // A count of none would read as an all-clear.
            View::Problems
                if !problems.is_current.get()
                    && problems.list.read().is_empty()
                    && !problems.is_typing.get() =>
            {
                format!("{} (…)", view.label())
            }
            View::Problems => format!("{} ({})", view.label(), problems.list.read().len()),
            View::Uses => format!("{} ({})", view.label(), explorer.uses.read().all.len()),
            _ => view.label().into(),
        };
        let (layout, button) = (explorer.layout, NodeRef::<html::Button>::new());
        Effect::new(move || {
            if layout.is_chosen(view) && layout.pressed.get_value() == Some(view) {
                request_animation_frame(move || _ = take_focus(button));
            }
        });
        let press = move |_| {
            layout.choose(view);
            layout.pressed.set_value(Some(view));
        };
        view! {
            <button class="tab" node_ref=button aria-pressed=move || layout.is_chosen(view).to_string() on:click=press>
                {label}
            </button>
        }
    };
    // On the page, a pane has only the views of the arrangement in front.
    let is_page = expect_context::<Config>().is_page;
    let purpose =
        Memo::new(move |_| explorer.layout.chosen_in(pane).and_then(View::purpose).filter(|_| is_page));
    move || {
        let mut views = explorer.layout.views_in(pane);
        views.retain(|view| purpose.get().is_none_or(|purpose| view.purpose() == Some(purpose)));
        match views[..] {
            [only] if is_page => view! { <h2>{only.label()}</h2> }.into_any(),
            _ => views.into_iter().map(tab).collect_view().into_any(),
        }
    }
}

/// Unless the user has moved on. Of the buttons for one view, only the one that is shown can take it.
fn take_focus(button: NodeRef<html::Button>) -> Option<()> {
    let button = button.try_get_untracked()??;
    let elsewhere = button.closest(".explorer").ok()??.query_selector(":focus:not(.tab)").ok()?;
    elsewhere.is_none().then(|| button.focus().ok())?
}
