//! What the names of one item mean in their module.

use alloc::borrow::Cow;

use super::{Meaning, ModuleScope, Symbol, SymbolTable};
use crate::{
    syntax::{Kind, Module, Node},
    task::Pace,
};

/// An item's symbol table, with the scope of its module behind it. Every node that it is given must be of that item.
#[derive(Clone, Debug)]
pub(crate) struct Names<'a> {
    pub locals: Cow<'a, SymbolTable>,
    pub module: &'a ModuleScope,
}

impl<'a> Names<'a> {
    /// Those of a node's item. The tables are kept, so this is quick from the second time on.
    pub fn of(node: Node<'a>) -> Self {
        Self { locals: Cow::Borrowed(SymbolTable::of(node)), module: ModuleScope::of(node.module()) }
    }

    /// For one pass over many items, which should not keep all their tables.
    pub async fn read(item: Node<'a>, pace: &Pace) -> Self {
        Self {
            module: ModuleScope::keep(item.module(), pace).await,
            locals: SymbolTable::read(item, pace).await,
        }
    }

    /// For the items of a module that have no scope of their own.
    pub fn outside_functions(module: Module<'a>) -> Self {
        Self { locals: Cow::Owned(SymbolTable::default()), module: ModuleScope::of(module) }
    }

    /// The declaration that `ptxas` takes a name to mean where it stands.
    ///
    /// The name in a declaration means that declaration.
    pub fn symbol(&self, name: Node<'_>) -> Option<Symbol> {
        match self.locals.symbol(name) {
            Some(local) => Some(self.as_seen_from(name, local)),
            None if name.kind() == Kind::Name => self.module.declared_by(name),
            None => self.module.lookup(name.document().text(), name.text(), name.span().start),
        }
    }

    /// The [`symbol`](Self::symbol), if the item declares it.
    pub fn local(&self, name: Node<'_>) -> Option<Symbol> {
        self.locals
            .symbol(name)
            .filter(|&local| self.as_seen_from(name, local).declaration == local.declaration)
    }

    /// A symbol of the item, unless it is a label further down. That hides a name of the module only from where it stands.
    #[inline]
    pub fn as_seen_from(&self, node: Node<'_>, local: Symbol) -> Symbol {
        let (text, offset) = (node.document().text(), node.span().start);
        let outer = (local.name.start > offset)
            .then(|| self.module.above_label(text, &text[local.name.range()], offset));
        outer.flatten().unwrap_or(local)
    }

    /// The meaning of [`symbol`](Self::symbol), which is quicker to find for a register or a variable.
    #[inline]
    pub fn meaning(&self, name: Node<'_>) -> Option<Meaning> {
        match self.locals.entry(name) {
            Some(entry) if entry.meaning.outranks_later_label() => Some(entry.meaning),
            _ => self.symbol(name).map(|symbol| symbol.meaning),
        }
    }

    /// What a name stands for once the module is linked: the same symbol for all declarations and uses of one thing.
    ///
    /// A prototype or an `.extern` variable gives way to its definition, even one further down.
    pub fn definition(&self, name: Node<'_>) -> Option<Symbol> {
        let linked = || self.module.definition(name.document().text(), name.text());
        let (symbol, is_local) = (self.symbol(name), self.locals.entry(name).is_some());
        match symbol.map(|symbol| symbol.meaning) {
            Some(Meaning::Function) => {
                linked().filter(|it| matches!(it.meaning, Meaning::Function)).or(symbol)
            }
            Some(meaning @ Meaning::Variable(_)) if meaning.is_extern() || !is_local => {
                linked().filter(|it| matches!(it.meaning, Meaning::Variable(_))).or(symbol)
            }
            Some(_) => symbol,
            None => linked(),
        }
    }

    /// The symbols that a name at a node could mean, innermost first. Some may hide others.
    pub fn visible<'t>(&'t self, at: Node<'t>) -> impl Iterator<Item = Symbol> {
        self.locals.visible(at).chain(self.module.visible(at.span().start))
    }
}
