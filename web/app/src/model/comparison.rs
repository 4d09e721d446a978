//! The differences between two texts, as rows to draw side by side.

use ptxplore_core::{
    Document,
    diff::{Cell, Count, Part, Row},
    syntax::{NodeId, ast::Function},
};

use super::knowledge::Knowledge;

/// Rows shown before and after a difference.
const CONTEXT: usize = 2;

#[derive(Clone, Debug, PartialEq)]
pub enum ComparisonRow {
    /// A function's name, and the change in its figures.
    Heading(String, String),
    Statement(Row),
    /// So many rows without a difference.
    Skipped(usize),
}

pub fn rows(parts: &[Part], [old, new]: [&Document; 2], knowledge: &Knowledge) -> Vec<ComparisonRow> {
    let name =
        |document: &Document, id: Option<NodeId>| {
            Some(Function::cast(document.node(id?)?).map_or("statements".to_owned(), |function| {
                knowledge.readable(function.name()).short.clone()
            }))
        };
    let mut rows = Vec::new();
    for part in parts.iter().filter(|part| part.differences().next().is_some()) {
        let title = match (name(old, part.old), name(new, part.new)) {
            (None, None) => "Outside functions".to_owned(),
            (Some(old), Some(new)) if old != new => format!("{old} → {new}"),
            (Some(both), Some(_)) => both,
            (Some(old), None) => format!("{old}, removed"),
            (None, Some(new)) => format!("{new}, added"),
        };
        let change = |Count { name, old, new, .. }: &Count, unit| format!("{name} {old} → {new}{unit}");
        let figures: Vec<_> = part
            .classes
            .iter()
            .map(|count| change(count, ""))
            .chain(part.bytes.iter().map(|count| change(count, " B")))
            .collect();
        rows.push(ComparisonRow::Heading(title, figures.join(" · ")));
        for (index, &row) in part.rows.iter().enumerate() {
            match rows.last_mut() {
                _ if part.is_near_difference(index, CONTEXT) => rows.push(ComparisonRow::Statement(row)),
                Some(ComparisonRow::Skipped(count)) => *count += 1,
                _ => rows.push(ComparisonRow::Skipped(1)),
            }
        }
    }
    rows
}

/// A cell's line number and its text on one line.
pub fn cell_text(document: &Document, cell: Cell) -> Option<(u32, String)> {
    let words = document.text().get(cell.span.range())?.split_whitespace().take(100);
    Some((document.position(cell.span.start).line, words.collect::<Vec<_>>().join(" ")))
}
