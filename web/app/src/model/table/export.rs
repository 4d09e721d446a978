//! The instruction table as CSV.

use std::io;

use leptos::prelude::{ReadValue, StoredValue};
use ptxplore_core::{
    Document,
    syntax::{NodeId, ast::Instruction},
};

use super::column::Column;
use crate::{jobs::Slices, model::queries::Queries};

/// Without it, Excel reads `←` and any other such character in the system's code page.
const BYTE_ORDER_MARK: &str = "\u{feff}";

pub async fn to_csv(
    queries: StoredValue<Queries>,
    document: &Document,
    rows: &[NodeId],
    columns: &[Column],
    slices: &Slices,
) -> io::Result<Vec<u8>> {
    // The writer quotes a cell that has the comment character. Many spreadsheets part cells at a semicolon.
    let mut csv = csv::WriterBuilder::new().comment(Some(b';')).from_writer(Vec::from(BYTE_ORDER_MARK));
    csv.write_record(columns.iter().map(|column| column.name()))?;
    for (index, instruction) in
        rows.iter().filter_map(|&id| Instruction::cast(document.node(id)?)).enumerate()
    {
        Column::prepare(columns, instruction.node().item(), queries).await;
        csv.write_record(
            columns.iter().map(|column| escape_formula(&column.text(instruction, &queries.read_value()))),
        )?;
        slices.give_way(index as f64 / rows.len() as f64).await;
    }
    csv.into_inner().map_err(csv::IntoInnerError::into_error)
}

/// Keeps a spreadsheet from reading a formula, wherever it may take a cell to start.
fn escape_formula(cell: &str) -> String {
    let is_formula = |piece: &str| piece.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']);
    let pieces = cell.split_inclusive([';', '\t', '\r', '\n']);
    pieces.flat_map(|piece| [if is_formula(piece) { "'" } else { "" }, piece]).collect()
}
