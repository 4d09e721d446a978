//! Where the selected name is declared, written and read.

use ptxplore_core::{
    Span,
    flow::{declaration, uses},
    isa::Role,
    syntax::{Field, Kind, Node, NodeId},
};

use super::knowledge::Knowledge;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Declared,
    /// A write whose value the selected read may see.
    Reaches,
    Written,
    Read,
}

impl Relation {
    pub fn word(self) -> &'static str {
        match self {
            Self::Declared => "declared",
            Self::Reaches => "comes from",
            Self::Written => "written",
            Self::Read => "read",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mention {
    pub node: NodeId,
    pub span: Span,
    pub relation: Relation,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Uses {
    /// The declaration, and the writes that reach the selection.
    pub origins: Vec<Mention>,
    /// Every read and write, in text order.
    pub all: Vec<Mention>,
}

impl Uses {
    /// Empty unless `node` is a name.
    pub fn of(node: Node<'_>, knowledge: &Knowledge) -> Self {
        let name =
            if node.kind() == Kind::Component { node.child(Field::Base).unwrap_or(node) } else { node };
        if !matches!(name.kind(), Kind::Register | Kind::Symbol | Kind::Name) {
            return Self::default();
        }
        let mention = |node: Node<'_>, relation| Mention { node: node.id(), span: node.span(), relation };
        let flow = knowledge.flow(name.item());
        let found = uses(name, flow.as_deref());
        let is_read = found.iter().any(|&(other, role)| other == name && role != Role::Write);
        let writes = flow.iter().filter(|_| is_read).flat_map(|flow| flow.reaching_definitions(name.id()));
        let reaching =
            writes.filter_map(|write| Some(mention(name.document().node(write.node)?, Relation::Reaches)));
        Self {
            origins: declaration(name)
                .map(|declared| mention(declared, Relation::Declared))
                .into_iter()
                .chain(reaching)
                .collect(),
            all: found
                .into_iter()
                .map(|(node, role)| {
                    mention(node, if role == Role::Read { Relation::Read } else { Relation::Written })
                })
                .collect(),
        }
    }

    pub fn len(&self) -> usize {
        self.origins.len() + self.all.len()
    }

    pub fn get(&self, index: usize) -> Option<Mention> {
        self.origins.get(index).or_else(|| self.all.get(index - self.origins.len())).copied()
    }

    /// The value of `data-access` on a name.
    pub fn mark(&self, id: NodeId) -> Option<&'static str> {
        self.all
            .binary_search_by_key(&id, |mention| mention.node)
            .ok()
            .map(|index| self.all[index].relation.word())
    }
}

/// The instructions that the names in `node` are computed from, in text order.
pub fn trace(node: Node<'_>, knowledge: &Knowledge) -> Vec<NodeId> {
    let Some(flow) = knowledge.flow(node.item()) else { return Vec::new() };
    flow.trace(node.descendants().map(Node::id)).into_iter().map(|index| flow.instructions()[index]).collect()
}
