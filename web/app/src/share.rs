//! The Share menu.

use leptos::{html, prelude::*, task::spawn_local};
use ptxplore_web::link::{MAX_UNPACKED_BYTES, TooLarge};
use ptxplore_web::words::grouped;

use crate::{
    clipboard,
    files::download_text,
    lazy::lazy,
    session::Session,
    widgets::{lazy::lazy_view, popup::Popup},
};

/// Some chat and mail programs cut an address that is longer.
const LONGEST_SAFE_LINK: usize = 2000;

/// A link that opens the text in the explorer's own page.
fn link(session: Session) -> Result<String, TooLarge> {
    if session.explorer.document.read_untracked().text().len() > MAX_UNPACKED_BYTES {
        return Err(TooLarge);
    }
    Ok(session.config.url(&format!("#{}", session.shared().to_fragment()?)))
}

lazy!(export, offer_maker: fn() -> AnyView = offer);
lazy!(export, link_maker: fn(Session) -> Result<String, TooLarge> = link);

#[component]
pub fn ShareMenu() -> impl IntoView {
    view! { <Popup label="Share"><div class="share">{lazy_view(offer_maker())}</div></Popup> }
}

fn offer() -> AnyView {
    let session = expect_context::<Session>();
    match link(session) {
        Ok(link) => view! { <LinkOffer link /> }.into_any(),
        Err(error) => view! {
            <p role="alert">{error.to_string()} " Download it and send the file, or cut it down to one kernel."</p>
            <button class="action" data-closes on:click=move |_| download_text(session)>"Download"</button>
        }
        .into_any(),
    }
}

#[component]
fn LinkOffer(link: String) -> impl IntoView {
    let (field, outcome) = (NodeRef::<html::Input>::new(), RwSignal::new(""));
    let copy = move || {
        let Some(field) = field.get_untracked() else { return };
        field.select();
        let copied = clipboard::copy(&field.value());
        spawn_local(async move {
            let is_copied = copied.await;
            outcome.try_set(if is_copied { "Copied. " } else { "Copy the selected link. " });
        });
    };
    field.on_load(move |_| copy());
    let warning = (link.len() > LONGEST_SAFE_LINK)
        .then(|| format!(" It has {} characters, which some chat programs cut short.", grouped(link.len())));
    view! {
        <input type="url" readonly aria-label="Share link" value=link node_ref=field />
        <button class="action" on:click=move |_| copy()>"Copy"</button>
        <p><strong role="status">{outcome}</strong> "The text is inside the link, so no server sees it." {warning}</p>
    }
}

/// Takes an embedded explorer's text to the whole page.
#[component]
pub fn OpenInPage() -> impl IntoView {
    let session = expect_context::<Session>();
    let open = move |link: Result<String, TooLarge>| match link {
        Ok(link) => drop(window().open_with_url_and_target_and_features(&link, "_blank", "noopener")),
        Err(error) => {
            session.explorer.notice.set(Some(format!("{error} It was downloaded instead.")));
            download_text(session);
        }
    };
    let on_click =
        move |_| session.explorer.downloads.once_arrived(link_maker(), move |link| open(link(session)));
    view! { <button class="open-in-page" on:click=on_click>"Open in PTX Explorer ↗"</button> }
}
