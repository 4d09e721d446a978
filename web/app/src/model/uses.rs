//! Where the selected name is declared, written and read.

use ptxplore_core::{
    Span,
    flow::{Flow, declaration, finding_uses},
    isa::Role,
    syntax::{Field, Kind, Node, NodeId},
};

use super::queries::Queries;
use crate::jobs::{AT_ONCE_MS, Job, Slices};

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
    /// `None` unless `node` is a name, and its function has been analysed.
    pub fn start(node: Node<'_>, queries: &Queries) -> Option<Job<Self>> {
        let name =
            if node.kind() == Kind::Component { node.child(Field::Base).unwrap_or(node) } else { node };
        let id = matches!(name.kind(), Kind::Register | Kind::Symbol | Kind::Name).then(|| name.id())?;
        let flow = queries.item_flow(name.item()).get()?.flow.clone();
        Some(queries.jobs.start_on("Finding uses", AT_ONCE_MS, id, async move |name, slices| {
            Self::of(name, flow.as_deref(), &slices).await
        }))
    }

    async fn of(name: Node<'_>, flow: Option<&Flow>, slices: &Slices) -> Self {
        let mention = |node: Node<'_>, relation| Mention { node: node.id(), span: node.span(), relation };
        let found = slices.run(finding_uses(name, flow)).await;
        let mut origins =
            Vec::from_iter(declaration(name).map(|declared| mention(declared, Relation::Declared)));
        if let Some(flow) =
            flow.filter(|_| found.iter().any(|&(other, role)| other == name && role != Role::Write))
        {
            let writes = slices.run(flow.finding_definitions(name.id())).await;
            let nodes = writes.into_iter().filter_map(|write| name.document().node(write.node));
            origins.extend(nodes.map(|node| mention(node, Relation::Reaches)));
        }
        let relation = |role| if role == Role::Read { Relation::Read } else { Relation::Written };
        Self { origins, all: found.into_iter().map(|(node, role)| mention(node, relation(role))).collect() }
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
