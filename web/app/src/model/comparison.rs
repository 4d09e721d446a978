//! The differences between two texts, as rows to draw side by side.

use std::sync::Arc;

use ptxplore_core::{
    Analysis, Build, Change, Document, Span,
    diff::{self, Cell, Count, Part, Row, Status},
    summary::Assembled,
    syntax::{NodeId, ast::Function},
};
use ptxplore_web::workspace::{Compared, Log};

use super::queries::Queries;
use crate::jobs::Slices;

/// Rows shown before and after a difference.
const CONTEXT: usize = 2;

const ROWS_PER_SLICE: usize = 4096;

/// No row has room for more. A statement may have a million operands.
const MOST_MARKS: usize = 24;
const LONGEST_STRETCH: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ComparisonRow {
    /// Of the part with this index.
    Heading(usize),
    /// The indices of a part, and of a row in it.
    Statement(usize, usize),
    /// So many rows without a difference.
    Skipped(usize),
}

pub struct Comparison {
    other: Arc<Analysis>,
    /// Whether the other build is the old side.
    pub is_other_older: bool,
    parts: Vec<Part>,
    pub overview: Vec<Change>,
    /// In the order of the overview, and then what stands outside functions.
    pub rows: Vec<ComparisonRow>,
    pub differences: usize,
    /// The first syntax error of either text. What was not understood was not compared.
    pub error: Option<String>,
}

impl Comparison {
    /// `log` is that of the open text.
    pub async fn of(
        open: &Analysis,
        log: Option<&Log>,
        other: Arc<Analysis>,
        how: &Compared,
        slices: &Slices,
    ) -> Self {
        let assembled = [log, how.log.as_ref()].map(|log| {
            log.filter(|log| !log.is_of_earlier_build)
                .map(|log| Assembled::read(&log.text))
                .unwrap_or_default()
        });
        let builds = [(open, &assembled[0]), (&other, &assembled[1])]
            .map(|(analysis, assembled)| Build { analysis, assembled });
        let [old, new] = oldest_first(builds, how.is_older);
        let by_hand: Vec<_> =
            how.pairs.iter().map(|pair| oldest_first(pair.clone().into(), how.is_older)).collect();
        let mut parts = Vec::new();
        for index in 0..open.modules().len().max(other.modules().len()) {
            let modules = [old, new].map(|build| build.analysis.module(index));
            parts.extend(slices.run(diff::comparing_paired(modules[0], modules[1], &by_hand)).await);
        }
        let overview = slices.run(Change::overview([old, new], &parts)).await;
        let outside = (0..parts.len()).filter(|&number| parts[number].old.or(parts[number].new).is_none());
        let order = overview.iter().map(|change| change.part).chain(outside);
        let (mut rows, mut differences) = (Vec::new(), 0);
        for (number, part) in
            order.map(|it| (it, &parts[it])).filter(|(_, part)| part.differences().next().is_some())
        {
            rows.push(ComparisonRow::Heading(number));
            for (index, row) in part.rows.iter().enumerate() {
                differences += usize::from(row.status != Status::Same);
                match rows.last_mut() {
                    _ if part.is_near_difference(index, CONTEXT) => {
                        rows.push(ComparisonRow::Statement(number, index))
                    }
                    Some(ComparisonRow::Skipped(count)) => *count += 1,
                    _ => rows.push(ComparisonRow::Skipped(1)),
                }
                if index % ROWS_PER_SLICE == 0 {
                    slices.give_way(1.0).await;
                }
            }
        }
        let error = [open.document(), other.document()]
            .into_iter()
            .flat_map(Document::syntax_diagnostics)
            .find(|found| found.is_error());
        let error = error.map(|error| error.message);
        Self { other, is_other_older: how.is_older, parts, overview, rows, differences, error }
    }

    /// The old text and the new.
    pub fn documents<'a>(&'a self, open: &'a Document) -> [&'a Document; 2] {
        oldest_first([open, &self.other], self.is_other_older)
    }

    pub fn classes(&self, part: usize) -> &[Count] {
        &self.parts[part].classes
    }

    /// A function's name, and the change in its figures.
    pub fn heading(&self, part: usize, open: &Document, queries: &Queries) -> (String, String) {
        let part = &self.parts[part];
        let name = |document: &Document, id: Option<NodeId>, label: &dyn Fn(Function<'_>) -> String| {
            Some(Function::cast(document.node(id?)?).map_or("statements".to_owned(), label))
        };
        let [of_open, of_other] = oldest_first([part.old, part.new], self.is_other_older);
        let names = [
            name(open, of_open, &|function| queries.label(function)),
            name(&self.other, of_other, &|function| queries.label_among(self.other.known_labels(), function)),
        ];
        let title = match oldest_first(names, self.is_other_older) {
            [None, None] => "Outside functions".to_owned(),
            [Some(old), Some(new)] if old != new => format!("{old} → {new}"),
            [Some(both), Some(_)] => both,
            [Some(old), None] => format!("{old}, removed"),
            [None, Some(new)] => format!("{new}, added"),
        };
        let change = |Count { name, old, new, .. }: &Count, unit| format!("{name} {old} → {new}{unit}");
        let classes = part.classes.iter().map(|count| change(count, ""));
        (
            title,
            classes.chain(part.bytes.iter().map(|count| change(count, " B"))).collect::<Vec<_>>().join(" · "),
        )
    }

    /// A row, and what differs on each of its sides.
    pub fn statement(&self, part: usize, row: usize) -> (Row, [&[Span]; 2]) {
        let part = &self.parts[part];
        (part.rows[row], part.marks(&part.rows[row]))
    }
}

/// Turns what is of the open text and of the other build into what is of the old and of the new, and back.
fn oldest_first<T>([open, other]: [T; 2], is_other_older: bool) -> [T; 2] {
    if is_other_older { [other, open] } else { [open, other] }
}

/// A cell's text on one line.
pub struct Shown {
    pub line: u32,
    pub before: String,
    /// From the first mark to the last, and whether each piece is one.
    pub changed: Vec<(bool, String)>,
    pub after: String,
}

impl Shown {
    pub fn of(document: &Document, cell: Cell, marks: &[Span]) -> Option<Self> {
        let text =
            |start: u32, end: u32| Some(on_one_line(document.text().get(start as usize..end as usize)?));
        let mut done = marks.first().map_or(cell.span.end, |first| first.start);
        let (before, mut changed) = (text(cell.span.start, done)?, Vec::new());
        for mark in marks.iter().take(MOST_MARKS) {
            changed.extend([(false, text(done, mark.start)?), (true, text(mark.start, mark.end)?)]);
            done = mark.end;
        }
        Some(Self {
            line: document.position(cell.span.start).line,
            before,
            changed,
            after: text(done, cell.span.end)?,
        })
    }

    pub fn whole(&self) -> String {
        let changed: String = self.changed.iter().map(|(_, text)| text.as_str()).collect();
        format!("{}{changed}{}", self.before, self.after)
    }
}

fn on_one_line(text: &str) -> String {
    let mut line: Vec<_> =
        text.chars().take(LONGEST_STRETCH).map(|c| if c.is_whitespace() { ' ' } else { c }).collect();
    let is_cut = line.len() == LONGEST_STRETCH;
    line.dedup_by(|next, last| *next == ' ' && *last == ' ');
    line.into_iter().chain(is_cut.then_some('…')).collect()
}
