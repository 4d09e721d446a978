//! The differences between two builds.

use alloc::{string::String, vec::Vec};

use serde::Serialize;

use crate::{
    Build, Change, Document, Span,
    diff::{self, Cell, Count, Part, Row, Status},
    syntax::{Module, ast::Function},
};

/// Two builds, compared module by module.
#[derive(Debug)]
#[non_exhaustive]
pub struct DiffReport<'a> {
    /// The old text and the new.
    pub documents: [&'a Document; 2],
    /// Every part, whether or not it differs.
    pub parts: Vec<Part>,
    /// The number of each part's module, from 1.
    pub modules: Vec<usize>,
    /// The functions that changed, the most first.
    pub overview: Vec<Change>,
    /// Whether either build has syntax errors. What was not understood was not compared.
    pub has_errors: bool,
}

#[derive(Serialize)]
struct Record<'a> {
    same: bool,
    errors: bool,
    overview: Vec<ChangeRecord<'a>>,
    parts: Vec<PartRecord<'a>>,
}

#[derive(Serialize)]
struct Heading<'a> {
    module: usize,
    old: Option<&'a str>,
    new: Option<&'a str>,
    classes: &'a [Count],
}

#[derive(Serialize)]
struct ChangeRecord<'a> {
    #[serde(flatten)]
    heading: Heading<'a>,
    #[serde(flatten)]
    change: &'a Change,
}

#[derive(Serialize)]
struct PartRecord<'a> {
    #[serde(flatten)]
    heading: Heading<'a>,
    opcodes: &'a [Count],
    bytes: &'a [Count],
    rows: Vec<RowRecord<'a>>,
}

#[derive(Serialize)]
struct RowRecord<'a> {
    status: Status,
    old: Option<CellRecord<'a>>,
    new: Option<CellRecord<'a>>,
}

#[derive(Serialize)]
struct CellRecord<'a> {
    line: u32,
    span: Span,
    text: &'a str,
}

impl<'a> DiffReport<'a> {
    /// Compares some modules of each build in their order, with some functions [paired by hand](diff::comparing_paired).
    pub fn new(builds: [Build<'a>; 2], modules: [Vec<Module<'a>>; 2], by_hand: &[[String; 2]]) -> Self {
        let (mut parts, mut numbers) = (Vec::new(), Vec::new());
        for index in 0.. {
            let [old, new] = modules.each_ref().map(|side| side.get(index).copied());
            let Some(module) = old.or(new) else { break };
            parts.extend(diff::comparing_paired(old, new, by_hand).finish());
            numbers.resize(parts.len(), module.index() + 1);
        }
        let documents = builds.map(|build| build.analysis.document());
        let has_errors = documents.iter().zip(&modules).any(|(document, modules)| match modules[..] {
            [] => document.foreign.is_some(),
            _ => modules.iter().flat_map(|module| module.syntax_diagnostics()).any(|found| found.is_error()),
        });
        let overview = Change::overview(builds, &parts).finish();
        Self { documents, parts, modules: numbers, overview, has_errors }
    }

    /// The indices of the parts that have differing rows.
    pub fn differing(&self) -> impl Iterator<Item = usize> {
        (0..self.parts.len()).filter(|&index| self.parts[index].differences().next().is_some())
    }

    /// Whether anything differs, in the code or in the real resources.
    pub fn has_differences(&self) -> bool {
        !self.overview.is_empty() || self.differing().next().is_some()
    }

    /// The old name and the new of a part's function. That of bare statements is empty.
    pub fn names(&self, part: usize) -> [Option<&'a str>; 2] {
        let items = [self.parts[part].old, self.parts[part].new];
        [0, 1].map(|side| {
            Some(Function::cast(self.documents[side].node(items[side]?)?).map_or("", Function::name))
        })
    }

    /// What is serialised. Its spans are of two texts, so `locate` says how to give each.
    pub fn record(&self, locate: fn(&Document, Span) -> Span) -> impl Serialize {
        let heading = |part: usize| {
            let [old, new] = self.names(part);
            Heading { module: self.modules[part], old, new, classes: &self.parts[part].classes }
        };
        let cell = |document: &'a Document, cell: Option<Cell>| {
            cell.map(|Cell { span, .. }| CellRecord {
                line: document.position(span.start).line,
                span: locate(document, span),
                text: &document.text()[span.range()],
            })
        };
        let row = |row: &Row| RowRecord {
            status: row.status,
            old: cell(self.documents[0], row.old),
            new: cell(self.documents[1], row.new),
        };
        let part = |index: usize| {
            let part = &self.parts[index];
            PartRecord {
                heading: heading(index),
                opcodes: &part.opcodes,
                bytes: &part.bytes,
                rows: part.differences().map(row).collect(),
            }
        };
        Record {
            same: !self.has_differences() && !self.has_errors,
            errors: self.has_errors,
            overview: self
                .overview
                .iter()
                .map(|change| ChangeRecord { heading: heading(change.part), change })
                .collect(),
            parts: self.differing().map(part).collect(),
        }
    }
}
