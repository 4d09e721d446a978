//! Answers of the core that are worth remembering.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
};

use leptos::{
    prelude::{Get, RwSignal, Set, Update},
    task::spawn_local,
};
use ptxplore_core::{
    Demangled, Document, demangle,
    flow::{Flow, SourceMap},
    isa::{Resolved, Resolver},
    looks_mangled,
    sim::Profile,
    summary::{Summarizer, Summary},
    syntax::{
        Node, NodeId, Token, TokenKind,
        ast::{Function, Instruction},
    },
};
use ptxplore_web::paint::Paint;

use super::labels::{Labeller, Labels};
use crate::{
    jobs::{AT_ONCE_MS, Job, Jobs},
    lazy::lazy,
};

/// A function of so many bytes takes a few milliseconds to analyse.
const LONGEST_ANALYSED_AT_ONCE: u32 = 100_000;

/// Past this many the cache starts again, so that typing names cannot grow it for ever.
const MOST_CACHED: usize = 20_000;

type Demangler = fn(&str) -> Option<Demangled>;

lazy!(names, download_demangler: Demangler = demangle);

/// What every pane needs to know of one item.
pub struct Analysis {
    /// Only code has one.
    pub flow: Option<Arc<Flow>>,
    pub sources: SourceMap,
}

#[derive(Debug, PartialEq)]
pub struct ReadableName {
    pub short: String,
    pub full: String,
}

pub struct Knowledge {
    pub jobs: Jobs,
    /// A template's name can take a millisecond to demangle.
    names: Mutex<HashMap<String, Arc<ReadableName>>>,
    demangler: RwSignal<Option<Demangler>>,
    /// Set while the demangler is on its way.
    awaits_demangler: Arc<AtomicBool>,
    resolver: Mutex<Resolver>,
    labeller: Mutex<Labeller>,
    /// By item, until the next edit.
    analyses: Mutex<HashMap<NodeId, Job<Analysis>>>,
    summaries: Mutex<HashMap<NodeId, Job<Option<Arc<Summary>>>>>,
    /// By module, likewise.
    summarizers: Mutex<HashMap<usize, Job<Option<Summarizer>>>>,
    /// What each instruction has cost so far, once a kernel has run.
    pub profiles: RwSignal<Option<HashMap<NodeId, Profile>>>,
    /// Whether code is shown with demangled names.
    pub demangles: RwSignal<bool>,
}

impl Knowledge {
    pub fn new(jobs: Jobs) -> Self {
        Self {
            jobs,
            names: Mutex::default(),
            demangler: RwSignal::default(),
            awaits_demangler: Arc::default(),
            resolver: Mutex::default(),
            labeller: Mutex::default(),
            analyses: Mutex::default(),
            summaries: Mutex::default(),
            summarizers: Mutex::default(),
            profiles: RwSignal::default(),
            demangles: RwSignal::default(),
        }
    }

    pub fn resolve<'a>(&self, instruction: Instruction<'a>) -> Option<Resolved<'a>> {
        locked(&self.resolver).resolve(instruction)
    }

    pub fn paint(&self, document: &Document, token: Token) -> Paint {
        Paint::of(document, &mut locked(&self.resolver), token)
    }

    /// That of a short item is finished at once.
    pub fn analysis(&self, item: Node<'_>) -> Job<Analysis> {
        let id = item.id();
        let start = || {
            if item.span().len() <= LONGEST_ANALYSED_AT_ONCE {
                let flow = Flow::of(item, &mut locked(&self.resolver)).map(Arc::new);
                return Job::finished(Analysis { flow, sources: SourceMap::of(item) });
            }
            self.jobs.start_on("Analysing", 0.0, id, async |item, slices| {
                let flow = slices.run(Flow::analysing(item)).await.map(Arc::new);
                Analysis { flow, sources: slices.run(SourceMap::reading(item)).await }
            })
        };
        locked(&self.analyses).entry(id).or_insert_with(start).clone()
    }

    /// `None` also while it is being worked out. The caller then runs again when it is.
    pub fn flow(&self, item: Node<'_>) -> Option<Arc<Flow>> {
        self.analysis(item).get()?.flow.clone()
    }

    /// As with [`flow`](Self::flow).
    pub fn summary(&self, function: Function<'_>) -> Option<Arc<Summary>> {
        let (id, flow) = (function.node().id(), self.flow(function.node())?);
        let module = function.node().document().module_at(function.node().span().start)?.index();
        let survey = || {
            self.jobs.start("Summing up", AT_ONCE_MS, async move |document, slices| {
                Some(slices.run(Summarizer::surveying(document.module(module)?)).await)
            })
        };
        let summarizer = locked(&self.summarizers).entry(module).or_insert_with(survey).get()?;
        let start = || {
            self.jobs.start_on("Summing up", AT_ONCE_MS, id, async move |item, slices| {
                let task = Option::as_ref(&summarizer)?.summarizing(Function::cast(item)?, &flow);
                slices.run(task).await.map(Arc::new)
            })
        };
        let job = locked(&self.summaries).entry(id).or_insert_with(start).clone();
        Option::clone(&*job.get()?)
    }

    pub fn labels_of(&self, document: &Document) -> Job<Labels> {
        locked(&self.labeller).labels(document, self.jobs)
    }

    /// A short name that no other function of its text has, once those have all been read.
    pub fn label(&self, function: Function<'_>) -> String {
        let name = function.name();
        let labels = looks_mangled(name).then(|| self.labels_of(function.node().document()).get()).flatten();
        labels
            .and_then(|labels| labels.get(name).cloned())
            .unwrap_or_else(|| self.readable(name).short.clone())
    }

    /// For when the other build changes.
    pub fn forget_labels(&self) {
        locked(&self.labeller).forget_documents();
    }

    pub fn forget_analyses(&self) {
        self.profiles.maybe_update(|profiles| profiles.take().is_some());
        locked(&self.analyses).clear();
        locked(&self.summaries).clear();
        locked(&self.summarizers).clear();
        self.forget_labels();
    }

    /// What to show in place of a token's text, if names are being demangled.
    pub fn stand_in(&self, kind: TokenKind, text: &str) -> Option<String> {
        let is_wanted = matches!(kind, TokenKind::Symbol | TokenKind::Function) && self.demangles.get();
        is_wanted.then(|| self.readable(text).short.clone()).filter(|short| short != text)
    }

    /// The demangler, once it has arrived. Whoever asks sooner runs again then.
    pub fn demangler(&self) -> Option<Demangler> {
        let (demangler, is_awaited) = (self.demangler, self.awaits_demangler.clone());
        let arrived = demangler.get();
        if arrived.is_none() && !is_awaited.swap(true, Ordering::Relaxed) {
            spawn_local(async move {
                match download_demangler().arrival.await {
                    Ok(function) => _ = demangler.try_set(Some(function)),
                    Err(_) => is_awaited.store(false, Ordering::Relaxed),
                }
            });
        }
        arrived
    }

    pub fn readable(&self, name: &str) -> Arc<ReadableName> {
        let as_written = || ReadableName { short: name.to_owned(), full: name.to_owned() };
        let Some(demangle) = looks_mangled(name).then(|| self.demangler()).flatten() else {
            return Arc::new(as_written());
        };
        let mut cache = locked(&self.names);
        if let Some(known) = cache.get(name) {
            return known.clone();
        }
        if cache.len() == MOST_CACHED {
            cache.clear();
        }
        let readable = Arc::new(match demangle(name) {
            Some(demangled) => ReadableName { short: demangled.short, full: demangled.full },
            None => as_written(),
        });
        cache.insert(name.to_owned(), readable.clone());
        readable
    }
}

fn locked<T>(cache: &Mutex<T>) -> MutexGuard<'_, T> {
    cache.lock().unwrap_or_else(PoisonError::into_inner)
}
