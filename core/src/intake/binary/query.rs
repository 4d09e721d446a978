//! Searching the modules of a binary.

use alloc::{string::String, vec::Vec};

/// Words that must all be found, in any case, in a module's target and member or in the name of one of its kernels.
#[derive(Clone, Debug)]
pub struct Query(Vec<String>);

impl Query {
    /// Splits a text into words. A mangled name has the parts of `cub::DeviceScan`, but not its punctuation.
    pub fn new(text: &str) -> Self {
        let words = text.split(|it: char| it.is_whitespace() || ":<>(),".contains(it));
        Self(words.filter(|word| !word.is_empty()).map(str::to_ascii_lowercase).collect())
    }

    /// The words that are left for a kernel's name. A word names a member only if it has a dot, as `libx.so` has.
    pub fn beyond(&self, target: Option<&str>, member: &str) -> Self {
        let names_member = |word: &str| {
            member.split('/').any(|part| part.to_ascii_lowercase().starts_with(word) && word.contains('.'))
        };
        let names_target =
            |word: &str| word.starts_with("sm_") && target.is_some_and(|target| target.starts_with(word));
        Self(self.0.iter().filter(|word| !names_target(word) && !names_member(word)).cloned().collect())
    }

    /// Whether it has no words, and so matches anything.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a name has every word.
    pub fn matches(&self, name: &str) -> bool {
        let name = name.to_ascii_lowercase();
        self.0.iter().all(|word| name.contains(word))
    }
}
