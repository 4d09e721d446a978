//! The lines of a log, a session or a dump that stand around PTX.
//!
//! Only a line that is plainly something else ends the PTX. What may be a mistake stays, for the checker to report.

use alloc::vec::Vec;

use super::{
    extract::{Extract, offset_in},
    line_kind::{LineKind, depth_after, is_version},
};

type Line<'a> = (&'a str, LineKind);

pub(super) fn trimmed(text: &str) -> Option<Extract<'_>> {
    let lines = classified(text);
    let starts_module =
        |&index: &usize| lines[index].1 == LineKind::Statement && is_version(lines[index].0.trim_start());
    let mut starts: Vec<_> = (0..lines.len()).filter(starts_module).collect();
    if starts.is_empty() {
        starts.push(lines.iter().position(|line| line.1 == LineKind::Statement)?);
    }
    let (mut extract, mut done) = (Extract::new(text), 0);
    for (index, &start) in starts.iter().enumerate() {
        let next = starts.get(index + 1).copied().unwrap_or(lines.len());
        let first = start - adjoining(lines[done..start].iter().rev());
        let last = start + last_statement(&lines[start..next]);
        done = last + 1 + adjoining(lines[last + 1..next].iter());
        let end = offset_in(text, lines[done - 1].0) + lines[done - 1].0.len();
        extract.end_line();
        extract.copy(&text[offset_in(text, lines[first].0)..end]);
    }
    Some(extract)
}

fn classified(text: &str) -> Vec<Line<'_>> {
    let (mut lines, mut is_in_comment) = (Vec::new(), false);
    for line in text.split_inclusive('\n') {
        let kind = if is_in_comment { LineKind::Comment } else { LineKind::of(line) };
        if is_in_comment || line.trim_start().starts_with("/*") {
            is_in_comment = !line.contains("*/");
        }
        // A message may run straight into the module.
        let ends_in_version =
            |&at: &usize| is_version(&line[at..]) && line[at..].split_whitespace().count() == 2;
        match line.find(".version").filter(|_| kind == LineKind::Foreign).filter(ends_in_version) {
            Some(at) if line[..at].trim_end().ends_with([':', ']', '=', '>']) => {
                lines.extend([(&line[..at], kind), (&line[at..], LineKind::Statement)])
            }
            _ => lines.push((line, kind)),
        }
    }
    lines
}

/// The index of the last line that is a statement, or closes a block that was opened after the first line.
fn last_statement(lines: &[Line<'_>]) -> usize {
    let (mut last, mut depth, mut has_left) = (0, 0, false);
    for (index, &(line, kind)) in lines.iter().enumerate() {
        has_left = kind != LineKind::Statement && (has_left || depth == 0 && kind == LineKind::Foreign);
        let is_code = !has_left && matches!(kind, LineKind::Statement | LineKind::Code);
        let after = if is_code { depth_after(depth, line) } else { depth };
        if kind == LineKind::Statement || after < depth {
            last = index;
        }
        depth = after;
    }
    last
}

/// How many of the lines that lead away from some PTX belong to it. With no foreign line among them, all do.
fn adjoining<'a>(lines: impl Iterator<Item = &'a Line<'a>> + Clone) -> usize {
    if lines.clone().all(|line| line.1 != LineKind::Foreign) {
        return lines.count();
    }
    // Other code next to a foreign line is that language's.
    let is_ours = |&&(line, kind): &&Line<'_>| match kind {
        LineKind::Code => line.trim_start().starts_with(['.', '@', ')']),
        kind => !matches!(kind, LineKind::Foreign | LineKind::Doubtful),
    };
    (1..)
        .zip(lines.take_while(is_ours))
        .filter(|(_, line)| line.1 != LineKind::Blank)
        .last()
        .map_or(0, |(count, _)| count)
}
