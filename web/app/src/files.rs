//! Handing a file to the user.

use std::io::{self, BufWriter, Write};

use gloo::{file::ObjectUrl, timers::callback::Timeout};
use leptos::prelude::*;
use ptxplore_core::Document;
use wasm_bindgen::{JsCast, UnwrapThrowExt};
use web_sys::HtmlAnchorElement;

use crate::session::Session;

/// How long the browser gets to start a download before its data is let go.
const DOWNLOAD_GRACE_MS: u32 = 60_000;

/// Collects output outside the wasm memory, which never shrinks.
struct Chunks(js_sys::Array);

impl Write for Chunks {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.push(&js_sys::Uint8Array::from(bytes));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn download_text(session: Session) {
    download(session, "ptx", |out, document| out.write_all(document.text().as_bytes()));
}

/// Downloads what `write` makes of the document, named as the open text with another extension.
pub fn download(
    session: Session,
    extension: &str,
    write: impl FnOnce(&mut dyn Write, &Document) -> io::Result<()>,
) {
    let name = session.title.get_untracked();
    let name = format!("{}.{extension}", name.rsplit_once('.').map_or(name.as_str(), |(stem, _)| stem));
    let mut out = BufWriter::with_capacity(1 << 20, Chunks(js_sys::Array::new()));
    let blob = write(&mut out, &session.explorer.document.read_untracked())
        .and_then(|()| out.flush())
        .and_then(|()| {
            web_sys::Blob::new_with_u8_array_sequence(&out.get_ref().0)
                .map_err(|_| io::ErrorKind::OutOfMemory.into())
        });
    match blob.map(ObjectUrl::from) {
        Ok(url) => {
            let link: HtmlAnchorElement = document().create_element("a").unwrap_throw().unchecked_into();
            link.set_href(&url);
            link.set_download(&name);
            link.click();
            Timeout::new(DOWNLOAD_GRACE_MS, move || drop(url)).forget();
        }
        Err(error) => session.explorer.notice.set(Some(format!("Could not make {name}: {error}."))),
    }
}
