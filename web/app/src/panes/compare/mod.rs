//! The open text and another build, side by side.

use std::sync::Arc;

use leptos::prelude::*;
use ptxplore_core::{Analysis, Document, Span, diff::Cell, syntax::Loading};
use ptxplore_web::words::grouped_count;

use crate::{
    jobs::{AT_ONCE_MS, Slices},
    layout::Pane,
    model::comparison::{Comparison, ComparisonRow, Shown},
    session::{Session, Target},
    state::{Explorer, definitions},
    widgets::{
        activity::Waiting,
        unsubscribe::unsubscribing,
        virtual_list::{Viewport, VirtualList},
    },
};

const BYTES_PER_SLICE: usize = 200 << 10;

async fn parse(text: &str, slices: &Slices) -> Document {
    let mut loading = Loading::new(text);
    while let left @ 1.. = loading.advance(BYTES_PER_SLICE) {
        slices.give_way(1.0 - left as f64 / text.len() as f64).await;
    }
    loading.finish()
}

#[component]
pub fn ComparePane() -> impl IntoView {
    let (explorer, session) = (expect_context::<Explorer>(), expect_context::<Session>());
    let (jobs, file) = (explorer.jobs, Memo::new(move |_| explorer.attachments.read().other.clone()));
    // An edit ends every job, but the other build need not be parsed again.
    let parsed = StoredValue::new(None::<(Arc<str>, Arc<Analysis>)>);
    let other = jobs.memo(move || {
        let text = file.get()?.text;
        Some(jobs.start("Reading the other build", AT_ONCE_MS, async move |_, slices| {
            if let Some((_, document)) = parsed.try_get_value().flatten().filter(|(known, _)| *known == text)
            {
                return document;
            }
            let document = Arc::new(Analysis::new(parse(&text, &slices).await));
            parsed.try_set_value(Some((text, document.clone())));
            document
        }))
    });
    let labels = jobs.memo(move || Some(explorer.queries.read_value().labels_of(Arc::clone(&*other.get()?))));
    // The name of the other build's function to compare with the current one. It outlasts a rebuild.
    let choice = RwSignal::new(None::<String>);
    let comparison = jobs.memo(move || {
        let new = other.get()?;
        let chosen = choice.get().and_then(|name| {
            let function = definitions(&new).find(|function| function.name() == name)?;
            Some((explorer.function.get()?, function.node().id()))
        });
        Some(jobs.start("Comparing", AT_ONCE_MS, async move |old, slices| {
            Comparison::of(old, Arc::clone(&new), chosen, &slices).await
        }))
    });
    let on_file = move |event| {
        let input = event_target::<web_sys::HtmlInputElement>(&event);
        if let Some(files) = input.files() {
            session.open_files(files, Target::Compare);
        }
        // Otherwise choosing the same file again, after rebuilding it, would do nothing.
        input.set_value("");
    };
    let options = move || {
        let (other, labels) = (other.get()?, labels.get());
        let option = |function: ptxplore_core::syntax::ast::Function<'_>| {
            let name = function.name().to_owned();
            let label = labels.as_ref().and_then(|labels| labels.get(&name)).unwrap_or(&name).to_owned();
            view! { <option value=name.clone() prop:selected=choice.read_untracked().as_ref() == Some(&name)>{format!("the current function with {label}")}</option> }
        };
        Some(definitions(&other).map(option).collect_view())
    };
    let verdict = move || {
        let comparison = comparison.get()?;
        let caveat = comparison.error.as_ref().map(|error| format!(", but a file has errors: {error}"));
        Some(format!("{}{}", grouped_count(comparison.differences, "difference"), caveat.unwrap_or_default()))
    };
    let row = move |index: usize| {
        unsubscribing(move || {
            let (comparison, old) = (comparison.get()?, explorer.document.read());
            Some(match *comparison.rows.get(index)? {
                ComparisonRow::Heading(part) => {
                    labels.track();
                    let (name, figures) = comparison.heading(part, &old, &explorer.queries.read_value());
                    view! { <div class="row title" role="listitem" title=figures.clone()><strong>{name}</strong>{figures.clone()}</div> }.into_any()
                }
                ComparisonRow::Skipped(count) => view! { <div class="row skipped" role="listitem">{format!("{} the same", grouped_count(count, "line"))}</div> }.into_any(),
                ComparisonRow::Statement(part, row) => {
                    let (row, marks) = comparison.statement(part, row);
                    view! {
                        <div class="row" role="listitem" data-status=row.status.name() on:click=move |_| explorer.select(row.old.map(|cell| cell.node), Pane::Details)>
                            {side(&old, row.old, marks[0])}
                            <span class="sign" aria-label=row.status.name()></span>
                            {side(&comparison.new, row.new, marks[1])}
                        </div>
                    }
                    .into_any()
                }
            })
        })
        .into_any()
    };
    let stand_in = move || {
        match (file.read().is_some(), comparison.read().is_some()) {
        (false, _) => Some(view! { <p class="empty">"Choose or drop another build. Comments, debug information and the numbering of registers and labels are ignored."</p> }.into_any()),
        (true, false) => Some(view! { <Waiting /> }.into_any()),
        (true, true) => None,
    }
    };
    view! {
        <section class="compare" aria-label="Comparison">
            <div class="pane-bar">
                <h2>"Compare " {session.title} " with"</h2>
                <label class="chooser action">
                    <span>{move || file.get().map_or("Choose a file…".into(), |file| file.name)}</span>
                    <input type="file" aria-label="File to compare with" on:change=on_file />
                </label>
                <select aria-label="What to compare" on:change=move |event| choice.set(Some(event_target_value(&event)))>
                    <option value="">"functions by name"</option>
                    {options}
                </select>
                <span class="count" role="status">{verdict}</span>
                <button class="export" on:click=move |_| explorer.layout.is_comparing.set(false)>"Close"</button>
            </div>
            <VirtualList
                viewport=Viewport::new(move || comparison.read().as_ref().map_or(0, |comparison| comparison.rows.len()))
                row
                attr:role="list"
                attr:aria-label="Differences"
                attr:tabindex="0"
            />
            {stand_in}
        </section>
    }
}

/// What differs keeps its room, and the text before and after it gives way.
fn side(document: &Document, cell: Option<Cell>, marks: &[Span]) -> impl IntoView + use<> {
    let shown = cell.and_then(|cell| Shown::of(document, cell, marks));
    let (line, title) = shown.as_ref().map(|shown| (shown.line, shown.whole())).unzip();
    let code = shown.map(|Shown { before, changed, after, .. }| {
        let piece = |(is_marked, text): (bool, String)| {
            if is_marked { view! { <mark>{text}</mark> }.into_any() } else { text.into_any() }
        };
        view! { <span class="before">{before}</span><span class="changed">{changed.into_iter().map(piece).collect_view()}</span><span class="after">{after}</span> }
    });
    view! { <span class="place">{line}</span><span class="code" title=title>{code}</span> }
}
