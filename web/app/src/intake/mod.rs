//! Opening what is not plain PTX. All of it is downloaded on first use.

mod library;
mod modules;
mod original;

use std::{pin::Pin, rc::Rc};

use leptos::{html, prelude::*};
use ptxplore_core::{Diagnostic, Document, Span};
use ptxplore_web::{found::Findings, workspace::Log};

pub use self::library::Library;
use crate::{
    editor::adopt_rules,
    lazy::lazy,
    session::{Request, Session},
};

const RULES: &str = include_str!("../../../../public/styles/intake.css");

/// What draws a dialog.
pub type Dialog = Rc<dyn Fn() -> AnyView>;

type Opening = Pin<Box<dyn Future<Output = Option<Result<Rc<dyn Library>, String>>>>>;

lazy!(intake, pub unwrapper: fn(&str, &Document) -> Option<(String, Findings)> = Findings::unwrap);
lazy!(intake, pub paste_unwrapper: fn(Session, u32) = unwrap_paste);
lazy!(intake, pub complaints: fn(&Log, &Document) -> Vec<Diagnostic> = Log::diagnostics);
lazy!(intake, pub origin_bar: fn() -> AnyView = || view! { <original::OriginBar /> }.into_any());
lazy!(binary, pub binary_opener: fn(gloo::file::File, Request) -> Opening = |file, request| Box::pin(library::open(file, request)));

/// Puts the PTX of a text that was just pasted in its place, unless there have been more `edits`.
fn unwrap_paste(session: Session, edits: u32) {
    let explorer = session.explorer;
    session.editor.catch_up();
    let document = explorer.document.get_untracked();
    let found =
        (explorer.edits.get_untracked() == edits).then(|| Findings::unwrap("the pasted text", &document));
    let Some((text, findings)) = found.flatten() else { return };
    let whole = Span::new(0, document.text().len() as u32);
    drop(document);
    session.editor.replace(whole, &text);
    session.take_findings(findings);
    explorer.select_first_instruction();
}

/// A modal dialog, which is gone once it closes.
#[component]
fn Modal(label: String, dialog: NodeRef<html::Dialog>, children: Children) -> impl IntoView {
    let session = expect_context::<Session>();
    dialog.on_load(|dialog| {
        request_animation_frame(move || {
            adopt_rules(&dialog, RULES);
            _ = dialog.show_modal();
        });
    });
    let close = move || dialog.get_untracked().into_iter().for_each(|dialog| dialog.close());
    view! {
        <dialog
            class="modal"
            aria-label=label.clone()
            node_ref=dialog
            on:close=move |_| session.dialog.set(None)
            on:keydown=|event| event.stop_propagation()
            on:click=move |event| _ = (event.target() == event.current_target()).then(close)
        >
            <div class="title"><h2>{label.clone()}</h2><button class="action" on:click=move |_| close()>"Close"</button></div>
            {children()}
        </dialog>
    }
}
