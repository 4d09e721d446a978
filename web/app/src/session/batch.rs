//! Reading some files that were given together, and telling what each is.

use std::rc::Rc;

use leptos::prelude::*;
use ptxplore_core::{Document, intake::binary::Binary, sim::Array};
use ptxplore_web::{
    file_kind::{self, FileKind},
    found::Findings,
    workspace::{BinaryFile, File},
};

use super::{Request, Session, Target, reading::read_file};
use crate::{
    intake::{Library, binary_opener, unwrapper},
    model::lines::source_names,
    state::definitions,
};

/// Every save of a draft copies its arrays. The allowance is for a header.
const MAX_ARRAY_BYTES: u64 = (64 << 20) + 4096;

/// A larger binary takes the place of the last library in memory.
const MOST_BYTES_BESIDE_A_LIBRARY: u64 = 16 << 20;

/// Some PTX to open.
pub struct Found {
    pub name: String,
    pub document: Document,
    pub findings: Findings,
}

#[derive(Default)]
pub(super) struct Batch {
    pub ptx: Option<Found>,
    /// With the purpose of each, or why it seems to have none.
    pub rest: Vec<(File, Result<FileKind, String>)>,
    pub binaries: Vec<Rc<dyn Library>>,
    pub arrays: Vec<BinaryFile>,
    pub messages: Vec<String>,
}

impl Batch {
    /// `None` once the request is no longer wanted, or if a part of the explorer is missing.
    pub async fn read(
        session: Session,
        files: &[gloo::file::File],
        target: Target,
        request: Request,
    ) -> Option<Self> {
        let mut batch = Self::default();
        for file in files {
            let name = file.name();
            let head = gloo::file::futures::read_as_bytes(&file.slice(0, Binary::HEAD_BYTES as u64)).await;
            let outcome = if file_kind::is_array(&name) {
                read_array(file).await.map(|bytes| batch.arrays.push(BinaryFile::new(name.clone(), bytes)))
            } else if head.is_ok_and(|head| Binary::recognizes(&head)) {
                if file.size() > MOST_BYTES_BESIDE_A_LIBRARY {
                    session.library.set(None);
                }
                let open = session.explorer.downloads.fetch_or_report(binary_opener()).await?;
                open(file.clone(), request).await?.map(|library| batch.binaries.push(library))
            } else {
                match read_file(file).await {
                    Ok(text) => Ok(batch.add_text(name.clone(), text, session, request).await?),
                    Err(reason) => Err(reason),
                }
            };
            outcome.unwrap_or_else(|reason| batch.refuse(&name, &reason));
        }
        if batch.ptx.is_none() && batch.binaries.is_empty() {
            batch.search_rest(session, target, request).await?;
        }
        request.is_wanted().then_some(batch)
    }

    async fn add_text(
        &mut self,
        name: String,
        text: String,
        session: Session,
        request: Request,
    ) -> Option<()> {
        if let Some(purpose) = file_kind::by_name(&name, &text) {
            self.rest.push((File { name, text: text.into() }, purpose));
            return Some(());
        }
        let found = find(name, text, session, request).await?;
        match file_kind::by_contents(&found.document) {
            Ok(FileKind::Ptx) if self.ptx.is_none() => self.ptx = Some(found),
            purpose => {
                self.rest.push((File { name: found.name, text: found.document.text().into() }, purpose))
            }
        }
        Some(())
    }

    /// With no other PTX, that in a source or in JSON is opened. The source of the open text stays its source.
    async fn search_rest(&mut self, session: Session, target: Target, request: Request) -> Option<()> {
        for index in 0..self.rest.len() {
            let File { name, text } = self.rest[index].0.clone();
            let may_have_ptx = match file_kind::by_name(&name, &text) {
                Some(Ok(FileKind::Source)) => {
                    target == Target::Compare || !is_source_of_open_text(session, &name, &text)
                }
                purpose => purpose.is_some_and(|purpose| purpose.is_err()),
            };
            if may_have_ptx {
                let found = find(name, text.to_string(), session, request).await?;
                if found.findings.original.is_some() {
                    drop(self.rest.remove(index));
                    self.ptx = Some(found);
                    break;
                }
            }
        }
        Some(())
    }

    pub fn refuse(&mut self, name: &str, reason: &str) {
        self.messages.push(format!("Could not open {name}: {reason}."));
    }
}

/// The PTX inside a text, or else the text as it is.
async fn find(name: String, text: String, session: Session, request: Request) -> Option<Found> {
    let document = request.parse(text).await?;
    if document.may_be_wrapped()
        && let Some((text, findings)) =
            session.explorer.downloads.fetch_or_report(unwrapper()).await?(&name, &document)
    {
        drop(document);
        return Some(Found { name, document: request.parse(text).await?, findings });
    }
    Some(Found { name, findings: Findings::of_dump(&document), document })
}

fn is_source_of_open_text(session: Session, name: &str, text: &str) -> bool {
    let (document, attachments) =
        (session.explorer.document.read_untracked(), session.explorer.attachments.read_untracked());
    // Then the open text was found in this file, which has been changed since.
    let is_its_original = attachments.original.as_ref().is_some_and(|original| original.name == name);
    let defines = |kernel| definitions(&document).any(|function| function.name().contains(kernel));
    !is_its_original
        && session.record.read_value().is_kept()
        && (source_names(&document).iter().any(|named| named == name)
            || file_kind::kernel_names(text).any(defines))
}

async fn read_array(file: &gloo::file::File) -> Result<Vec<u8>, String> {
    if file.size() > MAX_ARRAY_BYTES {
        return Err(format!(
            "the page keeps arrays of up to {} MiB, and `ptxplore run` takes larger ones",
            MAX_ARRAY_BYTES >> 20
        ));
    }
    let bytes = gloo::file::futures::read_as_bytes(file).await.map_err(|error| error.to_string())?;
    Array::from_npy(&bytes).map(|_| bytes).map_err(|error| error.message)
}
