//! The names of nested scopes.

use alloc::vec::Vec;
use core::{hash::BuildHasher, ops::Range};

use hashbrown::{DefaultHashBuilder, HashTable};

use super::symbol::{Meaning, Origin, Symbol};
use crate::{
    paced::Paced,
    syntax::{
        Node,
        ast::{Block, Variable},
    },
    task::Pace,
};

/// A scope is left so many names at a time.
const FORGOTTEN_AT_ONCE: usize = 1024;

#[derive(Debug)]
struct Declared {
    symbol: Symbol,
    hash: u64,
    /// The index of the declaration with the same name that this one hides.
    hidden: Option<u32>,
    /// The index of the latest declaration up to this one that is no range.
    latest_single: Option<u32>,
}

/// Nested scopes. Names are spans of the document's text, which every call is given.
#[derive(Debug, Default)]
pub(crate) struct Scopes {
    /// Oldest first.
    declared: Vec<Declared>,
    /// Where in `declared` each open scope starts.
    starts: Vec<usize>,
    /// The innermost declaration of each name. A range is filed apart, under its stem.
    innermost: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

impl Scopes {
    /// With room for so many declarations at once, so that none of them has to move the others.
    pub fn with_capacity(declarations: usize) -> Self {
        let innermost = HashTable::with_capacity(declarations);
        Self { declared: Vec::with_capacity(declarations), innermost, ..Self::default() }
    }

    pub fn enter(&mut self) {
        self.starts.push(self.declared.len());
    }

    pub fn leave(&mut self) {
        let start = self.starts.pop().unwrap_or(0);
        self.forget_from(start);
    }

    /// Enters a block's scope and declares its labels.
    pub async fn enter_block(&mut self, block: Block<'_>, pace: &Pace) {
        self.enter();
        self.reserve_labels(block, pace).await;
        let text = block.node().document().text();
        for statement in block.node().outline() {
            if let Some(label) = Symbol::of_label(statement) {
                self.declare(text, label);
            }
            pace.spend(1).await;
        }
    }

    /// Makes room for a block's labels, since growing a large table cannot be sliced.
    pub async fn reserve_labels(&mut self, block: Block<'_>, pace: &Pace) {
        // A table for less text than this grows in no time.
        if block.node().span().len() > 1 << 18 {
            let mut labels = 0;
            let count =
                |statement: Node<'_>| labels += usize::from(Meaning::of_label(statement.kind()).is_some());
            block.node().outline().for_each_paced(pace, count).await;
            // The rest is for the block's variables.
            let room = labels + labels / 8;
            self.declared.reserve(room);
            self.innermost.reserve(room, |&other| self.declared[other as usize].hash);
        }
    }

    pub async fn leave_gradually(&mut self, pace: &Pace) {
        while self.own().len() > FORGOTTEN_AT_ONCE {
            self.forget_from(self.declared.len() - FORGOTTEN_AT_ONCE);
            pace.spend(FORGOTTEN_AT_ONCE).await;
        }
        self.leave();
    }

    /// The indices of the innermost scope's declarations.
    pub fn own(&self) -> Range<usize> {
        self.starts.last().copied().unwrap_or(0)..self.declared.len()
    }

    fn forget_from(&mut self, start: usize) {
        for (index, leaving) in self.declared.drain(start..).enumerate().rev() {
            if let Ok(mut entry) =
                self.innermost.find_entry(leaving.hash, |&found| found as usize == start + index)
            {
                match leaving.hidden {
                    Some(hidden) => *entry.get_mut() = hidden,
                    None => drop(entry.remove()),
                }
            }
        }
    }

    #[inline(always)]
    fn find(&self, text: &str, name: &str, is_range: bool) -> (u64, Option<u32>) {
        let hash = self.hasher.hash_one(name) ^ u64::from(is_range);
        let is_it = |&index: &u32| {
            let symbol = &self.declared[index as usize].symbol;
            symbol.count.is_some() == is_range && &text.as_bytes()[symbol.name.range()] == name.as_bytes()
        };
        (hash, self.innermost.find(hash, is_it).copied())
    }

    /// Adds a symbol, and returns the one that already had its name in this same scope.
    pub fn declare(&mut self, text: &str, symbol: Symbol) -> Option<Symbol> {
        let index = self.declared.len() as u32;
        let (hash, mut hidden) = self.find(text, &text[symbol.name.range()], symbol.count.is_some());
        match self.innermost.find_mut(hash, |&found| Some(found) == hidden) {
            Some(innermost) => *innermost = index,
            None => {
                self.innermost.insert_unique(hash, index, |&other| self.declared[other as usize].hash);
            }
        }
        let rival = hidden.filter(|&hidden| hidden as usize >= self.starts.last().copied().unwrap_or(0));
        if let Some(rival) = rival {
            // A scope adds at most one link to a name's chain, which keeps lookups short.
            hidden = self.declared[rival as usize].hidden;
        }
        let latest_single = if symbol.count.is_none() { Some(index) } else { self.latest_single() };
        self.declared.push(Declared { symbol, hash, hidden, latest_single });
        rival.map(|rival| self.declared[rival as usize].symbol)
    }

    /// Declares each name of a variable statement or parameter.
    pub fn declare_variable(&mut self, variable: Variable<'_>, origin: Origin) {
        for symbol in variable.declarators().filter_map(|name| Symbol::of_variable(variable, name, origin)) {
            self.declare(variable.node().document().text(), symbol);
        }
    }

    fn latest_single(&self) -> Option<u32> {
        self.declared.last()?.latest_single
    }

    pub fn lookup(&self, text: &str, name: &str) -> Option<&Symbol> {
        let in_range = split_number(name).and_then(|(stem, number)| {
            let mut ranges = core::iter::successors(self.find(text, stem, true).1, |&index| {
                self.declared[index as usize].hidden
            });
            ranges.find(|&index| self.declared[index as usize].symbol.count > Some(number))
        });
        // Compilers declare their ranges last, so that nothing can hide most registers.
        let may_be_single = in_range < self.latest_single();
        let index = if may_be_single { in_range.max(self.find(text, name, false).1) } else { in_range }?;
        Some(&self.declared[index as usize].symbol)
    }

    /// The innermost range with this stem, whatever its count.
    pub fn range(&self, text: &str, stem: &str) -> Option<&Symbol> {
        self.find(text, stem, true).1.map(|index| &self.declared[index as usize].symbol)
    }

    /// One of the innermost scope's [own](Self::own) variables, if a range of that scope declares it too, with the range.
    pub fn overlap(&self, text: &str, index: usize) -> Option<(Symbol, Symbol)> {
        let member = self.declared[index].symbol;
        member.meaning.storage().filter(|_| member.count.is_none())?;
        let (stem, number) = split_number(&text[member.name.range()])?;
        let index = self.find(text, stem, true).1.filter(|&index| self.own().contains(&(index as usize)))?;
        let range = self.declared[index as usize].symbol;
        (range.count > Some(number)).then_some((member, range))
    }

    /// Every declaration in the open scopes, innermost first.
    pub fn visible(&self) -> impl Iterator<Item = &Symbol> {
        self.declared.iter().rev().map(|declared| &declared.symbol)
    }
}

/// `%r12` as `%r` and 12.
#[inline]
pub(crate) fn split_number(name: &str) -> Option<(&str, u64)> {
    let digits = name.bytes().rev().take_while(u8::is_ascii_digit).count();
    let (stem, number) = name.split_at(name.len() - digits);
    Some((stem, number.parse().ok()?))
}
