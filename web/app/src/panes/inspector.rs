//! The pane that explains the selection.

use leptos::prelude::*;
use ptxplore_core::syntax::Node;

use crate::{
    config::Config,
    layout::Pane,
    lazy::{OnDemand, lazy},
    model::{
        inspection::{Fragment, Inspection, Part},
        queries::Queries,
    },
    state::{Explorer, Focus},
    widgets::{
        code::code, fragments::fragments, prose::prose, trace::TraceButton, unsubscribe::unsubscribing,
    },
};

/// What the Inspector needs for all but the instructions that a text opens with.
#[derive(Clone, Copy)]
struct FullInspector {
    inspect: fn(Node<'_>, &Queries) -> Option<Inspection>,
    fragments: fn(Explorer, Vec<Fragment>) -> AnyView,
}

lazy!(tools, full_inspector: FullInspector = FullInspector {
    inspect: Inspection::of,
    fragments: |explorer, all| fragments(explorer, all).into_any(),
});

#[component]
pub fn InspectorPane() -> impl IntoView {
    let explorer = expect_context::<Explorer>();
    let full = explorer.downloads.on_demand(full_inspector);
    // The outer `None` is for while the rest of the prose is on its way.
    let answer = Memo::new(move |_| {
        let (document, queries) = (explorer.document.read(), explorer.queries.read_value());
        let Some(node) = explorer.selected.read().node().and_then(|id| document.node(id)) else {
            return Some(None);
        };
        Inspection::from_excerpt(node, &queries)
            .map(Some)
            .or_else(|| Some((full.get()?.inspect)(node, &queries)))
    });
    let needs =
        move || answer.read().as_ref()?.as_ref()?.needs.as_ref().map(|needs| format!("Needs {needs}"));
    let config = expect_context::<Config>();
    let links = move || {
        let link = |(word, path): &(String, String)| {
            view! { <a href=config.url(path) target="_blank" rel="noopener" aria-label=format!("Reference for {word}")><code>{word.clone()}</code>" reference ↗"</a> }
        };
        Some(answer.read().as_ref()?.as_ref()?.pages.iter().map(link).collect_view())
    };
    let contents = move || match answer.get() {
        Some(Some(inspection)) => explanation(explorer, inspection, full).into_any(),
        None => view! { <p class="empty">"Loading…"</p> }.into_any(),
        Some(None) => {
            view! { <p class="empty">"Click an instruction, a directive or a name to have it explained."</p> }
                .into_any()
        }
    };
    view! {
        <section class="pane inspector" aria-label="Inspector">
            <div class="pane-bar">
                <h2>"Inspector"</h2>
                <TraceButton />
                <span class="needs">{needs}</span>
                {links}
            </div>
            <div class="inspection" tabindex="0" on:mouseleave=move |_| explorer.hover(None)>{contents}</div>
        </section>
    }
}

fn explanation(explorer: Explorer, inspection: Inspection, full: OnDemand<FullInspector>) -> impl IntoView {
    let part = move |part: Part| {
        let mark = move |focus: Memo<Focus>| unsubscribing(move || focus.read().mark(part.node));
        view! {
            <div
                class="part"
                data-linked=mark(explorer.hovered)
                data-selected=mark(explorer.selected)
                on:mouseover=move |_| explorer.hover(Some(part.node))
                on:click=move |_| explorer.select(Some(part.node), Pane::Details)
            >
                <dt>{code(explorer, Pane::Details, Some(part.node), part.code)}</dt>
                <dd>{prose(&part.meaning)}{part.role.map(|role| view! { <small>{role}</small> })}</dd>
            </div>
        }
    };
    let values = unsubscribing(move || {
        let tools = explorer.queries.read_value().values.peek()?;
        Some((tools.section)(explorer, explorer.selected.read().node()?))
    });
    view! {
        <div class="whole">
            {values}
            {(!inspection.fragments.is_empty()).then(|| full.get().map(|full| (full.fragments)(explorer, inspection.fragments)))}
            <p class="summary">{prose(&inspection.summary)}</p>
            {inspection.formula.map(|formula| view! { <p class="formula">{formula}</p> })}
            {inspection.about.map(|about| view! { <p class="about">{prose(about)}</p> })}
            {inspection.form.map(|form| view! { <p class="about">"Form: " <code>{form}</code></p> })}
        </div>
        {(!inspection.parts.is_empty()).then(|| view! { <dl>{inspection.parts.into_iter().map(part).collect_view()}</dl> })}
    }
}
