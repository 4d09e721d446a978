//! The code blocks of Markdown.

use super::{
    extract::Extract,
    line_kind::{has_module, has_ptx, has_statement},
};

/// The blocks that have a module, or else those that have any PTX.
pub(super) fn blocks(text: &str) -> Option<Extract<'_>> {
    let is_wanted =
        if has_module(text) { |block: &str| has_module(block) || block.contains(".entry") } else { has_ptx };
    let (mut extract, mut start) = (Extract::new(text), None);
    for line in text.split_inclusive('\n') {
        let is_fence = ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence));
        match start {
            None if is_fence => start = Some(extract.text.len()),
            // Then a fence is missing, or the PTX is not all in blocks.
            None if has_statement(line) => return None,
            None => {}
            Some(from) if is_fence => {
                extract.keep_if(from, is_wanted);
                start = None;
            }
            Some(_) => extract.copy(line),
        }
    }
    start.inspect(|&from| extract.keep_if(from, is_wanted));
    extract.unless_empty()
}
