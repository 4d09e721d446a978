//! Sending each opened or dropped file where it belongs.

use std::{collections::HashSet, pin::Pin, rc::Rc};

use gloo::timers::future::TimeoutFuture;
use leptos::{prelude::*, task::spawn_local};
use ptxplore_core::summary::Assembled;
use ptxplore_web::{
    file_kind::FileKind,
    found::{Findings, Reports},
    workspace::{Compared, File, Log, Setup},
};

use super::{
    Found, Session,
    batch::Batch,
    opening::{Origin, Request},
};
use crate::{intake::Library, layout::View, lazy::lazy, model::lines::source_names, state::definitions};

/// How often files that wait for their turn look whether it has come.
const WAITING_MS: u32 = 20;

type Router =
    fn(Session, Vec<gloo::file::File>, Target, Request) -> Pin<Box<dyn Future<Output = Option<()>>>>;

lazy!(tools, router: Router = |session, files, target, request| Box::pin(session.route(files, target, request)));

/// What some files are given for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Source,
    Compare,
    /// As for the source, but a binary with the open text's kernels gives only its figures.
    Cost,
}

impl Session {
    /// Opens the PTX among some files, and gives it the others.
    pub fn open_files(self, files: Vec<gloo::file::File>, target: Target) {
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

    async fn route(self, files: Vec<gloo::file::File>, target: Target, request: Request) -> Option<()> {
        let mut batch = Batch::read(self, &files, target, request).await?;
        let (mut has_ptx, mut is_opened, mut figures) = (batch.ptx.is_some(), false, Vec::new());
        if let Some(found) = batch.ptx.take() {
            is_opened = self.take(found, target, request).await?;
        }
        for library in std::mem::take(&mut batch.binaries) {
            let modules = library.modules();
            if has_ptx || modules.is_err() || target == Target::Cost {
                let fitting = library.figures(request).await?.map(|all| self.fitting(all, target));
                match fitting {
                    Ok(fitting) if !fitting.is_empty() => {
                        figures.extend(fitting);
                        continue;
                    }
                    Ok(_) if has_ptx || modules.is_err() => {
                        let reason = modules
                            .err()
                            .unwrap_or("it has no machine code for the PTX that came with it".into());
                        batch.refuse(library.name(), &reason);
                        continue;
                    }
                    Ok(_) => {}
                    Err(reason) => {
                        batch.refuse(library.name(), &reason);
                        continue;
                    }
                }
            }
            has_ptx = true;
            match self.open_library(&library, target, request).await? {
                Ok(opened) => is_opened = opened,
                Err(reason) => batch.refuse(library.name(), &reason),
            }
        }
        // Undoing the opening brings back all that the other files replace, too.
        let undo = self.undo.get_untracked().filter(|_| has_ptx);
        self.undoably(|| self.attach(&mut batch, Log::of_figures(&figures), target, is_opened));
        if undo.is_some() {
            self.undo.set(undo);
        }
        self.explorer.notice.set(Some(batch.messages.join(" ")).filter(|text| !text.is_empty()));
        Some(())
    }

    /// Takes a binary's only module, or offers them all. It tells whether the text was replaced.
    async fn open_library(
        self,
        library: &Rc<dyn Library>,
        target: Target,
        request: Request,
    ) -> Option<Result<bool, String>> {
        if library.modules() == Ok(1) {
            return match library.unpack(None, request).await? {
                Ok(found) => self.take(found, target, request).await.map(Ok),
                Err(reason) => Some(Err(reason)),
            };
        }
        self.library.set(Some((library.name().into(), library.dialog(Target::Source))));
        self.dialog.set(Some(library.dialog(target)));
        Some(Ok(false))
    }

    /// The figures of the functions that the open text has, or in Compare the other build.
    fn fitting(self, mut figures: Vec<Assembled>, target: Target) -> Vec<Assembled> {
        let (document, attachments) =
            (self.explorer.document.read_untracked(), self.explorer.attachments.read_untracked());
        let other = attachments.other.as_ref().filter(|_| target == Target::Compare);
        let names: HashSet<_> = match other {
            Some(other) => {
                other.text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_' && it != '$').collect()
            }
            None => definitions(&document).map(|function| function.name()).collect(),
        };
        figures.retain(|function| names.contains(&*function.name));
        figures
    }

    /// Opens some PTX, or compares with it. It tells whether it opened it, and `None` if the user or a later request forbade that.
    pub async fn take(
        self,
        Found { name, document, findings }: Found,
        target: Target,
        request: Request,
    ) -> Option<bool> {
        if target == Target::Compare && findings.older.is_none() {
            let (file, log) = (File { name, text: document.text().into() }, findings.reports.log);
            self.undoably(|| {
                self.change_attachments(|attachments| {
                    let old = attachments.other.replace(file.clone());
                    let is_rebuilt = old.as_ref().is_some_and(|old| old.name == file.name);
                    let kept = Some(std::mem::take(&mut attachments.compared)).filter(|_| is_rebuilt);
                    attachments.compared = Compared { log, ..kept.unwrap_or_default() };
                    old.filter(|old| *old != file).map(|old| format!("Replaced {}.", old.name))
                })
            });
            return Some(false);
        }
        let extras = (Setup { name: Some(name), ..Setup::default() }, Default::default());
        self.show(request, document, extras, Origin::File).await.then_some(())?;
        if findings.original.is_some() {
            self.explorer.select_first_instruction();
        }
        let undo = self.undo.get_untracked();
        self.take_findings(findings);
        self.undo.set(undo);
        Some(true)
    }

    /// Attaches what came with the open text. A diff opens in Compare.
    pub fn take_findings(self, findings: Findings) {
        if findings.older.is_some() {
            self.explorer.layout.is_comparing.set(true);
        }
        if findings != Findings::default() {
            self.change_attachments(|attachments| findings.attach(attachments));
        }
    }

    /// Tells whether anything was replaced, and the view that shows it.
    fn attach_reports(self, mut reports: Reports, target: Target) -> (Option<View>, bool) {
        if target == Target::Compare
            && self.explorer.attachments.read_untracked().other.is_some()
            && reports.log.is_some()
        {
            return (
                None,
                self.change_attachments(|all| {
                    std::mem::replace(&mut all.compared.log, reports.log).is_some()
                }),
            );
        }
        reports.log = reports.log.map(|log| log.quoting(&self.explorer.document.read_untracked(), 0));
        let has_figures = reports.log.as_ref().is_some_and(|log| !Assembled::read(&log.text).is_empty());
        let view = if has_figures || reports.listing.is_some() { View::Cost } else { View::Problems };
        (Some(view), self.change_attachments(|attachments| reports.attach(attachments)))
    }

    /// Gives a message if anything was replaced.
    fn attach(
        self,
        batch: &mut Batch,
        figures: Option<Log>,
        target: Target,
        is_with_ptx: bool,
    ) -> Option<String> {
        let (named, mut replaced) = (source_names(&self.explorer.document.read_untracked()), Vec::new());
        let figures = figures.map(|log| (File { name: String::new(), text: log.text }, Ok(FileKind::Log)));
        for (file, purpose) in figures.into_iter().chain(std::mem::take(&mut batch.rest)) {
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
                        let (view, replaces) = self.attach_reports(Reports::read(&file.text), target);
                        (view, "the log".into(), replaces)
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
