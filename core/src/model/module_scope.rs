//! The functions and variables that a module declares for all its items.

use alloc::vec::Vec;

use super::{
    name_map::NameMap,
    symbol::{Meaning, Origin, Symbol, split_number},
    table::Clash,
};
use crate::{
    Span,
    syntax::{
        Field, Kind, Module, Node,
        ast::{Alias, Variable},
        identity::SideData,
    },
    task::Pace,
};

/// A name is visible below its declaration, and may be declared several times.
#[derive(Debug, Default)]
pub(crate) struct ModuleScope {
    /// In text order, each with the offset from which it is visible.
    symbols: Vec<(Symbol, u32)>,
    singles: NameMap<DeclarationList>,
    /// By stem.
    ranges: NameMap<DeclarationList>,
    /// In the order of their later declarations.
    clashes: Vec<Clash>,
}

impl SideData for ModuleScope {}

/// The symbols of one name.
#[derive(Debug, Default)]
struct DeclarationList {
    first: u32,
    /// Each takes the place of the one before it.
    later: Vec<u32>,
    /// The first with a body or with storage of its own.
    definition: Option<u32>,
    /// What `.alias` says that the name stands for.
    aliasee: Option<Span>,
}

impl DeclarationList {
    fn latest(&self) -> u32 {
        self.later.last().copied().unwrap_or(self.first)
    }
}

impl ModuleScope {
    /// It is built when first asked for, and kept until the next edit.
    pub fn of(module: Module<'_>) -> &Self {
        module.side_table().get_or_init(|| {
            let mut scope = Self::default();
            module.nodes().for_each(|item| scope.add_item(item));
            scope
        })
    }

    /// [`of`](Self::of) in slices.
    pub async fn keep<'a>(module: Module<'a>, pace: &Pace) -> &'a Self {
        if let Some(scope) = module.side_table().get() {
            return scope;
        }
        let mut scope = Self::default();
        for item in module.nodes() {
            scope.add_item(item);
            pace.spend(2).await;
        }
        module.side_table().get_or_init(|| scope)
    }

    fn add_item(&mut self, item: Node<'_>) {
        let (text, end) = (item.document().text(), item.span().end);
        if let Some(variable) = Variable::cast(item) {
            for symbol in
                variable.declarators().filter_map(|it| Symbol::of_variable(variable, it, Origin::Statement))
            {
                self.declare(text, symbol, end, !symbol.meaning.is_extern());
            }
        } else if let Some(alias) = Alias::cast(item) {
            let known = alias.name().and_then(|name| self.singles.get_mut(text, name));
            known.into_iter().for_each(|known| known.aliasee = item.child(Field::Aliasee).map(Node::span));
        } else if matches!(item.kind(), Kind::Function | Kind::Fragment) {
            let nodes = item.descendants().take(if item.has_module_statement() { usize::MAX } else { 1 });
            for function in nodes.filter(|node| node.kind() == Kind::Function) {
                let Some(symbol) = Symbol::named_by(function, Meaning::Function) else { continue };
                if function == item {
                    self.declare(text, symbol, symbol.name.end, item.child(Field::Body).is_some());
                } else if self.lookup(text, &text[symbol.name.range()], end).is_none() {
                    // A prototype inside a function stays visible after it.
                    self.declare(text, symbol, end, false);
                }
            }
        }
    }

    fn declare(&mut self, text: &str, symbol: Symbol, visible_from: u32, is_definition: bool) {
        let index = self.symbols.len() as u32;
        self.symbols.push((symbol, visible_from));
        let map = if symbol.count.is_some() { &mut self.ranges } else { &mut self.singles };
        let known = map.get_or_insert(
            text,
            symbol.name,
            DeclarationList { first: index, ..DeclarationList::default() },
        );
        known.definition = known.definition.or(is_definition.then_some(index));
        if known.first != index {
            let earlier = self.symbols[known.latest() as usize].0;
            self.clashes.push(Clash { earlier, later: symbol });
            known.later.extend(symbol.meaning.replaces(earlier.meaning).then_some(index));
        }
    }

    /// The declaration of a name that is visible at an offset.
    pub fn lookup(&self, text: &str, name: &str, offset: u32) -> Option<Symbol> {
        let is_visible = |index: &u32| self.symbols[*index as usize].1 <= offset;
        let standing = |known: &DeclarationList| {
            let later = known.later[..known.later.partition_point(is_visible)].last().copied();
            later.or(Some(known.first).filter(is_visible))
        };
        let range = split_number(name).and_then(|(stem, number)| {
            standing(self.ranges.get(text, stem)?)
                .filter(|&it| self.symbols[it as usize].0.count > Some(number))
        });
        let index = range.max(self.singles.get(text, name).and_then(standing))?;
        Some(self.symbols[index as usize].0)
    }

    /// What a name means above a label of the same name, if not that label.
    pub fn above_label(&self, text: &str, name: &str, offset: u32) -> Option<Symbol> {
        self.lookup(text, name, offset).filter(|symbol| symbol.meaning.outranks_later_label())
    }

    /// The symbol whose declaration has this node as its name.
    pub(super) fn declared_by(&self, name: Node<'_>) -> Option<Symbol> {
        let found = self.symbols.binary_search_by_key(&name.span(), |(symbol, _)| symbol.name).ok()?;
        Some(self.symbols[found].0)
    }

    /// The definition of a name anywhere in the module, or else its first declaration.
    pub fn definition(&self, text: &str, name: &str) -> Option<Symbol> {
        match self.singles.get(text, name) {
            Some(known) => Some(self.symbols[known.definition.unwrap_or(known.first) as usize].0),
            None => self.lookup(text, name, u32::MAX),
        }
    }

    /// The [`definition`](Self::definition), with an `.alias` followed to the function that it stands for.
    pub fn target(&self, text: &str, name: &str) -> Option<Symbol> {
        let aliasee = self.singles.get(text, name).and_then(|known| known.aliasee);
        aliasee
            .and_then(|aliasee| self.definition(text, &text[aliasee.range()]))
            .or_else(|| self.definition(text, name))
    }

    /// Every declaration that is visible at an offset, the latest first.
    pub fn visible(&self, offset: u32) -> impl Iterator<Item = Symbol> {
        let end = self.symbols.partition_point(|&(_, from)| from <= offset);
        self.symbols[..end].iter().rev().map(|&(symbol, _)| symbol)
    }

    /// The declarations that repeat a name.
    pub fn clashes(&self) -> &[Clash] {
        &self.clashes
    }

    /// The clash of a symbol such as `%r2` with a range that includes it.
    pub fn overlap(&self, text: &str, single: Symbol) -> Option<Clash> {
        let (stem, number) = split_number(&text[single.name.range()]).filter(|_| single.count.is_none())?;
        let range = self.symbols[self.ranges.get(text, stem)?.latest() as usize].0;
        let (earlier, later) = if range.name < single.name { (range, single) } else { (single, range) };
        (range.count > Some(number)).then_some(Clash { earlier, later })
    }
}
