//! `ptxplore diff`

use std::{
    collections::BTreeSet,
    io::{self, Write},
    path::{Path, PathBuf},
};

use clap::builder::styling::{AnsiColor, Style};
use ptxplore_core::{
    Build, Change, Diagnostic, Document, Span,
    diff::{Cell, Count, Part, Status},
    is_known_as,
    records::DiffReport,
    summary::Assembled,
    syntax::ast::Function,
};

use crate::{
    args::{DiffArgs, Format},
    cfg::no_such_function,
    check::{report_errors, report_syntax_errors},
    function_names::FunctionNames,
    input::Input,
    outcome::Outcome,
    output::{counted, printable, printable_line, to_stdout, with_path, write_json},
    real_cost,
};

/// The unchanged rows shown on each side of a difference.
const CONTEXT: usize = 2;

/// Unchanged rows are cut to this many characters, since an initialiser can run to megabytes.
const MAX_CONTEXT_LENGTH: usize = 160;

pub fn run(args: &DiffArgs) -> io::Result<Outcome> {
    let inputs = read_inputs(args)?;
    let labels = FunctionNames::of(inputs.iter().flat_map(Input::modules));
    // Both sides of a diff have the same note.
    let mut old_diagnostics = inputs[0].syntax_diagnostics();
    old_diagnostics.retain(|diagnostic| args.new.is_some() || diagnostic.is_error());
    let errors = report_errors(&inputs[0], old_diagnostics).max(report_syntax_errors(&inputs[1]));
    let by_hand = resolve_pairs(inputs.each_ref(), args.pair.as_chunks().0, &labels)?;

    let [old, new] =
        [0, 1].map(|side| real_cost::read(args.assembled.get(side).map(PathBuf::as_path), &inputs[side]));
    let assembled = [old?, new?];
    let diff = Diff::new(inputs.each_ref(), &by_hand, &assembled);
    to_stdout(|out| diff.write(out, args.format, &labels))?;
    Ok(if diff.report.has_differences() { Outcome::InputHasErrors } else { errors })
}

fn read_inputs(args: &DiffArgs) -> io::Result<[Input; 2]> {
    if args.old == Path::new("-") && args.new.as_deref() == Some(Path::new("-")) {
        return Err(io::Error::other("only one of the two files can be `-`, which is standard input"));
    }
    let first = Input::read(&args.old, args.choice)?;
    let no_diff =
        || with_path(&args.old)(io::Error::other("it is no diff of PTX, so a second file is needed"));
    Ok(match &args.new {
        Some(new) => [first, Input::read(new, args.choice)?],
        None => [first.old_side().ok_or_else(no_diff)?, first],
    })
}

/// The names as typed of the functions that the user has paired.
pub fn resolve_pairs(
    inputs: [&Input; 2],
    pairs: &[[String; 2]],
    labels: &FunctionNames<'_>,
) -> io::Result<Vec<[String; 2]>> {
    let resolve = |[old, new]: &[String; 2]| {
        Ok([only_function(inputs[0], old, labels)?, only_function(inputs[1], new, labels)?])
    };
    pairs.iter().map(resolve).collect()
}

fn only_function(input: &Input, wanted: &str, labels: &FunctionNames<'_>) -> io::Result<String> {
    let functions = input.modules().flat_map(|module| module.functions()).map(Function::name);
    let found = functions.filter(|&name| is_known_as(name, wanted) || labels.short(name) == wanted);
    let error = match Vec::from_iter(BTreeSet::from_iter(found))[..] {
        [name] => return Ok(name.to_owned()),
        [] => no_such_function(wanted),
        _ => io::Error::other(format!("several functions are known as `{wanted}`: give the mangled name")),
    };
    Err(with_path(Path::new(&input.name))(error))
}

pub struct Diff<'a> {
    inputs: [&'a Input; 2],
    report: DiffReport<'a>,
}

impl<'a> Diff<'a> {
    pub fn new(inputs: [&'a Input; 2], by_hand: &[[String; 2]], assembled: &'a [Vec<Assembled>; 2]) -> Self {
        let builds =
            [0, 1].map(|side| Build { analysis: &inputs[side].analysis, assembled: &assembled[side] });
        let mut report = DiffReport::new(builds, inputs.map(|input| input.modules().collect()), by_hand);
        // This also counts an input that could not be unwrapped.
        report.has_errors = inputs.iter().any(|it| it.syntax_diagnostics().iter().any(Diagnostic::is_error));
        Self { inputs, report }
    }

    pub fn write(&self, out: &mut dyn Write, format: Format, labels: &FunctionNames<'_>) -> io::Result<()> {
        match format {
            Format::Json => write_json(out, &self.report.record(Document::original_span), false),
            Format::Text => self.write_text(out, labels),
        }
    }

    fn write_text(&self, out: &mut dyn Write, labels: &FunctionNames<'_>) -> io::Result<()> {
        if !self.report.has_differences() {
            return Ok(());
        }
        let [old, new] = self.inputs.map(|input| printable_line(&input.name));
        writeln!(out, "--- {old}\n+++ {new}")?;
        self.write_overview(out, labels)?;
        for index in self.report.differing() {
            let (part, bold) = (&self.report.parts[index], Style::new().bold());
            writeln!(out, "\n{bold}{}{bold:#}", printable(&self.title(index, labels)))?;
            for (heading, counts) in
                [("classes", &part.classes), ("opcodes", &part.opcodes), ("bytes", &part.bytes)]
            {
                write_counts(out, heading, counts)?;
            }
            self.write_rows(out, part)?;
        }
        let totals = [Status::Changed, Status::Removed, Status::Added].map(|status| {
            let rows = self.report.parts.iter().flat_map(|part| &part.rows);
            format!("{} {status}", counted(rows.filter(|row| row.status == status).count(), "line"))
        });
        writeln!(out, "\n{}", totals.join(", "))
    }

    /// A lone function with no figures but its classes needs none, since its own heading has those.
    fn write_overview(&self, out: &mut dyn Write, labels: &FunctionNames<'_>) -> io::Result<()> {
        let has_figures =
            |it: &Change| [&it.loops, &it.accesses, &it.resources].iter().any(|it| !it.is_empty());
        if self.report.overview.len() < 2 && !self.report.overview.iter().any(has_figures) {
            return Ok(());
        }
        writeln!(out, "\n{} changed, the most first", counted(self.report.overview.len(), "function"))?;
        for change in &self.report.overview {
            let (part, [old, new]) = (&self.report.parts[change.part], change.instructions);
            let title = self.title(change.part, labels);
            let differences = counted(change.differences, "difference");
            writeln!(out, "{}: {differences}, {old} -> {new} instructions", printable(&title))?;
            let figures = [&part.classes, &change.loops, &change.accesses, &change.resources];
            for (heading, counts) in ["classes", "loops", "accesses", "resources"].into_iter().zip(figures) {
                write_counts(out, heading, counts)?;
            }
        }
        Ok(())
    }

    fn title(&self, part: usize, labels: &FunctionNames<'_>) -> String {
        let [old, new] = self.report.documents;
        let readable =
            |name: &str| if name.is_empty() { "Bare statements".to_owned() } else { labels.short(name) };
        let title = match self.report.names(part).into() {
            (None, None) => "Outside functions".to_owned(),
            (Some(old), None) => format!("{} (removed)", readable(old)),
            (None, Some(new)) => format!("{} (added)", readable(new)),
            (Some(old), Some(new)) if old == new => readable(old),
            (Some(old), Some(new)) => format!("{} -> {}", readable(old), readable(new)),
        };
        if old.modules().len().max(new.modules().len()) > 1 {
            format!("Module {}: {title}", self.report.modules[part])
        } else {
            title
        }
    }

    fn write_rows(&self, out: &mut dyn Write, part: &Part) -> io::Result<()> {
        let [old, new] = self.report.documents;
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
