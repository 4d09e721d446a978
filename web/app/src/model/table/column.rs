//! The columns of the instruction table, and what each holds for an instruction.

use std::{future::poll_fn, task::Poll};

use leptos::prelude::{Read, ReadValue, StoredValue};
use ptxplore_core::{
    Document,
    isa::Resolved,
    syntax::{
        Field, Node, NodeId,
        ast::{Instruction, Reference},
    },
};
use ptxplore_web::words::tenths;

use crate::model::{
    code::Piece,
    lines::{base_name, chain, path_of},
    markup::Markup,
    queries::Queries,
};

/// A longer table has only so many of its rows measured.
pub const WIDTH_SAMPLE: usize = 100;

/// In characters. It holds a usual index, such as `x[ctaid.x·ntid.x + tid.x]`.
const VALUE_WIDTH: usize = 34;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    Line,
    Function,
    Guard,
    Opcode,
    Modifiers,
    Operands,
    Value,
    Class,
    Type,
    Space,
    Writes,
    Reads,
    Depth,
    Source,
    Runs,
    Lanes,
    Sectors,
    Conflicts,
}

impl Column {
    pub const ALL: [Self; 18] = {
        use Column::*;
        [
            Line, Function, Runs, Lanes, Sectors, Conflicts, Depth, Guard, Opcode, Modifiers, Operands,
            Value, Class, Type, Space, Writes, Reads, Source,
        ]
    };

    pub fn name(self) -> &'static str {
        match self {
            Self::Line => "line",
            Self::Function => "function",
            Self::Guard => "guard",
            Self::Opcode => "opcode",
            Self::Modifiers => "modifiers",
            Self::Operands => "operands",
            Self::Value => "value",
            Self::Class => "class",
            Self::Type => "type",
            Self::Space => "space",
            Self::Writes => "writes",
            Self::Reads => "reads",
            Self::Depth => "loop",
            Self::Source => "source",
            Self::Runs => "runs",
            Self::Lanes => "lanes",
            Self::Sectors => "sectors",
            Self::Conflicts => "conflicts",
        }
    }

    /// What a heading's tooltip says, where its name is not enough.
    pub fn meaning(self) -> Option<&'static str> {
        Some(match self {
            Self::Runs => "How many times a warp ran it",
            Self::Lanes => "The mean number of active lanes",
            Self::Sectors => "The mean number of 32-byte sectors for each global access",
            Self::Conflicts => "The extra passes over shared memory in all, and the worst conflict",
            _ => return None,
        })
    }

    /// Whether it has anything to show. Those that report on a run wait for one.
    pub fn applies(self, queries: &Queries) -> bool {
        self.meaning().is_none() || queries.profiles.read().is_some()
    }

    /// The figure of a run that this column holds.
    fn figure(self, instruction: Instruction<'_>, queries: &Queries) -> Option<String> {
        let profile = *queries.profiles.read().as_ref()?.get(&instruction.node().id())?;
        Some(match self {
            Self::Runs => profile.executions.to_string(),
            Self::Lanes => tenths(profile.mean_lanes()?),
            Self::Sectors => tenths(profile.mean_sectors()?),
            _ if profile.shared_accesses == 0 => return None,
            _ if profile.conflicts == 0 => "0".into(),
            _ => format!("{} ({}-way)", profile.conflicts, profile.worst_ways),
        })
    }

    /// The parts of an instruction that this column holds.
    fn nodes<'a>(self, instruction: Instruction<'a>, queries: &Queries) -> Vec<Node<'a>> {
        let written = |field| instruction.node().children_in(field).collect();
        let resolved = |pick: fn(&Resolved<'a>) -> Vec<Node<'a>>| {
            queries.resolve(instruction).as_ref().map(pick).unwrap_or_default()
        };
        match self {
            Self::Guard => written(Field::Guard),
            Self::Opcode => written(Field::Opcode),
            Self::Modifiers => written(Field::Modifier),
            Self::Operands => written(Field::Operand),
            Self::Type => resolved(|resolved| resolved.types().collect()),
            Self::Space => resolved(|resolved| resolved.spaces().collect()),
            Self::Writes => resolved(|resolved| resolved.writes().into_iter().map(Reference::node).collect()),
            Self::Reads => resolved(|resolved| resolved.reads().into_iter().map(Reference::node).collect()),
            _ => Vec::new(),
        }
    }

    pub fn needs_flow(self) -> bool {
        matches!(self, Self::Depth | Self::Source | Self::Value)
    }

    /// Waits for all that the columns' texts need in one item, which would otherwise be left blank.
    pub async fn prepare(columns: &[Self], item: Node<'_>, queries: StoredValue<Queries>) {
        if columns.iter().any(|column| column.needs_flow()) {
            let flow = queries.read_value().item_flow(item);
            flow.wait().await;
        }
        if columns.contains(&Self::Value) {
            let tools = queries.read_value().values;
            let tools = poll_fn(|_| tools.get().map_or(Poll::Pending, Poll::Ready)).await;
            let values = (tools.of_item)(item, &queries.read_value());
            values.wait().await;
        }
        if columns.contains(&Self::Function) {
            let labels = queries.read_value().labels();
            labels.wait().await;
        }
    }

    fn has_commas(self) -> bool {
        matches!(self, Self::Operands | Self::Writes | Self::Reads)
    }

    /// The whole value, for filtering, sorting and export.
    pub(super) fn text(self, instruction: Instruction<'_>, queries: &Queries) -> String {
        match self {
            Self::Line => instruction.node().position().line.to_string(),
            Self::Function => {
                instruction.function().map_or_else(String::new, |function| queries.label(function))
            }
            Self::Depth => {
                let (node, flow) = (instruction.node(), queries.flow(instruction.node().item()));
                let depth = flow.and_then(|flow| Some(flow.loop_depth(flow.index_of(node.id())?)));
                depth.filter(|&depth| depth > 0).map_or_else(String::new, |depth| depth.to_string())
            }
            Self::Source => {
                let chain = chain(instruction.node(), queries).into_iter();
                let places = chain.map(|place| {
                    format!("{}:{}", base_name(&path_of(place, instruction.node())), place.line)
                });
                places.collect::<Vec<_>>().join(" ← ")
            }
            Self::Runs | Self::Lanes | Self::Sectors | Self::Conflicts => {
                self.figure(instruction, queries).unwrap_or_default()
            }
            Self::Value => queries
                .values
                .peek()
                .and_then(|tools| (tools.cell)(instruction.node(), queries))
                .unwrap_or_default(),
            Self::Class => queries
                .resolve(instruction)
                .map_or_else(String::new, |resolved| resolved.form().class().to_string()),
            _ => {
                let parts: Vec<_> =
                    self.nodes(instruction, queries).iter().map(|node| node.preview(usize::MAX)).collect();
                parts.join(if self.has_commas() { ", " } else { "" })
            }
        }
    }

    /// A width in characters that fits nearly all of `rows`, judged from a sample.
    pub fn width(self, document: &Document, queries: &Queries, rows: &[NodeId]) -> usize {
        // Measuring it would analyse every function in the sample.
        if self.needs_flow() {
            return if self == Self::Value { VALUE_WIDTH } else { self.name().len() };
        }
        let sample = rows.iter().step_by(rows.len() / WIDTH_SAMPLE + 1).chain(rows.last());
        let length = |instruction: Instruction<'_>| match self {
            // A mangled name fills the column anyway, and is slow to demangle.
            Self::Function => instruction.function().map_or(0, |function| function.name().len()),
            _ => self.text(instruction, queries).chars().count(),
        };
        let mut lengths: Vec<_> =
            sample.filter_map(|&id| Instruction::cast(document.node(id)?)).map(length).collect();
        tiny_sort::unstable::sort(&mut lengths);
        // A few long cells, such as those with mangled names, are cut rather than widening every row.
        let usual = lengths.get(lengths.len() * 9 / 10).map_or(0, |usual| usual + 4);
        let longest = lengths.last().copied().unwrap_or(0);
        let widest = match self {
            Self::Function if longest > 60 => 16,
            Self::Function => 11,
            _ => 56,
        };
        longest
            .min(usual.max(if self == Self::Modifiers { 32 } else { 14 }))
            .clamp(self.name().len().min(7) + 1, widest)
    }

    pub fn write_cell(self, instruction: Instruction<'_>, queries: &Queries, markup: &mut Markup) {
        markup.element("div", &[("role", "gridcell"), ("data-column", self.name())], |markup| {
            self.write_contents(instruction, queries, markup);
        });
    }

    fn write_contents(self, instruction: Instruction<'_>, queries: &Queries, markup: &mut Markup) {
        match self {
            Self::Class => {
                let class = self.text(instruction, queries);
                markup.span(&format!("c-{class}"), &class);
            }
            // The column is narrow, and what tells the instances of a template apart comes last.
            Self::Function => {
                let label = self.text(instruction, queries);
                let (stem, rest) = label.split_at(label.find(['<', '(', '#']).unwrap_or(label.len()));
                markup.element("span", &[("class", "stem"), ("title", &label)], |markup| markup.text(stem));
                markup
                    .element("span", &[("class", "instance"), ("title", &label)], |markup| markup.text(rest));
            }
            Self::Value => {
                let value = self.text(instruction, queries);
                markup.element("span", &[("title", &value)], |markup| markup.text(&value));
            }
            Self::Line | Self::Depth | Self::Source => markup.text(&self.text(instruction, queries)),
            _ if self.meaning().is_some() => markup.text(&self.text(instruction, queries)),
            // A row has room for a few operands, and a statement may have a million.
            _ => {
                for (index, node) in self.nodes(instruction, queries).into_iter().take(24).enumerate() {
                    if index > 0 && self.has_commas() {
                        markup.code(&Piece::comma());
                    }
                    markup.code(&Piece::of(node, queries));
                }
            }
        }
    }
}
