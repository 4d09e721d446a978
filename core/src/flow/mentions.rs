//! From a name to its declaration, and from either to every use.

use alloc::vec::Vec;

use super::Flow;
use crate::{
    Task,
    isa::Role,
    model::{Meaning, Names, is_use, split_number},
    syntax::{Field, Kind, Node, ast::Reference},
    task::Pace,
};

/// Where the register, variable, label or function named at `node` is declared.
///
/// For a function or an `.extern` variable this is its definition, if the module has one.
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
    let name = Reference::cast(node)?.name_node();
    node.document().node(Names::of(name).definition(name)?.declaration)?.child(Field::Name)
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
    let node = Reference::cast(node).map_or(node, Reference::name_node);
    let (document, own, mut found) = (node.document(), node.item(), Vec::new());
    let symbol = Names::read(own, pace).await.definition(node);
    let declaration = symbol.map(|symbol| symbol.declaration);
    let is_outer = symbol.is_some_and(|symbol| matches!(symbol.meaning, Meaning::Function))
        || declaration.and_then(|id| document.node(id)).is_some_and(|it| it.item().kind() == Kind::Variable);
    // In a range, `g01` is `g1`.
    let member = symbol.and_then(|symbol| symbol.count.and(split_number(node.text())));
    let may_be_same = |name| name == node.text() || member.is_some() && split_number(name) == member;
    // The flow has only the names in instructions, and a `.branchtargets` names labels too.
    let is_label = symbol.is_some_and(|symbol| matches!(symbol.meaning, Meaning::Label));
    if is_outer || is_label || !is_use(node) {
        for item in node.module().nodes().filter(|&item| is_outer || item == own) {
            // Most items never spell the name, and need no symbol table.
            let mut names = None;
            for other in item.descendants() {
                if is_use(other) && may_be_same(other.text()) {
                    if names.is_none() {
                        names = Some(Names::read(item, pace).await);
                    }
                    let means = names.as_ref().and_then(|names| names.definition(other));
                    found.extend(
                        (means.map(|it| it.declaration) == declaration).then_some((other, Role::Read)),
                    );
                    pace.report(other.span().start as usize, document.text().len());
                }
                pace.spend(usize::from(other.index() % 8 == 0)).await;
            }
        }
    }
    if is_outer || is_label {
        return found;
    }
    // The flow knows which uses write.
    let first = if is_use(node) { Some(node) } else { found.drain(..).map(|(other, _)| other).next() };
    let Some((flow, first)) = flow.zip(first) else { return found };
    for access in flow.accesses(first.id()) {
        found.extend(document.node(access.node).map(|name| (name, access.role)));
        pace.report(access.instruction, flow.instructions().len());
        pace.spend(1).await;
    }
    found
}
