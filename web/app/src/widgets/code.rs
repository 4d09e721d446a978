//! Coloured PTX whose every node takes part in the hover link.

use leptos::{ev::MouseEvent, html, prelude::*};
use ptxplore_core::syntax::NodeId;
use web_sys::Element;

use super::unsubscribe::unsubscribing_memo;
use crate::{
    layout::Pane,
    model::{code::Piece, markup::Markup},
    state::Explorer,
};

/// An attribute of the element with this number, and its value.
type Mark = (usize, &'static str, &'static str);

/// `piece`, inside a row of `pane` that stands for the node `row`.
pub fn code(explorer: Explorer, pane: Pane, row: Option<NodeId>, piece: Piece) -> AnyView {
    let element = NodeRef::<html::Span>::new();
    let markup = Memo::new(move |_| {
        let mut markup = Markup::default();
        markup.code(&piece);
        markup
    });
    fill(explorer, Signal::derive(move || element.get().map(Element::from)), markup, row.into());
    let on_node = move |event: &MouseEvent| node_under(event, markup).inspect(|_| event.stop_propagation());
    view! {
        <span
            class="code"
            node_ref=element
            on:mouseover=move |event| on_node(&event).into_iter().for_each(|id| explorer.hover(Some(id)))
            on:click=move |event| {
                // In a list of statements a click means the row.
                if let Some(id) = (pane != Pane::Tree).then(|| on_node(&event)).flatten() {
                    explorer.select(Some(id), pane);
                }
            }
        ></span>
    }
    .into_any()
}

/// Keeps `markup` in `element`, with its hovered, selected and used nodes marked. The row's own node is left to the row.
pub fn fill(
    explorer: Explorer,
    element: Signal<Option<Element>>,
    markup: Memo<Markup>,
    row: Signal<Option<NodeId>>,
) {
    let marks = unsubscribing_memo(move |_| marks(explorer, &markup.read(), row.get()));
    // Elements stay as long as they can, or one that is replaced between press and release would lose its click.
    Effect::new(move |drawn: Option<(String, Vec<Mark>)>| {
        let (mut html, mut marked) = drawn.unwrap_or_default();
        let Some(element) = element.get() else { return (html, marked) };
        if markup.read().html() != html {
            html = markup.read().html().into();
            element.set_inner_html(&html);
            marked.clear();
        }
        let numbered = |number| element.query_selector(&format!("[data-node='{number}']")).ok().flatten();
        let wanted = marks.get();
        for &(number, name, _) in marked.iter().filter(|mark| !wanted.contains(mark)) {
            numbered(number).map(|node| node.remove_attribute(name));
        }
        for &(number, name, value) in wanted.iter().filter(|mark| !marked.contains(mark)) {
            numbered(number).map(|node| node.set_attribute(name, value));
        }
        (html, wanted)
    });
}

fn marks(explorer: Explorer, markup: &Markup, row: Option<NodeId>) -> Vec<Mark> {
    let [hovered, selected] =
        [explorer.hovered, explorer.selected].map(|focus| focus.read().node().filter(|&id| Some(id) != row));
    let (uses, mut marks) = (explorer.uses.read(), Vec::new());
    for (number, &id) in markup.nodes().iter().enumerate() {
        marks.extend((hovered == Some(id)).then_some((number, "data-linked", "exact")));
        marks.extend((selected == Some(id)).then_some((number, "data-selected", "exact")));
        marks.extend(uses.mark(id).map(|access| (number, "data-access", access)));
    }
    marks
}

/// The innermost node of `markup` that an event is aimed at.
pub fn node_under(event: &MouseEvent, markup: Memo<Markup>) -> Option<NodeId> {
    let element = event_target::<Element>(event).closest("[data-node]").ok()??;
    let number: usize = element.get_attribute("data-node")?.parse().ok()?;
    markup.try_read_untracked()?.nodes().get(number).copied()
}
