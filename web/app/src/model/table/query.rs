//! Which rows the instruction table shows, and in what order.

use std::sync::Arc;

use leptos::prelude::*;
use ptxplore_core::{
    Document, Span,
    syntax::{Module, NodeId, ast::Instruction},
};
use ptxplore_web::anchor::Anchor;

use super::column::Column;
use crate::{
    jobs::{Job, Slices},
    model::queries::Queries,
};

/// Milliseconds for which finding the rows may hold the page. Only a very long table is blank for a moment.
const FOUND_AT_ONCE_MS: f64 = 60.0;

/// The clock is read after so many instructions.
const ROWS_PER_BURST: usize = 512;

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

    fn is_traced(&self) -> bool {
        self.needle == "is:traced"
    }

    fn admits(&self, instruction: Instruction<'_>, queries: &Queries, traced: &[NodeId]) -> bool {
        if self.is_traced() {
            return traced.binary_search(&instruction.node().id()).is_ok() != self.is_excluded;
        } else if self.needle == "is:product" {
            let form = queries.resolve(instruction).map(|resolved| resolved.form());
            return form.is_some_and(|form| form.is_matrix_product()) != self.is_excluded;
        }
        let text = match self.column {
            Some(column) => column.text(instruction, queries).to_ascii_lowercase(),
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

/// All that decides the rows.
pub struct Query {
    queries: StoredValue<Queries>,
    scope: Option<Span>,
    terms: Vec<Term>,
    sort: Sort,
    /// Those that the terms and the order look at.
    columns: Vec<Column>,
    traced: Arc<Vec<NodeId>>,
    picked: Option<Vec<Anchor>>,
}

impl Query {
    /// `traced` is asked only if the filter needs it. While that gives `None`, so does this.
    ///
    /// The caller runs again when a profile or a launch changes that the rows depend on.
    pub fn new(
        queries: StoredValue<Queries>,
        (filter, sort): (&str, Sort),
        scope: Option<Span>,
        picked: Option<Vec<Anchor>>,
        traced: impl FnOnce() -> Option<Arc<Vec<NodeId>>>,
    ) -> Option<Self> {
        let terms: Vec<_> = filter.split_whitespace().map(Term::new).collect();
        let columns: Vec<_> = terms.iter().filter_map(|term| term.column).chain([sort.column]).collect();
        if columns.iter().any(|column| column.meaning().is_some()) {
            queries.read_value().profiles.track();
        }
        if columns.contains(&Column::Value) {
            queries.read_value().launches.with(|_| ());
        }
        let traced = if terms.iter().any(Term::is_traced) { traced()? } else { Arc::default() };
        Some(Self { queries, scope, traced, picked, terms, sort, columns })
    }

    pub fn start(self) -> Job<Vec<NodeId>> {
        let jobs = self.queries.read_value().jobs;
        jobs.start("Filtering", FOUND_AT_ONCE_MS, async move |document, slices| {
            self.rows(document, &slices).await
        })
    }

    async fn rows(&self, document: &Document, slices: &Slices) -> Vec<NodeId> {
        let (queries, Sort { column, is_descending }) = (self.queries, self.sort);
        let (mut rows, mut keyed, mut seen) = (Vec::new(), Vec::new(), 0);
        let items = document.modules().flat_map(Module::nodes);
        for item in items.filter(|item| self.scope.is_none_or(|scope| scope.covers(item.span()))) {
            Column::prepare(&self.columns, item, queries).await;
            for instruction in item.instructions() {
                match self.admits(instruction) {
                    true if column == Column::Line => rows.push(instruction.node().id()),
                    true => {
                        let key = sort_key(&column.text(instruction, &queries.read_value()));
                        keyed.push((key, instruction.node().id()));
                    }
                    false => {}
                }
                seen += 1;
                if seen % ROWS_PER_BURST == 0 {
                    slices
                        .give_way(f64::from(instruction.node().span().end) / document.text().len() as f64)
                        .await;
                }
            }
        }
        if is_descending {
            rows.reverse();
        }
        // Stable in both directions, so equal rows stay in source order.
        tiny_sort::stable::sort_by(
            &mut keyed,
            |(a, _), (b, _)| if is_descending { b.cmp(a) } else { a.cmp(b) },
        );
        rows.extend(keyed.into_iter().map(|(_, id)| id));
        rows
    }

    fn admits(&self, instruction: Instruction<'_>) -> bool {
        let is_picked = |picked: &Vec<Anchor>| {
            let span = instruction.node().span();
            let next = picked.get(picked.partition_point(|anchor| anchor.offset() < span.start));
            next.is_some_and(|anchor| span.contains(anchor.offset()))
        };
        self.picked.as_ref().is_none_or(is_picked)
            && self
                .terms
                .iter()
                .all(|term| term.admits(instruction, &self.queries.read_value(), &self.traced))
    }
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
