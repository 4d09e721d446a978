//! The notation `OLD => NEW`, by which an exercise says how one text differs from another.

use std::ops::Range;

/// Applies each line of `edits` in turn.
pub fn apply(text: &str, edits: &str) -> Result<String, String> {
    let mut text = text.to_owned();
    for edit in edits.lines() {
        let (old, new) =
            edit.split_once("=>").ok_or_else(|| format!("`{edit}` is not of the form `OLD => NEW`"))?;
        let mut range = locate(&text, old.trim())?;
        let (before, after) = (text[..range.start].trim_end_matches([' ', '\t']), &text[range.end..]);
        if new.trim().is_empty() && before.ends_with('\n') && after.starts_with('\n') {
            // Remove the whole line, so that a blank one does not show the student where it was.
            range = before.len()..range.end + 1;
        }
        text.replace_range(range, new.trim());
    }
    Ok(text)
}

/// Finds the only occurrence of `quote`. `FIRST ... LAST` matches from `FIRST` through the next `LAST`.
pub fn locate(text: &str, quote: &str) -> Result<Range<usize>, String> {
    let (first, last) = quote.split_once(" ... ").unwrap_or((quote, ""));
    let places: Vec<_> = text.match_indices(first).map(|(start, _)| start).collect();
    let [start] = places[..] else {
        return Err(format!("`{first}` must be in the code once, but is there {} times", places.len()));
    };
    let rest = start + first.len();
    let gap = text[rest..].find(last).ok_or_else(|| format!("no `{last}` follows `{first}` in the code"))?;
    Ok(start..rest + gap + last.len())
}
