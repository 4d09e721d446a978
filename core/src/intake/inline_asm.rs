//! The `asm` statements of CUDA C++ and the `asm!` of Rust. Each becomes a block that declares its operands.

use alloc::{format, string::String, vec::Vec};

use super::{
    extract::Extract,
    line_kind::{has_mnemonic, has_module, is_word},
    literals::{Literal, Literals, after_space},
};
use crate::words::abbreviate;

/// The characters of an operand's expression that its comment shows.
const LONGEST_EXPRESSION: usize = 40;

/// A constant that only the compiler knows is written as a comment, and then this. It is as wide as any other stand-in.
pub(crate) const STAND_IN: &str = "*/ 1";

struct Operand<'a> {
    /// `r` for `"=r"`.
    constraint: &'a str,
    expression: &'a str,
}

impl Operand<'_> {
    fn register_type(&self) -> Option<&'static str> {
        let types = [("h", "b16"), ("r", "b32"), ("l", "b64"), ("q", "b128"), ("f", "f32"), ("d", "f64")];
        types.into_iter().find(|&(constraint, _)| constraint == self.constraint).map(|(_, name)| name)
    }

    fn constant(&self) -> Option<String> {
        let is_literal = self.expression.trim_start_matches('-').starts_with(|it: char| it.is_ascii_digit())
            && self.expression[1..].chars().all(is_word);
        matches!(self.constraint, "n" | "i").then(|| match is_literal {
            true => self.expression.trim_end_matches(['u', 'U', 'l', 'L']).into(),
            false => stand_in(self.expression),
        })
    }
}

/// A constant that only the compiler knows.
pub(super) fn stand_in(expression: &str) -> String {
    format!("/*{}{STAND_IN}", shortened(expression))
}

fn shortened(expression: &str) -> String {
    abbreviate(expression, LONGEST_EXPRESSION).replace("*/", "* /")
}

/// A module beside them is what they were compiled to, and is read in their place.
pub(super) fn statements(text: &str) -> Option<Extract<'_>> {
    (text.contains("asm") && !has_module(text)).then_some(())?;
    let (mut extract, mut passed) = (Extract::new(text), 0);
    while let Some(first) = Literals::from(text, passed).next() {
        let keyword = keyword_before(text.get(passed..first.start).unwrap_or_default());
        passed = first.end;
        let Some(keyword) = keyword else { continue };
        let (is_rust, mut template) = (keyword.ends_with('!'), Vec::from([first]));
        let rest = loop {
            let rest = after_space(&text[passed..]);
            let rest = rest.strip_prefix(',').filter(|_| is_rust).map_or(rest, after_space);
            let Some(next) = Literals::starting(text, rest) else { break rest };
            passed = next.end;
            template.push(next);
        };
        let mut plain = Extract::new(text);
        template.iter().for_each(|literal| literal.decode(&mut plain, Extract::copy));
        // The host's assembly has no modifiers, and what follows a macro's part of a template is no operand.
        if !has_mnemonic(&plain.text) || !is_rust && !rest.starts_with([':', ')']) {
            continue;
        }
        let start = extract.text.len();
        // A template may end a block that an earlier statement began.
        let unopened = plain.text.matches('}').count().saturating_sub(plain.text.matches('{').count());
        extract.replace(&keyword[..1], &"{ ".repeat(1 + unopened / (1 + usize::from(is_rust))));
        let legend = match is_rust {
            true => write_rust(&mut extract, &template, rest),
            false => write_cuda(&mut extract, &template, &operands(text, rest)),
        };
        extract.close_blocks(start);
        extract.add_to_line(&legend);
        extract.end_line();
    }
    extract.unless_empty()
}

/// The `asm` of a text that ends in `asm volatile (`, and perhaps a comment.
fn keyword_before(text: &str) -> Option<&str> {
    let (open, _) =
        text.rmatch_indices('(').take(4).find(|&(open, _)| after_space(&text[open + 1..]).is_empty())?;
    let mut words = text[..open].rsplit(|it| !is_word(it) && it != '!').filter(|word| !word.is_empty());
    let keyword = words.find(|word| !matches!(word.trim_matches('_'), "volatile" | "inline"))?;
    matches!(keyword.trim_matches('_'), "asm" | "asm!").then_some(keyword)
}

/// The operands in `: "=r"(a) : "r"(b), "n"(4) : "memory")`, which is the end of `text`.
fn operands<'a>(text: &'a str, mut rest: &'a str) -> Vec<Operand<'a>> {
    let mut operands = Vec::new();
    loop {
        rest = after_space(rest);
        if let Some(after) = rest.strip_prefix([':', ',']) {
            rest = after;
            continue;
        }
        let Some(constraint) = Literals::starting(text, rest) else { return operands };
        let Some(inside) = after_space(&text[constraint.end..]).strip_prefix('(') else { return operands };
        let mut depth = 1;
        let Some(close) = inside.find(|character| {
            depth += i32::from(character == '(') - i32::from(character == ')');
            depth == 0 || character == ';' || character == '"'
        }) else {
            return operands;
        };
        let constraint = constraint.body.trim_start_matches(['=', '+', '&']);
        operands.push(Operand { constraint, expression: inside[..close].trim() });
        rest = &inside[close + 1..];
    }
}

/// Gives a comment that says what the operands are.
fn write_cuda<'a>(extract: &mut Extract<'a>, template: &[Literal<'a>], operands: &[Operand<'_>]) -> String {
    let mut legend = Vec::new();
    for (number, operand) in operands.iter().enumerate() {
        if let Some(name) = operand.register_type() {
            extract.add(&format!(".reg .{name} %{number}; "));
            legend.push(format!("%{number} is {}", shortened(operand.expression)));
        }
    }
    for literal in template {
        literal.decode(extract, |extract, mut rest| {
            while let Some(at) = rest.find('%') {
                extract.copy(&rest[..at]);
                let digits = rest[at + 1..].bytes().take_while(u8::is_ascii_digit).count();
                let is_doubled = rest[at + 1..].starts_with('%');
                let (reference, after) = rest[at..].split_at(1 + digits + usize::from(is_doubled));
                match reference[1..].parse().ok().and_then(|number: usize| operands.get(number)?.constant()) {
                    Some(constant) => extract.replace(reference, &constant),
                    None => extract.copy(&reference[usize::from(is_doubled)..]),
                }
                rest = after;
            }
            extract.copy(rest);
        });
    }
    if legend.is_empty() { String::new() } else { format!(" // {}", legend.join(", ")) }
}

/// `{}`, `{0}` and `{x}` become `%0` and `%x`. Rust's classes of registers give no types, so none is declared.
fn write_rust<'a>(extract: &mut Extract<'a>, template: &[Literal<'a>], rest: &str) -> String {
    let operands: Vec<_> = rest.split(';').next().unwrap_or_default().split(',').map(str::trim).collect();
    let mut unnamed = 0..;
    for literal in template {
        literal.decode(extract, |extract, part| {
            copy_format(extract, part, |field| {
                let position = if field.is_empty() { unnamed.next() } else { field.parse().ok() };
                let named =
                    || operands.iter().find_map(|it| it.strip_prefix(field)?.trim_start().strip_prefix('='));
                let operand = position.map_or_else(named, |position: usize| operands.get(position).copied());
                let constant = operand.and_then(|it| it.trim_start().strip_prefix("const "));
                let register = || position.map_or(format!("%{field}"), |position| format!("%{position}"));
                constant.map_or_else(register, |it| stand_in(it.trim_end_matches(')')))
            });
        });
        extract.end_line();
    }
    String::new()
}

/// Copies part of a format string of Rust or Python, with what `fill` gives for each field.
pub(super) fn copy_format<'a>(
    extract: &mut Extract<'a>,
    mut rest: &'a str,
    mut fill: impl FnMut(&str) -> String,
) {
    while let Some(at) = rest.find(['{', '}']) {
        extract.copy(&rest[..at]);
        let (brace, after) = rest[at..].split_at(1);
        let field = after.find(['{', '}']).filter(|&end| brace == "{" && after[end..].starts_with('}'));
        // A modifier that is filled in cannot be known, and stays to be reported.
        let filled = field.filter(|_| !extract.text.ends_with('.')).map(|end| (end, fill(&after[..end])));
        rest = match filled {
            Some((end, text)) => {
                extract.replace(&rest[at..at + end + 2], &text);
                &after[end + 1..]
            }
            None => {
                extract.copy(brace);
                after.strip_prefix(brace).unwrap_or(after)
            }
        };
    }
    extract.copy(rest);
}
