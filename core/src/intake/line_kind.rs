//! Telling a line of PTX from other lines by its look.

/// No more of a line is searched for a `;`, so that a line costs the same wherever it is tried.
const LONGEST_STATEMENT: usize = 4096;

/// Directives that are followed by another in PTX. Other assemblers follow them with a name.
const QUALIFIERS: [&str; 9] =
    ["visible", "extern", "weak", "common", "reg", "param", "shared", "local", "const"];

const OTHER_DIRECTIVES: [&str; 7] =
    ["version", "target", "address_size", "entry", "func", "global", "pragma"];

/// Instructions that need no modifier.
const BARE_OPCODES: [&str; 6] = ["ret", "exit", "trap", "bra", "call", "brkpt"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LineKind {
    Blank,
    Comment,
    /// PTX for certain.
    Statement,
    /// What may be part of a statement, or a mistaken one.
    Code,
    /// One word, which could be anything.
    Doubtful,
    /// A sentence, a prompt or a rule.
    Foreign,
}

impl LineKind {
    pub fn of(line: &str) -> Self {
        let line = line.trim_matches(|it: char| it.is_whitespace() || it == '\0');
        let words = || code_of(line).split_whitespace();
        let Some(first) = words().next() else {
            return if line.is_empty() { Self::Blank } else { Self::Comment };
        };
        match () {
            () if line.starts_with("/*") => Self::Comment,
            () if has_statement(line) => Self::Statement,
            () if is_code(code_of(line).trim_end(), first) => Self::Code,
            () if words().nth(1).is_some() || !first.starts_with(char::is_alphanumeric) => Self::Foreign,
            () if first.contains(|it| !is_word(it) && it != ':') => Self::Foreign,
            () => Self::Doubtful,
        }
    }
}

pub(super) fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_' || character == '$'
}

/// The word at the start of a text, and the rest.
pub(super) fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|it| !is_word(it)).unwrap_or(text.len()))
}

/// A line without its `//` comment.
pub(super) fn code_of(line: &str) -> &str {
    line.split_once("//").map_or(line, |(code, _)| code)
}

/// The number of open braces after a line.
pub(super) fn depth_after(depth: usize, line: &str) -> usize {
    code_of(line).bytes().fold(depth, |depth, byte| match byte {
        b'{' => depth + 1,
        b'}' => depth.saturating_sub(1),
        _ => depth,
    })
}

pub(super) fn has_ptx(text: &str) -> bool {
    text.lines().any(has_statement)
}

/// Whether a text starts with `.version 8.0`.
pub(super) fn is_version(text: &str) -> bool {
    let number = text.strip_prefix(".version").filter(|rest| rest.starts_with([' ', '\t']));
    number.is_some_and(|number| number.trim_start().starts_with(|it: char| it.is_ascii_digit()))
}

/// Whether a text has the header of a module anywhere.
pub(super) fn has_module(text: &str) -> bool {
    text.match_indices(".version").any(|(at, _)| is_version(&text[at..])) && text.contains(".target")
}

/// Whether some statement of a template starts like one of PTX, whatever is wrong with the rest of it.
pub(super) fn has_mnemonic(template: &str) -> bool {
    template.split([';', '\n']).any(|statement| {
        let statement = statement.trim_start_matches(|it: char| it == '{' || it.is_whitespace());
        statement.starts_with(".reg")
            || after_mnemonic(statement).is_some_and(|rest| !rest.trim_start().starts_with(['(', '=']))
    })
}

/// Whether a statement starts a line, perhaps after braces or a label.
pub(super) fn has_statement(line: &str) -> bool {
    let line = line.trim_start_matches(|it: char| it == '{' || it.is_whitespace());
    is_statement(line)
        || split_word(line).1.strip_prefix(':').is_some_and(|rest| is_statement(rest.trim_start()))
}

/// Whether a statement starts right here.
pub(super) fn is_statement(text: &str) -> bool {
    match text.strip_prefix('.').map(split_word) {
        Some((name, rest)) => match (name, rest.trim_start()) {
            ("version", _) => is_version(text),
            ("loc" | "file" | "address_size", rest) => rest.starts_with(|it: char| it.is_ascii_digit()),
            ("entry" | "func", rest) => rest.starts_with(|it| is_word(it) || it == '(' || it == '.'),
            ("section", rest) => rest.starts_with(".debug_") && !rest.contains(','),
            (_, rest) => (name == "global" || QUALIFIERS.contains(&name)) && rest.starts_with('.'),
        },
        None => is_instruction(text),
    }
}

/// What follows the guard, the opcode and the modifiers that a text starts with.
fn after_mnemonic(text: &str) -> Option<&str> {
    let unguarded = match text.strip_prefix('@') {
        Some(guard) => split_word(guard.trim_start_matches(['!', '%', ' '])).1.trim_start(),
        None => text,
    };
    let end = unguarded.find(|it| !is_word(it) && it != '.' && it != ':').unwrap_or(unguarded.len());
    let (mnemonic, rest) = unguarded.split_at(end);
    let is_mnemonic = match mnemonic.split_once('.') {
        Some((opcode, modifiers)) => {
            opcode.starts_with(|it: char| it.is_ascii_lowercase())
                && !opcode.contains(':')
                && modifiers.ends_with(|it| it != ':')
        }
        None => BARE_OPCODES.contains(&mnemonic),
    };
    is_mnemonic.then_some(rest)
}

fn is_instruction(text: &str) -> bool {
    after_mnemonic(text).is_some_and(|rest| {
        // A call or an assignment of another language has one of the others first.
        let first_sign = rest.bytes().take(LONGEST_STATEMENT).find(|byte| b";=(\"\n".contains(byte));
        rest.starts_with([' ', '\t', ';', '{']) && first_sign == Some(b';')
    })
}

fn is_code(line: &str, first: &str) -> bool {
    // Other languages have these words too, but follow them with no directive, number or target.
    let second = line.split_whitespace().nth(1).unwrap_or_default();
    let lacks_dot = (QUALIFIERS.contains(&first) || OTHER_DIRECTIVES.contains(&first))
        && (second.starts_with(|it: char| it == '.' || it.is_ascii_digit()) || second.starts_with("sm_"));
    let is_statement = line.ends_with(';') && first.starts_with(|it: char| it.is_ascii_lowercase());
    let has_register =
        || line.split('%').skip(1).any(|name| name.starts_with(|it: char| it.is_ascii_lowercase()));
    let starts_like_code = match first.as_bytes() {
        [b'#', ..] => {
            ["#include", "#define", "#if", "#line", "#endif"].iter().any(|word| first.starts_with(word))
        }
        [b'.' | b'$', next, ..] => is_word(char::from(*next)),
        [b'(', ..] => line.len() == 1 || line.contains(".param"),
        [first, ..] => b"@%{})".contains(first),
        [] => false,
    };
    // A damaged comment, and the marks of a merge, are mistakes in a file of PTX.
    let is_debris = matches!(first, "/" | "*/" | "<<<<<<<" | ">>>>>>>");
    let names_function =
        line.split_whitespace().take(3).any(|word| matches!(word.trim_start_matches('.'), "entry" | "func"))
            && line.contains('(');
    starts_like_code || is_debris || names_function || is_statement || lacks_dot || has_register()
}
