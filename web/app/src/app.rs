//! The frame of the explorer.

use gloo::events::EventListener;
use leptos::{ev::DragEvent, prelude::*};
use ptxplore_core::Severity;

use crate::{
    panes::{
        compare::ComparePane,
        graph::GraphPane,
        inspector::InspectorPane,
        lines::LinesPane,
        problems::ProblemsPane,
        source::{EditorHandle, SourcePane},
        status::StatusLine,
        summary::SummaryPane,
        table::TablePane,
        tree::TreePane,
        uses::UsesPane,
    },
    problems::Problems,
    session::Session,
    state::{Explorer, Pane},
    storage::Store,
    toolbar::Toolbar,
    widgets::{
        divider::{Axis, Divider},
        tabs::Tabs,
    },
};

pub fn app(store: Store) -> impl IntoView {
    let explorer = Explorer::new();
    let theme = RwSignal::new(store.theme());
    let session = Session::new(explorer, store);
    provide_context(explorer);
    provide_context(session);
    provide_context(Problems::watch(explorer));
    provide_context(EditorHandle::new(explorer));
    session.restore();
    StoredValue::new_local([
        EventListener::new(&window(), "pagehide", move |_| session.flush()),
        EventListener::new(&document(), "visibilitychange", move |_| session.flush()),
    ]);

    let is_dropping = RwSignal::new(false);
    let on_drag_over = move |event: DragEvent| {
        if event.data_transfer().is_some_and(|data| data.types().includes(&"Files".into(), 0)) {
            event.prevent_default();
            is_dropping.set(true);
        }
    };
    let on_drop = move |event: DragEvent| {
        is_dropping.set(false);
        if let Some(files) =
            event.data_transfer().and_then(|data| data.files()).filter(|files| files.length() > 0)
        {
            event.prevent_default();
            session.open_files(files);
        }
    };

    view! {
        <div
            class="explorer"
            class:dropping=is_dropping
            data-theme=theme
            on:dragover=on_drag_over
            on:dragleave=move |_| is_dropping.set(false)
            on:drop=on_drop
        >
            <Toolbar theme />
            <Notice />
            <PaneTabs />
            <Workspace />
            <StatusLine />
        </div>
    }
}

#[component]
fn Workspace() -> impl IntoView {
    let explorer = expect_context::<Explorer>();
    let (first, second, bottom) = (RwSignal::new(0.33), RwSignal::new(0.58), RwSignal::new(0.73));
    let style =
        move || format!("--first: {}; --second: {}; --bottom: {}", first.get(), second.get(), bottom.get());
    let problems = expect_context::<Problems>();
    let middle = Tabs::new(|| ["Tree".into(), "Summary".into(), "Lines".into()]);
    let right = Tabs::new(|| ["Instructions".into(), "Graph".into()]);
    let lower = Tabs::new(move || {
        [
            format!("Problems ({})", problems.list.read().len()),
            format!("Uses ({})", explorer.uses.read().all.len()),
        ]
    });
    // A selected name brings up its uses, unless that would hide an error.
    let has_uses_to_show =
        Memo::new(move |_| explorer.uses.read().len() > 0 && problems.count(Severity::Error) == 0);
    Effect::new(move || lower.chosen.set(has_uses_to_show.get().into()));
    Effect::new(move || {
        if explorer.picked.read().is_some() {
            right.chosen.set(0);
        }
    });
    let front = move || format!("{:?}", explorer.front.get()).to_lowercase();
    view! {
        <main class="workspace" style=style data-front=front class:comparing=explorer.is_comparing>
            <SourcePane />
            <Divider label="Resize source and tree" axis=Axis::Across at=first bounds=move || (0.0, second.get()) />
            <TreePane tabs=middle />
            {move || (middle.chosen.get() == 1).then(|| view! { <SummaryPane tabs=middle /> })}
            {move || (middle.chosen.get() == 2).then(|| view! { <LinesPane tabs=middle /> })}
            <Divider label="Resize tree and table" axis=Axis::Across at=second bounds=move || (first.get(), 1.0) />
            <TablePane tabs=right />
            {move || (right.chosen.get() == 1).then(|| view! { <GraphPane tabs=right /> })}
            <Divider label="Resize the lower pane" axis=Axis::Down at=bottom bounds=|| (0.0, 1.04) />
            {move || explorer.is_comparing.get().then(|| view! { <ComparePane /> })}
            <div class="details">
                <InspectorPane />
                {move || if lower.chosen.get() == 0 { view! { <ProblemsPane tabs=lower /> }.into_any() } else { view! { <UsesPane tabs=lower /> }.into_any() }}
            </div>
        </main>
    }
}

/// Shown in place of the dividers on a narrow screen.
#[component]
fn PaneTabs() -> impl IntoView {
    let front = expect_context::<Explorer>().front;
    let tab = move |(pane, label): (Pane, &'static str)| {
        view! {
            <button aria-pressed=move || (front.get() == pane).to_string() on:click=move |_| front.set(pane)>
                {label}
            </button>
        }
    };
    let panes = [
        (Pane::Source, "Source"),
        (Pane::Tree, "Tree"),
        (Pane::Table, "Instructions"),
        (Pane::Details, "Problems"),
    ];
    view! { <nav class="pane-tabs" aria-label="Panes">{panes.map(tab)}</nav> }
}

#[component]
fn Notice() -> impl IntoView {
    let notice = expect_context::<Explorer>().notice;
    move || {
        notice.get().map(|text| {
            view! {
                <div class="notice" role="alert">
                    <span>{text}</span>
                    <button on:click=move |_| notice.set(None)>"Dismiss"</button>
                </div>
            }
        })
    }
}
