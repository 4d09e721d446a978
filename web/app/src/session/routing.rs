//! Sending each opened or dropped file where it belongs.

use std::pin::Pin;

use gloo::timers::future::TimeoutFuture;
use leptos::{prelude::*, task::spawn_local};
use ptxplore_core::{Document, sim::Array};
use ptxplore_web::{
    file_kind::{self, FileKind},
    workspace::{BinaryFile, File, Log, Setup},
};

use super::{
    Session,
    opening::{Origin, Request},
    reading::read_file,
};
use crate::{layout::View, lazy::lazy, model::lines::source_names};

/// How often files that wait for their turn look whether it has come.
const WAITING_MS: u32 = 20;

/// Every save of a draft copies its arrays. The allowance is for a header.
const MAX_ARRAY_BYTES: u64 = (64 << 20) + 4096;

type Router = fn(Session, Vec<gloo::file::File>, Target, Request) -> Pin<Box<dyn Future<Output = ()>>>;

lazy!(tools, router: Router = |session, files, target, request| Box::pin(session.route(files, target, request)));

/// What a file of PTX is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Source,
    Compare,
}

/// Some files that were given together.
#[derive(Default)]
struct Batch {
    ptx: Option<(String, Document)>,
    /// With the purpose of each, or why it seems to have none.
    rest: Vec<(File, Result<FileKind, String>)>,
    arrays: Vec<BinaryFile>,
    messages: Vec<String>,
}

impl Batch {
    async fn read(files: &[gloo::file::File], request: Request) -> Option<Self> {
        let mut batch = Self::default();
        for file in files {
            let name = file.name();
            if file_kind::is_array(&name) {
                match read_array(file).await {
                    Ok(bytes) => batch.arrays.push(BinaryFile::new(name, bytes)),
                    Err(reason) => batch.refuse(&name, &reason),
                }
                continue;
            }
            let text = match read_file(file).await {
                Ok(text) => text,
                Err(reason) => {
                    batch.refuse(&name, &reason);
                    continue;
                }
            };
            if let Some(purpose) = file_kind::by_name(&name, &text) {
                batch.rest.push((File { name, text: text.into() }, purpose));
                continue;
            }
            let document = request.parse(text).await?;
            match file_kind::by_contents(&document) {
                Ok(FileKind::Ptx) if batch.ptx.is_none() => batch.ptx = Some((name, document)),
                purpose => batch.rest.push((File { name, text: document.text().into() }, purpose)),
            }
        }
        request.is_wanted().then_some(batch)
    }

    fn refuse(&mut self, name: &str, reason: &str) {
        self.messages.push(format!("Could not open {name}: {reason}."));
    }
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

impl Session {
    /// Opens the PTX among some files, and gives it the others.
    pub fn open_files(self, files: web_sys::FileList, target: Target) {
        let files = gloo::file::FileList::from(files).to_vec();
        self.progress.set(Some(0.0));
        spawn_local(async move {
            // Files that follow a long text are meant for it, so they wait for it.
            while std::mem::replace(&mut *self.is_routing.write_value(), true) {
                TimeoutFuture::new(WAITING_MS).await;
            }
            let request = self.new_request();
            if let Some(route) = self.explorer.downloads.fetch_or_report(router()).await {
                route(self, files, target, request).await;
            }
            request.end();
            self.is_routing.set_value(false);
        });
    }

    async fn route(self, files: Vec<gloo::file::File>, target: Target, request: Request) {
        let Some(mut batch) = Batch::read(&files, request).await else { return };
        let (mut other, mut is_opened) = (None, false);
        match batch.ptx.take() {
            Some((name, document)) if target == Target::Source => {
                let extras = (Setup { name: Some(name), ..Setup::default() }, Default::default());
                is_opened = self.show(request, document, extras, Origin::File).await;
                if !is_opened {
                    return;
                }
            }
            Some((name, document)) => other = Some(File { name, text: document.text().into() }),
            None => {}
        }
        // Undoing the opening brings back all that the other files replace, too.
        let undo = self.undo.get_untracked().filter(|_| is_opened);
        self.undoably(|| self.attach(&mut batch, other, is_opened));
        if undo.is_some() {
            self.undo.set(undo);
        }
        self.explorer.notice.set(Some(batch.messages.join(" ")).filter(|text| !text.is_empty()));
    }

    /// Gives a message if anything was replaced.
    fn attach(self, batch: &mut Batch, other: Option<File>, is_with_ptx: bool) -> Option<String> {
        let (named, mut replaced) = (source_names(&self.explorer.document.read_untracked()), Vec::new());
        if let Some(file) = other {
            let old = self.change_attachments(|attachments| attachments.other.replace(file.clone()));
            replaced.extend(old.filter(|old| *old != file).map(|old| old.name));
        }
        for (file, purpose) in std::mem::take(&mut batch.rest) {
            let (name, is_named) = (file.name.clone(), named.contains(&file.name));
            let (view, what, replaces) =
                match purpose.or_else(|why| is_named.then_some(FileKind::Source).ok_or(why)) {
                    Ok(FileKind::Source) => {
                        batch.messages.extend((!is_named).then(|| unused_source(&name, named.is_empty())));
                        let replaces = self.change_attachments(|attachments| attachments.set_source(file));
                        (is_named.then_some(View::Lines), name, replaces)
                    }
                    Ok(FileKind::Launch) => {
                        let replaces = self.change_setup(|setup| setup.set_launch(file.text.to_string()));
                        self.explorer.running.given_launch.set(Some(file.text.to_string()));
                        (Some(View::Run), "the launch".into(), replaces)
                    }
                    Ok(FileKind::Log) => {
                        let log = Log { text: file.text, is_of_earlier_build: false };
                        let old = self.change_attachments(|attachments| attachments.log.replace(log));
                        (Some(View::Summary), "the log".into(), old.is_some())
                    }
                    Ok(FileKind::Ptx) => {
                        batch.refuse(&name, "one file of PTX opens at a time, and Compare takes another");
                        continue;
                    }
                    Err(reason) => {
                        batch.refuse(&name, &reason);
                        continue;
                    }
                };
            replaced.extend(replaces.then_some(what));
            // A launch that does not fit must be seen not to.
            if let Some(view) = view.filter(|&view| !is_with_ptx || view == View::Run) {
                self.explorer.layout.show(view);
            }
        }
        for file in std::mem::take(&mut batch.arrays) {
            let name = file.name.clone();
            replaced.extend(
                self.change_attachments(|attachments| attachments.set_array(file)).then(|| name.clone()),
            );
            if !self.explorer.setup.read_untracked().launches.iter().any(|json| json.contains(&name)) {
                batch.messages.push(format!(
                    "Attached {name}. Choose it in the launch, as a buffer's contents or as what is expected."
                ));
            }
            self.explorer.layout.show(View::Run);
        }
        (!replaced.is_empty()).then(|| format!("Replaced {}.", replaced.join(", ")))
    }
}

fn unused_source(name: &str, has_no_lines: bool) -> String {
    let why = if has_no_lines { "has no line information" } else { "does not name it" };
    format!(
        "Attached {name} as a source, but the open PTX {why}. To see its code, compile it with `nvcc -ptx -lineinfo` and open the result."
    )
}
