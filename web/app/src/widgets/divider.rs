//! A draggable line between two panes.

use leptos::{
    ev::{KeyboardEvent, PointerEvent},
    html,
    prelude::*,
};

/// No pane gets less than this share of the workspace.
const LEAST_SHARE: f64 = 0.1;
const KEY_STEP: f64 = 0.02;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Axis {
    Across,
    Down,
}

/// `at` is its place as a share of its parent. `bounds` gives those of its neighbours.
#[component]
pub fn Divider(
    #[prop(into)] label: String,
    axis: Axis,
    at: RwSignal<f64>,
    bounds: impl Fn() -> (f64, f64) + Copy + 'static,
) -> impl IntoView {
    let element = NodeRef::<html::Div>::new();
    let move_to = move |share: f64| {
        let (low, high) = untrack(bounds);
        at.set(share.min(high - LEAST_SHARE).max(low + LEAST_SHARE));
    };
    let on_press = move |event: PointerEvent| {
        event.prevent_default();
        element.get().map(|element| element.set_pointer_capture(event.pointer_id()));
    };
    let on_move = move |event: PointerEvent| {
        let dragged = element.get().filter(|element| element.has_pointer_capture(event.pointer_id()));
        if let Some(frame) = dragged
            .and_then(|element| element.parent_element())
            .map(|parent| parent.get_bounding_client_rect())
        {
            move_to(match axis {
                Axis::Across => (f64::from(event.client_x()) - frame.left()) / frame.width(),
                Axis::Down => (f64::from(event.client_y()) - frame.top()) / frame.height(),
            });
        }
    };
    let on_key = move |event: KeyboardEvent| {
        match event.key().as_str() {
            _ if event.alt_key() => return,
            "ArrowLeft" | "ArrowUp" => move_to(at.get() - KEY_STEP),
            "ArrowRight" | "ArrowDown" => move_to(at.get() + KEY_STEP),
            _ => return,
        }
        event.prevent_default();
    };
    view! {
        <div
            class="divider"
            role="separator"
            tabindex="0"
            aria-label=label
            aria-orientation=if axis == Axis::Across { "vertical" } else { "horizontal" }
            aria-valuenow=move || (at.get() * 100.0).round()
            node_ref=element
            on:pointerdown=on_press
            on:pointermove=on_move
            on:keydown=on_key
        ></div>
    }
}
