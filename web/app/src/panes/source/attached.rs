//! The list of the files that go with the text.

use leptos::prelude::*;
use ptxplore_web::workspace::Attachments;

use crate::{
    lazy::lazy,
    session::Session,
    state::Explorer,
    widgets::{lazy::lazy_view, popup::Popup},
};

#[component]
pub fn AttachedMenu() -> impl IntoView {
    let attachments = expect_context::<Explorer>().attachments;
    let count = Memo::new(move |_| {
        attachments.with(|all| {
            all.files().count()
                + all.log.iter().chain(&all.listing).count()
                + all.original.iter().count()
                + all.arrays.len()
        })
    });
    let label = Signal::derive(move || format!("Files ({})", count.get()));
    view! { <div class="attached" hidden=move || count.get() == 0><Popup label>{lazy_view(attached_list())}</Popup></div> }
}

lazy!(tools, attached_list: fn() -> AnyView = list);

fn list() -> AnyView {
    let session = expect_context::<Session>();
    let attachments = session.explorer.attachments;
    let row = move |name: String, what: &'static str, remove: fn(&mut Attachments, &str)| {
        let (label, removed) = (format!("Remove {name}"), name.clone());
        let remove = move |_| {
            session.undoably(|| {
                session.change_attachments(|attachments| remove(attachments, &removed));
                Some(format!("Removed {removed}."))
            });
        };
        view! {
            <div class="entry-row">
                <span class="entry"><strong>{name}</strong><small>{what}</small></span>
                <button data-closes aria-label=label title="Remove" on:click=remove>"×"</button>
            </div>
        }
    };
    let rows = move || {
        let Attachments { sources, log, other, arrays, listing, original, .. } = attachments.get();
        let sources = sources.into_iter().map(|file| {
            row(file.name, "Source, shown in Lines", |all, name| all.sources.retain(|file| file.name != name))
        });
        let log =
            log.map(|_| row("the log of ptxas".into(), "Read in Cost and Problems", |all, _| all.log = None));
        let listing = listing.map(|_| row("the SASS".into(), "Shown in Cost", |all, _| all.listing = None));
        let original =
            original.map(|it| row(it.name, "What the text was taken from", |all, _| all.original = None));
        let other = other.map(|file| {
            row(file.name, "The other build, in Compare", |all, _| {
                (all.other, all.compared) = Default::default()
            })
        });
        let arrays = arrays.into_iter().map(|file| {
            row(file.name, "An array, for launches", |all, name| all.arrays.retain(|file| file.name != name))
        });
        sources.chain(original).chain(log).chain(listing).chain(other).chain(arrays).collect_view()
    };
    rows.into_any()
}
