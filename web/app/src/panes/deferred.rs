//! The panes whose code is downloaded when they are first shown.

use leptos::{prelude::*, task::spawn_local};

use super::{
    compare::ComparePane, graph::GraphPane, inspector::InspectorPane, lines::LinesPane, run::RunPane,
    summary::SummaryPane,
};
use crate::{
    later::{Unavailable, later},
    layout::{Pane, View},
    state::Explorer,
    widgets::tabs::Tabs,
};

type Draw = fn() -> AnyView;

later!(explain, inspector_pane: Draw = || view! { <InspectorPane /> }.into_any());
later!(analysis, summary_pane: Draw = || view! { <SummaryPane /> }.into_any());
later!(analysis, lines_pane: Draw = || view! { <LinesPane /> }.into_any());
later!(analysis, graph_pane: Draw = || view! { <GraphPane /> }.into_any());
later!(analysis, compare_pane: Draw = || view! { <ComparePane /> }.into_any());
later!(run, run_pane: Draw = || view! { <RunPane /> }.into_any());

#[derive(Clone, Copy)]
pub enum Deferred {
    Inspector,
    Summary,
    Lines,
    Graph,
    Run,
    Compare,
}

impl Deferred {
    async fn download(self) -> Result<Draw, Unavailable> {
        match self {
            Self::Inspector => inspector_pane().await,
            Self::Summary => summary_pane().await,
            Self::Lines => lines_pane().await,
            Self::Graph => graph_pane().await,
            Self::Run => run_pane().await,
            Self::Compare => compare_pane().await,
        }
    }

    /// What holds the pane's place meanwhile.
    fn stand_in(self, explorer: Explorer, message: impl IntoView + 'static) -> AnyView {
        let (view, pane, class) = match self {
            Self::Summary => (View::Summary, Pane::Tree, "pane tree"),
            Self::Lines => (View::Lines, Pane::Tree, "pane tree"),
            Self::Graph => (View::Graph, Pane::Table, "pane table"),
            Self::Run => (View::Run, Pane::Table, "pane table run"),
            Self::Inspector => {
                return view! { <div class="pane inspector"><div class="pane-bar"><h2>"Inspector"</h2></div>{message}</div> }
                    .into_any();
            }
            Self::Compare => {
                let close = view! { <button class="export" on:click=move |_| explorer.is_comparing.set(false)>"Close"</button> };
                return view! { <div class="compare"><div class="pane-bar">{close}</div>{message}</div> }
                    .into_any();
            }
        };
        view! {
            <div class=class hidden=move || !explorer.layout.is_chosen(view)>
                <div class="pane-bar"><Tabs pane /></div>
                {message}
            </div>
        }
        .into_any()
    }
}

#[component]
pub fn DeferredPane(pane: Deferred) -> impl IntoView {
    let (explorer, arrived) = (expect_context::<Explorer>(), RwSignal::new(None));
    let download = move || {
        arrived.set(None);
        spawn_local(async move { _ = arrived.try_set(Some(pane.download().await)) });
    };
    download();
    let failure = move |error: Unavailable| {
        let retry = view! { <button class="action" on:click=move |_| download()>"Try again"</button> };
        view! { <p class="empty" role="alert">{error.to_string()} " " {retry}</p> }
    };
    move || match arrived.get() {
        Some(Ok(draw)) => draw(),
        Some(Err(error)) => pane.stand_in(explorer, failure(error)),
        None => pane.stand_in(explorer, view! { <p class="empty">"Loading…"</p> }),
    }
}
