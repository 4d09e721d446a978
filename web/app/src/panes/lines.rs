//! The source lines that the current function was compiled from.

use leptos::{ev::KeyboardEvent, prelude::*};
use ptxplore_core::syntax::NodeId;
use ptxplore_web::words::grouped;

use crate::{
    config::Config,
    jobs::AT_ONCE_MS,
    layout::Pane,
    model::lines::{self, LineRow, band, base_name},
    state::{Explorer, Focus},
    widgets::{
        activity::Waiting,
        tabs::Tabs,
        unsubscribe::unsubscribing,
        virtual_list::{Viewport, VirtualList},
    },
};

fn instructions(row: &LineRow) -> &[NodeId] {
    if let LineRow::Line { instructions, .. } = row { instructions } else { &[] }
}

fn holds(row: &LineRow, focus: &Focus) -> bool {
    focus.path.iter().any(|id| instructions(row).binary_search(id).is_ok())
}

#[component]
pub fn LinesPane() -> impl IntoView {
    let (explorer, config) = (expect_context::<Explorer>(), expect_context::<Config>());
    let (is_by_count, sources) =
        (RwSignal::new(false), Memo::new(move |_| explorer.attachments.read().sources.clone()));
    let found = explorer.jobs.memo(move || {
        let id = explorer.function.get()?;
        let known = explorer.queries.read_value().item_flow(explorer.document.read().node(id)?).get()?;
        let (sources, is_by_count) = (sources.get(), is_by_count.get());
        Some(explorer.jobs.start_on("Listing lines", AT_ONCE_MS, id, async move |function, slices| {
            lines::rows(function, &known, &sources, is_by_count, &slices).await
        }))
    });
    let rows = Signal::derive(move || found.get().unwrap_or_default());
    let is_waiting = Memo::new(move |_| explorer.function.read().is_some() && found.read().is_none());
    let viewport = Viewport::new(move || rows.read().len());
    let active = RwSignal::new(None);
    Effect::watch(move || is_by_count.track(), move |_, _, _| (active.set(None), viewport.reveal(0)), false);
    Effect::new(move || {
        if explorer.selected_in.get() != Some(Pane::Tree) {
            active.set(
                rows.read_untracked().iter().position(|row| holds(row, &explorer.selected.read_untracked())),
            );
        }
        active.get_untracked().into_iter().for_each(|row| viewport.reveal(row));
    });
    let visit = move |index: usize| {
        active.set(Some(index));
        viewport.reveal(index);
        if let Some(first) = rows.with_untracked(|rows| instructions(rows.get(index)?).first().copied()) {
            explorer.select(Some(first), Pane::Tree);
        }
    };
    let on_key = move |event: KeyboardEvent| {
        if let Some(next) = viewport.row_after_key(&event.key(), active.get()) {
            event.prevent_default();
            visit(next);
        }
    };
    on_cleanup(move || explorer.hover_all(&[]));
    let row = move |index: usize| {
        view! {
            <div
                class="row"
                role="option"
                id=format!("source-line-{index}")
                aria-selected=unsubscribing(move || (active.get() == Some(index)).to_string())
                data-linked=unsubscribing(move || holds(rows.read().get(index)?, &explorer.hovered.read()).then_some("part"))
                on:mouseover=move |_| explorer.hover_all(rows.read().get(index).map_or(&[], instructions))
                on:click=move |_| visit(index)
            >
                {unsubscribing(move || rows.read().get(index).map(|row| contents(row, config.is_page)))}
            </div>
        }
        .into_any()
    };
    let why_empty = move || {
        config.advice(
            "This function names no source lines. Compile with -lineinfo",
            ", and drop the .cu or .py file here to see its text",
        )
    };
    view! {
        <section class="pane tree lines" aria-label="Source lines">
            <div class="pane-bar">
                <Tabs pane=Pane::Tree />
                <button
                    class="export toggle"
                    title="Put the lines with the most instructions first"
                    aria-pressed=move || is_by_count.get().to_string()
                    on:click=move |_| is_by_count.set(!is_by_count.get())
                >
                    "Most first"
                </button>
            </div>
            <VirtualList
                viewport
                row
                attr:role="listbox"
                attr:aria-label="Source lines"
                attr:tabindex="0"
                attr:aria-activedescendant=move || active.get().map(|index| format!("source-line-{index}"))
                on:keydown=on_key
                on:mouseleave=move |_| explorer.hover_all(&[])
            />
            {move || (rows.read().is_empty() && !is_waiting.get()).then(|| view! { <p class="empty">{why_empty()}</p> })}
            {move || is_waiting.get().then(|| view! { <Waiting /> })}
        </section>
    }
}

fn contents(row: &LineRow, takes_files: bool) -> AnyView {
    match row {
        LineRow::File { path, has_text } => view! {
            <span class="name" title=path.clone()>{base_name(path).to_owned()}</span>
            {(takes_files && !has_text).then(|| view! { <span class="detail">"Drop this file here to see its text."</span> })}
        }
        .into_any(),
        LineRow::Line { place, text, instructions } => view! {
            <span class="tally" title="Instructions" data-band=(!instructions.is_empty()).then(|| band(*place))>
                {(!instructions.is_empty()).then(|| grouped(instructions.len()))}
            </span>
            <span class="place">{place.line}</span>
            <span class="code" title=text.clone()>{text.clone()}</span>
        }
        .into_any(),
    }
}
