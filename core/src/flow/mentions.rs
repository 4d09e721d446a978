//! From a name to its declaration, and from either to every use.

use alloc::vec::Vec;

use super::Flow;
use crate::{
    Task,
    isa::Role,
    paced::Paced,
    scope::{Meaning, scopes_for},
    syntax::{
        Field, Kind, Node, NodeId,
        ast::{Block, Function, Reference, Variable, Visit},
    },
    task::Pace,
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
    let declared = scopes_for(name, node).lookup(document.text(), name).copied();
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
    Task::new(async |pace| uses_paced(node, flow, &pace).await).finish()
}

/// [`uses`] in slices.
pub fn finding_uses<'a>(node: Node<'a>, flow: Option<&'a Flow>) -> Task<'a, Vec<(Node<'a>, Role)>> {
    Task::new(async move |pace| uses_paced(node, flow, &pace).await)
}

async fn uses_paced<'a>(node: Node<'a>, flow: Option<&Flow>, pace: &Pace) -> Vec<(Node<'a>, Role)> {
    let (document, mut found) = (node.document(), Vec::new());
    let is_outer =
        |name: Node<'_>| name.item().kind() == Kind::Variable || name.parent() == Some(name.item());
    if let Some(module) =
        document.module_at(node.span().start).filter(|_| declaration(node).is_some_and(is_outer))
    {
        for item in module.nodes() {
            outer_uses(item, node.text(), &mut found, pace).await;
        }
    } else if let Some(flow) = flow {
        let first = if is_use(node) { Some(node.id()) } else { first_use(node, flow, pace).await };
        for access in first.into_iter().flat_map(|first| flow.accesses(first)) {
            found.extend(document.node(access.node).map(|name| (name, access.role)));
            pace.report(access.instruction, flow.instructions().len());
            pace.spend(1).await;
        }
    }
    found
}

fn is_use(node: Node<'_>) -> bool {
    matches!(node.kind(), Kind::Register | Kind::Symbol)
}

/// The first use of a name that a function declares.
async fn first_use(name: Node<'_>, flow: &Flow, pace: &Pace) -> Option<NodeId> {
    let (declaration, code) = (name.parent()?.id(), &flow.code);
    for (index, other) in code.names.iter().enumerate() {
        if other.declaration == Some(declaration) {
            let first = code.accesses[code.mentions[index][0]].node;
            if name.document().node(first).is_some_and(|first| first.text() == name.text()) {
                return Some(first);
            }
        }
        pace.spend(1).await;
    }
    None
}

/// Adds the uses of `name` in an item, except where a parameter, variable or label of the function hides it.
async fn outer_uses<'a>(item: Node<'a>, name: &str, found: &mut Vec<(Node<'a>, Role)>, pace: &Pace) {
    let is_label = |node: Node<'_>| {
        Meaning::of_label(node.kind()).is_some()
            && node.child(Field::Name).is_some_and(|own| own.text() == name)
    };
    let declares = |variable: Variable<'_>| {
        variable.declarators().any(|one| one.count().is_none() && one.name() == name)
    };
    let mut note =
        |node: Node<'a>| found.extend((is_use(node) && node.text() == name).then_some((node, Role::Read)));
    let signature = Function::cast(item).map(Function::signature);
    if signature.is_some_and(|signature| signature.returns().chain(signature.parameters()).any(declares)) {
        return;
    }
    let Some(body) = Block::of_item(item) else {
        return item.descendants().for_each_paced(pace, note).await;
    };
    // How many of the open blocks are, or are inside, one that hides the name.
    let mut hiding = 0usize;
    for visit in body.walk() {
        match visit {
            Visit::Enter(_) if hiding > 0 => hiding += 1,
            Visit::Enter(block) => {
                let hide = |statement| hiding |= usize::from(is_label(statement));
                block.node().outline_for(Some(name)).for_each_paced(pace, hide).await;
            }
            Visit::Leave => hiding = hiding.saturating_sub(1),
            Visit::Statement(_) if hiding > 0 => {}
            Visit::Statement(statement) if Variable::cast(statement).is_some_and(declares) => hiding = 1,
            Visit::Statement(statement) => {
                statement.descendants().for_each(&mut note);
                pace.report(statement.span().start as usize, item.document().text().len());
            }
        }
        pace.spend(1).await;
    }
}
