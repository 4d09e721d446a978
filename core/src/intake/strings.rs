//! PTX in string literals.

use alloc::vec::Vec;

use super::{
    extract::Extract,
    inline_asm,
    line_kind::{has_mnemonic, has_module, has_statement},
    literals::{Literal, Literals, after_space},
};

/// The strings that hold a module. If the text has none, those that hold statements.
pub(super) fn contents(text: &str) -> Option<Extract<'_>> {
    if has_module(text) {
        return values(text, has_module).or_else(|| line_by_line(text));
    }
    // Compilers' own intermediate code is full of `asm`, but is not what the user wants to see.
    let is_intermediate = text.lines().map(str::trim_start).any(|line| {
        ["define ", "target triple", "tt.func ", "llvm.func "].iter().any(|start| line.starts_with(start))
    });
    if is_intermediate || inline_asm::statements(text).is_some() {
        return None;
    }
    let statements = |text: &str| text.lines().filter(|line| has_statement(line)).count();
    let is_template = |value: &str| {
        has_mnemonic(value) && value.contains(['%', '$', ',']) && value.trim_end().ends_with([';', '}'])
    };
    let templates =
        || values(text, is_template).filter(|strings| statements(&strings.text) >= statements(text));
    values(text, |value| inline_asm::statements(value).is_some()).or_else(templates)
}

/// The values that are wanted, of each run of literals that makes one string.
fn values(text: &str, is_wanted: impl Fn(&str) -> bool) -> Option<Extract<'_>> {
    let (mut extract, mut literals) = (Extract::new(text), Literals::from(text, 0).peekable());
    while let Some(mut literal) = literals.next() {
        let start = extract.text.len();
        decode(literal, &mut extract);
        while let Some(next) =
            literals.next_if(|&next| matches!(between(text, literal, next), Some(None | Some('+'))))
        {
            literal = next;
            decode(literal, &mut extract);
        }
        extract.keep_if(start, &is_wanted);
    }
    extract.unless_empty()
}

fn decode<'a>(literal: Literal<'a>, extract: &mut Extract<'a>) {
    literal.decode(extract, |extract, part| match literal.is_format {
        true => inline_asm::copy_format(extract, part, inline_asm::stand_in),
        false => extract.copy(part),
    });
}

/// The one sign between two literals, or that there is none. `None` if there is more.
fn between(text: &str, literal: Literal<'_>, next: Literal<'_>) -> Option<Option<char>> {
    let mut signs = after_space(text.get(literal.end..next.start)?).chars();
    Some(signs.next()).filter(|_| after_space(signs.as_str()).is_empty())
}

/// A module with each line in a string of its own: a list, or the same field of a log's records.
fn line_by_line(text: &str) -> Option<Extract<'_>> {
    let literals: Vec<_> = Literals::from(text, 0).collect();
    let follows = |index: usize, sign| {
        index > 0 && between(text, literals[index - 1], literals[index]) == Some(Some(sign))
    };
    let key = |index: usize| follows(index, ':').then(|| literals[index - 1].body);
    let version = literals.iter().position(|literal| literal.body.contains(".version"))?;
    let lines: Vec<_> = match key(version) {
        Some(field) => (0..literals.len()).filter(|&index| key(index) == Some(field)).collect(),
        None => {
            let first = (0..=version).rfind(|&index| !follows(index, ','))?;
            (first..literals.len()).take_while(|&index| index == first || follows(index, ',')).collect()
        }
    };
    let mut extract = Extract::new(text);
    for literal in lines.into_iter().map(|index| literals[index]) {
        let start = extract.text.len();
        decode(literal, &mut extract);
        if !extract.text[start..].ends_with('\n') {
            extract.replace(&literal.body[literal.body.len()..], "\n");
        }
    }
    Some(extract).filter(|extract| has_module(&extract.text))
}
