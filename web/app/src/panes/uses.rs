//! The declaration, the reaching writes and the uses of the selected name.

use leptos::{ev::KeyboardEvent, prelude::*};
use ptxplore_core::syntax::{Field, Kind, Node};

use crate::{
    layout::Pane,
    model::code::Piece,
    state::Explorer,
    widgets::{
        code::code,
        tabs::Tabs,
        unsubscribe::unsubscribing,
        virtual_list::{Viewport, VirtualList},
    },
};

#[component]
pub fn UsesPane() -> impl IntoView {
    let explorer = expect_context::<Explorer>();
    let viewport = Viewport::new(move || explorer.uses.read().len());
    let active = RwSignal::new(None);
    Effect::new(move || {
        explorer.selected.track();
        active.set(None);
        viewport.reveal(0);
    });
    let visit = move |index: usize| {
        let mention = explorer.uses.read_untracked().get(index);
        mention.into_iter().for_each(|mention| explorer.jump(mention.node));
    };
    let on_key = move |event: KeyboardEvent| match (
        viewport.row_after_key(&event.key(), active.get()),
        active.get(),
    ) {
        (Some(next), _) => {
            event.prevent_default();
            active.set(Some(next));
            viewport.reveal(next);
        }
        (None, Some(index)) if event.key() == "Enter" => visit(index),
        _ => {}
    };
    let row = move |index: usize| {
        let contents = unsubscribing(move || {
            let (document, mention) = (explorer.document.read(), explorer.uses.read().get(index)?);
            let name = document.node(mention.node)?;
            let piece = Piece::of(statement_around(name), &explorer.queries.read_value());
            Some(view! {
                <span class="relation" data-relation=mention.relation.word()>{mention.relation.word()}</span>
                <span class="place">{name.position().line}</span>
                {code(explorer, Pane::Tree, None, piece)}
            })
        });
        view! {
            <div class="row" role="option" id=format!("use-{index}") aria-selected=unsubscribing(move || (active.get() == Some(index)).to_string()) on:click=move |_| visit(index)>
                {contents}
            </div>
        }
        .into_any()
    };
    let is_empty = move || explorer.uses.read().len() == 0;
    view! {
        <section class="pane problems uses" aria-label="Use list">
            <div class="pane-bar">
                <Tabs pane=Pane::Details />
                <button class="export" disabled=move || explorer.trail.read().is_empty() on:click=move |_| explorer.go_back()>"Back"</button>
            </div>
            <VirtualList
                viewport
                row
                attr:role="listbox"
                attr:aria-label="Uses"
                attr:tabindex="0"
                attr:aria-activedescendant=move || active.get().map(|index| format!("use-{index}"))
                on:keydown=on_key
                on:mouseleave=move |_| explorer.hover(None)
            />
            {move || is_empty().then(|| view! { <p class="empty">"Click a register, label, variable or function to list its uses."</p> })}
        </section>
    }
}

/// The statement or parameter that holds a name. A function stands for itself by its name.
fn statement_around(name: Node<'_>) -> Node<'_> {
    let holder = name
        .ancestors()
        .find(|node| matches!(node.field(), Field::Statement | Field::Parameter | Field::Item));
    holder.filter(|holder| holder.kind() != Kind::Function).unwrap_or(name)
}
