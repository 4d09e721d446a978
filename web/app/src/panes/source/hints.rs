//! The switch for the hints, and what tells the editor that they have changed.

use leptos::prelude::*;
use wasm_bindgen::JsValue;

use crate::{jobs::Job, model::values::ItemValues, session::Session, state::Explorer};

#[derive(Clone, Copy)]
pub struct HintState {
    is_on: RwSignal<bool>,
    /// A function in view that is still being worked out.
    awaited: RwSignal<Option<Job<ItemValues>>>,
}

impl HintState {
    pub fn watch(session: Session) -> Self {
        let is_on = RwSignal::new(session.store.read_value().shows_hints());
        let hints = Self { is_on, awaited: RwSignal::new(None) };
        session.editor.sync(move |editor| {
            let queries = session.explorer.queries.read_value();
            let arrived = hints.awaited.get().map(|job| job.get());
            // Reading them makes sure that a change is heard of.
            drop((is_on.get(), arrived, queries.values.peek(), queries.launches.get()));
            editor.refresh_hints();
        });
        hints
    }

    /// `bounds` has pairs of start and end, in the editor's units.
    pub fn within(self, explorer: Explorer, bounds: &[u32]) -> JsValue {
        let queries = explorer.queries.read_value();
        let tools = queries.values.peek().filter(|_| self.is_on.get());
        let hints = tools.map(|tools| (tools.hints)(bounds, &queries));
        let (known, awaited) = hints.map_or((JsValue::UNDEFINED, None), |it| (it.known, it.awaited));
        if awaited.is_some() && *self.awaited.read() != awaited {
            self.awaited.set(awaited);
        } else {
            *self.awaited.write_untracked() = awaited;
        }
        known
    }

    pub fn is_awaiting(self) -> bool {
        self.awaited.read_untracked().is_some()
    }
}

#[component]
pub fn HintSwitch(hints: HintState) -> impl IntoView {
    let (store, is_on) = (expect_context::<Session>().store, hints.is_on);
    let toggle = move |_| {
        is_on.set(!is_on.get());
        store.read_value().set_shows_hints(is_on.get());
    };
    view! {
        <button class="toggle" title="Show what each instruction computes, at the end of its line" aria-pressed=move || is_on.get().to_string() on:click=toggle>
            "Values"
        </button>
    }
}
