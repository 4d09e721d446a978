//! `ptxplore explain`

use std::{
    io::{self, Write},
    path::Path,
};

use ptxplore_core::{
    explain::{self, Answer, Explanation, Topic},
    isa::Opcode,
};
use serde::Serialize;

use crate::{
    args::{ExplainArgs, Format},
    check::report_errors,
    input::{Input, read_text},
    outcome::Outcome,
    output::{printable, to_stdout, write_json},
};

pub fn run(args: &ExplainArgs) -> io::Result<Outcome> {
    let text = if args.instruction == "-" { read_text(Path::new("-"))? } else { args.instruction.clone() };
    let Answer { document, topic, instructions, errors, .. } = explain::answer(&text);
    if let Some(topic) = topic {
        print(args.format, &[topic], write_topic)?;
        return Ok(Outcome::Clean);
    }
    print(args.format, &instructions, write_explanation)?;
    match report_errors(&Input::of_document("<instruction>", document), errors) {
        Outcome::Clean if instructions.is_empty() => {
            Err(io::Error::other("there is no instruction to explain"))
        }
        outcome => Ok(outcome),
    }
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

pub fn write_topic(out: &mut dyn Write, topic: &Topic) -> io::Result<()> {
    writeln!(out, "{}\n\n{}", printable(&topic.title), printable(&topic.summary))?;
    for form in Opcode::from_name(&topic.title).into_iter().flat_map(Opcode::forms) {
        writeln!(out, "\n  {}\n    {} Needs {}.", form.syntax(), form.summary(), form.needs())?;
    }
    topic.needs.iter().try_for_each(|needs| writeln!(out, "\nNeeds {needs}."))
}

pub fn write_explanation(out: &mut dyn Write, explanation: &Explanation) -> io::Result<()> {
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
