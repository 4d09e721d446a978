//! What is declared at one place of a document, for questions about that place alone.

use alloc::vec::Vec;

use super::{
    symbol::{Origin, Symbol},
    table::{Scopes, split_number},
};
use crate::syntax::{
    Document, Kind, Node,
    ast::{Function, Variable},
};

/// The declarations that a name at `offset` could refer to, as far as `is_wanted` takes their names or stems.
///
/// A function may have a million labels, and passing over one is far quicker than declaring it.
#[cfg(feature = "explain")]
pub(crate) fn scopes_at(document: &Document, offset: u32, is_wanted: &mut dyn FnMut(&str) -> bool) -> Scopes {
    Walk::over(document, offset, None, is_wanted)
}

/// The declarations that `name` could refer to at a node.
pub(crate) fn scopes_for(name: &str, at: Node<'_>) -> Scopes {
    let stem = split_number(name).map_or(name, |(stem, _)| stem);
    Walk::over(at.document(), at.span().start, Some(name), &mut |declared| {
        declared == name || declared == stem
    })
}

struct Walk<'a> {
    text: &'a str,
    offset: u32,
    /// Set if just one name will be looked up.
    name: Option<&'a str>,
    is_wanted: &'a mut dyn FnMut(&str) -> bool,
    scopes: Scopes,
}

impl Walk<'_> {
    fn over(
        document: &Document,
        offset: u32,
        name: Option<&str>,
        is_wanted: &mut dyn FnMut(&str) -> bool,
    ) -> Scopes {
        let mut walk = Walk { text: document.text(), offset, name, is_wanted, scopes: Scopes::default() };
        let items = document.module_at(offset).into_iter().flat_map(|module| module.nodes());
        items
            .take_while(|item| item.span().start <= offset)
            .for_each(|item| walk.node(item, Origin::Statement));
        walk.scopes
    }

    fn node(&mut self, node: Node<'_>, origin: Origin) {
        // A half-typed statement ends at the caret, so the end counts as inside.
        let is_around = (node.span().start..=node.span().end).contains(&self.offset);
        if let Some(variable) = Variable::cast(node) {
            for declarator in variable.declarators() {
                if (self.is_wanted)(declarator.name()) {
                    Symbol::of_variable(variable, declarator, origin)
                        .map(|symbol| self.scopes.declare(self.text, symbol));
                }
            }
        } else if let Some(function) = Function::cast(node) {
            self.declare(Symbol::of_function(function));
            if is_around {
                self.function(function);
            }
        } else if is_around && matches!(node.kind(), Kind::Block | Kind::Fragment) {
            self.block(node);
        }
    }

    fn declare(&mut self, symbol: Option<Symbol>) {
        if let Some(symbol) = symbol.filter(|symbol| (self.is_wanted)(&self.text[symbol.name.range()])) {
            self.scopes.declare(self.text, symbol);
        }
    }

    fn function(&mut self, function: Function<'_>) {
        self.scopes.enter();
        let origin = if function.is_entry() { Origin::KernelParameter } else { Origin::Parameter };
        function.signature().returns().for_each(|result| self.node(result.node(), Origin::Result));
        function.signature().parameters().for_each(|parameter| self.node(parameter.node(), origin));
        function.body().into_iter().for_each(|body| self.block(body.node()));
    }

    fn block(&mut self, block: Node<'_>) {
        self.scopes.enter();
        let (offset, mut others) = (self.offset, Vec::new());
        for statement in block.outline_for(self.name) {
            let span = statement.span();
            match Symbol::of_label(statement) {
                None if span.start > offset || statement.kind() == Kind::Block && span.end < offset => {}
                None => others.push(statement),
                label => self.declare(label),
            }
        }
        others.into_iter().for_each(|statement| self.node(statement, Origin::Statement));
    }
}
