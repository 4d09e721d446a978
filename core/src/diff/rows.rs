//! The rows of an alignment.

use alloc::vec::Vec;

use super::{Row, Status, align, listing::ComparedLine, marks::InlineDiff, search::Alignment};
use crate::{Document, Span, task::Pace};

/// The rows, and what differs within the changed ones on each side.
pub(super) async fn of(
    alignment: &Alignment<'_>,
    documents: Option<[&Document; 2]>,
    pace: &Pace,
) -> (Vec<Row>, [Vec<Span>; 2]) {
    let [old, new] = alignment.sides.map(|listing| &listing.lines);
    let mut rows = Vec::with_capacity(old.len() + new.len() - alignment.pairs.len());
    let mut inline_diff = InlineDiff::default();
    for (before, after, pair) in align::gaps(&alignment.pairs, (old.len(), new.len())) {
        pace.report(before.start, old.len());
        for row in unpaired(&old[before], &new[after]) {
            rows.push(row);
            pace.spend(1).await;
        }
        let Some((pair, documents)) = pair.zip(documents) else { continue };
        let status = if alignment.is_same(pair, pace).await { Status::Same } else { Status::Changed };
        if status == Status::Changed {
            inline_diff.mark(alignment, pair, documents, pace).await;
        }
        let [old, new] = alignment.lines(pair).map(|line| Some(line.cell));
        rows.push(Row { status, old, new });
    }
    (rows, inline_diff.marks)
}

/// The rows of the lines between two pairs, with their labels side by side.
fn unpaired(old: &[ComparedLine], new: &[ComparedLine]) -> impl Iterator<Item = Row> {
    let (mut old, mut new) = (old.iter().peekable(), new.iter().peekable());
    core::iter::from_fn(move || {
        let (status, old, new) = if let Some(line) = old.next_if(|line| !line.is_label()) {
            (Status::Removed, Some(line), None)
        } else if let Some(line) = new.next_if(|line| !line.is_label()) {
            (Status::Added, None, Some(line))
        } else {
            (Status::Same, old.next(), new.next())
        };
        old.or(new).map(|_| Row { status, old: old.map(|line| line.cell), new: new.map(|line| line.cell) })
    })
}
