//! From a name to its declaration, and from either to every use.

use alloc::vec::Vec;

use super::Flow;
use crate::{
    check::{symbols::Meaning, visible::scopes_at},
    isa::Role,
    syntax::{
        Field, Kind, Node,
        ast::{Function, Reference},
    },
};

/// Where the register, variable, label or function named at `node` is declared.
///
/// For a function this is its definition, if the module has one.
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
    let (document, declared) = (node.document(), declaration(node));
    let namesakes = |item: Node<'a>| {
        item.descendants().filter(move |other| other.kind().is_atom() && other.text() == node.text())
    };
    let is_use = |other: &Node<'_>| matches!(other.kind(), Kind::Register | Kind::Symbol);
    let is_outer =
        |name: Node<'_>| name.item().kind() == Kind::Variable || name.parent() == Some(name.item());
    if declared.is_some_and(is_outer) {
        let items = document.module_at(node.span().start).into_iter().flat_map(|module| module.nodes());
        let found = items.flat_map(|item| {
            let may_be_hidden = namesakes(item).any(|name| name.kind() == Kind::Name && !is_outer(name));
            namesakes(item)
                .filter(is_use)
                .filter(move |&name| !may_be_hidden || declaration(name).is_some_and(is_outer))
        });
        return found.map(|name| (name, Role::Read)).collect();
    }
    let first = is_use(&node)
        .then_some(node)
        .or_else(|| namesakes(node.item()).filter(is_use).find(|&name| declaration(name) == declared));
    let accesses = flow.zip(first).into_iter().flat_map(|(flow, first)| flow.accesses(first.id()));
    accesses.filter_map(|access| Some((document.node(access.node)?, access.role))).collect()
}
