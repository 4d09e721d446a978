//! The instruction table: its columns, and which rows it shows in what order.

use std::io;

use leptos::prelude::Read;
use ptxplore_core::{
    Document, Span,
    isa::Resolved,
    syntax::{
        Field, Node, NodeId,
        ast::{Instruction, Reference},
    },
};

use super::{
    code::Piece,
    knowledge::Knowledge,
    lines::{base_name, chain, path_of},
    markup::Markup,
};

const WIDTH_SAMPLE: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    Line,
    Function,
    Guard,
    Opcode,
    Modifiers,
    Operands,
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
    pub const ALL: [Self; 17] = {
        use Column::*;
        [
            Line, Function, Runs, Lanes, Sectors, Conflicts, Depth, Guard, Opcode, Modifiers, Operands,
            Class, Type, Space, Writes, Reads, Source,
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
    pub fn applies(self, knowledge: &Knowledge) -> bool {
        self.meaning().is_none() || knowledge.profiles.read().is_some()
    }

    /// The figure of a run that this column holds, and its text.
    fn figure(self, instruction: Instruction<'_>, knowledge: &Knowledge) -> Option<(f64, String)> {
        self.meaning()?;
        let profiles = knowledge.profiles.read();
        let profile = profiles.as_ref()?.get(&instruction.node().id())?;
        let mean =
            |sum: u64, count: u64| (count > 0).then(|| (10.0 * sum as f64 / count as f64).round() / 10.0);
        let number = match self {
            Self::Runs => profile.executions as f64,
            Self::Lanes => mean(profile.active_lanes, profile.executions)?,
            Self::Sectors => mean(profile.sectors, profile.global_accesses)?,
            _ => (profile.shared_accesses > 0).then_some(profile.conflicts as f64)?,
        };
        let is_conflict = self == Self::Conflicts && profile.conflicts > 0;
        Some((
            number,
            if is_conflict { format!("{number} ({}-way)", profile.worst_ways) } else { number.to_string() },
        ))
    }

    /// The parts of an instruction that this column holds.
    fn nodes<'a>(self, instruction: Instruction<'a>, knowledge: &Knowledge) -> Vec<Node<'a>> {
        let written = |field| instruction.node().children_in(field).collect();
        let resolved = |pick: fn(&Resolved<'a>) -> Vec<Node<'a>>| {
            knowledge.resolve(instruction).as_ref().map(pick).unwrap_or_default()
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
        matches!(self, Self::Depth | Self::Source)
    }

    fn has_commas(self) -> bool {
        matches!(self, Self::Operands | Self::Writes | Self::Reads)
    }

    /// The whole value, for filtering, sorting and export.
    fn text(self, instruction: Instruction<'_>, knowledge: &Knowledge) -> String {
        match self {
            Self::Line => instruction.node().position().line.to_string(),
            Self::Function => instruction
                .function()
                .map_or_else(String::new, |function| knowledge.readable(function.name()).short.clone()),
            Self::Depth => {
                let (node, flow) = (instruction.node(), knowledge.flow(instruction.node().item()));
                let depth = flow.and_then(|flow| Some(flow.loop_depth(flow.index_of(node.id())?)));
                depth.filter(|&depth| depth > 0).map_or_else(String::new, |depth| depth.to_string())
            }
            Self::Source => {
                let chain = chain(instruction.node(), knowledge).into_iter();
                let places = chain.map(|place| {
                    format!("{}:{}", base_name(&path_of(place, instruction.node())), place.line)
                });
                places.collect::<Vec<_>>().join(" ← ")
            }
            Self::Runs | Self::Lanes | Self::Sectors | Self::Conflicts => {
                self.figure(instruction, knowledge).map(|(_, text)| text).unwrap_or_default()
            }
            Self::Class => knowledge
                .resolve(instruction)
                .map_or_else(String::new, |resolved| resolved.form().class().to_string()),
            _ => {
                let parts: Vec<_> =
                    self.nodes(instruction, knowledge).iter().map(|node| node.preview(usize::MAX)).collect();
                parts.join(if self.has_commas() { ", " } else { "" })
            }
        }
    }

    /// A width in characters that fits nearly all of `rows`, judged from a sample.
    pub fn width(self, document: &Document, knowledge: &Knowledge, rows: &[NodeId]) -> usize {
        // Measuring it would analyse every function in the sample.
        if self.needs_flow() {
            return self.name().len();
        }
        let sample = rows.iter().step_by(rows.len() / WIDTH_SAMPLE + 1).chain(rows.last());
        let length = |instruction: Instruction<'_>| match self {
            // A mangled name fills the column anyway, and is slow to demangle.
            Self::Function => instruction.function().map_or(0, |function| function.name().len()),
            _ => self.text(instruction, knowledge).chars().count(),
        };
        let mut lengths: Vec<_> =
            sample.filter_map(|&id| Instruction::cast(document.node(id)?)).map(length).collect();
        lengths.sort_unstable();
        // A few long cells, such as those with mangled names, are cut rather than widening every row.
        let usual = lengths.get(lengths.len() * 9 / 10).map_or(0, |usual| usual + 4);
        let longest = lengths.last().copied().unwrap_or(0);
        let widest = match self {
            Self::Function => 11,
            Self::Modifiers => 22,
            _ => 44,
        };
        longest.min(usual.max(14)).clamp(self.name().len().min(7) + 1, widest)
    }

    /// Without an instruction, the cell is empty.
    pub fn write_cell(
        self,
        instruction: Option<Instruction<'_>>,
        knowledge: &Knowledge,
        markup: &mut Markup,
    ) {
        markup.element("div", &[("role", "gridcell"), ("data-column", self.name())], |markup| {
            instruction.inspect(|&instruction| self.write_contents(instruction, knowledge, markup));
        });
    }

    fn write_contents(self, instruction: Instruction<'_>, knowledge: &Knowledge, markup: &mut Markup) {
        match self {
            Self::Class => {
                let class = self.text(instruction, knowledge);
                markup.span(&format!("c-{class}"), &class);
            }
            Self::Line | Self::Function | Self::Depth | Self::Source => {
                markup.text(&self.text(instruction, knowledge))
            }
            _ if self.meaning().is_some() => markup.text(&self.text(instruction, knowledge)),
            // A row has room for a few operands, and a statement may have a million.
            _ => {
                for (index, node) in self.nodes(instruction, knowledge).into_iter().take(24).enumerate() {
                    if index > 0 && self.has_commas() {
                        markup.code(&Piece::comma());
                    }
                    markup.code(&Piece::of(node, knowledge));
                }
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sort {
    pub column: Column,
    pub is_descending: bool,
}

impl Sort {
    pub const SOURCE_ORDER: Self = Self { column: Column::Line, is_descending: false };

    /// The order after a click on the heading of `column`.
    pub fn toggled(self, column: Column) -> Self {
        Self { column, is_descending: self.column == column && !self.is_descending }
    }
}

/// One word of the filter: `global`, `-global` to exclude, or `opcode:ld` to look in one column.
struct Term {
    column: Option<Column>,
    needle: String,
    is_excluded: bool,
}

impl Term {
    fn new(word: &str) -> Self {
        let excluded =
            word.strip_prefix('-').filter(|rest| rest.starts_with(|first: char| !first.is_ascii_digit()));
        let word = excluded.unwrap_or(word).to_ascii_lowercase();
        let in_column =
            |column: Column| Some((Some(column), word.strip_prefix(column.name())?.strip_prefix(':')?));
        let (column, needle) = Column::ALL.into_iter().find_map(in_column).unwrap_or((None, &word));
        Self { column, needle: needle.to_owned(), is_excluded: excluded.is_some() }
    }

    fn admits(
        &self,
        instruction: Instruction<'_>,
        knowledge: &Knowledge,
        is_traced: impl Fn(NodeId) -> bool,
    ) -> bool {
        if self.needle == "is:traced" {
            return is_traced(instruction.node().id()) != self.is_excluded;
        }
        let text = match self.column {
            Some(column) => column.text(instruction, knowledge).to_ascii_lowercase(),
            None => instruction.node().text().to_ascii_lowercase(),
        };
        let is_found = match self.column {
            // `%r1` is not a part of `%r12`, but `%tid` is of `%tid.x`.
            Some(Column::Writes | Column::Reads) if !self.needle.is_empty() => text
                .split(", ")
                .any(|name| name == self.needle || name.split('.').next() == Some(&self.needle)),
            _ => !text.is_empty() && text.contains(&self.needle),
        };
        is_found != self.is_excluded
    }
}

/// The instructions inside `scope` that pass `filter`, in the order of `sort`.
pub fn rows(
    document: &Document,
    knowledge: &Knowledge,
    scope: Option<Span>,
    filter: &str,
    sort: Sort,
    is_traced: impl Fn(NodeId) -> bool,
) -> Vec<NodeId> {
    let terms: Vec<_> = filter.split_whitespace().map(Term::new).collect();
    let items = document.modules().flat_map(|module| module.nodes());
    let passing = items
        .filter(|item| scope.is_none_or(|scope| scope.covers(item.span())))
        .flat_map(Node::instructions)
        .filter(|&instruction| terms.iter().all(|term| term.admits(instruction, knowledge, &is_traced)));
    if sort.column == Column::Line {
        let mut ids: Vec<_> = passing.map(|instruction| instruction.node().id()).collect();
        if sort.is_descending {
            ids.reverse();
        }
        return ids;
    }
    let mut keyed: Vec<_> = passing
        .map(|instruction| {
            // The bits of a float that is not negative are in the same order as its value.
            let figure = sort.column.figure(instruction, knowledge).map(|(number, _)| number.to_bits());
            ((figure, sort.column.text(instruction, knowledge)), instruction.node().id())
        })
        .collect();
    // Stable in both directions, so equal rows stay in source order.
    keyed.sort_by(|(a, _), (b, _)| if sort.is_descending { b.cmp(a) } else { a.cmp(b) });
    keyed.into_iter().map(|(_, id)| id).collect()
}

pub fn write_csv(
    out: impl io::Write,
    document: &Document,
    knowledge: &Knowledge,
    rows: &[NodeId],
) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(out);
    let columns = || Column::ALL.into_iter().filter(|column| column.applies(knowledge));
    csv.write_record(columns().map(Column::name))?;
    for instruction in rows.iter().filter_map(|&id| Instruction::cast(document.node(id)?)) {
        csv.write_record(columns().map(|column| inert(column.text(instruction, knowledge))))?;
    }
    csv.flush()
}

/// Keeps a spreadsheet from reading a cell as a formula.
fn inert(cell: String) -> String {
    if cell.starts_with(['=', '+', '-', '@']) { format!("'{cell}") } else { cell }
}
