//! From a name to its declaration, and from either to every use.

use alloc::vec::Vec;

use super::Flow;
use crate::{
    isa::Role,
    scope::{Meaning, scopes_at},
    syntax::{
        Field, Kind, Node, NodeId,
        ast::{Block, Function, Reference, Variable},
    },
};

/// Where the register, variable, label or function named at `node` is declared.
///
/// For a function this is its definition, if the module has one.
///
/// ```
/// use ptxplore_core::{Document, flow::declaration};
///
/// let document = Document::parse(".entry k() {\n.reg .b32 %r<4>;\nmov.b32 %r2, 0; }");
/// let register = document.instructions().next().unwrap().operands().next().unwrap();
/// assert_eq!(declaration(register.node()).unwrap().position().line, 2);
/// ```
pub fn declaration(node: Node<'_>) -> Option<Node<'_>> {
    if node.kind() == Kind::Name {
        return Some(node);
    }
    let (document, name) = (node.document(), Reference::cast(node)?.name());
    let declared = scopes_at(document, node.span().start).lookup(document.text(), name).copied();
    let definition = || {
        let mut functions = document.module_at(node.span().start)?.functions();
        functions.find(|function| function.name() == name && function.body().is_some()).map(Function::node)
    };
    let may_be_function = declared.is_none_or(|symbol| matches!(symbol.meaning, Meaning::Function));
    may_be_function
        .then(definition)
        .flatten()
        .or_else(|| document.node(declared?.declaration))?
        .child(Field::Name)
}

/// Every use of what is named or declared at `node`, in text order. `flow` is that of the node's item, if it has one.
pub fn uses<'a>(node: Node<'a>, flow: Option<&Flow>) -> Vec<(Node<'a>, Role)> {
    let (document, name, declared) = (node.document(), node.text(), declaration(node));
    let is_outer =
        |name: Node<'_>| name.item().kind() == Kind::Variable || name.parent() == Some(name.item());
    if declared.is_some_and(is_outer) {
        let mut found = Vec::new();
        let items = document.module_at(node.span().start).into_iter().flat_map(|module| module.nodes());
        items.for_each(|item| outer_uses(item, name, &mut found));
        return found.into_iter().map(|name| (name, Role::Read)).collect();
    }
    let Some(flow) = flow else { return Vec::new() };
    let first = if is_use(node) { Some(node.id()) } else { first_use(node, flow) };
    let accesses = first.into_iter().flat_map(|first| flow.accesses(first));
    accesses.filter_map(|access| Some((document.node(access.node)?, access.role))).collect()
}

fn is_use(node: Node<'_>) -> bool {
    matches!(node.kind(), Kind::Register | Kind::Symbol)
}

/// The first use of a name that a function declares.
fn first_use(name: Node<'_>, flow: &Flow) -> Option<NodeId> {
    let (declaration, code) = (name.parent()?.id(), &flow.code);
    let declared = code.names.iter().filter(|other| other.declaration == Some(declaration));
    let mut firsts = declared.filter_map(|other| Some(code.accesses[*other.accesses.first()?].node));
    firsts.find(|&first| name.document().node(first).is_some_and(|first| first.text() == name.text()))
}

/// Adds the uses of `name` within `node`, except where a parameter, variable or label of the function hides it.
fn outer_uses<'a>(node: Node<'a>, name: &str, found: &mut Vec<Node<'a>>) {
    let is_named = |node: Node<'_>| node.child(Field::Name).is_some_and(|own| own.text() == name);
    let declares = |variable: Variable<'_>| {
        variable.declarators().any(|one| one.count().is_none() && one.name() == name)
    };
    let mut uses = node.descendants().filter(|&other| is_use(other) && other.text() == name).peekable();
    if uses.peek().is_none() {
        return;
    }
    if let Some(function) = Function::cast(node) {
        let signature = function.signature();
        if let Some(body) =
            function.body().filter(|_| !signature.returns().chain(signature.parameters()).any(declares))
        {
            outer_uses(body.node(), name, found);
        }
    } else if Block::cast(node).is_none() {
        found.extend(uses);
    } else if !node.children().any(|label| Meaning::of_label(label.kind()).is_some() && is_named(label)) {
        let visible =
            node.children().take_while(|&statement| !Variable::cast(statement).is_some_and(declares));
        visible.for_each(|statement| outer_uses(statement, name, found));
    }
}
