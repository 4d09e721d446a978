//! The edge of a table's heading, by which its column is resized.

use leptos::{
    ev::{KeyboardEvent, PointerEvent},
    prelude::*,
};
use web_sys::{Element, Event};

/// In pixels.
const LEAST_WIDTH: f64 = 24.0;
const KEY_STEP: f64 = 16.0;

/// `resize` gets `None` at a double click or Enter, for the width that the contents need.
pub fn column_grip(
    name: &'static str,
    width: impl Fn() -> Option<f64> + Send + 'static,
    resize: impl Fn(Option<f64>) + Copy + 'static,
) -> impl IntoView {
    let stretch = move |event: &Event, to: &dyn Fn(f64) -> f64| {
        let heading = event_target::<Element>(event).parent_element().map(|it| it.get_bounding_client_rect());
        resize(heading.map(|it| (to(it.right()) - it.left()).max(LEAST_WIDTH)));
    };
    let on_press =
        |event: PointerEvent| _ = event_target::<Element>(&event).set_pointer_capture(event.pointer_id());
    let on_move = move |event: PointerEvent| {
        if event_target::<Element>(&event).has_pointer_capture(event.pointer_id()) {
            stretch(&event, &|_| event.client_x().into());
        }
    };
    let on_key = move |event: KeyboardEvent| {
        match event.key().as_str() {
            "ArrowLeft" => stretch(&event, &|right| right - KEY_STEP),
            "ArrowRight" => stretch(&event, &|right| right + KEY_STEP),
            "Enter" => resize(None),
            _ => return,
        }
        event.prevent_default();
    };
    view! {
        <span
            class="grip"
            role="separator"
            tabindex="0"
            aria-orientation="vertical"
            aria-label=format!("Resize {name}")
            aria-valuenow=move || width().unwrap_or(0.0) as u32
            on:pointerdown=on_press
            on:pointermove=on_move
            on:keydown=on_key
            on:dblclick=move |_| resize(None)
        ></span>
    }
}
