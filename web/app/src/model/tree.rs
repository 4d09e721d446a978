//! The syntax tree as a flat list of the rows that are not folded away.

use std::collections::BTreeMap;

use ptxplore_core::{
    Document,
    syntax::{
        Field, Kind, Module, Node, NodeId, Noise,
        ast::{Function, Instruction},
    },
};
use ptxplore_web::{
    anchor::{Anchor, OffsetMap},
    words::{grouped_count, module_summary},
};

use super::{code::Piece, markup::Markup, queries::Queries};

/// In a document with more instructions, functions start closed so that they can be surveyed.
const MOST_INSTRUCTIONS_OPEN: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Module(usize),
    Node(NodeId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    pub subject: Subject,
    pub depth: u16,
    /// `None` for a leaf.
    pub is_open: Option<bool>,
}

/// Which rows are open.
#[derive(Debug, Default)]
pub struct Expansion {
    chosen: BTreeMap<Anchor, bool>,
    /// Open only until something else is revealed, so that moving the caret leaves no trail.
    revealed: Vec<Anchor>,
    closed_modules: Vec<usize>,
}

impl Expansion {
    pub fn set(&mut self, document: &Document, subject: Subject, is_open: bool) {
        match subject {
            Subject::Module(index) if is_open => self.closed_modules.retain(|&closed| closed != index),
            Subject::Module(index) => self.closed_modules.push(index),
            Subject::Node(id) => {
                self.chosen.extend(document.node(id).map(|node| (Anchor::of(node), is_open)))
            }
        }
    }

    /// Opens what hides `node`, and a function itself.
    pub fn reveal(&mut self, node: Node<'_>) {
        let module = node.document().module_at(node.span().start).map(Module::index);
        self.closed_modules.retain(|&closed| Some(closed) != module);
        self.revealed =
            node.ancestors().skip(usize::from(node.kind() != Kind::Function)).map(Anchor::of).collect();
        self.chosen.retain(|anchor, is_open| *is_open || !self.revealed.contains(anchor));
    }

    pub fn follow(&mut self, shift: &OffsetMap<'_>) {
        let chosen = std::mem::take(&mut self.chosen).into_iter();
        self.chosen.extend(chosen.filter_map(|(anchor, is_open)| Some((anchor.shifted(shift)?, is_open))));
        self.revealed = self.revealed.iter().filter_map(|anchor| anchor.shifted(shift)).collect();
    }

    pub fn rows(&self, document: &Document, hidden: &[Noise]) -> Vec<Row> {
        let is_small =
            document.modules().map(Module::instruction_count).sum::<usize>() <= MOST_INSTRUCTIONS_OPEN;
        let has_module_rows = document.modules().len() > 1;
        let revealed = self.revealed.iter().map(|anchor| (anchor, &true));
        let resolved = revealed
            .chain(&self.chosen)
            .filter_map(|(anchor, &is_open)| Some((anchor.resolve(document)?.id(), is_open)));
        let mut list = RowList { settings: BTreeMap::new(), is_small, hidden, rows: Vec::new() };
        // Collecting a map would bring a sort into the first download.
        list.settings.extend(resolved);
        for module in document.modules() {
            let is_open = !has_module_rows || !self.closed_modules.contains(&module.index());
            if has_module_rows {
                list.rows.push(Row {
                    subject: Subject::Module(module.index()),
                    depth: 0,
                    is_open: Some(is_open),
                });
            }
            for item in module.nodes().filter(|_| is_open) {
                list.add(item, has_module_rows.into());
            }
        }
        list.rows
    }
}

struct RowList<'a> {
    /// Whether each node is open that is not left to its default.
    settings: BTreeMap<NodeId, bool>,
    is_small: bool,
    hidden: &'a [Noise],
    rows: Vec<Row>,
}

impl RowList<'_> {
    fn add(&mut self, node: Node<'_>, depth: u16) {
        if !self.hidden.is_empty() && Noise::of(node).is_some_and(|noise| self.hidden.contains(&noise)) {
            return;
        }
        let is_open = node.has_children().then(|| {
            self.settings.get(&node.id()).copied().unwrap_or_else(|| match node.kind() {
                Kind::Function => self.is_small && node.child(Field::Body).is_some(),
                kind => matches!(kind, Kind::Block | Kind::Fragment),
            })
        });
        self.rows.push(Row { subject: Subject::Node(node.id()), depth, is_open });
        if is_open == Some(true) {
            node.children().for_each(|child| self.add(child, depth + 1));
        }
    }
}

/// What a row says.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Caption {
    /// What the node is to its parent, where that adds something.
    field: Option<String>,
    kind: String,
    name: Option<String>,
    code: Option<Piece>,
    /// A decoded value or a count.
    detail: Option<String>,
    tooltip: Option<String>,
    is_broken: bool,
}

impl Caption {
    pub fn of(document: &Document, queries: &Queries, subject: Subject) -> Option<Self> {
        match subject {
            Subject::Node(id) => Some(Self::of_node(document.node(id)?, queries)),
            Subject::Module(index) => Some(Self {
                kind: format!("module {}", index + 1),
                name: Some(module_summary(document.modules().nth(index)?)),
                ..Self::default()
            }),
        }
    }

    pub fn write(self, markup: &mut Markup) {
        self.field.inspect(|field| markup.span("field", field));
        markup.span(if self.is_broken { "kind broken" } else { "kind" }, &self.kind);
        if let Some(name) = self.name {
            let attributes = [("class", "name"), ("title", &self.tooltip.unwrap_or_default())];
            markup.element("span", &attributes, |markup| markup.text(&name));
        }
        self.code.inspect(|piece| markup.element("span", &[("class", "code")], |markup| markup.code(piece)));
        self.detail.inspect(|detail| markup.span("detail", detail));
    }

    fn of_node(node: Node<'_>, queries: &Queries) -> Self {
        let (field, kind) = (node.field().name().replace('_', " "), node.kind().name().replace('_', " "));
        let mut caption = Self { is_broken: node.is_broken(), ..Self::default() };
        (caption.field, caption.kind) = match (node.field(), node.kind()) {
            (Field::Item | Field::Statement | Field::Data, _) => (None, kind),
            (Field::Body, _) | (_, Kind::Keyword | Kind::ParameterList) => (None, field),
            _ => ((field != kind).then_some(field), kind),
        };
        caption.field = slot_name(node, queries).or(caption.field);
        let line = |offset| node.document().position(offset).line;
        match node.kind() {
            Kind::Function => caption.describe_function(node, queries),
            Kind::Block | Kind::Fragment => {
                caption.detail = Some(grouped_count(node.children().count(), "statement"))
            }
            Kind::ParameterList => {
                caption.detail = Some(format!("({})", node.children_in(Field::Parameter).count()))
            }
            Kind::Section => caption.code = node.child(Field::Name).map(|name| Piece::of(name, queries)),
            Kind::DataRun => {
                caption.detail = Some(format!("lines {}–{}", line(node.span().start), line(node.span().end)))
            }
            _ => {
                caption.code = Some(Piece::of(node, queries));
                let value = node.value().map(|value| value.to_string());
                caption.detail = value.filter(|value| value != node.text()).map(|value| format!("= {value}"));
            }
        }
        caption
    }

    fn describe_function(&mut self, node: Node<'_>, queries: &Queries) {
        let Some(function) = Function::cast(node) else { return };
        let name = queries.readable(function.name());
        self.kind = if function.is_entry() { "entry" } else { "func" }.into();
        self.name = Some(queries.label(function));
        self.tooltip = Some(name.full.clone());
        self.detail = Some(
            function
                .body()
                .map_or("prototype".into(), |_| grouped_count(function.instruction_count(), "instruction")),
        );
    }
}

/// The name that an instruction's form gives to a modifier or an operand.
fn slot_name(node: Node<'_>, queries: &Queries) -> Option<String> {
    let holders =
        node.ancestors().take_while(|holder| !matches!(holder.field(), Field::Statement | Field::Item));
    let resolved = queries.resolve(Instruction::cast(holders.take(2).last()?.parent()?)?)?;
    let modifier = resolved
        .modifiers()
        .find(|modifier| modifier.node == node)
        .map(|modifier| modifier.slot.name().to_owned());
    modifier.or_else(|| {
        let operand = resolved.operands().find(|operand| operand.operand.node() == node)?;
        Some(format!("{} ({})", operand.slot.name(), operand.role.participle()))
    })
}
