//! The source pane: CodeMirror, and the effects that keep it in step with the explorer.

mod assist;
mod attached;
mod hints;
mod host;
mod problem;
mod view_menu;

use leptos::{html, prelude::*};
use ptxplore_core::Span;

use self::{
    attached::AttachedMenu,
    hints::{HintState, HintSwitch},
    host::Host,
    problem::Problem,
    view_menu::ViewMenu,
};
use crate::{
    editor::{Editor, EditorHandle, Range, to_js},
    intake::origin_bar,
    jobs::Job,
    layout::Pane,
    problems::Problems,
    session::Session,
    state::{Explorer, Focus},
    widgets::lazy::lazy_view,
};

#[component]
pub fn SourcePane() -> impl IntoView {
    let (explorer, session) = (expect_context::<Explorer>(), expect_context::<Session>());
    let (handle, problems) = (expect_context::<EditorHandle>(), expect_context::<Problems>());
    let parent = NodeRef::<html::Div>::new();
    let hints = HintState::watch(session);
    parent.on_load(move |parent| {
        let placeholder = session.config.advice("Paste PTX here", ", drop a file, or pick an example");
        let editor =
            Editor::new(&parent, Host::new(session, hints).into(), session.config.is_read_only, &placeholder);
        handle.editor.set(Some(editor));
    });

    let range = move |focus: Memo<Focus>| {
        to_js(&focus.with(|focus| Vec::from_iter(focus.node().map(|_| handle.range(focus.span)))))
    };
    handle.sync(move |editor| {
        let group = explorer.hovered_group.read();
        editor.show_linked(if group.is_empty() { range(explorer.hovered) } else { handle.ranges(&group) });
    });
    // Like the checker, this waits for a pause in the typing.
    let noise = explorer.jobs.memo(move || {
        let hidden = Some(explorer.hidden.get()).filter(|_| !problems.is_typing.get())?;
        if hidden.is_empty() {
            return Some(Job::finished(Vec::new()));
        }
        Some((explorer.searches.get()?.noise)(hidden, explorer.jobs))
    });
    handle.sync(move |editor| {
        // Hiding also draws the readable names again, so it must follow the demangler.
        explorer.queries.with_value(|queries| queries.demangles.get().then(|| queries.demangler()));
        if let Some(spans) = noise.get() {
            let ranges = spans.iter().map(|&span| handle.range(span));
            editor.hide(ranges.flat_map(|Range { from, to }| [from, to]).collect());
        }
    });
    handle.sync(move |editor| editor.show_selected(range(explorer.selected)));
    handle.sync(move |editor| {
        // Reading them makes sure that they are worked out, and so that a change is heard of.
        drop((explorer.uses.read(), explorer.traced.read()));
        editor.refresh_marks();
    });
    handle.sync(move |editor| editor.show_current(handle.ranges(explorer.running.current.read().as_slice())));
    handle.sync(move |editor| editor.show_blamed(handle.ranges(&explorer.running.blamed.read())));
    handle.sync(move |editor| {
        let (role, document) = (explorer.role.read(), explorer.document.read_untracked());
        let range = |&[first, last]: &[_; 2]| {
            Some(handle.range(Span::new(document.node(first)?.span().start, document.node(last)?.span().end)))
        };
        editor.show_dimmed(to_js(
            &role.iter().flat_map(|role| &role.others).filter_map(range).collect::<Vec<_>>(),
        ));
    });
    handle.sync(move |editor| {
        let (breakpoints, document) = (explorer.breakpoints.read(), explorer.document.read());
        let start = |&id| Some(handle.range(document.node(id)?.span()).from);
        editor.show_breakpoints(breakpoints.iter().filter_map(start).collect());
    });
    handle.sync(move |editor| {
        explorer.layout.front.track();
        let selected = explorer.selected.get_untracked();
        if explorer.selected_in.get().is_some_and(|pane| pane != Pane::Source) && selected.node().is_some() {
            handle.reveal(editor, selected.span);
        }
    });
    handle.sync(move |editor| {
        let (list, document) = (problems.list.read(), explorer.document.read_untracked());
        editor.show_problems(to_js(
            &list.iter().map(|diagnostic| Problem::of(&document, diagnostic)).collect::<Vec<_>>(),
        ));
    });

    // Keys that came before the first text would go to a blank one, which that then replaces.
    let visibility =
        move || (explorer.opened.get() == 0 && session.progress.read().is_some()).then_some("hidden");
    let has_original = Memo::new(move |_| explorer.attachments.read().original.is_some());
    let history_button = move |is_redo: bool| {
        let name = if is_redo { "Redo the edit" } else { "Undo the edit" };
        view! {
            <button
                class="history"
                class:redo=is_redo
                aria-label=name
                title=name
                disabled=move || !handle.history.get()[usize::from(is_redo)]
                on:click=move |_| handle.step_history(is_redo)
            >
                <svg viewBox="0 0 16 16" aria-hidden="true"><path d="M6 3 2.5 6.5 6 10M2.5 6.5H10a3.5 3.5 0 0 1 0 7H7" /></svg>
            </button>
        }
    };
    view! {
        <section class="pane source" aria-label="Source">
            <div class="pane-bar">
                <h2>"Source"</h2>
                <span class="file-name" title=move || session.title.get()>{session.title}</span>
                {(!session.config.is_read_only).then(|| [false, true].map(history_button))}
                <HintSwitch hints />
                <AttachedMenu />
                <ViewMenu />
            </div>
            {move || has_original.get().then(|| lazy_view(origin_bar()))}
            <div class="editor" style:visibility=visibility node_ref=parent></div>
        </section>
    }
}
