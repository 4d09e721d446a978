//! The frame of the explorer.

use leptos::{
    ev::{DragEvent, KeyboardEvent, keydown},
    html,
    prelude::*,
    task::spawn_local,
};

use crate::{
    arrangement::{Arrangement, PaneTabs, columns},
    config::HostEvent,
    layout::{Purpose, View},
    lazy::{Unavailable, lazy},
    panes::status::StatusLine,
    problems::Problems,
    running::Command,
    session::{Session, Target},
    state::Explorer,
    toolbar::Toolbar,
    widgets::{prose::prose, resize::on_resize, retry::RetryButtons},
};

/// With fewer pixels than this for each, panes become tabs.
const NARROWEST_COLUMN: usize = 300;

lazy!(tools, tools: () = ());

#[component]
pub fn App(session: Session) -> impl IntoView {
    let (explorer, config) = (session.explorer, session.config);
    let theme = RwSignal::new(session.store.read_value().theme());
    provide_context(explorer);
    provide_context(session);
    provide_context(config);
    provide_context(Problems::watch(explorer));
    provide_context(session.editor);
    Effect::watch(
        move || explorer.selected.track(),
        move |_, _, _| config.announce(HostEvent::Select),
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
        if let Some(is_redo) = history_key(&event) {
            event.prevent_default();
            return session.editor.step_history(is_redo);
        }
        let (layout, running) = (explorer.layout, explorer.running);
        let has_command_key = event.ctrl_key() || event.meta_key();
        // With Option, a Mac types signs such as `#`, which must still be typed.
        let purpose = (1..)
            .zip(Purpose::ALL)
            .find(|(number, _)| event.key() == number.to_string() && event.alt_key() && !has_command_key);
        let asks_for_palette = has_command_key && event.key() == "k";
        if config.is_page && (asks_for_palette || purpose.is_some()) {
            event.prevent_default();
            return purpose
                .map_or_else(|| layout.has_palette.set(true), |(_, purpose)| layout.arrange(purpose));
        }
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

    if config.is_page {
        // Before the first click, and when the focused element has gone, keys go to the body.
        let listener = window_event_listener(keydown, move |event| {
            if document().body().is_some_and(|body| event.target() == Some(body.into())) {
                on_key(event);
            }
        });
        on_cleanup(move || listener.remove());
    }

    // At the first sign of a user, so that it is there before the first click. A failure is reported on use.
    let has_prefetched = StoredValue::new(false);
    let prefetch = move || {
        if !std::mem::replace(&mut *has_prefetched.write_value(), true) {
            spawn_local(async { _ = tools().arrival.await });
            explorer.queries.read_value().values.fetch();
        }
    };

    let is_dropping = RwSignal::new(false);
    let on_drag_over = move |event: DragEvent| {
        prefetch();
        if config.is_page
            && event.data_transfer().is_some_and(|data| data.types().includes(&"Files".into(), 0))
        {
            event.prevent_default();
            is_dropping.set(true);
        }
    };
    let on_drop = move |event: DragEvent| {
        is_dropping.set(false);
        let files = event.data_transfer().and_then(|data| data.files());
        if let Some(files) = files.filter(|files| config.is_page && files.length() > 0) {
            event.prevent_default();
            let target = match explorer.layout.is_comparing.get() {
                true => Target::Compare,
                false if explorer.layout.is_chosen(View::Cost) => Target::Cost,
                false => Target::Source,
            };
            session.open_files(gloo::file::FileList::from(files).to_vec(), target);
        }
    };

    view! {
        <div
            class="explorer"
            class:embedded=!config.is_page
            class:runnable=explorer.layout.offers(View::Run)
            class:narrow=is_narrow
            data-dropping=move || is_dropping.get().then(|| match explorer.layout.is_comparing.get() {
                true => "Drop a build to compare with",
                false => "Drop PTX, a log or a binary that holds it, or what goes with it",
            })
            data-theme=theme
            tabindex="-1"
            node_ref=frame
            on:keydown=on_key
            on:pointermove=move |_| prefetch()
            on:focusin=move |_| prefetch()
            on:dragover=on_drag_over
            on:dragleave=move |_| is_dropping.set(false)
            on:drop=on_drop
        >
            {config.is_page.then(|| view! { <Toolbar theme /> })}
            <Notice />
            <PaneTabs />
            <Arrangement />
            <StatusLine />
            {move || session.dialog.get().map(|draw| draw())}
        </div>
    }
}

/// Whether a key asks to undo, or to redo, where there is no text of its own to act on.
fn history_key(event: &KeyboardEvent) -> Option<bool> {
    let has_own_text =
        event_target::<web_sys::Element>(event).matches("input:not([type=checkbox]), textarea, .cm-content");
    let is_command = (event.ctrl_key() || event.meta_key()) && !event.alt_key() && has_own_text == Ok(false);
    match event.key().as_str() {
        "z" | "Z" if is_command => Some(event.shift_key()),
        "y" if is_command && event.ctrl_key() => Some(true),
        _ => None,
    }
}

#[component]
fn Notice() -> impl IntoView {
    let Explorer { notice, downloads, .. } = expect_context::<Explorer>();
    let message = move || {
        notice.get().map(|text| {
            view! {
                <div class="notice" role="alert">
                    <span>{prose(&text)}</span>
                    <button on:click=move |_| notice.set(None)>"Dismiss"</button>
                </div>
            }
        })
    };
    let missing = move || {
        downloads.missing.get().map(|_| {
            view! {
                <div class="notice" role="alert">
                    <span>{Unavailable.to_string()}</span>
                    <RetryButtons />
                    <button on:click=move |_| downloads.missing.set(None)>"Dismiss"</button>
                </div>
            }
        })
    };
    (message, missing)
}
