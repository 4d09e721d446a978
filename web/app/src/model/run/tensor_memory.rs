//! Tensor memory as outlines and as text.

use std::{fmt::Write, ops::Range};

use ptxplore_core::sim::{ElementType, TensorCells, TensorMemoryView};

use super::{
    operation::{lanes, runs, spans},
    values::shortened,
};

/// The strings are SVG paths, in columns across and lanes down, but for the last.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Occupancy {
    pub allocated: String,
    pub written: String,
    /// What was written in columns that have been freed since.
    pub stale: String,
    pub summary: String,
}

pub fn rectangle(path: &mut String, lanes: &Range<u32>, columns: &Range<u32>) {
    let _ = write!(path, "M{} {}H{}V{}H{0}z", columns.start, lanes.start, columns.end, lanes.end);
}

pub fn outline(cells: &TensorCells) -> String {
    let mut path = String::new();
    lanes(cells).iter().for_each(|lanes| rectangle(&mut path, lanes, &cells.columns));
    path
}

impl Occupancy {
    pub fn of(memory: &TensorMemoryView) -> Self {
        let (mut this, all_lanes) = (Self::default(), 0..TensorMemoryView::LANES);
        let allocations: Vec<_> = memory.allocations().collect();
        allocations.iter().for_each(|columns| rectangle(&mut this.allocated, &all_lanes, columns));
        let (allocated, free): (Vec<_>, Vec<_>) = (0..TensorMemoryView::COLUMNS)
            .partition(|column| allocations.iter().any(|columns| columns.contains(column)));
        let (written, stale);
        (this.written, written) = written_among(memory, &allocated);
        (this.stale, stale) = written_among(memory, &free);
        this.summary = match allocations.is_empty() {
            true => "No columns are allocated.".into(),
            false => format!("Allocated: columns {}.", spans(allocations)),
        };
        if !written.is_empty() {
            this.summary += &format!(" Written: columns {}.", spans(written));
        }
        if !stale.is_empty() {
            this.summary += &format!(" Written, then freed: columns {}.", spans(stale));
        }
        this
    }
}

/// The outline of the written cells in some columns, and the columns that have any.
fn written_among(memory: &TensorMemoryView, columns: &[u32]) -> (String, Vec<Range<u32>>) {
    let by_lane: Vec<_> = (0..TensorMemoryView::LANES)
        .map(|lane| runs(&mut columns.iter().copied().filter(|&column| memory.cell(lane, column).is_some())))
        .collect();
    let (mut path, mut top, mut has_any) = (String::new(), 0, [false; TensorMemoryView::COLUMNS as usize]);
    for alike in by_lane.chunk_by(|one, next| one == next) {
        let lanes = top..top + alike.len() as u32;
        for run in &alike[0] {
            rectangle(&mut path, &lanes, run);
            has_any[run.start as usize..run.end as usize].fill(true);
        }
        top = lanes.end;
    }
    (path, runs(&mut (0..TensorMemoryView::COLUMNS).filter(|&column| has_any[column as usize])))
}

/// The elements in a cell, from its low bits: shortened, and whole.
pub fn cell_text(bits: u32, shown_as: ElementType) -> [String; 2] {
    let elements = (0..u32::BITS).step_by(8 * shown_as.size());
    let whole: Vec<_> = elements.map(|shift| shown_as.show((bits >> shift).into())).collect();
    [whole.iter().map(|text| shortened(text)).collect::<Vec<_>>().join(" "), whole.join(", ")]
}
