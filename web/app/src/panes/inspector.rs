//! The pane that explains the selection.

use leptos::prelude::*;

use crate::{
    config::Config,
    layout::Pane,
    model::inspection::{Inspection, Part},
    state::{Explorer, Focus},
    widgets::{
        code::code, fragments::fragments, prose::prose, trace::TraceButton, unsubscribe::unsubscribing,
    },
};

#[component]
pub fn InspectorPane() -> impl IntoView {
    let explorer = expect_context::<Explorer>();
    let inspection = Memo::new(move |_| {
        let document = explorer.document.read();
        Inspection::of(document.node(explorer.selected.read().node()?)?, &explorer.knowledge.read_value())
    });
    let needs = move || inspection.read().as_ref()?.needs.as_ref().map(|needs| format!("Needs {needs}"));
    let config = expect_context::<Config>();
    let links = move || {
        let link = |(word, path): &(String, String)| {
            view! { <a href=config.url(path) target="_blank" rel="noopener" aria-label=format!("Reference for {word}")><code>{word.clone()}</code>" reference ↗"</a> }
        };
        inspection.read().as_ref().map(|inspection| inspection.pages.iter().map(link).collect_view())
    };
    let contents = move || match inspection.get() {
        Some(inspection) => explanation(explorer, inspection).into_any(),
        None => {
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

fn explanation(explorer: Explorer, inspection: Inspection) -> impl IntoView {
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
    view! {
        <div class="whole">
            {(!inspection.fragments.is_empty()).then(|| fragments(explorer, inspection.fragments))}
            <p class="summary">{prose(&inspection.summary)}</p>
            {inspection.formula.map(|formula| view! { <p class="formula">{formula}</p> })}
            {inspection.about.map(|about| view! { <p class="about">{prose(about)}</p> })}
            {inspection.form.map(|form| view! { <p class="about">"Form: " <code>{form}</code></p> })}
        </div>
        {(!inspection.parts.is_empty()).then(|| view! { <dl>{inspection.parts.into_iter().map(part).collect_view()}</dl> })}
    }
}
