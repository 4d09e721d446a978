//! What a log, a listing or a quotation puts before each line.

use alloc::{collections::BTreeMap, string::String, vec::Vec};

use super::{
    extract::Extract,
    line_kind::{is_statement, is_version},
    unified_diff::is_hunk_header,
};

const LONGEST_PREFIX: usize = 256;

/// The lines that vote on the prefix.
const MOST_VOTES: usize = 1000;

/// The prefixes that one text may have.
const MOST_SHAPES: usize = 16;

/// The lines that have the prefix of some statement, without it.
pub(super) fn stripped(text: &str) -> Option<Extract<'_>> {
    // Each with whether it starts a module. The commonest is tried first, so that no mistake passes for a prefix.
    let mut shapes = Vec::from([(commonest_shape(text)?, false)]);
    for line in text.lines() {
        let known = shapes.iter().position(|(shape, _)| after_prefix(line, shape).is_some());
        let prefix = prefix_before(line, is_statement).filter(|prefix| !prefix.trim().is_empty());
        let starts_module = prefix.is_some_and(|prefix| is_version(&line[prefix.len()..]));
        match (known, prefix) {
            (Some(known), _) => shapes[known].1 |= starts_module,
            (None, Some(prefix)) if shapes.len() < MOST_SHAPES => {
                shapes.push((shape_of(prefix), starts_module))
            }
            _ => {}
        }
    }
    let has_several_speakers = shapes.iter().filter(|(_, starts_module)| *starts_module).count() > 1;
    // Processes that print at once mix their lines, so each one's are put together.
    let (mut speakers, mut places) = (Vec::<Vec<&str>>::new(), BTreeMap::new());
    let mut current = 0;
    for line in text.split_inclusive('\n') {
        let content =
            match (0..shapes.len()).find_map(|shape| Some((shape, after_prefix(line, &shapes[shape].0)?))) {
                Some((shape, rest)) => {
                    let speaker =
                        (has_several_speakers.then_some(shape), identity(&line[..line.len() - rest.len()]));
                    let next = places.len();
                    current = *places.entry(speaker).or_insert(next);
                    rest.strip_prefix([' ', '\t']).unwrap_or(rest)
                }
                None if prefix_before(line, is_statement).is_some() => line,
                None => continue,
            };
        speakers.resize_with(speakers.len().max(current + 1), Vec::new);
        speakers[current].push(content);
    }
    // A number that changes with every line only looks like a name.
    if speakers.iter().map(Vec::len).sum::<usize>() < 2 * speakers.len() {
        let mut lines = speakers.concat();
        lines.sort_unstable_by_key(|line| line.as_ptr());
        speakers = Vec::from([lines]);
    }
    let mut extract = Extract::new(text);
    for line in speakers.into_iter().flatten() {
        extract.copy(line);
        extract.end_line();
    }
    Some(extract)
}

fn commonest_shape(text: &str) -> Option<String> {
    let prefixes =
        |starts: fn(&str) -> bool| text.lines().filter_map(move |line| prefix_before(line, starts));
    // The signs of a diff would split the vote.
    if let Some(prefix) = text.contains("@@ -").then(|| prefixes(is_hunk_header).next()).flatten() {
        return Some(shape_of(prefix)).filter(|shape| !shape.is_empty());
    }
    let mut votes = BTreeMap::<String, usize>::new();
    for prefix in prefixes(is_statement).take(MOST_VOTES) {
        *votes.entry(shape_of(prefix)).or_default() += 1;
    }
    let unprefixed = votes.remove("").unwrap_or(0);
    let (shape, count) = votes.into_iter().max_by_key(|&(_, count)| count)?;
    // One word before one statement is more likely a mistake.
    (count > unprefixed.max(1)).then_some(shape)
}

/// The shortest start of a line after which something `starts`, unless that start is code itself.
fn prefix_before(line: &str, starts: fn(&str) -> bool) -> Option<&str> {
    let is_gap = |byte: &u8| b" \t:>|]".contains(byte);
    let bytes = &line.as_bytes()[..line.len().min(LONGEST_PREFIX)];
    let mut places = (0..bytes.len()).filter(|&at| at == 0 || is_gap(&bytes[at - 1]));
    let prefix = &line[..places.find(|&at| starts(&line[at..]))?];
    let is_code = prefix.trim_start().starts_with(['%', '@', '.', '!', '{', '$'])
        || prefix.trim_start().starts_with("//")
        || prefix.contains(['"', ';']);
    Some(if is_code { "" } else { prefix })
}

/// A prefix with `0` for each number and one space for each gap.
fn shape_of(prefix: &str) -> String {
    let mut shape = String::new();
    for character in prefix.trim().chars().map(class_of) {
        if !matches!(character, '0' | ' ') || !shape.ends_with(character) {
            shape.push(character);
        }
    }
    shape
}

fn class_of(character: char) -> char {
    match character {
        '0'..='9' => '0',
        _ if character.is_whitespace() && character != '\n' => ' ',
        _ => character,
    }
}

/// Numbers are padded to a width, so a gap may come or go before one.
fn after_prefix<'a>(line: &'a str, shape: &str) -> Option<&'a str> {
    let skip = |text: &'a str, class| text.trim_start_matches(|it| class_of(it) == class);
    shape.chars().filter(|&wanted| wanted != ' ').try_fold(line, |rest, wanted| {
        let rest = skip(rest, ' ');
        match wanted {
            '0' => Some(skip(rest, '0')).filter(|after| after.len() < rest.len()),
            _ => rest.strip_prefix(wanted),
        }
    })
}

/// The numbers of a prefix that are part of a name, as in `rank3` and `pid=311`.
fn identity(prefix: &str) -> String {
    let (mut numbers, mut letters) = (String::new(), 0);
    for character in prefix.chars() {
        match character {
            // The `T` of a timestamp is no name.
            '0'..='9' if letters > 1 => numbers.push(character),
            _ if character.is_alphabetic() || matches!(character, '_' | '=') => letters += 1,
            _ => letters = 0,
        }
    }
    numbers
}
