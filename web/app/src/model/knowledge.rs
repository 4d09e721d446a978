//! Answers of the core that are worth remembering, and that no edit can make wrong.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
};

use ptxplore_core::{
    demangle,
    isa::{Resolved, Resolver},
    syntax::{Module, ast::Instruction},
};

/// Past this many the cache starts again, so that typing names cannot grow it for ever.
const MOST_CACHED: usize = 20_000;

#[derive(Debug, PartialEq)]
pub struct ReadableName {
    pub short: String,
    pub full: String,
}

#[derive(Default)]
pub struct Knowledge {
    /// A template's name can take a millisecond to demangle.
    names: Mutex<HashMap<String, Arc<ReadableName>>>,
    resolver: Mutex<Resolver>,
}

impl Knowledge {
    pub fn resolve<'a>(&self, instruction: Instruction<'a>) -> Option<Resolved<'a>> {
        self.resolver.lock().unwrap_or_else(PoisonError::into_inner).resolve(instruction)
    }

    pub fn readable(&self, name: &str) -> Arc<ReadableName> {
        let mut cache = self.names.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = cache.get(name) {
            return known.clone();
        }
        if cache.len() == MOST_CACHED {
            cache.clear();
        }
        let readable = Arc::new(match demangle(name) {
            Some(demangled) => ReadableName { short: demangled.short, full: demangled.full },
            None => ReadableName { short: name.to_owned(), full: name.to_owned() },
        });
        cache.insert(name.to_owned(), readable.clone());
        readable
    }
}

/// `PTX 9.2 · sm_80`
pub fn module_summary(module: Module<'_>) -> String {
    let version = module.version().map_or("Snippet".to_owned(), |version| format!("PTX {version}"));
    module.target().map_or(version.clone(), |target| format!("{version} · {target}"))
}
