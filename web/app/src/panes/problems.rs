//! The list of errors, warnings and notes.

use leptos::{
    ev::{KeyboardEvent, MouseEvent},
    prelude::*,
};
use ptxplore_core::syntax::Node;

use crate::{
    editor::EditorHandle,
    layout::Pane,
    lazy::lazy,
    problems::Problems,
    state::Explorer,
    widgets::{
        lazy::lazy_view,
        prose::prose,
        tabs::Tabs,
        unsubscribe::unsubscribing,
        virtual_list::{Viewport, VirtualList},
    },
};

#[component]
pub fn ProblemsPane() -> impl IntoView {
    let (explorer, problems) = (expect_context::<Explorer>(), expect_context::<Problems>());
    // Once there, the list stays, and keeps its place.
    let has_had_any =
        Memo::new(move |before: Option<&bool>| before == Some(&true) || !problems.list.read().is_empty());
    let why_empty = move || {
        let text = match explorer.jobs.activity.get() {
            _ if problems.is_current.get() => "No problems.",
            Some(activity) if activity.is_cancelled => "Not checked.",
            _ => "Checking…",
        };
        problems.list.read().is_empty().then_some(text)
    };
    view! {
        <section class="pane problems" aria-label="Problem list">
            <div class="pane-bar">
                <Tabs pane=Pane::Details />
            </div>
            {move || has_had_any.get().then(|| lazy_view(problem_list()))}
            {move || why_empty().map(|text| view! { <p class="empty">{text}</p> })}
        </section>
    }
}

lazy!(problems, problem_list: fn() -> AnyView = list);

fn list() -> AnyView {
    let (explorer, editor, problems) =
        (expect_context::<Explorer>(), expect_context::<EditorHandle>(), expect_context::<Problems>());
    let viewport = Viewport::new(move || problems.list.read().len()).with_lines(2);
    let active = RwSignal::new(None);
    let visit = move |index: usize| {
        let Some(offset) = problems.list.read().get(index).map(|problem| problem.span.start) else { return };
        let node = explorer.document.read().caret_node(offset).map(Node::id);
        active.set(Some(index));
        explorer.select(node, Pane::Source);
        editor.go_to(offset);
    };
    let on_key = move |event: KeyboardEvent| {
        if let Some(next) = viewport.row_after_key(&event.key(), active.get()) {
            event.prevent_default();
            active.set(Some(next));
            viewport.reveal(next);
        } else if let ("Enter", Some(index)) = (event.key().as_str(), active.get()) {
            event.prevent_default();
            match problems.list.read_untracked().get(index).and_then(|problem| problem.fix.clone()) {
                Some(_) if event.shift_key() && event.repeat() => {}
                Some(fix) if event.shift_key() && problems.is_current.get() => {
                    editor.replace(fix.span, &fix.replacement)
                }
                _ => visit(index),
            }
        }
    };
    let row = move |index: usize| {
        let contents = unsubscribing(move || {
            let problem = problems.list.read().get(index)?.clone();
            let position = explorer.document.read_untracked().position(problem.span.start);
            let tooltip = [Some(problem.message.as_str()), problem.help.as_deref()]
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join("\n");
            // An option may hold nothing focusable, so these are no <button>s. The list has keys for them.
            let related = problem.related.map(|related| {
                let line = explorer.document.read_untracked().position(related.span.start).line;
                let go = move |event: MouseEvent| {
                    event.stop_propagation();
                    editor.go_to(related.span.start);
                };
                view! { <span class="related" role="button" on:click=go>{prose(&format!("{} (line {line})", related.message))}</span> }
            });
            let fix = problem.fix.filter(|_| editor.is_writable()).map(|fix| {
                let apply = move |event: MouseEvent| {
                    event.stop_propagation();
                    // The second click of a double click would make the next problem's fix.
                    if problems.is_current.get() && event.detail() <= 1 {
                        editor.replace(fix.span, &fix.replacement);
                    }
                };
                view! { <span class="fix" role="button" aria-disabled=unsubscribing(move || (!problems.is_current.get()).to_string()) on:click=apply>{prose(&fix.title)}</span> }
            });
            Some(view! {
                <span class="severity" data-severity=problem.severity.name()>{problem.severity.name()}</span>
                <span class="place">{format!("{}:{}", position.line, position.column)}</span>
                <span class="message" title=tooltip>{prose(&problem.message)}</span>
                {fix}
                <span class="help">{related}{problem.help.as_deref().map(prose)}</span>
            })
        });
        view! {
            <div
                class="row"
                role="option"
                id=format!("problem-{index}")
                aria-selected=unsubscribing(move || (active.get() == Some(index)).to_string())
                on:click=move |event| _ = (event.detail() <= 1).then(|| visit(index))
            >
                {contents}
            </div>
        }
        .into_any()
    };
    view! {
        <VirtualList
            viewport
            row
            attr:role="listbox"
            attr:aria-label="Problems"
            attr:tabindex="0"
            attr:aria-activedescendant=move || active.get().map(|index| format!("problem-{index}"))
            on:keydown=on_key
        />
    }
    .into_any()
}
