//! The Trace button.

use leptos::prelude::*;
use ptxplore_core::syntax::{Kind, Node};
use ptxplore_web::{anchor::Anchor, words::grouped_count};

use crate::{layout::View, state::Explorer};

/// The filter that lists a trace.
const LISTED: &str = "is:traced";

/// Marks the instructions that the selection is computed from, until pressed again.
#[component]
pub fn TraceButton() -> impl IntoView {
    let explorer = expect_context::<Explorer>();
    let is_on = move || explorer.trace_start.read().is_some();
    let traceable = Memo::new(move |_| {
        let document = explorer.document.read();
        let node = document.node(explorer.selected.read().node()?)?;
        let has_names = |node: &Node<'_>| {
            node.descendants().any(|name| matches!(name.kind(), Kind::Register | Kind::Symbol))
        };
        let instruction = node
            .ancestors()
            .take_while(|node| node.kind() != Kind::Block)
            .find(|node| node.kind() == Kind::Instruction)?;
        [node, instruction].into_iter().find(has_names).map(Anchor::of)
    });
    let toggle = move |_| {
        explorer.trace_start.set(if is_on() { None } else { traceable.get() });
        // The list of a trace ends with it.
        explorer
            .filter
            .maybe_update(|filter| !is_on() && filter == LISTED && !std::mem::take(filter).is_empty());
    };
    let subject = move || {
        let document = explorer.document.read();
        Some(explorer.trace_start.get()?.resolve(&document)?.preview(32))
    };
    let result = move || {
        let count = explorer.traced.get().map(|traced| match explorer.is_trace_unknown.get() {
            true => "The function is too large to trace ".to_owned(),
            false => format!("{} marked for ", grouped_count(traced.len(), "instruction")),
        });
        let list =
            view! { <button class="action" on:click=move |_| explorer.list(LISTED, None)>"List"</button> };
        Some(view! {
            <span class="traced">{count}<code>{subject()?}</code></span>
            {explorer.layout.offers(View::Table).then_some(list)}
        })
    };
    view! {
        <button
            class="trace"
            title="Mark every instruction that the selection is computed from"
            aria-pressed=move || is_on().to_string()
            disabled=move || !is_on() && traceable.read().is_none()
            on:click=toggle
        >
            "Trace"
        </button>
        {result}
    }
}
