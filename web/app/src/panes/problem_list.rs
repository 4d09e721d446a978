//! The list of errors, warnings and notes.

use leptos::{ev::KeyboardEvent, prelude::*};
use ptxplore_core::syntax::Node;

use super::source::EditorHandle;
use crate::{
    model::anchor::caret_node,
    problems::Problems,
    state::{Explorer, Pane},
    widgets::{
        code::prose,
        virtual_list::{Viewport, VirtualList},
    },
};

#[component]
pub fn ProblemList() -> impl IntoView {
    let (explorer, editor, problems) =
        (expect_context::<Explorer>(), expect_context::<EditorHandle>(), expect_context::<Problems>());
    let viewport = Viewport::new(move || problems.list.read().len());
    let active = RwSignal::new(None);
    let visit = move |index: usize| {
        let Some(offset) = problems.list.read().get(index).map(|problem| problem.span.start) else { return };
        let node = caret_node(&explorer.document.read(), offset).map(Node::id);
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
            visit(index);
        }
    };
    let row = move |index: usize| {
        let contents = move || {
            let problem = problems.list.read().get(index)?.clone();
            let position = explorer.document.read_untracked().position(problem.span.start);
            let tooltip = [Some(problem.message.as_str()), problem.help.as_deref()]
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join("\n");
            let fix = problem.fix.map(|fix| {
                let apply = move |event: leptos::ev::MouseEvent| {
                    event.stop_propagation();
                    editor.replace(fix.span, &fix.replacement);
                };
                view! { <button class="fix" tabindex="-1" disabled=move || !problems.is_current.get() on:click=apply>{prose(&fix.title)}</button> }
            });
            Some(view! {
                <span class="severity" data-severity=problem.severity.name()>{problem.severity.name()}</span>
                <span class="place">{format!("{}:{}", position.line, position.column)}</span>
                <span class="message" title=tooltip>{prose(&problem.message)}</span>
                {fix}
                <span class="help">{problem.help.as_deref().map(prose)}</span>
            })
        };
        view! {
            <div
                class="row"
                role="option"
                id=format!("problem-{index}")
                aria-selected=move || (active.get() == Some(index)).to_string()
                on:click=move |_| visit(index)
            >
                {contents}
            </div>
        }
        .into_any()
    };
    let is_clean = move || problems.list.read().is_empty();
    view! {
        <VirtualList
            viewport
            row
            class:problems=true
            attr:role="listbox"
            attr:aria-label="Problems"
            attr:tabindex="0"
            attr:aria-activedescendant=move || active.get().map(|index| format!("problem-{index}"))
            on:keydown=on_key
        />
        {move || is_clean().then(|| view! { <p class="empty">"No problems. Mistakes appear here as you type."</p> })}
    }
}
