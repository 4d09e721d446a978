//! The command palette: every action, kernel, label and reference page, found by typing.

mod entries;

use leptos::{ev::KeyboardEvent, html, prelude::*, task::spawn_local};

use self::entries::{Entry, Page};
use crate::{
    editor::adopt_rules,
    json,
    session::{Session, fetch_text},
    widgets::{
        unsubscribe::unsubscribing,
        virtual_list::{Viewport, VirtualList},
    },
};

const RULES: &str = include_str!("../../../../public/styles/palette.css");

#[component]
pub fn Palette() -> impl IntoView {
    let session = expect_context::<Session>();
    let (dialog, query, active) =
        (NodeRef::<html::Dialog>::new(), RwSignal::new(String::new()), RwSignal::new(0));
    dialog.on_load(|dialog| {
        request_animation_frame(move || {
            adopt_rules(&dialog, RULES);
            _ = dialog.show_modal();
        });
    });
    let pages = RwSignal::new(Some(Vec::<Page>::new()));
    spawn_local(async move {
        let text = fetch_text(session.config.url("reference/search.json")).await;
        pages.try_set(text.ok().and_then(|text| json::parse(&text)));
    });
    let all = Memo::new(move |_| entries::all(session, pages.read().as_deref().unwrap_or_default()));
    let found = Memo::new(move |_| entries::matching(&all.read(), &query.read()));
    let viewport = Viewport::new(move || found.read().len());
    Effect::new(move || viewport.reveal(active.get()));
    let entry = move |row: usize| all.read().get(*found.read().get(row)?).cloned();
    let pick = move |row: usize| {
        if let Some((entry, dialog)) = untrack(|| entry(row)).zip(dialog.get_untracked()) {
            // Closing gives the focus back, and the action may then move it on.
            dialog.close();
            untrack(|| entry.action.run(session));
        }
    };
    let on_key = move |event: KeyboardEvent| {
        event.stop_propagation();
        match event.key().as_str() {
            "Enter" => pick(active.get()),
            "Home" | "End" => return,
            key => match viewport.row_after_key(key, Some(active.get())) {
                Some(next) => active.set(next),
                None => return,
            },
        }
        event.prevent_default();
    };
    let row = move |row: usize| {
        let contents = unsubscribing(move || {
            let Entry { kind, title, detail, keys, .. } = entry(row)?;
            Some(
                view! { <span class="kind">{kind}</span><span class="name">{title}" "<small>{detail}</small></span>{(!keys.is_empty()).then(|| view! { <kbd>{keys}</kbd> })} },
            )
        });
        view! {
            <div class="row" role="option" id=format!("command-{row}") aria-selected=unsubscribing(move || (active.get() == row).to_string()) on:click=move |_| pick(row)>{contents}</div>
        }
        .into_any()
    };
    let close_from_outside = move |event: web_sys::MouseEvent| {
        dialog.get().filter(|_| event.target() == event.current_target()).inspect(|dialog| dialog.close());
    };
    view! {
        <dialog class="palette" aria-label="Command palette" node_ref=dialog on:close=move |_| session.explorer.layout.has_palette.set(false) on:click=close_from_outside>
            <input
                type="text"
                role="combobox"
                spellcheck="false"
                placeholder="Find an action, kernel, label or page"
                aria-label="Find an action, kernel, label or page"
                aria-expanded="true"
                aria-controls="commands"
                aria-activedescendant=move || (!found.read().is_empty()).then(|| format!("command-{}", active.get()))
                on:input=move |event| {
                    query.set(event_target_value(&event));
                    active.set(0);
                }
                on:keydown=on_key
            />
            <VirtualList viewport row attr:id="commands" attr:role="listbox" attr:tabindex="-1" attr:aria-label="Matches" />
            <p role="status">
                {move || found.read().is_empty().then_some("Nothing matches. ")}
                {move || pages.read().is_none().then_some("The list of pages could not be downloaded.")}
            </p>
        </dialog>
    }
}
