//! The programmer's source lines of one function, with the instructions of each.

use std::{borrow::Cow, cmp::Reverse, collections::HashSet};

use ptxplore_core::{
    Document,
    flow::SourceLine,
    syntax::{Module, Node, NodeId, ast},
};
use ptxplore_web::workspace::File;

use super::queries::{ItemFlow, Queries};
use crate::jobs::Slices;

/// Lines with no instructions are shown only in gaps up to this long, to keep the rest in view.
const LONGEST_GAP: u64 = 6;

/// Neighbouring lines get different colours, out of this many.
const BANDS: u64 = 6;

#[derive(Clone, Debug, PartialEq)]
pub enum LineRow {
    File { path: String, has_text: bool },
    Line { place: SourceLine, text: String, instructions: Vec<NodeId> },
}

pub fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// The names of the files that a text says it was compiled from.
pub fn source_names(document: &Document) -> HashSet<String> {
    let paths =
        document.modules().flat_map(Module::nodes).filter_map(|item| ast::File::cast(item)?.decoded_path());
    paths.map(|path| base_name(&path).into()).collect()
}

pub fn band(place: SourceLine) -> u64 {
    place.line.wrapping_add(place.file) % BANDS
}

/// The lines that `instruction` comes from, its own first and then those of the calls it was inlined at.
pub fn chain(instruction: Node<'_>, queries: &Queries) -> Vec<SourceLine> {
    let known = queries.item_flow(instruction.item()).get();
    let chain = |known: &ItemFlow| {
        Some(known.sources.chain(known.flow.as_ref()?.index_of(instruction.id())?).collect())
    };
    known.as_deref().and_then(chain).unwrap_or_default()
}

pub fn path_of(place: SourceLine, node: Node<'_>) -> String {
    let path = node.document().module_at(node.span().start).and_then(|module| place.decoded_path(module));
    path.map_or_else(|| format!("file {}", place.file), Cow::into_owned)
}

/// In the order of the files, or else in each file with the lines of most instructions first.
pub async fn rows(
    function: Node<'_>,
    known: &ItemFlow,
    sources: &[File],
    is_by_count: bool,
    slices: &Slices,
) -> Vec<LineRow> {
    let (Some(flow), map) = (&known.flow, &known.sources) else { return Vec::new() };
    let lines: Vec<_> = slices.run(map.listing_lines()).await.into_iter().collect();
    let mut rows = Vec::new();
    for file in lines.chunk_by(|(first, _), (second, _)| first.file == second.file) {
        let path = path_of(file[0].0, function);
        let source = sources.iter().find(|source| source.name == base_name(&path));
        let dropped: Vec<_> = source.into_iter().flat_map(|source| source.text.lines()).collect();
        let text = |place: SourceLine| {
            let embedded = || map.embedded_text(place).map(|span| &function.document().text()[span.range()]);
            usize::try_from(place.line - 1)
                .ok()
                .and_then(|index| dropped.get(index).copied())
                .or_else(embedded)
        };
        let row = |place, instructions| LineRow::Line {
            place,
            text: text(place).unwrap_or_default().chars().take(300).collect(),
            instructions,
        };
        rows.push(LineRow::File { path, has_text: file.iter().any(|&(place, _)| text(place).is_some()) });
        let (mut next, mut file) = (file[0].0.line, Vec::from_iter(file));
        if is_by_count {
            file.sort_by_key(|(_, indices)| Reverse(indices.len()));
        }
        for (place, indices) in file {
            slices.give_way(1.0).await;
            let gap = (next..place.line)
                .filter(|_| !dropped.is_empty() && !is_by_count)
                .take(if place.line.saturating_sub(next) <= LONGEST_GAP { usize::MAX } else { 0 });
            rows.extend(gap.map(|line| row(SourceLine::new(place.file, line), Vec::new())));
            rows.push(row(*place, indices.iter().map(|&index| flow.instructions()[index]).collect()));
            next = place.line.saturating_add(1);
        }
    }
    rows
}
