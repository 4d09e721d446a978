//! Keeping the diagnostics up to date with the text.

use gloo::timers::future::TimeoutFuture;
use leptos::{prelude::*, task::spawn_local};
use ptxplore_core::{Diagnostic, Document, Severity, check::Checking};

use crate::{later::later, state::Explorer};

/// Half-typed words are not worth an underline.
const TYPING_PAUSE_MS: u32 = 150;

/// About a frame's worth of checking.
const BYTES_PER_SLICE: usize = 400 << 10;

/// Checks one more slice, and gives the diagnostics after the last.
type Slices = Box<dyn FnMut(&Document) -> Option<Vec<Diagnostic>>>;

later!(explain, checker: fn() -> Slices = || {
    let mut checking = None;
    Box::new(move |document| {
        let has_more = checking.get_or_insert_with(|| Checking::new(document)).advance(document, BYTES_PER_SLICE);
        checking.take_if(|_| !has_more).map(|done| done.finish(document))
    })
});

#[derive(Clone, Copy)]
pub struct Problems {
    pub list: RwSignal<Vec<Diagnostic>>,
    /// False from an edit until the list has caught up. Its spans are of no use meanwhile.
    pub is_current: RwSignal<bool>,
}

impl Problems {
    pub fn watch(explorer: Explorer) -> Self {
        let problems = Self { list: RwSignal::default(), is_current: RwSignal::new(true) };
        let revision = StoredValue::new(0u32);
        Effect::new(move || {
            explorer.opened.track();
            problems.list.set(Vec::new());
        });
        Effect::new(move || {
            explorer.document.track();
            problems.is_current.set(false);
            *revision.write_value() += 1;
            let started = revision.get_value();
            spawn_local(async move {
                let (pause, checker) = (TimeoutFuture::new(TYPING_PAUSE_MS), checker().await);
                pause.await;
                let mut check_slice = match checker {
                    Ok(start) => start(),
                    Err(error) => return drop(explorer.notice.try_set(Some(error.to_string()))),
                };
                while revision.try_get_value() == Some(started) {
                    if let Some(list) = explorer.document.with_untracked(&mut check_slice) {
                        problems.list.set(list);
                        return problems.is_current.set(true);
                    }
                    TimeoutFuture::new(0).await;
                }
            });
        });
        problems
    }

    pub fn count(self, severity: Severity) -> usize {
        self.list.read().iter().filter(|diagnostic| diagnostic.severity == severity).count()
    }
}
