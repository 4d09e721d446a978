//! The open text and another file, side by side.

use leptos::{prelude::*, task::spawn_local};
use ptxplore_core::{
    Document,
    diff::{self, Cell, Status},
    syntax::{Module, ast::Function},
};
use ptxplore_web::words::counted;

use crate::{
    layout::Pane,
    model::comparison::{self, ComparisonRow, cell_text},
    session::{Session, read_file},
    state::Explorer,
    widgets::{
        transient::transient,
        virtual_list::{Viewport, VirtualList},
    },
};

fn definitions(document: &Document) -> impl Iterator<Item = Function<'_>> {
    document.modules().flat_map(Module::functions).filter(|function| function.body().is_some())
}

#[component]
pub fn ComparePane() -> impl IntoView {
    let (explorer, session) = (expect_context::<Explorer>(), expect_context::<Session>());
    let other = RwSignal::new(None::<Document>);
    // The index of the other file's function to compare with the current one.
    let choice = RwSignal::new(None::<usize>);
    let function = explorer.current_function();
    let rows = Memo::new(move |_| {
        let (old, other) = (explorer.document.read(), other.read());
        let Some(new) = other.as_ref() else { return Vec::new() };
        let chosen = choice.get().and_then(|index| {
            Some(diff::functions(old.node(function.get()?)?, definitions(new).nth(index)?.node()))
        });
        let by_name = || {
            (0..old.modules().len().max(new.modules().len()))
                .flat_map(|index| diff::modules(old.module(index), new.module(index)))
                .collect()
        };
        comparison::rows(
            &chosen.map_or_else(by_name, |part| vec![part]),
            [&old, new],
            &explorer.knowledge.read_value(),
        )
    });
    let on_file = move |event| {
        let Some(file) =
            event_target::<web_sys::HtmlInputElement>(&event).files().and_then(|files| files.get(0))
        else {
            return;
        };
        spawn_local(async move {
            let name = file.name();
            match read_file(file.into()).await {
                Ok(text) => drop((choice.try_set(None), other.try_set(Some(Document::parse(text))))),
                Err(reason) => explorer.notice.set(Some(format!("Could not open {name}: {reason}."))),
            }
        });
    };
    let options = move || {
        let (other, knowledge) = (other.read(), explorer.knowledge.read_value());
        let option = |(index, function): (usize, Function<'_>)| view! { <option value=index>{format!("the current function with {}", knowledge.readable(function.name()).short)}</option> };
        other.iter().flat_map(definitions).enumerate().map(option).collect_view()
    };
    let verdict = move || {
        let (old, other) = (explorer.document.read(), other.read());
        let error = [&*old, other.as_ref()?]
            .into_iter()
            .flat_map(Document::syntax_diagnostics)
            .find(|found| found.is_error());
        let count = rows
            .read()
            .iter()
            .filter(|row| matches!(row, ComparisonRow::Statement(row) if row.status != Status::Same))
            .count();
        let caveat =
            error.map_or(String::new(), |error| format!(", but a file has errors: {}", error.message));
        Some(format!("{}{caveat}", counted(count, "difference")))
    };
    let side = move |document: &Document, cell: Option<Cell>| {
        let (line, text) = cell.and_then(|cell| cell_text(document, cell)).unzip();
        view! { <span class="place">{line}</span><span class="code" title=text.clone()>{text.clone()}</span> }
    };
    let row = move |index: usize| {
        let contents = transient(move || {
            Some(match rows.read().get(index)?.clone() {
                ComparisonRow::Heading(name, figures) => view! { <div class="row title" role="listitem" title=figures.clone()><strong>{name}</strong>{figures.clone()}</div> }.into_any(),
                ComparisonRow::Skipped(count) => view! { <div class="row skipped" role="listitem">{format!("{} the same", counted(count, "line"))}</div> }.into_any(),
                ComparisonRow::Statement(row) => view! {
                    <div class="row" role="listitem" data-status=row.status.name() on:click=move |_| explorer.select(row.old.map(|cell| cell.node), Pane::Details)>
                        {side(&explorer.document.read(), row.old)}
                        <span class="sign" aria-label=row.status.name()></span>
                        {side(other.read().as_ref()?, row.new)}
                    </div>
                }
                .into_any(),
            })
        });
        contents.into_any()
    };
    view! {
        <section class="compare" aria-label="Comparison">
            <div class="pane-bar">
                <h2>"Compare " {session.name} " with"</h2>
                <input type="file" aria-label="File to compare with" on:change=on_file />
                <select aria-label="What to compare" on:change=move |event| choice.set(event_target_value(&event).parse().ok())>
                    <option value="" prop:selected=move || choice.get().is_none()>"functions by name"</option>
                    {options}
                </select>
                <span class="count" role="status">{verdict}</span>
                <button class="export" on:click=move |_| explorer.is_comparing.set(false)>"Close"</button>
            </div>
            <VirtualList viewport=Viewport::new(move || rows.read().len()) row attr:role="list" attr:aria-label="Differences" attr:tabindex="0" />
            {move || other.read().is_none().then(|| view! { <p class="empty">"Choose another build. Comments, debug information and the numbering of registers and labels are ignored."</p> })}
        </section>
    }
}
