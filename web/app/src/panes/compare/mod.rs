//! The open text and another build, side by side.

mod overview;

use std::sync::Arc;

use leptos::prelude::*;
use ptxplore_core::{
    Analysis, Document, Span,
    diff::Cell,
    syntax::{Loading, ast::Function},
};
use ptxplore_web::words::grouped_count;

use self::overview::overview;
use crate::{
    jobs::{AT_ONCE_MS, Slices},
    layout::Pane,
    model::comparison::{Comparison, ComparisonRow, Shown},
    session::{Session, Target},
    state::{Explorer, definitions},
    widgets::{
        activity::Waiting,
        file_chooser::FileChooser,
        rules::styled_by,
        unsubscribe::unsubscribing,
        virtual_list::{Viewport, VirtualList},
    },
};

const RULES: &str = include_str!("../../../../../public/styles/compare.css");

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
    let pane = styled_by(RULES);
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
    let how = Memo::new(move |_| explorer.attachments.with(|all| (all.log.clone(), all.compared.clone())));
    let comparison = jobs.memo(move || {
        let (other, (log, how)) = (other.get()?, how.get());
        Some(jobs.start("Comparing", AT_ONCE_MS, async move |open, slices| {
            Comparison::of(open, log.as_ref(), Arc::clone(&other), &how, &slices).await
        }))
    });
    let current = Memo::new(move |_| {
        let document = explorer.document.read();
        Some(Function::cast(document.node(explorer.function.get()?)?).map_or("", Function::name).to_owned())
    });
    let partner = move || {
        how.read()
            .1
            .pairs
            .iter()
            .find(|pair| Some(&pair.0) == current.read().as_ref())
            .map(|pair| pair.1.clone())
    };
    let pair = move |event| {
        let Some((own, other)) = current.get().zip(Some(event_target_value(&event))) else { return };
        session.change_attachments(|attachments| {
            attachments.compared.pairs.retain(|pair| pair.0 != own && pair.1 != other);
            attachments.compared.pairs.extend((!other.is_empty()).then_some((own, other)));
        });
    };
    let options = move || {
        let (other, labels, partner) = (other.get()?, labels.get(), partner());
        let option = |function: Function<'_>| {
            let name = function.name().to_owned();
            let label = labels.as_ref().and_then(|labels| labels.get(&name)).unwrap_or(&name).to_owned();
            view! { <option value=name.clone() prop:selected=partner.as_ref() == Some(&name)>{format!("the current function with {label}")}</option> }
        };
        Some(definitions(&other).map(option).collect_view())
    };
    let viewport =
        Viewport::new(move || comparison.read().as_ref().map_or(0, |comparison| comparison.rows.len()));
    let go = move |part: usize| {
        let heading = comparison
            .get()
            .and_then(|it| it.rows.iter().position(|&row| row == ComparisonRow::Heading(part)));
        heading.inspect(|&row| viewport.put_at_top(row));
    };
    let is_older = move || how.read().1.is_older;
    let verdict = move || {
        let comparison = comparison.get()?;
        let caveat = comparison.error.as_ref().map(|error| format!(", but a file has errors: {error}"));
        Some(format!("{}{}", grouped_count(comparison.differences, "difference"), caveat.unwrap_or_default()))
    };
    let row = move |index: usize| {
        unsubscribing(move || {
            let (comparison, open) = (comparison.get()?, explorer.document.read());
            Some(match *comparison.rows.get(index)? {
                ComparisonRow::Heading(part) => {
                    labels.track();
                    let (name, figures) = comparison.heading(part, &open, &explorer.queries.read_value());
                    view! { <div class="row title" role="listitem" title=figures.clone()><strong>{name}</strong>{figures.clone()}</div> }.into_any()
                }
                ComparisonRow::Skipped(count) => view! { <div class="row skipped" role="listitem">{format!("{} the same", grouped_count(count, "line"))}</div> }.into_any(),
                ComparisonRow::Statement(part, row) => {
                    let (row, marks) = comparison.statement(part, row);
                    let ([old, new], own) = (comparison.documents(&open), if comparison.is_other_older { row.new } else { row.old });
                    view! {
                        <div class="row" role="listitem" data-status=row.status.name() on:click=move |_| explorer.select(own.map(|cell| cell.node), Pane::Details)>
                            {side(old, row.old, marks[0])}
                            <span class="sign" role="img" aria-label=row.status.name()></span>
                            {side(new, row.new, marks[1])}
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
        (false, _) => Some(view! { <p class="empty">"Choose or drop another build, or a diff. Comments, debug information and the numbering of registers and labels are ignored."</p> }.into_any()),
        (true, false) => Some(view! { <Waiting /> }.into_any()),
        (true, true) => None,
    }
    };
    view! {
        <section class="compare" aria-label="Comparison" node_ref=pane>
            <div class="pane-bar">
                <h2>"Compare " {session.title} " with"</h2>
                <FileChooser name="File to compare with" target=Target::Compare>{move || file.get().map_or("Choose a file…".into(), |file| file.name)}</FileChooser>
                <button class="action" title="Swap the old side and the new" hidden=move || file.read().is_none() on:click=move |_| session.change_attachments(|all| all.compared.is_older ^= true)>
                    {move || if is_older() { "as the old side" } else { "as the new side" }}
                </button>
                <select aria-label="What to compare" title="Pair the current function by hand" on:change=pair>
                    <option value="" prop:selected=move || partner().is_none()>"functions by name"</option>
                    {options}
                </select>
                <span class="count" role="status">{verdict}</span>
                <button class="export" on:click=move |_| explorer.layout.is_comparing.set(false)>"Close"</button>
            </div>
            {move || {
                labels.track();
                overview(explorer, &comparison.get()?, go)
            }}
            <VirtualList
                viewport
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
