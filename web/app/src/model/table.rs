//! The instruction table: its columns, and which rows it shows in what order.

use std::io;

use ptxplore_core::{
    Document, Span,
    syntax::{Field, Node, NodeId, ast::Instruction},
};

use super::{code::Piece, names::Names};

const WIDTH_SAMPLE: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    Line,
    Function,
    Guard,
    Opcode,
    Modifiers,
    Operands,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    Plain(String),
    Code(Vec<Piece>),
}

impl Column {
    pub const ALL: [Self; 6] =
        [Self::Line, Self::Function, Self::Guard, Self::Opcode, Self::Modifiers, Self::Operands];

    pub fn name(self) -> &'static str {
        match self {
            Self::Line => "line",
            Self::Function => "function",
            Self::Guard => "guard",
            Self::Opcode => "opcode",
            Self::Modifiers => "modifiers",
            Self::Operands => "operands",
        }
    }

    /// The parts of an instruction that this column holds.
    fn nodes(self, instruction: Instruction<'_>) -> Vec<Node<'_>> {
        let field = match self {
            Self::Line | Self::Function => return Vec::new(),
            Self::Guard => Field::Guard,
            Self::Opcode => Field::Opcode,
            Self::Modifiers => Field::Modifier,
            Self::Operands => Field::Operand,
        };
        instruction.node().children_in(field).collect()
    }

    /// The whole value, for filtering, sorting and export.
    fn text(self, instruction: Instruction<'_>, names: &Names) -> String {
        match self {
            Self::Line => instruction.node().position().line.to_string(),
            Self::Function => instruction
                .function()
                .map_or_else(String::new, |function| names.readable(function.name()).short.clone()),
            _ => {
                let parts: Vec<_> =
                    self.nodes(instruction).iter().map(|node| node.preview(usize::MAX)).collect();
                parts.join(if self == Self::Modifiers { "" } else { ", " })
            }
        }
    }

    /// A width in characters that fits nearly all of `rows`, judged from a sample.
    pub fn width(self, document: &Document, names: &Names, rows: &[NodeId]) -> usize {
        let sample = rows.iter().step_by(rows.len() / WIDTH_SAMPLE + 1).chain(rows.last());
        let texts = sample.filter_map(|&id| Some(self.text(Instruction::cast(document.node(id)?)?, names)));
        let widest = if self == Self::Function { 12 } else { 30 };
        texts.map(|text| text.chars().count()).max().unwrap_or(0).clamp(self.name().len().min(7) + 1, widest)
    }

    pub fn cell(self, instruction: Instruction<'_>, names: &Names) -> Cell {
        if matches!(self, Self::Line | Self::Function) {
            return Cell::Plain(self.text(instruction, names));
        }
        let mut pieces = Vec::new();
        // A row has room for a few operands, and a statement may have a million.
        for node in self.nodes(instruction).into_iter().take(24) {
            pieces.extend((self != Self::Modifiers && !pieces.is_empty()).then(Piece::comma));
            pieces.push(Piece::of(node));
        }
        Cell::Code(pieces)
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

    fn admits(&self, instruction: Instruction<'_>, names: &Names) -> bool {
        let text = match self.column {
            Some(column) => column.text(instruction, names).to_ascii_lowercase(),
            None => instruction.node().text().to_ascii_lowercase(),
        };
        text.contains(&self.needle) != self.is_excluded
    }
}

/// The instructions inside `scope` that pass `filter`, in the order of `sort`.
pub fn rows(
    document: &Document,
    names: &Names,
    scope: Option<Span>,
    filter: &str,
    sort: Sort,
) -> Vec<NodeId> {
    let terms: Vec<_> = filter.split_whitespace().map(Term::new).collect();
    let items = document.modules().flat_map(|module| module.nodes());
    let passing = items
        .filter(|item| scope.is_none_or(|scope| scope.covers(item.span())))
        .flat_map(Node::descendants)
        .filter_map(Instruction::cast)
        .filter(|&instruction| terms.iter().all(|term| term.admits(instruction, names)));
    if sort.column == Column::Line {
        let mut ids: Vec<_> = passing.map(|instruction| instruction.node().id()).collect();
        if sort.is_descending {
            ids.reverse();
        }
        return ids;
    }
    let mut keyed: Vec<_> =
        passing.map(|instruction| (sort.column.text(instruction, names), instruction.node().id())).collect();
    // Stable in both directions, so equal rows stay in source order.
    keyed.sort_by(|(a, _), (b, _)| if sort.is_descending { b.cmp(a) } else { a.cmp(b) });
    keyed.into_iter().map(|(_, id)| id).collect()
}

pub fn write_csv(out: impl io::Write, document: &Document, names: &Names, rows: &[NodeId]) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(out);
    csv.write_record(Column::ALL.map(Column::name))?;
    for instruction in rows.iter().filter_map(|&id| Instruction::cast(document.node(id)?)) {
        csv.write_record(Column::ALL.map(|column| inert(column.text(instruction, names))))?;
    }
    csv.flush()
}

/// Keeps a spreadsheet from reading a cell as a formula.
fn inert(cell: String) -> String {
    if cell.starts_with(['=', '+', '-', '@']) { format!("'{cell}") } else { cell }
}
