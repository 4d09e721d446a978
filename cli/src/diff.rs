//! `ptxplore diff`

use std::{
    io::{self, Write},
    path::Path,
};

use clap::builder::styling::{AnsiColor, Style};
use ptxplore_core::{
    Document, Span,
    diff::{self, Cell, Count, Part, Row, Status},
    syntax::{NodeId, ast::Function},
};
use serde_json::{Value, json};

use crate::{
    args::{DiffArgs, Format},
    check::report_syntax_errors,
    function_names::FunctionNames,
    input::Input,
    outcome::Outcome,
    output::{counted, printable, printable_line, to_stdout, write_json},
};

/// The unchanged rows shown on each side of a difference.
const CONTEXT: usize = 2;

/// Unchanged rows are cut to this many characters, since an initialiser can run to megabytes.
const MAX_CONTEXT_LENGTH: usize = 160;

struct DiffReport<'a> {
    inputs: &'a [Input; 2],
    /// The parts that differ, each with the number of its module.
    parts: Vec<(usize, Part)>,
    has_errors: bool,
}

pub fn run(args: &DiffArgs) -> io::Result<Outcome> {
    if args.old == Path::new("-") && args.new == Path::new("-") {
        return Err(io::Error::other("only one of the two files can be `-`, which is standard input"));
    }
    let inputs = [Input::read(&args.old, args.choice)?, Input::read(&args.new, args.choice)?];
    let errors = report_syntax_errors(&inputs[0]).max(report_syntax_errors(&inputs[1]));
    let mut report = DiffReport { inputs: &inputs, parts: Vec::new(), has_errors: errors != Outcome::Clean };
    let (mut old_modules, mut new_modules) = (inputs[0].modules(), inputs[1].modules());
    loop {
        let (old, new) = (old_modules.next(), new_modules.next());
        let Some(module) = old.or(new) else { break };
        let differing =
            diff::modules(old, new).into_iter().filter(|part| part.differences().next().is_some());
        report.parts.extend(differing.map(|part| (module.index() + 1, part)));
    }
    to_stdout(|out| match args.format {
        Format::Json => write_json(out, &report.json(), false),
        Format::Text => report.write_text(out),
    })?;
    Ok(if report.parts.is_empty() { errors } else { Outcome::InputHasErrors })
}

impl DiffReport<'_> {
    fn documents(&self) -> [&Document; 2] {
        self.inputs.each_ref().map(|input| input.analysis.document())
    }

    fn json(&self) -> Value {
        let [old, new] = self.documents();
        let cell = |document: &Document, cell: Option<Cell>| {
            cell.map(|Cell { span, .. }| {
                json!({ "line": document.position(span.start).line, "span": span, "text": &document.text()[span.range()] })
            })
        };
        let row =
            |row: &Row| json!({ "status": row.status, "old": cell(old, row.old), "new": cell(new, row.new) });
        let parts = self.parts.iter().map(|(module, part)| {
            json!({
                "module": module,
                "old": name(old, part.old),
                "new": name(new, part.new),
                "classes": part.classes,
                "opcodes": part.opcodes,
                "bytes": part.bytes,
                "rows": Vec::from_iter(part.differences().map(row)),
            })
        });
        let is_same = self.parts.is_empty() && !self.has_errors;
        json!({ "same": is_same, "errors": self.has_errors, "parts": Vec::from_iter(parts) })
    }

    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        if self.parts.is_empty() {
            return Ok(());
        }
        let [old, new] = self.inputs.each_ref().map(|input| printable_line(&input.name));
        let labels = FunctionNames::of(self.inputs.iter().flat_map(Input::modules));
        writeln!(out, "--- {old}\n+++ {new}")?;
        for (module, part) in &self.parts {
            let bold = Style::new().bold();
            writeln!(out, "\n{bold}{}{bold:#}", printable(&self.title(*module, part, &labels)))?;
            for (heading, counts) in
                [("classes", &part.classes), ("opcodes", &part.opcodes), ("bytes", &part.bytes)]
            {
                write_counts(out, heading, counts)?;
            }
            self.write_rows(out, part)?;
        }
        let totals = [Status::Changed, Status::Removed, Status::Added].map(|status| {
            let rows = self.parts.iter().flat_map(|(_, part)| &part.rows);
            format!("{} {status}", counted(rows.filter(|row| row.status == status).count(), "line"))
        });
        writeln!(out, "\n{}", totals.join(", "))
    }

    fn title(&self, module: usize, part: &Part, labels: &FunctionNames<'_>) -> String {
        let [old, new] = self.documents();
        let readable =
            |name: &str| if name.is_empty() { "Bare statements".to_owned() } else { labels.short(name) };
        let title = match (name(old, part.old), name(new, part.new)) {
            (None, None) => "Outside functions".to_owned(),
            (Some(old), None) => format!("{} (removed)", readable(old)),
            (None, Some(new)) => format!("{} (added)", readable(new)),
            (Some(old), Some(new)) if old == new => readable(old),
            (Some(old), Some(new)) => format!("{} -> {}", readable(old), readable(new)),
        };
        if old.modules().len().max(new.modules().len()) > 1 {
            format!("Module {module}: {title}")
        } else {
            title
        }
    }

    fn write_rows(&self, out: &mut dyn Write, part: &Part) -> io::Result<()> {
        let [old, new] = self.documents();
        let line = |document: &Document, cell: Option<Cell>| {
            cell.map_or(String::new(), |cell| document.position(cell.span.start).line.to_string())
        };
        let mut previous = None;
        for index in (0..part.rows.len()).filter(|&index| part.is_near_difference(index, CONTEXT)) {
            if previous.replace(index).is_some_and(|previous| previous + 1 < index) {
                writeln!(out, "{:>13}", "...")?;
            }
            let row = part.rows[index];
            let (old_line, new_line) = (line(old, row.old), line(new, row.new));
            let (red, green) = (AnsiColor::Red.on_default(), AnsiColor::Green.on_default());
            let [old_marks, new_marks] = part.marks(&row);
            let old_text = row.old.map(|cell| text(old, cell, old_marks, red));
            let new_text = row.new.map(|cell| text(new, cell, new_marks, green));
            if row.status == Status::Same {
                let text = new_text.or(old_text).unwrap_or_default();
                let ellipsis = if text.chars().count() > MAX_CONTEXT_LENGTH { "…" } else { "" };
                writeln!(out, "{old_line:>6} {new_line:>6}   {text:.MAX_CONTEXT_LENGTH$}{ellipsis}")?;
                continue;
            }
            if let Some(text) = old_text {
                writeln!(out, "{red}{old_line:>6} {:>6} - {text}{red:#}", "")?;
            }
            if let Some(text) = new_text {
                writeln!(out, "{green}{:>6} {new_line:>6} + {text}{green:#}", "")?;
            }
        }
        Ok(())
    }
}

fn write_counts(out: &mut dyn Write, heading: &str, counts: &[Count]) -> io::Result<()> {
    if counts.is_empty() {
        return Ok(());
    }
    let counts =
        Vec::from_iter(counts.iter().map(|count| format!("{} {} -> {}", count.name, count.old, count.new)));
    writeln!(out, "  {heading}: {}", printable(&counts.join(", ")))
}

/// A function's name. That of bare statements is empty.
fn name(document: &Document, item: Option<NodeId>) -> Option<&str> {
    Some(Function::cast(document.node(item?)?).map_or("", Function::name))
}

/// A cell's text on one line, in a style that is inverted at the marks.
fn text(document: &Document, cell: Cell, marks: &[Span], style: Style) -> String {
    let (mut line, mut done) = (String::new(), cell.span.start);
    let part = |span: Span| {
        let mut characters: Vec<_> = document.text()[span.range()]
            .chars()
            .map(|it| if it.is_whitespace() { ' ' } else { it })
            .collect();
        characters.dedup_by(|next, last| (*last, *next) == (' ', ' '));
        printable(&String::from_iter(characters)).into_owned()
    };
    for &mark in marks {
        let (before, inverted) = (part(Span::new(done, mark.start)), style.invert());
        line += &format!("{before}{inverted}{}{inverted:#}{style}", part(mark));
        done = mark.end;
    }
    line + &part(Span::new(done, cell.span.end))
}
