//! A map whose keys are names in a text.

use alloc::vec::Vec;
use core::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

use crate::Span;

/// Keys are spans of one text, which every call is given. So the map borrows nothing and copies no name.
#[derive(Debug)]
pub(crate) struct NameMap<T> {
    keys: Keys,
    values: Vec<T>,
}

/// The part that is compiled only once, whatever the values are.
#[derive(Debug, Default)]
struct Keys {
    names: Vec<(Span, u64)>,
    by_hash: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

impl Keys {
    #[inline]
    fn find(&self, text: &str, name: &str) -> Result<usize, u64> {
        let hash = self.hasher.hash_one(name);
        let is_it = |&index: &u32| &text.as_bytes()[self.names[index as usize].0.range()] == name.as_bytes();
        self.by_hash.find(hash, is_it).map(|&index| index as usize).ok_or(hash)
    }

    fn find_or_add(&mut self, text: &str, name: Span) -> usize {
        self.find(text, &text[name.range()]).unwrap_or_else(|hash| {
            self.by_hash.insert_unique(hash, self.names.len() as u32, |&other| self.names[other as usize].1);
            self.names.push((name, hash));
            self.names.len() - 1
        })
    }
}

impl<T> Default for NameMap<T> {
    fn default() -> Self {
        Self::with_capacity(0)
    }
}

impl<T> NameMap<T> {
    pub fn with_capacity(names: usize) -> Self {
        let (by_hash, hasher) = (HashTable::with_capacity(names), DefaultHashBuilder::default());
        Self {
            keys: Keys { names: Vec::with_capacity(names), by_hash, hasher },
            values: Vec::with_capacity(names),
        }
    }

    #[inline]
    pub fn get(&self, text: &str, name: &str) -> Option<&T> {
        self.keys.find(text, name).ok().map(|index| &self.values[index])
    }

    #[inline]
    pub fn get_mut(&mut self, text: &str, name: &str) -> Option<&mut T> {
        self.keys.find(text, name).ok().map(|index| &mut self.values[index])
    }

    /// The value of a name, which is `fresh` if the name is new.
    pub fn get_or_insert(&mut self, text: &str, name: Span, fresh: T) -> &mut T {
        let index = self.keys.find_or_add(text, name);
        if index == self.values.len() {
            self.values.push(fresh);
        }
        &mut self.values[index]
    }

    /// Each name where it was first met, in that order.
    pub fn iter(&self) -> impl Iterator<Item = (Span, &T)> {
        self.keys.names.iter().map(|&(name, _)| name).zip(&self.values)
    }
}
