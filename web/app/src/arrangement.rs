//! The panes, side by side or as tabs.

use leptos::prelude::*;
use ptxplore_core::Severity;

use crate::{
    config::Config,
    layout::{Pane, View},
    panes::{
        deferred::{Deferred, DeferredPane},
        problems::ProblemsPane,
        source::SourcePane,
        table::TablePane,
        tree::TreePane,
    },
    problems::Problems,
    state::Explorer,
    widgets::divider::{Axis, Divider},
};

/// The share of the height above the lower panes. Embedded, they have a fixed height until their divider moves.
const FIRST_BOTTOM: f64 = 0.73;

/// The panes that stand side by side.
pub fn columns(explorer: Explorer) -> Vec<Pane> {
    explorer.layout.panes().into_iter().filter(|&pane| pane != Pane::Details).collect()
}

#[component]
pub fn Arrangement() -> impl IntoView {
    let (explorer, problems) = (expect_context::<Explorer>(), expect_context::<Problems>());
    let (layout, is_page) = (explorer.layout, expect_context::<Config>().is_page);
    // A selected name brings up its uses, unless that would hide an error.
    let has_uses_to_show =
        Memo::new(move |_| explorer.uses.read().len() > 0 && problems.count(Severity::Error) == 0);
    Effect::new(move |before: Option<()>| match has_uses_to_show.get() {
        _ if layout.is_as_shared.get_value() => {}
        true => layout.choose(View::Uses),
        false if before.is_some() => layout.choose(View::Problems),
        false => {}
    });

    let columns = columns(explorer);
    let edges: &[f64] = match columns.len() {
        3 => &[0.0, 0.42, 0.615, 1.0],
        2 => &[0.0, 0.5, 1.0],
        _ => &[0.0, 1.0],
    };
    let edges: Vec<_> = edges.iter().copied().map(RwSignal::new).collect();
    let panes = columns.iter().enumerate().map(|(index, &pane)| {
        let divider = index.checked_sub(1).map(|left| {
            let (low, high) = (edges[left], edges[index + 1]);
            let label = format!("Resize {} and {}", columns[left].name(), pane.name());
            view! { <Divider label axis=Axis::Across at=edges[index] bounds=move || (low.get(), high.get()) /> }
        });
        (divider, contents(explorer, pane))
    });
    let panes = panes.collect_view();

    let has_details = layout.offers(View::Inspector) || layout.panes().contains(&Pane::Details);
    let is_split = has_details && !columns.is_empty();
    let is_wide = Memo::new(move |_| layout.is_wide());
    // With nothing to list, the problems leave their room to the Inspector.
    let is_quiet = Memo::new(move |_| layout.is_chosen(View::Problems) && problems.list.read().is_empty());
    let bottom = RwSignal::new(FIRST_BOTTOM);
    let style = move || {
        let widths =
            edges.windows(2).map(|pair| format!("minmax(0, {}fr)", 100.0 * (pair[1].get() - pair[0].get())));
        let rows = match bottom.get() {
            _ if !is_split => String::new(),
            FIRST_BOTTOM if !is_page => "calc(100% - min(var(--lower), 45%)) 1px".into(),
            share => format!("{}% 1px", 100.0 * share),
        };
        format!("--columns: {}; --rows: {rows} minmax(0, 1fr)", widths.collect::<Vec<_>>().join(" 1px "))
    };
    let front = move || layout.front.get().name();
    view! {
        <div class="arrangement" role=is_page.then_some("main") prop:style=style data-front=front class:wide=is_wide class:comparing=explorer.layout.is_comparing>
            {panes}
            {is_split.then(|| view! { <Divider label="Resize the lower pane" axis=Axis::Down at=bottom bounds=|| (0.0, 1.04) /> })}
            {move || explorer.layout.is_comparing.get().then(|| view! { <DeferredPane pane=Deferred::Compare /> })}
            {has_details.then(|| view! {
                <div class="details" class:quiet=is_quiet>
                    {layout.offers(View::Inspector).then(|| view! { <DeferredPane pane=Deferred::Inspector /> })}
                    {contents(explorer, Pane::Details)}
                </div>
            })}
        </div>
    }
}

/// The tree and the table stay while hidden, to keep their filters and places.
fn contents(explorer: Explorer, pane: Pane) -> impl IntoView {
    let layout = explorer.layout;
    let kept = match pane {
        Pane::Source => Some(view! { <SourcePane /> }.into_any()),
        Pane::Tree if layout.offers(View::Tree) => Some(view! { <TreePane /> }.into_any()),
        Pane::Table if layout.offers(View::Table) => Some(view! { <TablePane /> }.into_any()),
        _ => None,
    };
    let chosen = move || match layout.chosen_in(pane)? {
        View::Summary => Some(view! { <DeferredPane pane=Deferred::Summary /> }.into_any()),
        View::Lines => Some(view! { <DeferredPane pane=Deferred::Lines /> }.into_any()),
        View::Anatomy => Some(view! { <DeferredPane pane=Deferred::Anatomy /> }.into_any()),
        View::Code => Some(view! { <DeferredPane pane=Deferred::Code /> }.into_any()),
        View::Accesses => Some(view! { <DeferredPane pane=Deferred::Accesses /> }.into_any()),
        View::Graph => Some(view! { <DeferredPane pane=Deferred::Graph /> }.into_any()),
        View::Cost => Some(view! { <DeferredPane pane=Deferred::Cost /> }.into_any()),
        View::Problems => Some(view! { <ProblemsPane /> }.into_any()),
        View::Uses => Some(view! { <DeferredPane pane=Deferred::Uses /> }.into_any()),
        View::Source | View::Tree | View::Table | View::Run | View::Inspector => None,
    };
    let has_run = Memo::new(move |before: Option<&bool>| {
        before == Some(&true) || pane == Pane::Table && layout.is_chosen(View::Run)
    });
    (kept, chosen, move || has_run.get().then(|| view! { <DeferredPane pane=Deferred::Run /> }))
}

/// Shown in place of the dividers on a narrow screen.
#[component]
pub fn PaneTabs() -> impl IntoView {
    let (layout, is_page) = (expect_context::<Explorer>().layout, expect_context::<Config>().is_page);
    let tab = move |pane: Pane| {
        view! {
            <button hidden=move || pane == Pane::Tree && layout.is_wide() && layout.front.get() != pane && is_page aria-pressed=move || (layout.front.get() == pane).to_string() on:click=move |_| layout.front.set(pane)>
                {move || layout.chosen_in(pane).map(View::label)}
            </button>
        }
    };
    view! { <nav class="pane-tabs" aria-label="Panes">{layout.panes().into_iter().map(tab).collect_view()}</nav> }
}
