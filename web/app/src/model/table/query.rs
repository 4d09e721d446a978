//! Which rows the instruction table shows, and in what order.

use ptxplore_core::{
    Document, Span,
    syntax::{Node, NodeId, ast::Instruction},
};

use super::column::Column;
use crate::model::knowledge::Knowledge;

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
        .map(|instruction| (sort_key(&sort.column.text(instruction, knowledge)), instruction.node().id()))
        .collect();
    // Stable in both directions, so equal rows stay in source order.
    keyed.sort_by(|(a, _), (b, _)| if sort.is_descending { b.cmp(a) } else { a.cmp(b) });
    keyed.into_iter().map(|(_, id)| id).collect()
}

/// Puts each number's length before it, so that `%r9` sorts before `%r10`.
fn sort_key(text: &str) -> Vec<u8> {
    let mut key = Vec::new();
    for run in text.as_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit()) {
        key.extend(run[0].is_ascii_digit().then(|| b'0' + run.len().min(20) as u8));
        key.extend(run);
    }
    key
}
