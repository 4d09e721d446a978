//! `ptxplore check`, and the error report of the other commands.

use std::io::{self, Write};

use ptxplore_core::{Code, Diagnostic, Severity, cost::Complaint, records::Located};
use serde::Serialize;

use crate::{
    Outcome,
    args::{CheckArgs, Format},
    excerpt,
    input::{Input, read_text},
    output::{counted, printable_line, report_io_error, to_stdout, with_path, write_json},
};

pub fn run(args: &CheckArgs) -> io::Result<Outcome> {
    let (mut worst, log) = (Outcome::Clean, args.assembled.as_deref().map(read_text).transpose()?);
    if log.is_some() && args.files.len() > 1 {
        return Err(io::Error::other("`--assembled` goes with one file"));
    }
    for path in &args.files {
        worst = worst.max(match Input::read(path, args.choice) {
            Ok(input) => check_file(&input, log.as_deref(), args)?,
            Err(error) => report_io_error(&error),
        });
    }
    Ok(worst)
}

fn check_file(input: &Input, log: Option<&str>, args: &CheckArgs) -> io::Result<Outcome> {
    let diagnostics = diagnose(input, log, args.syntax_only)
        .map_err(with_path(args.assembled.as_deref().unwrap_or(&args.files[0])))?;
    to_stdout(|out| match args.format {
        Format::Json => diagnostics.iter().try_for_each(|diagnostic| write_record(out, input, diagnostic)),
        Format::Text => {
            excerpt::write_all(out, input, &diagnostics)?;
            writeln!(out, "{}: {}", printable_line(&input.name), summary(&diagnostics))
        }
    })?;
    Ok(outcome(&diagnostics))
}

/// Ours and those of `ptxas`, in text order.
pub fn diagnose(input: &Input, log: Option<&str>, is_syntax_only: bool) -> io::Result<Vec<Diagnostic>> {
    let mut all = if is_syntax_only { input.syntax_diagnostics() } else { input.diagnostics() };
    all.extend(complaints(input, log)?);
    all.sort_by_key(|diagnostic| diagnostic.span.start);
    Ok(all)
}

/// What `ptxas` said in a log that was given, or else in the log that the PTX stood in.
fn complaints(input: &Input, log: Option<&str>) -> io::Result<Vec<Diagnostic>> {
    let document = input.analysis.document();
    let Some(log) = log else {
        let around =
            Complaint::around(document).into_iter().filter_map(|it| it.diagnostic(document, it.line));
        let as_warning = |mut diagnostic: Diagnostic| {
            diagnostic.severity = Severity::Warning;
            diagnostic
        };
        // It may have been an older `ptxas`, or another text, so this decides nothing.
        return Ok(around.map(as_warning).collect());
    };
    let misfit = || io::Error::other("it names a line that the PTX does not have");
    Complaint::read(log).iter().map(|it| it.diagnostic(document, it.line).ok_or_else(misfit)).collect()
}

/// Shows syntax errors on standard error, for a command whose own output is something else.
pub fn report_syntax_errors(input: &Input) -> Outcome {
    report_errors(input, input.syntax_diagnostics())
}

/// Shows the errors among some diagnostics on standard error, and what was unwrapped.
pub fn report_errors(input: &Input, mut errors: Vec<Diagnostic>) -> Outcome {
    errors.retain(|diagnostic| diagnostic.is_error() || diagnostic.code == Code::Unwrapped);
    // The exit status still tells of the errors if they cannot be shown.
    let _ = excerpt::write_all(&mut anstream::stderr().lock(), input, &errors);
    outcome(&errors)
}

fn outcome(diagnostics: &[Diagnostic]) -> Outcome {
    if diagnostics.iter().any(Diagnostic::is_error) { Outcome::InputHasErrors } else { Outcome::Clean }
}

pub fn summary(diagnostics: &[Diagnostic]) -> String {
    let listed = || diagnostics.iter().filter(|diagnostic| diagnostic.code != Code::TooMany);
    let count = |severity| listed().filter(|diagnostic| diagnostic.severity == severity).count();
    let mut parts = vec![match count(Severity::Error) {
        0 => "no errors".to_owned(),
        errors => counted(errors, "error"),
    }];
    for severity in [Severity::Warning, Severity::Note] {
        parts.extend((count(severity) > 0).then(|| counted(count(severity), severity.name())));
    }
    parts.extend((listed().count() < diagnostics.len()).then(|| "and more".to_owned()));
    parts.join(", ")
}

#[derive(Serialize)]
struct Record<'a> {
    file: &'a str,
    #[serde(flatten)]
    diagnostic: Located<'a>,
}

pub fn write_record(out: &mut dyn Write, input: &Input, diagnostic: &Diagnostic) -> io::Result<()> {
    let diagnostic = Located::new(diagnostic, input.analysis.document());
    write_json(out, &Record { file: &input.name, diagnostic }, false)
}
