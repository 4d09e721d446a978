//! One side of a unified diff.

use alloc::{format, vec::Vec};

use super::{
    Side,
    extract::Extract,
    line_kind::{code_of, depth_after, has_statement, is_statement, is_version},
};

/// A line of a hunk, without its sign.
#[derive(Clone, Copy)]
struct Line<'a> {
    text: &'a str,
    /// The only side that has it. Context has none.
    side: Option<Side>,
}

#[derive(Default)]
struct File<'a> {
    is_named_ptx: bool,
    hunks: Vec<Vec<Line<'a>>>,
}

pub(super) fn is_hunk_header(line: &str) -> bool {
    line.strip_prefix("@@ -").is_some_and(|rest| rest.starts_with(|it: char| it.is_ascii_digit()))
}

/// The hunks of the files that have PTX on either side.
pub(super) fn side(text: &str, side: Side) -> Option<Extract<'_>> {
    // People also write diffs by hand, with no header. A mere list has only one sign.
    let has_headers = text.lines().any(is_hunk_header);
    let has_sign = |sign| {
        text.lines().filter_map(|line| line.strip_prefix(sign)).any(|rest| is_statement(rest.trim_start()))
    };
    (has_headers || has_sign('+') && has_sign('-')).then_some(())?;

    let (mut extract, mut cut_headers) = (Extract::new(text), 0);
    let mut has_any = false;
    for file in files(text, has_headers) {
        let lines = || file.hunks.iter().flatten();
        let is_ptx = file.is_named_ptx || lines().any(|line| has_statement(line.text));
        if !is_ptx && !lines().any(|line| quotes_ptx(line.text)) {
            continue;
        }
        has_any = true;
        let on_side = |line: &&Line<'_>| line.side.is_none_or(|own| own == side);
        // With its `.version`, a part of a module would be held to the rules of a whole one.
        let is_part =
            file.hunks.len() > 1 || lines().filter(on_side).map(|it| it.text).fold(0, depth_after) > 0;
        let mut open_since = extract.text.len();
        for hunk in &file.hunks {
            let is_needed = |line: &&Line<'_>| !(is_part && line.side.is_none() && is_version(line.text));
            let hunk: Vec<_> = hunk.iter().filter(on_side).filter(is_needed).copied().collect();
            match is_ptx && has_headers {
                true => write_whole_statements(&mut extract, &hunk, &mut open_since, &mut cut_headers),
                false => hunk.iter().for_each(|line| extract.copy(line.text)),
            }
        }
        extract.close_blocks(open_since);
    }
    has_any.then_some(extract)
}

fn files(text: &str, has_headers: bool) -> Vec<File<'_>> {
    let (mut files, mut current, mut is_in_hunk) = (Vec::new(), File::default(), false);
    let mut lines = text.split_inclusive('\n').peekable();
    while let Some(line) = lines.next() {
        if let Some(new_name) = lines.next_if(|next| line.starts_with("--- ") && next.starts_with("+++ ")) {
            let is_named_ptx =
                [line, new_name].iter().flat_map(|it| it.split_whitespace()).any(|it| it.ends_with(".ptx"));
            files.push(core::mem::replace(&mut current, File { is_named_ptx, hunks: Vec::new() }));
            is_in_hunk = false;
            continue;
        }
        if is_hunk_header(line) || !has_headers && !is_in_hunk {
            current.hunks.push(Vec::new());
            is_in_hunk = true;
        }
        let (side, text) = match line.as_bytes()[0] {
            b'@' if is_hunk_header(line) => continue,
            b'\\' => continue,
            b'+' => (Some(Side::New), &line[1..]),
            // A mail's signature follows `-- `.
            b'-' if line.trim_end() != "--" => (Some(Side::Old), &line[1..]),
            b' ' => (None, &line[1..]),
            // Some tools drop the space before a tab or a line break.
            first if first.is_ascii_whitespace() || !has_headers => (None, line),
            _ => {
                is_in_hunk = false;
                continue;
            }
        };
        current
            .hunks
            .last_mut()
            .filter(|_| is_in_hunk)
            .into_iter()
            .for_each(|hunk| hunk.push(Line { text, side }));
    }
    files.push(current);
    files
}

/// The diff may be of a test or a source that has the PTX inside it.
fn quotes_ptx(line: &str) -> bool {
    [':', '"'].into_iter().filter_map(|sign| line.split_once(sign)).any(|(_, rest)| has_statement(rest))
}

impl<'a> Line<'a> {
    fn code(self) -> &'a str {
        code_of(self.text).trim()
    }

    fn starts_function(self) -> bool {
        self.code().starts_with('.')
            && self.code().split(['(', ' ', '\t']).any(|word| word == ".entry" || word == ".func")
    }

    /// A parameter, the end of the parameters, or a directive after them.
    fn continues_header(self) -> bool {
        let (code, words) = (self.code(), [".param", ".max", ".min", ".req", ".noreturn", ".explicit"]);
        code == ")" || !code.ends_with(';') && words.iter().any(|word| code.starts_with(word))
    }

    /// The arguments of a call, or the end of a list.
    fn continues_statement(self) -> bool {
        let is_whole = has_statement(self.text)
            || self.code().starts_with(['.', '{', '}'])
            || self.code().ends_with(':');
        !is_whole && self.code().split_once([' ', '\t']).is_none_or(|(first, _)| first.ends_with(','))
    }

    fn leaves_statement_open(self) -> bool {
        self.code().ends_with([',', '(']) || self.code().starts_with("call") && !self.code().ends_with(';')
    }
}

/// A hunk may start or end within a statement. The header of a function is made whole. What is left of any other
/// statement is dropped if it has no change.
fn write_whole_statements<'a>(
    extract: &mut Extract<'a>,
    hunk: &[Line<'a>],
    open_since: &mut usize,
    cut_headers: &mut usize,
) {
    let is_context = |lines: &[Line<'_>]| lines.iter().all(|line| line.side.is_none());
    let first = hunk.iter().position(|line| !line.code().is_empty()).unwrap_or(hunk.len());
    let (mut lines, mut is_in_header) = (hunk, hunk.get(first).is_some_and(|line| line.continues_header()));
    let mut is_in_list = is_in_header && [")", ".param"].iter().any(|it| hunk[first].code().starts_with(it));
    if is_in_header {
        extract.close_blocks(*open_since);
        (*open_since, *cut_headers) = (extract.text.len(), *cut_headers + 1);
        let opening = format!(".entry unnamed{cut_headers}{}", if is_in_list { "(" } else { "" });
        extract.replace(&hunk[0].text[..0], &(opening + " "));
    } else {
        let cut = hunk.iter().take_while(|line| line.continues_statement()).count();
        let end = hunk[..cut]
            .iter()
            .position(|line| line.code().ends_with(';') && !line.code().starts_with(char::is_alphabetic));
        lines = end.filter(|&end| is_context(&hunk[..=end])).map_or(hunk, |end| &hunk[end + 1..]);
    }
    let last_end =
        lines.iter().rposition(|line| line.code().ends_with([';', '{', '}', ':'])).map_or(0, |last| last + 1);
    let is_header = |line: &Line<'_>| line.starts_function() || line.continues_header();
    let open =
        lines[last_end..].iter().position(|line| line.leaves_statement_open()).map(|open| last_end + open);
    if let Some(open) = open.filter(|&open| {
        is_context(&lines[open..]) && !lines[last_end..].iter().take(open - last_end + 1).any(is_header)
    }) {
        lines = &lines[..open];
    }
    for line in lines {
        if line.starts_function() {
            extract.close_blocks(*open_since);
            (*open_since, is_in_header) = (extract.text.len(), true);
        }
        extract.copy(line.text);
        let bracket = line.code().rfind(['(', ')']).map(|at| line.code()[at..].starts_with('('));
        is_in_list = bracket.unwrap_or(is_in_list);
        is_in_header &= !line.code().contains(['{', ';']);
    }
    if is_in_header {
        extract.truncate(extract.text.trim_end().trim_end_matches(',').len());
        extract.add_to_line(if is_in_list { ") {" } else { " {" });
    }
    extract.end_line();
}
