//! `ptxplore accesses`

use std::{
    io::{self, Write},
    path::Path,
};

use clap::builder::styling::{AnsiColor, Style};
use ptxplore_core::{
    accesses::{Grade, Setting},
    is_known_as,
    records::{AccessReport, FunctionAccesses, JudgedAccess},
    sim::Launch,
};

use crate::{
    Outcome,
    args::{AccessesArgs, Format},
    cfg::no_such_function,
    check::report_syntax_errors,
    function_names::FunctionNames,
    input::Input,
    output::{counted, printable_line, to_stdout, with_path, write_json},
    run::{choose, launch},
};

pub fn run(args: &AccessesArgs) -> io::Result<Outcome> {
    launch::check_sources(&args.file, args.launch.as_deref())?;
    let input = Input::read(&args.file, args.choice)?;
    let names = FunctionNames::of(input.modules());
    let given = || args.launch.as_deref().map(|path| Ok((launch::read(path)?, path))).transpose();
    let report = match given().and_then(|given| judge(&input, args.function.as_deref(), given, &names)) {
        Ok(report) => report,
        // Syntax errors probably explain the missing function, so report those.
        Err(_) if report_syntax_errors(&input) != Outcome::Clean => return Ok(Outcome::InputHasErrors),
        Err(error) => return Err(error),
    };
    to_stdout(|out| write(out, args.format, &report, &names))?;
    Ok(report_syntax_errors(&input))
}

pub fn write(
    out: &mut dyn Write,
    format: Format,
    report: &AccessReport<'_>,
    names: &FunctionNames<'_>,
) -> io::Result<()> {
    match format {
        Format::Json => write_json(out, report, false),
        Format::Text if report.functions.is_empty() => writeln!(out, "There is no function with a body."),
        Format::Text => report.functions.iter().enumerate().try_for_each(|(index, function)| {
            write!(out, "{}", if index > 0 { "\n" } else { "" })?;
            write_function(out, function, &report.accesses, names)
        }),
    }
}

/// A launch comes with its path, for errors.
pub fn judge<'a>(
    input: &'a Input,
    function: Option<&str>,
    given: Option<(Launch, &Path)>,
    names: &FunctionNames<'_>,
) -> io::Result<AccessReport<'a>> {
    let in_file = with_path(Path::new(&input.name));
    if let Some((launch, path)) = given {
        let wanted = function.unwrap_or(&launch.kernel);
        let (_, kernel) = choose::kernel(input, Some(wanted), "--function").map_err(in_file)?;
        return Ok(AccessReport::of([kernel], &launch::setting(launch, path, kernel)?));
    }
    let wanted = function.map(|wanted| names.resolve(wanted));
    let functions = input.modules().flat_map(|module| module.functions());
    let chosen =
        functions.filter(|function| wanted.is_none_or(|wanted| is_known_as(function.name(), wanted)));
    let report = AccessReport::of(chosen, &Setting::default());
    match wanted.filter(|_| report.functions.is_empty()) {
        Some(wanted) => Err(in_file(no_such_function(wanted))),
        None => Ok(report),
    }
}

fn write_function(
    out: &mut dyn Write,
    function: &FunctionAccesses<'_>,
    all: &[JudgedAccess<'_>],
    names: &FunctionNames<'_>,
) -> io::Result<()> {
    let (bold, accesses) = (Style::new().bold(), function.worst_first.iter().map(|&index| &all[index]));
    write!(out, "{bold}{}{bold:#}: ", printable_line(&names.readable(function.name)))?;
    let Some([x, y, z]) = function.block else { return writeln!(out, "too large to judge") };
    if accesses.len() == 0 {
        return writeln!(out, "no accesses to memory");
    }
    let counts =
        Grade::ALL.iter().map(|&grade| (accesses.clone().filter(|it| it.grade == grade).count(), grade));
    let counts = counts
        .filter(|&(count, _)| count > 0)
        .map(|(count, grade)| format!("{count} {}", grade.name().replace('-', " ")));
    let block = if function.block_assumed { "an assumed block" } else { "a block" };
    writeln!(out, "{}, for {block} of {x} × {y} × {z}", counts.collect::<Vec<_>>().join(", "))?;
    let width =
        accesses.clone().map(|access| access.cost_text.chars().count()).max().unwrap_or(0).max("cost".len());
    writeln!(out, "{:>7}  {:width$}  access", "line", "cost")?;
    for access in accesses {
        let style = match access.grade {
            grade if grade.is_bad() => AnsiColor::Red.on_default(),
            Grade::Unknown => AnsiColor::Yellow.on_default(),
            _ => Style::new(),
        };
        let JudgedAccess { line, cost_text, instruction, address, cause, loop_depth, .. } = access;
        let loops =
            if *loop_depth > 0 { format!("  (in {})", counted(*loop_depth, "loop")) } else { String::new() };
        writeln!(
            out,
            "{line:>7}  {style}{cost_text:width$}{style:#}  {instruction} {}{loops}",
            printable_line(address)
        )?;
        writeln!(out, "{:7}  {:width$}    {}", "", "", printable_line(cause))?;
    }
    for (index, definition) in function.definitions.iter().enumerate() {
        let lead = if index == 0 { "where" } else { "" };
        writeln!(out, "{lead:>7}  {} = {}", definition.name, printable_line(&definition.text))?;
    }
    Ok(())
}
