//! The programmer's source lines of one function, with the instructions of each.

use std::collections::BTreeMap;

use ptxplore_core::{
    flow::SourceLine,
    syntax::{Node, NodeId},
};

use super::knowledge::Knowledge;

/// Lines with no instructions are shown only in gaps up to this long, to keep the rest in view.
const LONGEST_GAP: u64 = 6;

/// Neighbouring lines get different colours, out of this many.
const BANDS: u64 = 6;

/// The text of source files, by the last part of their paths.
pub type Companions = BTreeMap<String, String>;

#[derive(Clone, Debug, PartialEq)]
pub enum LineRow {
    File { path: String, has_text: bool },
    Line { place: SourceLine, text: String, instructions: Vec<NodeId> },
}

pub fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

pub fn band(place: SourceLine) -> u64 {
    place.line.wrapping_add(place.file) % BANDS
}

/// The lines that `instruction` comes from, its own first and then those of the calls it was inlined at.
pub fn chain(instruction: Node<'_>, knowledge: &Knowledge) -> Vec<SourceLine> {
    let Some(index) = knowledge.flow(instruction.item()).and_then(|flow| flow.index_of(instruction.id()))
    else {
        return Vec::new();
    };
    knowledge.source_map(instruction.item()).chain(index).collect()
}

pub fn path_of(place: SourceLine, node: Node<'_>) -> String {
    let path = node.document().module_at(node.span().start).and_then(|module| place.path(module));
    path.map_or_else(|| format!("file {}", place.file), str::to_owned)
}

pub fn rows(function: Node<'_>, knowledge: &Knowledge, companions: &Companions) -> Vec<LineRow> {
    let Some(flow) = knowledge.flow(function) else { return Vec::new() };
    let map = knowledge.source_map(function);
    let lines: Vec<_> = map.lines().into_iter().collect();
    let mut rows = Vec::new();
    for file in lines.chunk_by(|(first, _), (second, _)| first.file == second.file) {
        let path = path_of(file[0].0, function);
        let dropped: Vec<_> =
            companions.get(base_name(&path)).into_iter().flat_map(|text| text.lines()).collect();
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
        let mut next = file[0].0.line;
        for (place, indices) in file {
            let gap = (next..place.line)
                .filter(|_| !dropped.is_empty())
                .take(if place.line - next <= LONGEST_GAP { usize::MAX } else { 0 });
            rows.extend(gap.map(|line| row(SourceLine::new(place.file, line), Vec::new())));
            rows.push(row(*place, indices.iter().map(|&index| flow.instructions()[index]).collect()));
            next = place.line.saturating_add(1);
        }
    }
    rows
}
