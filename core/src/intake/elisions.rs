//! The dots that stand for what an excerpt leaves out.

use super::{
    extract::Extract,
    line_kind::{code_of, has_ptx},
};

const DOTS: [&str; 3] = ["...", "…", "⋮"];

pub(super) fn closed(text: &str) -> Option<Extract<'_>> {
    let (mut extract, mut has_any) = (Extract::new(text), false);
    for line in text.split_inclusive('\n') {
        let code = code_of(line).trim();
        let bare = code.trim_start_matches(['[', '(', '<', ' ']);
        let is_omission = DOTS.iter().any(|dots| bare.starts_with(dots))
            || bare.len() < code.len() && bare.starts_with("snip");
        if is_omission && !code.ends_with(';') {
            extract.copy(&line[line.trim_end_matches(['\r', '\n']).len()..]);
            has_any = true;
            continue;
        }
        let found =
            DOTS.iter().filter(|_| !code.contains('"')).find_map(|dots| code_of(line).split_once(dots));
        match found
            .and_then(|(before, after)| without_dots(before, &line[code_of(line).len() - after.len()..]))
        {
            Some((before, after)) => {
                [before, after].into_iter().for_each(|part| extract.copy(part));
                has_any = true;
            }
            None => extract.copy(line),
        }
    }
    extract.close_blocks(0);
    (has_any && has_ptx(text)).then_some(extract)
}

/// What remains on each side of the dots in `= {...}`, `{1, 2, ...}` and `(...)`.
fn without_dots<'a>(before: &'a str, after: &'a str) -> Option<(&'a str, &'a str)> {
    let (before, after) = (before.trim_end(), after.trim_start_matches(['.', ' ']));
    match before.strip_suffix('{').and_then(|it| it.trim_end().strip_suffix('=')).zip(after.strip_prefix('}'))
    {
        Some((name, rest)) => Some((name.trim_end(), rest)),
        None if before.ends_with('(') && after.starts_with(')') => Some((before, after)),
        None => Some((before.strip_suffix(',')?, after)).filter(|_| before.contains('=')),
    }
}
