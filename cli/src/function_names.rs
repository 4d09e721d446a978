//! The names of functions in text output.

use std::cell::OnceCell;

use ptxplore_core::{
    Labels, demangle, is_known_as,
    syntax::{Module, ast::Function},
};

/// Template names run to thousands of characters. JSON has the mangled name whole.
const MAX_NAME_LENGTH: usize = 100;

pub struct FunctionNames<'a> {
    modules: Vec<Module<'a>>,
    /// Made on first use, since that demangles every name.
    labels: OnceCell<Labels>,
}

impl<'a> FunctionNames<'a> {
    pub fn of(modules: impl Iterator<Item = Module<'a>>) -> Self {
        Self { modules: modules.collect(), labels: OnceCell::new() }
    }

    fn labels(&self) -> &Labels {
        self.labels.get_or_init(|| Labels::of(self.modules.iter().copied()))
    }

    /// A short name that no other function has.
    pub fn short(&self, name: &str) -> String {
        self.labels().get(name).unwrap_or(name).to_owned()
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
    pub fn resolve(&self, wanted: &'a str) -> &'a str {
        let names = || self.modules.iter().flat_map(|module| module.functions()).map(Function::name);
        if names().any(|name| is_known_as(name, wanted)) {
            return wanted;
        }
        names().find(|&name| self.labels().get(name) == Some(wanted)).unwrap_or(wanted)
    }
}
