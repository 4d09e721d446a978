//! The switches that hide noise and demangle names.

use leptos::prelude::*;
use ptxplore_core::syntax::Noise;

use crate::{
    lazy::lazy,
    state::Explorer,
    widgets::{lazy::lazy_view, popup::Popup},
};

const SWITCHES: [(Noise, &str); 4] = [
    (Noise::Locations, "Hide .loc lines"),
    (Noise::DebugSections, "Hide debug sections"),
    (Noise::Comments, "Hide comments"),
    (Noise::Declarations, "Hide declarations"),
];

#[component]
pub fn ViewMenu() -> impl IntoView {
    view! { <Popup label="View">{lazy_view(view_switches())}</Popup> }
}

lazy!(tools, view_switches: fn() -> AnyView = || switches().into_any());

fn switches() -> impl IntoView {
    let explorer = expect_context::<Explorer>();
    let switch = move |(noise, label): (Noise, &'static str)| {
        let toggle = move |event| {
            explorer.hidden.write().retain(|&other| other != noise);
            explorer.hidden.write().extend(event_target_checked(&event).then_some(noise));
        };
        view! {
            <label class="check">
                <input type="checkbox" prop:checked=move || explorer.hidden.read().contains(&noise) on:change=toggle />
                {label}
            </label>
        }
    };
    let demangles = explorer.queries.read_value().demangles;
    view! {
        {SWITCHES.map(switch)}
        <label class="check">
            <input type="checkbox" bind:checked=demangles />
            "Demangle names"
        </label>
    }
}
