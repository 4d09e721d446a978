//! `ptxplore explain`

use std::io::{self, Write};

use ptxplore_core::{
    Code, Document,
    explain::{self, Explanation},
    isa,
};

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
    let input = Input::of_document("<instruction>", with_semicolon(text));
    let mut resolver = isa::Resolver::default();
    let resolved = input.document.instructions().filter_map(|instruction| resolver.resolve(instruction));
    to_stdout(|out| {
        resolved.enumerate().try_for_each(|(index, resolved)| {
            let explanation = explain::instruction(&resolved);
            match args.format {
                Format::Json => write_json(out, &explanation, false),
                Format::Text => write!(out, "{}", if index > 0 { "\n" } else { "" })
                    .and_then(|()| write_text(out, &explanation)),
            }
        })
    })?;
    Ok(report_errors(&input, input.diagnostics()))
}

/// Nobody types the `;` on a command line.
fn with_semicolon(text: String) -> Document {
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

fn write_text(out: &mut dyn Write, explanation: &Explanation) -> io::Result<()> {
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
