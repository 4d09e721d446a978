//! The `asm` statements of CUDA C++ and the `asm!` of Rust. Each becomes a block that declares its operands.

use alloc::{format, string::String, vec::Vec};

use super::{
    extract::{Extract, offset_in},
    line_kind::{is_word, split_word},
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

    fn short_expression(&self) -> String {
        abbreviate(self.expression, LONGEST_EXPRESSION).replace("*/", "* /")
    }

    fn constant(&self) -> Option<String> {
        let is_literal = self.expression.trim_start_matches('-').starts_with(|it: char| it.is_ascii_digit())
            && self.expression[1..].chars().all(is_word);
        matches!(self.constraint, "n" | "i").then(|| match is_literal {
            true => self.expression.trim_end_matches(['u', 'U', 'l', 'L']).into(),
            false => format!("/*{}{STAND_IN}", self.short_expression()),
        })
    }
}

pub(super) fn statements(text: &str) -> Option<Extract<'_>> {
    text.contains("asm").then_some(())?;
    let (mut extract, mut literals) = (Extract::new(text), Literals::from(text, 0).peekable());
    let mut passed = 0;
    while let Some(first) = literals.next() {
        let keyword = keyword_before(text.get(passed..first.start).unwrap_or_default());
        passed = first.end;
        let Some(keyword) = keyword else { continue };
        let (is_rust, mut template) = (keyword.ends_with('!'), Vec::from([first]));
        let follows = |passed: usize, next: &Literal<'_>| {
            let between = after_space(text.get(passed..next.start).unwrap_or_default());
            after_space(between.strip_prefix(',').filter(|_| is_rust).unwrap_or(between)).is_empty()
        };
        while let Some(next) = literals.next_if(|next| follows(passed, next)) {
            passed = next.end;
            template.push(next);
        }
        let (start, rest) = (extract.text.len(), after_space(&text[passed..]));
        if is_rust {
            write_rust(&mut extract, keyword, &template);
        } else if rest.starts_with([':', ')']) {
            write_cuda(&mut extract, keyword, &template, &operands(text, rest));
        }
        // The template alone decides: the host's assembly has operands too.
        let mut plain = Extract::new(text);
        template.iter().for_each(|literal| literal.decode(&mut plain, Extract::copy));
        match plain.text.split_inclusive(';').any(super::line_kind::has_ptx) {
            true => extract.end_line(),
            false => extract.truncate(start),
        }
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
        let constraint = rest.starts_with('"').then(|| Literals::from(text, offset_in(text, rest)).next());
        let Some(constraint) = constraint.flatten() else { return operands };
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

fn write_cuda<'a>(
    extract: &mut Extract<'a>,
    keyword: &'a str,
    template: &[Literal<'a>],
    operands: &[Operand<'_>],
) {
    let (mut opening, mut legend) = (String::from("{ "), Vec::new());
    for (number, operand) in operands.iter().enumerate() {
        if let Some(name) = operand.register_type() {
            opening += &format!(".reg .{name} %{number}; ");
            legend.push(format!("%{number} is {}", operand.short_expression()));
        }
    }
    extract.replace(&keyword[..1], &opening);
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
    close_block(extract);
    if !legend.is_empty() {
        extract.add(&format!(" // {}", legend.join(", ")));
    }
}

/// `{}`, `{0}` and `{x}` become `%0` and `%x`. Rust's classes of registers give no types, so none is declared.
fn write_rust<'a>(extract: &mut Extract<'a>, keyword: &'a str, template: &[Literal<'a>]) {
    extract.replace(&keyword[..1], "{ ");
    let mut unnamed = 0..;
    for literal in template {
        literal.decode(extract, |extract, mut rest| {
            while let Some(at) = rest.find(['{', '}']) {
                extract.copy(&rest[..at]);
                let (name, after) = split_word(&rest[at + 1..]);
                let is_operand = rest[at..].starts_with('{') && after.starts_with('}');
                let is_doubled = rest[at + 1..].starts_with(&rest[at..=at]);
                let end = at + if is_operand { name.len() + 2 } else { 1 + usize::from(is_doubled) };
                match name {
                    _ if !is_operand => extract.copy(&rest[at..=at]),
                    "" => extract.replace(&rest[at..end], &format!("%{}", unnamed.next().unwrap_or(0))),
                    name => extract.replace(&rest[at..end], &format!("%{name}")),
                }
                rest = &rest[end..];
            }
            extract.copy(rest);
        });
        extract.end_line();
    }
    close_block(extract);
}

/// On the template's last line, so that later lines keep their numbers.
fn close_block(extract: &mut Extract<'_>) {
    extract.truncate(extract.text.trim_end().len());
    if extract.text.rsplit('\n').next().is_some_and(|line| line.contains("//")) {
        extract.end_line();
    }
    extract.add(" }");
}
