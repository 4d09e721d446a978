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

use crate::later::later;

/// Past this many the cache starts again, so that typing names cannot grow it for ever.
const MOST_CACHED: usize = 20_000;

type Demangler = fn(&str) -> Option<Demangled>;

later!(names, download_demangler: Demangler = demangle);

#[derive(Debug, PartialEq)]
pub struct ReadableName {
    pub short: String,
    pub full: String,
}

#[derive(Default)]
pub struct Knowledge {
    /// A template's name can take a millisecond to demangle.
    names: Mutex<HashMap<String, Arc<ReadableName>>>,
    demangler: RwSignal<Option<Demangler>>,
    /// Set while the demangler is on its way.
    awaits_demangler: Arc<AtomicBool>,
    resolver: Mutex<Resolver>,
    /// By item. These, the source maps and the summarisers are made wrong by an edit.
    flows: Mutex<HashMap<NodeId, Option<Arc<Flow>>>>,
    source_maps: Mutex<HashMap<NodeId, Arc<SourceMap>>>,
    /// By module.
    summarizers: Mutex<HashMap<usize, Summarizer>>,
    /// What each instruction has cost so far, once a kernel has run.
    pub profiles: RwSignal<Option<HashMap<NodeId, Profile>>>,
    /// Whether code is shown with demangled names.
    pub demangles: RwSignal<bool>,
}

impl Knowledge {
    pub fn resolve<'a>(&self, instruction: Instruction<'a>) -> Option<Resolved<'a>> {
        locked(&self.resolver).resolve(instruction)
    }

    pub fn paint(&self, document: &Document, token: Token) -> Paint {
        Paint::of(document, &mut locked(&self.resolver), token)
    }

    pub fn flow(&self, item: Node<'_>) -> Option<Arc<Flow>> {
        locked(&self.flows)
            .entry(item.id())
            .or_insert_with(|| Flow::of(item, &mut locked(&self.resolver)).map(Arc::new))
            .clone()
    }

    pub fn has_flow(&self, item: NodeId) -> bool {
        locked(&self.flows).contains_key(&item)
    }

    pub fn forget_analyses(&self) {
        self.profiles.maybe_update(|profiles| profiles.take().is_some());
        locked(&self.flows).clear();
        locked(&self.source_maps).clear();
        locked(&self.summarizers).clear();
    }

    pub fn summary(&self, function: Function<'_>) -> Option<Summary> {
        let module = function.node().document().module_at(function.node().span().start)?;
        let (mut summarizers, mut resolver) = (locked(&self.summarizers), locked(&self.resolver));
        summarizers
            .entry(module.index())
            .or_insert_with(|| Summarizer::new(module, &mut resolver))
            .summarize(function, &mut resolver)
    }

    pub fn source_map(&self, item: Node<'_>) -> Arc<SourceMap> {
        locked(&self.source_maps).entry(item.id()).or_insert_with(|| Arc::new(SourceMap::of(item))).clone()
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
                match download_demangler().await {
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
