//! `ptxplore explain`

use std::io::{self, Write};

use ptxplore_core::{
    Code, Document,
    explain::{self, Explanation, Topic},
    isa::{Opcode, Resolver},
    syntax::ast::Instruction,
};
use serde::Serialize;

use crate::{
    Outcome,
    args::{ExplainArgs, Format},
    check::report_errors,
    input::Input,
    output::{printable, to_stdout, write_json},
};

pub fn run(args: &ExplainArgs) -> io::Result<Outcome> {
    let text =
        if args.instruction == "-" { io::read_to_string(io::stdin())? } else { args.instruction.clone() };
    let input = Input::of_document("<instruction>", with_semicolon(&text));
    let mut resolver = Resolver::default();
    let instructions = input.document.instructions().filter_map(|instruction| resolver.resolve(instruction));
    let explanations: Vec<_> = instructions.map(|resolved| explain::instruction(&resolved)).collect();
    let errors = input.diagnostics();
    let is_sound = !explanations.is_empty() && !errors.iter().any(|diagnostic| diagnostic.is_error());

    if let Some(topic) = topic(text.trim().trim_end_matches(';'), &input.document).filter(|_| !is_sound) {
        print(args.format, &[topic], write_topic)?;
        return Ok(Outcome::Clean);
    }
    print(args.format, &explanations, write_explanation)?;
    match report_errors(&input, errors) {
        Outcome::Clean if explanations.is_empty() => {
            Err(io::Error::other("there is no instruction to explain"))
        }
        outcome => Ok(outcome),
    }
}

/// Nobody types the `;` on a command line.
fn with_semicolon(text: &str) -> Document {
    let mut document = Document::parse(text);
    let missing = document
        .syntax_diagnostics()
        .into_iter()
        .rfind(|diagnostic| diagnostic.code == Code::MissingSemicolon);
    if let Some(fix) = missing.and_then(|diagnostic| diagnostic.fix) {
        // Should the text be at its limit, the missing `;` is reported instead.
        let _ = document.edit(fix.span, &fix.replacement);
    }
    document
}

/// What to say of a text that is one word, or a directive.
fn topic(text: &str, document: &Document) -> Option<Topic> {
    explain::word(text).or_else(|| {
        let first = document.modules().next()?.nodes().next()?;
        let has_instructions = first.descendants().any(|node| Instruction::cast(node).is_some());
        let directive = || explain::word(text.split_whitespace().next()?);
        (!has_instructions)
            .then(|| first.descendants().take(2).find_map(explain::topic).or_else(directive))?
    })
}

fn print<T: Serialize>(
    format: Format,
    items: &[T],
    write_text: fn(&mut dyn Write, &T) -> io::Result<()>,
) -> io::Result<()> {
    to_stdout(|out| {
        items.iter().enumerate().try_for_each(|(index, item)| match format {
            Format::Json => write_json(out, item, false),
            Format::Text => {
                write!(out, "{}", if index > 0 { "\n" } else { "" }).and_then(|()| write_text(out, item))
            }
        })
    })
}

fn write_topic(out: &mut dyn Write, topic: &Topic) -> io::Result<()> {
    writeln!(out, "{}\n\n{}", printable(&topic.title), printable(&topic.summary))?;
    for form in Opcode::from_name(&topic.title).into_iter().flat_map(Opcode::forms) {
        writeln!(out, "\n  {}\n    {} Needs {}.", form.syntax(), form.summary(), form.needs())?;
    }
    topic.needs.iter().try_for_each(|needs| writeln!(out, "\nNeeds {needs}."))
}

fn write_explanation(out: &mut dyn Write, explanation: &Explanation) -> io::Result<()> {
    writeln!(out, "{}", printable(&explanation.summary))?;
    if let Some(formula) = &explanation.formula {
        writeln!(out, "\n    {}", printable(formula))?;
    }
    let opcode = [(explanation.opcode.name(), explanation.opcode.title().to_owned())];
    let modifiers =
        explanation.modifiers.iter().map(|modifier| (modifier.text.as_str(), modifier.meaning.clone()));
    let operands = explanation
        .operands
        .iter()
        .map(|operand| (operand.text.as_str(), format!("{} ({})", operand.meaning, operand.role)));
    let rows: Vec<_> = opcode.into_iter().chain(modifiers).chain(operands).collect();
    let width =
        rows.iter().map(|(text, _)| text.chars().count()).filter(|&width| width <= 32).max().unwrap_or(0);
    writeln!(out)?;
    rows.iter().try_for_each(|(text, meaning)| {
        writeln!(out, "  {:width$}  {}", printable(text), printable(meaning))
    })?;
    writeln!(out, "\nNeeds {}.", explanation.needs)
}
