//! The names of functions in text output.

use std::{cell::OnceCell, collections::HashMap};

use ptxplore_core::{demangle, is_known_as, labelling, syntax::Module};

/// Template names run to thousands of characters. JSON has the mangled name whole.
const MAX_NAME_LENGTH: usize = 100;

pub struct Labels<'a> {
    names: Vec<&'a str>,
    /// Made on first use, since that demangles every name.
    labels: OnceCell<HashMap<&'a str, String>>,
}

impl<'a> Labels<'a> {
    pub fn of(modules: impl Iterator<Item = Module<'a>>) -> Self {
        let names = modules.flat_map(Module::functions).map(|function| function.name()).collect();
        Self { names, labels: OnceCell::new() }
    }

    fn labels(&self) -> &HashMap<&'a str, String> {
        self.labels.get_or_init(|| {
            let labels = labelling(self.names.iter().map(|&name| name.to_owned()).collect()).finish();
            self.names.iter().copied().zip(labels).collect()
        })
    }

    /// A short name that no other function has.
    pub fn short(&self, name: &str) -> String {
        self.labels().get(name).map_or(name, String::as_str).to_owned()
    }

    /// The whole signature, unless it is too long to read.
    pub fn readable(&self, name: &str) -> String {
        match demangle(name) {
            Some(demangled) if demangled.full.len() <= MAX_NAME_LENGTH => demangled.full,
            Some(_) => self.short(name),
            None => name.to_owned(),
        }
    }

    /// The function name that a label stands for. Any other text is returned unchanged.
    pub fn meant(&self, wanted: &'a str) -> &'a str {
        if self.names.iter().any(|name| is_known_as(name, wanted)) {
            return wanted;
        }
        self.labels().iter().find(|(_, label)| *label == wanted).map_or(wanted, |(name, _)| name)
    }
}
