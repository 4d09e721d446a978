//! One side of a unified diff.

use super::{Side, extract::Extract, line_kind::is_statement};

pub(super) fn is_hunk_header(line: &str) -> bool {
    line.strip_prefix("@@ -").is_some_and(|rest| rest.starts_with(|it: char| it.is_ascii_digit()))
}

/// The lines of the hunks that have PTX on either side.
pub(super) fn side(text: &str, side: Side) -> Option<Extract<'_>> {
    let is_change =
        |line: &str| line.strip_prefix(['+', '-']).is_some_and(|rest| is_statement(rest.trim_start()));
    // People also write diffs by hand, with no header. A mere list has only one sign.
    let has_headers = text.lines().any(is_hunk_header);
    let has_sign = |sign| text.lines().any(|line| line.starts_with(sign) && is_change(line));
    (has_headers || has_sign('+') && has_sign('-')).then_some(())?;

    let (mut extract, dropped) = (Extract::new(text), if side == Side::New { '-' } else { '+' });
    let (mut is_in_hunk, mut is_of_ptx) = (!has_headers, false);
    let (mut file_start, mut hunk_start) = (0, 0);
    let mut lines = text.split_inclusive('\n').peekable();
    while let Some(line) = lines.next() {
        let starts_file =
            line.starts_with("--- ") && lines.peek().is_some_and(|next| next.starts_with("+++ "));
        let marked = line.strip_prefix([' ', '+', '-']).filter(|_| !starts_file && line.trim_end() != "--");
        // Some tools drop the space before a tab or a line break.
        let content = marked.or((line.starts_with(['\t', '\r', '\n']) || !has_headers).then_some(line));
        match content.filter(|_| is_in_hunk && !starts_file && !line.starts_with("+++ ")) {
            Some(content) => {
                is_of_ptx |= mentions_ptx(content);
                if !line.starts_with(dropped) {
                    extract.copy(content);
                }
            }
            None if line.starts_with('\\') => {}
            None => {
                if !core::mem::take(&mut is_of_ptx) {
                    extract.truncate(hunk_start);
                }
                if starts_file {
                    extract.close_blocks(file_start);
                    file_start = extract.text.len();
                }
                (is_in_hunk, hunk_start) = (is_hunk_header(line) || !has_headers, extract.text.len());
            }
        }
    }
    if !is_of_ptx {
        extract.truncate(hunk_start);
    }
    extract.close_blocks(file_start);
    Some(extract).filter(|extract| side == Side::Old || !extract.text.is_empty())
}

/// The diff may be of a test or a source that has the PTX inside it.
fn mentions_ptx(line: &str) -> bool {
    let after = |sign| line.split_once(sign).map_or("", |(_, rest)| rest);
    line.trim_start().starts_with(".target ")
        || [line, after(':'), after('"')].into_iter().any(super::line_kind::has_statement)
}
