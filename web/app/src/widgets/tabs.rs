//! A choice between the panes that share one place.

use leptos::prelude::*;

#[derive(Clone, Copy)]
pub struct Tabs {
    pub chosen: RwSignal<usize>,
    labels: Signal<Vec<String>>,
}

impl Tabs {
    pub fn new<const N: usize>(labels: impl Fn() -> [String; N] + Send + Sync + 'static) -> Self {
        Self { chosen: RwSignal::new(0), labels: Signal::derive(move || labels().into()) }
    }

    pub fn view(self) -> impl IntoView {
        let tab = move |index: usize| {
            view! {
                <button class="tab" aria-pressed=move || (self.chosen.get() == index).to_string() on:click=move |_| self.chosen.set(index)>
                    {move || self.labels.read()[index].clone()}
                </button>
            }
        };
        (0..self.labels.read_untracked().len()).map(tab).collect_view()
    }
}
