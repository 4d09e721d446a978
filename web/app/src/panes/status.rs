//! The line along the bottom.

use leptos::prelude::*;
use ptxplore_core::{Document, Severity, syntax::Module};
use ptxplore_web::words::{grouped_count, module_summary};

use crate::{
    layout::View,
    problems::Problems,
    session::{SaveStatus, Session},
    share::OpenInPage,
    state::Explorer,
    storage::StorageError,
    widgets::{activity::Activity, run_controls::RunControls},
};

#[component]
pub fn StatusLine() -> impl IntoView {
    let (explorer, session, problems) =
        (expect_context::<Explorer>(), expect_context::<Session>(), expect_context::<Problems>());
    let needs_controls =
        Memo::new(move |_| explorer.running.is_started.get() && !explorer.layout.is_chosen(View::Run));
    let is_page = session.config.is_page;
    let contents = Memo::new(move |_| contents(&explorer.document.read()));
    let module = move || {
        let document = explorer.document.read();
        let module = document.module_at(explorer.selected.read().span.start)?;
        Some(match document.modules().len() {
            1 => module_summary(module),
            count => format!("Module {} of {count} · {}", module.index() + 1, module_summary(module)),
        })
    };
    let errors = move || {
        Some(problems.count(Severity::Error))
            .filter(|&count| count > 0)
            .map(|count| grouped_count(count, "error"))
    };
    let save_status = Memo::new(move |_| match session.save_status.get() {
        SaveStatus::Saved | SaveStatus::NotNeeded if is_page && session.is_held_back.get() => {
            SaveStatus::Pending
        }
        status => status,
    });
    let is_at_risk =
        move || matches!(save_status.get(), SaveStatus::Failed(_) | SaveStatus::DeletedElsewhere);
    let words = move || match save_status.get() {
        SaveStatus::NotNeeded => "",
        SaveStatus::Pending => "Saving…",
        SaveStatus::Saved => "Draft saved",
        SaveStatus::Failed(StorageError::Full) => {
            "Storage is full: this is not saved. Delete a draft to make room"
        }
        SaveStatus::Failed(StorageError::Blocked) => "Storage is blocked: this is not saved",
        SaveStatus::DeletedElsewhere => "Not saved: another tab deleted this draft",
    };
    let undo = move || {
        session.undo.get().map(|undo| {
            let act = move |_| _ = session.undo.try_update(Option::take).flatten().map(|undo| (undo.act)());
            view! { <span class="undo"><span>{undo.message}</span><button class="action" on:click=act>"Undo"</button></span> }
        })
    };
    view! {
        <div class="status" role=is_page.then_some("contentinfo")>
            <span class="contents">{move || module().map(|module| format!("{module} · "))}{contents}</span>
            <span class="errors" role="status">{errors}</span>
            {move || session.progress.get().map(|done| view! { <progress aria-label="Opening" value=done></progress> })}
            <Activity />
            {undo}
            {move || explorer.role.read().as_ref().map(|role| view! {
                <span class="undo"><span>{format!("Showing {}", role.label)}</span><button class="action" on:click=move |_| explorer.role.set(None)>"Show all"</button></span>
            })}
            {move || needs_controls.get().then(|| view! { <RunControls /> })}
            <span class="keeping" class:failed=is_at_risk>{words}</span>
            {move || is_at_risk().then(|| view! { <button class="action" on:click=move |_| session.save_again()>"Save again"</button> })}
            {(!is_page).then(|| view! { <OpenInPage /> })}
        </div>
    }
}

fn contents(document: &Document) -> String {
    if document.modules().len() == 0 {
        return "No PTX".into();
    }
    let defined = document.modules().flat_map(Module::functions).filter(|function| function.body().is_some());
    let (kernels, others) =
        defined.fold(
            (0, 0),
            |(kernels, others), function| {
                if function.is_entry() { (kernels + 1, others) } else { (kernels, others + 1) }
            },
        );
    let mut parts = vec![grouped_count(kernels, "kernel")];
    parts.extend((others > 0).then(|| grouped_count(others, "device function")));
    parts.push(grouped_count(document.modules().map(Module::instruction_count).sum(), "instruction"));
    parts.join(" · ")
}
