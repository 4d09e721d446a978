//! The lines that an editor may fold away.

use std::cmp::Reverse;

use lsp_types::{FoldingRange, FoldingRangeParams};

use super::query::{Answer, Query};

pub fn folds(query: &Query<'_>, _: FoldingRangeParams) -> Answer<Vec<FoldingRange>> {
    let (analysis, mut folds) = (query.analysis(), Vec::new());
    for span in analysis.folds() {
        // A closing bracket on a line of its own stays in view.
        let end = span.start + analysis.text()[span.range()].trim_end().len() as u32;
        let [start_line, end_line] = [span.start, end].map(|offset| analysis.line_of(offset) - 1);
        if start_line < end_line {
            folds.push(FoldingRange { start_line, end_line, ..FoldingRange::default() });
        }
    }
    if let Some(most) = query.client.most_folds.filter(|&most| most < folds.len()) {
        folds.sort_by_key(|fold| Reverse(fold.end_line - fold.start_line));
        folds.truncate(most);
        folds.sort_by_key(|fold| fold.start_line);
    }
    Ok(folds)
}
