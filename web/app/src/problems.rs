//! Keeping the diagnostics up to date with the text.

use gloo::timers::future::TimeoutFuture;
use leptos::{prelude::*, task::spawn_local};
use ptxplore_core::{Analysis, Diagnostic, Severity, Task};

use crate::{
    intake::complaints,
    jobs::{Job, SLICE_MS},
    lazy::lazy,
    state::Explorer,
};

/// Half-typed words are not worth an underline.
const TYPING_PAUSE_MS: u32 = 150;

lazy!(explain, checker: fn(&Analysis) -> Task<'_, Vec<Diagnostic>> = Analysis::diagnostics);

#[derive(Clone, Copy)]
pub struct Problems {
    pub list: RwSignal<Vec<Diagnostic>>,
    /// False from an edit until the list has caught up. Its spans are of no use meanwhile.
    pub is_current: RwSignal<bool>,
    /// True from an edit until a pause.
    pub is_typing: RwSignal<bool>,
}

impl Problems {
    pub fn watch(explorer: Explorer) -> Self {
        let problems = Self {
            list: RwSignal::default(),
            is_current: RwSignal::new(true),
            is_typing: RwSignal::default(),
        };
        let (revision, job) = (StoredValue::new(0u32), StoredValue::new(None::<Job<()>>));
        Effect::new(move || {
            explorer.opened.track();
            problems.list.set(Vec::new());
        });
        let log = Memo::new(move |_| explorer.attachments.read().log.clone());
        Effect::new(move || {
            let log = log.get();
            explorer.document.track();
            explorer.downloads.retry.track();
            problems.is_current.set(false);
            problems.is_typing.set(true);
            *revision.write_value() += 1;
            let started = revision.get_value();
            let is_wanted = move || revision.try_get_value() == Some(started);
            spawn_local(async move {
                let pause = TimeoutFuture::new(TYPING_PAUSE_MS);
                let checker = explorer.downloads.fetch_or_report(checker()).await;
                let complaints = match log {
                    Some(log) => {
                        explorer.downloads.fetch_or_report(complaints()).await.map(|read| (read, log))
                    }
                    None => None,
                };
                pause.await;
                if !is_wanted() {
                    return;
                }
                problems.is_typing.set(false);
                job.set_value(checker.map(|check| {
                    explorer.jobs.start("Checking", SLICE_MS, async move |document, slices| {
                        let mut list = slices.run(check(document)).await;
                        for complaint in complaints.iter().flat_map(|(read, log)| read(log, document)) {
                            list.insert(
                                list.partition_point(|it| it.span.start <= complaint.span.start),
                                complaint,
                            );
                        }
                        problems.list.set(list);
                        problems.is_current.set(true);
                    })
                }));
            });
        });
        problems
    }

    pub fn count(self, severity: Severity) -> usize {
        self.list.read().iter().filter(|diagnostic| diagnostic.severity == severity).count()
    }
}
