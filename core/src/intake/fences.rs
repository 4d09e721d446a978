//! The code blocks of Markdown.

use super::{extract::Extract, line_kind::has_statement};

/// The blocks that have PTX.
pub(super) fn blocks(text: &str) -> Option<Extract<'_>> {
    let (mut extract, mut start) = (Extract::new(text), None);
    for line in text.split_inclusive('\n') {
        let is_fence = ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence));
        match start {
            None if is_fence => start = Some(extract.text.len()),
            // Then a fence is missing, or the PTX is not all in blocks.
            None if has_statement(line) => return None,
            None => {}
            Some(from) if is_fence => (start, _) = (None, extract.keep_if_ptx(from)),
            Some(_) => extract.copy(line),
        }
    }
    start.inspect(|&from| _ = extract.keep_if_ptx(from));
    extract.unless_empty()
}
