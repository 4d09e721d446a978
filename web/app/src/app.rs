//! The frame of the explorer.

use gloo::events::{EventListener, EventListenerOptions};
use leptos::{
    ev::{DragEvent, Event, KeyboardEvent},
    html,
    prelude::*,
};

use crate::{
    layout::View,
    panes::{source::EditorHandle, status::StatusLine},
    problems::Problems,
    running::Command,
    session::Session,
    setting::Happening,
    state::Explorer,
    toolbar::Toolbar,
    widgets::resize::on_resize,
    workspace::{PaneTabs, Workspace, columns},
};

/// With fewer pixels than this for each, panes become tabs.
const NARROWEST_COLUMN: usize = 300;

#[component]
pub fn App(session: Session) -> impl IntoView {
    let (explorer, setting) = (session.explorer, session.setting);
    let theme = RwSignal::new(session.store.read_value().theme());
    provide_context(explorer);
    provide_context(session);
    provide_context(setting);
    provide_context(Problems::watch(explorer));
    let editor = EditorHandle::new(explorer);
    provide_context(editor);
    let save = move |_: &Event| {
        editor.catch_up();
        session.flush();
    };
    StoredValue::new_local([
        EventListener::new(&window(), "pagehide", save),
        EventListener::new_with_options(
            &window(),
            "beforeunload",
            EventListenerOptions::enable_prevent_default(),
            move |event| {
                save(event);
                if session.holds_unsaved_work() {
                    event.prevent_default();
                }
            },
        ),
        EventListener::new(&document(), "visibilitychange", save),
    ]);
    Effect::watch(
        move || explorer.selected.track(),
        move |_, _, _| setting.announce(Happening::Select),
        false,
    );

    let (frame, is_narrow) = (NodeRef::<html::Div>::new(), RwSignal::new(false));
    let least_width =
        Some(columns(explorer).len()).filter(|&count| count > 1).unwrap_or(0) * NARROWEST_COLUMN;
    on_resize(frame, move || {
        if let Some(frame) = frame.try_get_untracked().flatten() {
            is_narrow.set((frame.client_width() as usize) < least_width);
        }
    });

    let on_key = move |event: KeyboardEvent| {
        let (layout, running) = (explorer.layout, explorer.running);
        let is_in_use = running.is_started.get() || layout.is_chosen(View::Run);
        // A stray letter should not start a run.
        let command = Command::of_key(&event)
            .filter(|_| layout.offers(View::Run) && (is_in_use || event.key().len() > 1));
        if let Some(command) = command {
            event.prevent_default();
            if !is_in_use {
                layout.choose(View::Run);
            }
            running.commands.write().push(command);
        }
    };

    let is_dropping = RwSignal::new(false);
    let on_drag_over = move |event: DragEvent| {
        if setting.is_page
            && event.data_transfer().is_some_and(|data| data.types().includes(&"Files".into(), 0))
        {
            event.prevent_default();
            is_dropping.set(true);
        }
    };
    let on_drop = move |event: DragEvent| {
        is_dropping.set(false);
        let files = event.data_transfer().and_then(|data| data.files());
        if let Some(files) = files.filter(|files| setting.is_page && files.length() > 0) {
            event.prevent_default();
            session.open_files(files);
        }
    };

    view! {
        <div
            class="explorer"
            class:embedded=!setting.is_page
            class:runnable=explorer.layout.offers(View::Run)
            class:narrow=is_narrow
            class:dropping=is_dropping
            data-theme=theme
            tabindex="-1"
            node_ref=frame
            on:keydown=on_key
            on:dragover=on_drag_over
            on:dragleave=move |_| is_dropping.set(false)
            on:drop=on_drop
        >
            {setting.is_page.then(|| view! { <Toolbar theme /> })}
            <Notice />
            <PaneTabs />
            <Workspace />
            <StatusLine />
        </div>
    }
}

#[component]
fn Notice() -> impl IntoView {
    let notice = expect_context::<Explorer>().notice;
    move || {
        notice.get().map(|text| {
            view! {
                <div class="notice" role="alert">
                    <span>{text}</span>
                    <button on:click=move |_| notice.set(None)>"Dismiss"</button>
                </div>
            }
        })
    }
}
