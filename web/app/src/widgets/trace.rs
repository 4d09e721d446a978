//! The Trace button.

use leptos::prelude::*;
use ptxplore_core::syntax::{Kind, Node};
use ptxplore_web::words::counted;

use crate::{model::anchor::Anchor, state::Explorer};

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
    view! {
        <button
            class="trace"
            title="Mark every instruction that the selection is computed from"
            aria-pressed=move || is_on().to_string()
            disabled=move || !is_on() && traceable.read().is_none()
            on:click=move |_| explorer.trace_start.set(if is_on() { None } else { traceable.get() })
        >
            "Trace"
        </button>
        {move || is_on().then(|| view! { <span class="count">{counted(explorer.traced.read().len(), "instruction")}" marked"</span> })}
    }
}
