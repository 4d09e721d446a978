//! What each name means at a point of a module.

use alloc::vec::Vec;
use core::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

use crate::{
    Span,
    isa::Type,
    syntax::{
        Field, Kind, Node, NodeId,
        ast::{Declarator, Function, Variable},
    },
};

/// Which list of a function's header, if any, declares a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    KernelParameter,
    Parameter,
    Result,
    Statement,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Storage {
    /// With its dot.
    pub space: &'static str,
    pub value_type: &'static Type,
    /// The 4 of `.v4`, or 1.
    pub lanes: u8,
    pub is_array: bool,
    pub is_extern: bool,
    /// The exponent of the alignment, written or natural.
    pub alignment_log2: u8,
    pub origin: Origin,
}

impl Storage {
    /// `None` if the state space or the type is missing, or is none that a variable can have.
    pub fn of(variable: Variable<'_>, declarator: Declarator<'_>, origin: Origin) -> Option<Self> {
        let written = variable.space()?;
        let space =
            crate::isa::state_spaces().iter().map(|space| space.name()).find(|&name| name == written)?;
        let value_type = Type::from_name(variable.type_name()?).filter(|known| known.is_declarable)?;
        let mut storage = Self {
            space,
            value_type,
            lanes: 1,
            is_array: false,
            is_extern: false,
            alignment_log2: 0,
            origin,
        };
        let mut alignment = None;
        // An `.align` after a parameter's type is about what the parameter points to.
        for part in variable.node().children().take_while(|part| part.field() != Field::Type) {
            match part.field() {
                Field::Linkage => storage.is_extern = part.text() == ".extern",
                Field::Vector => storage.lanes = part.text()[2..].parse().unwrap_or(1),
                Field::Alignment => {
                    alignment =
                        alignment.max(part.child(Field::Value).and_then(|bytes| bytes.value()?.as_u64()))
                }
                _ => {}
            }
        }
        storage.is_array = declarator.node().child(Field::Dimension).is_some();
        storage.alignment_log2 =
            alignment.unwrap_or(storage.element_bytes()).checked_ilog2().unwrap_or(0) as u8;
        Some(storage)
    }

    /// The size of one scalar or vector.
    pub fn element_bytes(self) -> u64 {
        u64::from(self.value_type.bits.div_ceil(8)) * u64::from(self.lanes)
    }

    pub fn alignment(self) -> u64 {
        1 << self.alignment_log2
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Meaning {
    Register(Storage),
    Variable(Storage),
    Function,
    Label,
    BranchTargets,
    CallTargets,
    CallPrototype,
    /// Its declaration is broken or missing. That has been reported, so every use passes.
    Unknown,
}

impl Meaning {
    /// How a register or variable is stored.
    pub fn storage(self) -> Option<Storage> {
        if let Self::Register(storage) | Self::Variable(storage) = self { Some(storage) } else { None }
    }

    /// What the label of a statement of this kind names, if it has a label.
    pub fn of_label(kind: Kind) -> Option<Self> {
        Some(match kind {
            Kind::Label => Self::Label,
            Kind::BranchTargets => Self::BranchTargets,
            Kind::CallTargets => Self::CallTargets,
            Kind::CallPrototype => Self::CallPrototype,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Symbol {
    /// The declarator, function or labelled statement.
    pub declaration: NodeId,
    pub name: Span,
    /// The 4 of `%r<4>`.
    pub count: Option<u64>,
    pub meaning: Meaning,
}

impl Symbol {
    /// The symbol that a node with a `name` field declares.
    pub fn named_by(declaration: Node<'_>, meaning: Meaning) -> Option<Self> {
        Some(Self {
            declaration: declaration.id(),
            name: declaration.child(Field::Name)?.span(),
            count: None,
            meaning,
        })
    }

    pub fn of_function(function: Function<'_>) -> Option<Self> {
        Self::named_by(function.node(), Meaning::Function)
    }

    pub fn of_variable(variable: Variable<'_>, declarator: Declarator<'_>, origin: Origin) -> Option<Self> {
        let meaning =
            match Storage::of(variable, declarator, origin).filter(|_| !declarator.node().is_broken()) {
                Some(storage) if storage.space == ".reg" => Meaning::Register(storage),
                Some(storage) => Meaning::Variable(storage),
                None => Meaning::Unknown,
            };
        let is_range = declarator.node().text()[declarator.name().len()..].trim_start().starts_with('<');
        let count = declarator.count().or(is_range.then_some(u64::MAX));
        Some(Self { count, ..Self::named_by(declarator.node(), meaning)? })
    }
}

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
    pub fn enter(&mut self) {
        self.starts.push(self.declared.len());
    }

    pub fn leave(&mut self) {
        let start = self.starts.pop().unwrap_or(0);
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

    /// Each single name of the innermost scope that a range of that scope declares too, with the range.
    pub fn overlaps(&self, text: &str) -> Vec<(Symbol, Symbol)> {
        let start = self.starts.last().copied().unwrap_or(0);
        let own = || self.declared[start..].iter().map(|declared| declared.symbol);
        if own().all(|symbol| symbol.count.is_none()) {
            return Vec::new();
        }
        let with_range = |member: Symbol| {
            let (stem, number) = split_number(&text[member.name.range()])?;
            let index = self.find(text, stem, true).1.filter(|&index| index as usize >= start)?;
            let range = self.declared[index as usize].symbol;
            (range.count > Some(number)).then_some((member, range))
        };
        own()
            .filter(|symbol| symbol.count.is_none() && symbol.meaning.storage().is_some())
            .filter_map(with_range)
            .collect()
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
