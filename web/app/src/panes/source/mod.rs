//! The source pane: CodeMirror, and the effects that keep it in step with the explorer.

mod assist;
mod editor;
mod handle;
mod host;
mod problem;
mod range;
mod view_menu;

use leptos::{html, prelude::*};

use self::{editor::Editor, host::Host, problem::Problem, view_menu::ViewMenu};
pub use self::{
    handle::EditorHandle,
    range::{Range, to_js},
};
use crate::{
    layout::Pane,
    model::uses::Relation,
    problems::Problems,
    session::Session,
    state::{Explorer, Focus},
};

#[component]
pub fn SourcePane() -> impl IntoView {
    let (explorer, session) = (expect_context::<Explorer>(), expect_context::<Session>());
    let (handle, problems) = (expect_context::<EditorHandle>(), expect_context::<Problems>());
    let parent = NodeRef::<html::Div>::new();
    parent.on_load(move |parent| {
        handle.editor.set(Some(Editor::new(&parent, Host::new(session), session.setting.is_read_only)))
    });

    let range = move |focus: Memo<Focus>| {
        to_js(&focus.with(|focus| Vec::from_iter(focus.node().map(|_| handle.range(focus.span)))))
    };
    handle.keep(move |editor| {
        let group = explorer.hovered_group.read();
        editor.show_linked(if group.is_empty() { range(explorer.hovered) } else { handle.ranges(&group) });
    });
    handle.keep(move |editor| {
        // Like the checker, this waits for a pause in the typing.
        if problems.is_current.get() {
            // Hiding also draws the readable names again, so it must follow the demangler.
            explorer
                .knowledge
                .with_value(|knowledge| knowledge.demangles.get().then(|| knowledge.demangler()));
            let (hidden, document) = (explorer.hidden.read(), explorer.document.read_untracked());
            let spans = if hidden.is_empty() { Vec::new() } else { document.noise(&hidden) };
            editor.hide(
                spans
                    .into_iter()
                    .map(|span| handle.range(span))
                    .flat_map(|Range { from, to }| [from, to])
                    .collect(),
            );
        }
    });
    handle.keep(move |editor| editor.show_selected(range(explorer.selected)));
    handle.keep(move |editor| {
        let uses = explorer.uses.read();
        let ranges = |relation| {
            to_js(
                &uses
                    .all
                    .iter()
                    .filter(|found| found.relation == relation)
                    .map(|found| handle.range(found.span))
                    .collect::<Vec<_>>(),
            )
        };
        editor.show_uses(ranges(Relation::Read), ranges(Relation::Written));
    });
    handle.keep(move |editor| editor.show_current(handle.ranges(explorer.running.current.read().as_slice())));
    handle.keep(move |editor| {
        let (anchors, document) = (explorer.running.breakpoints.read(), explorer.document.read_untracked());
        editor.show_breakpoints(
            anchors
                .iter()
                .filter_map(|anchor| Some(handle.range(anchor.resolve(&document)?.span()).from))
                .collect(),
        );
    });
    handle.keep(move |editor| editor.show_traced(handle.ranges(&explorer.traced.read())));
    handle.keep(move |editor| {
        explorer.layout.front.track();
        let selected = explorer.selected.get_untracked();
        if explorer.selected_in.get().is_some_and(|pane| pane != Pane::Source) && selected.node().is_some() {
            editor.reveal(handle.range(selected.span).from);
        }
    });
    handle.keep(move |editor| {
        let (list, document) = (problems.list.read(), explorer.document.read_untracked());
        editor.show_problems(to_js(
            &list.iter().map(|diagnostic| Problem::of(&document, diagnostic)).collect::<Vec<_>>(),
        ));
    });

    view! {
        <section class="pane source" aria-label="Source">
            <div class="pane-bar">
                <h2>"Source"</h2>
                <span class="file-name">{session.name}</span>
                <ViewMenu />
            </div>
            <div class="editor" node_ref=parent></div>
        </section>
    }
}
