//! The panes whose code is downloaded when they are first shown.

use leptos::{prelude::*, task::spawn_local};

use super::{
    accesses::AccessesPane, anatomy::AnatomyPane, code::CodePane, compare::ComparePane, cost::CostPane,
    graph::GraphPane, inspector::InspectorPane, lines::LinesPane, run::RunPane, summary::SummaryPane,
    uses::UsesPane,
};
use crate::{
    layout::{Pane, View},
    lazy::{Download, Unavailable, lazy},
    state::Explorer,
    widgets::{retry::RetryButtons, tabs::Tabs},
};

type Draw = fn() -> AnyView;

lazy!(explain, inspector_pane: Draw = || view! { <InspectorPane /> }.into_any());
lazy!(tools, uses_pane: Draw = || view! { <UsesPane /> }.into_any());
lazy!(analysis, summary_pane: Draw = || view! { <SummaryPane /> }.into_any());
lazy!(analysis, lines_pane: Draw = || view! { <LinesPane /> }.into_any());
lazy!(analysis, graph_pane: Draw = || view! { <GraphPane /> }.into_any());
lazy!(analysis, compare_pane: Draw = || view! { <ComparePane /> }.into_any());
lazy!(values, accesses_pane: Draw = || view! { <AccessesPane /> }.into_any());
lazy!(anatomy, anatomy_pane: Draw = || view! { <AnatomyPane /> }.into_any());
lazy!(code, code_pane: Draw = || view! { <CodePane /> }.into_any());
lazy!(cost, cost_pane: Draw = || view! { <CostPane /> }.into_any());
lazy!(run, run_pane: Draw = || view! { <RunPane /> }.into_any());

#[derive(Clone, Copy)]
pub enum Deferred {
    Inspector,
    Uses,
    Summary,
    Lines,
    Anatomy,
    Code,
    Accesses,
    Graph,
    Cost,
    Run,
    Compare,
}

impl Deferred {
    fn download(self) -> Download<Draw> {
        match self {
            Self::Inspector => inspector_pane(),
            Self::Uses => uses_pane(),
            Self::Summary => summary_pane(),
            Self::Lines => lines_pane(),
            Self::Anatomy => anatomy_pane(),
            Self::Code => code_pane(),
            Self::Accesses => accesses_pane(),
            Self::Graph => graph_pane(),
            Self::Cost => cost_pane(),
            Self::Run => run_pane(),
            Self::Compare => compare_pane(),
        }
    }

    /// What holds the pane's place meanwhile.
    fn stand_in(self, explorer: Explorer, message: impl IntoView + 'static) -> AnyView {
        let (view, pane, class) = match self {
            Self::Uses => (View::Uses, Pane::Details, "pane problems uses"),
            Self::Summary => (View::Summary, Pane::Tree, "pane tree"),
            Self::Lines => (View::Lines, Pane::Tree, "pane tree"),
            Self::Anatomy => (View::Anatomy, Pane::Table, "pane table"),
            Self::Code => (View::Code, Pane::Table, "pane table"),
            Self::Accesses => (View::Accesses, Pane::Table, "pane table"),
            Self::Graph => (View::Graph, Pane::Table, "pane table"),
            Self::Cost => (View::Cost, Pane::Table, "pane table"),
            Self::Run => (View::Run, Pane::Table, "pane table run"),
            Self::Inspector => {
                return view! { <div class="pane inspector"><div class="pane-bar"><h2>"Inspector"</h2></div>{message}</div> }
                    .into_any();
            }
            Self::Compare => {
                let close = view! { <button class="export" on:click=move |_| explorer.layout.is_comparing.set(false)>"Close"</button> };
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
        spawn_local(
            async move { _ = arrived.try_set(Some(explorer.downloads.fetch(pane.download()).await)) },
        );
    };
    download();
    let has_failed = move || matches!(arrived.get_untracked(), Some(Err(_)));
    Effect::watch(
        move || explorer.downloads.retry.track(),
        move |_, _, _| _ = has_failed().then(download),
        false,
    );
    let failure = move |error: Unavailable| view! { <p class="empty" role="alert">{error.to_string()} " " <RetryButtons /></p> };
    move || match arrived.get() {
        Some(Ok(draw)) => draw(),
        Some(Err(error)) => pane.stand_in(explorer, failure(error)),
        None => pane.stand_in(explorer, view! { <p class="empty">"Loading…"</p> }),
    }
}
