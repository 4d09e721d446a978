//! Demangling each name once.

use alloc::{boxed::Box, sync::Arc};

use hashbrown::HashMap;

use super::{Demangled, demangle};

/// Past this many names a demangler starts again, so that typing names cannot grow it without bound.
const MOST_REMEMBERED: usize = 20_000;

/// Demangles names and remembers them, since a template's name can take a millisecond. It can serve any document.
#[derive(Debug, Default)]
pub struct Demangler {
    names: HashMap<Box<str>, Option<Arc<Demangled>>>,
}

impl Demangler {
    /// What [`demangle`] gives.
    pub fn demangle(&mut self, name: &str) -> Option<Arc<Demangled>> {
        if self.names.len() > MOST_REMEMBERED {
            self.names.clear();
        }
        self.names.entry_ref(name).or_insert_with(|| demangle(name).map(Arc::new)).clone()
    }
}
