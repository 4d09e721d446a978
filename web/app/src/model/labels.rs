//! Short names that tell the functions of a text apart.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
};

use ptxplore_core::{
    Document, Task, labelling, looks_mangled,
    syntax::{Module, ast::Function},
};

use crate::{
    jobs::{Job, Jobs},
    lazy::lazy,
};

/// The open text and the other build, and the two before them.
const MOST_KEPT: usize = 4;

lazy!(names, labeller: fn(Vec<String>) -> Task<'static, Vec<String>> = labelling);

/// By name. A name that has none is its own label.
pub type Labels = HashMap<String, String>;

/// The labels of the last few sets of names. An edit seldom changes a name, and demangling them all is slow.
#[derive(Default)]
pub struct Labeller {
    by_names: Vec<(u64, Job<Labels>)>,
    /// By the address of a document, until the next edit.
    by_document: Vec<(usize, Job<Labels>)>,
}

impl Labeller {
    pub fn labels(&mut self, document: &Document, jobs: Jobs) -> Job<Labels> {
        let address = std::ptr::from_ref(document).addr();
        if let Some((_, job)) = self.by_document.iter().find(|(known, _)| *known == address) {
            return job.clone();
        }
        let names = || document.modules().flat_map(Module::functions).map(Function::name);
        let mut hasher = DefaultHasher::new();
        names().for_each(|name| name.hash(&mut hasher));
        let key = hasher.finish();
        let known = self.by_names.iter().position(|(known, _)| *known == key);
        let job = match known.map(|index| self.by_names.remove(index)) {
            Some((_, job)) => job,
            None if names().any(looks_mangled) => start(names().map(String::from).collect(), jobs),
            None => Job::finished(Labels::new()),
        };
        self.by_names.insert(0, (key, job.clone()));
        self.by_names.truncate(MOST_KEPT);
        self.by_document.push((address, job.clone()));
        job
    }

    /// For when a document changes. An edit also ends the jobs that have not finished.
    pub fn forget_documents(&mut self) {
        self.by_document.clear();
        self.by_names.retain(|(_, job)| job.is_finished());
    }
}

/// With no demangler, names stay as they are written, which tells them apart too.
fn start(names: Vec<String>, jobs: Jobs) -> Job<Labels> {
    jobs.start("Reading names", 0.0, async |_, slices| {
        let Ok(label) = slices.wait_for(labeller().arrival).await else { return Labels::new() };
        let labels = slices.run(label(names.clone())).await;
        names.into_iter().zip(labels).collect()
    })
}
