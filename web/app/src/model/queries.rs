//! Asks the core's [`Analysis`] without blocking the page. The answers are kept there.

use std::collections::HashMap;
use std::sync::{
    Arc, Mutex, MutexGuard, PoisonError,
    atomic::{AtomicBool, Ordering},
};

use leptos::{
    prelude::{Get, Memo, ReadUntracked, RwSignal, Set},
    task::spawn_local,
};
use ptxplore_core::{
    Analysis, Demangled, Demangler, Document, Labels, Task,
    flow::{Flow, SourceMap},
    isa::{Resolved, Resolver},
    looks_mangled,
    sim::Profile,
    summary::Summary,
    syntax::{
        Module, Node, NodeId, Token, TokenKind,
        ast::{Function, Instruction},
    },
};
use ptxplore_web::token_colour::TokenColour;

use super::values::ValueTools;
use crate::{
    jobs::{AT_ONCE_MS, FETCH_MS, Job, Jobs},
    lazy::{OnDemand, lazy},
};

/// A function of so many bytes takes a few milliseconds to analyse.
const LONGEST_ANALYSED_AT_ONCE: u32 = 100_000;

type Demangle = fn(&mut Demangler, &str) -> Option<Arc<Demangled>>;

lazy!(names, download_demangle: Demangle = Demangler::demangle);
lazy!(names, labeller: fn(&Analysis) -> Task<'_, Arc<Labels>> = Analysis::labels);

/// What the table and Lines need to know of one item.
pub struct ItemFlow {
    /// Only code has one.
    pub flow: Option<Arc<Flow>>,
    pub sources: Arc<SourceMap>,
}

#[derive(Debug, PartialEq)]
pub struct ReadableName {
    pub short: String,
    pub full: String,
}

pub struct Queries {
    pub jobs: Jobs,
    resolver: Mutex<Resolver>,
    demangler: Mutex<Demangler>,
    demangle: RwSignal<Option<Demangle>>,
    /// Set while the demangler's code is on its way.
    awaits_demangle: Arc<AtomicBool>,
    /// What each instruction has cost so far, once a kernel has run.
    pub profiles: RwSignal<Option<HashMap<NodeId, Profile>>>,
    /// Whether code is shown with demangled names.
    pub demangles: RwSignal<bool>,
    /// Fetched at the first sign of a user, and for any text but an example.
    pub values: OnDemand<ValueTools>,
    /// As JSON, the latest last.
    pub launches: Memo<Arc<[String]>>,
}

impl Queries {
    pub fn new(jobs: Jobs, values: OnDemand<ValueTools>, launches: Memo<Arc<[String]>>) -> Self {
        Self {
            jobs,
            values,
            launches,
            resolver: Mutex::default(),
            demangler: Mutex::default(),
            demangle: RwSignal::default(),
            awaits_demangle: Arc::default(),
            profiles: RwSignal::default(),
            demangles: RwSignal::default(),
        }
    }

    pub fn resolve<'a>(&self, instruction: Instruction<'a>) -> Option<Resolved<'a>> {
        locked(&self.resolver).resolve(instruction)
    }

    pub fn paint(&self, document: &Document, token: Token) -> TokenColour {
        TokenColour::of(document, &mut locked(&self.resolver), token)
    }

    /// That of a short item is finished at once.
    pub fn item_flow(&self, item: Node<'_>) -> Job<ItemFlow> {
        let at_once = if item.span().len() <= LONGEST_ANALYSED_AT_ONCE { f64::INFINITY } else { FETCH_MS };
        let id = item.id();
        self.jobs.shared(Some(id), || {
            self.jobs.start("Analysing", at_once, async move |analysis, slices| {
                let item = analysis.node(id).expect("an edit would have ended this job");
                let flow = slices.run(analysis.flow(item)).await;
                ItemFlow { flow, sources: slices.run(analysis.source_map(item)).await }
            })
        })
    }

    /// `None` also while it is being worked out. The caller then runs again when it is.
    pub fn flow(&self, item: Node<'_>) -> Option<Arc<Flow>> {
        self.item_flow(item).get()?.flow.clone()
    }

    /// As with [`flow`](Self::flow).
    pub fn summary(&self, function: Function<'_>) -> Option<Arc<Summary>> {
        // Two jobs would otherwise build the flow side by side.
        self.flow(function.node())?;
        let id = function.node().id();
        let job = self.jobs.shared(Some(id), || {
            self.jobs.start("Summing up", AT_ONCE_MS, async move |analysis, slices| {
                slices.run(analysis.summary(Function::cast(analysis.node(id)?)?)).await
            })
        });
        Option::clone(&*job.get()?)
    }

    /// Those of the open text.
    pub fn labels(&self) -> Job<Arc<Labels>> {
        self.jobs.shared(None, || self.labels_of(Arc::clone(&self.jobs.document.read_untracked())))
    }

    /// With no demangler there are none, and names stay as they are written, which tells them apart too.
    pub fn labels_of(&self, analysis: Arc<Analysis>) -> Job<Arc<Labels>> {
        let has_mangled_name =
            || analysis.modules().flat_map(Module::functions).any(|function| looks_mangled(function.name()));
        match analysis.known_labels() {
            None if has_mangled_name() => self.jobs.start("Reading names", 0.0, async move |_, slices| {
                let Ok(labels) = slices.wait_for(labeller().arrival).await else { return Arc::default() };
                slices.run(labels(&analysis)).await
            }),
            known => Job::finished(known.cloned().unwrap_or_default()),
        }
    }

    /// A short name that no other function of the open text has, once those have all been read.
    pub fn label(&self, function: Function<'_>) -> String {
        let labels = looks_mangled(function.name()).then(|| self.labels().get()).flatten();
        self.label_among(labels.as_deref(), function)
    }

    /// The label of a function, or its short name while the labels are not known.
    pub fn label_among(&self, labels: Option<&Arc<Labels>>, function: Function<'_>) -> String {
        let label = labels.and_then(|labels| labels.get(function.name()));
        label.map_or_else(|| self.readable(function.name()).short, String::from)
    }

    /// What to show in place of a token's text, if names are being demangled.
    pub fn stand_in(&self, kind: TokenKind, text: &str) -> Option<String> {
        let is_wanted = matches!(kind, TokenKind::Symbol | TokenKind::Function) && self.demangles.get();
        is_wanted.then(|| self.readable(text).short).filter(|short| short != text)
    }

    /// The demangler's code, once it has arrived. Whoever asks sooner runs again then.
    pub fn demangler(&self) -> Option<Demangle> {
        let (demangle, is_awaited) = (self.demangle, self.awaits_demangle.clone());
        let arrived = demangle.get();
        if arrived.is_none() && !is_awaited.swap(true, Ordering::Relaxed) {
            spawn_local(async move {
                match download_demangle().arrival.await {
                    Ok(function) => _ = demangle.try_set(Some(function)),
                    Err(_) => is_awaited.store(false, Ordering::Relaxed),
                }
            });
        }
        arrived
    }

    /// `None` also until the demangler has arrived.
    pub fn demangled(&self, name: &str) -> Option<Arc<Demangled>> {
        let demangle = looks_mangled(name).then(|| self.demangler())??;
        demangle(&mut locked(&self.demangler), name)
    }

    pub fn readable(&self, name: &str) -> ReadableName {
        let demangled = self.demangled(name);
        let (short, full) = demangled.as_ref().map_or((name, name), |known| (&known.short, &known.full));
        ReadableName { short: short.to_owned(), full: full.to_owned() }
    }
}

fn locked<T>(value: &Mutex<T>) -> MutexGuard<'_, T> {
    value.lock().unwrap_or_else(PoisonError::into_inner)
}
