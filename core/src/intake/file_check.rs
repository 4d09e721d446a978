//! The PTX that a compiler's test expects, in the notation of LLVM's FileCheck.

use super::{
    extract::Extract,
    line_kind::{has_mnemonic, has_ptx, has_statement, is_word, split_word},
};

/// The kind of a line such as `; CHECK-NEXT: ret;`, and what it expects. Tests choose their own word for `CHECK`.
fn directive(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start();
    let comment = line.strip_prefix("//").or_else(|| line.strip_prefix([';', '#']))?;
    let (name, pattern) = comment.trim_start().split_once(':')?;
    let is_name = name.starts_with(|it: char| it.is_ascii_uppercase())
        && name.chars().all(|it| it.is_ascii_uppercase() || it.is_ascii_digit() || it == '-' || it == '_');
    is_name.then_some((name, pattern))
}

pub(super) fn expectations(text: &str) -> Option<Extract<'_>> {
    // A file of PTX may have such comments too.
    let is_test = text
        .lines()
        .filter_map(directive)
        .any(|(name, _)| name == "RUN" || name.starts_with("CHECK") || name.ends_with("-NEXT"));
    (is_test && !text.lines().any(has_statement)).then_some(())?;
    let (mut extract, mut start) = (Extract::new(text), 0);
    for (name, pattern) in text.split_inclusive('\n').filter_map(directive) {
        match name.rsplit('-').next() {
            Some("LABEL") => {
                extract.close_blocks(start);
                extract.keep_if(start, has_ptx);
                start = extract.text.len();
            }
            Some(
                "RUN" | "NOT" | "EMPTY" | "NOTE" | "REQUIRES" | "XFAIL" | "UNSUPPORTED" | "TODO" | "FIXME"
                | "COM",
            ) => {}
            _ => copy_pattern(&mut extract, pattern),
        }
    }
    extract.close_blocks(start);
    extract.keep_if(start, has_ptx);
    extract.unless_empty()
}

/// A variable `[[X:…]]` becomes the name `%X`, and a pattern `{{…}}` a number or a name.
fn copy_pattern<'a>(extract: &mut Extract<'a>, mut rest: &'a str) {
    let start = extract.text.len();
    while let Some(open) = rest.as_bytes().windows(2).position(|pair| pair == b"[[" || pair == b"{{") {
        let (sign, closer) = if rest[open..].starts_with('[') { ('[', "]]") } else { ('{', "}}") };
        // Of three in a row, the first is PTX's own.
        let open = open + usize::from(rest[open + 2..].starts_with(sign));
        let Some(close) = rest[open..].find(closer).map(|length| open + length) else { break };
        let inside = &rest[open + 2..close];
        // In `[[X:[a-z]]]` the first `]` belongs to the pattern.
        let is_early =
            inside.matches('[').count() > inside.matches(']').count() && rest[close + 2..].starts_with(']');
        let end = close + 2 + usize::from(is_early);
        extract.copy(&rest[..open]);
        let continues_word = extract.text.ends_with(|it| is_word(it) || it == '%');
        let stand_in = match (sign, split_word(inside).0) {
            ('{', _) if matches!(inside, "$" | "^") || !continues_word && inside.starts_with(' ') => {
                "".into()
            }
            ('{', _) if continues_word && inside.ends_with('?') => "".into(),
            ('{', _) if continues_word || inside.starts_with("[0-9") => "0".into(),
            ('{', _) => "%any".into(),
            (_, name) => alloc::format!("{}{name}", if continues_word { "" } else { "%" }),
        };
        extract.replace(&rest[open..end], &stand_in);
        rest = &rest[end..];
    }
    extract.copy(rest);
    // A test may expect only the start of an instruction. One with a single word or operand is too little to read.
    let code = super::line_kind::code_of(&extract.text[start..]).trim();
    if has_mnemonic(code) && !code.contains(';') && !code.starts_with("call") {
        match code.contains(',') && !code.ends_with(',') || code == "ret" {
            true => extract.add_to_line(";"),
            false => extract.truncate(start),
        }
    }
    extract.end_line();
}
