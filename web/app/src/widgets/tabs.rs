//! A choice between the panes that share one place.

use leptos::prelude::*;

#[derive(Clone, Copy)]
pub struct Tabs {
    pub chosen: RwSignal<usize>,
    labels: Signal<[String; 2]>,
}

impl Tabs {
    pub fn new(labels: impl Fn() -> [String; 2] + Send + Sync + 'static) -> Self {
        Self { chosen: RwSignal::new(0), labels: Signal::derive(labels) }
    }

    pub fn view(self) -> impl IntoView {
        [0, 1].map(move |index| {
            view! {
                <button class="tab" aria-pressed=move || (self.chosen.get() == index).to_string() on:click=move |_| self.chosen.set(index)>
                    {move || self.labels.read()[index].clone()}
                </button>
            }
        })
    }
}
