//! What is declared at one place of a document, for questions about that place alone.

use super::{
    symbol::{Origin, Symbol},
    table::Scopes,
};
use crate::syntax::{
    Document, Kind, Node,
    ast::{Function, Variable},
};

/// The declarations that a name at `offset` could refer to.
pub(crate) fn scopes_at(document: &Document, offset: u32) -> Scopes {
    let mut walk = Walk { text: document.text(), offset, scopes: Scopes::default() };
    let items = document.module_at(offset).into_iter().flat_map(|module| module.nodes());
    items.take_while(|item| item.span().start <= offset).for_each(|item| walk.node(item, Origin::Statement));
    walk.scopes
}

struct Walk<'a> {
    text: &'a str,
    offset: u32,
    scopes: Scopes,
}

impl Walk<'_> {
    fn node(&mut self, node: Node<'_>, origin: Origin) {
        // A half-typed statement ends at the caret, so the end counts as inside.
        let is_around = (node.span().start..=node.span().end).contains(&self.offset);
        if let Some(variable) = Variable::cast(node) {
            self.scopes.declare_variable(variable, origin);
        } else if let Some(function) = Function::cast(node) {
            Symbol::of_function(function).map(|symbol| self.scopes.declare(self.text, symbol));
            if is_around {
                self.function(function);
            }
        } else if is_around && matches!(node.kind(), Kind::Block | Kind::Fragment) {
            self.block(node);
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
        self.scopes.declare_labels(block);
        let offset = self.offset;
        block
            .children()
            .take_while(|statement| statement.span().start <= offset)
            .for_each(|statement| self.node(statement, Origin::Statement));
    }
}
