//! The instruction table as CSV.

use std::io;

use ptxplore_core::{
    Document,
    syntax::{NodeId, ast::Instruction},
};

use super::column::Column;
use crate::model::knowledge::Knowledge;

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
