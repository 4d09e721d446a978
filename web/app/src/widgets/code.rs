//! Coloured PTX whose every node takes part in the hover link.

use leptos::{ev::MouseEvent, prelude::*};
use ptxplore_core::syntax::{NodeId, TokenKind};
use ptxplore_web::paint::Paint;

use crate::{
    layout::Pane,
    model::code::Piece,
    state::{Explorer, Focus},
};

/// `piece`, inside a row of `pane` that stands for the node `row`.
pub fn code(explorer: Explorer, pane: Pane, row: Option<NodeId>, piece: Piece) -> AnyView {
    let (id, class, contents) = match piece {
        Piece::Text(Paint::Kind(TokenKind::Space), text) => return text.into_any(),
        Piece::Text(paint, text) => return view! { <span class=paint.css_class()>{text}</span> }.into_any(),
        Piece::Word(id, paint, text) => (id, Some(paint.css_class()), text.into_any()),
        Piece::Group(id, pieces) => (
            id,
            None,
            pieces.into_iter().map(|piece| code(explorer, pane, row, piece)).collect_view().into_any(),
        ),
    };
    let mark = move |focus: Memo<Focus>| {
        move || (focus.read().node() == Some(id) && row != Some(id)).then_some("exact")
    };
    view! {
        <span
            class=class
            data-linked=mark(explorer.hovered)
            data-selected=mark(explorer.selected)
            data-access=move || explorer.uses.read().mark(id)
            on:mouseover=move |event: MouseEvent| {
                event.stop_propagation();
                explorer.hover(Some(id));
            }
            on:click=move |event: MouseEvent| {
                // In the tree a click means the row: its parts have rows of their own.
                if pane != Pane::Tree {
                    event.stop_propagation();
                    explorer.select(Some(id), pane);
                }
            }
        >
            {contents}
        </span>
    }
    .into_any()
}

/// A message of the core, with what it has in `backticks` set as code.
pub fn prose(text: &str) -> impl IntoView + use<> {
    let part = |(index, part): (usize, &str)| match (index % 2, part.to_owned()) {
        (0, part) => part.into_any(),
        (_, part) => view! { <code>{part}</code> }.into_any(),
    };
    text.split('`').enumerate().map(part).collect_view()
}
