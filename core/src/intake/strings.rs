//! PTX in string literals.

use super::{
    extract::Extract,
    line_kind::{has_statement, is_version},
    literals::{Literal, Literals, after_space},
};

/// The strings that hold a module. If none does, those that hold statements.
pub(super) fn contents(text: &str) -> Option<Extract<'_>> {
    let has_module = |value: &str| {
        value.match_indices(".version").any(|(at, _)| is_version(&value[at..])) && value.contains(".target")
    };
    if let Some(modules) = text.contains(".version").then(|| values(text, has_module)).flatten() {
        return Some(modules);
    }
    // Compilers' own intermediate code is full of `asm`, but is not what the user wants to see.
    let is_intermediate = text.lines().map(str::trim_start).any(|line| {
        ["define ", "target triple", "tt.func ", "llvm.func "].iter().any(|start| line.starts_with(start))
    });
    if is_intermediate || super::inline_asm::statements(text).is_some() {
        return None;
    }
    let statements = |text: &str| text.lines().filter(|line| has_statement(line)).count();
    let has_operands = |value: &str| statements(value) > 0 && value.contains(['%', '$', ',']);
    values(text, has_operands).filter(|strings| statements(&strings.text) >= statements(text))
}

/// The values that are wanted, of each run of literals that makes one string.
fn values(text: &str, is_wanted: impl Fn(&str) -> bool) -> Option<Extract<'_>> {
    let (mut extract, mut literals) = (Extract::new(text), Literals::from(text, 0).peekable());
    while let Some(mut literal) = literals.next() {
        let start = extract.text.len();
        literal.decode(&mut extract, Extract::copy);
        while let Some(next) = literals.next_if(|&next| continues(text, literal, next)) {
            literal = next;
            literal.decode(&mut extract, Extract::copy);
        }
        match is_wanted(&extract.text[start..]) {
            true => extract.end_line(),
            false => extract.truncate(start),
        }
    }
    extract.unless_empty()
}

/// Literals side by side or added make one string. So does a list of lines, as a notebook has.
fn continues(text: &str, literal: Literal<'_>, next: Literal<'_>) -> bool {
    let between = after_space(text.get(literal.end..next.start).unwrap_or_default());
    match between.strip_prefix(['+', ',']).map(after_space) {
        Some("") if between.starts_with(',') => {
            literal.body.ends_with("\\n") && (next.body.ends_with("\\n") || next.body.ends_with(['}', ';']))
        }
        rest => rest.unwrap_or(between).is_empty(),
    }
}
