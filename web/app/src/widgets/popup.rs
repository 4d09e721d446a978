//! A button that opens a panel.

use leptos::{
    ev::{FocusEvent, KeyboardEvent, MouseEvent},
    html,
    prelude::*,
};
use wasm_bindgen::JsCast;

/// The panel closes on Escape, when focus leaves it, and on a click on anything with `data-closes`.
#[component]
pub fn Popup(
    #[prop(into)] label: Signal<String>,
    /// What assistive technology calls the button, if its label is a changing value.
    #[prop(optional)]
    name: Option<&'static str>,
    children: ChildrenFn,
) -> impl IntoView {
    let is_open = RwSignal::new(false);
    let (frame, button) = (NodeRef::<html::Div>::new(), NodeRef::<html::Button>::new());
    let close = move || {
        is_open.set(false);
        button.get().map(|button| button.focus());
    };
    let on_focus_out = move |event: FocusEvent| {
        let next = event.related_target().and_then(|target| target.dyn_into::<web_sys::Node>().ok());
        if !frame.get().is_some_and(|frame| frame.contains(next.as_ref())) && is_open.get() {
            is_open.set(false);
        }
    };
    let on_click = move |event: MouseEvent| {
        if event_target::<web_sys::Element>(&event).closest("[data-closes]").ok().flatten().is_some() {
            close();
        }
    };
    let on_key = move |event: KeyboardEvent| {
        if event.key() == "Escape" {
            close();
        }
    };
    let toggle = move |_| {
        // Safari does not focus a clicked button, and the panel closes by losing focus.
        button.get().map(|button| button.focus());
        is_open.update(|is_open| *is_open = !*is_open);
    };
    view! {
        <div class="popup" tabindex="-1" node_ref=frame on:focusout=on_focus_out on:click=on_click on:keydown=on_key>
            <button class="opener" node_ref=button aria-label=name aria-expanded=move || is_open.get().to_string() on:click=toggle>
                <span>{label}</span>
            </button>
            {move || is_open.get().then(|| view! { <div class="panel">{children()}</div> })}
        </div>
    }
}
