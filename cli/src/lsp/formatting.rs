//! Formatting a whole document.

use lsp_types::{DocumentFormattingParams, TextEdit};
use ptxplore_core::{
    Span,
    print::{Style, format},
};

use super::query::{Answer, Query};

/// One edit, from the first line that changes to the last. The style has no options.
pub fn edits(query: &Query<'_>, _: DocumentFormattingParams) -> Answer<Vec<TextEdit>> {
    let old = query.analysis().text();
    let new = format(query.analysis(), Style::Aligned);
    let new = if new == old { new } else { with_line_ends_of(old, new) };
    if new == old {
        return Ok(Vec::new());
    }
    let start = common_bytes(old.split_inclusive('\n'), new.split_inclusive('\n'));
    let kept =
        common_bytes(old[start..].split_inclusive('\n').rev(), new[start..].split_inclusive('\n').rev());
    let span = Span::new(start as u32, (old.len() - kept) as u32);
    Ok(vec![query.text_edit(span, new[start..new.len() - kept].into())])
}

fn common_bytes<'a>(old: impl Iterator<Item = &'a str>, new: impl Iterator<Item = &'a str>) -> usize {
    old.zip(new).take_while(|(old, new)| old == new).map(|(line, _)| line.len()).sum()
}

/// The core writes LF, but which line ends a buffer has is the editor's choice. This copies the first.
pub fn with_line_ends_of(document: &str, text: String) -> String {
    match document.find(['\r', '\n']).map(|at| &document[at..]) {
        Some(rest) if rest.starts_with('\r') => {
            text.replace("\r\n", "\n").replace('\n', if rest.starts_with("\r\n") { "\r\n" } else { "\r" })
        }
        _ => text,
    }
}
